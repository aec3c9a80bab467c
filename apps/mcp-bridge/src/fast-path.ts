import type { IncomingHttpHeaders, ServerResponse } from "node:http";
import {
  classifyInboundRequest,
  CLIENT_CAPABILITIES_META_KEY,
  CLIENT_INFO_META_KEY,
  isJsonContentType,
  PROTOCOL_VERSION_META_KEY,
  ProtocolError,
  ProtocolErrorCode,
  type RequestId,
  type Result,
  SERVER_INFO_META_KEY,
  SUPPORTED_PROTOCOL_VERSIONS,
} from "@modelcontextprotocol/server";
import { messageOf, MODERN_VERSION, sendJson } from "@toolbus/runtime";
import { z } from "zod";
import type { HttpBridge } from "./bridge.ts";
import { startCall } from "./call.ts";
import { eventOf, isOver, keepAlive, letRest, sendNotice, stream } from "./event-stream.ts";
import { type Client, RESERVED_PREFIX } from "./request.ts";
import { SERVER_INFO } from "./server.ts";
import type { ListRequest } from "./tool-list.ts";

const MISSING_CAPABILITY: number = ProtocolErrorCode.MissingRequiredClientCapability;
const ENVELOPE_KEYS: string[] = [PROTOCOL_VERSION_META_KEY, CLIENT_INFO_META_KEY, CLIENT_CAPABILITIES_META_KEY];

const idSchema = z.union([z.int(), z.string()]);
const callSchema = z.strictObject({
  jsonrpc: z.literal("2.0"),
  id: idSchema,
  method: z.literal("tools/call"),
  params: z.strictObject({
    name: z.string(),
    arguments: z.record(z.string(), z.unknown()).optional(),
    _meta: z.looseObject({ progressToken: idSchema.optional() }).optional(),
  }),
});

const listSchema = callSchema.extend({
  method: z.literal("tools/list"),
  params: z.strictObject({ _meta: z.strictObject({ "toolbus/servers": z.boolean() }).optional() }).optional(),
});

function speaksJson({ accept, "content-type": type }: IncomingHttpHeaders): boolean {
  if (!accept?.includes("application/json") || !accept.includes("text/event-stream")) return false;
  return type === "application/json" || isJsonContentType(type);
}

const isLegacy = (version: unknown): boolean =>
  version === undefined || SUPPORTED_PROTOCOL_VERSIONS.some((each) => each === version);

/** A bare `tools/list` of the 2025 revisions, with which each run of the agent begins. */
export function readPlainList(
  headers: IncomingHttpHeaders,
  body: unknown,
): (ListRequest & { id: RequestId }) | undefined {
  return speaksJson(headers) && isLegacy(headers["mcp-protocol-version"]) ? listSchema.safeParse(body).data : undefined;
}

export interface PlainCall extends Pick<z.infer<typeof callSchema>, "id" | "params"> {
  /** Whether it is of revision 2026-07-28. */
  modern: boolean;
}

/**
 * A `tools/call` that the SDK would accept and that uses none of its rarer features, or else nothing. It refuses
 * nothing itself: whatever it doubts is the SDK's to judge.
 */
export function readPlainCall(headers: IncomingHttpHeaders, body: unknown): PlainCall | undefined {
  const version = headers["mcp-protocol-version"];
  if (!speaksJson(headers)) return undefined;
  const { data } = callSchema.safeParse(body);
  if (!data) return undefined;

  const { id, params } = data;
  const reserved = params._meta ? Object.keys(params._meta).filter((key) => key.startsWith(RESERVED_PREFIX)) : [];
  if (version !== MODERN_VERSION)
    return isLegacy(version) && reserved.length === 0 ? { id, params, modern: false } : undefined;
  const plain =
    headers["mcp-method"] === "tools/call" &&
    headers["mcp-name"] === params.name &&
    // The SDK decodes a header of this form before it compares.
    !params.name.startsWith("=?") &&
    reserved.every((key) => ENVELOPE_KEYS.includes(key)) &&
    classifyInboundRequest({ httpMethod: "POST", protocolVersionHeader: version, body }).kind === "modern";
  return plain ? { id, params, modern: true } : undefined;
}

/**
 * Answers a call as the SDK would, without its server and web streams for each request, which cost several times as
 * much as the call itself. The answer is plain JSON unless something has to be sent before it.
 */
export function serveCall(bridge: HttpBridge, client: Client, call: PlainCall, response: ServerResponse): void {
  const { id, params, modern } = call;

  const notify = (notice: object): void => sendNotice(response, notice);
  const sendRequest = (message: object): void => stream(response, eventOf(message));
  const { result, cancel } = startCall(bridge, {
    client,
    id,
    method: "tools/call",
    params,
    notify,
    capabilities: modern ? params._meta?.[CLIENT_CAPABILITIES_META_KEY] : client.capabilities,
    ask: modern ? undefined : (question, signal) => bridge.questions.ask(client, question, sendRequest, signal),
    // A modern client gets logs only by naming a level, and such a call is not a plain one.
    onLog: modern
      ? undefined
      : (log) => {
          if (bridge.logLevels.wants(client.session, log.level))
            notify({ method: "notifications/message", params: log });
        },
  });
  keepAlive(response);
  const untrack = bridge.sessions.track(client.session, id, () => {
    // MCP gives a cancelled request no answer.
    stream(response, "");
    response.end();
    cancel();
  });
  response.on("close", cancel);

  function answer(message: object, status = 200): void {
    letRest(response);
    untrack?.();
    response.off("close", cancel);
    if (isOver(response)) return;
    if (response.headersSent) response.end(eventOf(message));
    else sendJson(response, status, message);
  }
  result
    .then((value) => answer({ jsonrpc: "2.0", id, result: modern ? stamp(value) : value }))
    .catch((error: unknown) => {
      const { code, data } =
        error instanceof ProtocolError ? error : { code: ProtocolErrorCode.InternalError, data: undefined };
      const status = modern && code === MISSING_CAPABILITY ? 400 : 200;
      answer({ jsonrpc: "2.0", id, error: { code, message: messageOf(error), data } }, status);
    });
}

/** Adds what revision 2026-07-28 asks of every result. */
function stamp(result: Result): object {
  return { resultType: "complete", ...result, _meta: { [SERVER_INFO_META_KEY]: SERVER_INFO, ...result._meta } };
}
