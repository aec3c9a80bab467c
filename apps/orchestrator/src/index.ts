import { getRequestListener } from "@hono/node-server";
import { type AuthContext, openAuth } from "@toolbus/access";
import { createBudget, DRAIN_TIMEOUT_MS, type HttpService, serveHttp, within } from "@toolbus/runtime";
import { type AgentDefaults, type Assistants, openAssistants } from "./assistants/index.ts";
import { shareStaffRules } from "./assistants/staff-tools.ts";
import { createApi } from "./http/app.ts";
import { meterRuns } from "./runs/metrics.ts";
import { answerChecks } from "./runs/model-check.ts";
import { createRuns } from "./runs/service.ts";
import { openStore } from "./runs/store.ts";
import { expireThreads } from "./runs/thread-removal.ts";
import { createThreads } from "./runs/threads.ts";
import { explainFullStorage, upgradeStore } from "./runs/upgrade/index.ts";
import { withinBudgets } from "./runs/usage.ts";
import { startRunWorker } from "./runs/worker.ts";
import type { OrchestratorSettings } from "./settings.ts";
import { createTriggers, type Triggers } from "./triggers/index.ts";
import type { Trigger } from "./triggers/trigger.ts";

export type { Call, Decision, Observation, RulesInput } from "./models/rules.ts";
export type { Assistant } from "./assistants/assistant.ts";
export { type AgentDefaults, type Assistants, loadAssistants } from "./assistants/index.ts";
export { prepareEvaluation, type Trial } from "./cases/evaluate.ts";
export { findThreadsOf } from "./runs/user-data.ts";
export { readCase } from "./cases/file.ts";
export { createApi } from "./http/app.ts";
export { findUnverified } from "./runs/grounding/index.ts";
export { askOrchestrator, checkModel, type ModelReport } from "./runs/model-check.ts";
export type { Triggers } from "./triggers/index.ts";

const PROBE_TIMEOUT_MS = 2000;
/** At shutdown, lets clients read the last events of the runs that have just ended. */
const LAST_EVENTS_MS = 500;

interface OrchestratorOptions extends AuthContext {
  settings: OrchestratorSettings;
  defaults: AgentDefaults;
  /** None for one command's own stack, which would leave with their runs. */
  triggers?: readonly Trigger[];
  /** The bridge's MCP endpoint. It need not be up yet. */
  mcpUrl: string;
  /** Told at `/v1/info`, so that a command can see whether it would write to this stack's NATS. */
  privateNatsId?: string;
  /** Told there too, so that the console suggests the examples' questions only where they have tools. */
  examples?: boolean;
  /** Holds the built console, which is served at `/`. */
  consoleFolder?: string;
  /** For a command that reads stored runs. It takes no job from the queue, and removes no thread. */
  readsOnly?: boolean;
}

async function bridgeAbsence(mcpUrl: string): Promise<string | undefined> {
  try {
    await fetch(new URL("/healthz", mcpUrl), { method: "HEAD", signal: AbortSignal.timeout(PROBE_TIMEOUT_MS) });
    return undefined;
  } catch {
    return "The MCP bridge does not answer.";
  }
}

/** Serves the agent's HTTP API. Throws a `UserError` for a model that cannot be used or a port that is taken. */
export async function startOrchestrator(
  options: OrchestratorOptions,
): Promise<HttpService & { assistants: Assistants; triggers: Triggers }> {
  const { settings, telemetry, mcpUrl } = options;
  const assistants = await shareStaffRules(options.bus, await openAssistants(settings, options.defaults));
  const [auth, store] = await Promise.all([openAuth(options), openStore(options)]);
  await upgradeStore(options, store).catch(explainFullStorage);
  if (!options.bus.transient) await options.bus.events.keepFor(settings.TOOLBUS_EVENT_TTL);
  const closing = new AbortController();
  const meter = meterRuns(telemetry, store, assistants);
  const runs = withinBudgets(createRuns({ ...options, assistants }, store, meter, closing.signal), auth.usage);
  const threads = createThreads(store, runs);
  // Apart, so that requests which wait for their runs cannot take the memory that those runs need.
  const [forRequests, forRuns] = [createBudget(settings, 0.4), createBudget(settings, 0.6)];
  const api = createApi({ ...options, auth, store, assistants, runs, threads, budget: forRequests });
  // Other services may share this process, so the global Request and Response stay as they are.
  const listener = getRequestListener(api.fetch, { overrideGlobalObjects: false });
  let unready = (): string | undefined => "It takes no runs yet.";
  const http = await serveHttp({
    host: settings.TOOLBUS_HOST,
    port: settings.TOOLBUS_ORCHESTRATOR_PORT,
    portSetting: "TOOLBUS_ORCHESTRATOR_PORT",
    metrics: telemetry.metrics,
    unready: () => options.bus.unready() ?? unready() ?? bridgeAbsence(mcpUrl),
    handler: (request, response) => void listener(request, response),
  });
  const triggers = createTriggers({ ...options, store, bridgeAbsence: () => bridgeAbsence(mcpUrl) });
  if (options.readsOnly) return { url: http.url, assistants, triggers, close: () => (closing.abort(), http.close()) };
  await triggers.replace(options.triggers ?? []);
  const worker = await startRunWorker({
    ...options,
    auth,
    store,
    meter,
    budget: forRuns,
    assistants,
  });
  unready = () => worker.unready();
  const stopAnswering = answerChecks({ ...options, assistants }, closing.signal);
  const expiring = Promise.all([expireThreads(options, store, closing.signal), runs.recover()]);
  return {
    url: http.url,
    assistants,
    triggers,
    async close() {
      const deadline = performance.now() + DRAIN_TIMEOUT_MS;
      stopAnswering();
      await triggers.close();
      await worker.close();
      // Clients of OpenAI's API cannot reattach, so they hear the rest of a run that another replica finishes.
      const relays = await worker.hasSuccessor();
      const leftMs = Math.max(deadline - performance.now(), LAST_EVENTS_MS);
      const cut = setTimeout(() => closing.abort(), relays ? leftMs : LAST_EVENTS_MS);
      await http.close(leftMs + LAST_EVENTS_MS);
      clearTimeout(cut);
      closing.abort();
      await Promise.all([auth.usage.close(), within(LAST_EVENTS_MS, expiring, undefined)]);
    },
  };
}
