import { parseJson } from "@toolbus/runtime";
import { z } from "zod";
import { resultSchema } from "./result.ts";

// The wire protocol. Its doc comments are published, as a promise to those who write workers in other languages.

/**
 * In `toolbus.protocol` and in every subject. Callers ignore a replica with any other. Version 1 may gain optional
 * fields, metadata keys, notices and error codes, so ignore those that you do not know. Leave out a field that has no
 * value: `null` is refused, except in a tool's own data.
 */
export const PROTOCOL_VERSION = "1";

/**
 * A lane keeps tools of one name apart. A caller looks in its own lane, then in this one, then in `sample`, and never
 * moves to a later lane for a tool that it has seen in an earlier one.
 */
export const MAIN_LANE = "main";
/** The lane of workers that run with `--sample`. */
export const SAMPLE_LANE = "sample";

/** Any other lane belongs to one command, and ends with it. */
export function isTransient(lane: string): boolean {
  return lane !== MAIN_LANE && lane !== SAMPLE_LANE;
}

/** How long a call may take when its tool does not say. */
export const DEFAULT_TIMEOUT_MS = 60_000;
/** @limit The timeout that a tool may ask for. */
export const MAX_TIMEOUT_MS = 24 * 60 * 60 * 1000;
/** @limit How deep tools may call tools. A deeper call fails as `too_deep`. */
export const MAX_DEPTH = 8;

/**
 * @limit A call's arguments, and its result, as JSON. More fails as `too_large`. An MCP message may be 64 KiB larger:
 * beyond that HTTP answers 413, and the stdio bridge ends.
 */
export const MAX_PAYLOAD_BYTES = 16 * 2 ** 20;

/**
 * The JetStream object store for JSON that does not fit in a message, which is NATS's `max_payload` less up to 32 KiB
 * for headers. If it is missing, create it with a time to live of one hour and `TOOLBUS_STORAGE_REPLICAS` copies. With
 * npm's `nats` 2.29.3, first add its stream, as libs/bus/src/store/payloads.ts does.
 */
export const PAYLOAD_STORE = "toolbus-payloads";

/** For each tool's `callSubject`. Every other subscription has no queue group. */
export const QUEUE_GROUP = "toolbus";
/**
 * Publish your info here once you take calls, after a reconnection, and whenever it changes. A replica that is leaving
 * lists no endpoints.
 */
export const ANNOUNCE_SUBJECT = "toolbus.v1.announce";
/**
 * The body is a call's reply subject, as plain text. If you hold that call, stop it; no answer is needed. Callers send
 * it when the client gives up, the time is over, or another replica has answered.
 */
export const CANCEL_SUBJECT = "toolbus.v1.cancel";

/** Publish here what belongs to no call, as `noticeSchema`. */
export const NOTICE_SUBJECT = "toolbus.v1.notice";
/**
 * Stands for a tool's name in the endpoint for prompts and resources, which is called like a read-only tool. Its
 * `arguments` are MCP's `method` and `params`, for `resources/list`, `resources/read`, `resources/subscribe`,
 * `prompts/get` and `completion/complete`. Answer with empty `content`, and MCP's result, unpaged, as
 * `structuredContent`. The failures `not_found` and `invalid_arguments` become JSON-RPC's -32602.
 */
export const FEATURES_ENDPOINT = "mcp.request";
/** A topic. The body is a `session` that its client has ended. */
export const SESSION_ENDED_TOPIC = "session-ended";
/** A topic. The body is the `requestState` of a question that will get no answer. It is not always sent. */
export const ABANDONED_TOPIC = "question-abandoned";
/** A watch is repeated this often, and lapses after three times as long. */
export const WATCH_RENEWAL_MS = 10_000;

/** Each subscriber to a resource is named here, as `watchSchema`. Subscribe if watching costs you something. */
export function watchSubject(service: string): string {
  return `toolbus.v1.watch.${service}`;
}

/**
 * Takes a tool's calls, as `requestSchema`. A call's reply subject is also its id. It may have the NATS headers
 * `traceparent`, `tracestate` and `baggage`, in lower case: a consumer span named `process SUBJECT` with that parent
 * joins the caller's trace.
 */
export function callSubject(lane: string, service: string, tool: string): string {
  return `toolbus.v1.${lane}.${service}.${tool}`;
}

/**
 * Under this, a replica with `toolbus.direct` takes calls for itself alone at `.call.TOOL`, and probes at `.probe`, in
 * place of pings about slow calls. Answer probes while you work: after about 600 ms of silence a repeatable call is
 * also sent to another such replica, and the first result wins.
 */
export function replicaSubject(service: string, id: string): string {
  return `toolbus.v1.replica.${service}.${id}`;
}

/** Where a topic is published, as plain text. */
export function topicSubject(topic: string): string {
  return `toolbus.v1.topic.${topic}`;
}

/**
 * A probe lists reply subjects, perhaps none. Answer with those that you hold: an unclaimed call is lost at once. So
 * claim every call that arrived before the probe, even one still buffered, and publish a result, on the same
 * connection, before you stop claiming it. If you remember a probed call's result, publish it again before you answer.
 */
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

/** A tool as MCP lists it. Callers log and skip one of another form. */
export const definitionSchema = z.looseObject({
  name: z.string().regex(TOOL_NAME),
  title: z.string().optional(),
  description: z.string().optional(),
  inputSchema: objectSchema,
  outputSchema: objectSchema.optional(),
  /** Only a call of a tool that has one of these hints is ever sent twice. */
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

/** True in the `_meta` of a tool that is for staff. Callers enforce it. */
export const STAFF_KEY = "toolbus/staff";

/** Whether a call may be sent twice. */
export function isRepeatable({ annotations }: Definition): boolean {
  return annotations?.readOnlyHint === true || annotations?.idempotentHint === true;
}

const labels = { name: z.string(), title: z.string().optional(), description: z.string().optional() };
const resourceFields = { ...labels, mimeType: z.string().optional() };

// One entry of the wrong form would cost a client its whole list.
/** A resource as MCP lists it. */
export const resourceSchema = z.looseObject({ ...resourceFields, uri: z.string() });
/** A resource template as MCP lists it. */
export const templateSchema = z.looseObject({ ...resourceFields, uriTemplate: z.string() });
/** A prompt as MCP lists it. */
export const promptSchema = z.looseObject({
  ...labels,
  arguments: z.array(z.looseObject({ ...labels, required: z.boolean().optional() })).optional(),
});

/** What a worker serves besides its tools. It announces this on one more endpoint, `mcp.request`. */
export const featuresSchema = z.object({
  instructions: z.string().optional(),
  prompts: z.array(promptSchema).optional(),
  resources: z
    .object({
      /** Only for finding the worker that has a URI, so it need not be whole. Lists are asked for each time. */
      uris: z.array(z.string()),
      templates: z.array(templateSchema),
      /** Any text. Clients are told that the list has changed when this does. */
      digest: z.string().optional(),
    })
    .optional(),
});

export type FeatureList = z.infer<typeof featuresSchema>;

/** One subscriber to a resource. */
export const watchSchema = z.object({ uri: z.string(), session: z.string().optional() });

/** An MCP notification, such as `notifications/resources/updated`. */
export const noticeSchema = z.object({
  /** Your service's name. */
  worker: z.string(),
  /** Only this session hears it. Without one, every client does that it concerns. */
  session: z.string().optional(),
  method: z.string(),
  params: z.record(z.string(), z.unknown()).optional(),
});

export type Notice = z.infer<typeof noticeSchema>;

/** The keys that Toolbus reads in a NATS micro service's metadata, and in that of its endpoints. Values are strings. */
export const META = {
  /** Service, required: the protocol's version. */
  protocol: "toolbus.protocol",
  /** Service: `main` by default. It is the third token of the call subjects. */
  lane: "toolbus.lane",
  /** Service: any text that changes whenever the endpoints do. Without it, callers read a replica's tools only once. */
  revision: "toolbus.revision",
  /**
   * Service: `1` promises calls and probes under the replica's `replicaSubject`. Without it, a call or result that is
   * lost in a reconnection waits for its deadline, since the replica still answers pings.
   */
  direct: "toolbus.direct",
  /**
   * Service: ids of another worker's replicas, with commas. A tool that both have is then this one's, and no conflict.
   */
  succeeds: "toolbus.succeeds",
  /** Endpoint: its tool, as `definitionSchema` in JSON. */
  tool: "toolbus.tool",
  /** Endpoint: how long a call may take. The default is a minute, and the most a day. */
  timeoutMs: "toolbus.timeout_ms",
  /** Endpoint `mcp.request`: `featuresSchema` in JSON, in place of `toolbus.tool`. */
  features: "toolbus.features",
  /** Endpoint: `1` says that the tool cannot keep to a customer, so that `keys create` and `doctor` warn of it. */
  hosted: "toolbus.hosted",
} as const;

const metadata = z.record(z.string(), z.string()).nullish();

/**
 * What callers read of a reply to `$SRV.PING`, which has no endpoints, or to `$SRV.INFO`. It must fit in one message.
 * Answer `$SRV.STATS` too, as NATS micro describes, to be counted on the console's tools page, which also reads an
 * endpoint's `data.in_flight`.
 */
export const infoSchema = z.object({
  /** The same for every replica. */
  name: z.string().regex(/^[\w-]+$/),
  /** New each time a replica starts. */
  id: z.string().regex(/^[\w-]+$/),
  metadata,
  endpoints: z.array(z.object({ subject: z.string().regex(/^[^\s*>]+$/), metadata })).optional(),
});

export type Info = z.infer<typeof infoSchema>;

export const argumentsSchema = z.record(z.string(), z.unknown());

const names = z.array(z.string()).optional();
const capability = z.looseObject({}).optional();

/** What the client can be asked, as in MCP. */
export const capabilitiesSchema = z.object({
  elicitation: z.object({ form: capability, url: capability }).optional(),
  sampling: z.object({ tools: capability, context: capability }).optional(),
  roots: capability,
});

/** Who is calling: a key, a token or a trigger. Callers enforce `assistants`, `prompts` and `resources` themselves. */
export const callerSchema = z.object({
  /** The key's name, `oidc:SUB` or `trigger:NAME`. */
  name: z.string(),
  /** The person. A backend's users share a `name`. */
  user: z.string().optional(),
  /** Show only this customer's data. Nobody else can enforce that for you. */
  customer: z.string().optional(),
  staff: z.boolean().optional(),
  /** The only tools that it may call, also through yours. `*` stands for any text. */
  tools: names,
  assistants: names,
  prompts: names,
  resources: names,
  /** The triggers that led to this call. An event that you publish carries them on. */
  triggers: names,
});

/**
 * A call. To make one from a tool, check `caller.tools`, find the subject through `$SRV.INFO`, and read notices until a
 * result comes. Pass on `caller` and `session` unchanged, the time left, the trace headers, and `depth` plus one.
 */
export const requestSchema = z.object({
  /** Callers do not check them against the tool's schema, so the worker must. */
  arguments: argumentsSchema.optional(),
  /** In place of `arguments`: the name of an object in `toolbus-payloads` that holds them. The caller deletes it. */
  stored: z.string().optional(),
  /** The size of the stored arguments. */
  bytes: z.number().optional(),
  /** The caller may send this call again. If your version of the tool does not allow that, answer `busy`. */
  repeatable: z.boolean().optional(),
  /** The time left, not a time of day, since clocks differ. After it nobody listens, and notices do not extend it. */
  timeoutMs: z.number().min(0).max(MAX_TIMEOUT_MS).optional(),
  /** Missing for the operator, who may do everything. */
  caller: callerSchema.optional(),
  /** The tools between this call and the first caller: 0 when missing, and at most 8. */
  depth: z.number().optional(),
  /**
   * Calls with the same one come from one MCP session, else one thread, else one key. Without it, take `caller.name`.
   */
  session: z.string().optional(),
  /** What the client put in its request's `_meta`, less what MCP and Toolbus use. */
  meta: argumentsSchema.optional(),
  /**
   * Only a request that has these may be answered with questions, as in MCP 2026-07-28: a result with empty `content`,
   * `"resultType": "input_required"`, `inputRequests` (each a `method` and `params`, under a key of yours) and
   * `requestState`. That ends the call. The same arguments come again in a new one, at the same replica if it is direct
   * and alive.
   */
  capabilities: capabilitiesSchema.optional(),
  /** The answers, under the questions' keys. One that the client could not give is `{ "error": … }`, as in JSON-RPC. */
  inputResponses: argumentsSchema.optional(),
  /** The text that you gave with the questions. The bridge signs it, so a client can read it but not change it. */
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

/** As in MCP. A notice whose `progress` does not rise is dropped. */
export const progressSchema = z.object({
  progress: z.number(),
  total: z.number().optional(),
  message: z.string().optional(),
});

export type Progress = z.infer<typeof progressSchema>;

/** A log message for the client. `data` is any JSON. */
export const logSchema = z.object({
  level: z.enum(["debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"]),
  data: z.unknown(),
  /** Names the source: the tool by default, and nothing when it is empty. */
  logger: z.string().optional(),
});

export type LogMessage = z.infer<typeof logSchema>;

/**
 * A call gets any number of `progress` and `log` notices on its reply subject, then `result`, `stored` or `busy`. A
 * reply of another form becomes `invalid_result`.
 */
export const replySchema = z.object({
  /**
   * An MCP tool result. A failure has `isError`, and may have `_meta["toolbus/error"]` with a `code` of your choice. An
   * `rpc` beside that code, with `code`, `message` and perhaps `data`, makes the failure that JSON-RPC error.
   */
  result: resultSchema.optional(),
  /**
   * In place of `result`: the unique name of an object in `toolbus-payloads` that holds the result itself, with no
   * wrapper. The caller deletes it.
   */
  stored: z.string().optional(),
  /**
   * The replica is full. The caller tries the direct replicas, then goes on trying for 10 seconds, and then reports
   * `overloaded`. It does so for writes too, so once work has begun, send this only for a read-only tool.
   */
  busy: z.boolean().optional(),
  /**
   * With `busy`, from a replica that keeps sessions apart. `owner` is the replica that holds the call's session, and
   * the call goes there. Without `owner`, this one has no room for a new session.
   */
  session: z.object({ owner: z.string().optional() }).optional(),
  /** Your id, beside `busy`, `result` or `stored`. A direct replica is then sent the next call that waits. */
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
