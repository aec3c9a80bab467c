// Reading a stream one message at a time needs no consumer, so there is nothing to restore after a restart of NATS.
import { errorFor } from "./api.ts";
import { REFUSALS, type Storage, withRetries } from "./storage.ts";

const MAX_BATCH = 64;
/** A subject with no message in this many revisions has only a small part of its stream. */
const SPARSE_SPAN = 8;

/** Where a key's messages are. The subject may be a pattern. */
export interface Address {
  stream: string;
  subject: string;
}

export interface Message {
  seq: number;
  subject: string;
  text: string;
  /** As they were sent. */
  headers: string;
}

/** As the stream's leader has it. */
function getMessage(storage: Storage, stream: string, which: object): Promise<Message | undefined> {
  const decode = (base64: string): string => Buffer.from(base64, "base64").toString();
  return withRetries(async () => {
    const { error, message } = await storage.request(`$JS.API.STREAM.MSG.GET.${stream}`, JSON.stringify(which));
    if (error && error.err_code !== REFUSALS.noMessage) throw errorFor(error);
    return (
      message && {
        seq: message.seq,
        subject: message.subject,
        text: decode(message.data),
        headers: decode(message.hdrs),
      }
    );
  });
}

export function messageAfter(
  storage: Storage,
  { stream, subject }: Address,
  revision: number,
): Promise<Message | undefined> {
  return getMessage(storage, stream, { seq: revision + 1, next_by_subj: subject });
}

export async function* forwards(storage: Storage, address: Address, after = 0): AsyncGenerator<Message> {
  for (let message; (message = await messageAfter(storage, address, after)); after = message.seq) yield message;
}

/** `forwards` for a subject that has most of its stream's messages. It asks for as many at once as have lately been there. */
export async function* forwardsInBatches(storage: Storage, address: Address, after: number): AsyncGenerator<Message> {
  for (let width = 1; ; ) {
    const asked = Array.from({ length: width }, (_, ahead) => messageAfter(storage, address, after + ahead));
    let found = 0;
    for (const message of await Promise.all(asked)) {
      // A later answer may have a message that came meanwhile, but not all of them.
      if (!message) return;
      if (message.seq <= after) continue;
      after = message.seq;
      found++;
      yield message;
    }
    width = Math.min(MAX_BATCH, 2 * found);
  }
}

/**
 * JetStream reads only forwards. So this looks back over ever wider spans of revisions, and halves each span that holds
 * anything. A message costs two or three requests, and a gap the logarithm of its width.
 */
export async function* backwards(storage: Storage, address: Address, before?: number): AsyncGenerator<Message> {
  async function* between(after: number, end: number): AsyncGenerator<Message> {
    const first = end - after > 1 ? await messageAfter(storage, address, after) : undefined;
    if (!first || first.seq >= end) return;
    const middle = Math.floor((first.seq + end) / 2);
    yield* between(middle, end);
    yield* between(first.seq, middle + 1);
    yield first;
  }

  const last =
    before === undefined ? await getMessage(storage, address.stream, { last_by_subj: address.subject }) : undefined;
  if (last) yield last;
  let oldest: number | undefined;
  for (let end = before ?? last?.seq ?? 0, width = 1; end > (oldest ?? 1); end -= width, width *= 2) {
    let isEmpty = true;
    for await (const message of between(Math.max(0, end - width - 1), end)) {
      isEmpty = false;
      yield message;
    }
    // A short list need not search all that others stored before it. For a long one, this question is the slower.
    if (isEmpty && width >= SPARSE_SPAN) oldest ??= (await messageAfter(storage, address, 0))?.seq ?? end;
  }
}
