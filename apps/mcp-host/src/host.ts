import {
  ABANDONED_TOPIC,
  type Catalogue,
  type ClientCapabilities,
  type Features,
  type Listing,
  onlyLists,
  type RelayedTool,
  type ServiceContext,
  sessionOf,
  type Worker,
} from "@toolbus/bus";
import { UserError } from "@toolbus/runtime";
import { LRUCache } from "lru-cache";
import { createChildren } from "./children.ts";
import { type Connection, connect } from "./connection.ts";
import { NOTHING, type Offered, readOffered } from "./definitions.ts";
import { safeNames, withPrefix, workerName } from "./names.ts";
import type { Fields } from "./peer.ts";
import { relayFeatures, relayTool, type Source } from "./relay.ts";
import { type ServerSpec, titleOf } from "./server-spec.ts";
import { supervise, type Supervisor } from "./supervisor.ts";

const DEFAULT_MAX_SESSIONS = 16;
const DEFAULT_IDLE_MS = 15 * 60 * 1000;
const MAX_REMARKS = 1000;
const MAX_NAMED_CLASHES = 3;
/** A shared child is told once what some caller may be able to answer. */
const ANY_QUESTION = { elicitation: { form: {}, url: {} }, sampling: { tools: {} } };

export interface HostOptions {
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
  /** Finishes the running calls, then ends the children and all that they started. */
  close(): Promise<void>;
}

/** The servers of one process look for their names one at a time, so that each sees those before it. */
let joining: Promise<unknown> = Promise.resolve();

/** Serves one server as a worker. Throws a `UserError` when it does not start, or another worker has one of its tools' names. */
export async function startHost(
  { bus, telemetry: { log } }: ServiceContext,
  spec: ServerSpec,
  { concurrency, timeoutMs, maxSessions = DEFAULT_MAX_SESSIONS, idleMs = DEFAULT_IDLE_MS, signal }: HostOptions,
): Promise<Host> {
  const name = workerName(spec);
  /** The lists are read again and again, with the same faults. */
  const said = new LRUCache<string, true>({ max: MAX_REMARKS });
  function remark(level: "info" | "warn", sentence: string): void {
    if (!said.has(sentence)) log[level](sentence);
    said.set(sentence, true);
  }
  const skip = (sentence: string): void => remark("warn", `${sentence} It is skipped.`);
  /** The resources that have subscribers. Only a stateful server's have a session. */
  const watches = new Set<{ uri: string; session?: string }>();
  let worker: Worker | undefined;
  let supervisor: Supervisor | undefined;

  /** `session` is that of a stateful server's child. `onListChanged` is for the one child whose lists are announced. */
  async function open(
    session: string | undefined,
    until: AbortSignal,
    takes: ClientCapabilities,
    onListChanged?: () => void,
  ): Promise<Connection> {
    function onNotice(method: string, { _meta, ...params }: Fields, addressee?: string): void {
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

  /** What this replica serves now, as `takenNames` writes them. */
  let served = new Set<string>();

  async function serve(offered: Offered): Promise<void> {
    const catalogue = await bus.catalogue();
    if (!worker) await catalogue.refresh();
    const taken = takenNames(catalogue, name, bus.lane);
    const clashes: string[] = [];
    const serving = new Set<string>();
    function claim(what: string): boolean {
      const owner = served.has(what) ? undefined : taken.get(what);
      if (owner) clashes.push(`the ${what} belongs to ${owner}`);
      else serving.add(what);
      return !owner;
    }

    const listed = offered.tools.filter((tool) => !(offered.isBridge && served.has(`tool ${tool.name}`)));
    const names = safeNames(
      listed.map((tool) => tool.name),
      spec.prefix,
    );
    const tools = listed.flatMap((tool) => {
      const safe = names.get(tool.name) ?? tool.name;
      if (!safe.endsWith(tool.name)) remark("info", `Tool ${tool.name} is served as ${safe}.`);
      return claim(`tool ${safe}`) ? relayTool(source, tool, safe, timeoutMs) : [];
    });
    const hasOwnTools = clashes.length === 0;
    const features = featuresOf(offered, claim);

    if (clashes.length > 0) {
      const more = clashes.length > MAX_NAMED_CLASHES ? `, and ${clashes.length - MAX_NAMED_CLASHES} more` : "";
      const named = `${clashes.slice(0, MAX_NAMED_CLASHES).join(", ")}${more}`;
      const fix = spec.key ? 'Give its entry a "prefix"' : "Give it a prefix with --prefix";
      if (worker || hasOwnTools) remark("warn", `Some names are skipped: ${named}. ${fix}.`);
      else
        throw new UserError(
          `The server ${titleOf(spec)} is not served: ${named}. ${fix}, or that worker's --name if it is a replica.`,
        );
    }
    await publish(tools, features).catch(async (error: unknown) => {
      if (!features || !(error instanceof UserError)) throw error;
      await publish(tools);
      remark(
        "warn",
        "Only the tools are served: with the prompts, templates and instructions, they would not fit in a message.",
      );
    });
    served = serving;
  }

  async function publish(tools: RelayedTool[], features?: Features): Promise<void> {
    const isWaiting = (session: string): boolean => children?.running(session)?.isAsking() ?? false;
    const sessions = children && { max: maxSessions, idleMs, isWaiting, onStart: children.start, onEnd: children.end };
    if (worker) worker.update(tools, features);
    else worker = await bus.serve({ name, tools, features, concurrency, sessions, onWatch });
  }

  function featuresOf(
    { instructions, prompts: listed, resources }: Offered,
    claim: (what: string) => boolean,
  ): Features | undefined {
    const originals = new Map(listed.map((prompt) => [withPrefix(prompt.name, spec.prefix), prompt.name]));
    const prompts = listed
      .map((prompt) => ({ ...prompt, name: withPrefix(prompt.name, spec.prefix) }))
      .filter((prompt) => claim(`prompt ${prompt.name}`));
    if (!instructions && !resources && prompts.length === 0) return undefined;
    const renamed = spec.prefix
      ? `\n\nHere, the names of its tools and prompts begin with ${withPrefix("", spec.prefix)}.`
      : "";
    const answer = relayFeatures(source, originals, skip);
    return {
      instructions: instructions && instructions + renamed,
      prompts,
      resources,
      hosted: true,
      timeoutMs,
      answer,
    };
  }

  function announce(offered: Offered): Promise<void> {
    if (worker) return serve(offered);
    const joined = joining.then(() => serve(offered));
    joining = joined.catch(() => undefined);
    return joined;
  }

  const starting: Promise<Supervisor> = supervise(titleOf(spec), {
    log,
    signal,
    connect: (until, onListChanged) => open(undefined, until, ANY_QUESTION, onListChanged),
    announce: async (connection) => announce(connection ? await readOffered(connection, skip) : NOTHING),
  });
  const started = (supervisor = await starting);
  const stopListening = bus.listen(ABANDONED_TOPIC, (state) => {
    for (const connection of [started.running(), ...(children?.all() ?? [])]) connection?.abandon(state);
  });

  return {
    unready: () => bus.unready() ?? (started.running() ? undefined : `The server of ${name} is restarting.`),
    async close() {
      await worker?.close();
      stopListening();
      await Promise.all([started.close(), children?.close()]);
    },
  };
}

/** The other workers' names, such as `tool read_file`, with the worker that has each. */
function takenNames(catalogue: Catalogue, own: string, lane: string): Map<string, string> {
  const isRival = (listing: Listing): boolean => listing.service !== own && listing.lane === lane;
  const taken = new Map(
    catalogue
      .list()
      .filter(isRival)
      .map(({ definition, service }) => [`tool ${definition.name}`, service]),
  );
  for (const { features, service } of catalogue.features().filter(isRival)) {
    for (const prompt of features.prompts ?? []) taken.set(`prompt ${prompt.name}`, service);
  }
  return taken;
}
