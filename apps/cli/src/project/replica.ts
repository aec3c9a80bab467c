// A project's worker in a process of its own. So a new version starts from nothing, an old one leaves nothing behind,
// and no module can end the stack or print into a command's answer. Both ends of the channel between them are here.
import { type ChildProcess, fork } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { DRAIN_TIMEOUT_MS, messageOf, type Settings, UserError } from "@toolbus/runtime";
import { z } from "zod";
import type { FileListener } from "../module/stamps.ts";
import { BINARY, type BusPlace, runSession } from "../session.ts";
import type { WorkerSpec } from "../worker-spec.ts";

/** @limit How long a project's worker has to start. Then that version counts as broken. */
const START_TIMEOUT_MS = 120_000;
/** What a process gets after its drain, before it is taken for stuck. */
const EXIT_MS = 5000;
/** A replica that is stopped as it begins to serve has this long to finish that, so that it can drain. */
const GIVE_UP_MS = 1000;

interface Order {
  spec: WorkerSpec;
  place: BusPlace;
  /** The replicas whose tools it may take over. */
  succeeds: string[];
}

/** Tagged, since a user's module may send messages too. */
const newsSchema = z.discriminatedUnion("toolbus", [
  z.object({ toolbus: z.literal("file"), path: z.string(), stamp: z.string() }),
  z.object({ toolbus: z.literal("serving"), id: z.string(), longestCallMs: z.number() }),
  z.object({ toolbus: z.literal("failed"), reason: z.string() }),
]);

export interface Replica {
  /** Resolves with nothing once it serves, or else with why it does not. */
  started: Promise<string | undefined>;
  /** Resolves with how it ended. */
  ended: Promise<string>;
  /** On the bus, once it serves. */
  id(): string | undefined;
  /** It takes no more calls, and ends after those it has, however long their own deadlines allow. */
  retire(): Promise<unknown>;
  /** The same, within the usual time for a drain. */
  stop(): Promise<unknown>;
}

/** Reaches the programs that a module has started, too. Windows has no such groups. */
function signalGroup(pid: number | undefined, signal: NodeJS.Signals): void {
  try {
    if (pid) process.kill(-pid, signal);
  } catch {
    // None is left.
  }
}

function kill(child: ChildProcess): void {
  signalGroup(child.pid, "SIGKILL");
  child.kill("SIGKILL");
}

/** One may be stuck in a loop when this process ends. A host is left to end its server, which it does when the channel closes. */
const modules = new Set<ChildProcess>();
const killModules = (): void => modules.forEach(kill);

export function startReplica(order: Order, { TOOLBUS_LOG_LEVEL }: Settings, onFile: FileListener): Replica {
  // Detached, so that Ctrl-C leaves the tools up while the orchestrator finishes its runs.
  const child = fork(BINARY, ["serve-replica"], {
    detached: process.platform !== "win32",
    env: { ...process.env, TOOLBUS_LOG_LEVEL },
    execArgv: [],
    stdio: ["ignore", 2, 2, "ipc"],
  });
  const send = (message: Order | "retire" | "stop"): void => void child.send(message, () => undefined);
  if ("module" in order.spec) modules.add(child);
  process.off("exit", killModules).on("exit", killModules);

  const ended = once(child, "close")
    .then(([code, signal]) => (signal ? `was ended by ${signal}` : `exited with code ${code}`))
    .catch((error: unknown) => `could not be started (${messageOf(error)})`)
    .finally(() => modules.delete(child) && signalGroup(child.pid, "SIGTERM"));
  let serving: { id: string; longestCallMs: number } | undefined;
  const started = new Promise<string | undefined>((resolve) => {
    setTimeout(resolve, START_TIMEOUT_MS, `It did not start within ${START_TIMEOUT_MS / 1000} seconds.`).unref();
    void ended.then((how) => resolve(`Its process ${how}.`));
    child.on("message", (message) => {
      const { data: news } = newsSchema.safeParse(message);
      if (news?.toolbus === "serving") serving = news;
      if (news?.toolbus === "file") onFile(news.path, news.stamp);
      else if (news) resolve(news.toolbus === "failed" ? news.reason : undefined);
    });
  });
  send(order);

  function end(word: "retire" | "stop", drainMs: number): Promise<unknown> {
    send(word);
    const timer = setTimeout(kill, drainMs + EXIT_MS, child);
    return ended.finally(() => clearTimeout(timer));
  }

  return {
    started,
    ended,
    id: () => serving?.id,
    retire: () => end("retire", serving?.longestCallMs ?? 0),
    stop: () => end("stop", DRAIN_TIMEOUT_MS),
  };
}

/** The other end: the whole life of such a process. */
export async function serveReplica(): Promise<void> {
  if (!process.connected) return;
  const tell = (news: z.infer<typeof newsSchema>): Promise<unknown> =>
    new Promise((resolve) => process.send?.(news, undefined, undefined, resolve));
  const stopping = new AbortController();
  const heard = (word: string): Promise<unknown> =>
    new Promise((resolve) => process.on("message", (message) => message === word && resolve(word)));
  const retired = heard("retire");
  void Promise.race([heard("stop"), once(process, "disconnect")]).then(() => stopping.abort());
  // With its parent gone, nobody else would.
  process.on("exit", () => process.connected || signalGroup(process.pid, "SIGTERM"));
  // The cast: it comes from `startReplica`.
  const [{ spec, place, succeeds }] = (await once(process, "message")) as [Order];

  await runSession({ place, signal: stopping.signal }, async (session) => {
    const { serveSpec } = await import("../worker-spec.ts");
    const onFile: FileListener = (path, stamp) => void tell({ toolbus: "file", path, stamp });
    const serving = await Promise.race([
      serveSpec(session, spec, { onFile, yields: true, succeeds }),
      session.stopped.then(() => sleep(GIVE_UP_MS, undefined)),
    ]);
    if (!serving) return;
    const { context, longestCallMs } = serving;
    await tell({ toolbus: "serving", id: context.telemetry.instanceId, longestCallMs });
    await Promise.race([session.stopped, retired.then(() => serving.close(longestCallMs))]);
  }).catch((error: unknown) => {
    const reason = error instanceof Error && !(error instanceof UserError) ? error.stack : undefined;
    process.exitCode = 1;
    return tell({ toolbus: "failed", reason: reason ?? messageOf(error) });
  });
}
