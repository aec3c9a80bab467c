import { failRunningCall, serveModule, type ServiceContext, type WorkerModule } from "@toolbus/bus";
import type { ServerSpec } from "@toolbus/mcp-host";
import { UserError } from "@toolbus/runtime";
import type { HostLimits } from "./hosting.ts";
import { loadModule } from "./module/load.ts";
import type { FileListener } from "./module/stamps.ts";
import type { Session } from "./session.ts";

/** A user's worker, as plain data: a module, or an MCP server to host. */
export type WorkerSpec = { name: string } & (
  | { module: string; concurrency?: number }
  | { server: ServerSpec; limits: HostLimits }
);

export interface Serving {
  context: ServiceContext;
  unready(): string | undefined;
  /** Takes no more calls, and gives the running ones this long. */
  close(drainMs?: number): Promise<void>;
}

interface SpecOptions {
  /** Told of each of a module's files. */
  onFile?: FileListener;
  /** Refuses a module that has another worker's tool, which would stop that tool's calls. A host always does. */
  yields?: boolean;
}

let isGuarded = false;

/** One forgotten `await` in a user's handler should not end every other call. */
function guardProcess({ telemetry: { log } }: ServiceContext): void {
  if (isGuarded) return;
  isGuarded = true;
  process.on("unhandledRejection", (error) => log.error({ err: error }, "A promise was rejected."));
  process.on("uncaughtException", (error) => {
    if (failRunningCall(error)) return;
    log.fatal({ err: error }, "The module threw outside any call.");
    process.exit(1);
  });
}

async function refuseClash({ bus }: ServiceContext, name: string, { tools = [] }: WorkerModule): Promise<void> {
  const rivals = (await bus.catalogue()).list().filter(({ service, lane }) => service !== name && lane === bus.lane);
  const clash = rivals.find(({ definition }) => tools.some((tool) => Object(tool).name === definition.name));
  if (clash) throw new UserError(`The tool ${clash.definition.name} belongs to the worker ${clash.service}.`);
}

/** Serves a worker in this process until the session ends. Throws a `UserError` that says why it cannot. */
export async function serveSpec(session: Session, spec: WorkerSpec, options: SpecOptions = {}): Promise<Serving> {
  const { signal } = session;
  if ("server" in spec) {
    const { startHost } = await import("@toolbus/mcp-host");
    const context = await session.connect(spec.name);
    return { ...session.keep(await startHost(context, spec.server, { ...spec.limits, signal })), context };
  }
  const module = await loadModule(spec.module, options.onFile);
  const context = await session.connect(spec.name);
  if (options.yields) await refuseClash(context, spec.name, module);
  if (signal.aborted) throw new UserError("It was stopped as it started.");
  guardProcess(context);
  const worker = await serveModule(context.bus, module, { name: spec.name, concurrency: spec.concurrency });
  return { context, unready: () => context.bus.unready(), close: (drainMs) => worker.close(drainMs) };
}
