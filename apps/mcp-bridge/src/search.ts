import type { Tool } from "@modelcontextprotocol/server";
import { failure, isOffered, structured, type ToolResult } from "@toolbus/bus";
import { SEARCH_TOOL, searchTools } from "@toolbus/tool-search";
import { z } from "zod";
import type { Bridge } from "./bridge.ts";
import type { Client } from "./request.ts";
import { wellFormed } from "./well-formed.ts";

/** A client lets its model call only what is listed, so what a search finds is called through this. */
export const CALL_TOOL = {
  // Not marked read-only, since it may reach a write. So a client that confirms writes confirms every call.
  name: "call_tool",
  description: `Calls a tool that ${SEARCH_TOOL.name} has found.`,
  inputSchema: {
    type: "object",
    properties: {
      name: { type: "string" },
      arguments: { type: "object", description: "As the tool's inputSchema asks.", additionalProperties: true },
    },
    required: ["name"],
  },
} satisfies Tool;

/** The whole list, for a client that has opted in to search. */
export const SEARCH_TOOLS: Tool[] = [SEARCH_TOOL, CALL_TOOL];

const querySchema = z.object({ query: z.string().trim().min(1) });
const callSchema = z.object({ name: z.string(), arguments: z.record(z.string(), z.unknown()).nullish() });

export const isSearchTool = (name: string): boolean => SEARCH_TOOLS.some((tool) => tool.name === name);

export function allowedTools({ catalogue }: Bridge, { caller }: Client): Tool[] {
  // The cast: workers own their definitions.
  return catalogue.list().flatMap(({ definition }) => (isOffered(caller, definition) ? (definition as Tool) : []));
}

export function search(bridge: Bridge, client: Client, args: unknown): ToolResult {
  const { data } = querySchema.safeParse(args);
  if (!data) return failure("invalid_arguments", `${SEARCH_TOOL.name} needs a query.`);
  const tools = wellFormed(searchTools(allowedTools(bridge, client), data.query));
  return structured({ tools }, tools.length > 0 ? JSON.stringify({ tools }) : "No tool matches. Try other words.");
}

/** The call inside a call to `call_tool`, or else its refusal. */
export function unwrapCall(
  args: unknown,
): { name: string; arguments?: Record<string, unknown> } | { result: ToolResult } {
  const { data } = callSchema.safeParse(args);
  if (data) return { name: data.name, arguments: data.arguments ?? undefined };
  return {
    result: failure("invalid_arguments", `${CALL_TOOL.name} needs a tool's name, and its arguments as an object.`),
  };
}
