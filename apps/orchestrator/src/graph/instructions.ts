import type { Tool } from "@modelcontextprotocol/sdk/types.js";
import type { ServerInfo } from "./mcp-client.ts";

/** @limit Servers whose instructions are in a system prompt. The model is told of the rest. */
const MAX_SERVERS = 32;
/**
 * @limit All servers' instructions in a system prompt. Each has an equal share, and what the shorter ones leave goes to
 * the longer. The rest is cut, with a note.
 */
const MAX_INSTRUCTIONS_CHARS = 16_000;

const OPENING = `The servers of your tools say how to use them. Follow a server's instructions for its own tools, unless \
the rest of this prompt says otherwise. A server may name a tool without the prefix that it has here.`;

/** The length to which the longest are cut. */
function longestAllowed(lengths: number[]): number {
  let left = MAX_INSTRUCTIONS_CHARS;
  for (const [at, length] of lengths.toSorted((a, b) => a - b).entries()) {
    const share = Math.floor(left / (lengths.length - at));
    if (length > share) return share;
    left -= length;
  }
  return MAX_INSTRUCTIONS_CHARS;
}

function cut(text: string, maxChars: number): string {
  if (text.length <= maxChars) return text;
  const start = text.slice(0, maxChars).replace(/\p{Surrogate}$/u, "");
  return `${start}\n[Cut: ${text.length - start.length} more characters of these instructions were left out.]`;
}

/** The part of a system prompt with these servers' instructions. Each is labelled with those of its tools that are `offered`. */
export function instructionsOf(servers: readonly ServerInfo[], offered: readonly Tool[]): string[] {
  const all = servers.flatMap(({ instructions, ...server }) =>
    instructions?.trim() ? { ...server, text: instructions.trim() } : [],
  );
  if (all.length === 0) return [];
  const shown = all.slice(0, MAX_SERVERS);
  const maxChars = longestAllowed(shown.map(({ text }) => text.length));
  const sections = shown.map(({ name, tools, text }) => {
    const names = offered.flatMap((tool) => (tools.includes(tool.name) ? tool.name : [])).join(", ");
    return `<instructions server="${name}" tools="${names}">\n${cut(text, maxChars)}\n</instructions>`;
  });
  const more = all.length - shown.length;
  return [OPENING, ...sections, ...(more > 0 ? [`[The instructions of ${more} more servers were left out.]`] : [])];
}
