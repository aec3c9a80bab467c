import { parseJson } from "@toolbus/runtime";
import { z } from "zod";
import { resultSchema } from "./result.ts";

// The wire protocol. docs/protocol.md describes it for workers in other languages.

export const PROTOCOL_VERSION = "1";

export const MAIN_LANE = "main";
export const SAMPLE_LANE = "sample";

/** Any other lane belongs to one command, and ends with it. */
export function isTransient(lane: string): boolean {
  return lane !== MAIN_LANE && lane !== SAMPLE_LANE;
}

export const DEFAULT_TIMEOUT_MS = 60_000;
export const MAX_TIMEOUT_MS = 24 * 60 * 60 * 1000;
/** How deep tools may call tools. */
export const MAX_DEPTH = 8;

/** The most JSON that arguments, or a result, may take. */
export const MAX_PAYLOAD_BYTES = 16 * 2 ** 20;

export const QUEUE_GROUP = "toolbus";
/** Workers publish their info here when it changes. One that leaves lists no endpoints. */
export const ANNOUNCE_SUBJECT = "toolbus.v1.announce";
/** The body is the reply subject of the call to stop. */
export const CANCEL_SUBJECT = "toolbus.v1.cancel";

/** Workers publish here what belongs to no call. */
export const NOTICE_SUBJECT = "toolbus.v1.notice";
/** Stands for a tool's name in the endpoint that takes requests for prompts, resources and completions. */
export const FEATURES_ENDPOINT = "mcp.request";
/** The body is a session that its client has ended. */
export const SESSION_ENDED_TOPIC = "session-ended";
/** The body is the `requestState` of a question that will get no answer. */
export const ABANDONED_TOPIC = "question-abandoned";
/** A watch is repeated this often, and lapses after three times as long. */
export const WATCH_RENEWAL_MS = 10_000;

/** Every replica of a worker hears here which resources have subscribers. */
export function watchSubject(service: string): string {
  return `toolbus.v1.watch.${service}`;
}

export function callSubject(lane: string, service: string, tool: string): string {
  return `toolbus.v1.${lane}.${service}.${tool}`;
}

/** Under this, one replica takes calls at `.call.TOOL` and probes at `.probe`. */
export function replicaSubject(service: string, id: string): string {
  return `toolbus.v1.replica.${service}.${id}`;
}

export function topicSubject(topic: string): string {
  return `toolbus.v1.topic.${topic}`;
}

/** A probe lists calls by their reply subjects, and its answer lists those that the replica holds. */
export const probeSchema = z.array(z.string());

/** Safe in a subject, and accepted by MCP clients and by Gemini's and OpenAI's function calling. */
export const TOOL_NAME = /^[A-Za-z_][\w-]{0,63}$/;

/** JSON Schema allows `true` and `false` as a property's schema. MCP does not, and its clients then refuse the whole list. */
const propertiesSchema = z.record(
  z.string(),
  z.unknown().transform((schema) => (typeof schema === "boolean" ? (schema ? {} : { not: {} }) : schema)),
);

const objectSchema = z.looseObject({
  type: z.literal("object"),
  properties: propertiesSchema.or(z.unknown()).optional(),
});

/** A tool as MCP lists it. */
export const definitionSchema = z.looseObject({
  name: z.string().regex(TOOL_NAME),
  title: z.string().optional(),
  description: z.string().optional(),
  inputSchema: objectSchema,
  outputSchema: objectSchema.optional(),
  annotations: z
    .looseObject({ readOnlyHint: z.boolean().optional(), idempotentHint: z.boolean().optional() })
    .optional(),
});

export type Definition = z.infer<typeof definitionSchema>;

/** To the machinery of calls, that endpoint is a read-only tool whose arguments are `method` and `params`. */
export const FEATURES_DEFINITION: Definition = {
  name: FEATURES_ENDPOINT,
  inputSchema: { type: "object" },
  annotations: { readOnlyHint: true },
};

/** True in the `_meta` of a tool that is for staff. */
export const STAFF_KEY = "toolbus/staff";

/** Whether a call may be sent twice. */
export function isRepeatable({ annotations }: Definition): boolean {
  return annotations?.readOnlyHint === true || annotations?.idempotentHint === true;
}

const labels = { name: z.string(), title: z.string().optional(), description: z.string().optional() };
const resourceFields = { ...labels, mimeType: z.string().optional() };

// As MCP lists them. One entry of the wrong form would cost a client its whole list.
export const resourceSchema = z.looseObject({ ...resourceFields, uri: z.string() });
export const templateSchema = z.looseObject({ ...resourceFields, uriTemplate: z.string() });
export const promptSchema = z.looseObject({
  ...labels,
  arguments: z.array(z.looseObject({ ...labels, required: z.boolean().optional() })).optional(),
});

/** What a worker announces besides its tools. */
export const featuresSchema = z.object({
  instructions: z.string().optional(),
  prompts: z.array(promptSchema).optional(),
  resources: z
    .object({
      /** Only for finding the worker that has a URI, so it need not be whole. Lists are asked for each time. */
      uris: z.array(z.string()),
      templates: z.array(templateSchema),
      /** Changes with the list. */
      digest: z.string().optional(),
    })
    .optional(),
});

export type FeatureList = z.infer<typeof featuresSchema>;

export const watchSchema = z.object({ uri: z.string(), session: z.string().optional() });

/** An MCP notification: for one session, or for every client that it concerns. */
export const noticeSchema = z.object({
  worker: z.string(),
  session: z.string().optional(),
  method: z.string(),
  params: z.record(z.string(), z.unknown()).optional(),
});

export type Notice = z.infer<typeof noticeSchema>;

/** The keys that Toolbus uses in a NATS micro service's metadata, and in that of its endpoints. */
export const META = {
  protocol: "toolbus.protocol",
  lane: "toolbus.lane",
  revision: "toolbus.revision",
  /** "1" on a replica that listens under its `replicaSubject`. */
  direct: "toolbus.direct",
  /** The ids of other workers' replicas whose tools this one takes over, with commas. */
  succeeds: "toolbus.succeeds",
  tool: "toolbus.tool",
  timeoutMs: "toolbus.timeout_ms",
  features: "toolbus.features",
  /** "1" on an endpoint whose server is not told who calls. */
  hosted: "toolbus.hosted",
} as const;

const metadata = z.record(z.string(), z.string()).nullish();

/** A reply to `$SRV.PING`, which has no endpoints, or to `$SRV.INFO`. */
export const infoSchema = z.object({
  name: z.string().regex(/^[\w-]+$/),
  id: z.string().regex(/^[\w-]+$/),
  metadata,
  endpoints: z.array(z.object({ subject: z.string().regex(/^[^\s*>]+$/), metadata })).optional(),
});

export type Info = z.infer<typeof infoSchema>;

export const argumentsSchema = z.record(z.string(), z.unknown());

const names = z.array(z.string()).optional();
const capability = z.looseObject({}).optional();

export const capabilitiesSchema = z.object({
  elicitation: z.object({ form: capability, url: capability }).optional(),
  sampling: z.object({ tools: capability, context: capability }).optional(),
  roots: capability,
});

export const callerSchema = z.object({
  name: z.string(),
  user: z.string().optional(),
  customer: z.string().optional(),
  staff: z.boolean().optional(),
  tools: names,
  assistants: names,
  prompts: names,
  resources: names,
  triggers: names,
});

export const requestSchema = z.object({
  arguments: argumentsSchema.optional(),
  /** In place of arguments that are too large for a message: their name in the object store. */
  stored: z.string().optional(),
  /** The size of the stored arguments. */
  bytes: z.number().optional(),
  /** The caller may send this call again. A replica whose version of the tool does not allow that answers `busy`. */
  repeatable: z.boolean().optional(),
  /** The time left, not a time of day, since clocks differ between machines. */
  timeoutMs: z.number().min(0).max(MAX_TIMEOUT_MS).optional(),
  caller: callerSchema.optional(),
  depth: z.number().optional(),
  /** Calls with the same one come from one MCP session, else one thread, else one caller. */
  session: z.string().optional(),
  /** What the client put in its request's `_meta`, less what MCP and Toolbus use. */
  meta: argumentsSchema.optional(),
  /** Only a request that has these may be answered with questions. */
  capabilities: capabilitiesSchema.optional(),
  inputResponses: argumentsSchema.optional(),
  requestState: z.string().optional(),
});

export type Request = z.infer<typeof requestSchema>;

/** Many clients list resources as they connect. That alone does not start a session at a stateful server. */
export function onlyLists({ arguments: args }: Request): boolean {
  return args?.method === "resources/list";
}

/** The session of a thread. `owner` is the id of its owner's identity. */
export function threadSession(owner: string | undefined, thread: string): string {
  return `thread ${owner ?? "-"} ${thread}`;
}

/** A caller that names no session is one. */
export function sessionOf({ session, caller }: Pick<Request, "session" | "caller">): string {
  return session ?? (caller ? `caller ${caller.name}` : "operator");
}

export const progressSchema = z.object({
  progress: z.number(),
  total: z.number().optional(),
  message: z.string().optional(),
});

export type Progress = z.infer<typeof progressSchema>;

export const logSchema = z.object({
  level: z.enum(["debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"]),
  data: z.unknown(),
  /** The tool's name by default. Empty for none. */
  logger: z.string().optional(),
});

export type LogMessage = z.infer<typeof logSchema>;

/** A call gets any number of notices on its reply subject, then a result, `stored` or `busy`. Unknown notices are ignored. */
export const replySchema = z.object({
  result: resultSchema.optional(),
  /** The name in the object store of a result that is too large for a message. */
  stored: z.string().optional(),
  /** The replica is full, and has not started the call. */
  busy: z.boolean().optional(),
  /** With `busy`, when that is for the call's session alone: the replica that holds the session, if one does. */
  session: z.object({ owner: z.string().optional() }).optional(),
  /** The id of the replica that answers. */
  replica: z.string().optional(),
  progress: progressSchema.optional(),
  log: logSchema.optional(),
});

export type Reply = z.infer<typeof replySchema>;

/** Nothing when the body is not JSON of that form. */
export function readMessage<T>(message: { string(): string }, schema: z.ZodType<T>): T | undefined {
  try {
    return schema.parse(parseJson(message.string()));
  } catch {
    return undefined;
  }
}
