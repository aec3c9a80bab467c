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
import { type Serving, serveSpec } from "../worker-spec.ts";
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
  // Restarting the whole process for one dead server would cut off the others.
  const url = await serveWorkerHealth(session, context, () =>
    started.every((one) => one.unready()) ? first.unready() : undefined,
  );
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
  const { workersOf } = await import("../project/specs.ts");
  const started: Started[] = [];
  // In turn, so that each sees the names of those before it.
  for (const { spec, place } of workersOf(project, process.env, (each) => (which ?? each) === each)) {
    if (concurrency) ("module" in spec ? spec : spec.limits).concurrency = concurrency;
    const serving = await serveSpec(session, spec, { yields: true }).catch((cause: unknown) => {
      throw new UserError(`${place}: The worker ${spec.name} did not start. ${messageOf(cause)}`, { cause });
    });
    started.push(serving);
  }
  return started;
}

/** The name that the project gives this module, so that it joins as a replica. Else the file's, or for an index file its folder's. */
function nameOf(path: string, project: Project | undefined): string {
  const entries = Object.entries(project?.workers ?? {});
  const listed = entries.find(([, entry]) => "module" in entry && resolve(entry.module) === resolve(path));
  const { name, dir } = parse(resolve(path));
  return listed?.[0] ?? asWorkerName(name === "index" ? basename(dir) : name);
}
