import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { startFakeOpenAi } from "@toolbus/testkit/fakes/openai";
import { expect, onTestFinished, test } from "vitest";
import { rain, start, weather } from "../stack.fixture.ts";
import { approverOf } from "./assistant.ts";

function startWith(assistant, script, variables = {}) {
  const folder = mkdtempSync(join(tmpdir(), "assistants-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, "file"), JSON.stringify([{ name: "own", prompt: "Help.", ...assistant }]));
  const tools = { get_weather: rain, get_sights: rain, request_return: rain };
  return start(script, { tools, variables: { TOOLBUS_ASSISTANTS: join(folder, "file"), ...variables } });
}
const OWN = { assistant: "own" };
const WRITE = { name: "request_return", args: {} };

test.each([
  [{}, true, "user"],
  [{}, false, undefined],
  [{ "note_*": "never" }, true, undefined],
  [{ "note_*": "user" }, false, "user"],
  [{ "*": "user", note_add: "never" }, true, undefined],
  [{ note_add: "user", "*": "never" }, false, "user"],
  [{ "note_*": "never", "*_add": "user" }, true, "user"],
  [{ other: "never" }, true, "user"],
  [{ "note_*": "user", "*_add": "staff" }, false, "staff"],
  [{ "*": "staff", note_add: "user" }, true, "user"],
])("under %j, with writes %s, the approver is %s", (approval, writes, approver) => {
  expect(approverOf({ approval }, "note_add", writes)).toBe(approver);
});

test("offers the tools that match a pattern", async () => {
  const { ask, gemini } = await startWith({ tools: ["get_*"] }, [{ text: "Hi." }]);
  await ask("Hi", OWN);
  expect(gemini.requests[0].tools[0].functionDeclarations.map(({ name }) => name)).toEqual([
    "get_weather",
    "get_sights",
  ]);
});

test.each([2, 30])("stops after its own %d turns", async (maxTurns) => {
  const script = Array.from({ length: 31 }, (_, n) => ({ calls: [weather(`Town ${n}`)] }));
  const { ask, gemini } = await startWith({ maxTurns }, script);
  expect((await ask("Weather?", OWN)).last.result.partial).toBe(true);
  expect(gemini.requests).toHaveLength(maxTurns);
});

test("holds a read that needs approval, and then makes the write beside it that needs none", async () => {
  const approval = { request_return: "never", get_weather: "user" };
  const { ask, get, send, bridge } = await startWith({ approval }, [{ calls: [WRITE, weather()] }, { text: "Done." }]);
  await ask("Both", OWN);
  const { pending } = await get("/runs/r");
  expect([pending.map(({ name }) => name), bridge.calls]).toEqual([["get_weather"], []]);
  await send("/runs/r/reject");
  await expect.poll(async () => (await get("/runs/r")).status).toBe("done");
  expect(bridge.calls.map(({ name }) => name)).toEqual(["request_return"]);
});

test("answers with its own model, which also does its chats' tasks, unless one model is forced", async () => {
  const said = { deltas: [{ content: "Own." }] };
  const openAi = await startFakeOpenAi([said, said]);
  onTestFinished(() => openAi.close());
  const own = { model: "openai:local" };
  const variables = { OPENAI_BASE_URL: openAi.variables.OPENAI_BASE_URL };
  const { ask, url, gemini } = await startWith(own, [{ text: "Usual." }], variables);
  expect((await ask("Hi", OWN)).last.result).toMatchObject({ answer: "Own.", model: "openai:local" });
  await fetch(`${url}/v1/chat/completions`, {
    method: "POST",
    headers: { "content-type": "application/json", "toolbus-task": "title" },
    body: JSON.stringify({ model: "own", messages: [{ role: "user", content: "A title?" }] }),
  });
  expect([openAi.requests.length, gemini.requests.length]).toEqual([2, 0]);
  expect((await ask("Hi")).last.result.answer).toBe("Usual.");

  const forced = await startWith(own, [{ text: "Usual." }], { ...variables, TOOLBUS_FORCE_MODEL: "1" });
  expect((await forced.ask("Hi", OWN)).last.result.answer).toBe("Usual.");
});
