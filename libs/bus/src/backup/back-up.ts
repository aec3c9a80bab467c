// Snapshots alone are no backup of a system that runs. They are taken one after another, and one is not even of a single
// moment: a key that is written while its bucket is being read can be missing from it altogether. So the file goes on with
// what has been stored since, in rounds over all streams that get shorter each time. A round that finds nothing proves
// that the file holds one moment. Under steady load the last round is the cut, and its order keeps the streams in step.
import { UserError } from "@toolbus/runtime";
import type { StreamInfo } from "nats";
import { isLasting, refuseHalfRestored, storeOf } from "../store/lasting.ts";
import { forwardsInBatches } from "../store/scan.ts";
import { type Storage, withRetries } from "../store/storage.ts";
import { type Frame, writeArchive } from "./archive.ts";
import { takeSnapshot } from "./snapshot.ts";

const MAX_ROUNDS = 10;
/** @limit How long a backup follows one store that is written faster than it can read. It then fails. */
const CATCH_UP_MS = 5 * 60 * 1000;

/** What can be worked out again from other stores. A thread's entry is the only one there is. */
export const isIndex = (store: string): boolean => /^(?!thread-).*-(index|subjects)$/.test(store);

/**
 * Whatever is written after something else is read before it, so the file has an effect only with its cause, as after a
 * crash. A cursor never passes the events or the runs that it started, nor an index what it lists. A run's log has its
 * thread, its place in the inbox, and what its tools stored. Whatever has left an outbox is among the events.
 */
function turnOf(stream: string): number {
  const store = storeOf(stream);
  if (store.endsWith("-cursors")) return 0;
  if (isIndex(store)) return 1;
  if (store === "run-logs") return 2;
  return store === "events" ? 4 : 3;
}

export async function infoOf(storage: Storage, stream: string): Promise<StreamInfo> {
  const { streams } = await storage.manager();
  return withRetries(() => streams.info(stream));
}

/** Those of `names` that hold Toolbus's data. Someone else's stream, such as a mirror, may have a name like ours. */
export async function lastingAmong(storage: Storage, names: string[]): Promise<StreamInfo[]> {
  const infos = await Promise.all(names.filter(isLasting).map((name) => infoOf(storage, name)));
  return infos.filter(({ config }) => /^(toolbus\.|\$KV\.toolbus-)/.test(config.subjects?.[0] ?? ""));
}

/** While NATS 2.9.10 takes a bucket's snapshot it keeps the values that are replaced, and listings would show them for good. */
async function dropReplaced(storage: Storage, stream: string): Promise<void> {
  const { messages, num_subjects: keys = messages } = (await infoOf(storage, stream)).state;
  if (messages <= keys) return;
  const { streams } = await storage.manager();
  const { state } = await withRetries(() => streams.info(stream, { subjects_filter: ">" }));
  for (const [filter, count] of Object.entries(state.subjects ?? {}))
    if (count > 1) await withRetries(() => streams.purge(stream, { filter, keep: 1 }));
}

/** Gives the messages after a revision, and returns the revision that it has reached. */
async function* catchUp(storage: Storage, stream: string, after: number): AsyncGenerator<Frame, number> {
  const last = (await infoOf(storage, stream)).state.last_seq;
  if (last < after) throw new UserError(`NATS lost ${stream} during the backup.`);
  if (last === after) return after;
  const giveUpAt = performance.now() + CATCH_UP_MS;
  for await (const message of forwardsInBatches(storage, { stream, subject: ">" }, after)) {
    // A bucket is read to its very end, since a later message may have replaced one that has not been read.
    if (message.seq > last && !stream.startsWith("KV_")) break;
    if (performance.now() > giveUpAt) throw new UserError(`${stream} is written faster than a backup can read it.`);
    yield { type: "message", stream, ...message };
    after = message.seq;
  }
  return Math.max(last, after);
}

async function* framesOf(storage: Storage, onStore: (name: string) => void): AsyncGenerator<Frame> {
  const nats = storage.connection.nats.info?.version ?? "0.0";
  yield { type: "start", createdAt: new Date().toISOString(), nats };
  const reached = new Map<string, number>();
  for (let round = 0, isStill = false; round < MAX_ROUNDS && !isStill; round++) {
    const names = await storage.open("data", () => storage.streams());
    refuseHalfRestored(names);
    const unseen = names.filter((name) => !reached.has(name));
    const added = (await lastingAmong(storage, unseen)).map(({ config }) => config.name);
    // Logs come late here, so that a thread that is deleted meanwhile leaves none that nothing would ever erase.
    for (const stream of added.toSorted((a, b) => turnOf(b) - turnOf(a))) {
      reached.set(stream, yield* takeSnapshot(storage, stream));
      if (stream.startsWith("KV_")) await dropReplaced(storage, stream);
      onStore(storeOf(stream));
    }
    isStill = added.length === 0;
    for (const [stream, after] of [...reached].toSorted(([a], [b]) => turnOf(a) - turnOf(b))) {
      reached.set(stream, yield* catchUp(storage, stream, after));
      isStill &&= reached.get(stream) === after;
    }
  }
  if (reached.size === 0) throw new UserError("It holds no data of Toolbus.");
  yield { type: "end", revisions: Object.fromEntries(reached) };
}

/** The bytes of a backup file, read from NATS as they are asked for. `onStore` is told each store that it has. */
export function backUp(storage: Storage, onStore: (name: string) => void): AsyncIterable<Uint8Array> {
  return writeArchive(framesOf(storage, onStore));
}
