// Every HTTP route, put to every kind of caller.
import { randomUUID } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { createApi } from "@toolbus/orchestrator";
import { startIssuer, testService } from "@toolbus/testkit";
import { afterAll, beforeAll, expect, it } from "vitest";
import { startStaffDesk } from "./staff.fixture.ts";

const bearing = (key, more) => ({ authorization: `Bearer ${key}`, ...more });
const tokenOf = async (sub, scope) => bearing(await issuer.token({ sub, scope, claims: { customer: sub } }));

const USERS_TOOLS = ["ticket_get", "ticket_close", "ticket_refund"];

/** A column. `is` names what it is held to in a row: the first of those that the row has. */
const CALLERS = {
  none: { is: ["none", "anyone"], headers: async () => ({}) },
  "a key": { is: ["caller"], headers: async () => bearing(await desk.createKey("plain")) },
  "a key for another assistant": {
    is: ["elsewhere", "caller"],
    headers: async () => bearing(await desk.createKey("narrow", "--assistants", "other")),
  },
  "a key that names its tools": {
    is: ["listed", "caller"],
    headers: async () => bearing(await desk.createKey("listed", "--tools", USERS_TOOLS.join(","))),
  },
  "a customer's key": {
    is: ["caller"],
    headers: async () => bearing(await desk.createKey("bob", "--customer", "bob")),
  },
  "a backend's user": { is: ["caller"], headers: async () => bearing(backend, { "toolbus-user": "alice" }) },
  staff: { is: ["staff", "caller"], headers: async () => bearing(await desk.createKey("ann", "--staff")) },
  "a token": { is: ["token", "caller"], headers: () => tokenOf("bob", "tool:* assistant:*") },
  "a token for another assistant": {
    is: ["elsewhere", "token", "caller"],
    headers: () => tokenOf("cy", "tool:* assistant:o*"),
  },
  "a token that names its tools, with no customer": {
    is: ["token", "caller"],
    headers: async () => {
      const scope = [...USERS_TOOLS, "ticket_purge"].map((name) => `tool:${name}`).join(" ");
      return bearing(await issuer.token({ sub: "di", scope: `${scope} assistant:*` }));
    },
  },
  "staff's token": { is: ["staff", "caller"], headers: () => tokenOf("sam", "tool:* assistant:* staff") },
  "an expired token": {
    is: ["none", "anyone"],
    headers: async () => bearing(await issuer.sign({ sub: "sam", scope: "tool:* assistant:* staff", exp: 1 })),
  },
};

const QUESTIONS = { ended: "Hello", user: "ticket_close", staff: "ticket_refund" };
const ask = (content, id = randomUUID()) => ({ threadId: id, runId: id, messages: [{ role: "user", content }] });
const chat = (content) => ({ model: "helpdesk", messages: [{ role: "user", content }] });
const rpc = (method, params) => ({ jsonrpc: "2.0", id: 1, method, params });
const call = (name, args = {}) => rpc("tools/call", { name, arguments: args });
const resume = ({ threadId, pending }) => ({
  ...ask("", threadId),
  resume: [{ interruptId: pending[0].id, status: "resolved", payload: { approved: true } }],
});

/** A key for another assistant can have no run with this one. */
const OWN = { elsewhere: "no run" };
const STAFF_READ = { caller: 404, staff: 200 };
const STAFF_KEEP_OUT = { caller: 404, staff: 403 };
const STAFF_ONLY = { caller: 403, staff: 200 };
const STAFF_SEE = { caller: "200 without it", staff: "200 with it" };
/** A key learns from the result that a tool is for staff. A token is told which scope to ask for. */
const STAFF_CALL = { ...STAFF_SEE, token: "403 without it", listed: "403 without it" };
const ASKS = { caller: 200, elsewhere: 403 };
const OPEN = { anyone: 200, caller: 200 };

/**
 * The route, what each caller gets, and the request's particulars. Without `anyone`, no key gets a 401. `own` and
 * `others` first make a run, of the caller's or of another person's, which has ended or waits for its user or for staff.
 * `shows` is what the reply is searched for.
 */
const ORCHESTRATOR = [
  ...["/", "/app.js", "/app.css", "/favicon.svg", "/sign-in.json", "/openapi.json", "/v1/openapi.json"].map((path) => [
    `GET ${path}`,
    OPEN,
  ]),
  [
    "GET /v1/info",
    { anyone: "200 with it", caller: "200 with it", elsewhere: "200 without it" },
    { shows: "helpdesk" },
  ],
  ["GET /v1/me", STAFF_SEE, { shows: '"staff":true' }],

  ["POST /v1/agents/:assistant", ASKS, { body: () => ask("Hello") }],
  ["POST /v1/agents/:assistant", { ...OWN, caller: 200 }, { own: "user", body: resume }],
  ["POST /v1/agents/:assistant", { ...OWN, ...STAFF_ONLY }, { own: "staff", body: resume }],
  ["POST /v1/agents/:assistant", { caller: 404, elsewhere: 403 }, { others: "staff", body: resume }],
  ["POST /v1/chat/completions", ASKS, { body: () => chat("Hello") }],
  ["DELETE /v1/chat/completions/:id", { ...OWN, caller: 200 }, { own: "chat" }],
  ["DELETE /v1/chat/completions/:id", STAFF_KEEP_OUT, { others: "chat" }],
  ["GET /v1/models", { caller: "200 with it", elsewhere: "200 without it" }, { shows: "helpdesk" }],
  ["GET /v1/models/:id", ASKS, { id: "helpdesk" }],

  ["GET /v1/approvals", { caller: "403 without it", staff: "200 with it" }, { others: "staff", shows: "run" }],
  ...["/v1/runs", "/v1/run-summaries"].flatMap((path) => [
    [`GET ${path}`, { ...OWN, caller: "200 with it" }, { own: "ended", shows: "run" }],
    [`GET ${path}`, STAFF_SEE, { others: "ended", shows: "run" }],
    [`GET ${path}`, { caller: "200 without it" }, { others: "ended", shows: "run", query: "?mine=1" }],
  ]),
  ...["", "/events", "/export"].flatMap((rest) => [
    [`GET /v1/runs/:id${rest}`, { ...OWN, caller: 200 }, { own: "ended" }],
    [`GET /v1/runs/:id${rest}`, STAFF_READ, { others: "ended" }],
  ]),
  ["POST /v1/runs/:id/cancel", { ...OWN, caller: 200 }, { own: "staff" }],
  ["POST /v1/runs/:id/cancel", STAFF_KEEP_OUT, { others: "staff" }],
  ["POST /v1/runs/:id/approve", { ...OWN, ...STAFF_ONLY }, { own: "staff" }],
  ["POST /v1/runs/:id/reject", { ...OWN, caller: 200 }, { own: "staff" }],
  ...["approve", "reject"].flatMap((verb) => [
    [`POST /v1/runs/:id/${verb}`, { ...OWN, caller: 200 }, { own: "user" }],
    [`POST /v1/runs/:id/${verb}`, STAFF_KEEP_OUT, { others: "user" }],
    [`POST /v1/runs/:id/${verb}`, STAFF_READ, { others: "staff" }],
  ]),
  // The owner gets as far as being told that the call has asked nothing.
  [
    "POST /v1/runs/:id/answer",
    { ...OWN, caller: 400 },
    { own: "user", body: ({ pending }) => ({ call: pending[0].id, content: {} }) },
  ],
  [
    "POST /v1/runs/:id/answer",
    STAFF_KEEP_OUT,
    { others: "user", body: ({ pending }) => ({ call: pending[0].id, content: {} }) },
  ],

  ["GET /v1/threads", { ...OWN, caller: "200 with it" }, { own: "ended", shows: "run" }],
  ["GET /v1/threads", { caller: "200 without it" }, { others: "ended", shows: "run" }],
  ["GET /v1/threads/:id", { ...OWN, caller: 200 }, { own: "ended" }],
  ["GET /v1/threads/:id", { caller: 404 }, { others: "ended" }],
  ["DELETE /v1/threads/:id", { ...OWN, caller: 204 }, { own: "ended" }],
  ["DELETE /v1/threads/:id", { caller: 404 }, { others: "ended" }],

  ["GET /v1/tools", STAFF_SEE, { shows: "ticket_purge" }],
  ["POST /v1/tools/:name", { caller: 200 }, { id: "ticket_close" }],
  ["POST /v1/tools/:name", STAFF_ONLY, { id: "ticket_refund" }],
  ["POST /v1/tools/:name", { ...STAFF_READ, token: 403 }, { id: "ticket_purge" }],
];

const HELLO = { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "test", version: "1" } };
const IN_SESSION = { session: true };

const BRIDGE = ["/mcp", "/mcp/"].flatMap((path) => [
  [`GET ${path}`, { caller: 200 }, IN_SESSION],
  [`DELETE ${path}`, { caller: 204 }, IN_SESSION],
  [`POST ${path}`, STAFF_SEE, { body: () => rpc("tools/list"), shows: "ticket_purge" }],
  [`POST ${path}`, { caller: "200 with it" }, { body: () => call("ticket_close"), shows: "Done as" }],
  [`POST ${path}`, STAFF_CALL, { body: () => call("ticket_purge"), shows: "Done as" }],
  [`POST ${path}`, STAFF_ONLY, { body: () => call("ticket_refund") }],
  [`POST ${path}`, STAFF_ONLY, { body: () => [call("ticket_get"), { ...call("ticket_refund"), id: 2 }] }],
  [`POST ${path}`, STAFF_ONLY, { body: () => call("call_tool", { name: "ticket_refund" }), query: "?tools=search" }],
]);

const PROBES = ["/healthz", "/readyz", "/metrics"].map((path) => [`GET ${path}`, OPEN]);
const METADATA = ["", "/mcp"].map((rest) => [`GET /.well-known/oauth-protected-resource${rest}`, OPEN]);
const TABLE = { orchestrator: [...ORCHESTRATOR, ...PROBES], bridge: [...BRIDGE, ...METADATA, ...PROBES] };

let issuer, desk, backend, origins;
const headersOf = {};

beforeAll(async () => {
  issuer = await startIssuer();
  desk = await startStaffDesk(issuer.variables);
  origins = { orchestrator: desk.url, bridge: new URL(desk.mcpUrl).origin };
  backend = await desk.createKey("shop", "--for-users");
  for (const [name, { headers }] of Object.entries(CALLERS)) headersOf[name] = await headers();
});
afterAll(() => Promise.all([desk.close(), issuer.close()]));

function send(service, method, path, headers, body) {
  const types = { "content-type": "application/json", accept: "application/json, text/event-stream" };
  const init = {
    method,
    headers: { ...types, ...headers },
    ...(method === "POST" && { body: JSON.stringify(body ?? {}) }),
  };
  return fetch(origins[service] + path, init);
}

/** Nothing for a caller that may not ask. A run has its thread's id. */
async function makeRun(headers, kind) {
  const id = randomUUID();
  const [path, body] =
    kind === "chat" ? ["/chat/completions", chat("Hello")] : ["/agents/helpdesk", ask(QUESTIONS[kind], id)];
  const response = await send("orchestrator", "POST", `/v1${path}`, headers, body);
  await response.text();
  if (!response.ok) return undefined;
  return (await send("orchestrator", "GET", `/v1/runs/${response.headers.get("x-request-id") ?? id}`, headers)).json();
}

/** Requests that only read can share their runs. */
const kept = new Map();
function keptRun(headers, kind) {
  const key = JSON.stringify([headers, kind]);
  if (!kept.has(key)) kept.set(key, makeRun(headers, kind));
  return kept.get(key);
}

async function put(service, route, { own, others, id, query = "", body, shows, session }, name) {
  const [method, pattern] = route.split(" ");
  const headers = { ...headersOf[name] };
  // Bob has a customer's key and a token too, which are still other callers.
  const owner = own && !CALLERS[name].is.includes("none") ? headers : bearing(backend, { "toolbus-user": "bob" });
  const run = (own ?? others) && (await (method === "GET" ? keptRun : makeRun)(owner, own ?? others));
  if (own && !run) return "no run";
  if (session) {
    const greeting = await send(service, "POST", "/mcp", headers, rpc("initialize", HELLO));
    await greeting.text();
    headers["mcp-session-id"] = greeting.headers.get("mcp-session-id") ?? "";
  }
  const path = pattern.replace(":assistant", "helpdesk").replace(/:\w+/, id ?? run?.id);
  const response = await send(service, method, path + query, headers, body?.(run));
  const text = await (session ? response.body?.cancel() : response.text());
  if (!shows || response.status === 401) return response.status;
  return `${response.status} ${text.includes(shows === "run" ? run.id : shows) ? "with" : "without"} it`;
}

const rows = Object.entries(TABLE).flatMap(([service, table]) =>
  table.map(([route, gets, how = {}]) => {
    const about = { ...how, body: (how.own ?? how.others) ? undefined : how.body?.().params };
    return [`${service} ${JSON.stringify([route, about])}`, service, route, { none: gets.anyone ?? 401, ...gets }, how];
  }),
);

it.each(rows)("%s", async (_title, service, route, gets, how) => {
  const [expected, actual] = [{}, {}];
  for (const [name, { is }] of Object.entries(CALLERS)) {
    expected[name] = gets[is.find((kind) => kind in gets)];
    actual[name] = await put(service, route, how, name);
  }
  expect(actual).toEqual(expected);
});

it("does not count a call that needs staff's approval against the key's rate", async () => {
  const headers = bearing(await desk.createKey("slow", "--rate", "1/min"));
  const refused = await send("bridge", "POST", "/mcp", headers, call("ticket_refund"));
  expect(await refused.json()).toMatchObject({ id: 1, error: { data: { code: "staff_only" } } });
  expect(await (await send("bridge", "POST", "/mcp", headers, call("ticket_get"))).text()).toContain("Done as");
});

it.each([
  ["tool:* assistant:*", false],
  ["tool:* assistant:* staff", true],
])("to a person with no customer and %j, an export shows the prompt: %s", async (scope, shown) => {
  const headers = bearing(await issuer.token({ sub: "eve", scope }));
  const { id } = await makeRun(headers, "ended");
  const { assistant } = await (await send("orchestrator", "GET", `/v1/runs/${id}/export`, headers)).json();
  expect([assistant.name, "prompt" in assistant]).toEqual(["helpdesk", shown]);
});

/** The bridge and the probes have no router to ask. So each path in their source, and each two joined, is tried. */
async function pathsServedBy(service, sources) {
  const text = sources.map((file) => readFileSync(file, "utf8")).join("\n");
  const parts = [...new Set(text.match(/(?<=["`}])\/[\w./-]*(?=["`$])/g))];
  const served = [];
  for (const path of new Set(parts.flatMap((first) => [first, ...parts.map((second) => first + second)]))) {
    for (const method of ["GET", "POST", "PUT", "DELETE"]) {
      const response = await send(service, method, path, headersOf.staff);
      await response.body?.cancel();
      if (response.status !== 404) served.push(path);
    }
  }
  return new Set(served);
}

const PROBES_SOURCE = join(import.meta.dirname, "../../../libs/runtime/src/http.ts");
const routesIn = (table) => new Set(table.map(([route]) => route));
const pathsIn = (table) => new Set(table.map(([route]) => route.split(" ")[1]));

it("has a row for every route of the orchestrator", async () => {
  // Only a request would use the other dependencies.
  const { routes } = createApi({ ...(await testService("orchestrator")), auth: {}, consoleFolder: "." });
  const served = routes.filter(({ method, path }) => method !== "ALL" || !path.endsWith("*"));
  expect(routesIn(ORCHESTRATOR)).toEqual(new Set(served.map(({ method, path }) => `${method} ${path}`)));
  expect([...pathsIn(TABLE.orchestrator)]).toEqual(
    expect.arrayContaining([...(await pathsServedBy("orchestrator", [PROBES_SOURCE]))]),
  );
});

it("has a row for every path of the bridge", async () => {
  const folder = join(import.meta.dirname, "../../mcp-bridge/src");
  const files = readdirSync(folder, { recursive: true }).filter((file) => /(?<!\.test|\.fixture)\.ts$/.test(file));
  const sources = [...files.map((file) => join(folder, file)), PROBES_SOURCE];
  expect(pathsIn(TABLE.bridge)).toEqual(await pathsServedBy("bridge", sources));
});
