import {
  ABANDONED_TOPIC,
  type ClientCapabilities,
  onlyLists,
  type ServiceContext,
  sessionOf,
  type WorkerIdentity,
} from "@toolbus/bus";
import { createAnnouncer } from "./announcer.ts";
import { createChildren } from "./children.ts";
import { type Connection, connect } from "./connection.ts";
import { workerName } from "./names.ts";
import type { Fields } from "./peer.ts";
import type { Source } from "./relay.ts";
import { type ServerSpec, titleOf } from "./server-spec.ts";
import { supervise, type Supervisor } from "./supervisor.ts";

const DEFAULT_MAX_SESSIONS = 16;
const DEFAULT_IDLE_MS = 15 * 60 * 1000;
/** A shared child is told once what some caller may be able to answer. */
const ANY_QUESTION = { elicitation: { form: {}, url: {} }, sampling: { tools: {} } };

export interface HostOptions extends Pick<WorkerIdentity, "succeeds"> {
  /** How many calls the server is given at once. */
  concurrency?: number;
  timeoutMs?: number;
  /** For a stateful server: how many sessions this replica holds, and how long one lasts without a call. */
  maxSessions?: number;
  idleMs?: number;
  /** Gives up on a server that is still starting. */
  signal: AbortSignal;
}

export interface Host {
  /** Why calls cannot be served now, or nothing when they can. */
  unready(): string | undefined;
  /** Finishes the running calls, as a worker does, then ends the children and all that they started. */
  close(drainMs?: number): Promise<void>;
}

/** Serves one server as a worker. Throws a `UserError` when it does not start, or another worker has one of its tools' names. */
export async function startHost(
  { bus, telemetry: { log } }: ServiceContext,
  spec: ServerSpec,
  {
    concurrency,
    timeoutMs,
    maxSessions = DEFAULT_MAX_SESSIONS,
    idleMs = DEFAULT_IDLE_MS,
    succeeds,
    signal,
  }: HostOptions,
): Promise<Host> {
  const name = workerName(spec);
  /** The resources that have subscribers. Only a stateful server's have a session. */
  const watches = new Set<{ uri: string; session?: string }>();
  let supervisor: Supervisor | undefined;

  /** `session` is that of a stateful server's child. `onListChanged` is for the one child whose lists are announced. */
  async function open(
    session: string | undefined,
    until: AbortSignal,
    takes: ClientCapabilities,
    onListChanged?: () => void,
  ): Promise<Connection> {
    function onNotice(method: string, { _meta, ...params }: Fields, addressee?: string): void {
      const worker = announcer.worker();
      if (method === "notifications/resources/updated") worker?.notify({ session, method, params });
      else if (method.endsWith("/list_changed") && onListChanged) onListChanged();
      else if (method === "notifications/resources/list_changed") worker?.notify({ session, method });
      else if (addressee && /^notifications\/(message|elicitation\/complete)$/.test(method))
        worker?.notify({ session: addressee, method, params });
      if (method !== "notifications/message") return;
      log[params.level === "debug" ? "debug" : "info"](
        { severity: params.level, data: params.data },
        "The server sent a log message.",
      );
    }
    const capabilities = spec.questions === false ? {} : takes;
    const connection = await connect(spec, { log, signal: until, capabilities, onNotice });
    for (const watch of watches) if (watch.session === session) connection.subscriptions.add(watch.uri);
    return connection;
  }

  const children = spec.stateful ? createChildren(open, log) : undefined;
  const source: Source = {
    async connection({ request, context }) {
      const session = sessionOf(request);
      if (children && (children.has(session) || !onlyLists(request)))
        return children.connection(session, request.capabilities ?? {});
      return (supervisor ?? (await starting)).connection(context.signal);
    },
    takeLoss: ({ request }) => children?.takeLoss(sessionOf(request)) ?? false,
  };

  function onWatch(uri: string, session: string | undefined): () => void {
    const watch = { uri, session };
    const running = (): Connection | undefined =>
      session === undefined ? supervisor?.running() : children?.running(session);
    watches.add(watch);
    running()?.subscriptions.add(uri);
    return () => {
      watches.delete(watch);
      running()?.subscriptions.delete(uri);
    };
  }

  const isWaiting = (session: string): boolean => children?.running(session)?.isAsking() ?? false;
  const sessions = children && { max: maxSessions, idleMs, isWaiting, onStart: children.start, onEnd: children.end };
  const announcer = createAnnouncer(bus, log, spec, {
    name,
    succeeds,
    source,
    timeoutMs,
    concurrency,
    sessions,
    onWatch,
  });
  const starting: Promise<Supervisor> = supervise(titleOf(spec), {
    log,
    signal,
    connect: (until, onListChanged) => open(undefined, until, ANY_QUESTION, onListChanged),
    announce: announcer.announce,
  });
  const started = (supervisor = await starting);
  const stopListening = bus.listen(ABANDONED_TOPIC, (state) => {
    for (const connection of [started.running(), ...(children?.all() ?? [])]) connection?.abandon(state);
  });

  return {
    unready: () => bus.unready() ?? (started.running() ? undefined : `The server of ${name} is restarting.`),
    async close(drainMs) {
      await announcer.worker()?.close(drainMs);
      stopListening();
      await Promise.all([started.close(), children?.close()]);
    },
  };
}
