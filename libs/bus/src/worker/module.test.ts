import { parseJson } from "@toolbus/runtime";
import { expect, it } from "vitest";
import { z } from "zod";
import { startFleet } from "../fleet.fixture.ts";
import { errorOf, textOf } from "../result.ts";
import { serveModule } from "./module.ts";

async function serve(...modules) {
  const fleet = await startFleet();
  for (const [at, module] of modules.entries()) await serveModule(await fleet.connect(), module, { name: `w${at}` });
  return fleet.connect();
}

const read = (bus, uri) => bus.forward({ method: "resources/read", params: { uri } });

it.each([
  [{ resource: [] }, "resource"],
  [{ resources: [{ name: "a", read: () => "" }] }, "either uri or uriTemplate"],
  [{ resources: [{ name: "a", uri: "a://b" }] }, "resources.0.read: must be a function"],
  [{ prompts: [1, 2].map(() => ({ name: "a", get: () => "" })) }, "used twice"],
])("refuses the module %j", async (module, reason) => {
  await expect(serve(module)).rejects.toThrow(reason);
});

it("asks again when a question has changed since it was answered", async () => {
  let files = 3;
  async function handler(_, { elicit }) {
    const { content } = await elicit({
      message: `Delete ${files}?`,
      requestedSchema: z.object({ note: z.string().default("none") }),
    });
    return `Deleted ${files}, ${content.note}.`;
  }
  const bus = await serve({ tools: [{ name: "clean", handler }] });
  const asked = [];
  async function ask({ params }) {
    asked.push(params.message);
    files = 30;
    return { action: "accept", content: {} };
  }
  expect(textOf(await bus.call("clean", {}, { capabilities: { elicitation: {} }, ask }))).toBe("Deleted 30, none.");
  expect(asked).toEqual(["Delete 3?", "Delete 30?"]);
});

it("stops a tool that never runs out of questions", async () => {
  let count = 0;
  const bus = await serve({
    tools: [{ name: "nag", handler: (_, { sample }) => sample({ messages: [], maxTokens: ++count }) }],
  });
  const result = await bus.call("nag", {}, { capabilities: { sampling: {} }, ask: async () => ({}) });
  expect([errorOf(result).code, count]).toEqual(["too_many_questions", 100]);
});

it("reads a URI that two workers could have from the one that has it, and declines when they differ", async () => {
  const files = (own) => ({ resources: [{ name: "f", uriTemplate: "file:///{name}", read: ({ name }) => own[name] }] });
  const bus = await serve(files({ a: "1", same: "=", both: "x" }), files({ b: "2", same: "=", both: "y" }));
  for (const [name, text] of Object.entries({ a: "1", b: "2", same: "=" })) {
    expect((await read(bus, `file:///${name}`)).structuredContent.contents[0].text).toBe(text);
  }
  const codes = await Promise.all(
    ["both", "none", "%", "x".repeat(5000)].map(async (name) => errorOf(await read(bus, `file:///${name}`)).code),
  );
  expect(codes).toEqual(["conflict", "not_found", "not_found", "invalid_arguments"]);
});

it("lists the resources of the workers that answer, and names the others", async () => {
  const fleet = await startFleet();
  const bus = await fleet.connect();
  await serveModule(bus, { resources: [{ name: "a", uri: "a://1", read: () => "" }] }, { name: "good" });
  const features = {
    prompts: [],
    resources: { listed: [], templates: [] },
    answer: () => Promise.reject(new Error("No disk.")),
  };
  await fleet.serve([], { name: "bad", features });
  expect((await bus.forward({ method: "resources/list" })).structuredContent).toMatchObject({
    resources: [{ uri: "a://1" }],
    _meta: { "toolbus/missing": [{ worker: "bad", reason: expect.stringContaining("No disk.") }] },
  });
});

it.each([
  ["q://s", {}],
  ["q://s?b=%E4%BA%8C&a=1&other=3", { a: "1", b: "二" }],
])("reads %s from a template with a query", async (uri, variables) => {
  const bus = await serve({
    resources: [{ name: "q", uriTemplate: "q://s{?a,b}", read: (all) => JSON.stringify(all) }],
  });
  expect(JSON.parse((await read(bus, uri)).structuredContent.contents[0].text)).toEqual(variables);
});

it("keeps a long integer whole in arguments and answers, unless a number is asked for", async () => {
  const schema = {
    type: "object",
    properties: { ids: { type: "array", items: { type: "integer" } }, at: { type: "number" } },
  };
  const said = ({ ids, at }) => `${ids} ${typeof at}`;
  const handler = async (args, { elicit }) =>
    `${said(args)}, ${said((await elicit({ message: "?", requestedSchema: schema })).content)}`;
  const bus = await serve({ tools: [{ name: "long", inputSchema: schema, handler }] });
  const content = parseJson('{"ids":[7300000000000000123],"at":1767182400123456789}');
  const result = await bus.call("long", content, {
    capabilities: { elicitation: {} },
    ask: async () => ({ action: "accept", content }),
  });
  expect(textOf(result)).toBe("7300000000000000123 number, 7300000000000000123 number");
});
