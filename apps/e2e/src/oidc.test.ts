import * as v2 from "@modelcontextprotocol/client";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import type { Outcome } from "@toolbus/testing";
import { createMachine, freePorts, inspect, startIssuer, startNats, startSpanReceiver } from "@toolbus/testkit";
import { holdReply, startFakeGemini } from "@toolbus/testkit/fakes/gemini";
import { connect } from "nats";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { newMachine, using } from "./fixtures.ts";
import { MODERN } from "./mcp.fixture.ts";

const TOOLS = `
const tool = (name, handler, more) =>
  ({ name, description: name, inputSchema: { type: "object" }, annotations: { readOnlyHint: true }, handler, ...more });
export default [
  tool("whoami", (_, { caller }) => JSON.stringify(caller)),
  tool("context", (_, context) => JSON.stringify(context)),
  tool("review", () => "reviewed", { staff: true }),
];`;
const PROJECT = `
workers:
  desk: { module: ./tools.mjs }
assistants:
  - { name: helper, prompt: Help., tools: ["*"] }`;

const APP = "https://app.example.com";
const WELL_KNOWN = "/.well-known/oauth-protected-resource";
const HEADERS = { accept: "application/json, text/event-stream", "content-type": "application/json" };
const people = { ann: { scope: "tool:*", claims: { customer: 42 } }, sam: { scope: "tool:* staff" } };

let issuer, nats, spans, gemini, machine, stack, tap, origin;
const carried: string[] = [];
const sent: string[] = [];
const outcomes: Promise<Outcome>[] = [];

beforeAll(async () => {
  [issuer, nats, spans, gemini] = await Promise.all([
    startIssuer({ path: "/realms/shop", people }),
    startNats(),
    startSpanReceiver(),
    startFakeGemini(),
  ]);
  tap = await connect({ servers: nats.url });
  tap.subscribe(">", {
    callback: (_error, message) =>
      void carried.push(JSON.stringify([message.subject, ...(message.headers ?? []), message.string()])),
  });
  machine = createMachine({
    NATS_URL: nats.url,
    ...issuer.variables,
    ...spans.variables,
    ...gemini.variables,
    TOOLBUS_LOG_LEVEL: "debug",
    TOOLBUS_ALLOWED_HOSTS: `${APP},tools.example.com`,
    OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT: "true",
  });
  machine.write("tools.mjs", TOOLS);
  machine.write("toolbus.yaml", PROJECT);
  stack = await machine.up();
  ({ origin } = new URL(stack.mcpUrl));
});
afterAll(async () => {
  await Promise.all([machine?.close(), tap?.close()]);
  await Promise.all([issuer, nats, spans, gemini].map((each) => each?.close()));
});

function bearer(token) {
  if (token) sent.push(token);
  return token ? { authorization: `Bearer ${token}` } : {};
}
const send = (token, method, params, { url = stack.mcpUrl, headers = {} } = {}) =>
  fetch(url, {
    method: "POST",
    headers: { ...HEADERS, ...bearer(token), ...headers },
    body: JSON.stringify({ jsonrpc: "2.0", id: 1, method, params }),
  });
const call = (token, name, options?) => send(token, "tools/call", { name }, options);
const challengeOf = (response) => [response.status, response.headers.get("www-authenticate")];
/** With the clock tolerance, it has four or five seconds left. */
const expiring = (claims) => issuer.sign({ sub: "ann", exp: Math.floor(Date.now() / 1000), ...claims });

/** What a desktop client keeps between the steps of a sign-in. It knows nothing of the issuer. */
function newOAuthClient() {
  const kept: Record<string, never> = {};
  const keep = (name) => (value) => void (kept[name] = value);
  const redirectUrl = "http://127.0.0.1:9/callback";
  return {
    kept,
    redirectUrl,
    clientMetadata: { redirect_uris: [redirectUrl], token_endpoint_auth_method: "none" },
    clientInformation: () => kept.client,
    saveClientInformation: keep("client"),
    tokens: () => kept.tokens,
    saveTokens: keep("tokens"),
    codeVerifier: () => kept.verifier,
    saveCodeVerifier: keep("verifier"),
    discoveryState: () => kept.discovery,
    saveDiscoveryState: keep("discovery"),
    redirectToAuthorization: keep("address"),
  };
}

describe("the bridge", () => {
  const info = { name: "test", version: "1" };
  it.each([
    ["1", () => new Client(info), StreamableHTTPClientTransport, (back) => back.searchParams.get("code")],
    [
      "2",
      () => new v2.Client(info, { versionNegotiation: { mode: { pin: MODERN } } }),
      v2.StreamableHTTPClientTransport,
      (back) => back.searchParams,
    ],
  ])("lets version %s of the SDK's client sign in by itself", async (_, newClient, Transport, answerOf) => {
    const [port] = await freePorts(1);
    const url = `http://127.0.0.1:${port}/mcp`;
    await newMachine({ NATS_URL: nats.url }).serve(["bridge"], {
      ...issuer.variables,
      TOOLBUS_BRIDGE_PORT: String(port),
      TOOLBUS_OIDC_AUDIENCE: url,
    });
    const authProvider = newOAuthClient();
    const first = new Transport(new URL(url), { authProvider });
    await expect(newClient().connect(first)).rejects.toThrow("Unauthorized");
    const { address } = authProvider.kept;
    expect(Object.fromEntries(address.searchParams)).toMatchObject({ resource: url, code_challenge_method: "S256" });
    await first.finishAuth(answerOf(await issuer.authorize(address, "ann")));

    const client = using(newClient());
    await client.connect(new Transport(new URL(url), { authProvider }));
    expect((await client.listTools()).tools.map(({ name }) => name)).toEqual(["context", "whoami"]);
    const { content } = await client.callTool({ name: "whoami" });
    expect(JSON.parse(content[0].text)).toEqual({ name: "oidc:ann", user: "ann", customer: "42", assistants: [] });
  });

  it("says where to sign in, at the address that a proxy was asked for and to a named page", async () => {
    const metadata = async (path, headers?) => (await fetch(origin + path, { headers })).json();
    for (const path of [`${WELL_KNOWN}/mcp`, WELL_KNOWN]) {
      expect(await metadata(path)).toMatchObject({
        resource: stack.mcpUrl,
        authorization_servers: [issuer.url],
        scopes_supported: ["tool:*", "staff"],
      });
    }
    const headers = { "x-forwarded-proto": "https", "x-forwarded-host": "tools.example.com, inner", origin: APP };
    expect((await metadata(WELL_KNOWN, headers)).resource).toBe("https://tools.example.com/mcp");
    expect((await metadata(WELL_KNOWN, { "x-forwarded-host": 'other.example"' })).resource).toBe(stack.mcpUrl);

    const refused = await call(undefined, "whoami", { headers });
    expect(challengeOf(refused)).toEqual([
      401,
      `Bearer realm="toolbus", scope="tool:* staff", resource_metadata="https://tools.example.com${WELL_KNOWN}/mcp"`,
    ]);
    for (const response of [refused, await fetch(origin + WELL_KNOWN, { headers })])
      expect(response.headers.get("access-control-allow-origin")).toBe(APP);
  });

  it.each([
    ["tool:who*", "tools/call", { name: "context" }, "tool:context"],
    ["tool:who*", "tools/call", { name: "context", task: {} }, "tool:context"],
    ["tool:*", "tools/call", { name: "review" }, "tool:review staff"],
    ["tool:review", "tools/call", { name: "review" }, "tool:review staff"],
    ["", "tools/call", { name: '天氣"\r\n' }, "tool:*"],
    ["", "prompts/get", { name: "a" }, "tool:*"],
    ["", "resources/read", { uri: "note://a" }, "tool:*"],
  ])("tells a token with %j that %s %j needs more", async (scope, method, params, needed) => {
    expect(challengeOf(await send(await issuer.token({ sub: "ann", scope }), method, params))).toEqual([
      403,
      `Bearer error="insufficient_scope", scope="${needed}", resource_metadata="${origin}${WELL_KNOWN}/mcp"`,
    ]);
  });

  it("names the missing scope inside call_tool too, as the orchestrator does for a direct call", async () => {
    const token = await issuer.token({ sub: "ann", scope: "tool:who*" });
    const params = { name: "call_tool", arguments: { name: "context" } };
    const refusals = [
      await send(token, "tools/call", params, { url: `${stack.mcpUrl}?tools=search` }),
      await send(token, "", {}, { url: `${stack.url}/v1/tools/context` }),
    ];
    for (const refusal of refusals)
      expect(challengeOf(refusal)).toEqual([403, expect.stringContaining('scope="tool:context"')]);
  });

  it("gives staff their tools, and a key's holder theirs beside the tokens", async () => {
    const key = (await machine.run(["keys", "create", "desk", "--staff"])).stdout.trim();
    for (const secret of [await issuer.token({ sub: "sam", ...people.sam }), key])
      expect(await (await call(secret, "review")).text()).toContain("reviewed");
  });

  it("cuts a silent stream when its token expires", async () => {
    const open = async (token) => fetch(stack.mcpUrl, { headers: { accept: "text/event-stream", ...bearer(token) } });
    const token = await expiring();
    const stream = await open(token);
    expect(stream.status).toBe(200);
    await expect(stream.text()).rejects.toThrow("terminated");
    await expect.poll(async () => (await open(token)).status).toBe(401);
  });
});

it("refuses at both services an expired, unsigned or wrongly addressed token, and one that names a user", async () => {
  const good = await issuer.token({ sub: "ann", scope: "tool:*" });
  const unsigned = `${Buffer.from('{"alg":"none"}').toString("base64url")}.${good.split(".")[1]}.`;
  const statuses = async (token, headers = {}) => [
    (await call(token, "whoami", { headers })).status,
    (await fetch(`${stack.url}/v1/tools`, { headers: { ...bearer(token), ...headers } })).status,
  ];
  expect(await statuses(good)).toEqual([200, 200]);
  expect(await statuses(good, { "toolbus-user": "bob" })).toEqual([403, 403]);
  const wrong = await Promise.all(
    [{ exp: 1 }, { aud: "other" }].map((claims) => issuer.sign({ sub: "ann", ...claims })),
  );
  for (const token of [undefined, "anything", unsigned, ...wrong]) expect(await statuses(token)).toEqual([401, 401]);
});

const ask = (token) => {
  sent.push(token);
  return machine.run(["ask", "Who am I?"], { TOOLBUS_ORCHESTRATOR_URL: stack.url, TOOLBUS_API_KEY: token });
};

it("answers `ask` with a token, says why one is refused, and keeps people's threads apart", async () => {
  gemini.script.push({ calls: [{ name: "context", args: {} }] }, { text: "You are Ann." });
  const ann = await issuer.token({ sub: "ann", scope: "tool:* assistant:*" });
  expect(await ask(ann)).toMatchObject({ code: 0, stdout: expect.stringContaining("You are Ann.") });
  expect(JSON.stringify(gemini.requests.at(-1))).toContain("oidc:ann");
  const refused = await ask(await issuer.sign({ sub: "ann", exp: 1 }));
  expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining("The token has expired") });

  const threadsOf = async (sub) =>
    (await (await fetch(`${stack.url}/v1/threads`, { headers: bearer(await issuer.token({ sub })) })).json()).threads;
  expect([(await threadsOf("ann")).length, (await threadsOf("bob")).length]).toEqual([1, 0]);
});

it("finishes a run whose token has expired, with the scopes that it began with", async () => {
  const held = holdReply({ calls: [{ name: "whoami", args: {} }] });
  gemini.script.push(held.turn, { text: "Done." });
  const token = await expiring({ sub: "kim", scope: "tool:whoami assistant:helper" });
  const run = await fetch(`${stack.url}/v1/agents/helper`, {
    method: "POST",
    headers: { ...HEADERS, ...bearer(token) },
    body: JSON.stringify({ threadId: "t", runId: "r", messages: [{ id: "m", role: "user", content: "Who am I?" }] }),
  });
  await expect.poll(async () => (await call(token, "whoami")).status).toBe(401);
  held.release();
  expect(await run.text()).toMatch(/oidc:kim.*tools\W+whoami\W+assistants.*RUN_FINISHED/s);
});

it("starts closed while the issuer is down, and recovers", async () => {
  const own = using(await startIssuer({ audience: "https://example.com/tools/mcp" }));
  const token = await own.token({ sub: "ann" });
  await own.close();
  const other = newMachine({ NATS_URL: using(await startNats()).url, ...own.variables });
  const bridge = await other.serve(["bridge"], { TOOLBUS_HOST: "0.0.0.0", TOOLBUS_LOG_LEVEL: "debug" });
  outcomes.push(bridge.exited);
  const ping = (secret) => send(secret, "ping", {}, bridge);
  expect(challengeOf(await ping(undefined))).toEqual([
    401,
    expect.stringContaining(`resource_metadata="https://example.com/tools${WELL_KNOWN}/mcp"`),
  ]);
  const refused = await ping(token);
  expect([refused.status, (await refused.json()).error.data.code]).toEqual([503, "issuer_unavailable"]);
  await bridge.printed(/issuer's keys cannot be read.*ECONNREFUSED/);

  await own.start();
  await expect.poll(async () => (await ping(token)).status).toBe(200);
});

it("has doctor check the issuer", async () => {
  const other = newMachine({ ...issuer.variables, TOOLBUS_SAMPLE: "1" });
  const [right, wrong] = await Promise.all([
    other.run(["doctor"]),
    other.run(["doctor"], { TOOLBUS_OIDC_ISSUER: new URL(issuer.url).origin }),
  ]);
  expect(right.stdout).toMatch(/only the issuer's tokens get in.*ok +OIDC issuer .*publishes 1 key\n/s);
  expect(wrong).toMatchObject({ code: 1, stdout: expect.stringMatching(/FAIL +OIDC issuer .*HTTP 404/) });
});

// It reads what the tests above have left, so it comes last.
it("has put no token in a log, a span, a NATS message or stream, or before a tool or the model", async () => {
  const logs = JSON.stringify(await Promise.all([stack.stop(), ...outcomes]));
  await tap.flush();
  const stored = await using(await inspect(nats)).dump();
  const places = { spans: spans.spans, carried, stored, model: gemini.requests };
  const texts = Object.values(places).map((place) => JSON.stringify(place));
  for (const text of texts) expect(text).toContain("oidc:ann");
  expect(logs).toContain("The OIDC issuer answers again");
  const parts = sent.flatMap((token) => token.split(".").slice(1)).filter(Boolean);
  expect(parts.length).toBeGreaterThan(20);
  expect(parts.filter((part) => [logs, ...texts].some((text) => text.includes(part)))).toEqual([]);
});
