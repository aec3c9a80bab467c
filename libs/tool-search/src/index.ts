import MiniSearch from "minisearch";

/** The parts of an MCP tool that are searched. */
export interface Searchable {
  name: string;
  title?: string;
  description?: string;
  inputSchema: object;
}

/** The tool with which a model searches. */
export const SEARCH_TOOL = {
  name: "search_tools",
  description: "Finds tools for a task.",
  inputSchema: { type: "object" as const, properties: { query: { type: "string" } }, required: ["query"] },
  annotations: { readOnlyHint: true },
};

/** The tools that best fit `query`, best first. */
export function searchTools<T extends Searchable>(tools: readonly T[], query: string, limit = 5): T[] {
  const index = new MiniSearch<T>({ idField: "name", fields: ["name", "title", "description"] });
  index.addAll(tools);
  return index
    .search(query)
    .slice(0, limit)
    .flatMap(({ id }) => tools.filter(({ name }) => name === id));
}
