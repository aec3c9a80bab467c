import { setTimeout as sleep } from "node:timers/promises";
import { writeAfter } from "./conditional-write.ts";
import { type Format, formatOf } from "./format.ts";
import { backwards, forwards, type Message } from "./scan.ts";
import { type Storage, withRetries } from "./storage.ts";

/** A write loses only to another that won, so this is how many writers may race for a key. */
const MAX_UPDATE_TRIES = 1000;
/** Writers that have met twice wait a random part of this, so that they stop meeting. */
const MAX_BACKOFF_MS = 10;
const READS_AT_ONCE = 64;

/** Any text, or a path of texts. */
export type Key = string | readonly string[];

export interface Entry<T> {
  value: T;
  revision: number;
}

export interface BucketOptions<T> extends Format<T> {
  /** Every entry is dropped this long after its last write. */
  ttlMs?: number;
  /** Writes fail while the bucket holds this much. */
  maxBytes?: number;
}

/** Keys and values that every replica shares and that outlive a restart. A value is at most about 1 MiB of JSON. */
export interface Bucket<T> {
  get(key: Key): Promise<Entry<T> | undefined>;
  /** The values of those keys that have one, in their order. */
  getMany(keys: readonly Key[]): Promise<T[]>;
  /** Returns the new revision. */
  put(key: Key, value: T): Promise<number>;
  /**
   * Writes only if the key is still at `revision`, or still absent when that is undefined. Returns the new
   * revision, or nothing when another writer came first. `get` then sees that writer's change.
   */
  swap(key: Key, value: T, revision: number | undefined): Promise<number | undefined>;
  /**
   * Compare-and-set: calls `change` with the stored value, again whenever another writer comes between, and stores what
   * it returns. Returning nothing stores nothing. Gives the value as it then is.
   */
  update(key: Key, change: (value: T | undefined) => T | undefined | Promise<T | undefined>): Promise<T | undefined>;
  delete(key: Key): Promise<void>;
  /** Deletes a key, unless it has been written since `revision`. It leaves no marker, so it works when storage is full. */
  erase(key: Key, revision?: number): Promise<void>;
  /** The entries under a path, last written first, from before a revision. Reading some costs the same however many there are. */
  newestFirst(path: readonly string[], beforeRevision?: number): AsyncIterable<Entry<T>>;
  oldestFirst(path: readonly string[], afterRevision?: number): AsyncIterable<Entry<T> & { key: string[] }>;
  /** Refuses every write from now on. */
  freeze(): Promise<void>;
  /** Deletes the bucket itself. */
  drop(): Promise<void>;
  /** The keys under a path, in no order. Those that `delete` has marked are among them. */
  keys(path: readonly string[]): Promise<string[][]>;
  /** Deletes every key under a path, or only those last written before a revision. */
  clear(path: readonly string[], beforeRevision?: number): Promise<void>;
}

/** Maps `items` a few at a time, so that many requests to NATS neither queue up nor wait for each other. */
export async function inBatches<T, R>(
  items: readonly T[],
  work: (item: T) => Promise<R>,
  size: number = READS_AT_ONCE,
): Promise<R[]> {
  const results: R[] = [];
  for (let at = 0; at < items.length; at += size)
    results.push(...(await Promise.all(items.slice(at, at + size).map(work))));
  return results;
}

/** Keeps letters, digits and dashes, and writes each other UTF-16 unit as `=XXXX`, so that a key is never a pattern. */
export function encodeKey(key: Key): string {
  const escape = (unit: string): string => `=${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return (typeof key === "string" ? [key] : key).map((part) => part.replace(/[^\w-]/g, escape) || "=").join(".");
}

function decodeKey(text: string): string[] {
  const unescape = (_match: string, unit = ""): string => (unit ? String.fromCharCode(Number.parseInt(unit, 16)) : "");
  return text.split(".").map((part) => part.replace(/=([\da-f]{4})?/g, unescape));
}

/** Opens a JetStream key-value bucket, creating it if need be. */
export async function openBucket<T>(storage: Storage, options: BucketOptions<T>): Promise<Bucket<T>> {
  const { name, ttlMs, maxBytes } = options;
  const { client, replicas } = storage;
  // A direct read may come from a copy that is behind.
  const config = { history: 1, ttl: ttlMs, max_bytes: maxBytes, replicas, allow_direct: replicas === 1 };
  const [stream, prefix] = [`KV_toolbus-${name}`, `$KV.toolbus-${name}.`];
  const { streams } = await storage.manager();
  const store = await storage.maintain(stream, async () => {
    const opened = await client.views.kv(`toolbus-${name}`, { ...config });
    if (ttlMs !== undefined) await storage.keepFor(stream, ttlMs);
    return opened;
  });
  const under = (path: readonly string[]): string => `${prefix}${path.length > 0 ? `${encodeKey(path)}.` : ""}>`;

  const { encode, decode } = formatOf(options);

  /** Nothing for the marker of a deleted key. */
  function entryOf(message: Message): (Entry<T> & { key: string[] })[] {
    if (message.text === "") return [];
    return [
      { key: decodeKey(message.subject.slice(prefix.length)), value: decode(message.text), revision: message.seq },
    ];
  }

  const bucket: Bucket<T> = {
    async get(key) {
      const entry = await withRetries(() => store.get(encodeKey(key)));
      return entry?.operation === "PUT" ? { value: decode(entry.string()), revision: entry.revision } : undefined;
    },
    getMany: async (keys) =>
      (await inBatches(keys, (key) => bucket.get(key))).flatMap((entry) => (entry ? [entry.value] : [])),
    put: (key, value) => withRetries(() => store.put(encodeKey(key), encode(value))),
    async swap(key, value, revision) {
      const [address, text] = [{ stream, subject: prefix + encodeKey(key) }, encode(value)];
      const written = await writeAfter(storage, address, text, revision ?? 0);
      if (written !== undefined || revision !== undefined) return written;
      // A deleted key is absent, though its marker has a revision.
      const entry = await withRetries(() => store.get(encodeKey(key)));
      return entry?.operation === "PUT" ? undefined : writeAfter(storage, address, text, entry?.revision ?? 0);
    },
    async update(key, change) {
      for (let tries = 0; tries < MAX_UPDATE_TRIES; tries++) {
        if (tries > 1) await sleep(Math.random() * MAX_BACKOFF_MS);
        const entry = await bucket.get(key);
        const value = await change(entry?.value);
        if (value === undefined) return entry?.value;
        if ((await bucket.swap(key, value, entry?.revision)) !== undefined) return value;
      }
      throw new Error(`Other writers changed a value of ${name} ${MAX_UPDATE_TRIES} times during one update.`);
    },
    delete: (key) => withRetries(() => store.purge(encodeKey(key))),
    async clear(path, beforeRevision) {
      // Nothing precedes the first revision, but the server would take that bound for none at all.
      if (beforeRevision === 1) return;
      await withRetries(() => streams.purge(stream, { filter: under(path), seq: beforeRevision }));
    },
    async erase(key, revision) {
      await withRetries(() =>
        streams.purge(stream, { filter: prefix + encodeKey(key), seq: revision && revision + 1 }),
      );
    },
    async *newestFirst(path, beforeRevision) {
      for await (const message of backwards(storage, { stream, subject: under(path) }, beforeRevision))
        yield* entryOf(message);
    },
    async *oldestFirst(path, afterRevision) {
      for await (const message of forwards(storage, { stream, subject: under(path) }, afterRevision))
        yield* entryOf(message);
    },
    freeze: () => storage.freeze(stream),
    drop: () => storage.drop(stream),
    async keys(path) {
      const { state } = await withRetries(() => streams.info(stream, { subjects_filter: under(path) }));
      return Object.keys(state.subjects ?? {}).map((subject) => decodeKey(subject.slice(prefix.length)));
    },
  };
  return bucket;
}
