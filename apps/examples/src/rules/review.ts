import { hasHan, type Language, scriptOf } from "@toolbus/runtime";
import { z } from "zod";

/** How a trigger's run quotes its event, after the operator's prompt. */
const QUOTED = /\n<untrusted_event>\n(.*)\n<\/untrusted_event>$/;

const eventSchema = z.object({
  type: z.string(),
  data: z.object({ orderId: z.string(), returnId: z.string().optional() }),
});

/** `returnId` is there only for a request that has just been made. */
export interface OrderEvent {
  language: Language;
  orderId?: string;
  returnId?: string;
}

function read(json: string): z.infer<typeof eventSchema> | undefined {
  try {
    return eventSchema.parse(JSON.parse(json));
  } catch {
    return undefined;
  }
}

/** The event that a message quotes, if any. Its language is the prompt's, and none of its own text is read as words. */
export function eventIn(message: string): OrderEvent | undefined {
  const quoted = QUOTED.exec(message);
  if (!quoted) return undefined;
  const prompt = message.slice(0, quoted.index);
  const language = hasHan(prompt) ? (scriptOf(prompt) ?? "zh-TW") : "en";
  const { type, data } = read(quoted[1] ?? "") ?? {};
  return {
    language,
    orderId: data?.orderId,
    returnId: type === "toolbus.return.requested" ? data?.returnId : undefined,
  };
}
