import { randomUUID } from "node:crypto";
import { parseJson } from "@toolbus/runtime";
import { DiscardPolicy, type ObjectStore } from "nats";
import { PAYLOAD_STORE } from "../protocol.ts";
import { type Storage, withRetries } from "./storage.ts";

/** Removes what a caller that died has left behind. */
const KEEP_MS = 60 * 60 * 1000;

const CHUNK_BYTES = 128 * 1024;
const CHUNK_TIMEOUT_MS = 10_000;

/** The client would make this stream itself, but it sends along its `replicas` option, which new servers refuse. */
const STREAM = {
  name: `OBJ_${PAYLOAD_STORE}`,
  subjects: [`$O.${PAYLOAD_STORE}.C.>`, `$O.${PAYLOAD_STORE}.M.>`],
  discard: DiscardPolicy.New,
  allow_direct: true,
  allow_rollup_hdrs: true,
};

/** JSON that is too large for one message, on its way through the object store. */
export interface Payloads {
  /** Returns the name that it is stored under. */
  put(json: Buffer): Promise<string>;
  /** `admit` is told the size in bytes first, and may wait or throw. */
  get(name: string, admit?: (bytes: number) => Promise<void>): Promise<unknown>;
  discard(name: string): void;
}

/**
 * @stored payloads 1 An object store of large arguments and results in transit, as bare JSON. Kept until the caller
 * deletes them, or for an hour.
 */
export function openPayloads(storage: Storage): Payloads {
  const { connection } = storage;
  let opened: ObjectStore | undefined;
  async function open(): Promise<ObjectStore> {
    if (opened) return opened;
    await storage.openStream(STREAM, KEEP_MS);
    return (opened = await storage.open("large payloads", () => storage.client.views.os(PAYLOAD_STORE)));
  }

  let turn: Promise<unknown> = Promise.resolve();

  /**
   * Left to itself the client sends every chunk at once, and on a slow link the last ones time out behind the first, as
   * does all else on the connection. So one chunk at a time is on its way, of all uploads together.
   */
  function paced(json: Buffer): ReadableStream<Uint8Array> {
    let at = 0;
    return new ReadableStream(
      {
        pull: (controller) =>
          (turn = turn.then(async () => {
            await connection.flush();
            if (at >= json.length) return controller.close();
            controller.enqueue(json.subarray(at, (at += CHUNK_BYTES)));
          })).then(() => undefined),
      },
      { highWaterMark: 0 },
    );
  }

  return {
    async put(json) {
      const [store, name] = [await open(), randomUUID()];
      await withRetries(() =>
        store.put({ name, options: { max_chunk_size: CHUNK_BYTES } }, paced(json), { timeout: CHUNK_TIMEOUT_MS }),
      );
      return name;
    },
    async get(name, admit) {
      const store = await open();
      const info = admit && (await withRetries(() => store.info(name)));
      if (info) await admit(info.size);
      const bytes = await withRetries(() => store.getBlob(name));
      if (!bytes) throw new Error("it is no longer in the object store");
      return parseJson(new TextDecoder().decode(bytes));
    },
    discard(name) {
      open()
        .then((store) => store.delete(name))
        .catch((error: unknown) => connection.telemetry.log.debug({ err: error }, "A payload is left to expire."));
    },
  };
}
