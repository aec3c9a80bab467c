import type { RunEvent, StepName } from "@toolbus/agent-client";
import { UNANSWERED } from "./history.ts";
import type { Log } from "./log.ts";
import type { Round, ToolOutcome } from "./outcomes.ts";
import { outcomeIn } from "./messages.ts";
import { isEvent, type LogRecord, type RecordOf } from "./records.ts";

/** The latest round of a call's questions. */
export interface Inquiry extends Round {
  /** How many rounds the call has had. */
  rounds: number;
  /** In the order of the questions. One that was declined has no `content`. */
  answers: { content?: Record<string, unknown> }[];
}

/** Writes one run's log. It starts from what is there, so that a resumed run repeats no event and leaves none open. */
export interface Recorder {
  /** Ignores an event about a call or a message that has already ended. */
  emit(record: LogRecord): void;
  result(id: string, name: string, outcome: ToolOutcome): void;
  /** Waits until all is stored. Throws `LeaseLostError`. */
  flush(): Promise<void>;
  outcomeOf(id: string): ToolOutcome | undefined;
  /** Set if this call may have been sent, and has not come back with questions since. */
  sendingOf(id: string): RecordOf<"sending"> | undefined;
  inquiryOf(id: string): Inquiry | undefined;
  closeMessages(): void;
  /** Closes the messages and the step that are open. */
  closeStep(): void;
  /** Withdraws what a think has said, unless its reply was complete. */
  retractThinking(): void;
  cancelUnansweredCalls(): void;
}

function subjectOf(event: RunEvent): string | undefined {
  if (event.type === "TOOL_CALL_RESULT") return undefined;
  if ("toolCallId" in event) return `call ${event.toolCallId}`;
  return "messageId" in event ? `message ${event.messageId}` : undefined;
}

export function createRecorder(log: Log): Recorder {
  const ended = new Set<string | undefined>();
  const unanswered = new Map<string, string>();
  const outcomes = new Map<string, ToolOutcome>();
  const sent = new Map<string, RecordOf<"sending">>();
  const inquiries = new Map<string, Inquiry>();
  /** The events that would close the open messages. */
  let closers: RunEvent[] = [];
  let step: { name: StepName; isOpen: boolean; said: string[] } | undefined;

  function track(event: LogRecord): void {
    if (event.type === "sending") sent.set(event.callId, event);
    if (event.type === "input_required") {
      sent.delete(event.callId);
      inquiries.set(event.callId, { ...event, rounds: (inquiries.get(event.callId)?.rounds ?? 0) + 1, answers: [] });
    }
    if (event.type === "decided")
      for (const answer of event.answers ?? []) inquiries.get(answer.id)?.answers.push(answer);
    if (event.type === "replied" && step) step.said = [];
    if (!isEvent(event)) return;
    const subject = subjectOf(event);
    if (["TOOL_CALL_END", "TEXT_MESSAGE_END", "REASONING_END"].includes(event.type)) ended.add(subject);
    closers = closers.filter((closer) => closer.type !== event.type || subjectOf(closer) !== subject);
    switch (event.type) {
      case "STEP_STARTED":
        step = { name: event.stepName, isOpen: true, said: [] };
        break;
      case "STEP_FINISHED":
        if (step) step.isOpen = false;
        break;
      case "TEXT_MESSAGE_START":
      case "REASONING_START":
        step?.said.push(event.messageId);
        closers.push({
          type: event.type === "REASONING_START" ? "REASONING_END" : "TEXT_MESSAGE_END",
          messageId: event.messageId,
        });
        break;
      case "REASONING_MESSAGE_START":
        closers.push({ type: "REASONING_MESSAGE_END", messageId: event.messageId });
        break;
      case "CUSTOM":
        if (step) step.said = step.said.filter((id) => id !== event.value.messageId);
        break;
      case "TOOL_CALL_START":
        unanswered.set(event.toolCallId, event.toolCallName);
        break;
      case "TOOL_CALL_RESULT":
        unanswered.delete(event.toolCallId);
        outcomes.set(event.toolCallId, outcomeIn(event));
        break;
      default:
    }
  }

  for (const record of log.records) track(record);

  function emit(record: LogRecord): void {
    const subject = isEvent(record) ? subjectOf(record) : undefined;
    if (subject && ended.has(subject)) return;
    log.append(record);
    track(record);
  }

  function result(id: string, name: string, outcome: ToolOutcome): void {
    const { text, data, images, errorCode: code, durationMs, replica } = outcome;
    if (outcomes.has(id)) return;
    const metadata = { name, isError: code !== undefined, code, data, images, durationMs, replica };
    emit({
      type: "TOOL_CALL_RESULT",
      messageId: `${id}-result`,
      toolCallId: id,
      role: "tool",
      content: text,
      metadata,
    });
  }

  function closeMessages(): void {
    for (const closer of closers.toReversed()) emit(closer);
  }

  return {
    emit,
    result,
    flush: () => log.flush(),
    outcomeOf: (id) => outcomes.get(id),
    sendingOf: (id) => sent.get(id),
    inquiryOf: (id) => inquiries.get(id),
    closeMessages,
    closeStep() {
      closeMessages();
      if (step?.isOpen) emit({ type: "STEP_FINISHED", stepName: step.name });
    },
    retractThinking() {
      closeMessages();
      for (const messageId of step?.said.splice(0) ?? [])
        emit({ type: "CUSTOM", name: "toolbus.retracted", value: { messageId } });
    },
    cancelUnansweredCalls() {
      for (const [id, name] of unanswered) result(id, name, { errorCode: "cancelled", text: UNANSWERED });
    },
  };
}
