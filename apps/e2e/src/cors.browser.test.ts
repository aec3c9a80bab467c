import { createMachine, startFakeServer, startNats } from "@toolbus/testkit";
import { build } from "esbuild";
import { afterAll, beforeAll, expect, it } from "vitest";
import { launchBrowser } from "./browser.fixture.ts";
import { using } from "./fixtures.ts";

const TOOLS = `export default [{
  name: "greet",
  inputSchema: { type: "object", properties: { region: { type: "string", "x-mcp-header": "Region" } } },
  handler({ region }, { progress }) { progress(1); return "Hello, " + region; },
}];`;

/** The official clients, as a front end would bundle them. */
const CLIENTS = `
import { HttpAgent } from "@ag-ui/client";
import * as v2 from "@modelcontextprotocol/client";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import OpenAI from "openai";

const info = { name: "page", version: "1" };
const greet = { name: "greet", arguments: { region: "Wien" } };
const messages = [{ id: "1", role: "user", content: "Where is order ORD001?" }];
const keyed = (key) => ({ headers: { authorization: "Bearer " + key } });

window.clients = {
  async mcp1({ mcpUrl, key }) {
    const client = new Client(info);
    const transport = new StreamableHTTPClientTransport(new URL(mcpUrl), { requestInit: keyed(key) });
    await client.connect(transport);
    let steps = 0;
    const { content } = await client.callTool(greet, undefined, { onprogress: () => steps++ });
    const hadSession = Boolean(transport.sessionId);
    await transport.terminateSession();
    return { text: content[0].text, steps, hadSession };
  },
  async mcp2({ mcpUrl, key }) {
    const client = new v2.Client(info, { versionNegotiation: { mode: { pin: "2026-07-28" } } });
    await client.connect(new v2.StreamableHTTPClientTransport(new URL(mcpUrl), { requestInit: keyed(key) }));
    await client.listTools();
    const { content } = await client.callTool(greet, { headers: { "Mcp-Param-Region": "Wien" } });
    return content[0].text;
  },
  async agUi({ url, key }) {
    const agent = new HttpAgent({ url: url + "/v1/agents/support", initialMessages: messages, ...keyed(key) });
    return (await agent.runAgent()).result.answer;
  },
  async openAi({ url, key }) {
    const client = new OpenAI({ baseURL: url + "/v1", apiKey: key, dangerouslyAllowBrowser: true, maxRetries: 0 });
    const sent = client.chat.completions.create({ model: "support", messages, stream: true });
    const { data, request_id } = await sent.withResponse();
    let text = "";
    for await (const { choices } of data) text += choices[0]?.delta.content ?? "";
    return { text, hasId: Boolean(request_id) };
  },
};`;

let browser, nats, machine, named, other, stack;

beforeAll(async () => {
  const stdin = { contents: CLIENTS, resolveDir: import.meta.dirname };
  const script = (await build({ stdin, bundle: true, write: false, logLevel: "error" })).outputFiles[0].text;
  const serve = ({ url }) =>
    url.pathname === "/app.js"
      ? { headers: { "content-type": "text/javascript; charset=utf-8" }, body: script }
      : { headers: { "content-type": "text/html" }, body: '<!doctype html><script src="/app.js"></script>' };
  [browser, nats, named, other] = await Promise.all([
    launchBrowser(),
    startNats(),
    startFakeServer(serve),
    startFakeServer(serve),
  ]);
  machine = createMachine({ NATS_URL: nats.url, TOOLBUS_ALLOWED_HOSTS: `${named.url}/` });
  await machine.serve(["worker", machine.write("tools.mjs", TOOLS)]);
  const { url, mcpUrl } = await machine.up(["--sample"]);
  stack = { url, mcpUrl, key: (await machine.run(["keys", "create", "page"])).stdout.trim() };
});
afterAll(async () => {
  await Promise.all([browser?.close(), machine?.close(), named?.close(), other?.close()]);
  await nats?.close();
});

async function pageAt({ url }) {
  const page = await using(await browser.newContext()).newPage();
  await page.goto(url);
  return page;
}

const use = (page, client) => page.evaluate(([name, to]) => globalThis.clients[name](to), [client, stack]);

it("a named page uses the MCP clients of both revisions, AG-UI's and OpenAI's", async () => {
  const page = await pageAt(named);
  expect(await use(page, "mcp1")).toEqual({ text: "Hello, Wien", steps: 1, hadSession: true });
  expect(await use(page, "mcp2")).toBe("Hello, Wien");
  expect(await use(page, "agUi")).toContain("ORD001");
  expect(await use(page, "openAi")).toEqual({ text: expect.stringContaining("ORD001"), hasId: true });
});

it("a named page reads why it was refused", async () => {
  const page = await pageAt(named);
  for (const address of [stack.mcpUrl, `${stack.url}/v1/agents/default`]) {
    const refusal = await page.evaluate(async (to) => {
      const response = await fetch(to, { method: "POST", headers: { "content-type": "application/json" }, body: "{}" });
      return [response.status, response.headers.get("www-authenticate"), await response.text()];
    }, address);
    expect(refusal).toEqual([401, 'Bearer realm="toolbus"', expect.stringContaining("missing_key")]);
  }
});

it("a page on another port of the same host reads nothing, even with the key", async () => {
  const page = await pageAt(other);
  await expect(use(page, "mcp1")).rejects.toThrow(/Failed to fetch/);
  await expect(use(page, "mcp2")).rejects.toThrow(/Version negotiation failed/);
  await expect(use(page, "agUi")).rejects.toThrow(/Failed to fetch/);
  await expect(use(page, "openAi")).rejects.toThrow(/Connection error/);
  const info = page.evaluate((url) => fetch(`${url}/v1/info`).then(({ status }) => status), stack.url);
  await expect(info).rejects.toThrow(/Failed to fetch/);
});
