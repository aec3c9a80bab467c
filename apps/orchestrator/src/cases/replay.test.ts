import { inputRequired } from "@modelcontextprotocol/server";
import { inspect, testService } from "@toolbus/testkit";
import { startFakeGemini } from "@toolbus/testkit/fakes/gemini";
import { expect, it, onTestFinished } from "vitest";
import { text } from "../bridge.fixture.ts";
import { orchestratorSettings } from "../settings.ts";
import { DEFAULTS, hear, rain, responses, start, weather } from "../stack.fixture.ts";
import { prepareEvaluation } from "./evaluate.ts";
import { parseCase } from "./file.ts";

const PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
const call = (name, args = {}) => ({ name, args });
const exported = async ({ url }, id = "r") => parseCase(await (await fetch(`${url}/v1/runs/${id}/export`)).text(), id);
const systemOf = (request) => request.systemInstruction.parts[0].text;

/** Puts a case to a model of its own, with no stack. */
async function evaluate(given, script, { assistants = [], variables = {} } = {}) {
  const gemini = await startFakeGemini(script);
  onTestFinished(() => gemini.close());
  const service = await testService("eval", { ...gemini.variables, ...variables }, orchestratorSettings);
  const evaluation = await prepareEvaluation(given, { ...service, defaults: DEFAULTS, assistants });
  const trial = await evaluation.trial(new AbortController().signal);
  return { ...trial, notes: evaluation.notes, requests: gemini.requests };
}

/** A request without what a provider makes up: ids, signatures, and the pieces in which it streamed. */
const seen = (request) => ({
  system: systemOf(request),
  tools: request.tools,
  turns: request.contents.map(({ role, parts }) => ({
    role,
    text: parts.map((part) => part.text ?? "").join(""),
    calls: parts.flatMap(({ functionCall: made }) => (made ? [[made.name, made.args]] : [])),
    results: parts.flatMap(({ functionResponse }) => functionResponse?.response ?? []),
  })),
});

async function decide({ send, url }, id, verb, body) {
  const { resumeAfter } = await (await send(`/runs/${id}/${verb}`, body)).json();
  return hear(await fetch(`${url}/v1/runs/${id}/events?after=${resumeAfter}`));
}

it("shows the model what it saw in the run: earlier turns, a search, a failure, a rejection, a question and a resource", async () => {
  const sure = inputRequired.elicit({ message: "Sure?", requestedSchema: { type: "object", properties: {} } });
  const offer = {
    tools: [
      { name: "get_weather", description: "The weather of a city.", handler: rain },
      { name: "broken", handler: () => ({ ...text("It broke."), isError: true }) },
      { name: "long", handler: () => text("雨".repeat(70_000)) },
      { name: "wipe", annotations: {} },
      { name: "save", annotations: {} },
      {
        name: "book",
        handler: ({ inputResponses }) =>
          inputResponses ? text("Booked.") : inputRequired({ inputRequests: { sure } }),
      },
    ],
    servers: [{ name: "sky", instructions: "Ask for the city.", tools: ["get_weather"], resources: true }],
    resources: { sky: [{ uri: "sky://guide", text: "Clouds are wet." }] },
  };
  const script = [
    { calls: [call("search_tools", { query: "weather" })] },
    { calls: [weather("Graz"), call("broken"), call("long"), call("made_up")] },
    { calls: [call("wipe"), call("save")] },
    { calls: [call("book"), call("read_resource", { server: "sky", uri: "sky://guide" })] },
    { text: "It is 4 °C." },
  ];
  const variables = { TOOLBUS_TOOL_SEARCH_THRESHOLD: "2" };
  const before = [{ calls: [call("broken")] }, { text: "No luck." }, { error: { code: 401, message: "No." } }];
  const stack = await start([...before, ...script, { text: "Later." }], { offer, variables });
  await stack.ask("First?", { threadId: "t" });
  await stack.ask("Doomed?", { threadId: "t" });
  const { events, last } = await stack.ask("Everything?", { threadId: "t" });
  const id = events[0].metadata.runId;
  const refusal = await fetch(`${stack.url}/v1/runs/${id}/export`);
  expect([refusal.status, (await refusal.json()).error.code]).toEqual([409, "run_not_ended"]);
  await stack.send(`/runs/${id}/reject`, { calls: [last.outcome.interrupts[0].id] });
  const asked = await decide(stack, id, "approve");
  await decide(stack, id, "answer", { call: asked.last.outcome.interrupts[0].id, content: {} });
  const original = stack.gemini.requests.slice(before.length);
  await stack.ask("And later?", { threadId: "t" });

  const given = await exported(stack, id);
  expect(given.notes).toEqual([expect.stringContaining("asked the user a question")]);
  expect(given.calls.map(({ name, result }) => `${name} ${result.error ?? "ok"}`).join()).toBe(
    "get_weather ok,broken tool_error,long ok,made_up unknown_tool,wipe rejected,save ok,book ok,read_resource ok",
  );
  const sent = stack.bridge.requests.length;
  const { differences, requests } = await evaluate(given, script, { variables });
  expect(differences).toEqual([]);
  expect(requests.map(seen)).toEqual(original.map(seen));
  expect(stack.bridge.requests).toHaveLength(sent);
});

it("exports the tools as they were, and stores them once for many runs", async () => {
  const tools = { get_weather: rain, unused_tool: rain };
  const stack = await start(() => ({ text: "Hi." }), { tools });
  for (const question of ["One", "Two", "Three"]) await stack.ask(question);
  delete tools.unused_tool;
  const given = await exported(stack);
  expect([given.notes, given.tools.map(({ name }) => name)]).toEqual([undefined, ["get_weather", "unused_tool"]]);
  const jetStream = await inspect(stack.nats);
  onTestFinished(() => jetStream.close());
  expect(JSON.stringify(await jetStream.dump()).split("unused_tool")).toHaveLength(2);
  expect((await jetStream.manager.streams.info("KV_toolbus-run-setups")).state.last_seq).toBe(1);

  await jetStream.manager.streams.purge("KV_toolbus-run-setups");
  expect(await exported(stack)).toMatchObject({ source: { live: true }, tools: [{ name: "get_weather" }] });
  await stack.bridge.close();
  expect((await stack.get("/runs/r/export")).error.code).toBe("bridge_unavailable");
});

it("says what it cannot carry: an image, a chat's history and a failed run's answer", async () => {
  const tools = { get_weather: () => ({ content: [{ type: "image", mimeType: "image/png", data: PNG }] }) };
  const stack = await start([{ calls: [weather()] }, { error: { code: 401, message: "No." } }], { tools });
  await stack.send("/chat/completions", { model: "default", messages: [{ role: "user", content: "Radar?" }] });
  const given = await exported(stack, (await stack.get("/run-summaries")).runs[0].id);
  expect(given.notes.join("\n")).toMatch(/OpenAI API.*\nImages.*\nThe run ended as \w+, so the case expects no answer/);
  expect([given.answer, given.messages]).toEqual([undefined, [{ role: "user", content: "Radar?" }]]);
});

it("stops a model that repeats itself as the run did, which fails once the case wants an answer", async () => {
  const looping = () => ({ calls: [weather()] });
  const stack = await start(looping);
  await stack.ask();
  const given = await exported(stack);
  expect(given.calls.map(({ result }) => result.error).slice(2)).toEqual([undefined, "repeated_call", "repeated_call"]);
  expect((await evaluate(given, looping)).differences).toEqual([]);
  expect((await evaluate({ ...given, answer: "4 °C" }, looping)).differences).toEqual([
    expect.stringMatching(/^No answer/),
  ]);
});

it("tells the model the case's date, and prefers the folder's assistant to the case's", async () => {
  const script = [{ calls: [weather()] }, { text: "4 °C." }];
  const stack = await start(script, { tools: { get_weather: rain, plan_day: rain } });
  await stack.ask("Weather?", { assistant: "travel" });
  const given = { ...(await exported(stack)), at: "2020-02-29T12:00:00Z" };

  const own = await evaluate(given, script);
  expect(systemOf(own.requests[0])).toMatch(/^You are a travel assistant\..*Today is Saturday 2020-02-29\.$/s);
  expect(own.notes).toEqual(["This folder has no assistant called travel, so the case's own is used."]);
  expect((await evaluate(given, script, { assistants: DEFAULTS.assistants })).notes).toEqual([]);

  const now = { name: "travel", prompt: "Be rude.", tools: ["plan_day", "book"], model: "google:other", maxTurns: 2 };
  const { notes, requests, differences } = await evaluate(given, [script[0], script[0]], { assistants: [now] });
  expect(systemOf(requests[0])).toMatch(/^Be rude\./);
  expect(responses(requests[1])[0].response.error).toMatch(/no tool named get_weather. The tools are: plan_day\./);
  expect(differences).toEqual(
    [/^Extra call/, /^Refused call/, /^No answer/].map((start) => expect.stringMatching(start)),
  );
  expect(notes.join("\n")).toMatch(/in: prompt, tools, model, maxTurns\.\n.*of: book\.\nThe model is google:other\./);
});

it("fails a call of a tool that the assistant has lost, and lets the answer name the case's own date", async () => {
  const stack = await start([{ calls: [weather()] }, { text: "It is 4 °C." }]);
  await stack.ask();
  const given = { ...(await exported(stack)), at: "2026-03-17T09:30:00Z" };
  const script = [{ calls: [weather()] }, { text: "On March 17 it is 4 °C." }];
  expect((await evaluate(given, script)).differences).toEqual([]);
  const assistants = [{ name: "default", prompt: "You help.", tools: [] }];
  expect((await evaluate(given, script, { assistants })).differences).toEqual([
    expect.stringContaining("Refused call: get_weather"),
  ]);
});
