/**
 * Every span attribute that Toolbus sets. OpenTelemetry's `gen_ai`, `mcp` and `messaging` conventions are still in
 * development, so a renamed attribute is one change here. Names under `toolbus` are our own.
 */
export const ATTR = {
  /** On a failed span, the error's code. It is `crashed` on the steps that a killed orchestrator was in. */
  errorType: "error.type",
  /** On `process`, what the handler threw. With content, an `exception` event has its message and stack. */
  exceptionType: "exception.type",
  exceptionMessage: "exception.message",
  exceptionStack: "exception.stacktrace",
  serverAddress: "server.address",
  serverPort: "server.port",
  networkTransport: "network.transport",

  httpMethod: "http.request.method",
  httpStatus: "http.response.status_code",
  httpResendCount: "http.request.resend_count",
  /** On a tool's `fetch`, only with content. That span lasts until the response begins. The examples' own requests
   * always record their path, and send no `traceparent`. */
  urlPath: "url.path",

  operation: "gen_ai.operation.name",
  provider: "gen_ai.provider.name",
  agentName: "gen_ai.agent.name",
  conversationId: "gen_ai.conversation.id",
  requestModel: "gen_ai.request.model",
  requestStream: "gen_ai.request.stream",
  responseModel: "gen_ai.response.model",
  finishReasons: "gen_ai.response.finish_reasons",
  timeToFirstChunk: "gen_ai.response.time_to_first_chunk",
  inputTokens: "gen_ai.usage.input_tokens",
  outputTokens: "gen_ai.usage.output_tokens",
  reasoningTokens: "gen_ai.usage.reasoning.output_tokens",
  systemInstructions: "gen_ai.system_instructions",
  toolDefinitions: "gen_ai.tool.definitions",
  /** With content: the question on `invoke_agent`, and the last 40 messages on `generate_content`. */
  inputMessages: "gen_ai.input.messages",
  /** With content: the answer on `invoke_agent`, and the reply on `generate_content`. */
  outputMessages: "gen_ai.output.messages",
  /** A name that no tool can have is recorded as `_OTHER`. */
  toolName: "gen_ai.tool.name",
  toolType: "gen_ai.tool.type",
  toolCallId: "gen_ai.tool.call.id",
  /** With content, on `execute_tool`. */
  toolArguments: "gen_ai.tool.call.arguments",
  /** With content, on `execute_tool`. */
  toolResult: "gen_ai.tool.call.result",

  mcpMethod: "mcp.method.name",
  promptName: "gen_ai.prompt.name",
  /** With content. The worker's span for a resource or a prompt is of the tool `mcp.request`. */
  resourceUri: "mcp.resource.uri",
  jsonrpcRequestId: "jsonrpc.request.id",
  rpcStatus: "rpc.response.status_code",

  messagingSystem: "messaging.system",
  messagingOperationName: "messaging.operation.name",
  messagingOperationType: "messaging.operation.type",
  messagingDestination: "messaging.destination.name",

  /** How long a call waited for a replica, a request for its turn, or a `retry` for the next try. */
  waitedMs: "toolbus.waited_ms",
  /** How often a call was sent again. Each time is also a `resend` event. */
  resends: "toolbus.resends",
  /** On a `wait`, `resend` or `retry` event, why. */
  reason: "toolbus.reason",
  /** On a `cache_hit` event, the outside service. */
  upstream: "toolbus.upstream",
  /** On `generate_content`, why each new try was made, such as `HTTP_429`. */
  retryReasons: "toolbus.retry.reasons",
  /** On `invoke_agent`, how many figures in the answer neither a tool nor the user gave. */
  unverifiedCount: "toolbus.unverified.count",
  /** Their kinds. */
  unverified: "toolbus.unverified.figures",
  /** The run's id. */
  runId: "toolbus.run.id",
  /** On `invoke_agent`, the name of the caller's key. */
  keyName: "toolbus.key.name",
  /**
   * `done`, `partial`, `awaiting_approval`, `failed`, `cancelled`, `handed_over` or `crashed`. The last `invoke_agent` has
   * the run's, or else the `await_approval` that was cancelled.
   */
  outcome: "toolbus.run.outcome",
  /** On `invoke_agent`, the model's turns so far. */
  turns: "toolbus.run.turns",
  /** A run that goes on after a pause, a shutdown or a crash gets a new `invoke_agent` under its first. This says which. */
  resumedAfter: "toolbus.run.resumed_after",
  /** How long the run waited for an orchestrator. From 250 ms, a `queue` span shows that too. */
  queuedMs: "toolbus.queue.waited_ms",
  /**
   * The killed orchestrator whose unsent span this is, rebuilt from the run's log with only its times and failure. One
   * that was open lasts until the takeover. A span sent just before the kill, or by a replica that thaws, may come twice.
   */
  recoveredFrom: "toolbus.recovered_from",
  /** On `generate_content`, how many earlier messages the recorded prompt leaves out. */
  omittedMessages: "toolbus.omitted_messages",
  /** On `await_approval`, the tools whose calls were approved. */
  approved: "toolbus.approval.approved",
  /** Those that were declined. */
  declined: "toolbus.approval.declined",
  /** Those that still waited when the run was cancelled. */
  undecided: "toolbus.approval.undecided",
  /** Those whose questions were answered. */
  answered: "toolbus.approval.answered",

  /** On a step, the number of its turn. */
  step: "toolbus.step",
  /** `call_tools` or `answer`. */
  choice: "toolbus.think.choice",
  /** The tools that the model chose. */
  chosenTools: "toolbus.think.tools",
  /** With content, the model's thought. */
  thought: "toolbus.think.thought",
  /** With content, the arguments that it chose. */
  chosenArguments: "toolbus.think.arguments",
  /** How many calls were made. */
  callsMade: "toolbus.act.made",
  /** How many failed. */
  callsFailed: "toolbus.act.failed",
  /** How many were held for approval. */
  callsHeld: "toolbus.act.held",
  /** How many were declined. */
  callsDeclined: "toolbus.act.declined",
  /** How many ask the user a question. */
  callsAsking: "toolbus.act.asking",
  /** On `execute_tool`, how many questions the call came back with. Each round of them has its own span. */
  questions: "toolbus.tool.questions",
  /** Each call's tool, in turn. */
  observedTools: "toolbus.observe.tools",
  /** Each call's outcome, which is `rejected` for one that was declined. */
  observedOutcomes: "toolbus.observe.outcomes",
  /** Each result's size. */
  observedChars: "toolbus.observe.chars",
  /** Whether each was cut. */
  observedCut: "toolbus.observe.cut",
  /** With content, what the model was shown. For a wrong answer, look here first, before the last `think`. */
  shown: "toolbus.observe.shown",
} as const;
