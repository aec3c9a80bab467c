import { randomUUID } from "node:crypto";
import { EventEmitter, once } from "node:events";
import { defineTool, MAX_PAYLOAD_BYTES } from "@toolbus/bus";
import { afterAll, describe, expect, test } from "vitest";
import { HEADERS, messagesOf, startBridges } from "./bridge.fixture.ts";

const events = new EventEmitter().setMaxListeners(100);
const bridges = await startBridges([
  defineTool({ name: "echo", handler: ({ text }) => String(text) }),
  defineTool({ name: "odd", handler: () => ({ content: [{ type: "text" }] }) }),
  defineTool({
    name: "hold",
    async handler({ tag }, { signal, progress }) {
      signal.addEventListener("abort", () => events.emit(`aborted ${String(tag)}`));
      progress(1);
      events.emit(`started ${String(tag)}`);
      await once(events, `release ${String(tag)}`, { signal });
      return "released";
    },
  }),
]);
afterAll(() => bridges.close());
const [url, otherUrl] = bridges.urls;

function post(body: unknown, { session = "", to = url, signal = new AbortController().signal } = {}) {
  const headers = { ...HEADERS, ...(session && { "mcp-session-id": session }) };
  return fetch(to, { method: "POST", headers, body: JSON.stringify(body), signal });
}
const callOf = (params: object, id: unknown = 1) => ({ jsonrpc: "2.0", id, method: "tools/call", params });
const answerOf = (text: string, id: unknown = 1) => ({
  jsonrpc: "2.0",
  id,
  result: { content: [{ type: "text", text }] },
});
const cancelOf = (requestId: unknown) => ({ jsonrpc: "2.0", method: "notifications/cancelled", params: { requestId } });

async function openSession() {
  const params = { protocolVersion: "2025-11-25", capabilities: {}, clientInfo: { name: "test", version: "1" } };
  const response = await post({ jsonrpc: "2.0", id: 0, method: "initialize", params });
  await response.text();
  return response.headers.get("mcp-session-id") ?? "";
}

// A parameter that the fast path does not know leaves the call to the SDK.
describe.each([
  ["the fast path", {}],
  ["the SDK's path", { more: true }],
])("on %s", (_, extra) => {
  async function hold(options: Parameters<typeof post>[1], id: unknown = 1, _meta?: object) {
    const tag = randomUUID();
    const [started, aborted] = [once(events, `started ${tag}`), once(events, `aborted ${tag}`)];
    const response = post(callOf({ name: "hold", arguments: { tag }, _meta, ...extra }, id), options);
    await started;
    return { response, aborted, release: () => events.emit(`release ${tag}`) };
  }

  test("a client that hangs up aborts the handler", async () => {
    const client = new AbortController();
    const { response, aborted } = await hold({ signal: client.signal });
    client.abort();
    await expect(response.then(messagesOf)).rejects.toThrow("aborted");
    await aborted;
  });

  test("progress arrives while the call runs, and a hang-up after it aborts the handler", async () => {
    const { response, aborted } = await hold({}, 1, { progressToken: "p" });
    const reader = (await response).body?.pipeThrough(new TextDecoderStream()).getReader();
    expect((await reader?.read())?.value).toContain('"progressToken":"p"');
    await reader?.cancel();
    await aborted;
  });

  test("a cancellation through another bridge ends that client's call with that id, and no other", async () => {
    const [session, otherSession] = [await openSession(), await openSession()];
    const target = await hold({ session });
    const others = [await hold({ session: otherSession }), await hold({}), await hold({ session }, "1")];

    expect((await post(cancelOf(1), { to: otherUrl })).status).toBe(202);
    expect((await post(cancelOf(1), { to: otherUrl, session })).status).toBe(202);
    await target.aborted;
    expect(await target.response.then(messagesOf)).toEqual([]);

    for (const call of others) call.release();
    expect(await Promise.all(others.map((call) => call.response.then(messagesOf)))).toEqual(
      [1, 1, "1"].map((id) => [answerOf("released", id)]),
    );
  });

  test("the replica is named only on request", async () => {
    const ask = (wanted: unknown) =>
      post(callOf({ name: "echo", arguments: { text: "a" }, _meta: { "toolbus/replica": wanted }, ...extra }));
    expect(await ask(true).then(messagesOf)).toMatchObject([
      { result: { _meta: { "toolbus/replica": bridges.replica } } },
    ]);
    expect(await ask("true").then(messagesOf)).toEqual([answerOf("a")]);
  });

  test("a result that MCP does not allow is an error", async () => {
    expect(await post(callOf({ name: "odd", ...extra })).then(messagesOf)).toMatchObject([
      { error: { code: -32602, message: expect.stringContaining("Invalid tools/call result: content.0") } },
    ]);
  });

  test("400,000 Chinese characters travel whole", async () => {
    const text = "臺北".repeat(200_000);
    expect(await post(callOf({ name: "echo", arguments: { text }, ...extra })).then(messagesOf)).toEqual([
      answerOf(text),
    ]);
  });
});

test("cancelling one call of a batch leaves the others", async () => {
  const session = await openSession();
  const started = Promise.all([once(events, "started 1"), once(events, "started 2")]);
  const aborted = once(events, "aborted 1");
  const response = post(
    [1, 2].map((tag) => callOf({ name: "hold", arguments: { tag } }, tag)),
    { session },
  );
  await started;
  await post([cancelOf(1)], { session });
  await aborted;
  events.emit("release 2");
  expect(await response.then(messagesOf)).toContainEqual(answerOf("released", 2));
});

test("a session may be ended at any bridge", async () => {
  const headers = { "mcp-session-id": await openSession() };
  expect((await fetch(otherUrl, { method: "DELETE", headers })).status).toBe(204);
  expect((await fetch(otherUrl, { method: "DELETE" })).status).toBe(405);
  expect((await fetch(otherUrl, { headers: { ...headers, accept: "text/html" } })).status).toBe(405);
});

test.each([
  [413, "over the limit", () => "a".repeat(MAX_PAYLOAD_BYTES + 100_000)],
  [400, "64 levels", () => JSON.parse("[".repeat(62) + "]".repeat(62))],
])("a body beyond a limit gets %i: %s", async (status, words, create) => {
  const response = await post(callOf({ name: "echo", arguments: { text: create() } }));
  expect(response.status).toBe(status);
  expect(await messagesOf(response)).toMatchObject([{ error: { message: expect.stringContaining(words) } }]);
});

test("serves metrics, and points other paths to /mcp", async () => {
  await post(callOf({ name: "echo" })).then(messagesOf);
  expect(await (await fetch(new URL("/metrics", url))).text()).toContain('tool="echo"');
  expect(await (await fetch(new URL("/", url))).text()).toContain("/mcp");
});
