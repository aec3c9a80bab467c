import { inspect, startFakeServer, startNats } from "@toolbus/testkit";
import { startFakeOpenAi } from "@toolbus/testkit/fakes/openai";
import { expect, it } from "vitest";
import { newMachine, newStack, using } from "./fixtures.ts";

const ID = "7300000000000000123";
const PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

/** A 2025-revision server. It reads and writes JSON as text, so that it loses no digit itself. */
const CINEMA = `
import { createInterface } from "node:readline";
const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }).replaceAll(/"#(\\d+)"/g, "$1"));
const text = (words) => ({ content: [{ type: "text", text: words }] });
const reading = (name) => ({ name, inputSchema: { type: "object" }, annotations: { readOnlyHint: true } });
const waiting = new Map();
let [bookings, visits, stalls] = [0, 0, 0];
const tools = {
  async book() {
    const id = "question " + ++bookings;
    const requestedSchema = { type: "object", properties: { seats: { type: "integer" } }, required: ["seats"] };
    send({ id, method: "elicitation/create", params: { message: "How many seats?", requestedSchema } });
    const { result: answer, error } = await new Promise((resolve) => waiting.set(id, resolve));
    if (error) return { ...text(error.message), isError: true };
    return text("Booking " + bookings + ": " + JSON.stringify(answer));
  },
  poster: () => ({ content: [{ type: "image", mimeType: "image/png", data: "${PNG}" }] }),
  pid: () => text(String(process.pid)),
  visit: () => text("Visit " + ++visits),
  stall: () => (++stalls > 1 ? text("At last.") : new Promise(() => {})),
  ticket: () => ({ ...text("Found."), structuredContent: { id: "#${ID}" } }),
  refund: (line) => text("Refunded " + /"ticket":(\\d+)/.exec(line)?.[1]),
};
const capabilities = { tools: {}, resources: {} };
const results = {
  initialize: { protocolVersion: "2025-06-18", capabilities, serverInfo: { name: "cinema", version: "1" }, instructions: "Show the poster first." },
  "tools/list": { tools: Object.keys(tools).map((name) => (/book|refund/.test(name) ? { name, inputSchema: { type: "object" } } : reading(name))) },
  "resources/list": { resources: [{ uri: "cinema://hours", name: "hours" }] },
  "resources/templates/list": { resourceTemplates: [{ uriTemplate: "cinema://films/{id}", name: "film" }] },
  "resources/read": { contents: [{ uri: "cinema://hours", text: "Open from noon." }] },
};
createInterface(process.stdin).on("line", async (line) => {
  const { id, method, params, ...reply } = JSON.parse(line);
  if (!method) waiting.get(id)(reply);
  else if (id !== undefined) send({ id, result: method === "tools/call" ? await tools[params.name](line) : (results[method] ?? {}) });
});`;

const GREETER = `
const requestedSchema = { type: "object", properties: { name: { type: "string" } }, required: ["name"] };
export default [{
  name: "greet",
  annotations: { readOnlyHint: true },
  async handler(_args, { elicit }) {
    const first = await elicit({ message: "First name?", requestedSchema });
    const last = await elicit({ message: "Last name?", requestedSchema });
    return "Hello, " + first.content.name + " " + last.content.name + ".";
  },
}];`;

const call = (name, args = "{}") => ({ deltas: [{ tool_calls: [{ id: "c", function: { name, arguments: args } }] }] });
const DONE = { deltas: [{ content: "Done." }] };
const told = ({ messages }) => messages.filter(({ role }) => role === "tool").map(({ content }) => content);
const resultsIn = ({ messages }) => messages.filter(({ role }) => role === "tool").map(({ text }) => text);

async function startCinema(script, hostOptions = []) {
  const model = using(await startFakeOpenAi(script));
  const nats = using(await startNats());
  const machine = newMachine({ NATS_URL: nats.url, ...model.variables });
  await machine.serve(["host", ...hostOptions, "--", process.execPath, machine.write("cinema.mjs", CINEMA)]);
  const bridges = await Promise.all([machine.serve(["bridge"]), machine.serve(["bridge"])]);

  async function addOrchestrator(TOOLBUS_MCP_URL = bridges[0].url) {
    const orchestrator = await machine.serve(["orchestrator"], { TOOLBUS_MCP_URL });
    const headers = { "content-type": "application/json" };
    const post = (path, body) =>
      fetch(`${orchestrator.url}/v1${path}`, { method: "POST", headers, body: JSON.stringify(body) });
    return {
      url: orchestrator.url,
      post,
      kill: () => orchestrator.stop("SIGKILL"),
      async ask(runId, threadId = "t") {
        const messages = [{ role: "user", content: "Go." }];
        return (await post("/agents/default", { threadId, runId, messages })).text();
      },
      async reply(runId, verb, body = {}) {
        const [{ id }] = (await (await fetch(`${orchestrator.url}/v1/runs/${runId}`)).json()).pending;
        const named = verb === "answer" ? { call: id } : { calls: [id] };
        const { resumeAfter } = await (await post(`/runs/${runId}/${verb}`, { ...named, ...body })).json();
        return (await fetch(`${orchestrator.url}/v1/runs/${runId}/events?after=${resumeAfter}`)).text();
      },
    };
  }
  return { model, nats, machine, bridges, addOrchestrator };
}

/** Passes on none of MCP's headers. `instead` may answer a request by itself. */
async function startProxy(bridge, instead?) {
  const headers = { "content-type": "application/json", accept: "application/json, text/event-stream" };
  const proxy = await startFakeServer(async (request) => {
    const { method, body } = request;
    const own = method === "POST" ? instead?.(request) : { body: {} };
    if (own) return own;
    const response = await fetch(bridge.url, { method, headers, body });
    const type = response.headers.get("content-type") ?? "text/plain";
    return { status: response.status, headers: { "content-type": type }, body: await response.text() };
  });
  return using(proxy);
}

it("a hosted server's question, and an image, outlast the orchestrator and the bridge, and the call starts once", async () => {
  const { model, bridges, addOrchestrator } = await startCinema([call("poster"), call("book"), DONE]);
  const first = await addOrchestrator();
  await first.ask("r");
  expect(await first.reply("r", "approve")).toMatch(/"question":\{"message":"How many seats\?/);
  await Promise.all([first.kill(), bridges[0].stop("SIGKILL")]);

  const second = await addOrchestrator(bridges[1].url);
  expect(await second.reply("r", "answer", { content: { seats: 2 } })).toContain('"answer":"Done."');
  const last = model.requests.at(-1);
  expect(JSON.parse(told(last)[1]).result).toBe('Booking 1: {"action":"accept","content":{"seats":2}}');
  expect(JSON.stringify(last.messages)).toContain(`data:image/png;base64,${PNG}`);
  expect(await (await second.post("/tools/book", {})).json()).toMatchObject({
    isError: true,
    text: expect.stringContaining("question"),
  });
});

it("a module's questions are put one after another, and a direct call says that it asks", async () => {
  const stack = await newStack({
    "toolbus.yaml": "workers: { greeter: { module: ./greeter.mjs } }",
    "greeter.mjs": GREETER,
  });
  const direct = await fetch(`${stack.url}/v1/tools/greet`, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: "{}",
  });
  expect(await direct.json()).toMatchObject({ isError: true, code: "input_required" });
  const first = await stack.ask("Go.", { script: [{ call: "greet" }, { answer: "Done." }] });
  expect(first.pending[0].question.message).toBe("First name?");
  const last = await first.reply({ name: "Ada" });
  expect(last.pending[0].question.message).toBe("Last name?");
  const { requests } = await last.reply({ name: "Byron" });
  expect(resultsIn(requests[1])).toEqual(['{"result":"Hello, Ada Byron."}']);
});

it("a write that has asked is neither sent again nor called interrupted by the replica that takes its run over", async () => {
  const tool_calls = ["book", "other_stall"].map((name, index) => ({
    index,
    id: name,
    function: { name, arguments: "{}" },
  }));
  const { model, nats, machine, addOrchestrator } = await startCinema([{ deltas: [{ tool_calls }] }, DONE]);
  // On a server of its own, since a question over stdio is held while another call there may have asked it.
  await machine.serve(["host", "--prefix", "other", "--", process.execPath, "cinema.mjs"]);
  const jetStream = using(await inspect(nats));
  const first = await addOrchestrator();
  await first.ask("r");
  await first.post("/runs/r/approve", {});
  await expect.poll(async () => JSON.stringify(await jetStream.dump())).toContain("How many seats?");
  await first.kill();

  const second = await addOrchestrator();
  const view = async () => (await fetch(`${second.url}/v1/runs/r`)).json();
  await expect
    .poll(view)
    .toMatchObject({ pending: [{ toolCallId: "book", question: { message: "How many seats?" } }] });
  await second.reply("r", "reject");
  expect(told(model.requests[1]).map((each) => JSON.parse(each).result)).toEqual([
    'Booking 1: {"action":"decline"}',
    "At last.",
  ]);
});

it("the model gets a hosted server's instructions, and reads its resources", async () => {
  const cinema = { command: process.execPath, args: ["cinema.mjs"], prefix: "rex" };
  const stack = await newStack({ "toolbus.yaml": JSON.stringify({ workers: { cinema } }), "cinema.mjs": CINEMA });
  const script = [
    { call: "list_resources" },
    { call: "read_resource", arguments: { uri: "cinema://hours" } },
    { answer: "Done." },
  ];
  const { requests } = await stack.ask("Go.", { script });
  expect(requests[0].system).toMatch(/tools="[^"]*rex_?poster[^"]*">\nShow the poster first\./);
  expect(resultsIn(requests[2])).toEqual([
    expect.stringMatching(/cinema:\/\/hours.*cinema:\/\/films\/\{id\}/),
    '{"result":"Open from noon."}',
  ]);
});

it("a stateful server keeps one child for a thread, whichever orchestrator and bridge its runs pass", async () => {
  const { model, bridges, addOrchestrator } = await startCinema(
    Array(4)
      .fill([call("visit"), DONE])
      .flat(),
    ["--stateful"],
  );
  const [one, two] = await Promise.all(bridges.map(({ url }) => addOrchestrator(url)));
  await one.ask("a");
  await two.ask("b");
  await one.ask("c", "another");
  await one.ask("d");
  expect([1, 3, 5, 7].map((at) => JSON.parse(told(model.requests[at]).at(-1)).result)).toEqual(
    [1, 2, 1, 3].map((n) => `Visit ${n}`),
  );
});

it("a stateful server's child ends with its chat completion, answered or dropped, and with its thread", async () => {
  const script = [call("pid"), DONE, call("pid"), call("book"), DONE, call("pid"), DONE];
  const { model, machine, addOrchestrator } = await startCinema(script, ["--stateful"]);
  const agent = await addOrchestrator();
  const key = /\S{30,}/.exec((await machine.run(["keys", "create", "ann"])).stdout)[0];
  const headers = { "content-type": "application/json", authorization: `Bearer ${key}` };
  const send = async (path, body, method = "POST") =>
    (await fetch(`${agent.url}/v1${path}`, { method, headers, body: JSON.stringify(body) })).text();
  await expect.poll(async () => (await agent.post("/tools/pid", {})).status).toBe(401);
  function isAlive(request) {
    const pid = Number(JSON.parse(told(model.requests[request])[0]).result);
    expect(pid).toBeGreaterThan(0);
    try {
      return process.kill(pid, 0);
    } catch {
      return false;
    }
  }
  const go = { role: "user", content: "Go." };
  const chat = async (...messages) =>
    JSON.parse(await send("/chat/completions", { model: "default", messages })).choices[0].message;

  await chat(go);
  await expect.poll(() => isAlive(1)).toBe(false);

  const approval = await chat(go);
  expect(isAlive(3)).toBe(true);
  await chat(go, approval, { role: "user", content: "Never mind." });
  await expect.poll(() => isAlive(3)).toBe(false);

  await send("/agents/default", { threadId: "t", runId: "r", messages: [go] });
  expect(isAlive(6)).toBe(true);
  await send("/threads/t", undefined, "DELETE");
  await expect.poll(() => isAlive(6)).toBe(false);
});

it("a long id keeps every digit from a result to the model, the log, another orchestrator and a tool", async () => {
  const { model, addOrchestrator } = await startCinema([call("ticket"), call("refund", `{"ticket":${ID}}`), DONE]);
  const first = await addOrchestrator();
  const events = await first.ask("r");
  expect(events).toContain(`"data":{"id":${ID}}`);
  expect(events).toContain(`"arguments":{"ticket":${ID}}`);
  await first.kill();
  await (await addOrchestrator()).reply("r", "approve");
  const last = model.requests[2];
  expect(told(last)).toEqual([`{"result":"Found.","data":{"id":${ID}}}`, `{"result":"Refunded ${ID}"}`]);
  expect(last.messages.at(-2).tool_calls[0].function.arguments).toBe(`{"ticket":${ID}}`);
});

it.each([
  [403, "forbidden", { error: { message: "This key may not read cinema://hours." } }, "may not read cinema://hours."],
  [429, "rate_limited", "<html>Slow down</html>", "HTTP 429"],
])("a read or a call that is refused with %i fails as %s, and is not sent again", async (status, code, said, words) => {
  const script = [call("read_resource", '{"uri":"cinema://hours"}'), call("visit"), DONE];
  const { model, bridges, addOrchestrator } = await startCinema(script);
  const isRefused = ({ body }) => /"(resources\/read|tools\/call)"/.test(body);
  const proxy = await startProxy(bridges[0], (request) => isRefused(request) && { status, body: said });
  const events = await (await addOrchestrator(`${proxy.url}/mcp`)).ask("r");
  expect(events.match(/"code":"\w+"/g)).toEqual(Array(2).fill(`"code":"${code}"`));
  expect(told(model.requests[2])).toEqual(Array(2).fill(expect.stringContaining(words)));
  expect(proxy.requests.filter(isRefused)).toHaveLength(2);
});

it("tools are still called through a proxy that drops MCP's headers", async () => {
  const { model, bridges, addOrchestrator } = await startCinema([call("visit"), DONE]);
  const proxy = await startProxy(bridges[0]);
  await (await addOrchestrator(`${proxy.url}/mcp`)).ask("r");
  expect(told(model.requests[1])).toEqual(['{"result":"Visit 1"}']);
});
