import type { IncomingMessage, ServerResponse } from "node:http";
import { getRequestListener } from "@hono/node-server";
import { createMcpHandler, isInitializeRequest, Server } from "@modelcontextprotocol/server";
import type { HttpBridge } from "./bridge.ts";
import type { Client } from "./request.ts";
import { type ClientConnection, clientLeft, createServer, SERVER_INFO } from "./server.ts";
import { newSessionId, SESSION_HEADER } from "./sessions.ts";
import { isListenRequest, type Streams } from "./streams.ts";

/** `body` is the parsed JSON. Without one, the SDK answers a POST with its parse error. */
export type SdkPath = (client: Client, request: IncomingMessage, response: ServerResponse, body?: unknown) => void;

/** Serves any MCP request through the SDK, and adds what sessions need. */
export function createSdkPath(bridge: HttpBridge, streams: Streams): SdkPath {
  const servers = new WeakMap<Request, () => Server>();
  // Without a parsed body the SDK passes on a clone of the request, only to refuse it: that server runs nothing.
  const mcp = createMcpHandler(
    ({ requestInfo }) => (requestInfo && servers.get(requestInfo)?.()) ?? new Server(SERVER_INFO),
  );

  /** In a `batch`, a cancelled call is still answered: the stream that it shares ends only when every call is. */
  function connectionOf(client: Client, batch: boolean): ClientConnection {
    return {
      capabilities: () => client.capabilities,
      ask: (question, { id }, server, signal) =>
        bridge.questions.ask(
          client,
          question,
          (message) => void server.transport?.send(message, { relatedRequestId: id }).catch(clientLeft),
          signal,
        ),
      wantsLog: (level) => bridge.logLevels.wants(client.session, level),
      track: ({ id }, server, cancel) =>
        bridge.sessions.track(client.session, id, batch ? cancel : () => void server.close()),
      subscribe: (uri, isWanted) => bridge.subscriptions.change(client, uri, isWanted),
    };
  }

  async function answer(client: Client, request: Request, body: unknown): Promise<Response> {
    servers.set(request, () => createServer(bridge, client, connectionOf(client, Array.isArray(body))));
    const response = await mcp.fetch(request, { parsedBody: body });
    if (!response.ok) return response;
    if (isInitializeRequest(body)) response.headers.set(SESSION_HEADER, newSessionId(body.params.capabilities));
    if (client.session) {
      bridge.sessions.relayCancellations(client.session, body);
      bridge.logLevels.relay(client.session, body);
      bridge.questions.relayAnswers(client.session, body);
    }
    return response;
  }

  return (client, incoming, response, body) => {
    function serve({ url, method, headers, signal }: Request): Promise<Response> {
      // The body's stream has been read, so the SDK gets a request without one.
      const request = new Request(url, { method, headers, signal });
      request.headers.set("accept", incoming.headers.accept ?? "");
      return isListenRequest(body)
        ? streams.listen(client, { incoming, response, request, body })
        : answer(client, request, body);
    }
    void getRequestListener(serve, { overrideGlobalObjects: false, autoCleanupIncoming: false })(incoming, response);
  };
}
