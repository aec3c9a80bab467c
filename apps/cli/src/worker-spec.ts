import {
  DEFAULT_TIMEOUT_MS,
  failRunningCall,
  isRival,
  serveModule,
  type ServiceContext,
  type WorkerIdentity,
  type WorkerModule,
} from "@toolbus/bus";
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

/** Such a server may be away through no fault of the project's. */
export const isRemote = (spec: WorkerSpec): boolean => "server" in spec && "url" in spec.server;

export interface Serving {
  context: ServiceContext;
  longestCallMs: number;
  unready(): string | undefined;
  /** Takes no more calls, and gives the running ones this long. */
  close(drainMs?: number): Promise<void>;
}

interface SpecOptions {
  /** Told of each of a module's files. */
  onFile?: FileListener;
  /** Refuses a module that has another worker's tool, which would stop that tool's calls. A host always does. */
  yields?: boolean;
  succeeds?: string[];
  /** For a host that is tried again on one connection. */
  context?: ServiceContext;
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

async function refuseClash({ bus }: ServiceContext, own: WorkerIdentity, { tools = [] }: WorkerModule): Promise<void> {
  const rivals = (await bus.catalogue()).list().filter((listing) => isRival(listing, own, bus.lane));
  const clash = rivals.find(({ definition }) => tools.some((tool) => Object(tool).name === definition.name));
  if (clash) throw new UserError(`The tool ${clash.definition.name} belongs to the worker ${clash.service}.`);
}

/** Serves a worker in this process until the session ends. Throws a `UserError` that says why it cannot. */
export async function serveSpec(session: Session, spec: WorkerSpec, options: SpecOptions = {}): Promise<Serving> {
  const { signal } = session;
  const { name } = spec;
  const { succeeds } = options;
  if ("server" in spec) {
    const { startHost } = await import("@toolbus/mcp-host");
    const context = options.context ?? (await session.connect(name));
    const host = session.keep(await startHost(context, spec.server, { ...spec.limits, succeeds, signal }));
    return { ...host, context, longestCallMs: Math.max(DEFAULT_TIMEOUT_MS, spec.limits.timeoutMs ?? 0) };
  }
  const module = await loadModule(spec.module, options.onFile);
  const context = await session.connect(name);
  guardProcess(context);
  let longestCallMs = 0;
  async function beforeServing(parts: WorkerModule): Promise<void> {
    if (options.yields) await refuseClash(context, { name, succeeds }, parts);
    if (signal.aborted) throw new UserError("It was stopped as it started.");
    // Resources and prompts have the default, and a module with a start may add tools later.
    const others = parts.resources || parts.prompts || parts.start ? [undefined] : [];
    const timeouts = [...(parts.tools ?? []).map((tool): number | undefined => Object(tool).timeoutMs), ...others];
    longestCallMs = Math.max(0, ...timeouts.map((ms) => ms ?? DEFAULT_TIMEOUT_MS));
  }
  const worker = await serveModule(context.bus, module, {
    name,
    concurrency: spec.concurrency,
    succeeds,
    beforeServing,
  });
  return { context, longestCallMs, unready: () => context.bus.unready(), close: (drainMs) => worker.close(drainMs) };
}
