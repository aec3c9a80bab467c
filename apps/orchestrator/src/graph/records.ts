/*
 * A run is its log, and nothing else of it is stored. The log holds the events that clients are sent, and between them
 * the records below, which only the orchestrator reads. Its status, its place in the graph and the messages that its
 * model is shown all follow from it.
 */
import { runEventSchema, tokensSchema, whoseSchema } from "@toolbus/agent-client";
import { callerSchema } from "@toolbus/bus";
import { type Attributes, parseJson } from "@toolbus/runtime";
import { z } from "zod";
import { roundSchema } from "./outcomes.ts";

const object = z.record(z.string(), z.unknown());
const call = z.object({ id: z.string(), name: z.string(), args: object });

/** By the bus's clock. `Log` sets it. */
const timestamp = z.number().optional();

/** A message of the conversation before a run, which no other run's log holds. */
export const toldSchema = z.object({
  role: z.enum(["user", "assistant", "tool"]),
  content: z.string(),
  calls: z.array(call).optional(),
  /** LangChain's `additional_kwargs`: what a provider wants back, and our own marks such as `pinned`. */
  kept: object.optional(),
  result: z
    .object({ id: z.string(), name: z.string(), code: z.string().optional(), data: object.optional() })
    .optional(),
});

/** What holds for a whole run. */
const headerSchema = z.object({
  /** A client chooses it, and anyone may choose it again once the run has been deleted. */
  id: z.string(),
  /** Random, so it names this run and no other, ever. */
  uid: z.string(),
  /** The id of the identity that made it. */
  owner: z.string().optional(),
  ownerName: z.string().optional(),
  /** With these two, that is its `Principal`. A run that has no `caller` is its key's own. */
  keyId: z.string().optional(),
  caller: callerSchema.optional(),
  trigger: whoseSchema.shape.trigger,
  threadId: z.string(),
  /** Its thread is left out of the list of threads. */
  unlisted: z.boolean().optional(),
  assistant: z.string(),
  /** For a front end's own task: the assistant of its chat, whose model alone may read that chat. */
  taskOf: z.string().optional(),
  createdAt: z.string(),
  sample: z.boolean(),
});

/** Yes or no to one call. `staff` says that staff or the operator gave it. */
const verdictSchema = z.object({
  id: z.string(),
  approved: z.boolean(),
  staff: z.boolean().optional(),
  reason: z.string().optional(),
});

/** What starts an invocation. */
const start = z.object({
  /** The run's id in the invocation's AG-UI events. */
  invocationId: z.string(),
  /** The one command's own stack that it runs on. Nobody else will take it over. */
  stack: z.string().optional(),
});

const ownRecordSchema = z.discriminatedUnion("type", [
  /** Always the first. A `fresh` run's conversation starts with its `told` records, not with its thread's earlier runs. */
  start.extend({ type: z.literal("asked"), header: headerSchema, question: z.string(), fresh: z.boolean() }),
  toldSchema.extend({ type: z.literal("told") }),
  /** The context under which the next invocation's span starts. */
  z.object({ type: z.literal("traced"), trace: z.record(z.string(), z.string()) }),
  /** A replica holds the run from here on, and without a `holder` has let it go. */
  z.object({ type: z.literal("held"), holder: z.string().optional(), timestamp }),
  /** The model has finished a turn, or with `partial` the run has given up. */
  toldSchema.pick({ content: true, calls: true, kept: true }).extend({
    type: z.literal("replied"),
    id: z.string(),
    tokens: tokensSchema.optional(),
    partial: z.boolean().optional(),
    /** The key in `run-setups` of the assistant and the tools that the model had. */
    setup: z.string().optional(),
  }),
  /** A write is about to be sent, to a version of its tool that does or does not allow it to be sent again. */
  z.object({ type: z.literal("sending"), callId: z.string(), repeatable: z.boolean() }),
  /** A call has come back with questions. It is no longer in flight, and goes on when it is sent again with their answers. */
  roundSchema.extend({ type: z.literal("input_required"), callId: z.string() }),
  start.extend({
    type: z.literal("decided"),
    /** By call id. */
    decisions: z.array(verdictSchema),
    /** Who decided. Nothing for the operator, or in an earlier release, where it was the run's owner. */
    caller: callerSchema.optional(),
    /** Each is for its call's first open question, which it declines if it has no `content`. */
    answers: z.array(z.object({ id: z.string(), content: object.optional() })).optional(),
    /** The request that decided does not follow the run. */
    unattended: z.boolean().optional(),
    timestamp,
  }),
  /** The outline of a span, from which it is sent if its replica dies. Times are by that replica's clock, as the span's are. */
  z.object({
    type: z.literal("span"),
    id: z.string(),
    name: z.string(),
    parent: z.string().optional(),
    replica: z.string(),
    at: z.number(),
    attributes: z.record(z.string(), z.custom<Attributes[string]>()),
  }),
  z.object({ type: z.literal("span_ended"), id: z.string(), at: z.number(), errorType: z.string().optional() }),
  z.object({ type: z.literal("span_sent"), id: z.string() }),
]);

export const recordSchema = z.discriminatedUnion("type", [runEventSchema, ownRecordSchema]);

export type LogRecord = z.infer<typeof recordSchema>;
export type RecordOf<Type> = Extract<LogRecord, { type: Type }>;
export type Told = z.infer<typeof toldSchema>;
export type Verdict = z.infer<typeof verdictSchema>;
export type RunHeader = z.infer<typeof headerSchema>;

const OWN_TYPES = new Set<string>(ownRecordSchema.options.map(({ shape }) => shape.type.value));

export function isEvent(record: LogRecord): record is z.infer<typeof runEventSchema> {
  return !OWN_TYPES.has(record.type);
}

/** Starts a string that stands for another: the mark twice for itself, or else a place in streamed text, as `0-120`. */
const MARK = "\u0001";
const MIN_QUOTED_CHARS = 16;

/** Stored and whole records, each of a log in turn. */
export interface Quoter {
  shorten(record: LogRecord): LogRecord;
  restore(record: LogRecord): LogRecord;
}

/** A reply and an answer repeat words that the log already holds as they were streamed. So they are stored as quotes. */
export function createQuoter(): Quoter {
  let streamed = "";

  function quote(text: string): string {
    const at = text.length < MIN_QUOTED_CHARS ? -1 : streamed.lastIndexOf(text);
    if (at >= 0) return `${MARK}${at}-${at + text.length}`;
    return text.startsWith(MARK) ? MARK + text : text;
  }

  function unquote(text: string): string {
    if (!text.startsWith(MARK)) return text;
    return text[1] === MARK ? text.slice(1) : streamed.slice(...text.slice(1).split("-").map(Number));
  }

  function convert(record: LogRecord, change: (text: string) => string): LogRecord {
    if (record.type === "TEXT_MESSAGE_CONTENT" || record.type === "REASONING_MESSAGE_CONTENT") streamed += record.delta;
    if (record.type === "RUN_FINISHED" && record.result) {
      return { ...record, result: { ...record.result, answer: change(record.result.answer) } };
    }
    if (record.type !== "replied") return record;
    const kept = JSON.stringify(record.kept, (_key, value: unknown) =>
      typeof value === "string" ? change(value) : value,
    );
    return { ...record, content: change(record.content), kept: record.kept && object.parse(parseJson(kept)) };
  }

  return { shorten: (record) => convert(record, quote), restore: (record) => convert(record, unquote) };
}
