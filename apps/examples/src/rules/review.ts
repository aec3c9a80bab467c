import { eventIn } from "@toolbus/orchestrator/trigger-question";
import { hasHan, type Language, scriptOf } from "@toolbus/runtime";
import { z } from "zod";

const dataSchema = z.object({ orderId: z.string(), returnId: z.string().optional() });

/** `returnId` is there only for a request that has just been made. */
export interface OrderEvent {
  language: Language;
  orderId?: string;
  returnId?: string;
}

/** The event that a message quotes, if any. Its language is the prompt's, and none of its own text is read as words. */
export function orderEventIn(message: string): OrderEvent | undefined {
  const quoted = eventIn(message);
  if (!quoted) return undefined;
  const { prompt, event } = quoted;
  const { orderId, returnId } = dataSchema.safeParse(event.data).data ?? {};
  return {
    language: hasHan(prompt) ? (scriptOf(prompt) ?? "zh-TW") : "en",
    orderId,
    returnId: event.type === "toolbus.return.requested" ? returnId : undefined,
  };
}
