import type { ServiceContext } from "@toolbus/bus";
import { setTimeout as sleep } from "node:timers/promises";
import { loadAssistants, startOrchestrator } from "@toolbus/orchestrator";
import { localUrl } from "@toolbus/runtime";
import { agentDefaultsOf } from "../agent-defaults.ts";
import { unmatchedPatterns } from "../project/assistants.ts";
import { triggersOf } from "../project/triggers.ts";
import { CONSOLE_FOLDER, type Session } from "../session.ts";

/** The workers of a deployment start beside it, and may take this long. */
const WORKERS_WAIT_MS = 15_000;

export async function keepOrchestrator(
  session: Session,
  context: ServiceContext,
  bridge: { mcpUrl: string; operatorKey?: string; readsOnly?: boolean },
): ReturnType<typeof startOrchestrator> {
  const { settings, privateNatsId, inProject } = session;
  const defaults = await agentDefaultsOf(session);
  const written = { project: await session.project(), file: settings.TOOLBUS_TRIGGERS };
  const triggers = context.bus.transient ? [] : triggersOf(written, loadAssistants(settings, defaults), process.env);
  const own = { settings, defaults, triggers, examples: !inProject, privateNatsId, consoleFolder: CONSOLE_FOLDER };
  return session.keep(await startOrchestrator({ ...context, ...own, ...bridge }));
}

export async function orchestrator(session: Session): Promise<void> {
  const { settings } = session;
  const mcpUrl = settings.TOOLBUS_MCP_URL ?? `${localUrl(settings.TOOLBUS_HOST, settings.TOOLBUS_BRIDGE_PORT)}/mcp`;
  const context = await session.connect("orchestrator");
  const { url, assistants } = await keepOrchestrator(session, context, { mcpUrl });
  const { log } = context.telemetry;
  log.info({ url, model: assistants.modelOf().name }, "The orchestrator is ready.");
  const project = await session.project();
  if (project && (await sleep(WORKERS_WAIT_MS, true, { signal: session.signal }).catch(() => false)))
    for (const warning of unmatchedPatterns(project, await context.bus.catalogue())) log.warn(warning);
  await session.stopped;
}
