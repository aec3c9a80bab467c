import type { Tool } from "@modelcontextprotocol/server";
import { workerViews } from "@toolbus/bus";
import type { Bridge } from "./bridge.ts";
import type { Client } from "./request.ts";
import { allowedTools, SEARCH_TOOLS } from "./search.ts";
import { wellFormed } from "./well-formed.ts";

/** Asks for each worker's instructions and tools beside the list, which saves the agent a handshake. */
const SERVERS_KEY = "toolbus/servers";

export interface ListRequest {
  params?: { _meta?: Record<string, unknown> };
}

export function listTools(
  bridge: Bridge,
  client: Client,
  { params }: ListRequest,
): { tools: Tool[]; _meta?: Record<string, unknown> } {
  const tools = client.searches ? SEARCH_TOOLS : allowedTools(bridge, client).map(wellFormed);
  if (params?._meta?.[SERVERS_KEY] !== true) return { tools };
  return { tools, _meta: { [SERVERS_KEY]: wellFormed(workerViews(bridge.catalogue, client.caller)) } };
}

/** One worker's as they are, and those of several each under a heading that says which tools they are about. */
export function instructionsFor({ catalogue }: Bridge, { caller }: Client): string | undefined {
  const views = workerViews(catalogue, caller).filter(({ instructions }) => instructions);
  const headed = views.map(({ name, tools, instructions }) => {
    const about = tools.length > 0 ? `Its tools: ${tools.join(", ")}.\n\n` : "";
    return `# The server ${name}\n\n${about}${instructions}`;
  });
  return wellFormed(views.length > 1 ? headed.join("\n\n") : views[0]?.instructions);
}
