import { Client } from "undici";

const PROTOCOL_VERSION = "2025-11-25";
const REPLY_LIMIT_MS = 20_000;

/** One MCP session over Streamable HTTP, with a kept-alive connection for each caller. */
export interface McpClient {
  /** Resolves with the result's first text. Rejects on anything but a successful result under this call's id. */
  call(caller: number, tool: string, args: object, user?: string): Promise<string>;
  close(): Promise<void>;
}

interface Reply {
  status: number;
  session: unknown;
  body: string;
}

/** Read without a schema: the generator shares its cores with what it measures, and every field used is compared. */
interface Message {
  id?: unknown;
  result?: { isError?: unknown; content?: { text?: unknown }[] };
}

function resultOf({ status, body }: Reply, id: number): NonNullable<Message["result"]> {
  const json = body.startsWith("{") ? body : /^data: ?(\{.*)$/m.exec(body)?.[1];
  const message: Message = JSON.parse(json ?? "{}");
  if (status === 200 && message.id === id && message.result && !message.result.isError) return message.result;
  throw new Error(`Request ${id} got HTTP ${status}: ${body.slice(0, 400)}`);
}

export async function connectMcp(url: string, key?: string): Promise<McpClient> {
  const { origin, pathname: path } = new URL(url);
  const connections: Client[] = [];
  const headers = ["content-type", "application/json", "accept", "application/json, text/event-stream"];
  if (key) headers.push("authorization", `Bearer ${key}`);
  let lastId = 0;

  function post(caller: number, message: object, user?: string): Promise<Reply> {
    const connection = (connections[caller] ??= new Client(origin, {
      headersTimeout: REPLY_LIMIT_MS,
      bodyTimeout: REPLY_LIMIT_MS,
    }));
    return new Promise((resolve, reject) => {
      const chunks: Buffer[] = [];
      let status = 0;
      let session: unknown;
      connection.dispatch(
        {
          method: "POST",
          path,
          headers: user ? [...headers, "toolbus-user", user] : headers,
          body: JSON.stringify(message),
        },
        {
          // undici tells this kind of handler from its older one by this method.
          onRequestStart: () => undefined,
          onResponseStart(_controller, code, received) {
            status = code;
            session = received["mcp-session-id"];
          },
          onResponseData: (_controller, chunk) => void chunks.push(chunk),
          onResponseEnd: () => resolve({ status, session, body: Buffer.concat(chunks).toString() }),
          onResponseError: (_controller, error) => reject(error),
        },
      );
    });
  }

  const params = { protocolVersion: PROTOCOL_VERSION, capabilities: {}, clientInfo: { name: "bench", version: "1" } };
  const greeting = await post(0, { jsonrpc: "2.0", id: 0, method: "initialize", params });
  resultOf(greeting, 0);
  headers.push("mcp-protocol-version", PROTOCOL_VERSION);
  if (typeof greeting.session === "string") headers.push("mcp-session-id", greeting.session);
  await post(0, { jsonrpc: "2.0", method: "notifications/initialized" });

  return {
    async call(caller, name, args, user) {
      const id = ++lastId;
      const reply = await post(
        caller,
        { jsonrpc: "2.0", id, method: "tools/call", params: { name, arguments: args } },
        user,
      );
      return String(resultOf(reply, id).content?.[0]?.text);
    },
    async close() {
      await Promise.all(connections.map((connection) => connection.destroy()));
    },
  };
}
