import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { connectBus } from "@toolbus/bus";
import { inspect, startNats, testService } from "@toolbus/testkit";
import { expect, it, onTestFinished } from "vitest";
import { orchestratorSettings } from "../../settings.ts";
import { hear, rain, responses, start } from "../../stack.fixture.ts";
import { openStore } from "../store.ts";
import { upgradeStore } from "./index.ts";

/**
 * What bc6ed8f stored, and what it answered about it: a thread of three runs, a run with one of two calls decided, a run
 * whose orchestrator was killed during a write, and a chat that awaits approval.
 */
const SAMPLE = JSON.parse(gunzipSync(readFileSync(new URL("format-1.json.gz", import.meta.url))).toString());
const variables = { TOOLBUS_THREAD_TTL: "9999d" };
const tools = { get_weather: rain, request_return: () => ({ content: [{ type: "text", text: "Recorded." }] }) };

async function loadSample() {
  const nats = await startNats();
  const jetStream = await inspect(nats);
  onTestFinished(() => jetStream.close().then(() => nats.close()));
  await jetStream.load(SAMPLE.streams);
  return { nats, jetStream };
}

/** The fake takes only the signatures that it gave itself. Another model is not sent those of the sample. */
const startOn = (nats, TOOLBUS_MODEL = "google:gemini-other") =>
  start(() => ({ text: "Done." }), { nats, tools, variables: { ...variables, TOOLBUS_MODEL } });

async function expectWhole({ url }) {
  const read = async (response, path) => (path.endsWith("events") ? hear(response) : response.json());
  for (const [path, before] of Object.entries<string>(SAMPLE.replies)) {
    expect(await read(await fetch(`${url}/v1${path}`), path)).toEqual(await read(new Response(before), path));
  }
}

/** Upgrades through a store that fails at its `limit`th write. Gives whether it got to the end. */
async function upgradeUntil(nats, limit) {
  const service = await testService("orchestrator", variables, orchestratorSettings);
  const bus = await connectBus({ servers: [nats.url], ...service });
  const store = await openStore({ ...service, bus });
  let writes = 0;
  const failing =
    (write) =>
    async (...args) => {
      const written = await write(...args);
      if (++writes === limit) throw new Error("Killed");
      return written;
    };
  const logs = { ...store.logs, append: failing(store.logs.append.bind(store.logs)) };
  const threads = { ...store.threads, update: failing(store.threads.update.bind(store.threads)) };
  return upgradeStore({ ...service, bus }, { ...store, logs, threads })
    .then(
      () => true,
      (error) => error.message !== "Killed" && Promise.reject(error),
    )
    .finally(() => bus.close());
}

it("answers as the release did, and leaves nothing of format 1", async () => {
  const { nats, jetStream } = await loadSample();
  await expectWhole(await startOn(nats));
  const names = (await jetStream.dump()).map(({ config }) => config.name);
  expect(SAMPLE.streams.filter(({ config }) => names.includes(config.name))).toEqual([]);
});

it("lists the old runs, though not their time, and counts those that await approval", async () => {
  const { get, url } = await startOn((await loadSample()).nats);
  const { runs } = await get("/run-summaries");
  expect(runs).toHaveLength(6);
  const statuses = Object.fromEntries(runs.map(({ id, status }) => [id, status]));
  expect(statuses).toMatchObject({ first: "done", failed: "failed", last: "done", paused: "awaiting_approval" });
  expect(runs.find(({ id }) => id === "first")).toMatchObject({ turns: 2 });
  const paused = runs.filter(({ status }) => status === "awaiting_approval");
  expect(paused.map(({ durationMs }) => durationMs)).toEqual([undefined, undefined]);
  expect(await (await fetch(`${url}/metrics`)).text()).toContain("\ntoolbus_approvals_pending 2\n");
});

it("continues a thread with all that its model was shown, signatures and data included", async () => {
  const { ask, gemini } = await startOn((await loadSample()).nats, "google:gemini-flash-latest");
  await ask("Tomorrow?", { threadId: "trip" });
  const request = gemini.requests.find(({ contents }) => contents.at(-1).parts[0].text === "Tomorrow?");
  const said = request.contents
    .flatMap(({ parts }) => parts.flatMap(({ text, thought }) => (text && !thought ? text : [])))
    .join("");
  expect(said).toMatch(
    /^I am Ann\.Hello\.維也納天氣如何維也納下雨。And Kyoto\?\n\[This was cancelled or failed.*\]And now\? +Thanks\.Still wet\.Tomorrow\?$/,
  );
  expect(responses(request)).toMatchObject(
    ["Vienna", "Long"].map((city) => ({ response: { result: `Rain in ${city}.`, data: { $: "kept" } } })),
  );
  expect(JSON.stringify(request)).toContain(btoa("signature-1"));
});

it("exports the old runs with the live definitions, and says which lack what was said before them", async () => {
  const { get } = await startOn((await loadSample()).nats);
  const [first, last] = await Promise.all(["first", "last"].map((id) => get(`/runs/${id}/export`)));
  expect(first.notes.join("\n")).toMatch(/^.*as they were at the export.*\n.*did not keep what was said before it.*$/);
  expect(first.tools.map(({ name }) => name)).toEqual(Object.keys(tools));
  expect(first.answer).toBe("維也納下雨。");
  expect(first.calls).toMatchObject([{ arguments: { city: "Vienna" }, result: { text: "Rain in Vienna." } }]);
  expect(last.notes).toEqual([first.notes[0]]);
  expect(last.messages.map(({ content }) => content).join("|")).toMatch(
    /^I am Ann\.\|Hello\.\|維也納.*Kyoto\?\|And now\?/,
  );
});

it("finishes a paused run with the decision that it had, and a paused chat with its system message", async () => {
  const { send, url, bridge, gemini } = await startOn((await loadSample()).nats);
  const { resumeAfter } = await (await send("/runs/paused/approve")).json();
  const { last } = await hear(await fetch(`${url}/v1/runs/paused/events?after=${resumeAfter}`));
  expect(last.result).toMatchObject({ answer: "Done.", tokens: { output: expect.any(Number) } });
  expect(SAMPLE.replies["/runs/paused/events"]).toContain(last.result.traceId);

  const messages = [
    { role: "assistant", content: SAMPLE.chat },
    { role: "user", content: "yes" },
  ];
  expect(await (await send("/chat/completions", { model: "default", messages })).text()).toContain("Done.");
  expect(gemini.requests.at(-1).contents[0].parts[0].text).toBe("Be brief.");
  expect(bridge.calls).toMatchObject([{ arguments: { order_id: "A" } }, { arguments: { order_id: "C" } }]);
});

it("resumes a run that was cut off during a write, and does not send the write again", async () => {
  const { url, bridge } = await startOn((await loadSample()).nats);
  const { events, last } = await hear(await fetch(`${url}/v1/runs/writing/events`));
  expect(events.filter(({ type }) => type === "TOOL_CALL_RESULT")).toMatchObject([
    { metadata: { code: "outcome_unknown" } },
  ]);
  expect([last.result.answer, bridge.calls]).toEqual(["Done.", []]);
});

it("marks a write that had begun as not to be repeated, whatever its tool allows by now", async () => {
  const { nats, jetStream } = await loadSample();
  await upgradeUntil(nats, Infinity);
  const { messages } = (await jetStream.dump()).find(({ config }) => config.name === "toolbus-run-logs");
  const sendings = messages.flatMap(({ text }) => JSON.parse(text).value).filter(({ type }) => type === "sending");
  expect(sendings).toMatchObject([{ repeatable: false }]);
});

it("goes on where it was interrupted, after any write", async () => {
  const { nats } = await loadSample();
  let interruptions = 0;
  while (!(await upgradeUntil(nats, 2))) interruptions++;
  expect(interruptions).toBeGreaterThan(3);
  await expectWhole(await startOn(nats));
});

it("is done once by replicas that start together", async () => {
  const { nats } = await loadSample();
  await Promise.all([upgradeUntil(nats, Infinity), upgradeUntil(nats, Infinity)]);
  await expectWhole(await startOn(nats));
});

it("erases nothing of a thread that another replica upgrades just after the index was read", async () => {
  const { nats } = await loadSample();
  const service = await testService("orchestrator", variables, orchestratorSettings);
  const bus = await connectBus({ servers: [nats.url], ...service });
  onTestFinished(() => bus.close());
  const store = await openStore({ ...service, bus });
  const update = (key, change) =>
    store.threads.update(key, (known) => upgradeUntil(nats, Infinity).then(() => change(known)));
  await upgradeStore({ ...service, bus }, { ...store, threads: { ...store.threads, update } });
  await expectWhole(await startOn(nats));
});

it("brings back no thread that was deleted while it stalled", async () => {
  const { nats, jetStream } = await loadSample();
  const service = await testService("orchestrator", variables, orchestratorSettings);
  const bus = await connectBus({ servers: [nats.url], ...service });
  onTestFinished(() => bus.close());
  const store = await openStore({ ...service, bus });
  let [stall, thaw] = [];
  const [stalled, thawed] = [new Promise((resolve) => (stall = resolve)), new Promise((resolve) => (thaw = resolve))];
  async function append(...args) {
    stall();
    await thawed;
    return store.logs.append(...args);
  }
  const upgrading = upgradeStore({ ...service, bus }, { ...store, logs: { ...store.logs, append } });
  await stalled;

  const { get, send } = await startOn(nats);
  const all = async () => [...(await get("/threads")).threads, ...(await get("/threads?unlisted=1")).threads];
  for (const { id } of await all()) expect((await send(`/threads/${id}`, {}, "DELETE")).status).toBe(204);
  thaw();
  await upgrading;
  expect(await all()).toEqual([]);
  const streams = await jetStream.dump();
  expect(streams.find(({ config }) => config.name === "toolbus-run-logs").messages).toEqual([]);
  expect(SAMPLE.streams.filter((old) => streams.some(({ config }) => config.name === old.config.name))).toEqual([]);
});
