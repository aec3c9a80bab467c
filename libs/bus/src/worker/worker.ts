import { COPIES, DRAIN_TIMEOUT_MS, UserError } from "@toolbus/runtime";
import { LRUCache } from "lru-cache";
import type { Msg, Subscription } from "nats";
import type { WorkerIdentity } from "../client/catalogue.ts";
import { CANCELLED, outcomeUnknown } from "../failures.ts";
import { meterOf } from "../metrics.ts";
import {
  callSubject,
  CANCEL_SUBJECT,
  isRepeatable,
  MAX_PAYLOAD_BYTES,
  type Notice,
  NOTICE_SUBJECT,
  onlyLists,
  probeSchema,
  QUEUE_GROUP,
  readMessage,
  replicaSubject,
  type Reply,
  requestSchema,
  sessionOf,
} from "../protocol.ts";
import { failure } from "../result.ts";
import type { Tool } from "../tool.ts";
import { createDiscovery, type Route } from "./discovery.ts";
import { compileTools, type Endpoint, type RelayedTool } from "./endpoint.ts";
import { compileFeatures, type Features } from "./features.ts";
import { type Job, startJob, type WorkerContext } from "./job.ts";
import { openSessions, type SessionOptions } from "./sessions.ts";
import { followWatches, type WatchListener } from "./watches.ts";

const DEFAULT_CONCURRENCY = 64;
const REMEMBERED_ANSWERS = { max: 1000, maxSize: 8 * 2 ** 20 };

export interface WorkerOptions extends WorkerIdentity {
  tools: readonly (Tool | RelayedTool)[];
  features?: Features;
  /** Gives each session to one replica. */
  sessions?: SessionOptions;
  /** Told when a resource gets its first subscriber. Returns the function to call once it has none. */
  onWatch?: WatchListener;
  /** How many calls run at once. Any more are passed on to other replicas. */
  concurrency?: number;
}

export interface Worker {
  /** Serves these tools from now on. Running calls go on. Throws a `UserError`, and changes nothing, for a wrong definition. */
  update(tools: WorkerOptions["tools"], features?: Features): void;
  /** Sends clients a notification that belongs to no call. */
  notify(notice: Omit<Notice, "worker">): void;
  /** Takes no more calls, and finishes those it has, unless they take longer than `drainMs`. */
  close(drainMs?: number): Promise<void>;
}

/**
 * @error invalid_request A request does not follow the worker protocol, or its route's schema (400). The message says
 * how.
 */
export async function startWorker(workerContext: WorkerContext, options: WorkerOptions): Promise<Worker> {
  const { name, tools, features, onWatch, concurrency = DEFAULT_CONCURRENCY } = options;
  if (!/^[\w-]{1,64}$/.test(name)) {
    throw new UserError(`A worker's name must be at most 64 letters, digits, underscores and dashes, not "${name}".`);
  }
  const { connection, lane, budget } = workerContext;
  const { instanceId: replica } = connection.telemetry;
  const meter = meterOf(connection.telemetry, "worker");
  const compile = (all: WorkerOptions["tools"], rest?: Features): Endpoint[] => [
    ...compileTools(all, connection.telemetry),
    ...(rest ? [compileFeatures(rest, connection.telemetry)] : []),
  ];
  const first = compile(tools, features);
  const sessions = options.sessions && (await openSessions(workerContext, name, options.sessions));
  const own = replicaSubject(name, replica);
  /** By reply subject. */
  const running = new Map<string, { job: Job; route: Route; sent: Promise<void> }>();
  /** Handlers that have not ended, those whose callers have given up included. */
  let occupied = 0;
  /** A write cannot be sent again, so its answer is kept in case NATS loses it. */
  const answered = new LRUCache<string, string>({ ...REMEMBERED_ANSWERS, sizeCalculation: (body) => body.length });

  function accept(route: Route, message: Msg): void {
    const { reply } = message;
    if (!reply) return;
    const refuse = (body: Reply): void => connection.publish(reply, JSON.stringify({ ...body, replica }));
    if (occupied >= concurrency) return refuse({ busy: true });
    const request = readMessage(message, requestSchema);
    if (!request) return refuse({ result: failure("invalid_request", "The request does not follow the protocol.") });
    const repeatable = isRepeatable(route.endpoint.definition);
    // The caller has yet to hear of this version.
    if (request.repeatable && !repeatable) return refuse({ busy: true });
    const memory = budget.reserve();
    const argumentBytes = request.stored ? (request.bytes ?? MAX_PAYLOAD_BYTES) : message.data.length;
    if (!memory.resize(Math.max(argumentBytes, route.resultBytes) * COPIES)) return refuse({ busy: true });

    occupied++;
    const start = (): Job => startJob(workerContext, route, message, request, memory);
    const job = sessions
      ? sessions.run(sessionOf(request), start, !(route.endpoint.features && onlyLists(request)))
      : start();
    const sent = job.answer.then((body) => {
      void job.ended.then(() => {
        occupied--;
        memory.release();
      });
      if (!running.delete(reply)) return;
      if (!repeatable) answered.set(reply, body);
      connection.publishSoon(reply, body);
    });
    running.set(reply, { job, route, sent });
  }

  function answerProbe(message: Msg): void {
    const asked = readMessage(message, probeSchema) ?? [];
    for (const reply of asked) {
      const body = answered.get(reply);
      if (body) connection.publish(reply, body);
    }
    if (message.reply) connection.publish(message.reply, JSON.stringify(asked.filter((reply) => running.has(reply))));
  }

  /** By tool name. A subscription outlives changes to its tool, so that no call falls into a gap. */
  const subscribed = new Map<string, { route: Route; subscriptions: Subscription[] }>();
  const stopTaking = ({ subscriptions }: { subscriptions: Subscription[] }): void => {
    for (const subscription of subscriptions) subscription.drain().catch(() => undefined);
  };

  function take(tool: string, route: Route): void {
    const entry = subscribed.get(tool) ?? { route, subscriptions: [] };
    entry.route = route;
    if (subscribed.has(tool)) return;
    const listener = (message: Msg): void => accept(entry.route, message);
    entry.subscriptions = [
      connection.subscribe(route.subject, listener, QUEUE_GROUP),
      connection.subscribe(`${own}.call.${tool}`, listener),
    ];
    subscribed.set(tool, entry);
  }

  function serve(endpoints: Endpoint[]): void {
    const routes = new Map(
      endpoints.map((endpoint) => {
        const tool = endpoint.definition.name;
        return [tool, { subject: callSubject(lane, name, tool), endpoint, counters: meter(tool), resultBytes: 0 }];
      }),
    );
    const announce = discovery.prepare([...routes.values()]);
    for (const [tool, entry] of subscribed) if (!routes.has(tool) && subscribed.delete(tool)) stopTaking(entry);
    for (const [tool, route] of routes) take(tool, route);
    announce();
  }

  const control = [
    connection.subscribe(`${own}.probe`, answerProbe),
    connection.subscribe(CANCEL_SUBJECT, (message) => running.get(message.string())?.job.stop(CANCELLED)),
  ];
  const stopWatches = onWatch && followWatches(connection, name, sessions !== undefined, onWatch);
  const discovery = createDiscovery(connection, options, replica, lane);
  serve(first);
  await connection.flush();

  async function drain(drainMs: number): Promise<void> {
    for (const entry of subscribed.values()) stopTaking(entry);
    discovery.close();
    await connection.flush();
    const cut = setTimeout(() => {
      for (const [reply, { job, route }] of running) {
        // Left unanswered, a repeatable call is found to be lost, and goes to another replica.
        if (isRepeatable(route.endpoint.definition)) running.delete(reply);
        job.stop(outcomeUnknown(route.endpoint.definition));
      }
    }, drainMs);
    while (running.size > 0) await Promise.all([...running.values()].map(({ sent }) => sent));
    clearTimeout(cut);
    for (const subscription of control) subscription.unsubscribe();
    stopWatches?.();
    sessions?.close();
    await connection.flush();
  }

  let draining: Promise<void> | undefined;
  return {
    update(...parts) {
      if (!draining) serve(compile(...parts));
    },
    notify(notice) {
      const body = JSON.stringify({ worker: name, ...notice });
      if (connection.fits(body)) connection.publish(NOTICE_SUBJECT, body);
    },
    close: (drainMs = DRAIN_TIMEOUT_MS) => (draining ??= drain(drainMs)),
  };
}
