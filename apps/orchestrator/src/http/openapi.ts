import {
  answerSchema,
  approvalViewSchema,
  argumentsSchema,
  decisionSchema,
  meSchema,
  runEventSchema,
  runResultSchema,
  runSummarySchema,
  runViewSchema,
  threadViewSchema,
  toolTrialSchema,
  toolViewSchema,
} from "@toolbus/agent-client";
import { VERSION } from "@toolbus/runtime";
import { z } from "zod";
import { caseSchema } from "../cases/case.ts";
import { MAX_SEARCHED } from "../runs/summaries.ts";
import { chatRequestSchema } from "./openai/request.ts";
import { chunkSchema, completionSchema, modelSchema, openAiErrorSchema } from "./openai/wire.ts";
import { runInputSchema } from "./run-input.ts";

// Not @hono/zod-openapi: version 1.6 respells or drops 86 of the 365 fields in the seven main schemas, which clients of
// a release are generated from, and its validator parses a body before any limit. A test holds this list to the routes.

const nextCursor = z
  .string()
  .optional()
  .describe("Given as `cursor`, it asks for the next page. The last page has none.");

const SCHEMAS = {
  RunInput: runInputSchema,
  RunEvent: runEventSchema,
  RunResult: runResultSchema,
  Run: runViewSchema,
  RunList: z.object({ runs: z.array(runViewSchema), nextCursor }),
  RunSummary: runSummarySchema,
  RunSummaryList: z.object({ runs: z.array(runSummarySchema), nextCursor }),
  Approval: approvalViewSchema,
  ApprovalList: z.object({ approvals: z.array(approvalViewSchema), nextCursor }),
  Me: meSchema,
  Case: caseSchema,
  Decision: decisionSchema,
  Answer: answerSchema,
  ThreadSummary: threadViewSchema,
  ThreadList: z.object({ threads: z.array(threadViewSchema), nextCursor }),
  Thread: threadViewSchema.extend({
    messages: z.array(z.looseObject({ id: z.string(), role: z.string() })).describe("AG-UI messages."),
    runs: z.array(runViewSchema),
    nextCursor,
  }),
  ToolList: z.object({ tools: z.array(toolViewSchema) }),
  ToolArguments: argumentsSchema,
  ToolTrial: toolTrialSchema,
  Info: z.object({
    service: z.literal("orchestrator"),
    version: z.string(),
    model: z.string(),
    sample: z.boolean(),
    keysRequired: z.boolean(),
    assistants: z.array(z.string()).describe("With a key, only those that it may ask."),
    examples: z.boolean().describe("Whether they are the examples', and not a project's."),
    privateNatsId: z.string().optional(),
  }),
  Document: z.looseObject({ openapi: z.string() }),
  Error: z.object({ error: z.object({ code: z.string(), message: z.string() }) }),
  ChatRequest: chatRequestSchema,
  ChatCompletion: completionSchema,
  ChatChunk: chunkSchema,
  ChatDeletion: z.object({ object: z.literal("chat.completion.deleted"), id: z.string(), deleted: z.boolean() }),
  ChatError: openAiErrorSchema,
  Model: modelSchema,
  ModelList: z.object({ object: z.literal("list"), data: z.array(modelSchema) }),
};

type SchemaName = keyof typeof SCHEMAS;

interface Operation {
  id: string;
  summary: string;
  description?: string;
  /** It needs no key. */
  open?: boolean;
  parameters?: object[];
  body?: SchemaName;
  json?: SchemaName;
  /** The data of each server-sent event. With neither this nor `json`, the answer is a 204. */
  events?: SchemaName;
  /** The error codes that are particular to it, by status. */
  errors?: Record<number, string>;
  error?: SchemaName;
}

const optional = (place: "query" | "header", name: string, type: string, description: string): object => ({
  in: place,
  name,
  description,
  schema: { type },
});

const PAGE = [
  optional("query", "limit", "integer", "How many to give: 100 by default, at most 5000."),
  optional("query", "cursor", "string", "The `nextCursor` of the page before."),
];
const UNLISTED = optional("query", "unlisted", "boolean", "List the threads of the OpenAI API instead.");
const MINE = optional("query", "mine", "boolean", "For staff, who are otherwise given everyone's: only their own.");
const TASK = optional(
  "header",
  "Toolbus-Task",
  "string",
  "Any value marks a front end's own task, such as naming the chat. It is a run of `chat:task`, with no tools " +
    "and no assistant's prompt, and decides no approval. Open WebUI's default task prompts are known without it.",
);
const FORBIDDEN = { 403: "`forbidden`" };
const NO_RUN = { 404: "`unknown_run`" };
const NO_THREAD = { 404: "`unknown_thread`" };
const NO_MODEL = { ...FORBIDDEN, 404: "`model_not_found`" };
const DECISION = {
  body: "Decision",
  json: "Run",
  errors: {
    403: "`forbidden` or `staff_only`",
    ...NO_RUN,
    409: "`not_awaiting_approval`, `wrong_stack` or `unknown_assistant`",
  },
} as const;

const OPERATIONS: Record<string, Record<string, Operation>> = {
  "/v1/info": { get: { id: "getInfo", summary: "Describe this stack", open: true, json: "Info" } },
  "/v1/openapi.json": { get: { id: "getOpenApi", summary: "Get this document", open: true, json: "Document" } },
  "/v1/me": { get: { id: "getMe", summary: "Say who the caller is", json: "Me" } },
  "/v1/approvals": {
    get: {
      id: "listApprovals",
      summary: "List the runs that wait for staff, oldest first",
      description:
        "For staff. Name the `pending` ids in `calls` when you decide, so that a late request cannot decide the " +
        "run's next pause. One that nobody decides expires with its thread.",
      parameters: PAGE,
      json: "ApprovalList",
      errors: FORBIDDEN,
    },
  },
  "/v1/agents/{assistant}": {
    post: {
      id: "runAgent",
      summary: "Ask a question or answer interrupts, in AG-UI",
      description:
        "Point `HttpAgent` of `@ag-ui/client` here. The run streams until it ends or pauses with interrupts, and " +
        "hanging up does not stop it. A thread has one run at a time. The client's tools, state and system messages " +
        "are ignored.",
      body: "RunInput",
      events: "RunEvent",
      errors: {
        403: "`forbidden` or `staff_only`",
        404: "`unknown_assistant` or `unknown_thread`",
        409: "`thread_busy`, `thread_full`, `awaiting_staff` or `not_awaiting_approval`",
        503: "`overloaded` or `storage_full`",
      },
    },
  },
  "/v1/runs": {
    get: {
      id: "listRuns",
      summary: "List the latest run of each recent thread",
      parameters: [
        optional("query", "threadId", "string", "List this thread's runs instead."),
        UNLISTED,
        MINE,
        ...PAGE,
      ],
      errors: NO_THREAD,
      json: "RunList",
    },
  },
  "/v1/run-summaries": {
    get: {
      id: "listRunSummaries",
      summary: "List recent runs with their outcome, time and tokens",
      description:
        "Runs of both APIs, the last started or ended first, so one that ends while you page moves to the first " +
        `page. A filter searches ${MAX_SEARCHED} runs a page, so even an empty page may have a \`nextCursor\`.`,
      parameters: [
        optional("query", "status", "string", "Only the runs with this status."),
        optional("query", "slowerThanMs", "integer", "Only those that took longer than this."),
        optional("query", "subject", "string", "Only those that an event with this subject triggered."),
        MINE,
        ...PAGE,
      ],
      json: "RunSummaryList",
    },
  },
  "/v1/runs/{id}": {
    get: {
      id: "getRun",
      summary: "Get a run",
      description: "Its owner and staff may read, follow and export a run. To anyone else it is unknown.",
      json: "Run",
      errors: NO_RUN,
    },
  },
  "/v1/runs/{id}/events": {
    get: {
      id: "followRun",
      summary: "Follow a run to the end of its latest invocation",
      description:
        "Gives past events, then live ones, until the run ends or pauses. Each has its number as its SSE `id`. To " +
        "reattach, on any replica, send the last one that you have. After a decision, send the run's `resumeAfter`.",
      parameters: [
        optional("query", "after", "integer", "The number of the last event that the client has."),
        optional("header", "Last-Event-ID", "integer", "The same, as an EventSource sends it."),
      ],
      events: "RunEvent",
      errors: NO_RUN,
    },
  },
  "/v1/runs/{id}/export": {
    get: {
      id: "exportRun",
      summary: "Get a run that has ended as a case for `toolbus eval`",
      description:
        "It has only the tools that the run's key may list. A customer, a user who is not staff, or a caller with a " +
        "list of tools gets the assistant's name without its prompt or tools. It holds what users and tools said, " +
        "so read it before you commit it.",
      json: "Case",
      errors: { ...NO_RUN, 409: "`run_not_ended`", 503: "`bridge_unavailable` or `overloaded`" },
    },
  },
  "/v1/runs/{id}/cancel": {
    post: {
      id: "cancelRun",
      summary: "Cancel a run",
      description:
        "For its owner. Aborts the model and the calls in flight, and ends the stream with `RUN_ERROR` and the code " +
        "`cancelled`. What a tool has written stays, and one that awaits an answer is told nothing.",
      json: "Run",
      errors: { ...FORBIDDEN, ...NO_RUN },
    },
  },
  "/v1/runs/{id}/approve": {
    post: {
      id: "approveRun",
      summary: "Approve some or all pending calls",
      description:
        "Post `{}` to approve all that are yours to decide: the owner's, or for staff those whose `approver` is " +
        "`staff`. Arguments cannot be changed, and a call is made with the owner's rights. A pause outlasts " +
        "restarts. The run goes on once all its calls are decided.",
      ...DECISION,
    },
  },
  "/v1/runs/{id}/reject": {
    post: {
      id: "rejectRun",
      summary: "Reject some or all pending calls, or decline the questions that are named",
      description:
        "As for approving, except that the owner may also reject a call that waits for staff, which withdraws it.",
      ...DECISION,
    },
  },
  "/v1/runs/{id}/answer": {
    post: {
      id: "answerRun",
      summary: "Answer the question that a pending call asks",
      description:
        "For its owner. The run goes on when no question is left. It may pause again for the same call, under a new " +
        "`id`, so a late or repeated answer decides nothing.",
      body: "Answer",
      json: "Run",
      errors: {
        400: "`invalid_request`, which names the fields that do not fit. The run keeps waiting.",
        ...DECISION.errors,
      },
    },
  },
  "/v1/tools": {
    get: {
      id: "listTools",
      summary: "List the tools, with their replicas' figures",
      description:
        "Each tool that the caller may use, as MCP lists it. A replica's figures count from its start, and one that " +
        "is slow to report is left out.",
      json: "ToolList",
      errors: { 503: "`bridge_unavailable`" },
    },
  },
  "/v1/tools/{name}": {
    post: {
      id: "callTool",
      summary: "Call one tool, without asking for approval",
      description:
        "The body is the arguments. No model is involved, and the call counts against the key's rate. A tool's " +
        "failure is a 200 with `isError`.",
      body: "ToolArguments",
      json: "ToolTrial",
      errors: { 403: "`forbidden` or `staff_only`", 404: "`unknown_tool`", 503: "`bridge_unavailable`" },
    },
  },
  "/v1/threads": {
    get: { id: "listThreads", summary: "List recent threads", parameters: [UNLISTED, ...PAGE], json: "ThreadList" },
  },
  "/v1/threads/{id}": {
    get: {
      id: "getThread",
      summary: "Get a thread with its messages and runs",
      description: "For its owner alone. It has the latest runs, and the next page has those before them.",
      parameters: PAGE,
      json: "Thread",
      errors: NO_THREAD,
    },
    delete: {
      id: "deleteThread",
      summary: "Delete a thread and its runs",
      description: "Cancels its run, removes all that it stored, and ends its children in stateful servers.",
      errors: NO_THREAD,
    },
  },
  "/v1/chat/completions": {
    post: {
      id: "createChatCompletion",
      summary: "Ask a question or answer a request for approval or a tool's question, in OpenAI's format",
      description:
        "Each request is a new, unlisted thread, so earlier results and a stateful server's state are not " +
        "remembered. Tools, sampling settings, `n` and `response_format` are ignored. Hanging up cancels the run. A " +
        "failed run is a 429 for a spent quota, a 400 for a blocked prompt, or a 5xx, with `x-should-retry: false`.",
      parameters: [TASK],
      body: "ChatRequest",
      json: "ChatCompletion",
      events: "ChatChunk",
      errors: { ...NO_MODEL, 409: "`not_awaiting_approval` or `cancelled`", 502: "The model or the bridge failed." },
      error: "ChatError",
    },
  },
  "/v1/chat/completions/{id}": {
    delete: {
      id: "deleteChatCompletion",
      summary: "Delete all that a completion stored",
      json: "ChatDeletion",
      errors: { ...FORBIDDEN, ...NO_RUN },
      error: "ChatError",
    },
  },
  "/v1/models": {
    get: {
      id: "listModels",
      summary: "List the assistants that the caller may ask",
      json: "ModelList",
      error: "ChatError",
    },
  },
  "/v1/models/{id}": {
    get: { id: "getModel", summary: "Get an assistant", json: "Model", errors: NO_MODEL, error: "ChatError" },
  },
};

const pointer = (name: string): string => `#/components/schemas/${name}`;

function content(type: string, name: SchemaName | undefined): object | undefined {
  return name && { [type]: { schema: { $ref: pointer(name) } } };
}

function describe(path: string, operation: Operation): object {
  const { id, summary, description, open, parameters = [], body, json, events, errors, error = "Error" } = operation;
  const inPath = [...path.matchAll(/\{(\w+)\}/g)].map(([, name]) => ({
    in: "path",
    name,
    required: true,
    schema: { type: "string" },
  }));
  const success = {
    description: events ? "Success. In a stream, the schema is that of each event's data." : "Success.",
    content: { ...content("application/json", json), ...content("text/event-stream", events) },
  };
  const failures = Object.entries({ ...errors, default: "A refusal or failure, with a stable code." }).map(
    ([status, codes]) => [status, { description: codes, content: content("application/json", error) }],
  );
  return {
    operationId: id,
    summary,
    description,
    ...(open && { security: [] }),
    parameters: [...inPath, ...parameters],
    ...(body && { requestBody: { required: true, content: content("application/json", body) } }),
    responses: {
      ...(json || events ? { 200: success } : { 204: { description: "Done." } }),
      ...Object.fromEntries(failures),
    },
  };
}

function mapValues<T>(record: Record<string, T>, change: (value: T, key: string) => object): Record<string, object> {
  return Object.fromEntries(Object.entries(record).map(([key, value]) => [key, change(value, key)]));
}

/** The OpenAPI 3.1 document of the routes under `/v1`. */
export function openApiDocument(): object {
  const registry = z.registry<{ id: string }>();
  for (const [id, schema] of Object.entries(SCHEMAS)) registry.add(schema, { id });
  // The input form leaves objects open, so a generated client survives a new field.
  const { schemas } = z.toJSONSchema(registry, { io: "input", uri: pointer });
  return {
    openapi: "3.1.0",
    info: {
      title: "Toolbus agent API",
      version: VERSION,
      description:
        "An error is `{ error: { code, message } }`, with a stable code and an English message. A 503 with " +
        "`Retry-After` has started nothing. A list that goes on has a `nextCursor`: send it as `cursor`.",
    },
    security: [{ key: [] }, {}],
    paths: mapValues(OPERATIONS, (methods, path) => mapValues(methods, (operation) => describe(path, operation))),
    components: {
      schemas: mapValues(schemas, ({ $id: _id, $schema: _dialect, ...schema }) => schema),
      securitySchemes: {
        key: { type: "http", scheme: "bearer", description: "From `toolbus keys create`. Needed when `keysRequired`." },
      },
    },
  };
}
