import { z } from "zod";
import { MAX_REASON_CHARS } from "./limits.ts";

// Clients import this file, so it must stay free of LangChain, the MCP SDK and Node.

const stepName = z.enum(["think", "act", "observe"]).describe("A step may start again after a crash.");
const messageId = z.string();
const toolCallId = z.string();
const args = z.record(z.string(), z.unknown());
/** In milliseconds since the epoch. The events of a run stored in format 1 have none. */
const timestamp = z.number().optional();

export { args as argumentsSchema };

/** Sent when a run starts, so that a run that fails can still be found in its trace. */
const runFacts = z.object({
  runId: z.string().describe("The id for `/v1/runs`. It is the client's own unless that was taken."),
  model: z.string(),
  traceId: z.string(),
  traceUrl: z.string().optional(),
});

/** `output` includes `reasoning`. */
export const tokensSchema = z.object({ input: z.number(), output: z.number(), reasoning: z.number() });

export const runResultSchema = runFacts.extend({
  answer: z.string(),
  partial: z.boolean().describe("A limit was reached, and the answer holds what had been found by then."),
  unverified: z
    .array(z.object({ kind: z.enum(["amount", "date", "temperature"]), text: z.string() }))
    .describe(
      "Figures in the answer that neither a tool nor the user gave, allowing for rounding and format. One that is " +
        "found may still be attached to the wrong thing.",
    ),
  tokens: tokensSchema.optional().describe("Nothing when the model does not count them."),
});

/** What a tool asks the user, as in MCP's form elicitation: `requestedSchema` is a flat object of simple fields. */
export const questionSchema = z.object({ message: z.string(), requestedSchema: args });

/** The body of `POST /v1/runs/ID/answer`. */
export const answerSchema = z.object({
  call: z.string().describe("The `id` of the question's entry in `pending`."),
  content: args.describe("The form's fields, or `{}` if it has none."),
});

/** A call that awaits approval or, with `question`, one that has begun and awaits the user's answer. */
const pendingCallSchema = z.object({
  id: z
    .string()
    .describe("For an approval, the call's. Each question has one of its own, so a reply to one never fits the next."),
  toolCallId: toolCallId.optional().describe("The call that asks the question."),
  name: z.string(),
  arguments: args,
  question: questionSchema.optional().describe("What the tool asks. Its `requestedSchema` is MCP's flat form."),
  approver: z
    .literal("staff")
    .optional()
    .describe("Only staff may approve it. Without this, it is for the run's own user to decide."),
});

const interrupt = z.object({
  id: z.string(),
  /** Released clients read no other. */
  reason: z.literal("tool_call").describe("Also for a question, whose form is then the `responseSchema`."),
  toolCallId,
  message: z.string(),
  responseSchema: args,
  metadata: pendingCallSchema.omit({ id: true, toolCallId: true }),
});

/** An image in a tool's result. Its `id` is a digest of its data, which no event holds. */
export const imageRefSchema = z.object({ id: z.string(), mimeType: z.string(), bytes: z.number() });

/** The AG-UI events that a run emits. What AG-UI has no field for travels in `metadata` and `result`. */
export const runEventSchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("RUN_STARTED"), threadId: z.string(), runId: z.string(), metadata: runFacts }),
  z.object({
    type: z.literal("RUN_FINISHED"),
    threadId: z.string(),
    runId: z.string(),
    result: runResultSchema.optional().describe("A run either has its result, or awaits approval."),
    outcome: z.object({ type: z.literal("interrupt"), interrupts: z.array(interrupt) }).optional(),
    timestamp,
  }),
  z.object({
    type: z.literal("RUN_ERROR"),
    code: z.string().describe("`cancelled` for a run that was."),
    message: z.string(),
    timestamp,
  }),
  z.object({ type: z.literal("STEP_STARTED"), stepName, timestamp }),
  z.object({ type: z.literal("STEP_FINISHED"), stepName, timestamp }),
  z.object({ type: z.literal("TEXT_MESSAGE_START"), messageId, role: z.literal("assistant") }),
  z.object({ type: z.literal("TEXT_MESSAGE_CONTENT"), messageId, delta: z.string() }),
  z.object({ type: z.literal("TEXT_MESSAGE_END"), messageId }),
  z.object({ type: z.literal("REASONING_START"), messageId }),
  z.object({ type: z.literal("REASONING_MESSAGE_START"), messageId, role: z.literal("reasoning") }),
  z.object({ type: z.literal("REASONING_MESSAGE_CONTENT"), messageId, delta: z.string() }),
  z.object({ type: z.literal("REASONING_MESSAGE_END"), messageId }),
  z.object({ type: z.literal("REASONING_END"), messageId }),
  z.object({
    type: z.literal("CUSTOM"),
    name: z.literal("toolbus.retracted"),
    value: z
      .object({ messageId })
      .describe("Drop this message: it was cut short, and will be written again under another id."),
  }),
  z.object({ type: z.literal("TOOL_CALL_START"), toolCallId, toolCallName: z.string(), parentMessageId: messageId }),
  z.object({ type: z.literal("TOOL_CALL_ARGS"), toolCallId, delta: z.string() }),
  z.object({ type: z.literal("TOOL_CALL_END"), toolCallId }),
  z.object({
    type: z.literal("TOOL_CALL_RESULT"),
    messageId,
    toolCallId,
    role: z.literal("tool"),
    content: z.string(),
    metadata: z.object({
      name: z.string(),
      isError: z.boolean(),
      code: z.string().optional(),
      data: args.optional().describe("The result's `structuredContent`."),
      images: z.array(imageRefSchema).optional().describe("Those that the model can be shown."),
      durationMs: z.number().optional(),
      replica: z.string().optional(),
    }),
  }),
]);

/** Whose a run is. The operator's has none of these. */
export const whoseSchema = z.object({
  caller: z.string().optional().describe("A key's name, `oidc:SUB` or `trigger:NAME`."),
  user: z.string().optional(),
  customer: z.string().optional(),
  trigger: z
    .object({ name: z.string(), type: z.string().optional(), subject: z.string().optional() })
    .optional()
    .describe("What started it, if no question did: a trigger's name, and its event's type and subject."),
});

/** A run as `/v1/runs` shows it. */
export const runViewSchema = z.object({
  id: z.string(),
  threadId: z.string(),
  assistant: z.string(),
  question: z.string(),
  status: z
    .enum(["queued", "running", "awaiting_approval", "done", "cancelled", "failed"])
    .describe("`awaiting_approval` also while a tool's question waits."),
  createdAt: z.string(),
  sample: z.boolean().describe("Whether it uses sample data. Only a stack of the same kind can continue it."),
  pending: z.array(pendingCallSchema).describe("The calls that await a decision or an answer."),
  resumeAfter: z.int().describe("The number of the last event before the run last started, or before it will go on."),
  result: runResultSchema.optional(),
  error: z.object({ code: z.string(), message: z.string() }).optional(),
  ...whoseSchema.shape,
});

/** A run as `/v1/run-summaries` lists it. */
export const runSummarySchema = runViewSchema
  .pick({ id: true, threadId: true, assistant: true, status: true, createdAt: true })
  .extend({
    title: z.string().describe("The start of its question."),
    durationMs: z
      .number()
      .optional()
      .describe("From its question to its end, or to now, without the waits for approval. The oldest runs have none."),
    turns: z.int().describe("How many times the model has replied."),
    tokens: tokensSchema.optional().describe("Nothing when the model does not count them."),
    partial: z.boolean().describe("It is `done`, but a limit was reached before a full answer."),
    failedCalls: z.int().describe("How many of its calls failed. Those that the user declined do not count."),
    errorCode: z.string().optional(),
    traceUrl: z.string().optional(),
    ...whoseSchema.shape,
  });

/** A run that waits for staff, as `/v1/approvals` lists it. */
export const approvalViewSchema = z.object({
  runId: z.string(),
  assistant: z.string(),
  title: z.string().describe("The start of its question."),
  requestedAt: z.string(),
  pending: z.array(pendingCallSchema).describe("Only the calls that are for staff to decide."),
  ...whoseSchema.shape,
});

/** The body of `POST /v1/runs/ID/approve` and `/reject`. */
export const decisionSchema = z.object({
  calls: z
    .array(z.string())
    .min(1)
    .optional()
    .describe(
      "The ids in `pending` to decide. The default is all approvals that are the caller's to decide. A question must be named.",
    ),
  reason: z
    .string()
    .trim()
    .max(MAX_REASON_CHARS, `must be at most ${MAX_REASON_CHARS} characters`)
    .optional()
    .describe("Only for a rejection. The model gets it as quoted data, and may tell the user."),
});

/** Who the caller is, as `/v1/me` says. The operator has no name, and counts as staff. */
export const meSchema = z.object({
  name: z.string().optional(),
  user: z.string().optional(),
  customer: z.string().optional(),
  staff: z.boolean(),
  operator: z.boolean(),
});

export const threadViewSchema = z.object({
  id: z.string(),
  title: z.string().describe("The start of its first question."),
  assistant: z.string(),
  updatedAt: z.string(),
  lastRunId: z.string(),
});

/** A tool as MCP lists it, with what each live replica has done since it started. */
export const toolViewSchema = z.object({
  name: z.string(),
  title: z.string().optional(),
  description: z.string().optional(),
  inputSchema: args,
  outputSchema: args.optional(),
  annotations: z.looseObject({ readOnlyHint: z.boolean().optional() }).optional(),
  worker: z.string(),
  replicas: z.array(
    z.object({ id: z.string(), calls: z.number(), errors: z.number(), totalMs: z.number(), inFlight: z.number() }),
  ),
});

/** One part of a tool's result: `text`, or a file. */
const block = z.object({
  type: z.string(),
  text: z.string().optional(),
  mimeType: z.string().optional(),
  uri: z.string().optional(),
  bytes: z.number().optional(),
  data: z.string().optional().describe("A file in base64. It is left out when memory is short."),
});

export const toolTrialSchema = z.object({
  text: z.string(),
  content: z.array(block).optional().describe("The result's parts, first to last, when `text` cannot hold them all."),
  data: args.optional(),
  isError: z.boolean(),
  code: z.string().optional(),
  durationMs: z.number(),
  replica: z.string().optional(),
});

export type ToolView = z.infer<typeof toolViewSchema>;
export type Block = z.infer<typeof block>;
export type ToolTrial = z.infer<typeof toolTrialSchema>;
export type RunEvent = z.infer<typeof runEventSchema>;
export type RunFacts = z.infer<typeof runFacts>;
export type RunResult = z.infer<typeof runResultSchema>;
export type RunView = z.infer<typeof runViewSchema>;
export type RunSummary = z.infer<typeof runSummarySchema>;
export type Whose = z.infer<typeof whoseSchema>;
export type ApprovalView = z.infer<typeof approvalViewSchema>;
export type Me = z.infer<typeof meSchema>;
export type ThreadView = z.infer<typeof threadViewSchema>;
export type PendingCall = z.infer<typeof pendingCallSchema>;
export type Approver = "user" | "staff";
export type Question = z.infer<typeof questionSchema>;
export type ImageRef = z.infer<typeof imageRefSchema>;
export type Tokens = z.infer<typeof tokensSchema>;
export type StepName = z.infer<typeof stepName>;
