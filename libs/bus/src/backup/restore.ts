// A pipe can be read only once, and a container may have no disk to write to. So the file is first copied into NATS,
// and checked on its way. Only then do the services stand aside (stand-aside.ts), and the streams get replaced.
import { setTimeout as sleep } from "node:timers/promises";
import { codeOf, messageOf, UserError } from "@toolbus/runtime";
import { ErrorCode, headers, nanos, RetentionPolicy, type StreamInfo } from "nats";
import { topicSubject } from "../protocol.ts";
import { RESTORE, storeOf } from "../store/lasting.ts";
import { type Storage, withRetries } from "../store/storage.ts";
import { type Frame, readArchive, type RecordOf } from "./archive.ts";
import { infoOf, isIndex, lastingAmong } from "./back-up.ts";
import { chunksOf, type Loading, loadSnapshot } from "./snapshot.ts";

const UPLOAD = { name: RESTORE.upload, subjects: ["toolbus.restore.upload"], max_age: nanos(24 * 60 * 60 * 1000) };
const MARKER = { name: RESTORE.marker, subjects: ["toolbus.restore.marker"] };
/** A restore listens here for as long as it runs. */
const RUNNING = topicSubject("restore-running");
const PROBE_TIMEOUT_MS = 2000;
/** How long the services get to hear of a restore, before its first change. */
const NOTICE_MS = 1000;
/** What a stack stores by itself as it starts. So is the signing secret, which lies among the keys. */
const HOUSEKEEPING = ["mcp-secret", "staff-tools", "trigger-cursors"];
const SIGNING_SECRET = "$KV.toolbus-keys.signing-secret";

export interface RestoreOptions {
  overwrite: boolean;
  signal: AbortSignal;
}

export interface Restored {
  /** When the backup began. */
  createdAt: string;
  stores: string[];
  /** How many nodes keep each. */
  replicas: number;
}

/** Stores a message at this place of its stream, once, however often it has to be sent. */
async function append(
  { client }: Storage,
  seq: number,
  subject: string,
  body: Uint8Array | string,
  sent = "",
): Promise<void> {
  const kept = headers();
  // These mark a deleted key. The others were conditions of the first write.
  for (const [, name = "", value = ""] of sent.matchAll(/^(KV-Operation|Nats-Rollup): *(\w+)/gm)) kept.set(name, value);
  const stored = await withRetries(() => client.publish(subject, body, { headers: kept, msgID: `restore-${seq}` }));
  if (stored.seq !== seq) throw new UserError(`Something else is writing to ${stored.stream}. Stop it.`);
}

/** Copies the file into NATS, and checks all of it. Gives the frames again. */
async function upload(
  storage: Storage,
  source: AsyncIterable<Uint8Array>,
): Promise<{ start: RecordOf<"start">; frames: AsyncIterable<Frame> }> {
  const { streams } = await storage.manager();
  await storage.open("backup", () => storage.drop(UPLOAD.name).then(() => streams.add(UPLOAD)));
  let count = 0;
  async function* copied(): AsyncGenerator<Uint8Array> {
    for await (const bytes of source) {
      for (const chunk of chunksOf(storage, bytes)) await append(storage, ++count, String(UPLOAD.subjects[0]), chunk);
      yield bytes;
    }
  }
  async function* copy(): AsyncGenerator<Uint8Array> {
    for (let seq = 1; seq <= count; seq++)
      yield (await withRetries(() => streams.getMessage(UPLOAD.name, { seq }))).data;
  }
  let start: RecordOf<"start"> | undefined;
  for await (const frame of readArchive(copied()))
    if (frame.type === "start") refuseOlderServer(storage, (start = frame));
  if (!start) throw new Error("An archive has no start.");
  return { start, frames: readArchive(copy()) };
}

/** A snapshot is in its server's own format, which changes between minor versions. */
function refuseOlderServer({ connection }: Storage, { nats }: RecordOf<"start">): void {
  const minorOf = (version: string): string => version.split(".", 2).join(".");
  const here = connection.nats.info?.version ?? nats;
  if (minorOf(here).localeCompare(minorOf(nats), "en", { numeric: true }) >= 0) return;
  throw new UserError(`The backup is from NATS ${nats}, and this is ${here}. Use NATS ${minorOf(nats)} or newer.`);
}

async function refuseToOverwrite(storage: Storage, present: StreamInfo[]): Promise<void> {
  const { streams } = await storage.manager();
  const inTheWay: string[] = [];
  for (const { config, state } of present) {
    const store = storeOf(config.name);
    if (state.messages === 0 || HOUSEKEEPING.includes(store) || isIndex(store)) continue;
    const filtered = await withRetries(() => streams.info(config.name, { subjects_filter: SIGNING_SECRET }));
    const count = state.messages - (filtered.state.subjects?.[SIGNING_SECRET] ?? 0);
    if (count > 0) inTheWay.push(`${store} (${count})`);
  }
  if (inTheWay.length === 0) return;
  throw new UserError(`There are entries in ${inTheWay.toSorted().join(", ")}. To replace all of it, add --overwrite.`);
}

/** Adds to a restored stream what was stored after its snapshot. */
interface Tail {
  add(message: RecordOf<"message">): Promise<void>;
  end(revision: number): Promise<void>;
}

/** Cursors hold revisions, so each message gets the one that it had, and stand-ins take those of erased messages. */
async function openTail(storage: Storage, { config }: RecordOf<"snapshot">): Promise<Tail> {
  const standIn = String(config.subjects[0]).replace(/[*>]/g, "=stand-in");
  // Nothing points into a queue, and stand-ins could fill it.
  const keepsRevisions = config.retention !== String(RetentionPolicy.Workqueue);
  const loaded = (await infoOf(storage, config.name)).state.last_seq;
  let [last, hasStandIns] = [loaded, false];
  async function skipTo(revision: number): Promise<void> {
    for (; keepsRevisions && last < revision; hasStandIns = true) await append(storage, ++last, standIn, "");
  }
  return {
    async add({ seq, subject, text, headers: sent }) {
      // An old server's snapshot may reach further than it says.
      if (seq <= loaded) return;
      await skipTo(seq - 1);
      await append(storage, ++last, subject, text, sent);
    },
    async end(revision) {
      await skipTo(revision);
      const { streams } = await storage.manager();
      if (hasStandIns) await withRetries(() => streams.purge(config.name, { filter: standIn }));
    },
  };
}

/** Gives the names of the streams that it has made. */
async function load(
  storage: Storage,
  frames: AsyncIterable<Frame>,
  replicas: number,
  signal: AbortSignal,
): Promise<string[]> {
  const tails = new Map<string, Tail>();
  let current: { snapshot: RecordOf<"snapshot">; loading: Loading } | undefined;
  for await (const frame of frames) {
    if (current && frame.type !== "bytes") {
      await current.loading.finish();
      tails.set(current.snapshot.config.name, await openTail(storage, current.snapshot));
      current = undefined;
    }
    signal.throwIfAborted();
    if (frame.type === "bytes") await current?.loading.add(frame.bytes);
    else if (frame.type === "message") await tails.get(frame.stream)?.add(frame);
    else if (frame.type === "end") for (const [stream, tail] of tails) await tail.end(frame.revisions[stream] ?? 0);
    else if (frame.type === "snapshot") {
      // As in `openBucket`, a direct read may come from a copy that is behind.
      const allow_direct = frame.config.name.startsWith("KV_") && replicas === 1;
      const config = { ...frame.config, num_replicas: replicas, allow_direct, placement: undefined };
      current = { snapshot: frame, loading: await loadSnapshot(storage, { ...frame, config }) };
    }
  }
  return [...tails.keys()];
}

/** Replaces all lasting data with a backup's. Its `UserError` says whether anything has changed. */
export async function restore(
  storage: Storage,
  source: AsyncIterable<Uint8Array>,
  { overwrite, signal }: RestoreOptions,
): Promise<Restored> {
  const { connection } = storage;
  const { streams } = await storage.manager();
  await storage.open("restored data", () => storage.streams());
  const isAlone = await connection.nats.request(RUNNING, "", { timeout: PROBE_TIMEOUT_MS }).then(
    () => false,
    (error: unknown) => codeOf(error) === ErrorCode.NoResponders,
  );
  if (!isAlone) throw new UserError("Another restore is running. Nothing was changed.");
  const running = connection.subscribe(RUNNING, (message) => message.respond());
  let isBegun = false;
  try {
    const { start, frames } = await upload(storage, source);
    const names = await withRetries(() => storage.streams());
    const present = await lastingAmong(storage, names);
    // All that an interrupted restore has left is its own.
    const isResumed = names.includes(MARKER.name);
    if (!overwrite && !isResumed) await refuseToOverwrite(storage, present);
    // This may be run without the stack's settings, and must not leave it with fewer copies.
    const known = isResumed ? [await infoOf(storage, MARKER.name)] : present;
    const replicas = Math.max(storage.replicas, ...known.map(({ config }) => config.num_replicas));
    signal.throwIfAborted();
    if (!isResumed) await storage.open("restored data", () => streams.add({ ...MARKER, num_replicas: replicas }));
    isBegun = true;
    connection.publish(topicSubject(RESTORE.topic), "");
    await sleep(NOTICE_MS);
    for (const { config } of await lastingAmong(storage, await withRetries(() => storage.streams())))
      await storage.drop(config.name);
    const stores = (await load(storage, frames, replicas, signal)).map(storeOf).toSorted();
    await storage.drop(MARKER.name);
    return { createdAt: start.createdAt, stores, replicas };
  } catch (cause) {
    const why = signal.aborted ? "The restore was interrupted" : messageOf(cause).replace(/\.$/, "");
    const outcome = isBegun
      ? "The data is restored only in part, and no service will use it. Run the restore again."
      : "Nothing was changed.";
    throw new UserError(`${why}. ${outcome}`, { cause });
  } finally {
    // What cannot be deleted now expires.
    await storage.drop(UPLOAD.name).catch(() => undefined);
    running.unsubscribe();
  }
}
