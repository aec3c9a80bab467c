import { codeOf, createBudget, type MemoryBudget, type Settings, type Telemetry } from "@toolbus/runtime";
import { ErrorCode } from "nats";
import { backUp } from "./backup/back-up.ts";
import { restore, type Restored, type RestoreOptions } from "./backup/restore.ts";
import { standAside } from "./backup/stand-aside.ts";
import { type CallOptions, createCaller, type StartedCall } from "./client/call.ts";
import { type Catalogue, openCatalogue, type RoutingTable } from "./client/catalogue.ts";
import { type FeatureRequest, forward, type ForwardOptions } from "./client/forward.ts";
import { type Follow, type Follower, type NoticeListener, openNotices } from "./client/notices.ts";
import { gatherStats, type ReplicaStats } from "./client/stats.ts";
import { openConnection } from "./connection.ts";
import { gather } from "./gather.ts";
import { isTransient, MAIN_LANE, topicSubject } from "./protocol.ts";
import type { ToolResult } from "./result.ts";
import { type Bucket, type BucketOptions, openBucket } from "./store/bucket.ts";
import { type Clock, openClock } from "./store/clock.ts";
import { type EventStream, openEvents } from "./store/events.ts";
import { type Journal, type JournalOptions, openJournal } from "./store/journal.ts";
import { openPayloads } from "./store/payloads.ts";
import { type Job, openQueue, type Queue, type QueueOptions } from "./store/queue.ts";
import { openStorage } from "./store/storage.ts";
import { startWorker, type Worker, type WorkerOptions } from "./worker/worker.ts";

export interface BusOptions {
  /** NATS addresses, which may hold credentials. */
  servers: string[];
  settings: Settings;
  telemetry: Telemetry;
  /**
   * Keeps tools of one name apart: sample from live, and one command's own workers from everyone else's. Tools are
   * served in this lane, and looked for here first.
   */
  lane?: string;
}

export interface Bus {
  /** The server's address, without credentials. */
  readonly address: string;
  /** Whether this connection's workers and jobs end with one command. */
  readonly transient: boolean;
  /** Where this connection's workers serve. */
  readonly lane: string;
  /** Why calls cannot be made now, or nothing when they can. */
  unready(): string | undefined;
  /** Serves tools until closed. Throws a `UserError` for a wrong definition. */
  serve(options: WorkerOptions): Promise<Worker>;
  /** The tools of the live workers, kept up to date. */
  catalogue(): Promise<Catalogue>;
  /** Every failure comes back as an `isError` result, except `UnknownToolError`, which is thrown. */
  call(tool: string, args?: Record<string, unknown>, options?: CallOptions): Promise<ToolResult>;
  /** `call` for a hot path, where an `AbortSignal` costs too much. */
  start(tool: string, args?: Record<string, unknown>, options?: Omit<CallOptions, "signal">): StartedCall;
  /**
   * A request for a prompt, a resource or a completion, sent to the worker that has it. MCP's result comes back as
   * `structuredContent`, and questions and failures as they do from `call`.
   */
  forward(request: FeatureRequest, options?: ForwardOptions): Promise<ToolResult>;
  /** The notifications for one client that belong to no request. */
  follow(client: Pick<CallOptions, "caller" | "session">, listener: NoticeListener): Promise<Follower>;
  /** Tells every process that listens to `topic`, this one included. Nothing is stored. */
  broadcast(topic: string, text: string): void;
  /** Returns a function that stops listening. A request is answered once the listener has returned. */
  listen(topic: string, listener: (text: string) => unknown): () => void;
  /**
   * `broadcast`, and waits for one listener's answer. "absent" is NATS's word that nobody listens. Just after a restart
   * of NATS a listener may not be back yet, which is "unknown".
   */
  request(topic: string, text: string, timeoutMs: number): Promise<"answered" | "absent" | "silent" | "unknown">;
  /** `broadcast` without a text, and gives every listener a fifth of a second to answer. */
  gather(topic: string): Promise<unknown>;
  /** For the payloads of the calls that this connection makes and serves. */
  readonly budget: MemoryBudget;
  readonly events: EventStream;
  /** The time that all replicas agree on. */
  clock(): Promise<Clock>;
  /** Rejects if the connection ends for good without `close`, as it does after a restore. */
  readonly lost: Promise<never>;
  stats(): Promise<ReplicaStats[]>;
  bucket<T>(options: BucketOptions<T>): Promise<Bucket<T>>;
  journal<T>(options: JournalOptions<T>): Promise<Journal<T>>;
  /** Jobs stay within this connection's lane. */
  queue<T extends Job>(options: QueueOptions<T>): Promise<Queue<T>>;
  /** Whether a bucket of this name exists. Opening one would create it. */
  hasBucket(name: string): Promise<boolean>;
  /** Deletes a queue that this connection has not opened. */
  dropQueue(name: string): Promise<void>;
  /** Throws a `UserError` when the server has no JetStream. */
  checkStorage(): Promise<void>;
  /** The bytes of a backup of all that lasts. `onStore` is told each store's name. */
  backUp(onStore: (name: string) => void): AsyncIterable<Uint8Array>;
  /** Replaces all that lasts. This connection must have opened none of it. */
  restore(backup: AsyncIterable<Uint8Array>, options: RestoreOptions): Promise<Restored>;
  /** Drains this connection's workers, then closes it. */
  close(): Promise<void>;
}

/** Throws a `UserError` when NATS cannot be reached. Once connected, it reconnects for as long as it takes. */
export async function connectBus({ servers, settings, telemetry, lane = MAIN_LANE }: BusOptions): Promise<Bus> {
  const connection = await openConnection(servers, settings, telemetry);
  const workers = new Set<Worker>();
  const storage = openStorage(connection, settings.TOOLBUS_STORAGE_REPLICAS, isTransient(lane));
  const payloads = openPayloads(storage);
  const events = openEvents(storage, settings.TOOLBUS_SAMPLE);
  const budget = createBudget(settings);
  let clock: Promise<Clock> | undefined;
  let opening: Promise<RoutingTable> | undefined;
  const catalogue = (): Promise<RoutingTable> => (opening ??= openCatalogue(connection, lane));
  const { start, call, callListed } = createCaller(connection, payloads, events, catalogue);
  let following: Promise<Follow> | undefined;
  const closing = new AbortController();
  const replaced = storage.superseded
    .then(() => standAside(connection, () => openConnection(servers, settings, telemetry), closing.signal))
    .then(() => connection.lost);
  let away = `NATS at ${connection.address} is not reachable.`;
  void storage.superseded.then(() => (away = "A restore has begun, and this process ends when that is over."));
  const lost = Promise.race([connection.lost, replaced]);
  lost.catch(() => undefined);

  return {
    lane,
    address: connection.address,
    transient: isTransient(lane),
    unready: () => (connection.connected ? storage.unready() : away),
    async serve(options) {
      const worker = await startWorker({ connection, lane, payloads, call, budget, storage, events }, options);
      workers.add(worker);
      return worker;
    },
    catalogue,
    call,
    start,
    forward: async (request, options = {}) => forward(await catalogue(), callListed, request, options),
    follow: async (client, listener) =>
      (await (following ??= catalogue().then((routing) => openNotices(connection, routing))))(client, listener),
    broadcast: (topic, text) => connection.publish(topicSubject(topic), text),
    listen(topic, listener) {
      const subscription = connection.subscribe(topicSubject(topic), (message) => {
        const heard = listener(message.string());
        const { reply } = message;
        const answer = (): void => connection.publish(reply ?? "", "");
        if (reply) Promise.resolve(heard).then(answer, answer);
      });
      return () => subscription.unsubscribe();
    },
    request: (topic, text, timeout) =>
      connection.nats.request(topicSubject(topic), text, { timeout }).then(
        () => "answered",
        (error: unknown) => {
          if (connection.settling || !connection.connected) return "unknown";
          return codeOf(error) === ErrorCode.NoResponders ? "absent" : "silent";
        },
      ),
    gather: (topic) => gather(connection, topicSubject(topic)),
    budget,
    events,
    clock: () => (clock ??= openClock(storage)),
    lost,
    hasBucket: async (name) => (await storage.open(name, () => storage.streams())).includes(`KV_toolbus-${name}`),
    dropQueue: (name) => storage.drop(`toolbus-${name}`),
    stats: () => gatherStats(connection),
    bucket: (options) => openBucket(storage, options),
    journal: (options) => openJournal(storage, options),
    queue: (options) => openQueue(storage, lane, options),
    async checkStorage() {
      await storage.open("data", () => connection.nats.jetstreamManager());
    },
    backUp: (onStore) => backUp(storage, onStore),
    restore: (backup, options) => restore(storage, backup, options),
    async close() {
      closing.abort();
      await Promise.all([...workers].map((worker) => worker.close()));
      await events.settle();
      await connection.close();
    },
  };
}

/** What every service is started with. `Own` is what its own settings add. */
export interface ServiceContext<Own = unknown> {
  settings: Settings & Own;
  telemetry: Telemetry;
  bus: Bus;
}
