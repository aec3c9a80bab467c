// These types are the package's public ones, so this file imports nothing. Its doc comments are published.

/** A JSON Schema whose `type` is `object`. */
export type JsonSchema = { readonly [keyword: string]: unknown };

/** A zod schema, or that of any library that follows Standard Schema and can give a JSON Schema. */
export interface StandardSchema<Output = unknown> {
  readonly "~standard": { readonly types?: { readonly output: Output } | undefined };
}

/** What a handler may return besides a string: an MCP tool result. It may hold a `BigInt`. */
export interface HandlerResult {
  content?: { type: string; [field: string]: unknown }[];
  structuredContent?: Record<string, unknown>;
  isError?: boolean;
  _meta?: Record<string, unknown>;
}

/** What a call to another tool gives. */
export type CallResult = Omit<HandlerResult, "content"> & Required<Pick<HandlerResult, "content">>;

/** MCP's hints. Only a call of a read-only or idempotent tool is sent again when its replica dies. */
export interface ToolAnnotations {
  title?: string;
  /** The tool changes nothing, so a call may be sent twice and needs no approval. */
  readOnlyHint?: boolean;
  /** A repeated call changes nothing more, so it may be sent twice. */
  idempotentHint?: boolean;
  destructiveHint?: boolean;
  openWorldHint?: boolean;
}

/** Who is calling. It comes from a key or a verified token, never from a model or from a tool's arguments. */
export interface Caller {
  /** The key's name. No key's has a colon: a token's is `oidc:SUB`, and a trigger's `trigger:NAME`. */
  name: string;
  /** The person: a token's `sub`, or whom a backend names in `Toolbus-User`. */
  user?: string;
  /**
   * The only customer whose data this caller may see: the tool must keep to that. A token may have a `user` and no
   * `customer`, and the tool must then decide what to show.
   */
  customer?: string;
  /**
   * Reaches the tools that are for staff. `customer` and `tools` still hold. A token with this scope has no `customer`.
   */
  staff?: boolean;
  /** The only tools that this caller may call. `*` stands for any text. */
  tools?: string[];
  /** The same for assistants. */
  assistants?: string[];
  /** The only prompts that it may get. A caller with `tools` and without this has none. */
  prompts?: string[];
  /** The same for resources: URIs, or their beginnings followed by `*`. */
  resources?: string[];
  /** The triggers that led to this call, first to last. Its events start none of them again. */
  triggers?: string[];
}

/** Each is up to 256 characters. */
export interface EmitOptions {
  /** What the event is about, such as a ticket's number. */
  subject?: string;
  /**
   * Of a worker's events with one id, user and customer, only the first is stored, whatever their types. Give one
   * wherever a handler may run again, and another for each thing that happens.
   */
  id?: string;
  /** Whose data it is about. The default is the caller's customer. */
  customer?: string;
}

/** What the client can be asked, as it declares that in MCP. */
export interface ClientCapabilities {
  elicitation?: { form?: object; url?: object };
  sampling?: { tools?: object; context?: object };
  roots?: object;
}

/**
 * A form for the user to fill in, whose schema is an object of strings, numbers, booleans and choices, or a page for
 * them to visit. An answer counts only for the very question that was asked, so keep the time of day out of it.
 */
export type Elicitation<Content> =
  | { message: string; requestedSchema: StandardSchema<Content> | JsonSchema }
  | { message: string; mode: "url"; url: string };

/** The user's answer. One that breaks the form's schema rejects as `invalid_answer` instead. */
export type Elicited<Content> = { action: "accept"; content: Content } | { action: "decline" | "cancel" };

/** The parameters of MCP's `sampling/createMessage`. */
export interface Sampling {
  messages: { role: "user" | "assistant"; content: object }[];
  maxTokens: number;
  [parameter: string]: unknown;
}

/** The reply of the client's model. */
export interface Sampled {
  model: string;
  content: { type: string; text?: string } | { type: string }[];
  stopReason?: string;
}

export type LogLevel = "debug" | "info" | "notice" | "warning" | "error" | "critical" | "alert" | "emergency";

/** A handler's second argument. */
export interface ToolContext {
  /** Aborts when the deadline passes, the caller gives up, or the handler stops at a question. */
  readonly signal: AbortSignal;
  /** When the deadline passes, in milliseconds since the epoch. */
  readonly deadline: number;
  /** Nothing when the operator calls, who may do everything. */
  readonly caller: Caller | undefined;
  /** Tells the client. It does not extend the deadline. */
  progress(this: void, done: number, total?: number, message?: string): void;
  /** Sends the client a log message. */
  log(this: void, level: LogLevel, data: unknown): void;
  /**
   * Calls another tool for the same caller, within this call's deadline. Failures come back as results. That tool can
   * ask no questions.
   */
  call(this: void, tool: string, args?: Record<string, unknown>): Promise<CallResult>;
  /**
   * Adds an event to the audit log, so leave secrets out. It resolves once that is stored, and rejects if it cannot be.
   * `type` is up to 128 letters, digits, underscores and dashes, with dots between words, such as `ticket.closed`.
   * Those under `toolbus.write`, `.approval`, `.key`, `.user` and `.trigger` are refused.
   */
  emit(this: void, type: string, data?: unknown, options?: EmitOptions): Promise<void>;
  /**
   * Which questions the client takes. Any other rejects as `missing_capability`. The agent and `toolbus call` take only
   * forms. Questions in one `Promise.all` go out together, and all of a call's answers must fit in one NATS message.
   */
  readonly capabilities: ClientCapabilities;
  /**
   * Asks the user. The handler stops here, with no `finally` block run, and runs again from its start once there is an
   * answer. So ask before changing anything. That may be days later and on another replica, and no deadline runs
   * meanwhile. `key` names the question to the client.
   */
  elicit<Content = Record<string, unknown>>(
    this: void,
    question: Elicitation<Content>,
    key?: string,
  ): Promise<Elicited<Content>>;
  /** Asks the client's model, in the same way. */
  sample(this: void, request: Sampling, key?: string): Promise<Sampled>;
  /** Asks for the client's folders, in the same way. */
  listRoots(this: void, key?: string): Promise<{ roots: { uri: string; name?: string }[] }>;
}

/**
 * A module's default export is an array of these, or a `WorkerModule`. Plain objects with JSON Schemas need no import.
 */
export interface Tool<Args = unknown> {
  /** Up to 64 letters, digits, underscores and dashes, starting with a letter or an underscore. */
  name: string;
  title?: string;
  /** What a model reads to choose the tool. */
  description?: string;
  /**
   * A zod 4 object or a JSON Schema. Wrong arguments are refused before the handler runs. Models fill every field, so
   * `null` or `""` in an optional one, at any depth, counts as leaving it out, unless its schema accepts that value.
   */
  inputSchema?: StandardSchema<Args> | JsonSchema;
  /** The arguments are checked as usual, but the handler gets them as they were sent: no defaults, and blanks kept. */
  rawArguments?: boolean;
  /** When given, every successful result must carry matching `structuredContent`. */
  outputSchema?: StandardSchema | JsonSchema;
  annotations?: ToolAnnotations;
  /** Only staff and the operator list and call it, and a key that names it and acts for no user or customer. */
  staff?: boolean;
  /** As in MCP. These two reach clients unchanged. */
  icons?: object[];
  _meta?: Record<string, unknown>;
  /** How long a call may take. The default is a minute. */
  timeoutMs?: number;
  /**
   * A throw fails the call as `tool_failed`, with the error's message, as does one from a timer or callback that it
   * started. An integer with more digits than a number holds arrives as a `Number` object, unless its field's type is
   * `number`: `String` and `JSON.stringify` give every digit, and arithmetic uses the nearest number.
   */
  handler(args: Args, context: ToolContext): string | HandlerResult | Promise<string | HandlerResult>;
}

/** Returns `tool` unchanged. It only gives the handler's arguments their type, from a zod `inputSchema`. */
export function defineTool<Args = Record<string, unknown>>(tool: Tool<Args>): Tool<Args> {
  return tool;
}

type Soon<T> = T | Promise<T>;

/**
 * By the name of a prompt's argument or a template's variable: the values that fit what the user has typed. The first
 * 100 are sent.
 */
export type Completers = Record<
  string,
  (typed: string, others: Record<string, string>, context: ToolContext) => Soon<string[]>
>;

/** One resource, with `uri`, or a family of them, with an RFC 6570 `uriTemplate`. */
export type Resource = ({ uri: string } | { uriTemplate: string }) & {
  name: string;
  title?: string;
  description?: string;
  mimeType?: string;
  /**
   * Returns text, bytes, an MCP result, or nothing when there is no such resource. The variables are the client's own
   * text, percent-decoded, so check one before it becomes a path. It has a minute, and may be run twice, so it must
   * change nothing.
   */
  read(
    variables: Record<string, string | string[]>,
    context: ToolContext,
  ): Soon<string | Uint8Array | { contents: object[] } | undefined>;
  complete?: Completers;
};

/** A prompt that clients offer their users. */
export interface Prompt {
  name: string;
  title?: string;
  description?: string;
  arguments?: { name: string; description?: string; required?: boolean }[];
  /** Returns the text of one message from the user, or an MCP result. Like `read`, it must change nothing. */
  get(args: Record<string, string>, context: ToolContext): Soon<string | { description?: string; messages: object[] }>;
  complete?: Completers;
}

/** All that a worker serves. */
export interface WorkerParts {
  tools?: readonly Tool[];
  resources?: readonly Resource[];
  prompts?: readonly Prompt[];
  /** How to use the rest. Clients and the agent put it before their model. */
  instructions?: string;
}

/** What `start` is given. */
export interface RunningWorker {
  /** Replaces the parts that are given, in this replica, and tells the clients. */
  update(this: void, parts: WorkerParts): void;
  /** Tells the clients that subscribe to this resource. */
  resourceUpdated(this: void, uri: string): void;
}

/** A module's default export, when that is more than an array of tools. */
export interface WorkerModule extends WorkerParts {
  /** Is awaited before the worker takes a call, so connect to a database here. */
  start?(this: void, worker: RunningWorker): unknown;
}

/** Returns `module` unchanged. It only adds types. */
export function defineWorker(module: WorkerModule): WorkerModule {
  return module;
}
