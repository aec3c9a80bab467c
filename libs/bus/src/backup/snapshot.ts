// JetStream's snapshot and restore API, which the client library does not wrap.
import { EventEmitter, once } from "node:events";
import { parseJson, UserError } from "@toolbus/runtime";
import { createInbox, type Msg, type StreamInfo } from "nats";
import { z } from "zod";
import { errorFor } from "../store/api.ts";
import { type Storage, withRetries } from "../store/storage.ts";
import type { Frame, RecordOf } from "./archive.ts";

/** @limit How long NATS may be silent during a backup or a restore, which then fails. */
const SILENCE_MS = 30_000;
/** @limit How long NATS may take to open one restored store. The restore then fails, and can be run again. */
const OPENING_MS = 10 * 60 * 1000;
/** @limit What a backup holds in memory for a slow reader. Only an old NATS sends so far ahead, and the backup then fails. */
const MAX_UNWRITTEN_BYTES = 64 * 1024 * 1024;
const CHUNK_BYTES = 128 * 1024;

const answerSchema = z.looseObject({
  error: z.object({ code: z.number(), err_code: z.number().optional(), description: z.string() }).optional(),
});

/** Sends bytes as they are, and an object as JSON. An empty answer is an acknowledgement. */
async function ask({ connection }: Storage, subject: string, body: object, timeout = SILENCE_MS): Promise<object> {
  const payload = body instanceof Uint8Array ? body : JSON.stringify(body);
  const text = (await connection.nats.request(subject, payload, { timeout })).string();
  const { data: answer } = answerSchema.safeParse(text ? parseJson(text) : {});
  if (!answer) throw new UserError(text);
  if (answer.error) throw errorFor(answer.error);
  return answer;
}

/** Cuts bytes into pieces that each fit a message. */
export function* chunksOf({ connection }: Storage, bytes: Uint8Array): Generator<Uint8Array> {
  const size = Math.min(CHUNK_BYTES, Math.floor((connection.nats.info?.max_payload ?? Infinity) / 2));
  for (let at = 0; at < bytes.length; at += size) yield bytes.subarray(at, at + size);
}

/** Returns the stream's last revision when the snapshot began. Consumers are left out, since services make their own. */
export async function* takeSnapshot(storage: Storage, stream: string): AsyncGenerator<Frame, number> {
  const { connection } = storage;
  const [inbox, arrivals] = [createInbox(), new EventEmitter()];
  const waiting: Msg[] = [];
  let [waitingBytes, trouble] = [0, ""];
  const subscription = connection.subscribe(inbox, (message) => {
    if ((waitingBytes += message.data.length) > MAX_UNWRITTEN_BYTES) trouble = "its output is read too slowly";
    else waiting.push(message);
    arrivals.emit("message");
  });
  connection.onReconnect(() => (trouble = "the connection was lost"));
  const failed = (why: string): UserError => new UserError(`The snapshot of ${stream} failed: ${why}.`);
  try {
    const request = { deliver_subject: inbox, no_consumers: true, chunk_size: CHUNK_BYTES };
    // The cast: this is the server's own answer.
    const { config, state } = (await ask(storage, `$JS.API.STREAM.SNAPSHOT.${stream}`, request)) as StreamInfo;
    yield { type: "snapshot", config: { ...config }, state: { ...state } };
    for (let index = 1; ; index++) {
      if (waiting.length === 0 && !trouble)
        await once(arrivals, "message", { signal: AbortSignal.timeout(SILENCE_MS) }).catch(() => undefined);
      const message = waiting.shift();
      if (trouble || !message) throw failed(trouble || "NATS fell silent");
      const { data, reply, headers } = message;
      if (headers && headers.code >= 400)
        throw failed(headers.code === 408 ? "its output is read too slowly" : headers.description);
      if (data.length === 0) return state.last_seq;
      // Every chunk but the last is numbered.
      if (reply && !reply.endsWith(`.${index}`)) throw failed("a part was lost on the way");
      yield { type: "bytes", bytes: data };
      waitingBytes -= data.length;
      message.respond();
    }
  } finally {
    subscription.unsubscribe();
  }
}

export interface Loading {
  add(bytes: Uint8Array): Promise<void>;
  /** Resolves once the stream exists. */
  finish(): Promise<void>;
}

/** The stream must not exist. NATS gives up when it has been sent nothing for five seconds. */
export async function loadSnapshot(storage: Storage, { config, state }: RecordOf<"snapshot">): Promise<Loading> {
  const answer = await withRetries(() => ask(storage, `$JS.API.STREAM.RESTORE.${config.name}`, { config, state }));
  const subject = z.object({ deliver_subject: z.string() }).parse(answer).deliver_subject;
  return {
    async add(bytes) {
      for (const chunk of chunksOf(storage, bytes)) await ask(storage, subject, chunk);
    },
    async finish() {
      await ask(storage, subject, new Uint8Array(), OPENING_MS);
    },
  };
}
