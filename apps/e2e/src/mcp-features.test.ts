import { fileURLToPath } from "node:url";
import { startSpanReceiver, TOOLBUS } from "@toolbus/testkit";
import { describe, expect, it } from "vitest";
import { using } from "./fixtures.ts";
import { connectCaller, LEGACY, MODERN, NODE, onNats, post, twoBridges } from "./mcp.fixture.ts";

const NOTES = fileURLToPath(new URL("../../../docs/examples/notes.mjs", import.meta.url));
const ID = "7300000000000000123";

const DESK = `
const form = (message) => ({ message, requestedSchema: { type: "object", properties: { n: { type: "integer" } }, required: ["n"] } });
export default {
  instructions: "Be brief.",
  tools: [{
    name: "ask",
    async handler(_, { elicit, sample }) {
      const first = await elicit(form("First?"));
      if (first.action !== "accept") return first.action;
      const [second, reply] = await Promise.all([elicit(form("After " + first.content.n + "?")), sample({ messages: [], maxTokens: 1 })]);
      return [first.content.n, second.content.n, reply.content.text].join();
    },
  }, {
    name: "echo",
    inputSchema: { type: "object", properties: { id: { type: "integer" }, page: { default: 1 } } },
    outputSchema: { type: "object", properties: { id: { type: "integer" } } },
    handler: (args) => ({ content: [{ type: "text", text: "#" + String(args.id) }], structuredContent: { ...args, own: ${ID}n } }),
  }],
  resources: [{ uriTemplate: "desk://{+path}", name: "file", read: ({ path }) => path }, { uri: "desk://secret", name: "secret", read: () => Buffer.from("s") }],
  prompts: [{ name: "greet", get: async (_, { elicit }) => "Hello " + (await elicit(form("Who?"))).content.n }],
};`;

async function setUp(variables) {
  const machine = await onNats(variables);
  const desk = ["worker", machine.write("desk.mjs", DESK)];
  const [notes, first, urls] = await Promise.all([
    machine.serve(["worker", NOTES]),
    machine.serve(desk),
    twoBridges(machine),
  ]);
  const stdio = { command: NODE, args: [TOOLBUS, "bridge", "--stdio"], env: machine.variables, cwd: machine.folder };
  return { machine, notes, desk, first, urls, stdio };
}

const counting =
  (asked = []) =>
  ({ method, params }) =>
    method === "elicitation/create"
      ? { action: "accept", content: { n: asked.push(params.message) } }
      : { role: "assistant", model: "m", content: { type: "text", text: "好" } };
const updatesOf = ({ heard }) => heard.flatMap(({ method, params }) => (method.endsWith("/updated") ? params.uri : []));
const names = (list) => list.map(({ name }) => name);

describe.each([LEGACY, MODERN].flatMap((revision) => ["urls", "stdio"].map((way) => [revision, way])))(
  "%s over %s",
  (revision, way) => {
    it("gets a module's instructions, resources, prompts and completions, and hears of changes", async () => {
      const stack = await setUp();
      const [caller, bystander] = await Promise.all([1, 2].map(() => connectCaller(stack[way], { revision })));
      expect(await caller.send("instructions")).toMatch(
        /^# The server desk\n\nIts tools: ask, echo.\n\nBe brief.\n\n# The server notes/,
      );
      expect(names((await caller.send("resources/list")).resources)).toEqual(["secret", "All notes"]);
      expect(names((await caller.send("resources/templates/list")).resourceTemplates)).toEqual(["file", "A note"]);
      expect(names((await caller.send("prompts/list")).prompts)).toEqual(["greet", "shorten"]);

      const uri = `note://${encodeURIComponent("筆記")}`;
      const unsubscribe = await caller.subscribe(uri);
      await caller.subscribe("note://last");
      await caller.say("write_note", { name: "other", text: "" });
      await caller.say("write_note", { name: "筆記", text: "你好" });
      await expect.poll(() => updatesOf(caller)).toEqual([uri]);
      expect((await caller.send("resources/read", { uri })).contents).toEqual([
        { uri, mimeType: "text/plain", text: "你好" },
      ]);
      expect((await caller.send("resources/read", { uri: "desk://secret" })).contents[0].blob).toBe("cw==");
      expect((await caller.send("resources/read", { uri: "note://none" })).error).toMatchObject({
        code: -32_602,
        data: { uri: "note://none" },
      });
      await unsubscribe();
      await caller.say("write_note", { name: "筆記", text: "再見" });
      await caller.say("write_note", { name: "last", text: "" });
      await expect.poll(() => updatesOf(caller)).toEqual([uri, "note://last"]);
      expect(updatesOf(bystander)).toEqual([]);

      const ref = { type: "ref/resource", uri: "note://{name}" };
      expect(
        (await caller.send("completion/complete", { ref, argument: { name: "name", value: "筆" } })).completion.values,
      ).toEqual(["筆記"]);
      expect(
        (await caller.send("prompts/get", { name: "shorten", arguments: { name: "筆記" } })).messages[0].content.text,
      ).toContain("再見");
      expect((await caller.send("prompts/get", { name: "shorten" })).error.message).toContain("needs name");
      expect((await caller.send("prompts/get", { name: "none" })).error).toMatchObject({ code: -32_602 });
    });

    it("answers a module's questions, though its replica is replaced meanwhile", async () => {
      const stack = await setUp();
      const asked = [];
      const count = counting(asked);
      async function answer(question) {
        if (asked.length === 0) await stack.machine.serve(stack.desk).then(() => stack.first.stop("SIGKILL"));
        return count(question);
      }
      const caller = await connectCaller(stack[way], { revision, answer });
      expect(await caller.say("ask")).toBe("1,2,好");
      expect((await caller.send("prompts/get", { name: "greet" })).messages[0].content.text).toBe("Hello 3");
      expect(asked).toEqual(["First?", "After 1?", "Who?"]);

      const replying = async (reply) => (await connectCaller(stack[way], { revision, answer: reply })).say("ask");
      expect(await replying(() => ({ action: "decline" }))).toBe("decline");
      expect(await replying(() => ({ action: "accept", content: { n: "one" } }))).toContain("n: must be integer");
      expect(await replying(undefined)).toContain("the client does not take such questions");
    });
  },
);

it("keeps a key to its prompts and resources", async () => {
  const { machine, urls } = await setUp();
  const withKey = async (name, ...limits) =>
    connectCaller(urls, { key: (await machine.run(["keys", "create", name, ...limits])).stdout.trim() });
  const [all, tools, some] = [
    await withKey("all"),
    await withKey("tools", "--tools", "echo"),
    await withKey("some", "--tools", "write_note", "--prompts", "shorten", "--resources", "note://*,desk://public/*"),
  ];
  const lists = async (caller) => [
    names((await caller.send("prompts/list")).prompts),
    names((await caller.send("resources/list")).resources),
    names((await caller.send("resources/templates/list")).resourceTemplates),
  ];
  expect(await lists(all)).toEqual([
    ["greet", "shorten"],
    ["secret", "All notes"],
    ["file", "A note"],
  ]);
  expect(await lists(tools)).toEqual([[], [], []]);
  expect(await lists(some)).toEqual([["shorten"], [], ["A note"]]);
  expect(await tools.send("instructions")).toBe("Be brief.");

  expect((await some.send("resources/read", { uri: "desk://public/a" })).contents[0].text).toBe("public/a");
  for (const uri of ["desk://secret", "desk://public/../secret", "desk://public/%2E%2e%2Fsecret"]) {
    for (const method of ["resources/read", "resources/subscribe"])
      expect((await some.send(method, { uri })).error.code).toBe(403);
  }
  expect((await some.send("prompts/get", { name: "greet" })).error.code).toBe(403);
  const completion = { ref: { type: "ref/resource", uri: "note://{name}" }, argument: { name: "name", value: "" } };
  expect((await tools.send("completion/complete", completion)).error.data.code).toBe("forbidden");

  await Promise.all([all, some].map((caller) => caller.subscribe("note://a")));
  await all.say("write_note", { name: "a", text: "" });
  await expect.poll(() => updatesOf(some)).toHaveLength(1);
  await machine.run(["keys", "revoke", "some"]);
  await expect.poll(async () => (await some.send("prompts/list")).error?.code).toBe(401);
  await all.say("write_note", { name: "a", text: "" });
  await expect.poll(() => updatesOf(all)).toHaveLength(2);
  expect(updatesOf(some)).toHaveLength(1);
});

it("takes a question's state only for the key and the request that it was made for", async () => {
  const { machine, urls } = await setUp();
  const keys = [];
  for (const name of ["a", "b"]) keys.push((await machine.run(["keys", "create", name])).stdout.trim());
  async function ask(url, key, more) {
    const _meta = {
      "io.modelcontextprotocol/protocolVersion": MODERN,
      "io.modelcontextprotocol/clientCapabilities": { elicitation: {} },
    };
    const headers = {
      authorization: `Bearer ${key}`,
      "mcp-protocol-version": MODERN,
      "mcp-method": "tools/call",
      "mcp-name": "ask",
    };
    return JSON.parse(
      await post(
        url,
        JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params: { name: "ask", _meta, ...more } }),
        headers,
      ),
    );
  }
  const { requestState } = (await ask(urls[0], keys[0])).result;
  const answer = { requestState, inputResponses: { "question-1": { action: "cancel" } } };
  expect((await ask(urls[1], keys[0], answer)).result.content[0].text).toBe("cancel");
  expect((await ask(urls[1], keys[1], answer)).error.code).toBe(-32_602);
  expect((await ask(urls[1], keys[0], { ...answer, arguments: { other: 1 } })).error.code).toBe(-32_602);
});

it("serves hand-written requests, and keeps every digit on every way in", async () => {
  const {
    machine,
    urls: [url],
  } = await setUp();
  const request = (method, params) => `{"jsonrpc":"2.0","id":1,"method":"${method}","params":${params}}`;
  const anything = { accept: "*/*" };
  expect(await post(`${url}/`, request("tools/call", '{"name":"echo","arguments":null}'), anything)).toContain(
    "#undefined",
  );
  for (const list of ["tools", "prompts", "resources"]) {
    expect(await post(`${url}/`, request(`${list}/list`, '{"cursor":null}'), anything)).toContain(`"${list}":[{`);
  }
  const hello = request(
    "initialize",
    `{"protocolVersion":"${LEGACY}","capabilities":{},"clientInfo":{"name":"a","version":"1"}}`,
  );
  expect(await post(url, hello, anything)).toContain("serverInfo");

  const call = request("tools/call", `{"name":"echo","arguments":{"id":${ID}}}`);
  const pipe = machine.spawn(["bridge", "--stdio"]);
  pipe.child.stdin.write(`${hello}\n${call.replace('"id":1', '"id":2')}\n`);
  for (const reply of [
    await post(url, call),
    await post(url, `[${call}]`),
    await pipe.printed(/(.*structuredContent.*)\n/),
  ]) {
    expect(reply).toContain(`"#${ID}"`);
    expect(reply).toContain(`{"id":${ID},"page":1,"own":${ID}}`);
  }
});

it("lists a search tool for a client that opts in, and calls what its key allows", async () => {
  const { machine, urls, stdio } = await setUp();
  const key = (await machine.run(["keys", "create", "k", "--tools", "echo,write_note"])).stdout.trim();
  const caller = await connectCaller(
    urls.map((url) => `${url}?tools=search`),
    { key },
  );
  const piped = await connectCaller({ ...stdio, args: [...stdio.args, "--tool-search"] }, { answer: counting() });
  for (const one of [caller, piped])
    expect(names((await one.send("tools/list")).tools)).toEqual(["search_tools", "call_tool"]);

  const { tools } = JSON.parse(await caller.say("search_tools", { query: "write_note" }));
  expect(tools[0]).toMatchObject({ name: "write_note", inputSchema: { required: ["name", "text"] } });
  expect(await caller.say("search_tools", { query: "ask" })).toContain("No tool matches");
  expect(await caller.say("call_tool", { name: "echo", arguments: { id: 2 } })).toBe("#2");
  expect(await caller.say("call_tool", { name: "ask" })).toContain("may not call ask");
  expect(await piped.say("call_tool", { name: "ask" })).toBe("1,2,好");
});

it("traces a resource from the bridge to its worker, without its URI", async () => {
  const receiver = using(await startSpanReceiver());
  const { urls } = await setUp(receiver.variables);
  await (await connectCaller(urls)).send("resources/read", { uri: "note://welcome" });
  const named = (name) => receiver.spans.find((span) => span.name === name);
  await expect.poll(() => named("resources/read") && named("process toolbus.v1.main.notes.mcp.request")).toBeDefined();
  expect(named("process toolbus.v1.main.notes.mcp.request").parentSpanId).toBe(named("resources/read").spanId);
  expect(JSON.stringify(receiver.spans)).not.toContain("welcome");
});
