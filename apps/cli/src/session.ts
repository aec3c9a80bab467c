import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { writeFile } from "node:fs/promises";
import { hostname } from "node:os";
import { join } from "node:path";
import { connectBus, SAMPLE_LANE, type ServiceContext } from "@toolbus/bus";
import { type ExampleSettings, manifests } from "@toolbus/examples";
import { leaseNats } from "@toolbus/local-nats";
import { type OrchestratorSettings, orchestratorSettings } from "@toolbus/orchestrator/settings";
import { configureNetwork, readSettings, type Settings, startTelemetry, type Telemetry } from "@toolbus/runtime";
import { dataFolder, loadEnvironment } from "./environment.ts";
import { inProject, projectAbove } from "./project/location.ts";
import type { Project } from "./project/read.ts";

/** npm passes on a Ctrl-C that the terminal has already delivered, so a signal this soon is the same one. */
const SAME_SIGNAL_MS = 1000;

/** This module is bundled into dist/chunks. */
export const BINARY: string = join(import.meta.dirname, "../toolbus.js");
export const CONSOLE_FOLDER: string = join(import.meta.dirname, "../console");

type AllSettings = OrchestratorSettings & ExampleSettings;

/** Where a session's services meet. */
export interface BusPlace {
  servers: string[];
  lane: string | undefined;
}

export interface SessionOptions {
  sample?: boolean;
  /** Used unless the settings name one. */
  logLevel?: Settings["TOOLBUS_LOG_LEVEL"];
  /** For a process that works for another: that one's place, and its word to stop. */
  place?: BusPlace;
  signal?: AbortSignal;
}

interface Closable {
  close(): Promise<void>;
}

/** One run of the binary: its settings, and everything that must be closed when it ends. */
export interface Session {
  settings: AllSettings;
  /** Aborts on SIGINT, SIGTERM or SIGHUP. */
  signal: AbortSignal;
  stopped: Promise<unknown>;
  /** Tells this data folder's private NATS from any other, without giving its path away. Nothing with `NATS_URL`. */
  privateNatsId: string | undefined;
  inProject: boolean;
  /** The working folder's project, read once. Only a command that needs it is stopped by a fault in it. */
  project(): Promise<Project | undefined>;
  /** Closes `resource` at the end, before all that was kept earlier. */
  keep<T extends Closable>(resource: T): T;
  telemetry(service: string): Promise<Telemetry>;
  /** The address of a folder's private NATS, which runs at least until the session ends. */
  leaseNats(folder: string): Promise<string>;
  /** Starts the private NATS if there is no other. */
  place(): Promise<BusPlace>;
  /** Puts a service on the bus there. */
  connect(service: string): Promise<ServiceContext<AllSettings>>;
  /** Makes the workers that start after this serve only this command, since they will leave with it. */
  keepToItself(): void;
}

/** A command's work. It returns false for a failure that it has already reported. */
export type Run = (session: Session) => Promise<boolean | void>;

/** Progress for a person. Stdout is for answers alone. */
export function report(line: string): void {
  process.stderr.write(`${line}\n`);
}

export async function runSession(options: SessionOptions, run: Run): Promise<void> {
  const variables = await loadEnvironment();
  const isProject = inProject();
  const passedOver = isProject ? undefined : (projectAbove(process.cwd()) ?? projectAbove(BINARY));
  if (passedOver) report(`The project in ${passedOver} is not used. Run this there, or set TOOLBUS_PROJECT to it.`);
  const own = isProject ? [] : manifests.flatMap((manifest) => manifest.settings ?? []);
  // The cast: the manifests' schemas give the examples' settings, which nothing reads in a project.
  const settings = readSettings(variables, orchestratorSettings, ...own) as AllSettings;
  settings.TOOLBUS_SAMPLE ||= options.sample ?? false;
  settings.TOOLBUS_LOG_LEVEL ??= options.logLevel;
  await configureNetwork(settings);

  const kept: Closable[] = [];
  const keep: Session["keep"] = (resource) => {
    kept.push(resource);
    return resource;
  };
  const telemetries: Telemetry[] = [];
  let lane = settings.TOOLBUS_SAMPLE ? SAMPLE_LANE : undefined;
  let privateNats: Promise<string> | undefined;
  let project: Promise<Project> | undefined;

  async function lease(folder: string): Promise<string> {
    // apt reads these in lower case only.
    const proxies = {
      http_proxy: settings.HTTP_PROXY,
      https_proxy: settings.HTTPS_PROXY,
      no_proxy: settings.NO_PROXY.join(","),
    };
    const held = await leaseNats({
      folder,
      keeperArguments: [BINARY, "keep-nats"],
      variables: { ...variables, ...proxies },
      report,
    });
    keep({ close: () => held.release() });
    // It holds a password and users' data, and may lie in a project's repository.
    if (isProject) await writeFile(join(folder, ".gitignore"), "*\n");
    return held.url;
  }

  // A process that can no longer do its work ends, so that whatever runs it can start another.
  let fail: (error: unknown) => void;
  const failed = new Promise<never>((_resolve, reject) => (fail = reject));
  const signal = AbortSignal.any([abortOnSignals(), ...(options.signal ? [options.signal] : [])]);
  const session: Session = {
    settings,
    signal,
    stopped: signal.aborted ? Promise.resolve() : once(signal, "abort"),
    privateNatsId: settings.NATS_URL
      ? undefined
      : createHash("sha256")
          .update(`${hostname()} ${dataFolder(settings)}`)
          .digest("hex"),
    inProject: isProject,
    project: async () =>
      isProject ? (project ??= import("./project/read.ts").then(({ readProject }) => readProject())) : undefined,
    keep,
    leaseNats: lease,
    async telemetry(service) {
      const telemetry = await startTelemetry(service, settings, variables);
      telemetries.push(telemetry);
      return telemetry;
    },
    async place() {
      if (options.place) return options.place;
      const servers = settings.NATS_URL ?? [await (privateNats ??= lease(join(dataFolder(settings), "nats")))];
      return { servers, lane };
    },
    async connect(service) {
      const place = await session.place();
      const base = { settings, telemetry: await session.telemetry(service) };
      const bus = keep(await connectBus({ ...place, ...base }));
      bus.lost.catch(fail);
      return { ...base, bus };
    },
    keepToItself() {
      lane = `own-${randomBytes(4).toString("hex")}`;
    },
  };

  try {
    if ((await Promise.race([run(session), failed])) === false) process.exitCode = 1;
  } finally {
    for (const resource of kept.toReversed()) await resource.close();
    await Promise.all(telemetries.map((telemetry) => telemetry.close()));
  }
}

/** The first signal asks for an orderly end. Another one ends the process at once. */
function abortOnSignals(): AbortSignal {
  const controller = new AbortController();
  let firstAt: number | undefined;
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"]) {
    process.on(name, () => {
      firstAt ??= Date.now();
      if (Date.now() - firstAt > SAME_SIGNAL_MS) process.exit(1);
      controller.abort();
    });
  }
  return controller.signal;
}
