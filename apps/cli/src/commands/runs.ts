import { askerOf, EMPTY_RUN, fold, readableJson, type RunSummary, type RunView } from "@toolbus/agent-client";
import { printable, UserError } from "@toolbus/runtime";
import { getCase, getRun, listRuns, type Orchestrator, readRun } from "../agent/client.ts";
import { reachStoredRuns } from "../agent/reach.ts";
import { linesOf, type Step, stepsOf } from "../agent/steps.ts";
import { labelled, oneLine, wholeCall } from "../agent/terminal.ts";
import { report, type Session } from "../session.ts";
import { table } from "../table.ts";

interface ListOptions {
  limit: number;
  status?: string;
  json?: boolean;
}

/** It says whose each run is only where they are not all one caller's. */
function tableOf(runs: RunSummary[]): string {
  const isShared = new Set(runs.map(askerOf)).size > 1;
  const rows = runs.map((run) => {
    const { id, createdAt, status, partial, assistant, title } = run;
    const asker = isShared ? [askerOf(run)] : [];
    return [id, createdAt.replace(/\.\d+/, ""), partial ? "partial" : status, assistant, ...asker, title].map(oneLine);
  });
  return table([["RUN", "STARTED", "STATUS", "ASSISTANT", ...(isShared ? ["CALLER"] : []), "QUESTION"], ...rows]);
}

export async function list(session: Session, { limit, status, json }: ListOptions): Promise<void> {
  const orchestrator = await reachStoredRuns(session);
  const runs: RunSummary[] = [];
  let cursor: string | undefined;
  // A filter's page may be short, or empty, with older runs still to search.
  do {
    const page = await listRuns(orchestrator, { limit: limit - runs.length, status, cursor });
    runs.push(...page.runs);
    cursor = page.nextCursor;
  } while (cursor && runs.length < limit && !session.signal.aborted);

  if (json) process.stdout.write(readableJson(runs));
  else if (runs.length > 0) process.stdout.write(tableOf(runs));
  if (cursor) report(`These are the latest ${runs.length}. Raise --limit for older runs.`);
  else if (runs.length === 0) report(`There are no runs${status ? " with this status" : ""}. A key sees only its own.`);
}

/** To the run's end or its pause, for which one that is still at work is waited. */
async function readSteps(
  to: Orchestrator,
  id: string,
  signal: AbortSignal,
): Promise<{ steps: Step[]; lines: string[] }> {
  let [state, isWhole] = [EMPTY_RUN, false];
  const lines: string[] = [];
  for await (const { id: number = 0, event } of readRun(to, id, 0, signal)) {
    if (!event) continue;
    lines.push(...linesOf(state, event, "en"));
    state = fold(state, number, event);
    isWhole = state.status !== "running";
  }
  if (!isWhole) throw new UserError("The run was not read to its end. Try again.");
  return { steps: stepsOf(state), lines };
}

function endOf({ result, error, pending }: RunView): string[] {
  return [
    ...pending.map((call) => labelled("pending", wholeCall(call) + (call.approver ? " (waits for staff)" : ""))),
    ...(error ? [labelled("error", `${error.code}: ${error.message}`)] : []),
    ...(result ? ["", result.answer.trimEnd()] : []),
  ];
}

async function latestRun(orchestrator: Orchestrator): Promise<string> {
  const [latest] = (await listRuns(orchestrator, { limit: 1 })).runs;
  if (!latest) throw new UserError("There are no runs. A key sees only its own.");
  report(`The latest run is ${latest.id}: ${oneLine(latest.title)}`);
  return latest.id;
}

export async function show(session: Session, named: string | undefined, { json }: { json?: boolean }): Promise<void> {
  const orchestrator = await reachStoredRuns(session);
  const id = named ?? (await latestRun(orchestrator));
  const { status } = await getRun(orchestrator, id);
  const isAtWork = status === "queued" || status === "running";
  if (isAtWork && orchestrator.isOwn) throw new UserError(`This run is ${status}. Start its stack to see it go on.`);
  if (isAtWork) report(`This run is ${status}. Waiting for it to end or pause…`);
  const { steps, lines } = await readSteps(orchestrator, id, session.signal);
  const run = await getRun(orchestrator, id);
  const facts = [run.result?.partial ? "partial" : run.status, run.createdAt, run.assistant, run.result?.model];
  const text = [
    labelled("run", [run.id, ...facts, `thread ${oneLine(run.threadId)}`].filter(Boolean).join(" · ")),
    ...(run.caller ? [labelled("caller", oneLine(askerOf(run)))] : []),
    labelled("question", run.question.replaceAll("\n", `\n${labelled("", "")}`)),
    ...lines,
    ...endOf(run),
  ];
  process.stdout.write(json ? readableJson({ ...run, steps }) : `${printable(text.join("\n"))}\n`);
}

export async function exportRun(session: Session, named: string | undefined): Promise<void> {
  const orchestrator = await reachStoredRuns(session);
  const id = named ?? (await latestRun(orchestrator));
  let exported = await getCase(orchestrator, id);
  // Only for a run whose definitions are not stored is it worth starting the workers.
  if (exported.isLive && orchestrator.isOwn) {
    session.settings.TOOLBUS_SAMPLE ||= (await getRun(orchestrator, id)).sample;
    exported = await getCase(await reachStoredRuns(session, { withWorkers: true }), id);
  }
  process.stdout.write(readableJson(exported.json));
  for (const note of exported.notes) report(`Note: ${printable(note)}`);
}
