import { parseJson } from "@toolbus/runtime";
import { createParser } from "eventsource-parser";
import { APIError } from "openai";
import { z } from "zod";
import type { Listener } from "./retries.ts";

export const DONE = "[DONE]";

export const failedBodySchema = z.object({ error: z.union([z.string(), z.looseObject({})]) });

/** vLLM has also sent the error by itself. */
const failedEventSchema = z.union([
  failedBodySchema.transform(({ error }) => error),
  z.looseObject({ object: z.literal("error") }),
]);

/**
 * A reply's events as parsed JSON, and `DONE` if it gets that far. A reply in one piece is one event. The client's own
 * reader hides `[DONE]`, waits on after it, and fails on a keep-alive that is not JSON.
 */
export async function* eventsOf({ body, headers }: Response, listener: Listener): AsyncGenerator {
  const ready: string[] = [];
  const parser = createParser({
    onEvent: ({ data }) => ready.push(data.trim()),
    // Older builds of llama.cpp report a failure in a field of their own, and then send `[DONE]`.
    onError: ({ field, value = "" }) =>
      field === "error" && ready.push(`{"error":${value.startsWith("{") ? value : JSON.stringify(value)}}`),
  });
  let whole: string | undefined = "";

  async function* texts(): AsyncGenerator<string> {
    for await (const text of body?.pipeThrough(new TextDecoderStream()) ?? []) {
      listener.onData(text.length);
      parser.feed(text);
      whole = whole === undefined || ready.length > 0 ? undefined : whole + text;
      yield* ready.splice(0);
    }
    // Not every server ends its last event.
    parser.feed("\n\n");
    yield* ready.length > 0 ? ready : [whole?.trim() ?? ""];
  }

  for await (const text of texts()) {
    if (text === DONE) return yield DONE;
    if (!text.startsWith("{")) continue;
    const event = parseJson(text);
    const error = failedEventSchema.safeParse(event).data;
    if (error)
      throw new APIError(undefined, typeof error === "string" ? { message: error } : error, undefined, headers);
    yield event;
  }
}
