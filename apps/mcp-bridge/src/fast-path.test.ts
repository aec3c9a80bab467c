import { createMcpHandler } from "@modelcontextprotocol/server";
import { openUsage } from "@toolbus/access";
import { defineTool, ToolError } from "@toolbus/bus";
import { afterAll, expect, test } from "vitest";
import { HEADERS, messagesOf, startBridges } from "./bridge.fixture.ts";
import { readPlainCall } from "./fast-path.ts";
import { acceptAnything, dropNulls } from "./leniency.ts";
import { openRequestStates } from "./request-state.ts";
import { createServer } from "./server.ts";
import fc from "fast-check";

const bridges = await startBridges([
  defineTool({ name: "echo", handler: (args) => JSON.stringify(args) }),
  defineTool({ name: "give", handler: (args) => ({ content: [], ...args }) }),
  defineTool({ name: "fail", handler: () => Promise.reject(new ToolError("not_found", "No such order.")) }),
  defineTool({
    name: "talk",
    handler(_, { progress, log }) {
      progress(1, 2, "一半");
      log("debug", { step: 1 });
      log("error", "two\nlines");
      return "done";
    },
  }),
]);
afterAll(() => usage.close().then(() => bridges.close()));

const catalogue = await bridges.context.bus.catalogue();
const usage = openUsage(bridges.context);
const bridge = { ...bridges.context, catalogue, states: openRequestStates(bridges.context.bus), usage };
const connection = { capabilities: () => undefined, wantsLog: () => true };
const sdk = createMcpHandler(() => createServer(bridge, { transport: "tcp" }, connection));

const MCP = "io.modelcontextprotocol/";
const MODERN = "2026-07-28";
const VERSIONS = [undefined, "2025-03-26", "2025-06-18", "2025-11-25", MODERN];

function callOf(version: string | undefined, name: string, args?: object, meta?: object) {
  const headers: Record<string, string> = { ...HEADERS, ...(version && { "mcp-protocol-version": version }) };
  const envelope = version === MODERN && {
    [`${MCP}protocolVersion`]: version,
    [`${MCP}clientCapabilities`]: {},
    [`${MCP}clientInfo`]: { name: "test", version: "1" },
  };
  if (envelope) Object.assign(headers, { "mcp-method": "tools/call", "mcp-name": name });
  const params = { name, arguments: args, _meta: envelope ? { ...envelope, ...meta } : meta };
  return { headers, body: { jsonrpc: "2.0", id: 1, method: "tools/call", params } };
}

/** The SDK is given the request as the bridge tidies it, which a test of its own covers. */
function tidied({ headers, body }) {
  const tidy = { method: "POST", headers: { ...headers }, body };
  acceptAnything(tidy.headers);
  try {
    const value = JSON.parse(body.toString());
    dropNulls(value);
    return { ...tidy, body: Buffer.from(JSON.stringify(value)) };
  } catch {
    return tidy;
  }
}

async function expectSameAnswer(headers: Record<string, string>, text: string) {
  const init = { method: "POST", headers, body: Buffer.from(text) };
  const [ours, theirs] = await Promise.all([
    fetch(bridges.urls[0], init),
    sdk.fetch(new Request(bridges.urls[0], tidied(init))),
  ]);
  expect([ours.status, await messagesOf(ours)]).toEqual([theirs.status, await messagesOf(theirs)]);
}

const text = { type: "text", text: "hi" };
const CALLS: [string, string, object?, object?][] = [
  ["no arguments", "echo"],
  ["text in any script", "echo", { text: "臺北 😀\n\u2028", nested: [{ a: null }] }],
  ["keys that objects inherit", "echo", JSON.parse('{"__proto__":{"a":1},"constructor":1,"toString":2}')],
  ["an unknown tool", "missing"],
  ["a failed call", "fail"],
  ["logs", "talk"],
  ["progress", "talk", {}, { progressToken: 0 }],
  ["a request for the replica", "echo", {}, { "toolbus/replica": true }],
  ["a trace", "echo", {}, { traceparent: `00-${"a".repeat(32)}-${"b".repeat(16)}-01` }],
  ["structured content", "give", { content: [text], structuredContent: { a: 1 }, _meta: { b: 2 } }],
  ["an image", "give", { content: [{ type: "image", data: "aGk=", mimeType: "image/png" }] }],
  ["an image that is not Base64", "give", { content: [{ type: "image", data: "!", mimeType: "image/png" }] }],
  ["a resource", "give", { content: [{ type: "resource", resource: { uri: "a:b", text: "hi" } }] }],
  ["a link", "give", { content: [{ type: "resource_link", uri: "a:b", name: "b", size: 1 }] }],
  ["annotations", "give", { content: [{ ...text, annotations: { priority: 1 } }] }],
  ["wrong annotations", "give", { content: [{ ...text, annotations: { priority: 9 } }] }],
  ["an unknown block", "give", { content: [{ type: "smell" }] }],
  ["a text block without text", "give", { content: [{ type: "text", text: 1 }] }],
  ["unknown fields in a result", "give", { content: [{ ...text, more: 1 }], more: 2 }],
  ["a result type", "give", { content: [text], resultType: "input_required" }],
  ["a worker's own server info", "give", { _meta: { [`${MCP}serverInfo`]: { name: "w", version: "1" } } }],
  ["wrong server info", "give", { _meta: { [`${MCP}serverInfo`]: 1 } }],
  ["a wrong progress token in a result", "give", { _meta: { progressToken: {} } }],
];

test.each(CALLS)("the fast path answers as the SDK does: %s", async (_, name, args, meta) => {
  for (const version of VERSIONS) {
    const { headers, body } = callOf(version, name, args, meta);
    expect(readPlainCall(headers, body)).toBeDefined();
    await expectSameAnswer(headers, JSON.stringify(body));
  }
});

test.each(["", "{", "null", "[]", "1", '{"jsonrpc":"2.0"}'])("the body %j is refused as by the SDK", async (body) => {
  for (const headers of [HEADERS, { ...HEADERS, accept: "*/*" }, { ...HEADERS, "content-type": "text/plain" }]) {
    await expectSameAnswer(headers, body);
  }
});

const HEADER_VALUES = {
  accept: ["*/*", "application/json", "text/event-stream", "text/event-stream;q=1,application/json"],
  "content-type": [undefined, "text/plain", "Application/JSON; charset=utf-8", "text/plain; a=application/json"],
  "mcp-protocol-version": [...VERSIONS, "2024-11-05", "2099-01-01", "1", ""],
  "mcp-method": [undefined, "tools/call", "tools/list", ""],
  "mcp-name": [undefined, "echo", "talk", "=?base64?ZWNobw==?=", "=?base64?!?="],
  "mcp-session-id": ["a", ""],
};
const PATHS = [
  ...["jsonrpc", "id", "method", "params", "result", "more"].map((key) => [key]),
  ...["name", "arguments", "_meta", "task", "requestState", "inputResponses", "more"].map((key) => ["params", key]),
  ...["progressToken", "traceparent", "toolbus/replica", "more"].map((key) => ["params", "_meta", key]),
  ...["protocolVersion", "clientCapabilities", "clientInfo", "logLevel", "related-task"].map((key) => [
    "params",
    "_meta",
    MCP + key,
  ]),
];
const VALUES = [undefined, null, true, 0, -1, 1.5, 2 ** 53, "", "echo", "error", MODERN, [], {}, { roots: 1 }];

function withValue(target: unknown, [key, ...rest]: string[], value: unknown): unknown {
  if (key === undefined) return value;
  const fields: Record<string, unknown> = typeof target === "object" ? { ...target } : {};
  return { ...fields, [key]: withValue(fields[key], rest, value) };
}

test("mutated calls are answered as the SDK answers them, on either path", async () => {
  const mutations = fc.record({
    version: fc.constantFrom(undefined, "2025-11-25", MODERN, MODERN),
    name: fc.constantFrom("echo", "talk"),
    header: fc.option(
      fc.constantFrom(...Object.entries(HEADER_VALUES).flatMap(([key, all]) => all.map((value) => ({ key, value })))),
      { freq: 2 },
    ),
    fields: fc.array(fc.tuple(fc.constantFrom(...PATHS), fc.constantFrom<unknown>(...VALUES)), { maxLength: 2 }),
  });
  const taken = { fast: 0, sdk: 0 };
  const property = fc.asyncProperty(mutations, async ({ version, name, header, fields }) => {
    const { headers, body } = callOf(version, name, { a: 1 });
    if (header?.value !== undefined) headers[header.key] = header.value;
    else if (header) delete headers[header.key];
    const sent = JSON.stringify(fields.reduce<unknown>((all, [path, value]) => withValue(all, path, value), body));
    taken[readPlainCall(headers, JSON.parse(sent)) ? "fast" : "sdk"]++;
    await expectSameAnswer(headers, sent);
  });
  await fc.assert(property, { seed: 5, numRuns: 800 });
  expect(Math.min(taken.fast, taken.sdk)).toBeGreaterThan(200);
});
