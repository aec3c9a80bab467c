/* With many tools, a model is offered a search, and from then on the tools that it has found or called. */
import { type BaseMessage, ToolMessage } from "@langchain/core/messages";
import type { Tool } from "@modelcontextprotocol/sdk/types.js";
import { SEARCH_TOOL, searchTools } from "@toolbus/tool-search";
import { z } from "zod";
import { callsIn } from "./history.ts";
import type { OwnTool } from "./outcomes.ts";

const RESULTS = 5;
/** @limit Tools that a thread has found or called, where the model searches. Only the latest stay on offer. */
export const MAX_FOUND_TOOLS = 30;
const MAX_QUERY_CHARS = 1000;
const SUMMARY_CHARS = 120;

const foundSchema = z.object({ tools: z.array(z.string()) });

function summaryOf({ name, description = "" }: Tool): string {
  const words = description.replaceAll(/\s+/g, " ").trim();
  const summary =
    words.length > SUMMARY_CHARS ? `${words.slice(0, SUMMARY_CHARS).replace(/\p{Surrogate}$/u, "")}…` : words;
  return summary ? `- ${name}: ${summary}` : `- ${name}`;
}

/** Its result only names the tools, since their definitions come with the next request. */
export function searchTool(tools: readonly Tool[]): OwnTool {
  return {
    ...SEARCH_TOOL,
    async call({ query }) {
      if (typeof query !== "string" || !query.trim() || query.length > MAX_QUERY_CHARS) {
        const text = `query must say what the tool should do, in at most ${MAX_QUERY_CHARS} characters.`;
        return { errorCode: "invalid_arguments", text };
      }
      const found = searchTools(tools, query, RESULTS);
      if (found.length === 0) return { text: "No tool matches. Try other words, or English ones." };
      const text = ["You can now call these, the best match first:", ...found.map(summaryOf)].join("\n");
      return { text, data: { tools: found.map(({ name }) => name) } };
    },
  };
}

/** Goes in the system prompt. */
export function searchNote(searchName: string, count: number): string {
  return `You have ${count} tools, and see only the last ${MAX_FOUND_TOOLS} that you have found or called. Use ${searchName} \
to find those that a task needs, and before you say that you cannot do something.`;
}

/** The latest that these messages have found or called. They keep the list's order, so that a provider's cache holds. */
export function toolsInUse(messages: BaseMessage[], tools: readonly Tool[], searchName: string): Tool[] {
  const names = messages.flatMap((message) => {
    if (!ToolMessage.isInstance(message)) return callsIn(message).map(({ name }) => name);
    return message.name === searchName ? (foundSchema.safeParse(message.artifact).data?.tools.toReversed() ?? []) : [];
  });
  const live = new Set(tools.map(({ name }) => name));
  const latest = [...new Set(names.filter((name) => live.has(name)).reverse())].slice(0, MAX_FOUND_TOOLS);
  return tools.filter(({ name }) => latest.includes(name));
}
