import { APIError } from "openai";
import type { ResponseInputItem } from "openai/resources/responses/responses";
import { z } from "zod";
import { declare, wireName } from "./declarations.ts";
import { DONE } from "./event-stream.ts";
import { dataUrl } from "./images.ts";
import { type Api, type Exchange, shortId, withCalls } from "./openai-api.ts";
import type { Draft, Listener } from "./retries.ts";
import { type ModelTurn, turnsOf } from "./turns.ts";

/** Loose, because an item goes back with whatever it came with. */
const itemSchema = z.looseObject({ type: z.string() });
const callSchema = z.object({
  type: z.literal("function_call"),
  call_id: z.string(),
  name: z.string(),
  arguments: z.string(),
});
const messageSchema = z.object({
  type: z.literal("message"),
  content: z.array(z.object({ text: z.string().optional(), refusal: z.string().optional() })),
});
const errorSchema = z.object({ code: z.string().nullish(), message: z.string().optional() });

const responseSchema = z.object({
  status: z.string().nullish(),
  model: z.string().nullish(),
  output: z.array(itemSchema).nullish(),
  error: errorSchema.nullish(),
  incomplete_details: z.object({ reason: z.string().nullish() }).nullish(),
  usage: z
    .object({
      input_tokens: z.number(),
      output_tokens: z.number(),
      output_tokens_details: z.object({ reasoning_tokens: z.number().catch(0) }).nullish(),
    })
    .nullish(),
});

const eventSchema = z.object({
  type: z.string().default(""),
  delta: z.string().catch(""),
  summary_index: z.number().catch(0),
  item: itemSchema.optional(),
  response: z.unknown().optional(),
});

const keptSchema = z.object({ responses: z.object({ model: z.string(), items: z.array(itemSchema) }) });

type Item = z.infer<typeof itemSchema>;

const callsIn = (items: Item[]): z.infer<typeof callSchema>[] =>
  items.flatMap((item) => callSchema.safeParse(item).data ?? []);

/** OpenAI's Responses API, with nothing stored there: reasoning comes encrypted, and goes back with the history. */
export const responses: Api = {
  send(client, exchange, signal) {
    const { model, request, quirks, imageLimits } = exchange;
    // Left to itself this API makes a schema strict, and with that every field required.
    const tools = declare(request.tools).map(({ schema, ...tool }) => ({
      type: "function" as const,
      ...tool,
      parameters: schema,
      strict: false,
    }));
    const input = turnsOf(request.messages, imageLimits).flatMap((turn): ResponseInputItem[] =>
      turn.role === "user" ? [{ role: "user", content: turn.text }] : replay(turn, exchange),
    );
    return client.responses
      .create(
        {
          model,
          instructions: request.system,
          input,
          tools: tools.length > 0 ? tools : undefined,
          stream: true,
          store: false,
          include: quirks.has("no encrypted reasoning") ? undefined : ["reasoning.encrypted_content"],
          reasoning: quirks.has("no summary") ? undefined : { summary: "auto" },
        },
        { signal },
      )
      .asResponse();
  },
  read,
  quirksFor(said) {
    if (/encrypted content is not supported|parameter: 'include/i.test(said)) return ["no encrypted reasoning"];
    if (/reasoning[. ]summar|parameter: 'reasoning/i.test(said)) return ["no summary"];
    // Another organisation's key cannot open the reasoning.
    return /encrypted content|Item with id .* not found|without its required/i.test(said) ? [STALE_ITEMS] : [];
  },
};

/** This quirk is a thread's, and not the server's. */
export const STALE_ITEMS = "stale items";

function replay({ text, calls, kept }: ModelTurn, { model, quirks }: Exchange): ResponseInputItem[] {
  const own = keptSchema.safeParse(kept).data?.responses;
  const isOwn = own?.model === model && callsIn(own.items).length === calls.length && !quirks.has(STALE_ITEMS);
  const items: Item[] = isOwn
    ? own.items
    : [
        ...(text.trim() ? [{ type: "message", role: "assistant", content: text }] : []),
        ...calls.map(({ id, name, args }) => ({
          type: "function_call",
          call_id: shortId(id),
          name: wireName(name),
          arguments: JSON.stringify(args),
        })),
      ];
  const results = callsIn(items).map(({ call_id }, at) => {
    const json = JSON.stringify(calls[at]?.result);
    const images = (calls[at]?.images ?? []).map((image) => ({ type: "input_image", image_url: dataUrl(image) }));
    const output = images.length > 0 ? [{ type: "input_text", text: json }, ...images] : json;
    return { type: "function_call_output", call_id, output };
  });
  // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- The API takes any item of its output as input.
  return [...items, ...results] as ResponseInputItem[];
}

async function read(events: AsyncIterable<unknown>, { model, request }: Exchange, listener: Listener): Promise<Draft> {
  let text = "";
  function say(delta: string): void {
    text += delta;
    listener.onText(delta);
  }
  const done: Item[] = [];
  let last: z.infer<typeof responseSchema> | undefined;
  for await (const raw of events) {
    const event = eventSchema.parse(raw === DONE ? { type: "response.completed", response: {} } : raw);
    const { type, delta, item } = event;
    if (type === "error") throw new APIError(undefined, errorSchema.parse(raw), undefined, undefined);
    if (type === "response.output_text.delta" || type === "response.refusal.delta") say(delta);
    if (type === "response.reasoning_summary_part.added" && event.summary_index > 0) listener.onThought("\n\n");
    if (/^response\.reasoning(_summary)?_text\.delta$/.test(type)) listener.onThought(delta);
    if (type === "response.output_item.done" && item) done.push(item);
    // A reply in one piece is the response itself.
    if (!type && responseSchema.parse(raw).output) last = responseSchema.parse(raw);
    if (/^response\.(completed|incomplete|failed)$/.test(type)) last = responseSchema.parse(event.response);
    if (last) break;
  }
  if (last?.error) throw new APIError(undefined, last.error, undefined, undefined);

  const items = last?.output?.length ? last.output : done;
  const parts = text ? [] : items.flatMap((item) => messageSchema.safeParse(item).data?.content ?? []);
  for (const part of parts) say(part.text ?? part.refusal ?? "");
  const finishReason = last?.incomplete_details?.reason ?? last?.status ?? undefined;
  const usage = last?.usage ?? undefined;
  const draft: Draft = {
    text,
    calls: [],
    ending: last ? endingOf(finishReason) : "cut",
    keep: { responses: { model, items } },
    finishReason,
    responseModel: last?.model ?? undefined,
    tokens: usage && {
      input: usage.input_tokens,
      output: usage.output_tokens,
      reasoning: usage.output_tokens_details?.reasoning_tokens ?? 0,
    },
  };
  const calls = callsIn(items).map(({ call_id: id, name, arguments: json }) => ({ id, name, json }));
  return withCalls(draft, calls, request.tools);
}

function endingOf(finishReason = "completed"): Draft["ending"] {
  if (finishReason === "max_output_tokens") return "output_limit";
  if (finishReason === "content_filter") return "blocked";
  return finishReason === "completed" ? "complete" : "failed";
}
