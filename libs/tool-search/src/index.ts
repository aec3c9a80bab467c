export type { Searchable } from "./documents.ts";
export { searchTools } from "./search.ts";

/** The tool with which a model searches. The search matches words, so synonyms and translation are the model's part. */
export const SEARCH_TOOL = {
  name: "search_tools",
  description:
    "Finds more tools. It matches words and does not translate, so do not pass the user's sentence: give a few " +
    "keywords for the action and its object, as a tool's description would word them, in English and also in the " +
    "user's language or Chinese. Name the service if you know it, and leave out values such as names, dates and ids. " +
    "Search for one task at a time. If no result fits, search again with other words before you say that there is no tool.",
  inputSchema: {
    type: "object" as const,
    properties: {
      query: { type: "string", description: 'Keywords, such as "rename branch 重命名分支", or a tool\'s exact name.' },
    },
    required: ["query"],
  },
  annotations: { readOnlyHint: true },
};
