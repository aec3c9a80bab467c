import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { inspect, startNats, TOOLBUS } from "@toolbus/testkit";
import { holdReply, startFakeGemini } from "@toolbus/testkit/fakes/gemini";
import { expect, it } from "vitest";
import { connectClient, newMachine, using } from "./fixtures.ts";

const PNG = Buffer.from("\x89PNG\r\n\x1a\n", "latin1").toString("base64");

const TOOLS = `
const tool = (name, handler, readOnlyHint) => ({ name, inputSchema: { type: "object" }, annotations: { readOnlyHint }, handler });
export default [
  tool("look", () => ({ content: [{ type: "image", mimeType: "image/png", data: "${PNG}" }] }), true),
  tool("write", () => "Written.", false),
];`;

const ANN = "王安@example.test";
const call = (name, more = {}) => ({ jsonrpc: "2.0", id: 1, method: "tools/call", params: { name, ...more } });

/** The model calls the tool that a question begins with, and then answers. It never answers one that begins with "hang". */
async function start() {
  const held = holdReply({ text: "Late." });
  const gemini = await startFakeGemini((request) => {
    const [verb] = request.contents.at(-1).parts[0].text?.split(" ") ?? [];
    if (verb === "hang") return held.turn(request);
    return ["look", "write"].includes(verb) ? { calls: [{ name: verb, args: {} }] } : { text: "Noted." };
  });
  const nats = using(await startNats());
  const jetStream = using(await inspect(nats));
  const machine = newMachine({ ...using(gemini).variables, NATS_URL: nats.url });
  machine.write("tools.mjs", TOOLS);
  machine.write("toolbus.yaml", "workers:\n  own: { module: ./tools.mjs }\n");
  const toolbus = async (...args) => {
    const outcome = await machine.run(args);
    expect(outcome, outcome.stderr).toMatchObject({ code: 0 });
    return outcome;
  };
  const keyOf = async (...args) => (await toolbus("keys", "create", ...args)).stdout.trim();
  const stack = await machine.up();

  const post = (url, [key, user], body) =>
    fetch(url, {
      method: "POST",
      headers: {
        accept: "application/json, text/event-stream",
        "content-type": "application/json",
        authorization: `Bearer ${key}`,
        ...(user && { "toolbus-user": Buffer.from(user).toString("latin1") }),
      },
      body: JSON.stringify(body),
    }).then((response) => response.text());
  const ask = (who, content, threadId = crypto.randomUUID()) =>
    post(`${stack.url}/v1/agents/default`, who, {
      threadId,
      runId: crypto.randomUUID(),
      messages: [{ id: "1", role: "user", content }],
    });
  const json = async (...args) => JSON.parse((await toolbus(...args)).stdout);
  return { machine, stack, jetStream, held, toolbus, json, keyOf, post, ask };
}

it("reports each call once, however it came, and loses nothing at shutdown", async () => {
  const { machine, stack, toolbus, json, keyOf, post, ask } = await start();
  const [shop, operator] = await Promise.all([keyOf("shop", "--for-users"), keyOf("operator", "--daily-tokens", "1")]);
  await ask([shop, ANN], "look here");
  await post(stack.mcpUrl, [shop, ANN], call("look", { _meta: { "toolbus/assistant": "forged" } }));
  // A field that the fast path does not know sends a call through the SDK.
  await post(stack.mcpUrl, [shop, ANN], call("look", { unknown: true }));
  await post(`${stack.mcpUrl}?tools=search`, [shop, ANN], call("call_tool", { arguments: { name: "look" } }));
  await ask([operator], "Hello");
  expect(await ask([operator], "Hello")).toContain("budget_exhausted");
  expect(await post(`${stack.url}/v1/tools/look`, [operator], {})).toContain('"isError":false');
  const args = [TOOLBUS, "bridge", "--stdio"];
  const piped = await connectClient(
    new StdioClientTransport({ command: process.execPath, args, env: machine.variables, cwd: machine.folder }),
  );
  await piped.callTool({ name: "look" });
  await Promise.all([piped.close(), stack.stop()]);

  expect((await toolbus("usage")).stdout.split("\n")).toEqual([
    "KEY         USER               ASSISTANT  CALLS  RUNS  INPUT TOKENS  OUTPUT TOKENS",
    "(operator)                                    1     0             0              0",
    "operator                       default        0     1           100             25",
    "operator                                      1     0             0              0",
    "shop        王安@example.test  default        1     1           200             50",
    "shop        王安@example.test                 3     0             0              0",
    "(total)                                       6     2           300             75",
    "",
  ]);
  expect(await json("usage", "--by", "assistant", "--since", "1d", "--json")).toEqual([
    { assistant: "default", calls: 1, runs: 2, inputTokens: 300, outputTokens: 75, estimatedTokens: 0 },
    { assistant: null, calls: 5, runs: 0, inputTokens: 0, outputTokens: 0, estimatedTokens: 0 },
  ]);
});

it("exports and erases all of one person's data, and leaves the rest whole", async () => {
  const { stack, jetStream, held, toolbus, json, keyOf, post, ask } = await start();
  const [shop, own, former] = await Promise.all([
    keyOf("shop", "--for-users"),
    keyOf("own", "--customer", ANN),
    keyOf("former", "--customer", ANN),
  ]);
  await ask([shop, "bob"], "look at Bob's words");
  await post(stack.mcpUrl, [shop, "bob"], call("write"));
  await ask([shop, ANN], "look at secret 1", "first");
  await ask([shop, ANN], "write secret 2", "first");
  await ask([own], "secret 3");
  await ask([former], "secret 4");
  await toolbus("keys", "revoke", "former");
  await post(stack.mcpUrl, [shop, ANN], call("write"));
  const messages = ["secret 5", "Noted.", "hang secret 6"].map((content, at) => ({
    role: at % 2 ? "assistant" : "user",
    content,
  }));
  const running = post(`${stack.url}/v1/chat/completions`, [shop, ANN], { model: "default", messages });
  await held.arrived;

  const exported = await json("users", "export", ANN);
  expect(exported).toMatchObject({ version: 1, id: ANN, keys: [{ name: "own" }] });
  const runs = exported.threads.flatMap((thread) => thread.runs);
  expect(Object.fromEntries(runs.map(({ question, status }) => [question, status]))).toEqual({
    "look at secret 1": "done",
    "write secret 2": "awaiting_approval",
    "secret 3": "done",
    "secret 4": "done",
    "hang secret 6": "running",
  });
  expect(runs.flatMap(({ images }) => images)).toMatchObject([{ mimeType: "image/png", data: PNG }]);
  expect(runs.flatMap(({ history = [] }) => history)).toMatchObject([{ content: "secret 5" }, { content: "Noted." }]);
  expect(exported.usage).toContainEqual(expect.objectContaining({ key: "former", runs: 1 }));
  expect(exported.events.filter(({ type }) => type.startsWith("toolbus.write."))).toHaveLength(2);
  expect(JSON.stringify(exported)).not.toMatch(/bob|"hash"/i);

  const { threads, usage, events } = await json("users", "export", "bob");
  const erased = await toolbus("users", "erase", ANN);
  expect(erased.stdout).toMatch(/keys: 1\n {2}threads: 4\n {2}runs: 5\n {2}usage rows: \d+\n {2}events: 7\n$/);
  expect(erased.stderr).toMatch(/keys: own\.\n.*traces, logs, backups/);
  expect(await running).toContain("cancelled");
  expect(await ask([own], "Hello")).toContain("invalid_key");
  await stack.stop();

  const streams = await jetStream.dump();
  expect(JSON.stringify(streams)).not.toMatch(/example\.test|secret \d/);
  const countIn = (name) => streams.find(({ config }) => config.name.endsWith(name)).messages.length;
  expect(["run-images", "run-index", "thread-index", "paused-runs"].map(countIn)).toEqual([1, 1, 1, 0]);
  expect(await json("users", "export", "bob")).toMatchObject({ threads, usage, events });
  expect(await json("usage", "--by", "key", "--json")).toMatchObject([
    { key: "former", runs: 1 },
    { key: "own", runs: 1 },
    { key: "shop", runs: 4, calls: 4, inputTokens: 500 },
  ]);
  expect((await toolbus("events", "--type", "toolbus.user.erased")).stdout).toContain('"threads":4');

  expect((await toolbus("users", "erase", ANN)).stdout).toMatch(/^Nothing was found/);
  expect((await toolbus("users", "erase", "bob")).stdout).toContain("threads: 1");
  expect(JSON.stringify(await jetStream.dump())).not.toMatch(/\bbob\b/i);
});

it("erases a shop's customer whole, with the runs that triggers start meanwhile", async () => {
  const gemini = using(
    await startFakeGemini(({ contents }) => {
      const args = { order_id: "Z-2", reason: "zwords" };
      return contents[0].parts[0].text === "zwords" ? { calls: [{ name: "calc_refund", args }] } : { text: "Noted." };
    }),
  );
  const nats = using(await startNats());
  const jetStream = using(await inspect(nats));
  const machine = newMachine({ ...gemini.variables, NATS_URL: nats.url });
  const orders =
    "order_id,status,item,total,customer\nZ-1,paid,zwords,5,zelda\nZ-2,paid,Mug,5,zelda\nB-1,paid,Rug,5,bob";
  const triggers = ["toolbus.return.requested", "toolbus.key.*"].map((on) => ({
    on,
    assistant: "support",
    prompt: "Hi",
  }));
  const [{ url }] = await Promise.all([
    machine.up(["--sample"], {
      TOOLBUS_TRIGGERS: machine.write("triggers.yaml", JSON.stringify(triggers)),
      TOOLBUS_ASSISTANTS: machine.write(
        "more.yaml",
        "- { name: strict, prompt: Hi, approval: { calc_refund: staff } }",
      ),
    }),
    machine.run(["orders", "import", machine.write("orders.csv", orders)]),
  ]);
  const key = (await machine.run(["keys", "create", "own", "--customer", "zelda"])).stdout.trim();
  const variables = { TOOLBUS_ORCHESTRATOR_URL: url, TOOLBUS_API_KEY: key };
  await fetch(`${url}/v1/tools/request_return`, {
    method: "POST",
    headers: { authorization: `Bearer ${key}`, "content-type": "application/json" },
    body: JSON.stringify({ order_id: "Z-1", reason: "zwords" }),
  });
  expect((await machine.run(["ask", "--sample", "--assistant", "strict", "zwords"], variables)).stderr).toContain(
    "staff",
  );
  // The question, and the runs for the return and for the key, whose command knew nothing of `--sample`.
  await expect.poll(() => gemini.requests).toHaveLength(3);

  const erased = await machine.run(["users", "erase", "zelda"]);
  expect(erased).toMatchObject({ code: 0, stdout: expect.stringContaining("orders: 2\n  returns: 1") });
  // A trigger takes its events in order, so it is past the revocation of her key once it has taken this one.
  await machine.run(["keys", "create", "later"]);
  await expect.poll(() => JSON.stringify(gemini.requests)).toContain("later");
  const streams = await jetStream.dump();
  const left = streams.filter(({ messages }) => /zelda|zwords|Z-\d\b/.test(JSON.stringify(messages)));
  expect(left.map(({ config }) => config.name)).toEqual([]);
  expect(streams.find(({ config }) => config.name.endsWith("staff-approvals")).messages).toEqual([]);
  expect((await machine.run(["call", "lookup_order", '{"order_id":"B-1"}'])).stdout).toContain("Rug");
});

it.each([
  ["usage --by key,tool", "some of day, key, user, assistant"],
  ["usage --since 2031-02-30", "a day such as"],
  ["usage --since 7", "a day such as"],
  ["users erase \t", "1 to 256 characters"],
])("refuses %j", async (line, complaint) => {
  expect(await newMachine().run(line.split(" "))).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(complaint),
  });
});
