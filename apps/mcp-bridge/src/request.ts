import { MissingRequiredClientCapabilityError, ProtocolError, type RequestId } from "@modelcontextprotocol/server";
import {
  type CallOptions,
  capabilitiesSchema,
  type ClientCapabilities,
  errorOf,
  threadSession,
  type ToolResult,
} from "@toolbus/bus";
import {
  activeSpan,
  ATTR,
  type Attributes,
  readTrace,
  type Reservation,
  type Span,
  type Telemetry,
} from "@toolbus/runtime";
import { z } from "zod";
import { wellFormed } from "./well-formed.ts";

export const RESERVED_PREFIX = "io.modelcontextprotocol/";
/** The keys of `_meta` that end at the bridge. */
const OWN_KEY = /^(progressToken$|traceparent$|tracestate$|baggage$|toolbus\/|io\.modelcontextprotocol\/)/;
/**
 * @limit Characters in `_meta["toolbus/thread"]`, with which a client that has no MCP session names its party at a
 * stateful server.
 */
const MAX_THREAD_LENGTH = 256;

/** Who sent a request, and how. */
export interface Client {
  transport: "tcp" | "pipe";
  /** Nothing for the operator. */
  caller?: CallOptions["caller"];
  /** The id of the caller's identity: a key's, or one person's. */
  key?: string;
  /** It is the orchestrator, acting for that caller. */
  isDelegate?: boolean;
  session?: string;
  /** As it declared them when its session began. */
  capabilities?: ClientCapabilities;
  /** It has asked for a search tool in place of the list. */
  searches?: boolean;
  /** Gives a call its part of the bridge's budget, which it holds until the HTTP answer has been read. */
  reserve?(): Reservation;
}

/** A valid request that goes on to a worker, and the way back for all that comes before its result. */
export interface McpRequest<Params = object> extends Pick<CallOptions, "onLog" | "inputResponses"> {
  client: Client;
  id: RequestId;
  method: string;
  params: Params & { _meta?: Record<string, unknown> };
  notify(notice: { method: string; params: Record<string, unknown> }): void;
  /** As the client wrote them. */
  capabilities?: unknown;
  /** Only in the 2025 revisions. In later ones a question is a result, and its answer comes with `requestState`. */
  ask?: CallOptions["ask"];
  requestState?: string;
}

/** What a stateful server keeps apart: an MCP session, else a thread, else a key. None reaches beyond its key. */
export function busSession({ session, key }: Client, meta?: Record<string, unknown>): string | undefined {
  if (session !== undefined) return session;
  const thread = meta?.["toolbus/thread"];
  if (typeof thread === "string" && thread.length <= MAX_THREAD_LENGTH) return threadSession(key, thread);
  return key && `key ${key}`;
}

/** `logger` names the source of a log message that names none. */
export function optionsOf(request: McpRequest, logger?: string): CallOptions {
  const { client, onLog, ask, inputResponses } = request;
  const meta = request.params._meta;
  const options: CallOptions = {
    caller: client.caller,
    session: busSession(client, meta),
    memory: client.reserve?.(),
    onLog: onLog && ((log) => onLog(wellFormed({ ...log, logger: (log.logger ?? logger) || undefined }))),
  };
  const capabilities = request.capabilities ? capabilitiesSchema.safeParse(request.capabilities).data : undefined;
  if (capabilities && Object.keys(capabilities).length > 0) {
    const askWellFormed: CallOptions["ask"] = ask && ((question, signal) => ask(wellFormed(question), signal));
    Object.assign(options, { capabilities, inputResponses, ask: askWellFormed });
  }
  if (!meta) return options;

  const { progressToken } = meta;
  if (progressToken !== undefined) {
    options.onProgress = (progress) =>
      request.notify({ method: "notifications/progress", params: { progressToken, ...wellFormed(progress) } });
  }
  const passed = Object.entries(meta).filter(([key]) => !OWN_KEY.test(key));
  if (passed.length > 0) options.meta = Object.fromEntries(passed);
  return options;
}

const detailsSchema = z.object({
  rpc: z.object({ code: z.int(), message: z.string(), data: z.unknown().optional() }).optional(),
  requiredCapabilities: z.looseObject({}).optional(),
});

/** For a failure that MCP has as a JSON-RPC error, and not as a result. */
export function protocolErrorIn(result: ToolResult, { ask }: McpRequest): ProtocolError | undefined {
  const { message = "", details } = errorOf(result) ?? {};
  const { rpc, requiredCapabilities } = wellFormed(detailsSchema.safeParse(details).data ?? {});
  const error = rpc
    ? new ProtocolError(rpc.code, rpc.message, rpc.data)
    : requiredCapabilities && !ask
      ? new MissingRequiredClientCapabilityError({ requiredCapabilities }, message)
      : undefined;
  if (error) activeSpan()?.setAttribute(ATTR.rpcStatus, String(error.code));
  return error;
}

export function inSpan<T>(
  telemetry: Telemetry,
  { client, id, method, params }: McpRequest,
  target: string | undefined,
  more: Attributes,
  work: (span: Span) => Promise<T>,
): Promise<T> {
  const attributes = {
    [ATTR.mcpMethod]: method,
    [ATTR.jsonrpcRequestId]: String(id),
    [ATTR.networkTransport]: client.transport,
    ...more,
  };
  const parent = readTrace((key) => params._meta?.[key]);
  return telemetry.withSpan(target ? `${method} ${target}` : method, { kind: "server", attributes, parent }, work);
}
