import { testService } from "@toolbus/testkit";
import { expect, it } from "vitest";
import { rulesModel } from "../models/rules.ts";
import { think } from "./think.ts";

async function thinkWith(decision) {
  const events = [];
  const run = {
    model: rulesModel(async () => decision),
    ...(await testService("orchestrator")),
    system: () => "",
    toolbox: { offer: () => ({ tools: [], notes: [] }) },
    images: { release() {} },
    meter() {},
    recorder: { emit: (event) => events.push(event), closeMessages() {}, flush() {} },
  };
  const { messages } = await think({ messages: [], turn: 0, tokens: null }, run);
  return { message: messages[0], deltas: events.flatMap(({ delta }) => delta ?? []) };
}

it("streams the answer that rules give", async () => {
  const { message, deltas } = await thinkWith({ answer: "Take an umbrella." });
  expect([message.text, deltas]).toEqual(["Take an umbrella.", ["Take an umbrella."]]);
});

it("gives parallel calls that have no ids distinct ones", async () => {
  const calls = ["Vienna", "Kyoto"].map((city) => ({ name: "get_weather", args: { city } }));
  const { message } = await thinkWith({ calls });
  expect(message.tool_calls).toMatchObject(calls);
  expect(new Set(message.tool_calls.map(({ id }) => id)).size).toBe(2);
});
