import { parseJson } from "@toolbus/runtime";
import { startFakeOpenAi } from "@toolbus/testkit/fakes/openai";
import { describe, expect, onTestFinished, test } from "vitest";
import { hear, responses, start } from "../stack.fixture.ts";

const call = (name, args = {}) => ({ calls: [{ name, args }] });
const DONE = { text: "Done." };
const declared = (request) => request.tools?.[0].functionDeclarations.map(({ name }) => name) ?? [];
const systemOf = (request) => request.systemInstruction.parts[0].text;
const told = (request) => responses(request).map(({ response }) => response.result ?? response.error);
const server = (name, tools, more) => ({ name, tools, resources: false, ...more });
const named = (...names) => names.map((name) => ({ name }));

describe("a server's instructions", () => {
  test("reach the assistants that have one of its tools, from one request a run", async () => {
    const servers = [
      server("sky", ["get_weather"], { instructions: "Ask for the city first." }),
      server("notes", ["notes_add"], { instructions: "Call add only once." }),
      server("rules", [], { instructions: "Be kind." }),
    ];
    const { ask, gemini, bridge } = await start([DONE, DONE, DONE], {
      offer: { tools: named("get_weather", "notes_add"), servers },
    });
    await ask();
    const before = bridge.requests.length;
    await ask("Hi", { assistant: "travel" });
    expect(bridge.requests.slice(before).map(({ body }) => JSON.parse(body).method)).toEqual(["tools/list"]);
    await ask("Hi", { assistant: "support" });
    const [all, travel, support] = gemini.requests.map(systemOf);
    expect(all).toContain('<instructions server="notes" tools="notes_add">\nCall add only once.\n</instructions>');
    expect(all).toMatch(/without the prefix.*Ask for the city first.*Be kind/s);
    expect([/city first/.test(travel), /only once|Be kind/.test(travel)]).toEqual([true, false]);
    expect(support).not.toMatch(/server/);
    expect(gemini.requests.map(declared)).toEqual([["get_weather", "notes_add"], ["get_weather"], []]);
  });

  test("share 16,000 characters, and say when they are cut", async () => {
    const lengths = { a: 30_000, b: 1000, c: 9000 };
    const servers = Object.entries(lengths).map(([name, chars]) =>
      server(name, [], { instructions: "雨".repeat(chars) }),
    );
    const { ask, gemini } = await start([DONE], { offer: { tools: [], servers } });
    await ask();
    const system = systemOf(gemini.requests[0]);
    expect(system.match(/雨+/g).map(({ length }) => length)).toEqual([7500, 1000, 7500]);
    expect(system.match(/Cut: \d+/g)).toEqual(["Cut: 22500", "Cut: 1500"]);
  });
});

describe("resources", () => {
  const PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
  const offer = {
    tools: named("get_weather", "lookup_order"),
    servers: [
      server("sky", ["get_weather"], { resources: true }),
      server("shop", ["lookup_order"], { resources: true }),
    ],
    resources: {
      sky: [
        { uri: "sky://guide", mimeType: "text/plain", text: "Clouds are wet." },
        { uri: "sky://radar", mimeType: "image/png", blob: PNG },
        { uri: "sky://report", mimeType: "application/pdf", blob: "AAAA" },
      ],
      shop: [{ uri: "shop://margins", text: "Forty percent." }],
    },
  };

  test("are listed and read without approval, from only the assistant's servers", async () => {
    const reads = ["guide", "radar", "report", "none"].map((name) => ({ server: "sky", uri: `sky://${name}` }));
    const calls = [...reads, { server: "shop", uri: "shop://margins" }].map((args) => ({
      name: "read_resource",
      args,
    }));
    const { ask, gemini, bridge } = await start([call("list_resources"), { calls }, DONE], { offer });
    const { events, last } = await ask("Hi", { assistant: "travel", threadId: "t" });
    expect(last.result.answer).toBe("Done.");
    expect(declared(gemini.requests[0])).toEqual(["get_weather", "list_resources", "read_resource"]);
    expect(told(gemini.requests[2])).toEqual([
      expect.stringMatching(
        /^Server sky:\n- sky:\/\/guide \| guide \| text\/plain\n.*\n.*\n- sky:\/\/\{id\} \(template\) \| by id$/,
      ),
      "Clouds are wet.",
      "[image: image/png, 70 bytes]",
      "[resource not shown: sky://report, application/pdf, 3 bytes]",
      expect.stringContaining("No such resource."),
      "server must be one of: sky.",
    ]);
    expect(responses(gemini.requests[2])[2].parts).toEqual([{ inlineData: { mimeType: "image/png", data: PNG } }]);
    expect(events.filter(({ type }) => type === "TOOL_CALL_RESULT")).toHaveLength(6);
    const sent = bridge.requests
      .map(({ body }) => JSON.parse(body))
      .filter(({ method }) => method.startsWith("resources/"));
    expect(sent.map(({ params }) => params._meta)).toMatchObject(
      Array(6).fill({ "toolbus/worker": "sky", "toolbus/thread": "t" }),
    );
  });

  test("get tools of other names where real ones have theirs", async () => {
    const tools = [...offer.tools, ...named("read_resource", "toolbus_read_resource")];
    const script = [
      call("read_resource"),
      call("toolbus_toolbus_read_resource", { server: "shop", uri: "shop://margins" }),
      DONE,
    ];
    const { ask, gemini } = await start(script, { offer: { ...offer, tools } });
    await ask();
    expect(told(gemini.requests[2])).toEqual(["Done.", "Forty percent."]);
  });
});

test("a tool that needs MCP's tasks is neither offered nor called", async () => {
  const tools = [{ name: "quick" }, { name: "slow", annotations: {}, execution: { taskSupport: "required" } }];
  const { ask, gemini, bridge } = await start([call("slow"), DONE], { offer: { tools } });
  await ask();
  expect([declared(gemini.requests[0]), bridge.calls]).toEqual([["quick"], []]);
  expect(told(gemini.requests[1])).toEqual(["There is no tool named slow. The tools are: quick."]);
});

describe("with 500 tools", () => {
  const THINGS = "invoice ticket album parcel recipe vehicle lesson patient booking contract".split(" ");
  const VERBS = "create delete rename archive export merge approve schedule translate count".split(" ");
  const tools = Array.from({ length: 500 }, (_, n) => {
    const [verb, thing] = [VERBS[n % 10], THINGS[Math.floor(n / 10) % 10]];
    return {
      name: `s${Math.floor(n / 10)}_${verb}_${thing}`,
      description: `Use it to ${verb} one ${thing}.`,
      inputSchema: { type: "object", properties: { id: { type: "string" } }, required: ["id"] },
      ...(verb === "delete" && { annotations: {} }),
    };
  });
  const servers = Array.from({ length: 50 }, (_, n) =>
    server(
      `s${n}`,
      tools.slice(n * 10, n * 10 + 10).map(({ name }) => name),
      { instructions: `Rule of s${n}. ${"Mind it. ".repeat(200)}`, resources: true },
    ),
  );
  const offer = { tools, servers };
  const ALL = { TOOLBUS_TOOL_SEARCH_THRESHOLD: "500" };
  const OWN = ["search_tools", "list_resources", "read_resource"];

  async function firstRequest(provider, options) {
    const openAi = await startFakeOpenAi([{ deltas: [{ content: "Done." }] }]);
    onTestFinished(() => openAi.close());
    const variables = { ...options.variables, ...(provider === "OpenAI" && openAi.variables) };
    const { ask, gemini } = await start([DONE], { ...options, variables });
    await ask();
    return [...gemini.requests, ...openAi.requests][0];
  }

  // As JSON, the whole first request measured 2.2 KB, against a list of 86 KB for Gemini and 97 KB for OpenAI.
  test.each(["Gemini", "OpenAI"])("the first request to %s is at most a tenth of the full list", async (provider) => {
    const full = JSON.stringify((await firstRequest(provider, { offer: { tools }, variables: ALL })).tools);
    const first = JSON.stringify(await firstRequest(provider, { offer }));
    expect(full).toContain("s49_count_contract");
    expect(first).toContain("search_tools");
    expect(first.length).toBeLessThanOrEqual(full.length / 10);
  });

  test("the model gets what it finds, with its server's instructions, after a pause and in the next run too", async () => {
    const script = [
      call("search_tools", { query: "delete parcel" }),
      call("s3_delete_parcel", { id: "1" }),
      DONE,
      DONE,
      DONE,
    ];
    const { ask, gemini, send, url } = await start(script, { offer });
    await ask("Hi", { threadId: "t" });
    const { resumeAfter } = await (await send("/runs/r/approve")).json();
    await hear(await fetch(`${url}/v1/runs/r/events?after=${resumeAfter}`));
    await ask("Again", { threadId: "t" });
    await ask("Elsewhere");
    const found = [...OWN, ...[3, 13, 23, 33, 43].map((n) => `s${n}_delete_parcel`)];
    expect(gemini.requests.map(declared)).toEqual([OWN, found, found, found, OWN]);
    expect(gemini.requests.map((request) => systemOf(request).match(/Rule of/g)?.length)).toEqual([
      undefined,
      5,
      5,
      5,
      undefined,
    ]);
    expect(told(gemini.requests[2])).toEqual([
      expect.stringContaining("- s3_delete_parcel: Use it to delete"),
      "Done.",
    ]);
  });

  test("a tool that was not searched for is served, a made-up one is not, and the latest 30 are offered", async () => {
    const reading = tools
      .filter(({ annotations }) => !annotations)
      .slice(0, 31)
      .map(({ name }) => name);
    const calls = [...reading, "made_up"].map((name) => ({ name, args: { id: "1" } }));
    const { ask, gemini } = await start([{ calls }, call("search_tools"), DONE], { offer });
    await ask();
    expect(declared(gemini.requests[1])).toEqual([...OWN, ...reading.slice(1)]);
    expect(told(gemini.requests[2])).toEqual([
      ...Array(31).fill("Done."),
      "There is no tool named made_up. Find the right one with search_tools.",
      expect.stringContaining("query must say"),
    ]);
  });

  test("an assistant finds only its own", async () => {
    const options = {
      offer: { tools: [...tools, { name: "plan_day", description: "Use it to schedule a day." }] },
      variables: { TOOLBUS_TOOL_SEARCH_THRESHOLD: "0" },
    };
    const { ask, gemini } = await start([call("search_tools", { query: "schedule" }), DONE], options);
    await ask("Hi", { assistant: "travel" });
    expect(gemini.requests.map(declared)).toEqual([["search_tools"], ["search_tools", "plan_day"]]);
  });
});

test("a schema's long integers are listed with every digit", async () => {
  const inputSchema = { type: "object", properties: { id: { enum: [parseJson("7300000000000000123")] } } };
  const { url } = await start([], { offer: { tools: [{ name: "refund", inputSchema }] } });
  expect(await (await fetch(`${url}/v1/tools`)).text()).toContain('"enum":[7300000000000000123]');
});
