import { openKeys, readUsage, sumUsage } from "@toolbus/access";
import { connectBus } from "@toolbus/bus";
import { startNats, testService } from "@toolbus/testkit";
import { expect, it, onTestFinished } from "vitest";
import { hear, input, rain, start, weather } from "../stack.fixture.ts";

const tools = { get_weather: rain, request_return: () => ({ content: [{ type: "text", text: "Recorded." }] }) };
const giveBack = { calls: [{ name: "request_return", args: { order_id: "A1" } }] };
const piece = (text, more = {}) => ({ candidates: [{ content: { role: "model", parts: [{ text }] }, ...more }] });

/** Each of the fake's own replies reports 100 tokens in and 25 out. */
async function startCounted(script, dailyTokens?) {
  const [nats, service] = await Promise.all([startNats(), testService("test")]);
  const bus = await connectBus({ servers: [nats.url], ...service });
  onTestFinished(() => bus.close().then(() => nats.close()));
  const key = dailyTokens && (await (await openKeys(bus)).create({ name: "shop", forUsers: true, dailyTokens }));
  const stack = await start(script, { nats, tools });
  const as = (user) => ({ authorization: `Bearer ${key}`, "toolbus-user": user, "content-type": "application/json" });
  const chat = (user, messages) =>
    fetch(`${stack.url}/v1/chat/completions`, {
      method: "POST",
      headers: as(user),
      body: JSON.stringify({ model: "default", messages }),
    });
  return { ...stack, as, chat, total: async () => (await sumUsage(readUsage(bus), []))[0] };
}

it("counts a run that paused and went on once", async () => {
  const { post, send, get, total } = await startCounted([giveBack, { text: "Done." }]);
  await hear(await post(input("Take it back.")));
  await expect.poll(total).toMatchObject({ runs: 1, inputTokens: 100 });
  await send("/runs/r/approve");
  await expect.poll(() => get("/runs/r")).toMatchObject({ status: "done" });
  await expect.poll(total).toEqual({ calls: 0, runs: 1, inputTokens: 200, outputTokens: 50, estimatedTokens: 0 });
});

it("counts the tokens of a failed run, with those of the reply that was of no use", async () => {
  const usageMetadata = { promptTokenCount: 7, candidatesTokenCount: 3, totalTokenCount: 10 };
  const blocked = { events: [{ ...piece("", { finishReason: "SAFETY" }), usageMetadata }] };
  const refused = { error: { code: 401, message: "Unauthorized." } };
  const { ask, total } = await startCounted([{ calls: [weather()] }, blocked, refused]);
  expect([(await ask()).last.code, (await ask()).last.code]).toEqual(["model_blocked", "model_bad_key"]);
  await expect.poll(total).toMatchObject({ runs: 2, inputTokens: 107, outputTokens: 28, estimatedTokens: 0 });
});

it("counts a cancelled run, and estimates the reply that it cut short", async () => {
  const endless = { events: [piece("word".repeat(5000))], ending: "hang" };
  const { post, send, total } = await startCounted([{ calls: [weather()] }, endless]);
  let heard = "";
  for await (const text of (await post(input("Vienna?"))).body.pipeThrough(new TextDecoderStream()))
    if ((heard += text).includes("wordword")) break;
  await send("/runs/r/cancel");
  await expect.poll(total).toMatchObject({
    runs: 1,
    inputTokens: 100,
    outputTokens: 25,
    estimatedTokens: expect.toSatisfy((tokens) => tokens > 5000 && tokens < 6000),
  });
});

it("stops a run at its key's budget, and then refuses that key's other users on every route", async () => {
  const script = ["Vienna", "Kyoto", "Taipei"].map((city) => ({ calls: [weather(city)] }));
  const { ask, post, as, chat, gemini, bridge, nats, total } = await startCounted(script, 200);
  const { last } = await ask("Weather?", { headers: as("ann") });
  expect(last).toMatchObject({ code: "budget_exhausted", message: expect.stringContaining("200 tokens") });
  expect([gemini.requests.length, bridge.calls.length]).toEqual([2, 2]);

  const replica = await start([], { nats });
  for (const response of [
    await post(input("Hello"), { headers: as("bob") }),
    await replica.post(input("Hello"), { headers: as("bob") }),
    await chat("bob", [{ role: "user", content: "Hello" }]),
  ]) {
    expect([response.status, (await response.json()).error.code]).toEqual([429, "budget_exhausted"]);
    expect(response.headers.get("retry-after")).toMatch(/^[1-9]\d{0,4}$/);
  }
  await expect.poll(total).toMatchObject({ runs: 1, inputTokens: 200 });
});

it("withdraws no approval for a question that the budget refuses", async () => {
  const { chat, bridge } = await startCounted([giveBack], 100);
  const asked = [{ role: "user", content: "Take it back." }];
  const earlier = [...asked, (await (await chat("ann", asked)).json()).choices[0].message];
  expect((await chat("ann", [...earlier, { role: "user", content: "And the weather?" }])).status).toBe(429);
  const approved = await chat("ann", [...earlier, { role: "user", content: "yes" }]);
  expect([bridge.calls.length, approved.status]).toEqual([1, 429]);
});

it("holds a model that reports no tokens to the budget too", async () => {
  const { ask, as } = await startCounted(
    () => ({ events: [piece("word".repeat(600), { finishReason: "STOP" })] }),
    1000,
  );
  const askAgain = async () => (await ask("Hello", { headers: as("ann") })).status;
  expect([await askAgain(), await askAgain(), await askAgain()]).toEqual([200, 200, 429]);
});
