import { execFileSync, spawn } from "node:child_process";
import { on, once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { freePorts } from "@toolbus/testkit";
import { describe, expect, it, onTestFinished } from "vitest";
import { connectCaller, LEGACY, MODERN, NODE, onNats, post, referenceServer, twoBridges } from "./mcp.fixture.ts";

const HOSTED = fileURLToPath(new URL("hosted-server.fixture.mjs", import.meta.url));
const KEY = ["--header", "X-Key: open sesame"];
const ID = "7300000000000000123";

/** `everything` cannot be told an address, so every listener is kept to loopback. */
const LOOPBACK = `data:text/javascript,import { Server } from "node:net";
const { listen } = Server.prototype;
Server.prototype.listen = function (port, ...rest) { return listen.call(this, Number(port), "127.0.0.1", rest.at(-1)); };`;

async function listen(args, port) {
  const child = spawn(NODE, ["--import", LOOPBACK, ...args], {
    env: { PORT: String(port) },
    stdio: ["ignore", "ignore", "pipe"],
  });
  onTestFinished(() => void child.kill("SIGKILL"));
  for await (const [said] of on(child.stderr, "data")) if (/listening|running/i.test(said)) break;
  return { stop: () => (child.kill("SIGKILL"), once(child, "exit")) };
}

const repeating = ({ params }) => ({ action: "accept", content: { word: `${params.message}!` } });
const updates = ({ heard }) => heard.filter(({ method }) => method.endsWith("/updated"));

describe.each([
  ["stdio, in 2025-11-25", async () => ["--", NODE, HOSTED]],
  ["stdio, in 2026-07-28 alone", async () => ["--", NODE, HOSTED, "modern"]],
  [
    "HTTP, in 2026-07-28",
    async () => {
      const [port] = await freePorts(1);
      await listen([HOSTED, "http", port], port);
      return ["--url", `http://127.0.0.1:${port}/mcp`, ...KEY];
    },
  ],
])("a server over %s", (_, start) => {
  it("asks each of many callers its own question, and serves the rest under its prefix", async () => {
    const machine = await onNats();
    const args = ["host", "--prefix", "h", ...(await start())];
    const [urls] = await Promise.all([twoBridges(machine), machine.serve(args), machine.serve(args)]);
    const words = ["一", "二", "三", "四", "five", "six"];
    const asked = words.map(() => []);
    const callers = await Promise.all(
      words.map((_word, at) =>
        connectCaller(urls, {
          revision: at % 2 ? MODERN : LEGACY,
          answer: (question) => (asked[at].push(question.params.message), repeating(question)),
        }),
      ),
    );
    const said = await Promise.all(callers.map((caller, at) => caller.say("h_ask", { word: words[at] })));
    expect(said).toEqual(words.map((word) => `${word} got ${word}!`));
    expect(asked).toEqual(words.map((word) => [word]));

    const [caller] = callers;
    expect(await caller.send("instructions")).toMatch(/^Keep things\..*begin with h_/s);
    expect((await caller.send("prompts/get", { name: "h_hello" })).messages).toHaveLength(1);
    await callers[1].subscribe("kept://word");
    await expect
      .poll(async () => (await caller.say("h_keep", { word: "臺北" }), updates(callers[1]).length))
      .toBeGreaterThan(0);
    expect(updates(caller)).toEqual([]);
  });
});

it.each([
  ["streamableHttp", "/mcp"],
  ["sse", "/sse"],
])("hosts `everything` over %s, and again after it has restarted", async (transport, path) => {
  const [machine, [port]] = await Promise.all([onNats(), freePorts(1)]);
  const start = () => listen([referenceServer("everything"), transport], port);
  const server = await start();
  const config = machine.write(
    "mcp.json",
    JSON.stringify({ mcpServers: { far: { url: `http://127.0.0.1:${port}${path}` } } }),
  );
  const [urls] = await Promise.all([twoBridges(machine), machine.serve(["host", "--config", config])]);
  const answer = () => ({ role: "assistant", model: "m", content: { type: "text", text: "好" } });
  const caller = await connectCaller(urls, { answer });
  const uri = "demo://resource/dynamic/text/1";
  await caller.subscribe(uri);
  expect(await caller.say("trigger-sampling-request", { prompt: "?" })).toContain("好");

  await server.stop();
  await start();
  // The tools are withdrawn for as long as the host has found the server away.
  await expect.poll(() => caller.say("echo", { message: "again" })).toBe("Echo: again");
  await expect
    .poll(async () => (await caller.say("toggle-subscriber-updates"), updates(caller)[0]?.params))
    .toEqual({ uri });
});

it("hears from a server of 2026-07-28 again after it has ended its stream", async () => {
  const [machine, [port]] = await Promise.all([onNats(), freePorts(1)]);
  await listen([HOSTED, "http", port], port);
  const [urls] = await Promise.all([
    twoBridges(machine),
    machine.serve(["host", "--url", `http://127.0.0.1:${port}/mcp`, ...KEY]),
  ]);
  const caller = await connectCaller(urls);
  await caller.subscribe("kept://word");
  await fetch(`http://127.0.0.1:${port}/redeploy`);
  await expect.poll(async () => (await caller.say("keep", { word: "a" }), updates(caller).length)).toBeGreaterThan(0);
});

it.each([
  [[], { elicitation: { form: {}, url: {} }, sampling: { tools: {} } }],
  [["--no-questions"], {}],
  [["--stateful"], {}],
  [["--revision", MODERN], {}],
])("with %j, a server is told that a plain client takes %j", async (options, capabilities) => {
  const machine = await onNats();
  await machine.serve(["host", options, "--", NODE, HOSTED].flat());
  expect(JSON.parse((await machine.run(["call", "takes"])).stdout)).toEqual(capabilities);
});

it("serves the tools of a server whose prompt's name is in use", async () => {
  const machine = await onNats();
  await machine.serve([
    "worker",
    machine.write("a.mjs", 'export default { prompts: [{ name: "hello", get: () => "" }] };'),
  ]);
  expect((await machine.serve(["host", "--", NODE, HOSTED])).output.stderr).toContain("the prompt hello belongs to a");
  expect((await machine.run(["call", "recall"])).stdout).toBe("nothing\n");
});

it("says why a URL cannot be hosted, and repeats no secret", async () => {
  const [machine, [port, closed]] = await Promise.all([onNats(), freePorts(2)]);
  await listen([HOSTED, "http", port], port);
  for (const [args, reason] of [
    [[`http://127.0.0.1:${port}/mcp?token=sesame`], "HTTP 401, so check its --header"],
    [[`http://127.0.0.1:${port}/away`, ...KEY], "it redirects to http://127.0.0.1:9/mcp"],
    [[`http://127.0.0.1:${closed}/mcp`, ...KEY], "cannot be reached (ECONNREFUSED)"],
    [["127.0.0.1/mcp"], "must begin with http"],
    [[`http://127.0.0.1:${port}/mcp`, "--header", "sesame"], "must be 'NAME: VALUE'"],
  ]) {
    const { code, stderr } = await machine.run(["host", "--url", args].flat());
    expect([code, stderr]).toEqual([1, expect.stringContaining(reason)]);
    expect(stderr).not.toContain("sesame");
  }
});

it("passes a hosted server every digit and the client's _meta, and the client its JSON-RPC errors", async () => {
  const machine = await onNats();
  const server = String.raw`
    import { createInterface } from "node:readline";
    for await (const line of createInterface(process.stdin)) {
      const { id, method, params } = JSON.parse(line);
      const reply = {
        initialize: '"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{}}}',
        "tools/list": '"result":{"tools":[{"name":"raw","inputSchema":{"type":"object","maximum":9223372036854775807}}]}',
        "tools/call": params?.arguments?.fail ? '"error":{"code":-32042,"message":"Sign in.","data":{"id":${ID}}}' : '"result":{"content":[],"structuredContent":' + line + "}",
      }[method];
      if (reply) console.log('{"jsonrpc":"2.0","id":' + id + "," + reply + "}");
    }`;
  const [[url]] = await Promise.all([
    twoBridges(machine),
    machine.serve(["host", "--", NODE, machine.write("s.mjs", server)]),
  ]);
  const call = (args) =>
    post(
      url,
      `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"raw","arguments":${args},"_meta":{"a/b":1,"toolbus/thread":"t"}}}`,
    );
  expect(await call(`{"id":${ID}}`)).toContain(`"arguments":{"id":${ID}},"_meta":{"a/b":1,"progressToken"`);
  expect(await call(`{"id":${ID},"large":"${"x".repeat(2 ** 21)}"}`)).toContain(`{"id":${ID},`);
  expect(await call('{"fail":true}')).toContain(`"error":{"code":-32042,"message":"Sign in.","data":{"id":${ID}}}`);
  expect(await post(url, '{"jsonrpc":"2.0","id":1,"method":"tools/list"}')).toContain("9223372036854775807");
});

describe("--stateful", () => {
  async function setUp(...options) {
    const machine = await onNats();
    const args = ["host", "--stateful", ...options, "--", NODE, HOSTED, machine.folder];
    const [urls, ...hosts] = await Promise.all([twoBridges(machine), machine.serve(args), machine.serve(args)]);
    const children = () =>
      machine.leftovers().filter((line) => line.includes(HOSTED) && !line.includes("--stateful")).length;
    return { machine, urls, hosts, children };
  }

  it("gives a child to each session, else each thread, else each key", async () => {
    const { machine, urls } = await setUp();
    const keys = [];
    for (const name of ["a", "b"]) keys.push((await machine.run(["keys", "create", name])).stdout.trim());
    const [modernA, modernB] = await Promise.all(keys.map((key) => connectCaller(urls, { key, revision: MODERN })));
    const sessions = await Promise.all([1, 2].map(() => connectCaller(urls, { key: keys[0], answer: repeating })));
    const thread = (id) => ({ "toolbus/thread": id });
    const parties = [
      [sessions[0]],
      [sessions[1]],
      [modernA, thread("1")],
      [modernA, thread("2")],
      [modernB, thread("1")],
      [modernA],
      [modernB],
    ];

    // The first calls of one party race for its child.
    const pids = await Promise.all(
      parties.map(
        async ([caller, meta], at) =>
          new Set(await Promise.all([1, 2, 3, 4].map(() => caller.say("keep", { word: `w${at}` }, meta)))),
      ),
    );
    expect(pids.map(({ size }) => size)).toEqual(parties.map(() => 1));
    for (let round = 0; round < 6; round++) {
      expect(await Promise.all(parties.map(([caller, meta]) => caller.say("recall", {}, meta)))).toEqual(
        parties.map((_, at) => `w${at}`),
      );
    }
    expect((await sessions[1].send("resources/read", { uri: "kept://word" })).contents[0].text).toBe("w1");
    expect(await sessions[1].say("ask", { word: "a" })).toBe("a got a!");
  });

  it("starts no child for a list of resources, and keeps one whose question waits", async () => {
    const { urls, children } = await setUp("--idle", "1");
    const caller = await connectCaller(urls, { answer: (question) => sleep(2500, repeating(question)) });
    expect((await caller.send("resources/list")).resources).toHaveLength(1);
    expect(children()).toBe(2);
    expect(await caller.say("ask", { word: "slowly" })).toBe("slowly got slowly!");
  });

  it("caps its children without holding up their sessions, and ends one with its session", async () => {
    const { urls, children } = await setUp("--max-sessions", "1");
    const [first, second, third] = await Promise.all([1, 2, 3].map(() => connectCaller(urls)));
    await Promise.all([first.say("keep", { word: "1" }), second.say("keep", { word: "2" })]);
    let isServed = false;
    const waiting = third.say("recall").finally(() => (isServed = true));
    for (let round = 0; round < 5; round++) expect(await second.say("recall")).toBe("2");
    expect([isServed, children()]).toEqual([false, 4]);
    await first.leave();
    expect(await waiting).toBe("nothing");
    await expect.poll(children).toBe(4);
  });

  it("says when a session's state is gone: idle, crashed, or with its replica", async () => {
    const { urls, hosts, children } = await setUp("--idle", "3");
    const caller = await connectCaller(urls);
    const recall = () => caller.send("tools/call", { name: "recall" });
    const afresh = { content: [{ type: "text", text: "nothing" }], _meta: { "toolbus/restarted": true } };
    expect(await recall()).toEqual({ content: afresh.content });

    await caller.say("keep", { word: "a" });
    await expect.poll(children).toBe(2);
    expect(await recall()).toEqual(afresh);

    expect(await caller.say("crash")).toContain("outcome of crash is unknown");
    expect(await recall()).toEqual(afresh);

    const pid = await caller.say("keep", { word: "b" });
    const parent = Number(execFileSync("ps", ["-o", "ppid=", "-p", pid]));
    await hosts.find(({ child }) => child.pid === parent).stop("SIGKILL");
    expect(await recall()).toEqual(afresh);
  });
});

it("tells a newcomer to take a prefix, and the first server keeps working", async () => {
  const machine = await onNats();
  await machine.serve(["host", "--", NODE, HOSTED]);
  const second = await machine.run(["host", "--", NODE, HOSTED, "modern"]);
  expect([second.code, second.stderr]).toEqual([1, expect.stringMatching(/the tool keep belongs to .* --prefix/)]);
  expect(await machine.run(["call", "recall"])).toMatchObject({ code: 0, stdout: "nothing\n" });

  const entry = (way) => ({ command: NODE, args: [HOSTED, way], prefix: "two" });
  const config = machine.write("mcp.json", JSON.stringify({ mcpServers: { a: entry("a"), b: entry("b") } }));
  expect((await machine.serve(["host", "--config", config])).output.stderr).toContain('Give its entry a "prefix"');
  expect(await machine.run(["call", "two_keep", '{"word":"a"}'])).toMatchObject({ code: 0 });

  const caller = await connectCaller(await twoBridges(machine));
  const uri = "kept://word";
  expect((await caller.send("resources/read", { uri })).error.data.code).toBe("conflict");
  const { _meta } = await caller.send("tools/list", { _meta: { "toolbus/servers": true } });
  const { name } = _meta["toolbus/servers"].find(({ tools }) => tools.includes("two_keep"));
  expect((await caller.send("resources/read", { uri, _meta: { "toolbus/worker": name } })).contents[0].text).toBe("a");
});

it("is ready until every server of the host has died", async () => {
  const machine = await onNats();
  const startsOnce = (prefix) => ({
    command: "sh",
    args: ["-c", `mkdir ${prefix} && exec "$0" "$1"`, NODE, HOSTED],
    prefix,
  });
  const config = machine.write("mcp.json", JSON.stringify({ mcpServers: { a: startsOnce("a"), b: startsOnce("b") } }));
  const host = await machine.serve(["host", "--config", config], { TOOLBUS_WORKER_PORT: "0" });
  const status = async () => (await fetch(new URL("/readyz", host.url))).status;
  await machine.run(["call", "a_crash"]);
  await host.printed(/(a did not start)/);
  expect(await status()).toBe(200);
  await machine.run(["call", "b_crash"]);
  await expect.poll(status).toBe(503);
});

it("warns of a customer's key that reaches a hosted server, and says how to leave it out", async () => {
  const machine = await onNats();
  const create = async (...args) => (await machine.run(["keys", "create", ...args])).stderr;
  await machine.serve(["worker", "orders", "--sample"]);
  expect(await create("before", "--customer", "C1")).not.toContain("Warning");
  await machine.serve(["host", "--", NODE, referenceServer("filesystem"), "."]);

  const warning = await create("shopper", "--customer", "C2");
  expect(warning).toMatch(/does not keep to a customer: create_directory, .*read_file/);
  const [, tools] = /--tools (\S+)/.exec(warning);
  expect(tools.split(",")).toEqual(["calc_refund", "check_return", "list_orders", "lookup_order", "request_return"]);
  expect(await create("kept", "--customer", "C2", "--tools", tools)).not.toContain("Warning");
  expect(await create("staff")).not.toContain("Warning");
  expect((await machine.run(["doctor"])).stdout.match(/The key \w+/g)).toEqual(["The key before", "The key shopper"]);
});
