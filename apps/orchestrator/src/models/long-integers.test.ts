import { AIMessage, HumanMessage, ToolMessage } from "@langchain/core/messages";
import { parseJson } from "@toolbus/runtime";
import { startFakeServer } from "@toolbus/testkit";
import { startFakeGemini } from "@toolbus/testkit/fakes/gemini";
import { startFakeOpenAi } from "@toolbus/testkit/fakes/openai";
import { describe, expect, onTestFinished, test } from "vitest";
import { ask, QUESTION } from "./model.fixture.ts";

const ID = "7300000000000000123";
const ARGS = `{"id":${ID}}`;
const tools = [{ name: "f", inputSchema: { type: "object" } }];
const NEXT = "7300000000000000124";
const MAX = "9223372036854775807";
const SCHEMA = parseJson(`{"type":"object","properties":{
  "shop":{"type":"integer","enum":[${ID},${NEXT},7]},
  "tags":{"type":"array","items":{"type":"integer","oneOf":[{"const":${NEXT}},{"const":1}]}},
  "upTo":{"type":"integer","description":"Last id.","default":${ID},"maximum":${MAX}},
  "note":{"type":"string"}}}`);
const withSchema = { tools: [{ name: "f", inputSchema: SCHEMA }] };
const history = (content) => [
  QUESTION,
  new AIMessage({ content: "", tool_calls: [{ id: "a", name: "f", args: parseJson(ARGS) }] }),
  new ToolMessage({ tool_call_id: "a", content, artifact: parseJson(ARGS) }),
];
const argsOf = ({ message }) => JSON.stringify(message.tool_calls[0].args);
const calling = (text) => ({
  deltas: [{ tool_calls: [{ index: 0, id: "a", function: { name: "f", arguments: text } }] }],
});

async function using(starting) {
  const server = await starting;
  onTestFinished(() => server.close());
  return server;
}

describe("an OpenAI server", () => {
  const whole = `{"choices":[{"message":{"tool_calls":[{"id":"a","function":{"name":"f","arguments":${ARGS}}}]}}]}`;

  test.each([
    ["as text", calling(ARGS)],
    ["encoded twice", calling(JSON.stringify(ARGS))],
    ["as an object", { http: { body: whole } }],
    ["in markup", { deltas: [{ content: `<tool_call>{"name":"f","arguments":${ARGS}}</tool_call>` }] }],
    ["in the Responses API", { output: [{ type: "function_call", call_id: "a", name: "f", arguments: ARGS }] }],
  ])("keeps every digit of arguments that come %s", async (_how, reply) => {
    const { variables } = await using(startFakeOpenAi([reply], { dialect: reply.output && "openai-reasoning" }));
    expect(argsOf(await ask(variables, { tools }))).toBe(ARGS);
  });

  test.each([
    ["Found.", `{"result":"Found.","data":${ARGS}}`],
    [ARGS, JSON.stringify({ result: ARGS })],
  ])("is shown every digit of a call and of its result %s", async (text, shown) => {
    const { variables, requests } = await using(startFakeOpenAi([{ deltas: [{ content: "Done." }] }]));
    await ask(variables, { messages: history(text) });
    const [call, result] = requests[0].messages.slice(-2);
    expect([call.tool_calls[0].function.arguments, result.content]).toEqual([ARGS, shown]);
  });
});

test("an OpenAI server is shown every digit of a schema", async () => {
  const server = await using(startFakeServer(() => ({ status: 401, body: {} })));
  const variables = { TOOLBUS_MODEL: "openai:m", OPENAI_BASE_URL: server.url };
  await expect(ask(variables, withSchema)).rejects.toMatchObject({ code: "model_bad_key" });
  const { properties } = parseJson(server.requests[0].body).tools[0].function.parameters;
  expect(JSON.stringify([properties.shop.enum, properties.tags.items.anyOf[0], properties.upTo])).toBe(
    `[[${ID},${NEXT},7],{"const":${NEXT}},{"type":"integer","description":"Last id. (maximum: ${MAX})","default":${ID}}]`,
  );
});

describe("Gemini", () => {
  const rounded = (args = { id: Number(ID) }) => using(startFakeGemini([{ calls: [{ name: "f", args }] }]));

  test("is shown a long integer as a string, and its rounded copy gets the digits back", async () => {
    const { variables, requests } = await rounded();
    expect(argsOf(await ask(variables, { tools, messages: history("Found.") }))).toBe(ARGS);
    const [call, response] = requests[0].contents.slice(-2).map(({ parts }) => parts[0]);
    expect([call.functionCall.args, response.functionResponse.response.data]).toEqual([{ id: ID }, { id: ID }]);
  });

  test("gets the digits from the question too, and a number of its own stays", async () => {
    const { variables } = await rounded({ ids: [{ id: -Number(ID) }], limit: 1e18 });
    const reply = await ask(variables, { tools, messages: [new HumanMessage(`Open chat -${ID}.`)] });
    expect(argsOf(reply)).toBe(`{"ids":[{"id":-${ID}}],"limit":1000000000000000000}`);
  });

  test("is offered long choices as strings and other long keywords in words, and its call has the numbers", async () => {
    const { variables, requests } = await rounded({ shop: NEXT, tags: [NEXT, 1], upTo: Number(MAX), note: ID });
    expect(argsOf(await ask(variables, withSchema))).toBe(
      `{"shop":${NEXT},"tags":[${NEXT},1],"upTo":${MAX},"note":"${ID}"}`,
    );
    expect(requests[0].tools[0].functionDeclarations[0].parametersJsonSchema.properties).toEqual({
      shop: { type: "string", enum: [ID, NEXT, "7"] },
      tags: { type: "array", items: { anyOf: [{ type: "string", enum: [NEXT] }, { const: 1 }] } },
      upTo: { type: "integer", description: `Last id. (maximum: ${MAX}) (default: ${ID})` },
      note: { type: "string" },
    });
  });

  test("makes no call that could mean either of two ids", async () => {
    const { variables } = await rounded();
    const messages = [new HumanMessage(`Delete ${ID}, and keep 7300000000000000124.`)];
    await expect(ask(variables, { tools, messages })).rejects.toMatchObject({
      code: "model_no_answer",
      message: expect.stringContaining(`${ID} or 7300000000000000124`),
    });
  });
});
