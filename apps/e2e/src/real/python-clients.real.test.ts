import { readFileSync } from "node:fs";
import { join } from "node:path";
import { createMachine, installPython, runProgram, startNats, TOOLBUS } from "@toolbus/testkit";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { newMachine } from "../fixtures.ts";
import { optional } from "./parts/optional.ts";

const TOOLS = `
export default [{
  name: "echo",
  description: "Reports progress, logs, and repeats its text.",
  inputSchema: { type: "object", properties: { text: { type: "string" } } },
  handler({ text }, { progress, log }) {
    progress(1, 2, "一半");
    log("info", "正在处理");
    progress(2, 2);
    return text;
  },
}, {
  name: "cut",
  description: "Cuts an emoji in half: " + "🌧".slice(0, 1),
  handler: () => "雨🌧".slice(0, 2),
}];`;

/** Python's `splitlines` breaks at all of these, and an event stream or a pipe only at the first two. */
const AWKWARD = "京都\r\n🌧\u2028\u2029\u0085\f𠮷";

const CALLS = {
  get_weather: { city: "維也納", language: "zh-TW" },
  get_attractions: { city: "京都" },
  plan_day: { city: "Vienna" },
  lookup_order: { order_id: "ORD001" },
  check_return: { order_id: "ORD002" },
  calc_refund: { order_id: "ORD002" },
  request_return: { order_id: "ORD002", reason: "尺寸不合" },
  list_orders: {},
  list_returns: {},
};

const sdk = optional(() => installPython(["mcp==2.3.0"]));
const adapters = optional(() => installPython(["langchain-mcp-adapters==0.3.2"]));

const python = (bin, args, env = {}) =>
  runProgram(join(bin, "python"), args, { env: { LANGSMITH_TRACING: "false", ...env } });

const driver =
  (install, script, fields) =>
  async (context, server, calls = []) => {
    const plan = JSON.stringify({ server, calls, ...fields });
    return JSON.parse(await python(await install(context), [join(import.meta.dirname, "python", script), plan]));
  };

const CLIENTS = {
  "Python's mcp": driver(sdk, "sdk.py", { mode: "auto" }),
  "Python's mcp with the 2025 handshake": driver(sdk, "sdk.py", { mode: "legacy" }),
  "Python's langchain-mcp-adapters": driver(adapters, "adapters.py", {}),
};

const stacks = [];
let open, keyed, key, narrowKey;

async function startStack() {
  const nats = await startNats();
  const machine = createMachine({ NATS_URL: nats.url });
  stacks.push(machine, nats);
  await machine.serve(["worker", machine.write("tools.mjs", TOOLS)]);
  return { machine, url: (await machine.up(["--sample"])).mcpUrl };
}

const stdio = ({ variables, folder }) => ({
  command: process.execPath,
  args: [TOOLBUS, "bridge", "--stdio", "--sample"],
  env: variables,
  cwd: folder,
});
const withKey = (secret) => ({ url: keyed.url, headers: { Authorization: `Bearer ${secret}` } });

beforeAll(async () => {
  [open, keyed] = await Promise.all([startStack(), startStack()]);
  const create = async (...args) => (await keyed.machine.run(["keys", "create", ...args])).stdout.trim();
  key = await create("all");
  narrowKey = await create("narrow", "--tools", "lookup_order");
});

afterAll(async () => {
  for (const each of stacks) await each.close();
});

describe.each(Object.entries(CLIENTS))("%s", (_, drive) => {
  const servers = {
    HTTP: () => ({ url: open.url }),
    "HTTP with a key": () => withKey(key),
    stdio: () => stdio(open.machine),
  };

  it.for(Object.keys(servers))("gets results, failures, progress and logs over %s", async (name, context) => {
    const { tools, results, logs } = await drive(context, servers[name](), [
      ["echo", { text: AWKWARD }],
      ["lookup_order", { order_id: "ORD404", language: "zh-CN" }],
      ["get_weather", { city: 7 }],
      ["calc_refund", CALLS.calc_refund],
      ["cut", {}],
    ]);
    expect(tools).toEqual(expect.arrayContaining(Object.keys(CALLS)));
    expect(results).toMatchObject([
      {
        failed: false,
        text: AWKWARD,
        progress: [
          [1, 2, "一半"],
          [2, 2, null],
        ],
      },
      { failed: true, text: expect.stringMatching(/订单.*ORD404|ORD404.*订单/) },
      { failed: true, text: expect.stringContaining("city") },
      { failed: false, data: { refund: { amount: "39.00", currency: "CNY" } } },
      { failed: false, text: "雨\ufffd" },
    ]);
    expect(logs).toEqual(["正在处理"]);
  });

  it("finds every built-in tool's result true to its output schema", async (context) => {
    const { tools, results } = await drive(
      context,
      { url: (await newMachine().up(["--sample"])).mcpUrl },
      Object.entries(CALLS),
    );
    expect(new Set(tools)).toEqual(new Set([...Object.keys(CALLS), "decide_return", "upsert_order"]));
    expect(results).toMatchObject(tools.map(() => ({ failed: false, data: {} })));
    expect(results[0]).toMatchObject({ text: expect.stringContaining("維也納"), data: { advice: "indoor" } });
  });

  it("starts a whole stack over stdio, and leaves nothing running", async (context) => {
    const machine = newMachine();
    const { results } = await drive(context, stdio(machine), [["lookup_order", CALLS.lookup_order]]);
    expect(results).toMatchObject([{ data: { order_id: "ORD001" } }]);
    await expect.poll(() => machine.leftovers()).toEqual([]);
  });

  it("sees only its key's tools, and is refused without a key", async (context) => {
    expect((await drive(context, withKey(narrowKey))).tools).toEqual(["lookup_order"]);
    await expect(drive(context, { url: keyed.url })).rejects.toThrow(/401 Unauthorized|MCPError: .*key/);
  });
});

describe("Python's mcp", () => {
  const drive = CLIENTS["Python's mcp"];

  it("chooses revision 2026-07-28 over both transports", async (context) => {
    for (const server of [{ url: open.url }, stdio(open.machine)])
      expect((await drive(context, server)).revision).toBe("2026-07-28");
  });

  it("is told why a call was refused, and goes on", async (context) => {
    const calls = [
      ["echo", { text: "" }],
      ["lookup_order", CALLS.lookup_order],
    ];
    expect((await drive(context, withKey(narrowKey), calls)).results).toMatchObject([
      { raised: expect.stringContaining("echo") },
      { failed: false },
    ]);
    expect((await drive(context, { url: open.url }, [["teleport", {}]])).results).toEqual([
      { raised: expect.stringContaining("teleport") },
    ]);
  });
});

describe("the manual's Python", () => {
  it.for([
    ["mcp over HTTP", sdk, "client_http.py", /^indoor$/m],
    ["mcp over stdio", sdk, "client_stdio.py", /^indoor$/m],
    ["langchain-mcp-adapters", adapters, "client_langchain.py", /ORD001.*299\.00/],
  ])("runs with %s", async ([, install, name, printed], context) => {
    const program = readFileSync(join(import.meta.dirname, "../../../../docs/examples", name), "utf8")
      .replace("http://127.0.0.1:8700/mcp", keyed.url)
      .replace("/absolute/path/to/toolbus/dist/toolbus.js", TOOLBUS)
      .replace("args=args", `args=args, env=${JSON.stringify(newMachine().variables)}`);
    expect(await python(await install(context), ["-c", program], { TOOLBUS_API_KEY: key })).toMatch(printed);
  });
});
