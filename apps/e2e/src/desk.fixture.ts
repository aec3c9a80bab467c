const TOOLS = `
const read = { readOnlyHint: true };
const inputSchema = { type: "object", properties: { id: { type: "string" } } };
const PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
export default [
  { name: "ticket_get", inputSchema, annotations: read, handler: ({ id }) => id + " is open." },
  { name: "ticket_close", inputSchema, handler: ({ id }) => "Closed " + id + "." },
  { name: "ticket_photo", annotations: read, handler: () => ({ content: [{ type: "image", mimeType: "image/png", data: PNG }] }) },
  { name: "ticket_owner", annotations: read, handler: (_args, context) => context.call("staff_find", {}) },
  { name: "ticket_break", annotations: read, handler() { throw new Error("The database is down."); } },
  { name: "hang", annotations: read, handler() { console.log("Hanging."); for (;;); } },
  { name: "env", annotations: read, handler: () => ({ structuredContent: { ...process.env } }) },
];`;

/** It holds its spans back, as a busy process would, so they come after all the others of a run. */
const STAFF = `
import http from "node:http";
const { write, end } = http.ClientRequest.prototype;
Object.assign(http.ClientRequest.prototype, {
  write(...args) { setTimeout(() => write.apply(this, args), 700); return true; },
  end(...args) { setTimeout(() => end.apply(this, args), 750); return this; },
});
export default [{ name: "staff_find", annotations: { readOnlyHint: true }, handler: () => "Ann" }];`;

const PROJECT = `
workers:
  desk: { module: ./desk.mjs }
  staff: { module: ./staff.mjs }
assistants:
  - { name: helpdesk, prompt: Help with tickets., tools: ["ticket*"], model: "google:real" }
  - { name: mute, prompt: Say little., tools: [] }
`;

/** A user's project, by file name. */
export const DESK: Record<string, string> = { "toolbus.yaml": PROJECT, "desk.mjs": TOOLS, "staff.mjs": STAFF };
