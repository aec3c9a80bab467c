/** The parts of an MCP tool that are searched. */
export interface Searchable {
  name: string;
  title?: string;
  description?: string;
  inputSchema: object;
}

/** What is indexed of a tool. `id` is its place in the list. */
export interface Document {
  id: number;
  name: string;
  description: string;
  parameters: string;
}

const MAX_NAME_CHARS = 200;
/** @limit What tool search reads of a description. It reads half as much of the top-level parameters. */
const MAX_DESCRIPTION_CHARS = 1000;
/**
 * It bounds an index's memory, and the time for which building it blocks the process.
 * @limit What tool search reads of all descriptions together. Each tool has an equal share.
 */
const MAX_TOTAL_CHARS = 600_000;

export function documentsOf(tools: readonly Searchable[]): Document[] {
  const maxChars = Math.min(MAX_DESCRIPTION_CHARS, Math.ceil(MAX_TOTAL_CHARS / tools.length));
  return tools.map(({ name, title = "", description = "", inputSchema }, id) => ({
    id,
    name: `${name} ${title}`.slice(0, MAX_NAME_CHARS),
    description: description.slice(0, maxChars),
    parameters: parametersOf(inputSchema, maxChars / 2),
  }));
}

const fieldOf = (value: unknown, name: string): unknown =>
  typeof value === "object" && value !== null ? Reflect.get(value, name) : undefined;

/** The names of the top-level parameters, then their descriptions. A schema may be anything that a server sent. */
function parametersOf(schema: object, maxChars: number): string {
  const properties = Object.entries(fieldOf(schema, "properties") ?? {});
  const texts = [...properties.map(([name]) => name), ...properties.map(([, one]) => fieldOf(one, "description"))];
  let joined = "";
  for (const text of texts) {
    if (typeof text === "string" && joined.length < maxChars) joined += `${text.slice(0, maxChars - joined.length)}\n`;
  }
  return joined;
}
