/* The tools with which a model lists and reads the resources of MCP servers. */
import {
  ListResourcesResultSchema,
  ListResourceTemplatesResultSchema,
  ReadResourceResultSchema,
} from "@modelcontextprotocol/sdk/types.js";
import { inBatches } from "@toolbus/bus";
import type { McpClient } from "./mcp-client.ts";
import { isRestarted, outcomeOf, type OwnTool, type ToolOutcome } from "./outcomes.ts";

/** More names than this would make the definitions long. Listing still tells them all. */
const MAX_NAMED_SERVERS = 16;
const SERVERS_AT_ONCE = 8;

export const RESOURCE_TOOL_NAMES = { list: "list_resources", read: "read_resource" };

const invalid = (text: string): ToolOutcome => ({ errorCode: "invalid_arguments", text });

function line(uri: string, about: { name: string; title?: string; mimeType?: string; description?: string }): string {
  return [`- ${uri}`, about.title ?? about.name, about.mimeType, about.description].filter(Boolean).join(" | ");
}

/** A server that cannot be listed is named, with why, and hides no other. */
async function listOne(mcp: McpClient, server: string): Promise<ToolOutcome> {
  const [resources, templates] = await Promise.all([
    mcp.ask(server, { method: "resources/list" }, ListResourcesResultSchema),
    mcp.ask(server, { method: "resources/templates/list" }, ListResourceTemplatesResultSchema),
  ]);
  const lines = [
    ...(resources.result?.resources.map((each) => line(each.uri, each)) ?? []),
    ...(templates.result?.resourceTemplates.map((each) => line(`${each.uriTemplate} (template)`, each)) ?? []),
    ...[resources.failure, templates.failure].flatMap((failure) => failure?.text ?? []),
  ];
  return {
    text: [`Server ${server}:`, ...(lines.length > 0 ? lines : ["It has no resources now."])].join("\n"),
    errorCode: resources.failure?.errorCode,
    restarted: [resources.result, templates.result].some((result) => result && isRestarted(result)),
  };
}

/** They reach only these `servers`. */
export function resourceTools(mcp: McpClient, servers: string[]): OwnTool[] {
  const isNamed = servers.length <= MAX_NAMED_SERVERS;
  const serverProperty = { type: "string", ...(isNamed && { enum: servers }) };
  const wrongServer = invalid(
    isNamed ? `server must be one of: ${servers.join(", ")}.` : "server must be one that the list of resources names.",
  );
  const annotations = { readOnlyHint: true };

  async function list({ server }: Record<string, unknown>): Promise<ToolOutcome> {
    const wanted = servers.filter((name) => !server || name === server);
    if (wanted.length === 0) return wrongServer;
    const lists = await inBatches(wanted, (name) => listOne(mcp, name), SERVERS_AT_ONCE);
    return {
      ...outcomeOf({ content: [{ type: "text", text: lists.map(({ text }) => text).join("\n\n") }] }),
      errorCode: lists.every(({ errorCode }) => errorCode) ? lists[0]?.errorCode : undefined,
      restarted: lists.some(({ restarted }) => restarted),
    };
  }

  async function read({ server: given, uri }: Record<string, unknown>): Promise<ToolOutcome> {
    const server = !given && servers.length === 1 ? servers[0] : servers.find((name) => name === given);
    if (server === undefined) return wrongServer;
    if (typeof uri !== "string" || !uri) return invalid("uri must be a resource's URI.");
    const { result, failure } = await mcp.ask(server, { method: "resources/read", uri }, ReadResourceResultSchema);
    if (!result) return failure;
    const content = result.contents.flatMap((resource) => [
      ...(result.contents.length > 1 ? [{ type: "text", text: `${resource.uri}:` } as const] : []),
      { type: "resource", resource } as const,
    ]);
    const outcome = outcomeOf({ content });
    return { ...outcome, text: outcome.text || "[The resource is empty.]", restarted: isRestarted(result) };
  }

  return [
    {
      name: RESOURCE_TOOL_NAMES.list,
      description:
        "Lists the resources (documents and data) that the servers of your tools have, and their URI templates. Without a server, it lists those of all.",
      inputSchema: { type: "object", properties: { server: serverProperty } },
      annotations,
      call: list,
    },
    {
      name: RESOURCE_TOOL_NAMES.read,
      description: "Reads one resource of a server. Give a listed URI, a filled-in template, or a link from a result.",
      inputSchema: {
        type: "object",
        properties: { server: serverProperty, uri: { type: "string" } },
        required: ["server", "uri"],
      },
      annotations,
      call: read,
    },
  ];
}
