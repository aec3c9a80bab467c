import { CLIENT_CAPABILITIES_META_KEY, type Result, Server, type ServerContext } from "@modelcontextprotocol/server";
import { type InputRequest, type LogMessage, MAX_PAYLOAD_BYTES } from "@toolbus/bus";
import { VERSION } from "@toolbus/runtime";
import type { Bridge } from "./bridge.ts";
import { startCall } from "./call.ts";
import { forward } from "./forward.ts";
import type { Client, McpRequest } from "./request.ts";
import { instructionsFor, listTools } from "./tool-list.ts";

export const SERVER_INFO = { name: "toolbus", version: VERSION };
/** Whatever the workers have now, since they come and go within a client's session. */
export const CAPABILITIES = {
  tools: { listChanged: true },
  prompts: { listChanged: true },
  resources: { listChanged: true, subscribe: true },
  completions: {},
  logging: {},
};
/** The largest arguments that the bus carries, and room for the message around them. */
export const MAX_MESSAGE_BYTES = MAX_PAYLOAD_BYTES + 64 * 1024;

const FORWARDED = [
  "prompts/list",
  "prompts/get",
  "resources/list",
  "resources/templates/list",
  "resources/read",
  "completion/complete",
] as const;

type Exchange = ServerContext["mcpReq"];

/** What the 2025 revisions keep for as long as a client is connected, which a pipe and HTTP do in their own ways. */
export interface ClientConnection {
  capabilities(server: Server): unknown;
  ask(question: InputRequest, exchange: Exchange, server: Server, signal: AbortSignal): Promise<unknown>;
  wantsLog(level: LogMessage["level"]): boolean;
  /** Lets the client cancel a request in a way that the SDK does not see, until the returned function is called. */
  track?(exchange: Exchange, server: Server, cancel: () => void): (() => void) | undefined;
  subscribe(uri: string, isWanted: boolean): Promise<void>;
}

/** An MCP server over the bus. It is the SDK's low-level one, which costs nothing per tool to build. */
export function createServer(bridge: Bridge, client: Client, connection: ClientConnection): Server {
  const server = new Server(SERVER_INFO, { capabilities: CAPABILITIES, instructions: instructionsFor(bridge, client) });

  function requestOf<Params>(params: McpRequest<Params>["params"], exchange: Exchange): McpRequest<Params> {
    exchange.signal.throwIfAborted();
    const request: McpRequest<Params> = {
      client,
      id: exchange.id,
      method: exchange.method,
      params,
      notify: (notice) => void exchange.notify(notice).catch(clientLeft),
      onLog({ level, data, logger }) {
        if (connection.wantsLog(level)) exchange.log(level, data, logger).catch(clientLeft);
      },
    };
    const capabilities: unknown = Reflect.get(exchange.envelope ?? {}, CLIENT_CAPABILITIES_META_KEY);
    if (capabilities) {
      return {
        ...request,
        capabilities,
        inputResponses: exchange.inputResponses,
        requestState: exchange.requestState<string>(),
      };
    }
    const ask: McpRequest["ask"] = (question, signal) => connection.ask(question, exchange, server, signal);
    return { ...request, capabilities: connection.capabilities(server), ask };
  }

  function forwardOne(
    { params = {} }: { params?: Record<string, unknown> },
    { mcpReq }: ServerContext,
  ): Promise<Result> {
    const cancelling = new AbortController();
    const result = forward(bridge, requestOf(params, mcpReq), AbortSignal.any([mcpReq.signal, cancelling.signal]));
    return result.finally(connection.track?.(mcpReq, server, () => cancelling.abort()));
  }

  server.setRequestHandler("tools/list", (request) => listTools(bridge, client, request));

  server.setRequestHandler("tools/call", ({ params }, { mcpReq }) => {
    const { result, cancel } = startCall(bridge, requestOf(params, mcpReq));
    mcpReq.signal.addEventListener("abort", cancel);
    return result.finally(connection.track?.(mcpReq, server, cancel));
  });

  // The cast: workers own their results.
  for (const method of FORWARDED) server.setRequestHandler(method, forwardOne as never);

  server.setRequestHandler("resources/subscribe", async (request, context) => {
    const result = await forwardOne(request, context);
    await connection.subscribe(request.params.uri, true);
    return result;
  });
  server.setRequestHandler("resources/unsubscribe", async ({ params }) => {
    await connection.subscribe(params.uri, false);
    return {};
  });

  return server;
}

/** A notice fails only when its client has gone, and that also aborts the call. */
export function clientLeft(): void {}
