import { existsSync } from "node:fs";
import { basename, parse, resolve } from "node:path";
import { manifests } from "@toolbus/examples";
import { messageOf, UserError } from "@toolbus/runtime";
import { CommanderError } from "commander";
import { PROJECT_FILE } from "../project/location.ts";
import type { Project } from "../project/read.ts";
import { report, type Session } from "../session.ts";
import { serveWorkerHealth } from "../worker-health.ts";
import { asWorkerName } from "../worker-options.ts";
import { isRemote, type Serving, serveSpec, type WorkerSpec } from "../worker-spec.ts";
import { shortName, startBuiltIn } from "../workers.ts";

interface Options {
  name?: string;
  concurrency?: number;
}

type Started = Pick<Serving, "context" | "unready">;

/** Without `which`, all of a project's workers. */
export async function worker(session: Session, which: string | undefined, options: Options): Promise<void> {
  const started = await start(session, which, options);
  const [first] = started;
  if (!first) throw new UserError(`${PROJECT_FILE} has no workers.`);
  const { context } = first;
  const url = await serveWorkerHealth(session, context, started);
  context.telemetry.log.info({ nats: context.bus.address, url }, "The worker is ready.");
  await session.stopped;
}

async function start(session: Session, which: string | undefined, options: Options): Promise<Started[]> {
  const { name, concurrency } = options;
  const project = await session.project();
  if (project && (which === undefined || Object.hasOwn(project.workers, which)))
    return startEntries(session, project, which, options);

  const builtIn = project ? undefined : manifests.find((manifest) => shortName(manifest) === which);
  if (builtIn) {
    const context = await startBuiltIn(session, builtIn, concurrency);
    return [{ context, unready: () => context.bus.unready() }];
  }
  if (which !== undefined && (existsSync(which) || /[./\\]/.test(which)))
    return [await serveSpec(session, { name: name ?? nameOf(which, project), module: which, concurrency })];

  const names = project ? Object.keys(project.workers) : manifests.map(shortName);
  report(`toolbus: There is no worker "${which}". Choose ${[...names, "or a module such as ./tools.mjs"].join(", ")}.`);
  throw new CommanderError(2, "toolbus.unknownWorker", String(which));
}

async function startEntries(
  session: Session,
  project: Project,
  which: string | undefined,
  { name, concurrency }: Options,
): Promise<Started[]> {
  if (name) throw new UserError(`--name is for a module's path. A worker of ${PROJECT_FILE} has its name there.`);
  const [{ workersOf }, { notStarted }] = await Promise.all([
    import("../project/specs.ts"),
    import("../project/fleet.ts"),
  ]);
  const workers = workersOf(project, process.env, { only: (each) => (which ?? each) === each });
  const started: Started[] = [];
  // In turn, so that each sees the names of those before it.
  for (const each of workers) {
    const { spec } = each;
    if (concurrency) ("module" in spec ? spec : spec.limits).concurrency = concurrency;
    const explain = (error: unknown): string => notStarted(each, messageOf(error));
    const starting =
      workers.length > 1 && isRemote(spec)
        ? keepTrying(session, spec, explain)
        : serveSpec(session, spec, { yields: true });
    started.push(await starting.catch((cause: unknown) => Promise.reject(new UserError(explain(cause), { cause }))));
  }
  return started;
}

/** Hosts a server whenever it can be reached, so that its outage keeps no other worker from starting. */
async function keepTrying(session: Session, spec: WorkerSpec, explain: (error: unknown) => string): Promise<Started> {
  const { restartDelayMs } = await import("@toolbus/mcp-host");
  const context = await session.connect(spec.name);
  let serving: Serving | undefined;
  function attempt(failures: number): void {
    serveSpec(session, spec, { context }).then(
      (started) => (serving = started),
      (error: unknown) => {
        if (session.signal.aborted) return;
        context.telemetry.log.warn(`${explain(error)} It is tried again.`);
        setTimeout(attempt, restartDelayMs(failures), failures + 1).unref();
      },
    );
  }
  attempt(0);
  return { context, unready: () => (serving ? serving.unready() : `The server of ${spec.name} has not been reached.`) };
}

/** The name that the project gives this module, so that it joins as a replica. Else the file's, or for an index file its folder's. */
function nameOf(path: string, project: Project | undefined): string {
  const entries = Object.entries(project?.workers ?? {});
  const listed = entries.find(([, entry]) => "module" in entry && resolve(entry.module) === resolve(path));
  const { name, dir } = parse(resolve(path));
  return listed?.[0] ?? asWorkerName(name === "index" ? basename(dir) : name);
}
