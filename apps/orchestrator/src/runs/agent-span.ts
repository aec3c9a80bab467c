import { AIMessage, HumanMessage } from "@langchain/core/messages";
import type { RunResult } from "@toolbus/agent-client";
import {
  activeSpan,
  ATTR,
  type Attributes,
  errorTypeOf,
  type Span,
  type Telemetry,
  type TraceCarrier,
  unsampledTrace,
} from "@toolbus/runtime";
import type { Log } from "../graph/log.ts";
import type { Recorder } from "../graph/recorder.ts";
import type { RecordOf } from "../graph/records.ts";
import { inputAttributes, outputAttributes, spanToolName, tokenAttributes } from "../graph/span-attributes.ts";
import type { Model } from "../models/model.ts";
import { callIdOf, CANCELLED, HANDED_OVER, questionIn, restsAt, type Run } from "./run.ts";
import { createSpanJournal, recoverSpans, type SpanJournal } from "./span-journal.ts";
import { usageIn } from "./summaries.ts";

const TRACEPARENT = /^00-(?!0{32})[\da-f]{32}-(?!0{16})[\da-f]{16}-[\da-f]{2}$/;
/** Every run passes through the queue. A shorter stay is only an attribute. */
const MIN_QUEUE_SPAN_MS = 250;

/** A run that a replica has just taken. */
export interface HeldRun {
  run: Run;
  log: Log;
  recorder: Recorder;
  /** Its last holder died. */
  crashed: boolean;
  /** Nothing after a crash, since nobody knows when that was. */
  queuedMs: number | undefined;
}

/** The event with which an invocation answers or pauses. */
export type Ending = RecordOf<"RUN_FINISHED">;

function parentOf({ trace }: Run, telemetry: Telemetry): TraceCarrier {
  if (TRACEPARENT.test(trace.traceparent ?? "")) return trace;
  return telemetry.exporting ? {} : unsampledTrace();
}

function resumedAfter({ run, log, crashed }: HeldRun): string | undefined {
  const rest = log.records.findLast(restsAt);
  const pause = run.answered.size > 0 ? "answer" : "approval";
  return crashed ? "crash" : rest && (rest.type === "held" ? "hand_over" : pause);
}

function resultAttributes({ answer, partial, unverified }: RunResult, { content }: Telemetry): Attributes {
  // The figures are part of the answer, so without the opt-in only their kinds are recorded.
  const figures = unverified.map(({ kind, text }) => (content ? `${kind} ${content.text(text)}` : kind));
  return {
    [ATTR.outcome]: partial ? "partial" : "done",
    [ATTR.unverifiedCount]: figures.length,
    [ATTR.unverified]: figures.length > 0 ? figures : undefined,
    ...outputAttributes(new AIMessage(answer), content),
  };
}

/** Runs one invocation in its `invoke_agent` span, which begins when the run entered the queue. */
export function withAgentSpan(
  { telemetry, model }: { telemetry: Telemetry; model: Model },
  held: HeldRun,
  work: (journal: SpanJournal, span: Span) => Promise<Ending>,
): Promise<Ending> {
  const { run, log, recorder, crashed, queuedMs } = held;
  const journal = createSpanJournal(telemetry, recorder);
  if (crashed) recoverSpans(telemetry, run, log.records, journal.onSent);
  const startedAt = Date.now() - (queuedMs ?? 0);
  const attributes = {
    [ATTR.operation]: "invoke_agent",
    [ATTR.provider]: model.provider,
    [ATTR.requestModel]: model.id,
    [ATTR.agentName]: run.assistant,
    [ATTR.conversationId]: run.threadId,
    [ATTR.runId]: run.id,
    [ATTR.keyName]: run.ownerName,
    [ATTR.resumedAfter]: resumedAfter(held),
    [ATTR.queuedMs]: queuedMs,
  };

  async function describe(span: Span): Promise<Ending> {
    if (!activeSpan()) return work(journal, span);
    span.setAttributes(inputAttributes([new HumanMessage(questionIn(log.records))], telemetry.content));
    if (queuedMs !== undefined && queuedMs >= MIN_QUEUE_SPAN_MS) telemetry.recordSpan("queue", { startedAt });
    try {
      const ending = await work(journal, span);
      span.setAttributes(
        ending.result ? resultAttributes(ending.result, telemetry) : { [ATTR.outcome]: "awaiting_approval" },
      );
      return ending;
    } catch (error) {
      const type = errorTypeOf(error);
      const isFailure = ![CANCELLED.code, HANDED_OVER].includes(type);
      span.setAttribute(ATTR.outcome, isFailure ? "failed" : type);
      if (isFailure) telemetry.recordException(span, error);
      throw error;
    } finally {
      const { turns, tokens } = usageIn(log.records);
      span.setAttributes({ [ATTR.turns]: turns, ...tokenAttributes(tokens) });
    }
  }

  const options = { parent: parentOf(run, telemetry), attributes, startedAt };
  return journal.withSpan(`invoke_agent ${run.assistant}`, options, describe).finally(() => journal.close());
}

/** For a run that has just stopped waiting. If it was cancelled, no invocation follows to say so. */
export function recordApprovalWait(
  telemetry: Telemetry,
  paused: Run,
  { decisions, answered, status }: Run,
  now: number,
): void {
  if (Number.isNaN(paused.since)) return;
  // The calls of one pause either all await approval, or all ask.
  const asks = paused.held.some(({ question }) => question);
  const named = (decision: boolean | undefined): string[] | undefined => {
    const names = paused.held
      .filter((call) => (asks ? answered.get(callIdOf(call)) : decisions.get(call.id)?.approved) === decision)
      .map(({ name }) => spanToolName(name));
    return names.length > 0 ? names : undefined;
  };
  telemetry.recordSpan("await_approval", {
    parent: paused.trace,
    startedAt: Date.now() - Math.max(0, now - paused.since),
    attributes: {
      [asks ? ATTR.answered : ATTR.approved]: named(true),
      [ATTR.declined]: named(false),
      [ATTR.undecided]: named(undefined),
      [ATTR.outcome]: status === "cancelled" ? status : undefined,
    },
  });
}
