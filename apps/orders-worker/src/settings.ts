import { isTimeZone } from "@toolbus/runtime/dates";
import { z } from "zod";

export const shopSettings = z.object({
  TOOLBUS_SHOP_TIMEZONE: z
    .string()
    .refine(isTimeZone, "must be an IANA time zone, such as Asia/Taipei")
    .default("Asia/Shanghai")
    .describe("The IANA time zone of order dates, deadlines, and the date in the agent's prompt."),
  TOOLBUS_RETURN_POLICY: z.string().default("cn").describe("The return policy: `cn`, `tw` or a JSON file."),
});

export type ShopSettings = z.infer<typeof shopSettings>;
