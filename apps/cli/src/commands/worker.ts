import { existsSync } from "node:fs";
import { basename, parse, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { failRunningCall, serveModule, type ServiceContext, type WorkerModule } from "@toolbus/bus";
import { manifests } from "@toolbus/examples";
import { messageOf, UserError } from "@toolbus/runtime";
import { CommanderError } from "commander";
import { report, type Session } from "../session.ts";
import { serveWorkerHealth } from "../worker-health.ts";
import { shortName, startWorker } from "../workers.ts";

export async function worker(
  session: Session,
  which: string,
  { name, concurrency }: { name?: string; concurrency?: number },
): Promise<void> {
  const builtIn = manifests.find((manifest) => shortName(manifest) === which);
  const context = builtIn
    ? await startWorker(session, builtIn, concurrency)
    : await startModule(session, await loadModule(which), { name: name ?? nameOf(which), concurrency });
  const url = await serveWorkerHealth(session, context, () => context.bus.unready());
  context.telemetry.log.info({ nats: context.bus.address, url }, "The worker is ready.");
  await session.stopped;
}

/** The file's name, or its folder's for an index file, in the characters that a NATS service name allows. */
function nameOf(path: string): string {
  const { name, dir } = parse(resolve(path));
  const safe = (name === "index" ? basename(dir) : name).replace(/[^\w-]/gu, (character) =>
    character < "\u0080" ? "-" : (character.codePointAt(0) ?? 0).toString(16),
  );
  return safe.slice(0, 64);
}

async function loadModule(path: string): Promise<WorkerModule> {
  if (!existsSync(path)) {
    if (/[./\\]/.test(path)) throw new UserError(`There is no file ${resolve(path)}.`);
    report(
      `toolbus: There is no worker "${path}". Choose ${manifests.map(shortName).join(", ")}, or a module such as ./tools.mjs.`,
    );
    throw new CommanderError(2, "toolbus.unknownWorker", path);
  }
  const module: { default?: unknown } = await import(pathToFileURL(resolve(path)).href).catch((error: unknown) => {
    throw new UserError(`${path} cannot be loaded: ${messageOf(error)}`, { cause: error });
  });
  const given: WorkerModule = Array.isArray(module.default) ? { tools: module.default } : Object(module.default);
  if (!given.start && ![given.tools, given.resources, given.prompts, given.instructions].some((part) => part?.length)) {
    throw new UserError(
      `${path} must export an array of tools: export default [{ name, inputSchema, handler }]. For more, export default { tools, resources, prompts }.`,
    );
  }
  return given;
}

async function startModule(
  session: Session,
  module: WorkerModule,
  options: { name: string; concurrency?: number },
): Promise<ServiceContext> {
  const context = await session.connect(options.name);
  const { log } = context.telemetry;
  // One forgotten `await` in a user's handler should not end every other call.
  process.on("unhandledRejection", (error) => log.error({ err: error }, "A promise was rejected."));
  process.on("uncaughtException", (error) => {
    if (failRunningCall(error)) return;
    log.fatal({ err: error }, "The module threw outside any call.");
    process.exit(1);
  });
  await serveModule(context.bus, module, options);
  return context;
}
