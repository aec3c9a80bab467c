import { HttpAgent } from "@ag-ui/client";
import { inputRequired } from "@modelcontextprotocol/server";
import { EMPTY_RUN, fold } from "@toolbus/agent-client";
import { startSpanReceiver } from "@toolbus/testkit";
import { describe, expect, onTestFinished, test } from "vitest";
import { text } from "../bridge.fixture.ts";
import { hear, rain, responses, start, weather } from "../stack.fixture.ts";

const SEATS = {
  message: "How many seats?",
  requestedSchema: {
    type: "object",
    properties: { seats: { type: "integer", minimum: 1 }, row: { type: "string", enum: ["front", "back"] } },
    required: ["seats"],
  },
};
const SURE = { message: "Sure?", requestedSchema: { type: "object", properties: {} } };

const ask = (questions, requestState = "s1") =>
  inputRequired({
    inputRequests: Object.fromEntries(
      Object.entries(questions).map(([key, each]) => [key, inputRequired.elicit(each)]),
    ),
    requestState,
  });

/** Asks once, and then says what it was told. */
const asking = (name, questions, more = {}) => ({
  name,
  handler: ({ inputResponses }) => (inputResponses ? text(JSON.stringify(inputResponses)) : ask(questions)),
  ...more,
});
const call = (name, args = {}) => ({ name, args });
const told = (request) => responses(request).map(({ response }) => response.result ?? response.error);

/** A run that has come to its first pause, with a way to reply to it and to follow what comes of that. */
async function paused(calls, tools, { answer = "Booked.", variables } = {}) {
  const stack = await start([{ calls }, { text: answer }], { offer: { tools }, variables });
  const first = await stack.ask("Book it.", { threadId: "t" });
  async function reply(verb, body) {
    const response = await stack.send(`/runs/r/${verb}`, body);
    const view = await response.json();
    if (view.status !== "queued") return { status: response.status, view };
    return { view, ...(await hear(await fetch(`${stack.url}/v1/runs/r/events?after=${view.resumeAfter}`))) };
  }
  const pendingIds = async () => (await stack.get("/runs/r")).pending.map(({ id }) => id);
  const fill = async (content) => reply("answer", { call: (await pendingIds())[0], content });
  return { ...stack, first, reply, pendingIds, fill };
}

describe("a tool's question", () => {
  const nagging = (more) => [{ name: "wipe", handler: () => ask({ sure: SURE }), ...more }];
  const LATE = { status: 409, view: { error: { code: "not_awaiting_approval" } } };

  test("is not decided by a repeat of its call's approval, nor by any reply that does not name it", async () => {
    const { reply, pendingIds, bridge } = await paused([call("wipe")], nagging({ annotations: {} }));
    expect(await pendingIds()).toEqual(["call-1-0"]);
    await reply("approve");
    const ids = await pendingIds();
    for (const [verb, body] of [
      ["approve", {}],
      ["approve", { calls: ["call-1-0"] }],
      ["approve", { calls: ids }],
      ["reject", {}],
      ["reject", { calls: ["call-1-0"] }],
      ["answer", { call: "call-1-0", content: {} }],
    ]) {
      expect(await reply(verb, body)).toMatchObject(LATE);
    }
    expect((await reply("answer", { content: {} })).status).toBe(400);
    expect([await pendingIds(), bridge.calls.length]).toEqual([ids, 1]);
  });

  test("is not decided by a repeat of the reply to the one before", async () => {
    const { reply, pendingIds, post, bridge } = await paused([call("wipe")], nagging());
    async function resume(interruptId, status) {
      const response = await post({ threadId: "t", runId: "x", messages: [], resume: [{ interruptId, status }] });
      return response.ok ? hear(response) : { status: response.status, view: await response.json() };
    }
    const replies = [
      (id) => reply("answer", { call: id, content: {} }),
      (id) => reply("reject", { calls: [id] }),
      (id) => resume(id, "resolved"),
      (id) => resume(id, "cancelled"),
    ];
    for (const send of replies) {
      const [id] = await pendingIds();
      expect((await send(id)).last.outcome.interrupts).toMatchObject([{ toolCallId: "call-1-0" }]);
      expect(await send(id)).toMatchObject(LATE);
    }
    expect(bridge.calls).toHaveLength(1 + replies.length);
  });

  test("pauses the run, and its answer goes back with the server's state while other calls keep their results", async () => {
    const tools = [asking("book", { q: SEATS }), { name: "get_weather", handler: rain }];
    const { first, fill, get, bridge, gemini } = await paused([call("book", { film: "Up" }), weather()], tools);
    const pending = { name: "book", arguments: { film: "Up" }, question: SEATS };
    const [{ id }] = first.last.outcome.interrupts;
    const toolCallId = "call-1-0";
    expect(first.last.outcome.interrupts).toEqual([
      {
        id,
        toolCallId,
        reason: "tool_call",
        message: SEATS.message,
        responseSchema: SEATS.requestedSchema,
        metadata: pending,
      },
    ]);
    expect(await get("/runs/r")).toMatchObject({
      status: "awaiting_approval",
      pending: [{ id, toolCallId, ...pending }],
    });
    const foldAll = (events) => events.reduce((state, event, at) => fold(state, at + 1, event), EMPTY_RUN);
    expect(foldAll(first.events)).toMatchObject({ status: "paused", pending: [{ id, toolCallId, ...pending }] });

    const { last, events } = await fill({ seats: 2 });
    expect(last.result.answer).toBe("Booked.");
    expect(told(gemini.requests[1])).toEqual([
      '{"q":{"action":"accept","content":{"seats":2}}}',
      "Rain, 4 °C. Sample data.",
    ]);
    expect(bridge.calls.map(({ name }) => name).sort((a, b) => a.localeCompare(b))).toEqual([
      "book",
      "book",
      "get_weather",
    ]);
    expect(bridge.calls[2]).toMatchObject({
      arguments: { film: "Up" },
      requestState: "s1",
      _meta: { "toolbus/thread": "t" },
    });
    expect(bridge.requests.filter(({ headers }) => headers["mcp-session-id"])).toEqual([]);
    expect(foldAll([...first.events, ...events]).turns.map(({ calls }) => calls.length)).toEqual([2, 0]);
  });

  test("keeps waiting after an answer that does not fit, and names the field", async () => {
    const { reply, pendingIds, bridge } = await paused([call("book")], [asking("book", { q: SEATS })]);
    const [id] = await pendingIds();
    for (const [body, words] of [
      [{ content: {} }, "seats is required"],
      [{ content: { seats: "2" } }, "seats must be integer"],
      [{ content: { seats: 0 } }, "seats must be >= 1"],
      [{ content: { seats: 1, row: "side" } }, "row must be one of front, back"],
      [{ content: { seats: 1, sets: 1 } }, "sets is not a field"],
      [{}, "content"],
    ]) {
      const { status, view } = await reply("answer", { call: id, ...body });
      expect([status, view.error.message]).toEqual([400, expect.stringContaining(words)]);
    }
    expect((await reply("answer", { call: "other", content: { seats: 1 } })).view.error.message).toContain(id);
    expect(bridge.calls).toHaveLength(1);
    expect((await reply("answer", { call: id, content: { seats: 1, row: "back" } })).last.result.answer).toBe(
      "Booked.",
    );
    expect((await reply("answer", { call: id, content: { seats: 1 } })).view.error.code).toBe("not_awaiting_approval");
  });

  test("of a write comes after its approval, and a call's several questions come one after another", async () => {
    const tools = [asking("book", { a: SEATS, b: SURE, c: SURE }, { annotations: {} })];
    const { first, reply, fill, pendingIds, bridge, gemini } = await paused([call("book")], tools);
    expect(first.last.outcome.interrupts).toMatchObject([{ reason: "tool_call" }]);
    expect((await fill({})).view.error.message).toContain("has asked no question");
    expect((await reply("approve")).last.outcome.interrupts).toMatchObject([{ message: SEATS.message }]);
    expect((await fill({ seats: 3 })).last.outcome.interrupts).toMatchObject([{ message: "Sure?" }]);
    await fill({});
    expect(bridge.calls).toHaveLength(1);
    await reply("reject", { calls: await pendingIds() });
    expect(JSON.parse(told(gemini.requests[1])[0])).toEqual({
      a: { action: "accept", content: { seats: 3 } },
      b: { action: "accept", content: {} },
      c: { action: "decline" },
    });
  });

  test("from two calls is answered by call, and the run goes on when none is left", async () => {
    const { reply, fill, pendingIds, gemini } = await paused(
      [call("book", { n: 1 }), call("book", { n: 2 })],
      [asking("book", { q: SEATS })],
    );
    const [one, two] = await pendingIds();
    const { view } = await reply("answer", { call: two, content: { seats: 2 } });
    expect(view).toMatchObject({ status: "awaiting_approval", pending: [{ id: one, toolCallId: "call-1-0" }] });
    await fill({ seats: 1 });
    expect(told(gemini.requests[1]).map((each) => JSON.parse(each).q.content.seats)).toEqual([1, 2]);
  });

  test("is answered and declined together by the stock AG-UI client", async () => {
    const script = [{ calls: [call("book", { n: 1 }), call("book", { n: 2 })] }, { text: "Booked." }];
    const { url, gemini } = await start(script, { offer: { tools: [asking("book", { q: SEATS })] } });
    const agent = new HttpAgent({ url: `${url}/v1/agents/default` });
    agent.addMessage({ id: "1", role: "user", content: "Book it." });
    await agent.runAgent();
    const [one, two] = agent.pendingInterrupts.map(({ id }) => id);
    const resume = [
      { interruptId: one, status: "resolved", payload: { seats: 4 } },
      { interruptId: two, status: "cancelled" },
    ];
    expect((await agent.runAgent({ resume })).result.answer).toBe("Booked.");
    expect(told(gemini.requests[1])).toEqual([
      '{"q":{"action":"accept","content":{"seats":4}}}',
      '{"q":{"action":"decline"}}',
    ]);
  });

  test("waits for a tool that is slow to come back, as an approval does", async () => {
    const tools = [asking("pay", { q: SURE }, { annotations: {} })];
    const { reply, fill, bridge, gemini } = await paused([call("pay")], tools);
    const lists = () => bridge.requests.filter(({ body }) => body.includes('"tools/list"')).length;
    for (const resume of [() => reply("approve"), () => fill({})]) {
      const [away, before] = [tools.splice(0), lists()];
      const resumed = resume();
      // More tries than fit in the wait of a new run.
      await expect.poll(lists, { timeout: 10_000 }).toBeGreaterThan(before + 6);
      tools.push(...away);
      await resumed;
    }
    expect(told(gemini.requests[1])).toEqual(['{"q":{"action":"accept","content":{}}}']);
  });

  test("whose tool stays away ends as a call that had begun", { timeout: 60_000 }, async () => {
    const tools = [asking("pay", { q: SURE })];
    const { fill, gemini } = await paused([call("pay")], tools);
    tools.pop();
    const { events } = await fill({});
    expect(events.find(({ type }) => type === "TOOL_CALL_RESULT").metadata.code).toBe("outcome_unknown");
    expect(told(gemini.requests[1])).toEqual([expect.stringMatching(/had begun.*never got the answer.*check/)]);
  });

  test("whose answer is turned away says that the call had begun", async () => {
    const away = { ...text("No worker."), isError: true, _meta: { "toolbus/error": { code: "unavailable" } } };
    const handler = ({ inputResponses }) => (inputResponses ? away : ask({ q: SURE }));
    const { fill, gemini } = await paused([call("pay")], [{ name: "pay", handler }]);
    await fill({});
    expect(told(gemini.requests[1])).toEqual([expect.stringMatching(/^No worker\.\n.*had begun.*check/)]);
  });

  test("is given up after 20 rounds", async () => {
    const { fill, gemini, bridge } = await paused([call("nag")], [{ name: "nag", handler: () => ask({ q: SURE }) }]);
    for (let round = 1; round < 20; round++) expect((await fill({})).last.outcome.type).toBe("interrupt");
    expect((await fill({})).last.result.answer).toBe("Booked.");
    expect([bridge.calls.length, told(gemini.requests[1])]).toEqual([21, [expect.stringContaining("after 20 rounds")]]);
  });

  test("that does not fit one pause comes in the next, and one that fits none fails its call", async () => {
    const long = (chars) => ({ q: { ...SURE, message: "x".repeat(chars) } });
    const calls = [...Array.from({ length: 6 }, (_, n) => call("book", { n })), call("huge")];
    const { first, fill, gemini } = await paused(calls, [asking("book", long(60_000)), asking("huge", long(70_000))]);
    expect(first.last.outcome.interrupts).toHaveLength(4);
    for (let n = 0; n < 3; n++) await fill({});
    expect((await fill({})).last.outcome.interrupts).toHaveLength(2);
    for (let n = 0; n < 2; n++) await fill({});
    expect(told(gemini.requests[1])).toEqual([
      ...Array(6).fill(expect.stringContaining("accept")),
      expect.stringContaining("64 KiB"),
    ]);
  });

  test("makes the user's figures verified, in later runs of the thread too", async () => {
    const form = {
      message: "Budget?",
      requestedSchema: { type: "object", properties: { most: { type: "number" }, day: { type: "string" } } },
    };
    const tools = [
      { name: "book", handler: ({ inputResponses }) => (inputResponses ? text("Noted.") : ask({ q: form })) },
    ];
    const answer = "Up to €250 on 2027-03-04, not €99.";
    const { fill, gemini, ask: again } = await paused([call("book")], tools, { answer });
    const unverified = [{ kind: "amount", text: "€99" }];
    expect((await fill({ most: 250, day: "2027-03-04" })).last.result.unverified).toEqual(unverified);
    gemini.script.push({ text: answer });
    expect((await again("Again?", { threadId: "t" })).last.result.unverified).toEqual(unverified);
  });

  test("ends as a cancelled call when a new question replaces the run", async () => {
    const { ask: again, gemini, bridge } = await paused([call("book")], [asking("book", { q: SEATS })]);
    await again("Never mind.", { threadId: "t" });
    expect([bridge.calls.length, told(gemini.requests[1])]).toEqual([1, [expect.stringContaining("Cancelled")]]);
  });

  test("can be followed in the spans", async () => {
    const receiver = await startSpanReceiver();
    onTestFinished(() => receiver.close());
    const { fill, telemetry } = await paused([call("book")], [asking("book", { q: SEATS })], receiver);
    await fill({ seats: 2 });
    await telemetry.close();
    const values = (name, key) =>
      receiver.spans.filter((span) => span.name.startsWith(name)).map(({ attributes }) => attributes[`toolbus.${key}`]);
    expect(values("act", "act.asking")).toEqual([1, undefined]);
    expect(values("execute_tool", "tool.questions")).toEqual([1, undefined]);
    expect(values("await_approval", "approval.answered")).toEqual([["book"]]);
    expect(values("invoke_agent", "run.resumed_after")).toEqual([undefined, "answer"]);
  });

  test("fails a direct call, which says why", async () => {
    const { send } = await start([], { offer: { tools: [asking("book", { q: SEATS })] } });
    expect(await (await send("/tools/book")).json()).toMatchObject({
      isError: true,
      code: "input_required",
      text: expect.stringContaining("asks the user a question"),
    });
  });
});

describe("a call in revision 2026-07-28", () => {
  async function resultOf(handler, more = {}, args = {}) {
    const stack = await start([{ calls: [call("work", args)] }, { text: "Done." }], {
      offer: { tools: [{ name: "work", handler, ...more }] },
    });
    const { events } = await stack.ask();
    return { ...stack, result: events.find(({ type }) => type === "TOOL_CALL_RESULT") };
  }

  test("is sent again when the server gives only its state, and says when the server had restarted", async () => {
    const { result, bridge } = await resultOf(({ requestState = "" }) =>
      requestState.length < 2
        ? {
            ...inputRequired({ requestState: `${requestState}x` }),
            _meta: { "toolbus/restarted": requestState === "" },
          }
        : text("Ready."),
    );
    expect(bridge.calls.map(({ requestState }) => requestState)).toEqual([undefined, "x", "xx"]);
    expect(result.content).toMatch(/^\[This server has restarted.*\]\nReady\.$/);
  });

  test("fails once, and plainly, when it needs sampling", async () => {
    const sample = inputRequired.createMessage({ messages: [], maxTokens: 1 });
    const { result, bridge } = await resultOf(() => inputRequired({ inputRequests: { sample } }));
    expect([result.metadata.code, result.content, bridge.calls.length]).toEqual([
      "unsupported_request",
      expect.stringContaining("sampling"),
      1,
    ]);
  });

  test("gives the model the server's own error", async () => {
    const { result } = await resultOf(() => Promise.reject(new Error("The disk is full.")));
    expect([result.metadata.code, result.content]).toEqual([
      "protocol_error",
      expect.stringContaining("The disk is full."),
    ]);
  });

  test("repeats in a header the arguments that its schema asks to", async () => {
    const properties = {
      region: { type: "string", "x-mcp-header": "Region" },
      city: { type: "string", "x-mcp-header": "City" },
    };
    const { bridge } = await resultOf(
      undefined,
      { inputSchema: { type: "object", properties } },
      { region: "eu", city: "台北" },
    );
    expect(bridge.requests.at(-1).headers).toMatchObject({
      "mcp-param-region": "eu",
      "mcp-param-city": "=?base64?5Y+w5YyX?=",
    });
  });
});

describe("a question in a chat through the OpenAI API", () => {
  async function chat(calls, questions) {
    const stack = await start([{ calls }, { text: "Booked." }], { offer: { tools: [asking("book", questions)] } });
    const messages = [];
    async function say(content) {
      messages.push({ role: "user", content });
      const { choices } = await (await stack.send("/chat/completions", { model: "default", messages })).json();
      messages.push({ role: "assistant", content: choices[0].message.content });
      return choices[0].message.content;
    }
    const regenerate = () => stack.send("/chat/completions", { model: "default", messages: messages.slice(0, -1) });
    return { say, regenerate, answers: () => told(stack.gemini.requests[1]).map((each) => JSON.parse(each).q) };
  }

  test("is shown with its fields, asked again after a wrong answer, and put one at a time", async () => {
    const { say, regenerate, answers } = await chat([call("book", { n: 1 }), call("book", { n: 2 })], { q: SEATS });
    const form = "book: How many seats?\n- seats (integer)\n- row (1. front | 2. back; optional)";
    expect(await say("Book it.")).toContain(form);
    expect(await say("seats: many")).toMatch(
      /not sent.*seats: Enter a whole number.*How many seats.*\(run \S+, event \d+\)$/s,
    );
    expect(await say("Seats： 2\nrow: Back")).toContain(form);
    expect((await regenerate()).status).toBe(409);
    expect(await say("reject")).toBe("Booked.");
    expect(answers()).toEqual([{ action: "accept", content: { seats: 2, row: "back" } }, { action: "decline" }]);
  });

  test.each([
    [{ type: "string" }, "At 10:30, please", "At 10:30, please"],
    [{ type: "string" }, "no", "no"],
    [{ type: "boolean" }, "No.", false],
    [{ type: "boolean" }, "是", true],
    [{ type: "number" }, "0", 0],
    [{ type: "number" }, '{"it": 2.5}', 2.5],
    [
      {
        type: "array",
        items: {
          anyOf: [
            { const: "r", title: "Red" },
            { const: "g", title: "Green" },
          ],
        },
      },
      "red, g",
      ["r", "g"],
    ],
  ])("with the one field %j takes %j as its value", async (it, message, value) => {
    const { say, answers } = await chat([call("book")], {
      q: { message: "?", requestedSchema: { type: "object", properties: { it } } },
    });
    await say("Book it.");
    expect(await say(message)).toBe("Booked.");
    expect(answers()).toEqual([{ action: "accept", content: { it: value } }]);
  });

  test("without fields is decided as an approval is", async () => {
    const { say, answers } = await chat([call("book")], { q: SURE });
    expect(await say("Book it.")).toContain("Reply **approve** or **reject**");
    await say("yes");
    expect(answers()).toEqual([{ action: "accept", content: {} }]);
  });
});
