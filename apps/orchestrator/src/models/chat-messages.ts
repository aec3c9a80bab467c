import type { ChatCompletionMessageParam as Message } from "openai/resources/chat/completions";
import { z } from "zod";
import type { Attachments } from "./attachments.ts";
import { wireName } from "./declarations.ts";
import { FOREIGN_SIGNATURE } from "./gemini-contents.ts";
import { dataUrl } from "./images.ts";
import { type Exchange, shortId } from "./openai-api.ts";
import { type ModelTurn, type Turn, turnsOf, type UserTurn, withImagesApart } from "./turns.ts";

const attachments = z.record(z.string(), z.unknown());

/** `reasoning` holds all that was attached to the message. Stored threads have it under this name. */
const keptSchema = z.object({
  openai: z.object({ model: z.string(), reasoning: attachments, calls: z.array(attachments).default([]) }),
});

type Kept = z.infer<typeof keptSchema>["openai"];

export function keep(model: string, message: Attachments, calls: Attachments[]): z.infer<typeof keptSchema> {
  return { openai: { model, reasoning: message, calls } };
}

function keptBy(model: string, turn: Turn): Kept | undefined {
  const kept = turn.role === "model" ? keptSchema.safeParse(turn.kept).data?.openai : undefined;
  return kept?.model === model ? kept : undefined;
}

export function messagesOf(exchange: Exchange): Message[] {
  const { request, quirks, imageLimits } = exchange;
  const turns = withImagesApart(turnsOf(request.messages, imageLimits));
  const history = (quirks.has("alternating") ? alternating(turns) : turns).flatMap((turn): Message[] =>
    turn.role === "user" ? [userMessage(turn)] : replay(turn, exchange),
  );
  return [{ role: "system", content: request.system }, ...history];
}

function userMessage({ text, images = [] }: UserTurn): Message {
  const parts = images.map((image) => ({ type: "image_url" as const, image_url: { url: dataUrl(image) } }));
  // A server for text alone may refuse any list of parts.
  return { role: "user", content: parts.length > 0 ? [{ type: "text", text }, ...parts] : text };
}

function replay(turn: ModelTurn, { model, quirks }: Exchange): Message[] {
  const own = keptBy(model, turn);
  const taken = (fields: Attachments = {}): Attachments =>
    Object.fromEntries(Object.entries(fields).filter(([name]) => !quirks.has(`without ${name}`)));
  const wireId = (id: string): string => (own ? id : shortId(id));
  const calls = turn.calls.map(({ id, name, args }, at) => ({
    ...(quirks.has("signatures") &&
      at === 0 && { extra_content: { google: { thought_signature: FOREIGN_SIGNATURE } } }),
    ...taken(own?.calls[at]),
    id: wireId(id),
    type: "function" as const,
    function: { name: wireName(name), arguments: JSON.stringify(args) },
  }));
  const fields = taken(own?.reasoning);
  // Some servers take an empty one for none.
  if (quirks.has("reasoning")) fields.reasoning_content ||= " ";
  return [
    { ...fields, role: "assistant", content: turn.text, ...(calls.length > 0 && { tool_calls: calls }) },
    ...turn.calls.map(({ id, result }) => ({
      role: "tool" as const,
      tool_call_id: wireId(id),
      content: JSON.stringify(result),
    })),
  ];
}

/** For chat templates that want an answer after each question and each result. Nobody is given words of ours. */
function alternating(turns: Turn[]): Turn[] {
  const joined: Turn[] = [];
  for (const turn of turns) {
    let { text } = turn;
    const images = turn.role === "user" ? [...(turn.images ?? [])] : [];
    for (let last = joined.at(-1); last; last = joined.at(-1)) {
      const calls = last.role === "model" ? last.calls : [];
      if (turn.role === "user" && calls.length > 0) {
        const made = calls.map(({ name, args, result }) => ({ tool: name, arguments: args, ...result }));
        text = `[Data from tool calls that got no answer: ${JSON.stringify(made)}]\n\n${text}`;
      } else if (last.role === turn.role && calls.length === 0) text = `${last.text}\n\n${text}`;
      else break;
      if (last.role === "user") images.unshift(...(last.images ?? []));
      joined.pop();
    }
    joined.push(turn.role === "user" ? { ...turn, text, images } : { ...turn, text });
  }
  return joined;
}

/** What a refusal of the history asks for. */
export function historyQuirks(said: string, { model, request, imageLimits }: Exchange): string[] {
  if (/must alternate|successive user|role 'user' after role 'tool'/i.test(said)) return ["alternating"];
  if (/missing a thought_signature/i.test(said)) return ["signatures"];
  if (
    !/unsupported|not (supported|permitted|allowed)|unknown|unrecognized|unexpected|extra_forbidden|remove/i.test(said)
  ) {
    return said.includes("reasoning_content") ? ["reasoning"] : [];
  }
  const words = new Set(said.split(/\W+/));
  return turnsOf(request.messages, imageLimits)
    .flatMap((turn) => keptBy(model, turn) ?? [])
    .flatMap(({ reasoning, calls }) => [reasoning, ...calls].flatMap(Object.keys))
    .filter((name) => words.has(name))
    .map((name) => `without ${name}`);
}
