import {
  type CallToolResult,
  type InputRequiredResult,
  ProtocolError,
  ProtocolErrorCode,
  SERVER_INFO_META_KEY,
  specTypeSchemas,
  type StandardSchemaV1Sync,
} from "@modelcontextprotocol/server";
import { type CallOptions, type ToolResult, UnknownToolError } from "@toolbus/bus";
import { activeSpan, ATTR, failSpan, type Span } from "@toolbus/runtime";
import type { Bridge } from "./bridge.ts";
import { inSpan, type McpRequest, optionsOf, protocolErrorIn } from "./request.ts";
import { CALL_TOOL, isSearchTool, search, unwrapCall } from "./search.ts";
import { wellFormed } from "./well-formed.ts";

const REPLICA_KEY = "toolbus/replica";
const ASSISTANT = /^\P{Cc}{1,64}$/u;
const ONE_CALL = { calls: 1 };

export type ToolCall = McpRequest<{ name: string; arguments?: Record<string, unknown> }>;

export interface StartedCall {
  /** Rejects with a `ProtocolError` for an unknown tool, an invalid result, or a hosted server's own error. */
  result: Promise<CallToolResult | InputRequiredResult>;
  cancel(this: void): void;
}

/** Sends a call over the bus, in a span. Every way into the bridge ends here. */
export function startCall(bridge: Bridge, call: ToolCall): StartedCall {
  if (call.client.searches && isSearchTool(call.params.name)) return startSearchCall(bridge, call);
  const { bus, telemetry, states } = bridge;
  const { name, arguments: args, _meta: meta } = call.params;
  let replica: string | undefined;
  let started: ReturnType<typeof bus.start> | undefined;
  let isCancelled = false;

  // A call that comes again with the answers to its questions is the same call.
  if (call.requestState === undefined) bridge.usage.count(call.client.caller, assistantOf(call), ONE_CALL);
  const options = optionsOf(call, name);
  if (meta?.[REPLICA_KEY] === true) options.onReplica = (id) => void (replica = id);

  function begin(round: CallOptions): Promise<ToolResult> {
    started = bus.start(name, args, round);
    if (isCancelled) started.cancel();
    return started.result;
  }

  function send(span?: Span): StartedCall["result"] {
    const answered =
      call.requestState === undefined
        ? begin(options)
        : states.open(call).then((requestState) => begin({ ...options, requestState }));
    return answered.then<CallToolResult | InputRequiredResult>((answer) => {
      if (answer.resultType === "input_required" && options.capabilities) return states.seal(call, answer);
      const error = answer.isError && protocolErrorIn(answer, call);
      if (error) throw error;
      if (span && answer.isError) failSpan(span, "tool_error");
      const result = checkResult(wellFormed(answer));
      return replica === undefined ? result : { ...result, _meta: { ...result._meta, [REPLICA_KEY]: replica } };
    }, rethrowForMcp);
  }

  function cancel(): void {
    isCancelled = true;
    started?.cancel();
  }
  if (!telemetry.exporting && meta?.traceparent === undefined) return { result: send(), cancel };
  const attributes = { [ATTR.operation]: "execute_tool", [ATTR.toolName]: name };
  return { result: inSpan(telemetry, call, name, attributes, send), cancel };
}

/** The assistant whose run makes a call. Only the orchestrator and the operator are believed. */
function assistantOf({ client, params }: ToolCall): string | undefined {
  const name = client.isDelegate || !client.caller ? params._meta?.["toolbus/assistant"] : undefined;
  return typeof name === "string" && ASSISTANT.test(name) ? name : undefined;
}

function startSearchCall(bridge: Bridge, call: ToolCall): StartedCall {
  const { name, arguments: args, _meta } = call.params;
  const inner = name === CALL_TOOL.name ? unwrapCall(args) : { result: search(bridge, call.client, args) };
  if ("result" in inner) return { result: Promise.resolve(checkResult(inner.result)), cancel: () => undefined };
  return startCall(bridge, { ...call, client: { ...call.client, searches: false }, params: { ...inner, _meta } });
}

function rethrowForMcp(error: unknown): never {
  if (!(error instanceof UnknownToolError)) throw error;
  activeSpan()?.setAttribute(ATTR.rpcStatus, String(ProtocolErrorCode.InvalidParams));
  throw new ProtocolError(ProtocolErrorCode.InvalidParams, wellFormed(error.message));
}

/**
 * A worker's result as every revision of MCP allows it. Throws a `ProtocolError` that names the fault otherwise. The
 * result's type and the server's name are the bridge's to state, so a worker's are left out.
 * It is not rewritten for older revisions, so a client of 2025-03-26 may refuse a resource link. A field that MCP does
 * not define is dropped from a content block.
 */
function checkResult(result: ToolResult): CallToolResult {
  if (isPlainText(result)) return result;
  const { resultType: _type, ...fields } = result;
  if (fields._meta) {
    const { [SERVER_INFO_META_KEY]: _server, ...meta } = fields._meta;
    // The SDK holds a result's metadata to a request's rules in the 2025 revisions.
    fields._meta = parse(specTypeSchemas.RequestMeta, meta, ["_meta"]);
  }
  return parse(specTypeSchemas.CallToolResult, fields, []);
}

function parse<T>(schema: StandardSchemaV1Sync<unknown, T>, value: unknown, within: string[]): T {
  const checked = schema["~standard"].validate(value);
  if (!checked.issues) return checked.value;
  const [issue] = checked.issues;
  const steps = issue?.path?.map((step) => String(typeof step === "object" ? step.key : step)) ?? [];
  const path = [...within, ...steps].join(".");
  throw new ProtocolError(ProtocolErrorCode.InvalidParams, `Invalid tools/call result: ${path}: ${issue?.message}`);
}

/** The usual result, of which the bus has checked everything but the blocks. */
function isPlainText(result: ToolResult): result is ToolResult & CallToolResult {
  return (
    result._meta === undefined &&
    result.resultType === undefined &&
    result.content.every(
      (block) => block.type === "text" && typeof block.text === "string" && Object.keys(block).length === 2,
    )
  );
}
