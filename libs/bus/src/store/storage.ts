import { setTimeout as sleep } from "node:timers/promises";
import { messageOf, UserError } from "@toolbus/runtime";
import { ErrorCode, type JetStreamClient, type JetStreamManager, nanos, NatsError, type StreamConfig } from "nats";
import type { Connection } from "../connection.ts";
import { topicSubject } from "../protocol.ts";
import { openRequests, type Request } from "./api.ts";
import { isLasting, refuseHalfRestored, RESTORE } from "./lasting.ts";

const REQUEST_TIMEOUT_MS = 2000;
/** Long enough for a restart, or for a cluster to elect a new leader. */
const RETRY_FOR_MS = 20_000;
/** A write in flight is usually stored within milliseconds, so pauses start short and double. */
const FIRST_PAUSE_MS = 2;
const MAX_PAUSE_MS = 100;
/** What a cluster says while it forms or elects (no peers, unavailable, stream offline), and of a stream yet to be made again. */
const UNSETTLED = [10_005, 10_008, 10_118, 10_059];
/** The account's limit, the server's, or the stream's own. */
const NO_ROOM = [10_002, 10_023, 10_047, 10_077];
const CHECK_MS = { healthy: 5000, broken: 500 };
/** Up to this version, a cluster accepts several writes that expect the same revision. */
const LAST_UNSAFE_CLUSTER = "2.9.20";

/** JetStream, as everything that is stored reaches it. */
export interface Storage {
  connection: Connection;
  client: JetStreamClient;
  request: Request;
  /** How many copies each new stream keeps. */
  replicas: number;
  manager(): Promise<JetStreamManager>;
  /** Gives an existing stream this lifetime for its messages. */
  keepFor(stream: string, ttlMs: number): Promise<void>;
  /** A `ttlMs` of 0 keeps messages for good. */
  openStream(config: Partial<StreamConfig> & { name: string }, ttlMs: number): Promise<void>;
  /** Finds or creates the store for `what`. Throws a `UserError` that names the fix. */
  open<T>(what: string, create: () => Promise<T>): Promise<T>;
  /** `open`, and again whenever NATS has lost the stream. */
  maintain<T>(stream: string, create: () => Promise<T>): Promise<T>;
  /** The names of the streams that exist. */
  streams(): Promise<string[]>;
  /** Makes a stream take no more messages, from anyone. It can still be read and erased. */
  freeze(stream: string): Promise<void>;
  /** Deletes a stream with all that it holds. */
  drop(stream: string): Promise<void>;
  /** Why the maintained streams cannot be used now, or nothing when they can. */
  unready(): string | undefined;
  /** Resolves when a restore begins to replace data that this connection has opened. */
  superseded: Promise<void>;
}

/** JetStream takes no more writes. Reading and erasing still work. */
export class StorageFullError extends UserError {}

export const REFUSALS = {
  noResources: 10_023,
  noMessage: 10_037,
  noStream: 10_059,
  wrongLastSequence: 10_071,
  /** A cluster checks no condition on a subject while it is still copying another write to it. */
  writeInFlight: 10_164,
};

function isRefusal(error: unknown, which: keyof typeof REFUSALS): boolean {
  return error instanceof NatsError && error.api_error?.err_code === REFUSALS[which];
}

function isRetryable(error: unknown): boolean {
  if (!(error instanceof NatsError)) return false;
  if (isRefusal(error, "writeInFlight")) return true;
  const codes: string[] = [ErrorCode.Timeout, ErrorCode.NoResponders, ErrorCode.Disconnect];
  return error.api_error ? UNSETTLED.includes(error.api_error.err_code ?? 0) : codes.includes(error.code);
}

/** Repeats a request, which must be safe to repeat, for as long as NATS may just be restarting or settling. */
export async function withRetries<T>(request: () => Promise<T>): Promise<T> {
  const giveUpAt = Date.now() + RETRY_FOR_MS;
  for (let retries = 0; ; retries++) {
    try {
      return await request();
    } catch (error) {
      // For a refusal such as a full disk, the client's whole message is "503".
      if (error instanceof NatsError && error.api_error) error.message = error.api_error.description;
      if (error instanceof NatsError && NO_ROOM.includes(error.api_error?.err_code ?? 0)) {
        throw new StorageFullError(`NATS has no room to store more (${error.message}).`, { cause: error });
      }
      if (!isRetryable(error) || Date.now() > giveUpAt) throw error;
      await sleep(Math.min(FIRST_PAUSE_MS * 2 ** retries, MAX_PAUSE_MS));
    }
  }
}

/** A `transient` command may have been run without its stack's settings, so it never shortens a lifetime. */
export function openStorage(connection: Connection, replicas: number, transient: boolean): Storage {
  const { nats, address } = connection;
  const version = nats.info?.version;
  if (replicas > 1 && version && version.localeCompare(LAST_UNSAFE_CLUSTER, "en", { numeric: true }) <= 0) {
    connection.telemetry.log.warn(
      `A cluster of NATS ${version} can lose updates that are made at once. Upgrade its nodes.`,
    );
  }
  const manager = nats.jetstreamManager({ timeout: REQUEST_TIMEOUT_MS, checkAPI: false });
  const maintained = new Map<string, () => Promise<unknown>>();
  let trouble: string | undefined;
  let hasData = false;
  let supersede: () => void;
  const superseded = new Promise<void>((resolve) => (supersede = resolve));

  const storage: Storage = {
    connection,
    client: nats.jetstream({ timeout: REQUEST_TIMEOUT_MS }),
    request: openRequests(connection, REQUEST_TIMEOUT_MS),
    replicas,
    manager: () => manager,
    async keepFor(stream, ttlMs) {
      const { streams } = await storage.manager();
      const { config } = await streams.info(stream);
      const max_age = nanos(ttlMs);
      if (config.max_age === max_age || max_age === 0 || (transient && max_age < config.max_age)) return;
      await streams.update(stream, { max_age, duplicate_window: Math.min(config.duplicate_window, max_age) });
    },
    openStream: (config, ttlMs) =>
      storage.maintain(config.name, async () => {
        await storage.keepFor(config.name, ttlMs).catch(async (error: unknown) => {
          if (!isRefusal(error, "noStream")) throw error;
          await (await storage.manager()).streams.add({ ...config, max_age: nanos(ttlMs), num_replicas: replicas });
        });
      }),
    async open<T>(what: string, create: () => Promise<T>) {
      if (nats.info && !nats.info.jetstream) {
        throw new UserError(`NATS at ${address} has no JetStream. Start it with --jetstream.`);
      }
      // A cluster that is still forming says that it has no resources.
      const attempt = (): Promise<T> =>
        create().catch((error: unknown) =>
          Promise.reject(
            replicas > 1 && isRefusal(error, "noResources")
              ? new NatsError(messageOf(error), ErrorCode.NoResponders)
              : error,
          ),
        );
      return withRetries(attempt).catch((error: unknown) => {
        const fix = `Check its disk space${replicas > 1 ? ", and that it has TOOLBUS_STORAGE_REPLICAS nodes" : ""}.`;
        throw new UserError(`NATS cannot keep the ${what} (${messageOf(error)}). ${fix}`, { cause: error });
      });
    },
    async maintain(stream, create) {
      const what = stream.replace(/^(KV_|OBJ_)?toolbus-/, "");
      if (isLasting(stream)) {
        refuseHalfRestored(await storage.open(what, () => storage.streams()));
        if (!hasData) connection.subscribe(topicSubject(RESTORE.topic), supersede);
        hasData = true;
      }
      const created = await storage.open(what, create);
      maintained.set(stream, create);
      return created;
    },
    async streams() {
      const names: string[] = [];
      for await (const name of (await manager).streams.names()) names.push(name);
      return names;
    },
    async freeze(stream) {
      const { streams } = await manager;
      await withRetries(() => streams.update(stream, { subjects: [`toolbus.frozen.${stream}`] }));
    },
    async drop(stream) {
      maintained.delete(stream);
      const { streams } = await manager;
      await withRetries(() =>
        streams.delete(stream).catch((error: unknown) => isRefusal(error, "noStream") || Promise.reject(error)),
      );
    },
    unready: () => trouble,
    superseded,
  };

  async function remakeLost(): Promise<void> {
    const present = await storage.streams();
    if (hasData && present.includes(RESTORE.marker)) return supersede();
    for (const [stream, create] of maintained) {
      if (present.includes(stream)) continue;
      trouble = `NATS has lost ${stream}.`;
      await create();
      connection.telemetry.log.warn(`NATS had lost ${stream}, which was made again, empty.`);
    }
  }

  async function supervise(): Promise<void> {
    let wake = new AbortController();
    connection.onReconnect(() => wake.abort());
    for (let failures = 0; !nats.isClosed(); ) {
      await sleep(CHECK_MS[failures > 0 ? "broken" : "healthy"], undefined, { ref: false, signal: wake.signal }).catch(
        () => undefined,
      );
      wake = new AbortController();
      if (maintained.size === 0 || !connection.connected) continue;
      try {
        await remakeLost();
        [failures, trouble] = [0, undefined];
      } catch (error) {
        // One failure may be a cluster's election.
        if (++failures > 1) trouble = `JetStream at ${address} cannot be used (${messageOf(error)}).`;
      }
    }
  }

  void supervise();
  return storage;
}
