import { createMachine } from "@toolbus/testkit";
import fc from "fast-check";
import { afterAll, expect, it } from "vitest";
import { readConfig } from "./config.ts";

const machine = createMachine();
afterAll(() => machine.close());

const read = (content, variables = {}) => readConfig(machine.write("mcp.json", content), variables);
const file = (entry) => JSON.stringify({ mcpServers: { notes: entry } });
const ENTRY = { command: "node", args: ["筆記.js", "https://example.test/*a*/"] };

it.each([
  ["a byte order mark", `\ufeff${file(ENTRY)}`],
  ["UTF-16", Buffer.from(`\ufeff${file(ENTRY)}`, "utf16le")],
  ["big-endian UTF-16", Buffer.from(`\ufeff${file(ENTRY)}`, "utf16le").swap16()],
  ["comments and trailing commas", `// mine\r\n{"mcpServers": {/* one */ "notes": ${JSON.stringify(ENTRY)},},}`],
  ["VS Code's servers", JSON.stringify({ servers: { notes: { type: "stdio", ...ENTRY } }, inputs: [] })],
  ["VS Code's settings", JSON.stringify({ mcp: { servers: { notes: ENTRY } } })],
])("reads a file with %s", (_, content) => {
  expect(read(content).servers).toEqual([{ key: "notes", ...ENTRY, env: {} }]);
});

it("keeps any argument as it is written", () => {
  const args = fc.array(fc.string({ unit: "grapheme" }).filter((text) => !text.includes("${")));
  fc.assert(
    fc.property(args, (given) => {
      expect(read(file({ command: "a", args: given })).servers[0].args).toEqual(given);
    }),
    { seed: 6 },
  );
});

it("skips a disabled entry with a note", () => {
  expect(read(JSON.stringify({ mcpServers: { off: { disabled: true }, notes: { command: "node" } } }))).toMatchObject({
    servers: [{ key: "notes" }],
    notes: [expect.stringMatching(/"off".*disabled/)],
  });
});

it.each(["url", "serverUrl", "httpUrl"])("reads a remote server's %s and headers", (field) => {
  const far = { type: "http", [field]: "https://example.test/mcp", headers: { "X-Key": "${KEY:-k}" }, stateful: true };
  expect(read(JSON.stringify({ servers: { far } })).servers).toEqual([
    { key: "far", url: "https://example.test/mcp", headers: { "X-Key": "k" }, stateful: true },
  ]);
});

it.each([
  [{ url: "example.test/mcp" }, "must begin with http"],
  [{ url: "https://me:secret@example.test" }, "in an Authorization header"],
  [{ url: "https://example.test", headers: { a: "secret\nb: c" } }, "one line"],
])("refuses the address %j without repeating it", (far, reason) => {
  const reading = () => read(JSON.stringify({ servers: { far } }));
  expect(reading).toThrow(reason);
  expect(reading).not.toThrow("secret");
});

it("fills in variables, and finds paths from the file's folder", () => {
  machine.write("saved.env", "SAVED=1\n");
  const env = { PORT: 80, KEY: "${env:TOKEN}", MODE: "${MODE:-fast}", GONE: null };
  const entry = { command: "a", args: ["${workspaceFolder}", "${SHELLS_OWN}"], env, envFile: "saved.env", cwd: "sub" };
  const [server] = read(file(entry), { TOKEN: "t" }).servers;
  expect(server).toMatchObject({ args: [machine.folder, "${SHELLS_OWN}"], cwd: `${machine.folder}/sub` });
  expect(server.env).toEqual({ SAVED: "1", PORT: "80", KEY: "t", MODE: "fast" });
});

it.each([
  ['{\n"mcpServers": {"a": {"command": "C:\\Users"}}}', /invalid escape character on line 2/],
  ["", /no server to start. It needs/],
  [file({ disabled: true }), /no server to start.*disabled/],
  [file({ args: [] }), /"notes" is wrong: command: must name a program/],
  [file({ command: "a", args: "b" }), /args: must be a list/],
  [file({ command: "a", args: ["${env:TOKEN}"] }), /TOKEN is not set/],
  [file({ command: "a", args: ["${input:key}"] }), /asks an editor/],
])("names what is wrong with %j", (content, message) => {
  expect(() => read(content)).toThrow(message);
});
