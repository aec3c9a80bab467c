// This file is published as it is, as the types of `toolbus/testing`, so it imports nothing.

/**
 * Runs `toolbus up` on free ports, with no data and a scripted model, under any test runner. It takes a few seconds, so
 * share one among a file's tests. Rejects with the stack's own words if it fails. The kit sends no key.
 */
export declare function startStack(options?: StackOptions): Promise<Stack>;

export interface StackOptions {
  /** The folder with `toolbus.yaml`. The default is the working folder. Without that file, the examples run. */
  project?: string;
  /**
   * Outranks the environment and `.env`, from which the kit takes no `TOOLBUS_*`, `OTEL_*`, NATS or model setting. Your
   * tools are real, so point them at a test service here. With `TOOLBUS_MODEL`, that model answers and there is no
   * script. An empty value reaches a worker as a space, and `undefined` sets nothing.
   */
  env?: Record<string, string | undefined>;
  /** The default is `private`. `testcontainers` needs that package and Docker. */
  nats?: "private" | "testcontainers";
  /** How long any one wait may take. The default is two minutes. */
  timeoutMs?: number;
}

export interface Stack {
  /** The agent's API and the console. */
  url: string;
  mcpUrl: string;
  /** Calls a tool through MCP, with no model and no approval. A tool's failure is a result, but an unknown tool rejects. */
  call(this: void, tool: string, args?: Record<string, unknown>): Promise<ToolResult>;
  /** Resolves when the run ends or pauses. Rejects if the script does not fit what the run did. */
  ask(this: void, question: string, options?: AskOptions): Promise<Run>;
  /** All that the stack and its tools have printed. */
  output(this: void): string;
  /** Stops everything and removes its data. So does the end of the test's process, even a killed one. */
  close(this: void): Promise<void>;
}

/** MCP's result. */
export interface ToolResult {
  /** The text parts of `content`, a line each. */
  text: string;
  content: { type: string; [field: string]: unknown }[];
  structuredContent?: Record<string, unknown>;
  isError: boolean;
  _meta?: Record<string, unknown>;
}

export interface AskOptions {
  /** The default is `default`, or else the project's first. */
  assistant?: string;
  /** An earlier run's `thread`, to continue it. */
  thread?: string;
  /**
   * The model's turns, in order. The run must use them all, need no more, and call only tools that it is offered. Each
   * run has its own, so runs may overlap. It tests tools, approvals and wiring, but not a prompt.
   */
  script?: readonly Turn[];
}

export interface ScriptedCall {
  call: string;
  arguments?: Record<string, unknown>;
}

/** One call, several at once, or the answer, which ends the run. */
export type Reply = ScriptedCall | { calls: readonly ScriptedCall[] } | { answer: string };

/** What a function throws rejects the `ask`, or whatever resumed the run. */
export type Turn = Reply | ((request: ModelRequest) => Reply | Promise<Reply>);

/** What the model is shown for one turn. */
export interface ModelRequest {
  system: string;
  tools: { name: string; description?: string; parameters: Record<string, unknown> }[];
  messages: Message[];
}

export interface Message {
  role: "user" | "assistant" | "tool";
  /** A tool's is JSON: `{ "result", "data" }` or `{ "error" }`. */
  text: string;
  calls?: { name: string; arguments: Record<string, unknown> }[];
  /** As `data:` URLs. */
  images?: string[];
}

/** A run as it stood when it ended or paused. */
export interface Run {
  id: string;
  thread: string;
  status: "done" | "awaiting_approval" | "failed" | "cancelled";
  /** Empty unless it is `done`. */
  answer: string;
  /** It is `done`, but a limit was reached before a full answer. */
  partial: boolean;
  /** Figures in the answer that neither a tool nor the user gave. */
  unverified: { kind: string; text: string }[];
  error?: { code: string; message: string };
  /** Every call that the model has chosen. */
  calls: Call[];
  /** The calls that await approval, or the answer to their `question`. */
  pending: PendingCall[];
  /** What the model was shown, for each turn. */
  requests: ModelRequest[];
  /** Approves the pending calls with these ids, or all. The script goes on. */
  approve(this: void, ...ids: string[]): Promise<Run>;
  /** Rejects them, or declines their questions. */
  reject(this: void, ...ids: string[]): Promise<Run>;
  /** Answers the pending question with this id, or the first. */
  reply(this: void, content: Record<string, unknown>, id?: string): Promise<Run>;
  /**
   * All its spans so far, from every service, in the order of their start. Times out if a worker that is not the
   * stack's has served a call.
   */
  spans(this: void): Promise<Span[]>;
  /** The same as indented `name (service)` lines, without `queue`, which depends on load. */
  tree(this: void): Promise<string>;
}

export interface Call {
  id: string;
  name: string;
  arguments: Record<string, unknown>;
  /** Nothing while the call is pending. A rejected call's `code` is `rejected`. */
  result?: { text: string; isError: boolean; code?: string; structuredContent?: Record<string, unknown> };
}

export interface PendingCall {
  id: string;
  name: string;
  arguments: Record<string, unknown>;
  question?: { message: string; requestedSchema: Record<string, unknown> };
}

export interface Span {
  name: string;
  service: string;
  /** Names the service's replica. */
  instanceId: string;
  attributes: Record<string, unknown>;
  events: { name: string; attributes: Record<string, unknown> }[];
  failed: boolean;
  parent?: Span;
  traceId: string;
  spanId: string;
  /** Since the epoch. */
  startMs: number;
  durationMs: number;
}
