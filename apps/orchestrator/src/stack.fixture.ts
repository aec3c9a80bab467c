import type { ServerResponse } from "node:http";
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { CallToolRequestSchema, type CallToolResult, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import type { RunEvent } from "@toolbus/agent-client";
import { connectBus } from "@toolbus/bus";
import type { Telemetry } from "@toolbus/runtime";
import { type FakeServer, startFakeServer, startNats, type TestNats, testService } from "@toolbus/testkit";
import { type FakeGemini, type GeminiRequest, startFakeGemini } from "@toolbus/testkit/fakes/gemini";
import { onTestFinished } from "vitest";
import { type Offer, startModernBridge } from "./bridge.fixture.ts";
import { startOrchestrator } from "./index.ts";
import type { AgentDefaults } from "./assistants/index.ts";
import { orchestratorSettings } from "./settings.ts";

type Handlers = Record<string, (args: unknown, response: ServerResponse) => CallToolResult | Promise<CallToolResult>>;
type Bridge = FakeServer & { calls: unknown[] };

interface PostOptions {
  assistant?: string;
  headers?: Record<string, string>;
  signal?: AbortSignal;
}

interface Heard {
  status: number;
  events: RunEvent[];
  ids: number[];
  last: RunEvent | undefined;
}

interface Stack {
  url: string;
  nats: TestNats;
  gemini: FakeGemini;
  bridge: Bridge;
  telemetry: Telemetry;
  post: (body: unknown, options?: PostOptions) => Promise<Response>;
  ask: (content?: string, options?: PostOptions & { threadId?: string }) => Promise<Heard>;
  /** The JSON at a path under /v1. */
  get: (path: string) => Promise<unknown>;
  send: (path: string, body?: unknown, method?: string) => Promise<Response>;
}

export const DEFAULTS: AgentDefaults = {
  assistants: [
    { name: "default", description: "Uses every live tool.", prompt: "You help." },
    {
      name: "travel",
      description: "Travel.",
      prompt: "You are a travel assistant.",
      tools: ["get_weather", "get_attractions", "plan_day"],
    },
    {
      name: "support",
      description: "Support.",
      prompt: "You serve a shop.",
      tools: ["lookup_order", "request_return"],
    },
  ],
  rules: async ({ observations }) => (observations[0] ? { answer: observations[0].text } : { calls: [weather()] }),
  dateNote: (now) => `Today is ${now.toLocaleDateString("en", { weekday: "long" })} ${now.toISOString().slice(0, 10)}.`,
};

export const weather = (city = "Vienna"): { name: string; args: Record<string, unknown> } => ({
  name: "get_weather",
  args: { city },
});

export const rain = (): CallToolResult => ({
  content: [{ type: "text", text: "Rain, 4 °C. Sample data." }],
  structuredContent: { advice: "indoor" },
});

export const input = (content: string, threadId = "t"): object => ({
  threadId,
  runId: "r",
  messages: [{ id: "m", role: "user", content }],
});

export const responses = (request: GeminiRequest): unknown[] =>
  request.contents.flatMap((turn) => turn.parts.flatMap((part) => part.functionResponse ?? []));

export async function hear(response: Response): Promise<Heard> {
  const text = await response.text();
  const events = [...text.matchAll(/^data: (.*)$/gm)].map(([, json = ""]): RunEvent => JSON.parse(json));
  return {
    status: response.status,
    events,
    ids: [...text.matchAll(/^id: (.*)$/gm)].map(([, id]) => Number(id)),
    last: events.at(-1),
  };
}

/** A stateless MCP server whose tools are `handlers`, which a test may change at any time. Only request_return writes. */
async function startBridge(handlers: Handlers): Promise<Bridge> {
  const calls: unknown[] = [];
  const bridge = await startFakeServer(async ({ url, body }, response) => {
    if (url.pathname !== "/mcp") return { body: {} };
    const server = new Server({ name: "test", version: "1" }, { capabilities: { tools: {} } });
    server.setRequestHandler(ListToolsRequestSchema, () => ({
      tools: Object.keys(handlers).map((name) => ({
        name,
        inputSchema: { type: "object" },
        annotations: { readOnlyHint: name !== "request_return" },
      })),
    }));
    server.setRequestHandler(CallToolRequestSchema, ({ params }) => {
      calls.push(params);
      return handlers[params.name]?.(params.arguments, response) ?? { content: [] };
    });
    const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
    await server.connect(transport);
    await transport.handleRequest(response.req, response, JSON.parse(body));
    return undefined;
  });
  return { ...bridge, calls };
}

/** An orchestrator on a real NATS, with a scripted Gemini. With `offer`, its MCP server is like Toolbus's bridge. It ends with the test. */
export async function start(
  script: Parameters<typeof startFakeGemini>[0],
  {
    tools = { get_weather: rain },
    variables = {},
    nats: given,
    offer,
  }: { tools?: Handlers; offer?: Offer; variables?: Record<string, string>; nats?: TestNats } = {},
): Promise<Stack> {
  const [gemini, bridge, nats] = await Promise.all([
    startFakeGemini(script),
    offer ? startModernBridge(offer) : startBridge(tools),
    given ?? startNats(),
  ]);
  const service = await testService("orchestrator", { ...gemini.variables, ...variables }, orchestratorSettings);
  const bus = await connectBus({ servers: [nats.url], ...service });
  const orchestrator = await startOrchestrator({ ...service, bus, defaults: DEFAULTS, mcpUrl: `${bridge.url}/mcp` });
  const { url } = orchestrator;
  onTestFinished(async () => {
    await Promise.all([gemini.close(), bridge.close()]);
    await orchestrator.close();
    await bus.close();
    await Promise.all([given ?? nats.close(), service.telemetry.close()]);
  });
  const json = { "content-type": "application/json" };
  const post: Stack["post"] = (body, { assistant = "default", headers, signal } = {}) =>
    fetch(`${url}/v1/agents/${assistant}`, {
      method: "POST",
      headers: { ...json, ...headers },
      body: typeof body === "string" ? body : JSON.stringify(body),
      signal,
    });
  return {
    url,
    nats,
    gemini,
    bridge,
    telemetry: service.telemetry,
    post,
    ask: async (content = "Weather?", { threadId = crypto.randomUUID(), ...options } = {}) =>
      hear(await post(input(content, threadId), options)),
    get: async (path) => (await fetch(`${url}/v1${path}`)).json(),
    send: (path, body = {}, method = "POST") =>
      fetch(`${url}/v1${path}`, { method, headers: json, body: JSON.stringify(body) }),
  };
}
