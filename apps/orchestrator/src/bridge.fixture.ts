import {
  type CallToolResult,
  createMcpHandler,
  type InputRequiredResult,
  type ReadResourceResult,
  Server,
  type Tool,
} from "@modelcontextprotocol/server";
import { type FakeServer, startFakeServer } from "@toolbus/testkit";

/** A `tools/call` as it was sent. */
interface Call {
  name: string;
  arguments: Record<string, unknown>;
  inputResponses?: Record<string, unknown>;
  requestState?: string;
  _meta: Record<string, unknown>;
}

type Reply = CallToolResult | InputRequiredResult;

export interface Offer {
  /** Read-only, unless their annotations say otherwise. */
  tools: (Partial<Tool> & { name: string; handler?: (call: Call) => Reply | Promise<Reply> })[];
  servers?: { name: string; instructions?: string; tools: string[]; resources: boolean }[];
  /** By the name of their server. */
  resources?: Record<string, ReadResourceResult["contents"]>;
}

export const text = (words: string): CallToolResult => ({ content: [{ type: "text", text: words }] });

/** Speaks as Toolbus's bridge does, in both revisions, through the official SDK. Like the bridge, it offers a session. */
export async function startModernBridge(offer: Offer): Promise<FakeServer & { calls: Call[] }> {
  const calls: Call[] = [];

  function serverFor(params: Call): Server {
    const server = new Server({ name: "toolbus", version: "1" }, { capabilities: { tools: {}, resources: {} } });
    const contents = (): ReadResourceResult["contents"] =>
      offer.resources?.[String(params._meta["toolbus/worker"])] ?? [];
    server.setRequestHandler("tools/list", () => ({
      tools: offer.tools.map(({ handler: _handler, ...tool }) => ({
        inputSchema: { type: "object" as const },
        annotations: { readOnlyHint: true },
        ...tool,
      })),
      _meta: params._meta["toolbus/servers"] ? { "toolbus/servers": offer.servers ?? [] } : {},
    }));
    server.setRequestHandler("tools/call", () => {
      calls.push(params);
      return offer.tools.find(({ name }) => name === params.name)?.handler?.(params) ?? text("Done.");
    });
    server.setRequestHandler("resources/list", () => ({
      resources: contents().map(({ uri, mimeType }) => ({ uri, mimeType, name: uri.split("/").at(-1) ?? "" })),
    }));
    server.setRequestHandler("resources/templates/list", () => ({
      resourceTemplates: [{ name: "by id", uriTemplate: `${String(params._meta["toolbus/worker"])}://{id}` }],
    }));
    server.setRequestHandler("resources/read", (request) => {
      const found = contents().filter(({ uri }) => uri === request.params.uri);
      if (found.length === 0) throw new Error("No such resource.");
      return { contents: found };
    });
    return server;
  }

  const bridge = await startFakeServer(async ({ url, method, headers, body }) => {
    if (url.pathname !== "/mcp") return { body: {} };
    const handler = createMcpHandler(() => serverFor({ _meta: {}, ...JSON.parse(body).params }));
    const sent = Object.entries(headers).map(([name, value]) => [name, String(value)]);
    const response = await handler.fetch(new Request(url, { method, headers: Object.fromEntries(sent), body }));
    const { status } = response;
    return {
      status,
      headers: { ...Object.fromEntries(response.headers), "mcp-session-id": "s" },
      body: await response.text(),
    };
  });
  return { ...bridge, calls };
}
