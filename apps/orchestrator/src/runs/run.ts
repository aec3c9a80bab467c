import { randomUUID } from "node:crypto";
import type { Principal } from "@toolbus/access";
import {
  type PendingCall,
  pendingIn,
  type RunEvent,
  type RunFacts,
  type RunView,
  type Whose,
} from "@toolbus/agent-client";
import type { TraceCarrier } from "@toolbus/runtime";
import { bytesOf, type Log } from "../graph/log.ts";
import { createRecorder, type Recorder } from "../graph/recorder.ts";
import { isEvent, type LogRecord, type RecordOf, type RunHeader, type Verdict } from "../graph/records.ts";
import { eventIn } from "../triggers/question.ts";

//            ┌──────────── decided ────────────┐
//            ▼                                 │
//         queued ── held ───► running ──► awaiting_approval
//            ▲                   │
//            └──── let go ───────┴──────► done, failed or cancelled
//
// Every change is a record, appended to the run's log only if nobody else has appended meanwhile.

/** The code with which a replica that is stopping breaks off a run, for another to take. */
export const HANDED_OVER = "handed_over";
export const CANCELLED = { code: "cancelled", message: "The run was cancelled." };

const TITLE_CHARS = 80;
/** A pause holds each question twice, and must fit a NATS message. Those that do not fit come in the next. */
const MAX_PAUSE_QUESTIONS_BYTES = 256 * 1024;
const APPROVAL_SCHEMA = { type: "object", properties: { approved: { type: "boolean" } }, required: ["approved"] };

/** What a run's log comes to. */
export interface Run extends RunHeader, Omit<RunView, "question" | keyof Whose> {
  invocationId: string;
  stack?: string;
  trace: TraceCarrier;
  facts?: RunFacts;
  /** The number of its last event. */
  lastEvent: number;
  holder?: string;
  /** How many holders in a row have vanished, with no reply or result in between. */
  crashes: number;
  decisions: Map<string, Verdict>;
  /** The calls of its latest pause, decided or not. */
  held: PendingCall[];
  /** Of those that asked a question, by call id, whether each has been answered or declined. */
  answered: Map<string, boolean>;
  /** The ids of all the questions that it has put, open or not. */
  questionIds: string[];
  /** When it came to its status. Like `activeMs`, it is NaN where a log from format 1 does not say. */
  since: number;
  /** How long it was queued or running before that. */
  activeMs: number;
  /** It was resumed without a follower, so having none does not mean that it was abandoned. */
  unattended?: boolean;
}

/** A run, with the log that it follows from. */
export interface Loaded {
  run: Run;
  log: Log;
}

/** Whom a run acts for. Nothing for the operator. */
export function principalOf({ owner, ownerName = "", keyId, caller }: RunHeader): Principal | undefined {
  if (owner === undefined) return undefined;
  return caller ? { id: owner, keyId, caller } : { id: owner, keyId: owner, caller: { name: ownerName } };
}

export function whoseOf({ ownerName, caller, trigger }: RunHeader): Whose {
  return { caller: caller?.name ?? ownerName, user: caller?.user, customer: caller?.customer, trigger };
}

/** A trigger's run has no user to approve its calls or to answer their questions. */
export const isTriggered = ({ caller }: RunHeader): boolean => caller?.triggers !== undefined;

export const callIdOf = ({ id, toolCallId = id }: PendingCall): string => toolCallId;

export const isActive = ({ status }: Run): boolean => status === "queued" || status === "running";
export const hasEnded = (run: Run): boolean => !isActive(run) && run.status !== "awaiting_approval";

/** From its question to its end, or to `now`, without the waits for approval. */
export function durationOf(run: Run, now: number): number | undefined {
  const ms = run.activeMs + (isActive(run) ? now - run.since : 0);
  return Number.isNaN(ms) ? undefined : Math.max(0, ms);
}

/** Whether a holder lets go of the run with this record, and another may take it. */
export const restsAt = (record: LogRecord): boolean =>
  record.type === "held" ? record.holder === undefined : record.type === "RUN_FINISHED";

export const questionIn = ([first]: readonly LogRecord[]): string => (first?.type === "asked" ? first.question : "");

/** Without the event that a trigger has quoted. */
export const titleOf = (question: string): string =>
  Array.from((eventIn(question)?.prompt ?? question).slice(0, 2 * TITLE_CHARS))
    .slice(0, TITLE_CHARS)
    .join("");

/** The state machine: what a record changes. */
function transition(run: Run, record: LogRecord): Partial<Run> {
  switch (record.type) {
    case "traced":
      return { trace: record.trace };
    case "held": {
      const { holder } = record;
      return {
        holder,
        status: holder ? "running" : "queued",
        crashes: run.crashes + Number(Boolean(holder && run.holder)),
      };
    }
    case "replied":
    case "input_required":
    case "TOOL_CALL_RESULT":
      return { crashes: 0 };
    case "decided": {
      const { invocationId, stack, unattended } = record;
      const decisions = new Map([
        ...run.decisions,
        ...record.decisions.map((verdict) => [verdict.id, verdict] as const),
      ]);
      const answered = new Map([
        ...run.answered,
        ...(record.answers ?? []).map(({ id, content }) => [id, content !== undefined] as const),
      ]);
      const pending = run.pending.filter((call) => !(call.question ? answered : decisions).has(callIdOf(call)));
      return {
        decisions,
        answered,
        pending,
        ...(pending.length === 0 && { status: "queued", invocationId, stack, unattended }),
      };
    }
    case "RUN_STARTED":
      return { facts: run.facts?.traceId ? run.facts : record.metadata };
    case "RUN_FINISHED": {
      if (record.result) return { status: "done", holder: undefined, result: record.result };
      const pending = pendingIn(record);
      return {
        status: "awaiting_approval",
        holder: undefined,
        pending,
        held: pending,
        answered: new Map(),
        questionIds: [...run.questionIds, ...pending.flatMap(({ id, question }) => (question ? id : []))],
        resumeAfter: run.lastEvent,
      };
    }
    case "RUN_ERROR": {
      const { code, message } = record;
      return {
        status: code === CANCELLED.code ? "cancelled" : "failed",
        holder: undefined,
        pending: [],
        error: { code, message },
      };
    }
    default:
      return {};
  }
}

/** Nothing for an empty log. */
export function runOf(records: readonly LogRecord[]): Run | undefined {
  const [first] = records;
  if (first?.type !== "asked") return undefined;
  const { header, invocationId, stack } = first;
  const blank = { trace: {}, lastEvent: 0, resumeAfter: 0, crashes: 0, pending: [], held: [], decisions: new Map() };
  const times = { since: Date.parse(header.createdAt), activeMs: 0 };
  const questions = { answered: new Map(), questionIds: [] };
  const run: Run = { ...header, ...blank, ...times, ...questions, status: "queued", invocationId, stack };
  for (const record of records) {
    if (isEvent(record)) run.lastEvent++;
    const change = transition(run, record);
    if (change.status && change.status !== run.status) {
      const at = ("timestamp" in record && record.timestamp) || Number.NaN;
      Object.assign(run, { since: at, activeMs: run.activeMs + (isActive(run) ? at - run.since : 0) });
    }
    Object.assign(run, change);
  }
  return run;
}

/** A run as `/v1/runs` shows it. Only this has the question, which a waiting run should not keep in memory. */
export function viewOf(records: readonly LogRecord[], run: Run): RunView {
  const { id, threadId, assistant, status, createdAt, sample, pending, resumeAfter, result, error } = run;
  const question = questionIn(records);
  const view = { id, threadId, assistant, question, status, createdAt, sample, pending, resumeAfter, result, error };
  return { ...view, ...whoseOf(run) };
}

/** Nothing once the latest invocation has its first event. */
export function startEvents(run: Run, facts: RunFacts | undefined = run.facts): RunEvent[] {
  if (run.lastEvent > run.resumeAfter) return [];
  const metadata = facts ?? { runId: run.id, model: "", traceId: "" };
  return [{ type: "RUN_STARTED", threadId: run.threadId, runId: run.invocationId, metadata }];
}

/** A chat client can answer only one question with a message, so an `unlisted` run asks one at a time. */
export function pauseEvent(
  { threadId, invocationId: runId, unlisted }: Run,
  pending: PendingCall[],
): RecordOf<"RUN_FINISHED"> {
  let bytes = 0;
  const shown = pending.filter(
    ({ question }, at) =>
      !question || ((bytes += bytesOf(question)) <= MAX_PAUSE_QUESTIONS_BYTES && !(unlisted && at > 0)),
  );
  const interrupts = shown.map(({ id, ...call }) => ({
    id: call.question ? `question-${randomUUID().slice(-12)}` : id,
    reason: "tool_call" as const,
    toolCallId: id,
    message:
      call.question?.message ??
      (call.approver
        ? `${call.name} waits for staff to approve it.`
        : `${call.name} may change something. Approve it?`),
    responseSchema: call.question?.requestedSchema ?? APPROVAL_SCHEMA,
    metadata: call,
  }));
  return { type: "RUN_FINISHED", threadId, runId, outcome: { type: "interrupt", interrupts } };
}

/** The invocation of a resume that leaves calls waiting for staff. Its events are not in the log, and have no numbers. */
export function stillPaused(run: Run, invocationId: string): RunEvent[] {
  const invocation = { ...run, invocationId };
  return [...startEvents(invocation), pauseEvent(invocation, run.pending)];
}

/** Ends a run that has not ended, and first closes all that its events have left open. */
export function recordFailure(
  log: Log,
  error: { code: string; message: string },
  recorder: Recorder = createRecorder(log),
): void {
  const run = runOf(log.records);
  if (!run || hasEnded(run)) return;
  for (const event of startEvents(run)) recorder.emit(event);
  recorder.closeStep();
  recorder.cancelUnansweredCalls();
  recorder.emit({ type: "RUN_ERROR", code: error.code, message: error.message });
}
