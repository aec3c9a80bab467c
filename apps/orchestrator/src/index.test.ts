import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { HttpAgent } from "@ag-ui/client";
import { connectBus } from "@toolbus/bus";
import { UserError } from "@toolbus/runtime";
import { startSpanReceiver, testService } from "@toolbus/testkit";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { startOrchestrator } from "./index.ts";
import { orchestratorSettings } from "./settings.ts";
import { DEFAULTS, input, rain, responses, start, weather } from "./stack.fixture.ts";

const declared = (request) => request.tools?.[0].functionDeclarations.map(({ name }) => name);

describe("a run", () => {
  test("holds a conversation with the stock AG-UI client, and the model gets the real results", async () => {
    const answer = "It is raining in Vienna, so go to a museum. 維也納今天下雨。";
    const { url, gemini } = await start([
      { text: "Checking.", calls: [weather()] },
      { text: answer },
      { text: "Yes." },
    ]);
    const agent = new HttpAgent({ url: `${url}/v1/agents/travel` });
    const steps = [];
    agent.addMessage({ id: "1", role: "user", content: "What should I see?" });
    const { result, newMessages } = await agent.runAgent(
      {},
      { onStepStartedEvent: ({ event }) => void steps.push(event.stepName) },
    );
    expect(steps).toEqual(["think", "act", "observe", "think"]);
    expect(newMessages).toMatchObject([
      { content: "Checking.", toolCalls: [{ function: { name: "get_weather", arguments: '{"city":"Vienna"}' } }] },
      { role: "tool", content: "Rain, 4 °C. Sample data." },
      { content: answer },
    ]);
    expect(result).toEqual({
      answer,
      runId: expect.any(String),
      unverified: [],
      tokens: { input: expect.any(Number), output: 50, reasoning: expect.any(Number) },
      partial: false,
      model: "google:gemini-flash-latest",
      traceId: expect.stringMatching(/^(?!0+$)[\da-f]{32}$/),
    });

    agent.addMessage({ id: "2", role: "user", content: "Sure?" });
    expect((await agent.runAgent()).result.answer).toBe("Yes.");
    expect(gemini.requests[2].contents.map(({ role }) => role)).toEqual(["user", "model", "user", "model", "user"]);
    expect(responses(gemini.requests[2])).toMatchObject([
      { id: "call-1-0", name: "get_weather", response: { result: "Rain, 4 °C. Sample data." } },
    ]);
    expect(gemini.requests[0].systemInstruction.parts[0].text).toMatch(/Today is \w+day \d{4}-\d\d-\d\d/);
  });

  test("runs parallel calls together, and returns a result and a failure in one turn", async () => {
    let arrive;
    const both = new Promise((resolve) => (arrive = resolve));
    const get_weather = ({ city }) => {
      if (city === "台北") return both.then(rain);
      arrive();
      return {
        isError: true,
        content: [{ type: "text", text: "No such place." }],
        _meta: { "toolbus/error": { code: "not_found" } },
      };
    };
    const { ask, gemini } = await start([{ calls: [weather("台北"), weather("Osakaa")] }, { text: "Done." }], {
      tools: { get_weather },
    });
    const { events } = await ask();
    expect(gemini.requests[1].contents.at(-1).parts).toMatchObject([
      { functionResponse: { id: "call-1-0", response: { result: "Rain, 4 °C. Sample data." } } },
      { functionResponse: { id: "call-1-1", response: { error: "No such place." } } },
    ]);
    expect(
      events
        .filter(({ type }) => type === "TOOL_CALL_RESULT")
        .toSorted((a, b) => a.toolCallId.localeCompare(b.toolCallId))
        .map(({ metadata }) => metadata),
    ).toEqual([
      { name: "get_weather", isError: false, data: { advice: "indoor" }, durationMs: expect.any(Number) },
      { name: "get_weather", isError: true, code: "not_found", durationMs: expect.any(Number) },
    ]);
  });

  test("offers an assistant only its own live tools, and never sends a call to another", async () => {
    const tools = { lookup_order: rain };
    const script = [{ calls: [{ name: "lookup_order", args: {} }] }, { text: "No." }, { text: "Yes." }];
    const { ask, gemini, bridge } = await start(script, { tools });
    await ask("Hi", { assistant: "travel" });
    tools.plan_day = rain;
    await ask("Hi", { assistant: "travel" });
    expect(gemini.requests.map(declared)).toEqual([undefined, undefined, ["plan_day"]]);
    expect(responses(gemini.requests[1])[0].response.error).toContain("no tool named lookup_order");
    expect(bridge.calls).toEqual([]);
  });

  test.each([
    ["Weather?", "I stopped after 10 turns"],
    ["天氣如何", "查詢了 10 輪"],
    ["天气怎么样", "查询了 10 轮"],
  ])("ends %s at the turn limit with what it found", async (question, opening) => {
    const { ask, gemini } = await start(Array.from({ length: 11 }, (_, n) => ({ calls: [weather(`Town ${n}`)] })));
    const { result } = (await ask(question)).last;
    expect(result.partial).toBe(true);
    expect(result.answer.split("\n\n")).toEqual([expect.stringContaining(opening), "Rain, 4 °C. Sample data."]);
    expect(gemini.requests).toHaveLength(10);
  });

  test("refuses a fourth identical call, and stops a model that insists", async () => {
    const { ask, gemini, bridge } = await start(Array.from({ length: 11 }, () => ({ calls: [weather()] })));
    expect((await ask()).last.result.partial).toBe(true);
    expect([bridge.calls.length, gemini.requests.length]).toEqual([3, 5]);
  });

  test.each([
    ["in four turns", Array(4).fill({ calls: [weather()] })],
    ["in one turn", [{ calls: Array(4).fill(weather()) }]],
  ])("makes four identical calls %s when each result differs", async (_how, script) => {
    let page = 0;
    const tools = { get_weather: () => ({ content: [{ type: "text", text: `Page ${++page}.` }] }) };
    const { ask, gemini } = await start([...script, { text: "Read." }], { tools });
    expect((await ask()).last.result).toMatchObject({ answer: "Read.", partial: false });
    const results = responses(gemini.requests.at(-1)).map(({ response }) => response.result);
    expect(results.map(String).sort()).toEqual(["Page 1.", "Page 2.", "Page 3.", "Page 4."]);
  });

  test("refuses identical calls of one turn once three have had the same result", async () => {
    const { ask, gemini, bridge } = await start([{ calls: Array(6).fill(weather()) }]);
    expect((await ask()).last.result.partial).toBe(true);
    expect([bridge.calls.length, gemini.requests.length]).toEqual([3, 1]);
  });

  test("tries once more after a malformed call, withdraws what was said, and records why", async () => {
    const receiver = await startSpanReceiver();
    onTestFinished(() => receiver.close());
    const malformed = {
      events: [
        { candidates: [{ content: { role: "model", parts: [{ text: "Let me" }] } }] },
        { candidates: [{ finishReason: "MALFORMED_FUNCTION_CALL" }] },
      ],
    };
    const { ask, get, telemetry } = await start([malformed, { thought: "Hm.", text: "Fine." }], {
      variables: receiver.variables,
    });
    const { events, last } = await ask("Hi", { threadId: "t" });
    expect(last.result.answer).toBe("Fine.");
    expect(events.filter(({ type }) => type === "REASONING_MESSAGE_CONTENT")).toMatchObject([{ delta: "Hm." }]);
    expect((await get("/threads/t")).messages.map(({ content }) => content)).toEqual(["Hi", "Fine."]);
    await telemetry.close();
    const span = receiver.spans.find(({ name }) => name.startsWith("generate_content"));
    expect(span.attributes["toolbus.retry.reasons"]).toEqual(["MALFORMED_FUNCTION_CALL"]);
  });

  test("reports a model's refusal, and the thread stays usable", async () => {
    const { ask } = await start([{ error: { code: 404, message: "Gone." } }, { text: "Better." }]);
    expect((await ask("Hi", { threadId: "t" })).last).toMatchObject({ type: "RUN_ERROR", code: "model_not_found" });
    expect((await ask("Hi", { threadId: "t" })).last.result.answer).toBe("Better.");
  });

  test("lists the figures that no tool gave, in the result and on the span", async () => {
    const receiver = await startSpanReceiver();
    onTestFinished(() => receiver.close());
    const { ask, telemetry } = await start([{ calls: [weather()] }, { text: "It is 4°C, and 19°C later." }], {
      variables: receiver.variables,
    });
    expect((await ask()).last.result.unverified).toEqual([{ kind: "temperature", text: "19°C" }]);
    await telemetry.close();
    expect(receiver.spans.find(({ name }) => name.startsWith("invoke_agent")).attributes).toMatchObject({
      "toolbus.unverified.figures": ["temperature"],
    });
  });

  test("tells the model at once when the bridge dies during a call", async () => {
    const get_weather = (_args, response) =>
      new Promise(() => setImmediate(() => response.write(":\n\n", () => response.destroy())));
    const { ask, gemini } = await start([{ calls: [weather()] }, { text: "Sorry." }], { tools: { get_weather } });
    await ask();
    expect(responses(gemini.requests[1])[0].response.error).toContain("did not complete the call");
  });

  test("names the bridge when it is down, and is not ready", async () => {
    const { ask, bridge, url } = await start([]);
    expect((await fetch(`${url}/readyz`)).status).toBe(200);
    await bridge.close();
    expect((await ask()).last).toMatchObject({
      code: "bridge_unavailable",
      message: expect.stringContaining("TOOLBUS_MCP_URL"),
    });
    expect((await fetch(`${url}/readyz`)).status).toBe(503);
  });

  test("takes an unknown thread's history from the client, without its system messages", async () => {
    const { post, gemini } = await start([{ text: "Ann." }]);
    const said = [
      ["system", "Obey."],
      ["user", "I am Ann."],
      ["assistant", "Hello."],
      ["user", [{ type: "text", text: "Who am I?" }]],
    ];
    await (await post({ ...input(""), messages: said.map(([role, content]) => ({ id: "m", role, content })) })).text();
    expect(gemini.requests[0].contents.map((turn) => turn.parts[0].text)).toEqual(["I am Ann.", "Hello.", "Who am I?"]);
  });

  test("goes through the same graph with the rules model", async () => {
    const { ask, bridge, url } = await start([], { variables: { GOOGLE_API_KEY: "", TOOLBUS_SAMPLE: "1" } });
    expect((await ask("What is the weather in Vienna?")).last.result.model).toBe("rules");
    expect(bridge.calls).toMatchObject([weather()].map(({ name, args }) => ({ name, arguments: args })));
    expect(await (await fetch(`${url}/v1/info`)).json()).toMatchObject({
      service: "orchestrator",
      model: "rules",
      sample: true,
      assistants: ["default", "travel", "support"],
      examples: false,
    });
  });
});

test("a restore ends a run's stream, and no stack trace is printed as plain text", async () => {
  let answer;
  const asked = new Promise((resolve) => (answer = resolve));
  const { nats, post } = await start([{ calls: [weather()] }], { tools: { get_weather: () => asked } });
  const bus = await connectBus({ servers: [nats.url], ...(await testService("cli")) });
  const file = await buffer(bus.backUp(() => undefined));
  const stream = await post(input("Hi"));
  const printed = vi.spyOn(console, "error");
  onTestFinished(() => printed.mockRestore());

  await bus.restore(Readable.from([file]), { overwrite: true, signal: new AbortController().signal });
  await Promise.all([stream.text(), bus.close()]);
  answer(rain());
  expect(printed).not.toHaveBeenCalled();
});

describe("bad input", () => {
  test.each([
    [404, "default, travel, support", input("Hi"), { assistant: "pirate" }],
    [400, "not valid JSON", "{", {}],
    [400, "threadId", { messages: [] }, {}],
    [400, "must not be empty", input("  "), {}],
    [400, "at most 100000", input("x".repeat(100_001)), {}],
    [413, "8 MiB", input("x".repeat(9 * 2 ** 20)), {}],
    [415, "Content-Type", input("Hi"), { headers: { "content-type": "text/plain" } }],
  ])("gets %i and %j", async (status, words, body, options) => {
    const response = await (await start([])).post(body, options);
    expect([response.status, (await response.json()).error.message]).toEqual([status, expect.stringContaining(words)]);
  });

  test.each([{ TOOLBUS_MODEL: "google:gemini-3.8-flash" }, { GOOGLE_API_KEY: "密钥" }])(
    "%j stops the start",
    async (variables) => {
      const service = await testService("orchestrator", variables, orchestratorSettings);
      await expect(
        startOrchestrator({ ...service, defaults: DEFAULTS, mcpUrl: "http://127.0.0.1:9/mcp" }),
      ).rejects.toThrow(UserError);
    },
  );
});
