import { once } from "node:events";
import { serve } from "@hono/node-server";
import { createBudget } from "@toolbus/runtime";
import { testService } from "@toolbus/testkit";
import { Hono } from "hono";
import { expect, it, onTestFinished } from "vitest";
import { admit } from "../middleware.ts";
import { openAiRoutes } from "./routes.ts";
import { chunkSchema, completionSchema } from "./wire.ts";

/** Asks the routes whose run gives these events. A promise among them is waited for. */
async function ask(script, stream = false) {
  const runs = {
    start: async ({ question }) => ({ id: "r1", question }),
    async *events() {
      for (const [index, event] of script.entries()) yield [{ id: index + 1, event: await event }];
    },
  };
  const { telemetry, settings } = await testService("orchestrator");
  const app = openAiRoutes({
    runs,
    auth: { spend: async () => undefined },
    telemetry,
    assistants: { list: () => [{ name: "a", description: "" }] },
    keepAliveMs: 10,
  });
  const admitting = new Hono().use(admit(createBudget(settings))).route("/", app);
  const server = serve({ fetch: admitting.fetch, port: 0, hostname: "127.0.0.1", overrideGlobalObjects: false });
  onTestFinished(() => server.close().closeAllConnections());
  await once(server, "listening");
  return fetch(`http://127.0.0.1:${server.address().port}/chat/completions`, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ model: "a", messages: [{ role: "user", content: "Hi" }], stream }),
  });
}

const text = (messageId, delta) => ({ type: "TEXT_MESSAGE_CONTENT", messageId, delta });
const finished = (answer, partial = false) => ({ type: "RUN_FINISHED", result: { answer, partial, unverified: [] } });
const dataOf = async (response) =>
  [...(await response.text()).matchAll(/^data: (\{.*)$/gm)].map(([, data]) => JSON.parse(data));

it("gives the same text either way after a retraction, and an answer that was never streamed", async () => {
  const retracted = { type: "CUSTOM", name: "toolbus.retracted", value: { messageId: "1" } };
  const script = [text("1", "Look"), retracted, text("2", "Looking."), finished("Out of turns.", true)];
  const [choice] = completionSchema.parse(await (await ask(script)).json()).choices;
  expect(choice).toMatchObject({ message: { content: "Looking.\n\nOut of turns." }, finish_reason: "length" });
  const chunks = (await dataOf(await ask(script, true))).map((chunk) => chunkSchema.parse(chunk).choices[0]);
  expect(chunks.map(({ delta }) => delta.content ?? "").join("")).toBe(choice.message.content);
});

it.each([
  ["model_quota", 429, "rate_limit_error"],
  ["model_blocked", 400, "invalid_request_error"],
  ["bridge_unavailable", 502, "server_error"],
  ["run_timeout", 504, "server_error"],
])("answers %s with %i, or with an error in mid-stream", async (code, status, type) => {
  const script = [text("1", "It"), { type: "RUN_ERROR", code, message: "Why." }];
  const body = { error: { code, type, message: "Why.", param: null } };
  const plain = await ask(script);
  expect([plain.status, await plain.json()]).toEqual([status, body]);
  expect((await dataOf(await ask(script, true))).at(-1)).toEqual(body);
});

it("never passes off a run that broke off as an answer", async () => {
  const response = await ask([text("1", "It")]);
  expect([response.status, (await response.json()).error.code]).toEqual([503, "interrupted"]);
});

it("keeps a silent stream alive", async () => {
  let finish;
  const response = await ask([new Promise((resolve) => (finish = resolve))], true);
  let seen = "";
  for await (const piece of response.body.pipeThrough(new TextDecoderStream())) {
    seen += piece;
    if (seen.includes(": keep-alive\n\n")) finish(finished("Done."));
  }
  expect(seen).toMatch(/keep-alive.*Done\..*data: \[DONE\]\n\n$/s);
});
