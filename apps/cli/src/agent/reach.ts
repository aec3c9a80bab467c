import { type RunView, usualAssistant } from "@toolbus/agent-client";
import { languageOf, UserError } from "@toolbus/runtime";
import { findStack } from "../running-stack.ts";
import { report, type Session } from "../session.ts";
import { getRun, listAssistants, type Orchestrator } from "./client.ts";
import { explaining } from "./explain.ts";

interface Reached extends Orchestrator {
  /** The assistant for a command that names none. */
  usual: string;
}

async function findOrchestrator(session: Session): Promise<Reached | undefined> {
  const { settings } = session;
  const running = await findStack(session);
  if (!running && settings.TOOLBUS_ORCHESTRATOR_URL) {
    report("Nothing answers at TOOLBUS_ORCHESTRATOR_URL, so a stack is started here for this command.");
  }
  if (!running || (settings.TOOLBUS_SAMPLE && !running.sample)) return undefined;
  const { url, sample, assistants } = running;
  const orchestrator = { url, apiKey: settings.TOOLBUS_API_KEY, sample };
  // The key is sent only now that the stack is known to be the right one. The next request reports any failure.
  const allowed = orchestrator.apiKey ? await listAssistants(orchestrator).catch(() => assistants) : assistants;
  return { ...orchestrator, usual: usualAssistant(allowed) };
}

async function startOrchestrator(session: Session): Promise<Reached> {
  if (session.settings.TOOLBUS_API_KEY)
    report("This command starts a stack of its own, so it acts as the operator, and TOOLBUS_API_KEY is not used.");
  const { startOwnStack } = await import("../stack.ts");
  const { orchestratorUrl, operatorKey, assistants } = await startOwnStack(session);
  const usual = usualAssistant(assistants.list().map(({ name }) => name));
  return { url: orchestratorUrl, apiKey: operatorKey, sample: session.settings.TOOLBUS_SAMPLE, usual };
}

/**
 * The running stack, or else one for this command. Sample data is never asked of a live stack. A failure
 * is explained in the language of `question`.
 */
export async function reachOrchestrator(session: Session, question = ""): Promise<Reached> {
  const running = await findOrchestrator(session);
  if (running?.sample && !session.settings.TOOLBUS_SAMPLE) {
    report(`The stack at ${running.url} runs on sample data. Restart it without --sample for live answers.`);
  }
  return running ?? explaining(languageOf(question), () => startOrchestrator(session), "not_started");
}

/**
 * The running stack, or else one of this command's own that only reads. An address that was given is never passed over,
 * since this machine's runs are not the ones that were meant.
 */
export async function reachStoredRuns(
  session: Session,
  { withWorkers = false } = {},
): Promise<Orchestrator & { isOwn: boolean }> {
  const { TOOLBUS_ORCHESTRATOR_URL: given, TOOLBUS_API_KEY: apiKey, TOOLBUS_SAMPLE: sample } = session.settings;
  const url = given ?? (await findStack(session))?.url;
  if (url) return { url, apiKey, sample, isOwn: false };
  if (apiKey && !withWorkers)
    report("No stack is running, so TOOLBUS_API_KEY is not used, and every key's runs are read.");
  const { startOwnStack } = await import("../stack.ts");
  const { orchestratorUrl, operatorKey } = await startOwnStack(session, { readsOnly: true, withWorkers });
  return { url: orchestratorUrl, apiKey: operatorKey, sample, isOwn: true };
}

/**
 * A run that awaits approval or an answer, and a stack that can continue it. Only a stack can tell that the run uses
 * sample data, so a live one may be started first and then closed.
 */
export async function reachRun(
  session: Session,
  runId: string,
  awaited: "approval" | "answer" = "approval",
): Promise<{ orchestrator: Orchestrator; run: RunView }> {
  const services: { close(): Promise<void> }[] = [];
  const first = {
    async close() {
      for (const service of services.splice(0).toReversed()) await service.close();
    },
  };
  const keep: Session["keep"] = (service) => {
    services.push(service);
    // Kept anew each time, so that the services close before any connection of theirs.
    session.keep(first);
    return service;
  };
  const orchestrator = (await findOrchestrator(session)) ?? (await startOrchestrator({ ...session, keep }));
  const run = await getRun(orchestrator, runId);
  if (run.status !== "awaiting_approval")
    throw new UserError(`This run awaits no ${awaited}. Its status is ${run.status}.`);
  if (!run.sample || orchestrator.sample) return { orchestrator, run };

  await first.close();
  session.settings.TOOLBUS_SAMPLE = true;
  return { orchestrator: await startOrchestrator(session), run };
}
