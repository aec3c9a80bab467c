import type { PendingCall, RunEvent, RunFacts, RunResult, StepName } from "./protocol.ts";

type Metadata = Extract<RunEvent, { type: "TOOL_CALL_RESULT" }>["metadata"];

export type Outcome = Metadata & { text: string };

export interface Call {
  id: string;
  name: string;
  /** JSON. */
  arguments: string;
  /** The model's message that holds it. */
  messageId: string;
  outcome?: Outcome;
  /** The number of the event that brought the outcome. Parallel calls end in any order. */
  endedAt?: number;
}

interface Message {
  id: string;
  kind: "thought" | "text";
  text: string;
}

/** One Think, with the calls that it chose. */
export interface Turn {
  messages: Message[];
  calls: Call[];
  /** Set once the calls are being made, which may first need approval. */
  acted?: true;
  /** It had no Think: it holds the words with which a run gave up. */
  gaveUp?: true;
  /** How long the Think took, with any attempt that a crash cut short. Nothing until it ends, or if events have no time. */
  thinkMs?: number;
  /** The same for its calls, which run side by side. It leaves out the wait for approval. */
  actMs?: number;
}

/** All that a run's events have said so far. */
export interface RunState {
  /** The number of the latest event. */
  lastId: number;
  status: "running" | "paused" | "done" | "cancelled" | "failed";
  turns: Turn[];
  /** The calls that it is paused for. */
  pending: PendingCall[];
  /** When its first step began, in milliseconds since the epoch. */
  beganAt?: number;
  /** The step under way, if its start has a time. */
  step?: { name: StepName; beganAt: number };
  facts?: RunFacts;
  result?: RunResult;
  error?: { code: string; message: string };
}

export const EMPTY_RUN: RunState = { lastId: 0, status: "running", turns: [], pending: [] };

const NEW_TURN: Turn = { messages: [], calls: [] };

/** Whether a Think that starts now does the last turn again, as after a crash, since nothing came of that one. */
export function repeatsTurn(turns: Turn[]): boolean {
  const last = turns.at(-1);
  return last !== undefined && !last.acted && !last.calls.some(({ outcome }) => outcome);
}

/** Words that follow calls are a turn of their own. */
function speaking(turns: Turn[]): Turn[] {
  return turns.at(-1)?.calls.length === 0
    ? turns
    : [...turns, turns.length > 0 ? { ...NEW_TURN, gaveUp: true } : NEW_TURN];
}

function withLast(turns: Turn[], change: (turn: Turn) => Partial<Turn>): Turn[] {
  const last = turns.at(-1) ?? NEW_TURN;
  return [...turns.slice(0, -1), { ...last, ...change(last) }];
}

function withText(turns: Turn[], id: string, kind: Message["kind"], delta: string): Turn[] {
  return withLast(speaking(turns), ({ messages }) => ({
    messages: messages.some((message) => message.id === id)
      ? messages.map((message) => (message.id === id ? { ...message, text: message.text + delta } : message))
      : [...messages, { id, kind, text: delta }],
  }));
}

function withCall(turns: Turn[], id: string, change: (call: Call) => Partial<Call>): Turn[] {
  return turns.map((turn) => ({
    ...turn,
    calls: turn.calls.map((call) => (call.id === id ? { ...call, ...change(call) } : call)),
  }));
}

function startingStep(turns: Turn[], name: StepName): Turn[] {
  if (name === "act") return withLast(turns, () => ({ acted: true }));
  if (name !== "think") return turns;
  return repeatsTurn(turns) ? withLast(turns, () => NEW_TURN) : [...turns, NEW_TURN];
}

function endingStep({ turns, step }: RunState, endedAt: number | undefined): Partial<RunState> {
  if (!step || step.name === "observe" || endedAt === undefined) return { step: undefined };
  const field = step.name === "think" ? "thinkMs" : "actMs";
  // After a takeover, the two times are from different clocks.
  const ms = Math.max(0, endedAt - step.beganAt);
  return { step: undefined, turns: withLast(turns, (turn) => ({ [field]: (turn[field] ?? 0) + ms })) };
}

/** What a run is paused for. */
export function pendingIn({ outcome }: Extract<RunEvent, { type: "RUN_FINISHED" }>): PendingCall[] {
  return (outcome?.interrupts ?? []).map(({ id, toolCallId, metadata }) => ({
    id,
    ...(metadata.question && { toolCallId }),
    ...metadata,
  }));
}

function changeOf(state: RunState, id: number, event: RunEvent): Partial<RunState> {
  const { turns, facts } = state;
  switch (event.type) {
    case "RUN_STARTED":
      return { status: "running", pending: [], facts: event.metadata.traceId ? event.metadata : facts };
    case "RUN_FINISHED":
      if (event.result) return { status: "done", result: event.result, facts: event.result };
      return { status: "paused", pending: pendingIn(event) };
    case "RUN_ERROR":
      return {
        ...endingStep(state, event.timestamp),
        status: event.code === "cancelled" ? "cancelled" : "failed",
        error: { code: event.code, message: event.message },
      };
    case "STEP_STARTED": {
      const { stepName: name, timestamp: beganAt } = event;
      const step = beganAt === undefined ? undefined : { name, beganAt };
      return { turns: startingStep(turns, name), step, beganAt: turns.length === 0 ? beganAt : state.beganAt };
    }
    case "STEP_FINISHED":
      return endingStep(state, event.timestamp);
    case "REASONING_MESSAGE_CONTENT":
      return { turns: withText(turns, event.messageId, "thought", event.delta) };
    case "TEXT_MESSAGE_CONTENT":
      return { turns: withText(turns, event.messageId, "text", event.delta) };
    case "CUSTOM": {
      const stays = (message: Message): boolean => message.id !== event.value.messageId;
      return { turns: turns.map((turn) => ({ ...turn, messages: turn.messages.filter(stays) })) };
    }
    case "TOOL_CALL_START": {
      const call = { id: event.toolCallId, name: event.toolCallName, arguments: "", messageId: event.parentMessageId };
      return { turns: withLast(turns, ({ calls }) => ({ calls: [...calls, call] })) };
    }
    case "TOOL_CALL_ARGS":
      return { turns: withCall(turns, event.toolCallId, (call) => ({ arguments: call.arguments + event.delta })) };
    case "TOOL_CALL_RESULT": {
      const outcome = { ...event.metadata, text: event.content };
      return { turns: withCall(turns, event.toolCallId, () => ({ outcome, endedAt: id })) };
    }
    default:
      return {};
  }
}

/** Adds event number `id`. One that the state already has changes nothing. */
export function fold(state: RunState, id: number, event: RunEvent): RunState {
  return id <= state.lastId ? state : { ...state, ...changeOf(state, id, event), lastId: id };
}

export function hasEnded({ status }: RunState): boolean {
  return status !== "running" && status !== "paused";
}

/** What the timeline shows of a Think. Words that lead to calls are part of the thinking, not of the answer. */
export function thoughtsOf({ messages, calls }: Turn): string {
  const thoughts = messages.filter(({ kind }) => kind === "thought" || calls.length > 0);
  return thoughts
    .map(({ text }) => text)
    .join("\n\n")
    .trim();
}

/** The answer, or as much of it as has arrived. */
export function answerOf({ result, turns }: RunState): string {
  if (result) return result.answer;
  const turn = turns.at(-1) ?? NEW_TURN;
  return turn.calls.length > 0 ? "" : textsOf(turn, "text").join("\n\n");
}

/** A turn's thoughts or its words. */
export function textsOf({ messages }: Turn, kind: Message["kind"]): string[] {
  return messages.flatMap((message) => (message.kind === kind ? message.text : []));
}

/** A turn's results, in the order in which they came. */
export function resultsOf({ calls }: Turn): (Outcome & { id: string })[] {
  return calls
    .toSorted((a, b) => (a.endedAt ?? 0) - (b.endedAt ?? 0))
    .flatMap(({ id, outcome }) => (outcome ? { id, ...outcome } : []));
}
