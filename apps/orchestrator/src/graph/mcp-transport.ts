import { Agent as HttpAgent, type IncomingMessage, request as httpRequest } from "node:http";
import { Agent as HttpsAgent, request as httpsRequest } from "node:https";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import { isJSONRPCErrorResponse, type JSONRPCMessage } from "@modelcontextprotocol/sdk/types.js";
import { parseJson } from "@toolbus/runtime";
import { createParser } from "eventsource-parser";
import { z } from "zod";

/** Under the bridge's own keep-alive time, so that a request never meets a connection that it is closing. */
const IDLE_MS = 30_000;
const QUOTED_CHARS = 1000;
/** In revision 2026-07-28, some JSON-RPC errors come with one of these. */
const ERROR_STATUSES = [400, 404];

const errorSchema = z.object({ error: z.object({ message: z.string() }) });

function jsonIn(body: string): unknown {
  try {
    return JSON.parse(body);
  } catch {
    return undefined;
  }
}

/** The server answered with an HTTP status other than success. */
export class StatusError extends Error {
  override name = "StatusError";
  readonly status: number;
  /** The words of a JSON error in the body. */
  readonly said: string | undefined;

  constructor(status: number, body: string) {
    super(`HTTP ${status}: ${body.slice(0, QUOTED_CHARS)}`);
    this.status = status;
    this.said = errorSchema.safeParse(jsonIn(body)).data?.error.message.slice(0, QUOTED_CHARS);
  }
}

const agents = {
  http: new HttpAgent({ keepAlive: true, timeout: IDLE_MS }),
  https: new HttpsAgent({ keepAlive: true, timeout: IDLE_MS }),
};

/** Results and schemas keep every digit of their integers. In any other reply, the SDK wants plain numbers. */
function messagesIn(request: JSONRPCMessage, { headers }: IncomingMessage, body: string): JSONRPCMessage[] {
  const isExact = "method" in request && request.method.startsWith("tools/");
  // The SDK checks each message that it is handed.
  const parse = (text: string): JSONRPCMessage => (isExact ? (parseJson(text) as JSONRPCMessage) : JSON.parse(text));
  if (!headers["content-type"]?.startsWith("text/event-stream")) return body ? [parse(body)] : [];
  const messages: JSONRPCMessage[] = [];
  createParser({ onEvent: ({ data }) => data && messages.push(parse(data)) }).feed(body);
  return messages;
}

function isErrorFor(request: JSONRPCMessage, body: string): boolean {
  const reply = jsonIn(body);
  return isJSONRPCErrorResponse(reply) && "id" in request && reply.id === request.id;
}

export interface HttpTransport extends Transport {
  /** Names no session from now on, whatever the server has offered. */
  leaveSession(): void;
}

/**
 * Streamable HTTP for a client that only asks. The SDK's transport costs three times the CPU, through `fetch` and web
 * streams, and leaves a call waiting for its timeout when an event stream is cut. Closing hangs up on every request.
 * `headersOf` gives those of a message in revision 2026-07-28.
 */
export function httpTransport(
  url: URL,
  token: () => Promise<string | undefined>,
  headersOf: (message: JSONRPCMessage) => Record<string, string> | undefined,
): HttpTransport {
  const [send, agent] = url.protocol === "https:" ? [httpsRequest, agents.https] : [httpRequest, agents.http];
  const headers: Record<string, string> = {
    "content-type": "application/json",
    accept: "application/json, text/event-stream",
  };
  const open = new Set<{ destroy(): void }>();
  let [isClosed, keepsSession] = [false, true];

  function post(body: string, more: Record<string, string>): Promise<{ response: IncomingMessage; text: string }> {
    return new Promise((resolve, reject) => {
      const request = send(url, { method: "POST", agent, headers: { ...headers, ...more } });
      open.add(request);
      request.on("error", reject).on("close", () => open.delete(request));
      request.end(body).on("response", (response) => {
        let text = "";
        response.setEncoding("utf8").on("data", (chunk: string) => (text += chunk));
        response.on("error", reject).on("end", () => resolve({ response, text }));
      });
    });
  }

  const transport: HttpTransport = {
    start: async () => undefined,
    setProtocolVersion: (version) => void (headers["mcp-protocol-version"] = version),
    leaveSession() {
      keepsSession = false;
      delete headers["mcp-session-id"];
    },
    async send(message) {
      const bearer = await token();
      if (isClosed) throw new Error("The connection is closed.");
      const own = headersOf(message);
      const authorization = bearer && { authorization: `Bearer ${bearer}` };
      const { response, text } = await post(JSON.stringify(message), { ...own, ...authorization });
      const {
        statusCode = 0,
        headers: { "mcp-session-id": session },
      } = response;
      const isRpcError = own && ERROR_STATUSES.includes(statusCode) && isErrorFor(message, text);
      if (statusCode >= 300 && !isRpcError) throw new StatusError(statusCode, text);
      if (keepsSession && typeof session === "string") headers["mcp-session-id"] = session;
      const messages = messagesIn(message, response, text);
      if ("id" in message && "method" in message && !messages.some((each) => "id" in each && each.id === message.id)) {
        throw new Error("The reply ended without an answer.");
      }
      for (const each of messages) transport.onmessage?.(each);
    },
    async close() {
      isClosed = true;
      for (const request of open) request.destroy();
      transport.onclose?.();
    },
  };
  return transport;
}
