import { rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { connectBus } from "@toolbus/bus";
import { inspect, startNats, testService } from "@toolbus/testkit";
import { holdReply } from "@toolbus/testkit/fakes/gemini";
import { expect, it, onTestFinished } from "vitest";
import { orchestratorSettings } from "../settings.ts";
import { hear, input, start, weather } from "../stack.fixture.ts";
import { openStore, threadKey } from "./store.ts";

async function startInspected(script, options?) {
  const stack = await start(script, options);
  const jetStream = await inspect(stack.nats);
  onTestFinished(() => jetStream.close());
  const copiesOf = async (text) => JSON.stringify(await jetStream.dump()).split(text).length - 1;
  return { ...stack, jetStream, copiesOf };
}

const inOnePiece = (text) => ({
  events: [{ candidates: [{ content: { role: "model", parts: [{ text }] }, finishReason: "STOP" }] }],
});

it("stores a question, a result and an answer once, however the thread goes on", async () => {
  const script = [{ calls: [weather()] }, inOnePiece("Take the striped umbrella."), { text: "Yes." }, { text: "No." }];
  const { ask, copiesOf, gemini } = await startInspected(script);
  for (const question of [`${"Hello. ".repeat(20)}Is it wet in Vienna?`, "Sure?", "Really?"])
    await ask(question, { threadId: "t" });
  expect(JSON.stringify(gemini.requests.at(-1))).toMatch(/wet in Vienna.*Rain, 4 °C.*striped umbrella.*Really/);
  expect(await Promise.all(["wet in Vienna", "Rain, 4 °C", "striped umbrella"].map(copiesOf))).toEqual([1, 1, 1]);
});

it("keeps no copy of the history that a chat sends with each turn, and lets its owner delete each", async () => {
  const { send, get, copiesOf } = await startInspected(({ contents }) =>
    inOnePiece(`The answer to turn number ${contents.length}.`),
  );
  const [messages, ids] = [[], []];
  for (let turn = 0; turn < 4; turn++) {
    messages.push({ role: "user", content: `${"Hello. ".repeat(20)}Question ${turn}?` });
    const { id, choices } = await (await send("/chat/completions", { model: "default", messages })).json();
    messages.push(choices[0].message);
    ids.push(id);
  }
  expect(messages.at(-1).content).toBe("The answer to turn number 7.");
  await expect.poll(() => Promise.all(["Question 0?", "turn number 1."].map(copiesOf))).toEqual([1, 1]);

  expect(await (await send(`/chat/completions/${String(ids[0])}`, {}, "DELETE")).json()).toMatchObject({
    deleted: true,
  });
  const { threads } = await get("/threads?unlisted=1");
  expect([threads.length, await get("/threads")]).toEqual([3, { threads: [] }]);
  for (const { id } of threads) expect((await send(`/threads/${id}`, {}, "DELETE")).status).toBe(204);
  expect(await Promise.all(["Hello", "answer to"].map(copiesOf))).toEqual([0, 0]);
});

it("stores a thousand chunks as a few events", async () => {
  const chunk = { candidates: [{ content: { role: "model", parts: [{ text: "abcd" }] } }] };
  const { ask, jetStream } = await startInspected([
    { events: [...Array(1000).fill(chunk), { candidates: [{ finishReason: "STOP" }] }] },
  ]);
  const { events, last } = await ask();
  expect([last.result.answer, events.map(({ delta = "" }) => delta).join("")]).toEqual(
    Array(2).fill("abcd".repeat(1000)),
  );
  expect(await jetStream.bytes()).toBeLessThan(10 * 4000);
});

it("lists threads and their runs in pages, and reads only what a page holds", async () => {
  const { ask, get, jetStream } = await startInspected(() => ({ text: "Hi." }));
  const ids = Array.from({ length: 60 }, (_, n) => `t${n}`);
  for (const threadId of [...ids, "t0", "t0"]) await ask(`In ${threadId}`, { threadId });
  async function pages(path, field) {
    const all = [];
    for (let cursor = ""; cursor !== undefined; ) {
      const page = await get(path + cursor);
      all.push(page[field]);
      cursor = page.nextCursor && `&cursor=${page.nextCursor}`;
    }
    return all;
  }
  const recent = ["t0", ...ids.slice(1).toReversed()];
  expect((await pages("/threads?limit=25", "threads")).map((page) => page.map(({ id }) => id))).toEqual(
    [0, 25, 50].map((at) => recent.slice(at, at + 25)),
  );
  expect((await pages("/runs?limit=30", "runs")).flat().map(({ threadId }) => threadId)).toEqual(recent);
  expect((await pages("/threads/t0?limit=2", "runs")).map((page) => page.length)).toEqual([2, 1]);
  expect(Object.keys(await get("/threads"))).toEqual(["threads"]);
  expect((await get("/threads?cursor=x")).error.message).toContain("nextCursor");
  expect(await jetStream.countMessages(() => get("/threads?limit=1"))).toBeLessThan(20);
});

it("keeps a thread whole for as long as it is used, and then removes all of it", async () => {
  const { ask, get, gemini, copiesOf } = await startInspected(() => ({ text: "Noted." }), {
    variables: { TOOLBUS_THREAD_TTL: "3s" },
  });
  await ask("The oldest words.", { threadId: "daily" });
  await ask("Once.", { threadId: "idle" });
  let asked = 1;
  while (!(await get("/threads/idle")).error) {
    await sleep(200);
    await ask("Again.", { threadId: "daily" });
    asked++;
  }
  expect((await get("/threads/daily")).messages).toHaveLength(2 * asked);
  expect(gemini.requests.at(-1).contents[0].parts).toEqual([{ text: "The oldest words." }]);
  await expect.poll(() => copiesOf("daily")).toBe(0);
});

it("takes a deleted thread's text off the disk once the threads stored beside it are gone too", async () => {
  const { ask, send, jetStream } = await startInspected(() => ({ text: "Noted." }));
  for (const threadId of ["first", "second"]) await ask(`The ${threadId} secret.`, { threadId });
  await expect.poll(() => jetStream.isOnDisk("The first secret.")).toBe(true);
  for (const threadId of ["first", "second"]) await send(`/threads/${threadId}`, {}, "DELETE");
  await expect.poll(() => jetStream.isOnDisk("The first secret.")).toBe(false);
});

it("keeps a run that one of its two followers has left", async () => {
  const held = holdReply({ text: "Done." });
  const { post, ask, url } = await start([held.turn]);
  const first = await post(input("Vienna?"));
  const second = await fetch(`${url}/v1/runs/r/events`);
  await held.arrived;
  await first.body.cancel();
  expect((await (await post(input("Kyoto?"))).json()).error.code).toBe("thread_busy");
  expect((await ask("Taipei?", { threadId: "t" })).status).toBe(409);
  held.release();
  expect((await hear(second)).last.result.answer).toBe("Done.");
});

async function pauseForWrite(write) {
  const script = [{ calls: [{ name: "request_return", args: {} }] }, { text: "Recorded." }];
  const stack = await startInspected(script, { tools: { request_return: write } });
  await stack.ask("Return it.", { threadId: "t" });
  return stack;
}

it("frees the thread when the follower of an approved run leaves", async () => {
  const { send, url, ask, get, bridge } = await pauseForWrite(() => new Promise(() => undefined));
  const { resumeAfter } = await (await send("/runs/r/approve")).json();
  const follower = (await fetch(`${url}/v1/runs/r/events?after=${resumeAfter}`)).body.getReader();
  await follower.read();
  await expect.poll(() => bridge.calls).toHaveLength(1);
  await follower.cancel();
  await expect.poll(async () => (await ask("Never mind.", { threadId: "t" })).status).toBe(200);
  expect((await get("/runs/r")).status).toBe("cancelled");
});

it("finishes a deletion that was interrupted", async () => {
  const { ask, send, get, nats, copiesOf } = await startInspected(() => ({ text: "Noted." }));
  await ask("A secret.", { threadId: "t" });
  const service = await testService("orchestrator", {}, orchestratorSettings);
  const bus = await connectBus({ servers: [nats.url], ...service });
  onTestFinished(() => bus.close());
  const { threads } = await openStore({ ...service, bus });
  await threads.update(threadKey({ threadId: "t" }), (thread) => ({ ...thread, title: "", deleted: true }));
  expect((await get("/threads/t")).error.code).toBe("unknown_thread");
  // In the run's log, and as its title in the index of runs.
  await expect.poll(() => copiesOf("A secret.")).toBe(2);
  expect((await send("/threads/t", {}, "DELETE")).status).toBe(204);
  expect(await copiesOf("A secret.")).toBe(0);
});

it("keeps a run that was approved by a client that only polls", async () => {
  let finish;
  const { ask, send, get, bridge } = await pauseForWrite(() => new Promise((resolve) => (finish = resolve)));
  await send("/runs/r/approve");
  await expect.poll(() => bridge.calls.length).toBe(1);
  expect((await ask("Something else.", { threadId: "t" })).status).toBe(409);
  finish({ content: [] });
  await expect.poll(() => get("/runs/r")).toMatchObject({ status: "done" });
});

it("accepts an approval while the queue is full, and runs it once there is room", async () => {
  const { send, get, jetStream, bridge } = await pauseForWrite(() => ({ content: [] }));
  const limitJobs = (max_msg_size) => jetStream.manager.streams.update("toolbus-run-queue", { max_msg_size });
  await limitJobs(1);
  expect(await (await send("/runs/r/approve")).json()).toMatchObject({ status: "queued" });
  await limitJobs(-1);
  await expect.poll(() => get("/runs/r")).toMatchObject({ status: "done" });
  expect(bridge.calls).toHaveLength(1);
});

it("makes its storage again when NATS returns with an empty disk, and is not ready while it cannot", async () => {
  const { ask, nats, url, get } = await start(() => ({ text: "Hi." }));
  await ask();
  await nats.stop();
  await expect.poll(async () => (await fetch(`${url}/readyz`)).status).toBe(503);
  rmSync(join(nats.folder, "jetstream"), { recursive: true });
  await nats.start();
  expect((await ask()).last.result.answer).toBe("Hi.");
  expect((await get("/threads")).threads).toHaveLength(1);
  await expect.poll(async () => (await fetch(`${url}/readyz`)).status).toBe(200);
});

it("answers 503 with the reason, and logs nothing, once a restore has begun", async () => {
  const { url, nats, telemetry } = await start([]);
  telemetry.log.level = "error";
  const restorer = await connectBus({ servers: [nats.url], ...(await testService("cli")) });
  restorer.broadcast("restore-begun", "");
  await restorer.close();
  await expect.poll(async () => (await fetch(`${url}/v1/threads`)).status).toBe(503);
  const { error } = await (await fetch(`${url}/v1/threads`)).json();
  expect(error).toEqual({ code: "unavailable", message: "The stored data is being restored from a backup." });
  expect(telemetry.log.isLevelEnabled("error")).toBe(false);
});

it("is not ready when NATS returns without JetStream", async () => {
  const nats = await startNats();
  onTestFinished(() => nats.close());
  const { url } = await start([], { nats });
  await nats.stop();
  rmSync(join(nats.folder, "jetstream"), { recursive: true });
  await nats.start("accounts { plain: { users: [{ user: a }] } }\nno_auth_user: a");
  await expect
    .poll(async () => (await (await fetch(`${url}/readyz`)).json()).reason)
    .toMatch(/JetStream.*cannot be used/);
});
