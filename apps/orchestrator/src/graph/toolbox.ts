import type { BaseMessage } from "@langchain/core/messages";
import type { Tool } from "@modelcontextprotocol/sdk/types.js";
import { SEARCH_TOOL } from "@toolbus/tool-search";
import type { Model } from "../models/model.ts";
import { callsIn } from "./history.ts";
import { instructionsOf } from "./instructions.ts";
import type { McpClient } from "./mcp-client.ts";
import type { OwnTool } from "./outcomes.ts";
import { RESOURCE_TOOL_NAMES, resourceTools } from "./resources.ts";
import { searchNote, searchTool, toolsInUse } from "./search.ts";

/** All that a model can call in one invocation: the servers' tools, and the orchestrator's own. */
export interface Toolbox extends Pick<McpClient, "effectOf" | "call"> {
  /** The tools of a request with these messages, and the paragraphs about them for its system prompt. */
  offer(messages: BaseMessage[]): { tools: Tool[]; notes: string[] };
}

interface ToolboxOptions {
  model: Model;
  /** With more tools than this, the model searches. */
  threshold: number;
  /** The assistant has no list of tools, so it has the servers without any too. */
  hasEveryServer: boolean;
}

/** Goes before an own tool's name, as often as a real tool has that name. */
export const PREFIX = "toolbus_";
const OWN_NAME = new RegExp(`^(${PREFIX})*(${[SEARCH_TOOL.name, ...Object.values(RESOURCE_TOOL_NAMES)].join("|")})$`);

export const mayBeOwnTool = (name: string): boolean => OWN_NAME.test(name);
export const isSearchName = (name: string): boolean => mayBeOwnTool(name) && name.endsWith(SEARCH_TOOL.name);

/** The agent does not speak MCP's tasks. */
export const isCallable = (tool: Tool): boolean => tool.execution?.taskSupport !== "required";

/** The `rules` model is code, which knows its tools by name. */
const readsDefinitions = (model: Model): boolean => model.name !== "rules";

export const mustSearch = (model: Model, tools: readonly Tool[], threshold: number): boolean =>
  readsDefinitions(model) && tools.length > threshold;

export function createToolbox(mcp: McpClient, { model, threshold, hasEveryServer }: ToolboxOptions): Toolbox {
  const tools = mcp.tools.filter(isCallable);
  const names = new Set(tools.map(({ name }) => name));
  const servers = mcp.servers.filter((server) => hasEveryServer || server.tools.some((name) => names.has(name)));
  const withResources = servers.flatMap(({ name, resources }) => (resources && readsDefinitions(model) ? name : []));

  const renamed = (tool: OwnTool): OwnTool =>
    mcp.isTaken(tool.name) ? renamed({ ...tool, name: PREFIX + tool.name }) : tool;
  const search = mustSearch(model, tools, threshold) ? renamed(searchTool(tools)) : undefined;
  const readers = withResources.length > 0 ? resourceTools(mcp, withResources).map(renamed) : [];
  const own = search ? [search, ...readers] : readers;
  const ownDefinitions = own.map(({ call: _call, ...definition }) => definition);

  return {
    offer(messages) {
      if (!search) return { tools: [...tools, ...ownDefinitions], notes: instructionsOf(servers, tools) };
      // A server's instructions come with the first of its tools or resources, or those of many would fill the request.
      const inUse = toolsInUse(messages, tools, search.name);
      const reads = messages.flatMap(callsIn).filter((call) => readers.some(({ name }) => name === call.name));
      const met = servers.filter(
        (server) =>
          inUse.some(({ name }) => server.tools.includes(name)) ||
          reads.some(({ args }) => args.server === server.name),
      );
      const notes = [searchNote(search.name, tools.length), ...instructionsOf(met, inUse)];
      return { tools: [...ownDefinitions, ...inUse], notes };
    },
    effectOf: (name) => (names.has(name) ? mcp.effectOf(name) : "none"),
    async call(name, args, continuation) {
      if (names.has(name)) return mcp.call(name, args, continuation);
      const tool = own.find((each) => each.name === name);
      if (tool) return tool.call(args);
      const hint = search
        ? `Find the right one with ${search.name}.`
        : `The tools are: ${[...names, ...own.map((each) => each.name)].join(", ") || "none"}.`;
      return { errorCode: "unknown_tool", text: `There is no tool named ${name}. ${hint}` };
    },
  };
}
