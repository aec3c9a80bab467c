import { defineWorker } from "toolbus";

const notes = new Map([["welcome", "Hello."]]);
let worker;

export default defineWorker({
  instructions: "Read a note before you rewrite it.",
  tools: [
    {
      name: "write_note",
      inputSchema: {
        type: "object",
        properties: { name: { type: "string" }, text: { type: "string" } },
        required: ["name", "text"],
      },
      handler({ name, text }) {
        notes.set(name, text);
        worker.resourceUpdated(`note://${encodeURIComponent(name)}`);
        return "Written.";
      },
    },
  ],
  resources: [
    { uri: "notes://index", name: "All notes", read: () => [...notes.keys()].join("\n") },
    {
      uriTemplate: "note://{name}",
      name: "A note",
      mimeType: "text/plain",
      read: ({ name }) => notes.get(name),
      complete: { name: (typed) => [...notes.keys()].filter((name) => name.startsWith(typed)) },
    },
  ],
  prompts: [
    {
      name: "shorten",
      arguments: [{ name: "name", required: true }],
      get: ({ name }) => `Shorten this note:\n${notes.get(name)}`,
    },
  ],
  start: (running) => (worker = running),
});
