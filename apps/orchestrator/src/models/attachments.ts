import { LongInteger } from "@toolbus/runtime";

/** Fields of a message or a call that are the provider's own, such as `reasoning_content` and `extra_content`. */
export type Attachments = Record<string, unknown>;

/** These come in pieces, of which two in a row may be the same. Any other text may be repeated whole in each chunk. */
const PROSE = /^(reasoning(_content|_text)?|thinking|text|summary)$/;

const isRecord = (value: unknown): value is Attachments =>
  typeof value === "object" && value !== null && !Array.isArray(value) && !(value instanceof LongInteger);

/** Adds a delta's fields to those so far, giving what the provider would have sent in one piece. */
export function joinAttachments(before: Attachments, delta: Attachments): Attachments {
  const joined = new Map(Object.entries(before));
  for (const [key, value] of Object.entries(delta)) {
    if (value !== null && value !== undefined) joined.set(key, join(key, joined.get(key), value));
  }
  return Object.fromEntries(joined);
}

function join(key: string, before: unknown, next: unknown): unknown {
  if (typeof before === "string" && typeof next === "string") {
    return before === next && !PROSE.test(key) ? before : before + next;
  }
  if (Array.isArray(next)) return next.reduce(addBlock, Array.isArray(before) ? before : []);
  return isRecord(before) && isRecord(next) ? joinAttachments(before, next) : next;
}

/** OpenRouter streams a block of `reasoning_details` in pieces under one index. An encrypted block comes whole. */
function addBlock(blocks: unknown[], next: unknown): unknown[] {
  const last = blocks.at(-1);
  const continues =
    isRecord(last) &&
    isRecord(next) &&
    typeof next.index === "number" &&
    next.index === last.index &&
    next.type === last.type &&
    !(last.id && next.id && last.id !== next.id) &&
    !(last.signature || last.data);
  if (continues) blocks[blocks.length - 1] = joinAttachments(last, next);
  else blocks.push(next);
  return blocks;
}
