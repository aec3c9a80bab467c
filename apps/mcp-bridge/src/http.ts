import type { IncomingMessage, ServerResponse } from "node:http";
import { ProtocolErrorCode } from "@modelcontextprotocol/server";
import { type AuthContext, openAuth, watchStaffRules } from "@toolbus/access";
import { SESSION_ENDED_TOPIC } from "@toolbus/bus";
import { countRefusal, type HttpService, type JsonBody, readJsonBody, sendJson, serveHttp } from "@toolbus/runtime";
import type { HttpBridge } from "./bridge.ts";
import { readPlainCall, readPlainList, serveCall } from "./fast-path.ts";
import { openStreams } from "./streams.ts";
import { acceptAnything, dropNulls } from "./leniency.ts";
import { openLogLevels } from "./log-levels.ts";
import { createMiddleware } from "./middleware.ts";
import { createSdkPath } from "./sdk-path.ts";
import { openQuestions } from "./questions.ts";
import { busSession, type Client } from "./request.ts";
import { openRequestStates } from "./request-state.ts";
import { MAX_MESSAGE_BYTES } from "./server.ts";
import { openSessions } from "./sessions.ts";
import { openSubscriptions } from "./subscriptions.ts";
import { listTools } from "./tool-list.ts";

/** Serves MCP over Streamable HTTP. The returned `url` is the endpoint, ending in `/mcp`. */
export async function startBridge(context: AuthContext): Promise<HttpService> {
  const { settings, telemetry, bus } = context;
  const [auth, catalogue] = [await openAuth(context), await bus.catalogue()];
  const staffRules = await watchStaffRules(context);
  const middleware = createMiddleware(auth, { catalogue, staffRules: () => staffRules.current() }, telemetry);
  const bridge: HttpBridge = {
    ...context,
    catalogue,
    sessions: openSessions(bus),
    logLevels: openLogLevels(bus),
    states: openRequestStates(bus),
    questions: openQuestions(bus),
    subscriptions: openSubscriptions(bus),
    usage: auth.usage,
  };
  const streams = openStreams(bridge, middleware);
  const serveWithSdk = createSdkPath(bridge, streams);

  function servePost(client: Client, request: IncomingMessage, response: ServerResponse, body: JsonBody): void {
    if (body.fault && body.fault !== "overloaded") countRefusal(telemetry.metrics, body.fault);
    if (!body.fault) {
      dropNulls(body.value);
      middleware.authorize(client, request, response, body.value, () => {
        const call = readPlainCall(request.headers, body.value);
        if (call) return serveCall(bridge, client, call, response);
        const list = readPlainList(request.headers, body.value);
        if (list) sendJson(response, 200, { jsonrpc: "2.0", id: list.id, result: listTools(bridge, client, list) });
        else serveWithSdk(client, request, response, body.value);
      });
    } else if (body.fault === "malformed") {
      serveWithSdk(client, request, response);
    } else if (body.fault === "overloaded") {
      middleware.refuse(response, {
        status: 503,
        code: body.fault,
        message: body.message,
        headers: { "retry-after": "1" },
      });
    } else {
      const error = { code: ProtocolErrorCode.InvalidRequest, message: body.message };
      sendJson(response, body.status, { jsonrpc: "2.0", id: null, error });
    }
  }

  function serve(client: Client, request: IncomingMessage, response: ServerResponse): void {
    acceptAnything(request.headers);
    if (request.method === "POST") {
      const memory = bus.budget.reserve();
      response.on("close", memory.release);
      readJsonBody(request, MAX_MESSAGE_BYTES, memory, (body) => {
        // Each call of a batch has a result of its own.
        client.reserve = !body.fault && Array.isArray(body.value) ? () => memory.another() : () => memory;
        servePost(client, request, response, body);
      });
    } else if (request.method === "DELETE" && client.session) {
      bus.broadcast(SESSION_ENDED_TOPIC, busSession(client) ?? "");
      response.writeHead(204).end();
    } else if (!streams.hold(client, request, response)) {
      serveWithSdk(client, request, response);
    }
  }

  const http = await serveHttp({
    host: settings.TOOLBUS_HOST,
    port: settings.TOOLBUS_BRIDGE_PORT,
    portSetting: "TOOLBUS_BRIDGE_PORT",
    unready: () => bus.unready(),
    metrics: telemetry.metrics,
    handler: (request, response) =>
      middleware.authenticate(request, response, (client) => serve(client, request, response)),
  });
  return {
    url: `${http.url}/mcp`,
    async close() {
      await Promise.all([http.close(), streams.close()]);
      for (const part of [bridge.sessions, bridge.logLevels, bridge.questions, bridge.subscriptions, staffRules])
        part.close();
      await bridge.usage.close();
    },
  };
}
