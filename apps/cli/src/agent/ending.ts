import {
  explainFailure,
  type Language,
  type PendingCall,
  type RunFacts,
  type RunResult,
  type RunState,
  type Tokens,
} from "@toolbus/agent-client";
import { printable } from "@toolbus/runtime";
import { formFieldsOf } from "@toolbus/runtime/form";
import { explained } from "./explain.ts";
import { fieldLine, questionLines } from "./form.ts";
import type { Step } from "./steps.ts";
import { labelled, wholeCall } from "./terminal.ts";

/** How an invocation of a run ended. */
export interface Ending extends Partial<RunResult> {
  status: "done" | "awaiting_approval" | "cancelled" | "failed";
  pending?: PendingCall[];
  error?: { code: string; message: string };
}

export interface Outcome extends Ending, Partial<RunFacts> {
  runId: string;
  threadId: string;
  steps: Step[];
}

export interface Screen {
  json: boolean;
  stdout: { write(text: string): unknown };
  stderr: { write(text: string): unknown };
}

export function endingOf({ status, result, pending, error }: RunState): Ending {
  if (status === "paused") return { status: "awaiting_approval", pending };
  if (status === "failed") return { status, error };
  return status === "cancelled" ? { status } : { status: "done", ...result };
}

export function show(screen: Screen, ...lines: string[]): void {
  for (const line of lines) screen.stderr.write(`${printable(line)}\n`);
}

function countOf({ input, output, reasoning }: Tokens): string {
  return `${input} tokens in, ${output} out${reasoning > 0 ? ` (${reasoning} reasoning)` : ""}`;
}

function summaryOf({ model, tokens, threadId, traceId, traceUrl }: Outcome): string[] {
  if (!model) return [];
  const parts = [model, tokens && countOf(tokens), `thread ${threadId}`, `trace ${traceUrl ?? traceId}`];
  return [labelled("summary", parts.filter(Boolean).join(" · "))];
}

function pendingLines(call: PendingCall): string[] {
  const { id, name, question } = call;
  const whole = labelled("pending", `${id}: ${wholeCall(call)}`);
  if (!question) return [whole];
  const fields = formFieldsOf(question.requestedSchema).map((field) => labelled("field", fieldLine(field)));
  return [whole, ...questionLines(name, question), ...fields];
}

/**
 * What a run waits on, and the commands that continue it. `run` is what follows each command's name. Those for a
 * question name it, so that one which is run twice does not decide the next.
 */
function waitingAdvice(pending: PendingCall[], run: string): string[] {
  const answers = pending.flatMap(({ id, question }) => {
    if (!question) return [];
    const content = formFieldsOf(question.requestedSchema).length > 0 ? '{"FIELD":VALUE}' : "{}";
    return [`  toolbus answer ${run} --call ${id} '${content}'`, `  toolbus reject ${run} --call ${id}`];
  });
  const approvals = [
    `This needs your approval${pending.length > 1 ? " (add --call ID to decide one call)" : ""}. Run one of:`,
    `  toolbus approve ${run}`,
    `  toolbus reject ${run}`,
  ];
  // The calls of one pause either all await approval, or all ask.
  const commands = answers.length > 0 ? ["This needs your answer. Run one of:", ...answers] : approvals;
  return [...pending.flatMap(pendingLines), ...commands];
}

const FOR_STAFF: Record<Language, string> = {
  en: "This waits for staff to approve it. To see how it stands, or to withdraw it:",
  "zh-TW": "這項操作正在等待工作人員核准。要查看進度或撤回，請執行：",
  "zh-CN": "这项操作正在等待工作人员审批。要查看进度或撤回，请运行：",
};

interface Reader {
  sample: boolean;
  language: Language;
  /** The pending calls that are not the reader's to approve: all for staff, or all for the run's user. */
  waiting: PendingCall[];
}

function pauseAdvice({ runId, pending = [] }: Outcome, { sample, language, waiting }: Reader): string[] {
  const run = `${runId}${sample ? " --sample" : ""}`;
  const own = pending.filter((call) => !waiting.includes(call));
  const advice = waiting[0]?.approver
    ? [FOR_STAFF[language], `  toolbus runs show ${runId}`, `  toolbus reject ${run}`]
    : ["This waits for the run's own user."];
  return [
    ...(waiting.length > 0 ? [...waiting.flatMap(pendingLines), ...advice] : []),
    ...(own.length > 0 ? waitingAdvice(own, run) : []),
  ];
}

function adviceOf(outcome: Outcome, reader: Reader): string[] {
  const [{ status, error, unverified = [] }, { language }] = [outcome, reader];
  if (error) return [explained(error, language)];
  if (status === "cancelled") return [explainFailure(status, language) ?? "Cancelled."];
  if (status === "awaiting_approval") return pauseAdvice(outcome, reader);
  const figures = unverified.map(({ kind, text }) => `${text} (${kind})`);
  return figures.length > 0 ? [`Unverified, as neither a tool nor you gave them: ${figures.join(", ")}`] : [];
}

/** The answer or the JSON object on stdout, and what a person should know about it on stderr. */
export function printOutcome(screen: Screen, outcome: Outcome, reader: Reader): void {
  if (screen.json) {
    const always = { answer: "", model: null, traceId: null, unverified: [], pending: [] };
    screen.stdout.write(`${JSON.stringify({ ...always, ...outcome, tokens: outcome.tokens ?? null })}\n`);
  } else if (outcome.answer) {
    screen.stdout.write(`${printable(outcome.answer).trimEnd()}\n`);
  }
  show(screen, ...summaryOf(outcome), ...adviceOf(outcome, reader));
}
