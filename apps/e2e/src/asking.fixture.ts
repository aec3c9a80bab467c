import type { GeminiReply, GeminiRequest } from "@toolbus/testkit/fakes/gemini";

/** Every kind of field that MCP's form elicitation has. */
export const BOOKING = {
  message: "Who is coming?\n<b>Not bold</b>, **nor this**",
  requestedSchema: {
    type: "object",
    properties: {
      name: { type: "string", title: "Name", description: "As on your passport.", minLength: 2, pattern: "^[^0-9]*$" },
      email: { type: "string", title: "Email", format: "email" },
      site: { type: "string", format: "uri" },
      day: { type: "string", title: "Day", format: "date" },
      arrival: { type: "string", title: "Arrival", format: "date-time", default: "2030-01-31T18:00:00Z" },
      guests: { type: "integer", title: "Guests", minimum: 1, maximum: 8, default: 2 },
      budget: { type: "number", title: "Budget" },
      outside: { type: "boolean", title: "Sit outside", description: "If it is dry.", default: true },
      menu: { type: "string", title: "Menu", enum: ["m", "v"], enumNames: ["Meat", "Vegetarian"] },
      room: { type: "string", title: "Room", oneOf: [{ const: "a", title: "Hall" }], default: "a" },
      extras: {
        type: "array",
        title: "Extras",
        maxItems: 2,
        default: ["c"],
        items: { anyOf: ["Cake", "Flowers", "Music"].map((title) => ({ const: title[0]?.toLowerCase(), title })) },
      },
    },
    required: ["name", "guests", "menu"],
  },
};

/** Tools that ask, and return the replies that they got as JSON. Only `pay` writes. */
export const ASKING_TOOLS = `
const form = (message, properties) => ({ message, requestedSchema: { type: "object", properties, required: Object.keys(properties) } });
const code = { code: { type: "string", title: "Code" } };
const asking = (name, questions, readOnlyHint = true) => ({
  name,
  inputSchema: { type: "object" },
  annotations: { readOnlyHint },
  async handler(_, { elicit }) {
    const replies = [];
    for (const question of questions) replies.push(await elicit(question));
    return JSON.stringify(replies);
  },
});
export default [
  asking("book", [${JSON.stringify(BOOKING)}]),
  asking("sure", [form("Go on?\\u001b[2J", {})]),
  asking("twice", [form("The first code?", code), form("The second code?", code)]),
  asking("pay", [form("The bank's code?", code)], false),
  {
    name: "both",
    handler: async (_, { elicit }) => JSON.stringify(await Promise.all(["Left?", "Right?"].map((text) => elicit(form(text, code))))),
  },
  { name: "echo", inputSchema: { type: "object" }, handler: (args) => JSON.stringify(args) },
];`;

/** A model that calls the tools which the question names, in one turn, and then says that it is done. */
export function callNamedTools({ contents }: GeminiRequest): GeminiReply {
  const question = contents.at(-1)?.parts[0]?.text;
  return question ? { calls: question.split(" ").map((name) => ({ name, args: {} })) } : { text: "All done." };
}

export const accepted = (content: object): object => ({ action: "accept", content });
