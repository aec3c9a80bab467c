import { request } from "node:http";
import { createMachine, startNats } from "@toolbus/testkit";
import { afterAll, beforeAll, describe, expect, it } from "vitest";

const PAGE = "http://localhost:5173";
const TOOLS = `export default [{ name: "count", handler(_, { progress }) { progress(1); return "one"; } }];`;

const rpc = (method, params) => ({ jsonrpc: "2.0", id: 1, method, params });
const call = (more) => rpc("tools/call", { name: "count", arguments: {}, ...more });
const run = () => ({ threadId: crypto.randomUUID(), runId: "r", messages: [{ role: "user", content: "Hello" }] });
const chat = (stream) => ({ model: "default", stream, messages: [{ role: "user", content: "Hello" }] });
const INITIALIZE = rpc("initialize", {
  protocolVersion: "2025-11-25",
  capabilities: {},
  clientInfo: { name: "page", version: "1" },
});

const keys = {};
let nats, machine, urls;

beforeAll(async () => {
  nats = await startNats();
  machine = createMachine({ NATS_URL: nats.url, TOOLBUS_ALLOWED_HOSTS: `${PAGE},app.example` });
  await machine.serve(["worker", machine.write("tools.mjs", TOOLS)]);
  const { url, mcpUrl } = await machine.up(["--sample"]);
  urls = { bridge: mcpUrl, orchestrator: `${url}/v1/agents/default`, openAi: `${url}/v1/chat/completions` };
  const grants = { all: [], other: ["--tools", "get_weather"], one: ["--rate", "1/min"] };
  for (const [name, flags] of Object.entries(grants)) {
    keys[name] = (await machine.run(["keys", "create", name, ...flags])).stdout.trim();
  }
});
afterAll(async () => {
  await machine?.close();
  await nats?.close();
});

/** Resolves with the response's head, and hangs up. */
function send(service, { method = "POST", key, body, ...more }) {
  const headers = {
    accept: "application/json, text/event-stream",
    "content-type": "application/json",
    ...(key && { authorization: `Bearer ${keys[key] ?? key}` }),
    ...more,
  };
  return new Promise((resolve, reject) => {
    const sent = request(urls[service], { method, headers }, (response) => {
      resolve({ status: response.statusCode, headers: response.headers });
      response.destroy();
    });
    sent.on("error", reject).end(body && JSON.stringify(body));
  });
}

const preflight = (service, origin, more) =>
  send(service, { method: "OPTIONS", origin, "access-control-request-method": "POST", ...more });
const corsOf = ({ headers }) => Object.keys(headers).filter((name) => name.startsWith("access-control-"));

function expectReadable({ status, headers }, expected) {
  expect([status, headers["access-control-allow-origin"], headers.vary]).toEqual([expected, PAGE, "Origin"]);
  expect(headers["access-control-expose-headers"].split(", ")).toEqual(
    expect.arrayContaining(["mcp-session-id", "mcp-protocol-version", "www-authenticate", "retry-after"]),
  );
}

describe.each([
  ["bridge", call],
  ["orchestrator", run],
])("at the %s", (service, body) => {
  it.each([PAGE, "https://app.example:8443"])("the preflight of %s needs no key", async (origin) => {
    const wanted = "authorization,content-type,last-event-id,mcp-param-region,x-stainless-lang";
    const { status, headers } = await preflight(service, origin, { "access-control-request-headers": wanted });
    expect(status).toBe(204);
    expect(headers).toMatchObject({
      "access-control-allow-origin": origin,
      "access-control-allow-headers": wanted,
      "access-control-allow-methods": "GET, POST, DELETE",
    });
    expect(headers["access-control-allow-credentials"]).toBeUndefined();
  });

  it("a named page can read a refusal", async () => {
    expectReadable(await send(service, { origin: PAGE, body: body() }), 401);
    expectReadable(await send(service, { origin: PAGE, key: "wrong", body: body() }), 401);
    expectReadable(await send(service, { origin: PAGE, key: "all", host: "other.example", body: body() }), 403);
  });

  it.each([
    ["http://localhost:3000", 200],
    ["http://127.0.0.1:5173", 200],
    ["https://localhost:5173", 200],
    ["https://other.example", 403],
    ["null", 403],
  ])("%s gets no CORS, and its request %i as before", async (origin, status) => {
    const [asked, sent] = [await preflight(service, origin), await send(service, { origin, key: "all", body: body() })];
    expect([...corsOf(asked), ...corsOf(sent)]).toEqual([]);
    expect([sent.status, sent.headers.vary]).toEqual([status, "Origin"]);
  });

  it("a request with no Origin gets no more headers", async () => {
    const response = await send(service, { key: "all", body: body() });
    expect([response.status, response.headers.vary, ...corsOf(response)]).toEqual([200, undefined]);
  });
});

it.each([
  ["a plain call", "bridge", { body: call() }, "application/json"],
  ["a call with progress", "bridge", { body: call({ _meta: { progressToken: 1 } }) }, "text/event-stream"],
  ["initialize", "bridge", { body: INITIALIZE }, ""],
  ["the stream of changes", "bridge", { method: "GET", "mcp-session-id": crypto.randomUUID() }, "text/event-stream"],
  ["a run", "orchestrator", { body: run() }, "text/event-stream"],
  ["a completion", "openAi", { body: chat(false) }, "application/json"],
  ["a streamed completion", "openAi", { body: chat(true) }, "text/event-stream"],
])("a named page can read %s", async (_what, service, sent, type) => {
  const response = await send(service, { origin: PAGE, key: "all", ...sent });
  expectReadable(response, 200);
  expect(response.headers["content-type"]).toContain(type);
});

it("a named page can read that a key may not call a tool, or is over its rate", async () => {
  expectReadable(await send("bridge", { origin: PAGE, key: "other", body: call() }), 403);
  expectReadable(await send("bridge", { origin: PAGE, key: "one", body: call() }), 200);
  expectReadable(await send("bridge", { origin: PAGE, key: "one", body: call() }), 429);
  expectReadable(await send("orchestrator", { origin: PAGE, key: "one", body: run() }), 429);
});
