// The other end is the binary of this same build, so its replies are taken at their types.
import type { RunEvent } from "@toolbus/agent-client";
import { parseJson } from "@toolbus/runtime/json";
import type { ToolResult } from "./api.d.ts";

/** One wait's way to the stack. Every request ends with that wait. */
export interface Client {
  signal: AbortSignal;
  /** A route under `/v1`. With a body it is a POST. Rejects with the words of a refusal. */
  json<T>(path: string, body?: object): Promise<T>;
  /** The same for a run's events, up to its next pause or its end. */
  events(path: string, body?: object): Promise<{ id: number; event: RunEvent }[]>;
  /** Rejects with the words of a JSON-RPC error. */
  call(params: { name: string; arguments?: object; _meta?: object }): Promise<ToolResult>;
}

/** Runs `work` under the stack's deadline. `what` names it in a failure. */
export type Wait = <T>(what: string, work: (client: Client) => Promise<T>) => Promise<T>;

/** The stack answered, and said no. */
export class Refusal extends Error {}

interface Refused {
  error?: { message: string };
}

interface RpcReply extends Refused {
  result?: Omit<ToolResult, "text" | "isError"> & { isError?: boolean };
}

/** Toolbus writes each event's data on one line. */
function eventsIn(stream: string): { id: number; data: unknown }[] {
  return stream.split("\n\n").flatMap((block) => {
    const field = (name: string): string | undefined =>
      block
        .split("\n")
        .find((line) => line.startsWith(`${name}:`))
        ?.slice(name.length + 1)
        .trim();
    const data = field("data");
    return data ? { id: Number(field("id")), data: parseJson(data) } : [];
  });
}

export function clientOf({ url, mcpUrl }: { url: string; mcpUrl: string }, signal: AbortSignal): Client {
  async function send(to: string, body?: object): Promise<string> {
    const response = await fetch(to, {
      headers: { "content-type": "application/json", accept: "application/json, text/event-stream" },
      ...(body && { method: "POST", body: JSON.stringify(body) }),
      signal,
    });
    const text = await response.text();
    if (response.ok) return text;
    const said = text.startsWith("{") ? (JSON.parse(text) as Refused).error?.message : text;
    throw new Refusal(said || `HTTP ${response.status}`);
  }

  return {
    signal,
    json: async <T>(path: string, body?: object) => parseJson(await send(`${url}/v1${path}`, body)) as T,
    events: async (path, body) =>
      eventsIn(await send(`${url}/v1${path}`, body)).map(({ id, data }) => ({ id, event: data as RunEvent })),
    async call(params) {
      const body = await send(mcpUrl, { jsonrpc: "2.0", id: 1, method: "tools/call", params });
      const { result, error } = (
        body.startsWith("{") ? parseJson(body) : (eventsIn(body).at(-1)?.data ?? {})
      ) as RpcReply;
      if (!result) throw new Refusal(error?.message ?? `The call to ${params.name} got no result.`);
      const text = result.content.flatMap((part) => (part.type === "text" ? String(part.text) : [])).join("\n");
      return { ...result, text, isError: result.isError ?? false };
    },
  };
}
