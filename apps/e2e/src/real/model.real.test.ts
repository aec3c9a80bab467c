import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { startFakeOpenMeteo } from "@toolbus/places/fakes/open-meteo";
import { AWKWARD_SCHEMAS, createMachine, type Machine } from "@toolbus/testkit";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { newMachine } from "../fixtures.ts";
import { edgesOf, readTrace } from "../jaeger.fixture.ts";
import { composeVersion, privateVersion } from "../nats-version.fixture.ts";
import { installJaeger, type Jaeger, startJaeger } from "./parts/jaeger.ts";
import { type ModelServer, startModelServer } from "./parts/llama.ts";
import { type MediaWiki, startMediaWiki } from "./parts/mediawiki.ts";
import { optional } from "./parts/optional.ts";

const PLACES = [
  {
    name: "Kyoto",
    chineseName: "京都市",
    country_code: "JP",
    latitude: 35.02,
    longitude: 135.75,
    population: 1_400_000,
  },
  { name: "Vienna", country_code: "AT", latitude: 48.21, longitude: 16.37, population: 1_700_000 },
];
const KYOTO_PAGE = `==See==
* '''Kyoto National Museum'''. Sculpture, screens and calligraphy.
* '''Kyoto Railway Museum'''. Engines from steam to the bullet train.
* '''Nijo Castle'''. A shogun's palace and its gardens.
* '''Arashiyama Bamboo Grove'''. A path through tall bamboo.
{{#coordinates:primary|35.01|135.77}}[[zh:京都]]`;
const ANSWERED = { status: "done", answer: expect.stringMatching(/\S/) };
const jaegerBinary = optional(installJaeger);

let model: ModelServer;
beforeAll(async () => void (model = await startModelServer()));
afterAll(() => model?.close());

function resultOf({ steps }, tool) {
  const result = steps.flatMap((step) => step.results ?? []).findLast(({ name }) => name === tool);
  expect(result, `The model's call of ${tool}`).toMatchObject({ isError: false });
  return result;
}

const opening = (text) => text.replaceAll(/\s+/g, " ").slice(0, 200);

/** Runs a command that prints a run, and puts the run's transcript under the check. */
async function runOf(machine, args, annotate) {
  const { code, stdout, stderr } = await machine.run([...args, "--json"]);
  expect(code, stderr).toBe(0);
  const run = JSON.parse(stdout);
  const steps = run.steps.flatMap((step) => [
    ...(step.type === "think" ? [`think: ${step.calls.map(({ name }) => name).join(", ") || "to answer"}`] : []),
    ...(step.type === "act" ? step.calls : []).map(
      (call) => `${step.type}: ${call.name} ${JSON.stringify(call.arguments)}`,
    ),
    ...(step.results ?? []).map((result) => `${step.type}: ${result.name}: ${opening(result.text)}`),
  ]);
  await annotate([`$ toolbus ${args.join(" ")}`, ...steps, `${run.status}: ${run.answer ?? ""}`].join("\n"));
  return run;
}

// These assert the protocol and not the prose, which a small model words badly.
describe("llama.cpp's server", { timeout: 1_800_000 }, () => {
  it("accepts the built-in tools from doctor", async ({ annotate }) => {
    const { stdout } = await newMachine({ ...model.variables, TOOLBUS_SAMPLE: "1" }).run(["doctor"]);
    expect(stdout).toMatch(/^ok .*answers, offered 11 tools/m);
    await annotate(`${model.description}. It chooses its calls unaided: no tool_choice is sent.`);
  });

  it("refuses other people's schemas as they stand, and accepts them from Toolbus", async () => {
    // A worker itself refuses these, as no valid JSON Schema.
    const valid = AWKWARD_SCHEMAS.filter(
      (one) => !/"items":\[|exclusiveMinimum|missing|urn:/.test(JSON.stringify(one)),
    );
    const tools = valid.map((inputSchema, at) => ({ name: `t${at}`, description: "A tool.", inputSchema }));
    const direct = await fetch(`${model.variables.OPENAI_BASE_URL}/chat/completions`, {
      method: "POST",
      body: JSON.stringify({
        messages: [{ role: "user", content: "Hello" }],
        tools: tools.map(({ name, inputSchema }) => ({
          type: "function",
          function: { name, parameters: inputSchema },
        })),
      }),
    });
    expect(direct.status).toBe(400);

    const machine = newMachine(model.variables);
    const module = `export default ${JSON.stringify(tools)}.map((tool) => ({ ...tool, handler: () => "OK" }));`;
    await machine.serve(["worker", machine.write("awkward.mjs", module)]);
    await machine.serve(["orchestrator"]);
    expect((await machine.run(["doctor"])).stdout).toMatch(new RegExp(`^ok .*answers, offered ${tools.length} `, "m"));
  });

  describe("as the travel assistant", () => {
    let machine: Machine;
    let wiki: MediaWiki;
    let weather;
    let jaeger: Jaeger | undefined;
    let traceId: string;
    const ask = (thread, question, annotate) =>
      runOf(machine, ["ask", "--assistant", "travel", "--thread", thread, question], annotate);

    beforeAll(async () => {
      machine = createMachine(model.variables);
      [wiki, weather] = await Promise.all([startMediaWiki(), startFakeOpenMeteo({ places: PLACES })]);
      // The model may ask for either edition, and for sights of any setting.
      for (const edition of ["en", "zh"]) mkdirSync(join(machine.folder, edition));
      machine.write("en/Kyoto.wikitext", KYOTO_PAGE);
      await wiki.load(machine.folder);
      const binary = await jaegerBinary().catch(() => undefined);
      if (binary) jaeger = await startJaeger(binary, join(machine.folder, "jaeger"));
      const { url } = await machine.up([], {
        ...weather.variables,
        TOOLBUS_WIKIVOYAGE_URL: wiki.url,
        OTEL_EXPORTER_OTLP_ENDPOINT: jaeger?.otlpUrl ?? "",
      });
      machine.variables.TOOLBUS_ORCHESTRATOR_URL = url;
    });
    afterAll(async () => {
      for (const part of [jaeger, machine, wiki, weather]) await part?.close();
    });

    it("answers 幫我依今天天氣推薦京都景點 from MediaWiki, over the NATS that Compose names", async ({ annotate }) => {
      expect(await privateVersion(machine)).toBe(composeVersion());
      const run = await ask("zh", "幫我依今天天氣推薦京都景點", annotate);
      ({ traceId } = run);
      expect(run).toMatchObject(ANSWERED);
      expect(resultOf(run, "get_attractions").text).toMatch(/Wikivoyage|維基導遊|维基导游/);
      expect(resultOf(run, "get_attractions").data.attractions).not.toEqual([]);
    });

    it("leaves that run's think, act and observe spans in Jaeger 2", async (context) => {
      await jaegerBinary(context);
      const edges = async () => edgesOf(await readTrace(jaeger.url, traceId));
      await expect
        .poll(edges)
        .toEqual(
          expect.arrayContaining([
            ...["think", "act", "observe"].map((step) => `invoke_agent travel > ${step} (orchestrator)`),
            expect.stringMatching(/^think > generate_content .*SmolLM2/),
            expect.stringMatching(/^tools\/call get_attractions > process .* \(attractions-worker\)$/),
          ]),
        );
      await context.annotate((await edges()).join("\n"));
    });

    it("answers in English, and then a follow-up from the thread", async ({ annotate }) => {
      const first = await ask("en", "What is the weather in Kyoto?", annotate);
      expect(first).toMatchObject(ANSWERED);
      expect(resultOf(first, "get_weather").text).toContain("Kyoto");
      const next = await ask("en", "And in Vienna?", annotate);
      expect(next).toMatchObject(ANSWERED);
      expect(resultOf(next, "get_weather").text).toContain("Vienna");
    });
  });

  describe("as the support assistant", () => {
    const ask = (machine, question, annotate) => runOf(machine, ["ask", "--assistant", "support", question], annotate);

    it.for(["Where is order ORD001?", "查一下订单 ORD001"])("answers %s", async (question, { annotate }) => {
      const run = await ask(newMachine(model.variables), question, annotate);
      expect(run).toMatchObject(ANSWERED);
      expect(resultOf(run, "lookup_order").text).toContain("ORD001");
    });

    it("waits for approval of a return, and resumes in another process", async ({ annotate }) => {
      const machine = newMachine(model.variables);
      const returns = async () => (await machine.run(["orders", "returns"])).stdout;
      const asked = await ask(machine, "Please request a return for order ORD002 because it is cracked", annotate);
      expect(asked).toMatchObject({ status: "awaiting_approval", pending: [{ name: "request_return" }] });
      expect(await returns()).not.toContain("ORD002");

      const approved = await runOf(machine, ["approve", asked.runId], annotate);
      expect(approved).toMatchObject({ ...ANSWERED, traceId: asked.traceId });
      expect(await returns()).toContain(resultOf(approved, "request_return").data.return_id);
    });

    it("answers from less of a conversation that the server refuses as too long", async () => {
      const { url } = await newMachine(model.variables).up(["--sample"]);
      const messages = [
        { role: "user", content: "My parcel is late. ".repeat(2000) },
        { role: "assistant", content: "Which order is it?" },
        { role: "user", content: "Where is order ORD001?" },
      ];
      const reply = await fetch(`${url}/v1/chat/completions`, {
        method: "POST",
        headers: { "content-type": "application/json" },
        body: JSON.stringify({ model: "support", messages, stream: true }),
      });
      expect(await reply.text()).toContain("Earlier parts of this conversation were left out");
    });
  });
});
