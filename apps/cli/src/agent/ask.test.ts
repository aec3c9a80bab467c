import { parseJson, UserError } from "@toolbus/runtime";
import { startFakeServer } from "@toolbus/testkit";
import { expect, onTestFinished, test } from "vitest";
import { answer, ask, decide } from "./ask.ts";

const facts = { runId: "r", model: "rules", traceId: "abc", traceUrl: "http://localhost:16686/trace/abc" };
const ids = { threadId: "t", runId: "r" };
const started = { type: "RUN_STARTED", ...ids, metadata: facts };
const step = (stepName) => ({ type: "STEP_STARTED", stepName });
const text = (messageId, delta) => ({ type: "TEXT_MESSAGE_CONTENT", messageId, delta });
const thought = (delta) => ({ type: "REASONING_MESSAGE_CONTENT", messageId: "q", delta });
const call = (toolCallId, toolCallName, ...deltas) => [
  { type: "TOOL_CALL_START", toolCallId, toolCallName, parentMessageId: "m" },
  ...deltas.map((delta) => ({ type: "TOOL_CALL_ARGS", toolCallId, delta })),
  { type: "TOOL_CALL_END", toolCallId },
];
const tokens = { input: 120, output: 30, reasoning: 10 };
const unverified = [{ kind: "amount", text: "€12" }];
const rain = {
  type: "TOOL_CALL_RESULT",
  messageId: "n",
  toolCallId: "1",
  role: "tool",
  content: "\u001b[2JRain,\n4 °C\u0007",
  metadata: { name: "get_weather", isError: false, data: { advice: "indoor" } },
};
const finished = {
  type: "RUN_FINISHED",
  ...ids,
  result: { ...facts, answer: "\u001b[31mMuseums.\r", partial: false, unverified, tokens },
};
const RUN = [
  started,
  step("think"),
  thought("The weather "),
  thought("first.\n\nThen sights."),
  { type: "REASONING_MESSAGE_END", messageId: "q" },
  ...call("1", "get_weather", '{"city":', '"維也納"}'),
  step("act"),
  { type: "A_LATER_KIND" },
  rain,
  step("observe"),
  step("think"),
  text("cut", "Par"),
  { type: "CUSTOM", name: "toolbus.retracted", value: { messageId: "cut" } },
  text("o", "Museums."),
  finished,
];

const pending = ["1", "2"].map((id) => ({ id, name: "request_return", arguments: { reason: "a\u202eb\u001b" } }));
const interrupts = pending.map(({ id, ...metadata }) => ({
  id,
  reason: "tool_call",
  toolCallId: id,
  message: "Approve?",
  responseSchema: {},
  metadata,
}));
const PAUSED = [
  started,
  step("think"),
  ...pending.flatMap((one) => call(one.id, one.name, JSON.stringify(one.arguments))),
  { type: "RUN_FINISHED", ...ids, outcome: { type: "interrupt", interrupts } },
];
const RESUMED = [...PAUSED, started, step("act"), rain, step("observe"), step("think"), finished];
const view = (status, waiting = []) => ({
  id: "r",
  threadId: "t",
  assistant: "support",
  question: "Hi",
  status,
  createdAt: "",
  sample: false,
  pending: waiting,
  resumeAfter: PAUSED.length,
});

const headers = { "content-type": "text/event-stream" };
const sse = (events, after = 0) =>
  events
    .map((event, index) => `id: ${index + 1}\ndata: ${JSON.stringify(event)}\n\n`)
    .slice(after)
    .join("");
const streaming =
  (events) =>
  ({ url }) => ({ headers, body: sse(events, Number(url.searchParams.get("after"))) });

const asking = (conversing) => ask({ question: "Hi", assistant: "travel", threadId: "mine" }, conversing);

async function run(handler, { json = false, onProgress = () => {}, command = asking, ...options } = {}) {
  const server = await startFakeServer(handler);
  onTestFinished(() => server.close());
  const seen = { stdout: "", stderr: "" };
  const { status } = await command({
    orchestrator: { url: server.url, apiKey: "key", sample: false },
    signal: new AbortController().signal,
    screen: {
      json,
      stdout: { write: (more) => (seen.stdout += more) },
      stderr: { write: (more) => onProgress((seen.stderr += more)) },
    },
    ...options,
  });
  return { ...seen, status, requests: server.requests };
}

test("steps and the summary go to stderr and the answer to stdout, without control characters", async () => {
  const { status, stdout, stderr } = await run(streaming(RUN));
  expect([status, stdout]).toEqual(["done", "Museums.\n"]);
  expect(stderr.trimEnd().split("\n")).toEqual([
    "think    turn 1",
    "thought  The weather first.",
    "thought  Then sights.",
    'act      get_weather {"city":"維也納"}',
    "observe  get_weather: Rain, 4 °C",
    "think    turn 2",
    "summary  rules · 120 tokens in, 30 out (10 reasoning) · thread mine · trace http://localhost:16686/trace/abc",
    "Unverified, as neither a tool nor you gave them: €12 (amount)",
  ]);
});

const calls = [{ id: "1", name: "get_weather", arguments: { city: "維也納" } }];
const STEPS = [
  { type: "think", calls, thoughts: "The weather first.\n\nThen sights." },
  { type: "act", calls },
  { type: "observe", results: [{ id: "1", data: { advice: "indoor" } }] },
  { type: "think", text: "Museums." },
];

test("--json prints one object with every step, and no retracted text", async () => {
  const { stdout, requests } = await run(streaming(RUN), { json: true });
  const { runId } = JSON.parse(requests[0].body);
  const expected = { status: "done", ...facts, threadId: "mine", runId, steps: STEPS, tokens, unverified, pending: [] };
  expect(JSON.parse(stdout)).toMatchObject(expected);
  expect(requests[0].headers.authorization).toBe("Bearer key");
});

test("the words with which a run gives up are no think of their own", async () => {
  const events = [...RUN.slice(0, RUN.indexOf(rain) + 2), text("partial", "So far: rain."), finished];
  const { steps } = JSON.parse((await run(streaming(events), { json: true })).stdout);
  expect(steps).toMatchObject([{ type: "think", text: "So far: rain." }, { type: "act" }, { type: "observe" }]);
});

test("steps that start again after a crash are listed once", async () => {
  const lostThink = [started, step("think"), ...call("0", "plan_day", "{}")];
  const events = [...lostThink, ...RUN.slice(1, 12), step("act"), ...RUN.slice(11)];
  expect(JSON.parse((await run(streaming(events), { json: true })).stdout).steps).toMatchObject(STEPS);
});

test.each([0, 1, 7, 11, RUN.length - 1])("a connection dropped after %i events misses nothing", async (count) => {
  let attempts = 0;
  const { stdout } = await run(
    (request, response) => {
      if (request.method === "POST") return { headers, body: `${sse(RUN.slice(0, count))}id: 99\ndata: {"ty` };
      return ++attempts === 1 ? void response.destroy() : streaming(RUN)(request);
    },
    { json: true },
  );
  expect(JSON.parse(stdout)).toMatchObject({ status: "done", steps: STEPS });
});

test.each([
  ["model_bad_key", [started, { type: "RUN_ERROR", code: "model_bad_key", message: "Bad key." }]],
  ["connection_lost", [started, step("think")]],
])("a run that ends with %s fails, and keeps its trace", async (code, events) => {
  const { status, stdout, stderr } = await run(streaming(events), { json: true, reattachForMs: 100 });
  const printed = JSON.parse(stdout);
  expect(printed).toMatchObject({ status: "failed", traceId: "abc", error: { code } });
  expect(stderr).toContain(printed.error.message);
  expect(status).toBe("failed");
});

test.each([
  ["at its first step", (controller) => ({ onProgress: () => controller.abort() })],
  ["before it has started", (controller) => void controller.abort()],
])("an abort %s cancels the run through the API", async (_when, abort) => {
  const controller = new AbortController();
  let stream;
  const { status, stdout, requests } = await run(
    (_request, response) => {
      if (!stream) return void (stream = response.writeHead(200, headers)).write(sse([started, step("think")]));
      stream.end(sse([started, step("think"), { type: "RUN_ERROR", code: "cancelled", message: "Cancelled." }], 2));
      return { body: view("cancelled") };
    },
    { signal: controller.signal, ...abort(controller) },
  );
  expect([status, stdout]).toEqual(["cancelled", ""]);
  expect(requests.slice(1).map(({ url }) => url.pathname)).toEqual([
    `/v1/runs/${JSON.parse(requests[0].body).runId}/cancel`,
  ]);
});

test("with nobody to ask, pending calls are shown whole, with the command to run", async () => {
  const { stdout, stderr } = await run(streaming(PAUSED), { json: true });
  const printed = JSON.parse(stdout);
  expect(printed).toMatchObject({ status: "awaiting_approval", answer: "", pending, tokens: null });
  expect(stderr).toContain(String.raw`"reason": "a\u{202e}b\u001b"`);
  expect(stderr).toContain(`toolbus approve ${printed.runId}\n`);
});

test("a long integer is shown whole in steps, results, pending calls and JSON", async () => {
  const json = '{"id":7300000000000000123}';
  const metadata = { name: "refund", arguments: parseJson(json) };
  const events = [
    started,
    step("think"),
    ...call("1", "refund", json),
    step("act"),
    { ...rain, metadata: { ...rain.metadata, data: parseJson(json) } },
    { type: "RUN_FINISHED", ...ids, outcome: { type: "interrupt", interrupts: [{ ...interrupts[1], metadata }] } },
  ];
  const waiting = view("awaiting_approval", [{ id: "2", ...metadata }]);
  const asked = await run(streaming(events), { json: true });
  const decided = await run((request) => (request.method === "POST" ? { body: waiting } : streaming(PAUSED)(request)), {
    command: (conversing) => decide(waiting, { approved: true, calls: ["1"] }, conversing),
  });
  expect([asked.stdout, asked.stderr, decided.stderr].map((printed) => printed.match(/73\d{17}/g))).toEqual(
    [4, 2, 1].map((count) => Array(count).fill("7300000000000000123")),
  );
});

test("each pending call is confirmed by itself", async () => {
  const { status, requests } = await run(
    (request) => {
      const { pathname } = request.url;
      if (pathname.endsWith("/approve")) return { body: view("awaiting_approval", pending.slice(1)) };
      if (pathname.endsWith("/reject")) return { body: view("queued") };
      return streaming(request.method === "POST" ? PAUSED : RESUMED)(request);
    },
    { confirm: async ({ id }) => id === "1" },
  );
  expect(status).toBe("done");
  expect(requests.slice(1).map(({ url, body }) => url.pathname.split("/").at(-1) + url.search + body)).toEqual([
    'approve{"calls":["1"]}',
    'reject{"calls":["2"]}',
    `events?after=${PAUSED.length}`,
  ]);
});

test.each([
  [undefined, view("queued"), { status: "done", steps: { length: 4 } }],
  [["1"], view("awaiting_approval", pending.slice(1)), { status: "awaiting_approval", pending: [{ id: "2" }] }],
])("approving %j shows only the rest of the run", async (only, reply, expected) => {
  const { stdout, stderr } = await run(
    (request) => (request.method === "POST" ? { body: reply } : streaming(RESUMED)(request)),
    {
      json: true,
      command: (conversing) => decide(view("awaiting_approval", pending), { approved: true, calls: only }, conversing),
    },
  );
  const { steps, ...printed } = JSON.parse(stdout);
  expect({ ...printed, steps: { length: steps.length } }).toMatchObject({ ...expected, traceId: "abc" });
  expect(stderr).not.toContain("turn 1");
});

const which = { message: "Which size?", requestedSchema: { properties: { size: { type: "string" } } } };
const questions = pending.map((each) => ({ ...each, question: which }));
const answering = (waiting, given) => ({
  command: (conversing) => answer(view("awaiting_approval", waiting), given, conversing),
});
const postsOf = (requests) => requests.filter(({ method }) => method === "POST").map(({ body }) => JSON.parse(body));

test("an answer that the orchestrator refuses is asked for again", async () => {
  const sizes = ["XL", "L"];
  const { status, stderr, requests } = await run(
    (request) => {
      if (request.url.pathname.endsWith("/events")) return streaming(RESUMED)(request);
      if (!request.body.includes("XL")) return { body: view("queued") };
      return { status: 400, body: { error: { code: "invalid_request", message: "size is wrong." } } };
    },
    {
      ...answering(questions.slice(1), {}),
      fill: async () => ({ action: "accept", content: { size: sizes.shift() } }),
    },
  );
  expect([status, stderr]).toEqual(["done", expect.stringContaining("size is wrong.")]);
  expect(postsOf(requests)).toEqual(["XL", "L"].map((size) => ({ call: "2", content: { size } })));
});

test.each([
  [
    { action: "accept", content: {} },
    { call: "1", content: {} },
  ],
  [{ action: "decline" }, { calls: ["1"] }],
])("the reply %j to a question that was settled elsewhere says so, and the run is followed on", async (reply, sent) => {
  const { status, stderr, requests } = await run(
    (request) => {
      if (request.url.pathname.endsWith("/events")) return streaming(RESUMED)(request);
      if (request.method === "GET") return { body: view("running") };
      return { status: 409, body: { error: { code: "not_awaiting_approval", message: "Already answered." } } };
    },
    { ...answering(questions, {}), fill: async () => reply },
  );
  expect([status, stderr]).toEqual(["done", expect.stringContaining("settled elsewhere")]);
  expect(postsOf(requests)).toEqual([sent]);
});

test("approve takes no question", async () => {
  const command = (conversing) => decide(view("awaiting_approval", questions), { approved: true }, conversing);
  await expect(run(streaming(RESUMED), { command })).rejects.toThrow("toolbus answer");
});

test.each([
  [pending, { content: {} }, "asks no question"],
  [questions, { content: {} }, "a question that is open: 1, 2."],
  [[pending[0], questions[1]], { call: "1" }, "a question that is open: 2."],
])("an answer that names no one question is refused", async (waiting, given, words) => {
  await expect(run(streaming(RESUMED), answering(waiting, given))).rejects.toThrow(words);
});

test.each([
  ["No such assistant.", () => ({ status: 404, body: { error: { message: "No such assistant." } } })],
  ["Upgrade it", streaming([started, { ...PAUSED.at(-1), outcome: { type: "a_later_kind" } }])],
  ["TOOLBUS_API_KEY", () => ({ status: 401, body: {} })],
  ["did not answer as a Toolbus orchestrator", () => ({ body: "<html>" })],
  ["Cannot reach the orchestrator", (_request, response) => void response.destroy()],
])("a run that cannot start, or cannot be read, says %j", async (words, handler) => {
  const error = await run(handler).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(UserError);
  expect(error.message).toContain(words);
});

const askingIn = (question) => ({
  command: (conversing) => ask({ question, assistant: "travel", threadId: "mine" }, conversing),
});

test.each([
  ["維也納天氣如何？", /無法連線到語言模型。請稍後再問.*\n詳細原因：Gemini cannot be reached\.\n$/],
  ["维也纳天气如何？", /无法连接到语言模型。请稍后再问.*\n详细原因：Gemini cannot be reached\.\n$/],
  ["What is the weather in 北京?", /trace\/abc\nGemini cannot be reached\.\n$/],
])("the failure of %s is explained in its language, and its JSON is the server's", async (question, words) => {
  const error = { code: "model_unreachable", message: "Gemini cannot be reached." };
  const { stdout, stderr } = await run(streaming([started, { type: "RUN_ERROR", ...error }]), {
    json: true,
    ...askingIn(question),
  });
  expect(stderr).toMatch(words);
  expect(JSON.parse(stdout).error).toEqual(error);
});

test.each([
  ["unavailable", /get_weather failed: Gone\.\n +提供這個工具的 worker 沒有回應/],
  ["a_code_of_its_own", /get_weather failed: Gone\.\nthink/],
])("a call that fails as %s is explained only if the platform failed it", async (code, words) => {
  const failed = { ...rain, content: "Gone.", metadata: { name: "get_weather", isError: true, code } };
  const events = RUN.map((event) => (event === rain ? failed : event));
  expect((await run(streaming(events), askingIn("維也納天氣如何？"))).stderr).toMatch(words);
});

test.each([
  [
    /^消息服务 NATS.*\n详细原因：Later\.$/,
    () => ({ status: 503, body: { error: { code: "keys_unavailable", message: "Later." } } }),
  ],
  [
    /^发生了意外错误.*\n详细原因：New\.$/,
    () => ({ status: 400, body: { error: { code: "a_later_code", message: "New." } } }),
  ],
  [/^无法连接到服务器.*\n详细原因：Cannot reach the orchestrator/, (_request, response) => void response.destroy()],
])("a Chinese question that cannot start says %s", async (words, handler) => {
  await expect(run(handler, askingIn("维也纳天气如何？"))).rejects.toMatchObject({
    name: "UserError",
    message: expect.stringMatching(words),
  });
});
