import { readdirSync, readFileSync } from "node:fs";
import { startFakeOpenMeteo } from "@toolbus/places/fakes/open-meteo";
import { startFakeWikivoyage } from "@toolbus/places/fakes/wikivoyage";
import { hasSharedData, readShared, startNats, startSpanReceiver } from "@toolbus/testkit";
import { startFakeGemini } from "@toolbus/testkit/fakes/gemini";
import { describe, expect, it } from "vitest";
import { newMachine, using, VIENNA } from "./fixtures.ts";

describe("ask, with nothing else running", () => {
  it("recommends indoor sights in the rain, shows its steps, and leaves nothing behind", async () => {
    const machine = newMachine();
    const { code, stdout, stderr } = await machine.run(["ask", "--sample", VIENNA]);
    expect(code).toBe(0);
    expect(stdout).toContain("藝術史博物館");
    expect(stdout).toContain("範例資料");
    expect(stdout).toContain("未使用語言模型");
    expect(stderr).toMatch(/think[^]*get_weather[^]*observe[^]*think[^]*get_attractions.*indoor[^]*observe/);
    expect(machine.leftovers()).toEqual([]);
  });

  it("rules out no sight in fine weather, and asks for those of that day", async () => {
    const { stdout } = await newMachine().run(["ask", "--sample", "--json", "What should I see in Kyoto tomorrow?"]);
    const { answer, steps } = JSON.parse(stdout);
    const { arguments: args } = steps.flatMap(({ calls = [] }) => calls).find(({ name }) => name === "get_attractions");
    expect(args).toEqual({ city: "Kyoto", date: answer.slice(0, 10), limit: 10, language: "en" });
    expect(answer).toContain(`(open on ${args.date}; indoor;`);
  });

  it("answers every question that the manual and the console suggest, and what would follow it", async () => {
    const root = new URL("../../../", import.meta.url);
    // That guide's are for its own project, and its own test asks them.
    const pages = readdirSync(new URL("docs", root)).filter((name) => name.endsWith(".md") && name !== "build.md");
    const files = ["README.md", ...pages.map((name) => `docs/${name}`), "apps/console/src/cards/examples.ts"];
    const text = files.map((file) => readFileSync(new URL(file, root), "utf8")).join("\n");
    const examples = new Set(text.match(/(?<=\bask (?:--\S+ )*"|"user","content":"|question: ")[^"]+/g));
    expect(examples.size).toBeGreaterThan(12);
    const followUps = (question) => {
      const isChinese = /\p{Script=Han}/u.test(question);
      if (/ORD/.test(question)) return isChinese ? ["可以退多少？"] : ["Can I return it?"];
      if (/my orders|我的[订訂]/.test(question)) return isChinese ? ["ORD002 可以退嗎"] : ["Can I return ORD002?"];
      return isChinese ? ["那後天呢", "京都呢？"] : ["and on Saturday?", "what about Kyoto"];
    };
    const questions = [...examples].flatMap((question) => [question, ...followUps(question)]);

    const chat = newMachine().spawn(["chat", "--sample", "--json"]);
    chat.child.stdin.end(questions.join("\n"));
    const runs = (await chat.exited).stdout.trimEnd().split("\n");
    const outcomes = runs.map((line, index) => {
      const { pending, steps } = JSON.parse(line);
      const results = steps.flatMap((step) => step.results ?? []);
      return [questions[index], results.length + pending.length > 0 && results.every(({ isError }) => !isError)];
    });
    expect(outcomes).toEqual(questions.map((question) => [question, true]));
  });

  it("reaches the order tools, and prints one JSON object", async () => {
    const { stdout } = await newMachine().run(["ask", "--json", "--assistant", "support", "查一下订单 ORD001"]);
    const run = JSON.parse(stdout);
    expect(run).toMatchObject({ status: "done", model: "rules", traceId: expect.stringMatching(/^[0-9a-f]{32}$/) });
    expect(run.answer).toMatch(/无线耳机[^]*299[^]*示例/);
    expect(run.steps.map(({ type }) => type)).toEqual(["think", "act", "observe", "think"]);
  });
});

describe("ask, beside a running stack", () => {
  it("uses that stack, unless it is live and sample data was asked for", async () => {
    const machine = newMachine();
    const gemini = using(await startFakeGemini([{ text: "From the running stack." }]));
    const { url } = await machine.up([], gemini.variables);
    const there = { TOOLBUS_ORCHESTRATOR_URL: url };
    expect((await machine.run(["ask", "hello"], there)).stdout).toContain("From the running stack.");
    expect((await machine.run(["ask", "--sample", VIENNA], there)).stdout).toContain("藝術史博物館");
    expect(gemini.requests).toHaveLength(1);
  });
});

it.skipIf(!hasSharedData)(
  "gives Gemini a real forecast and a real page's sights, in one trace across processes",
  async () => {
    const spans = using(await startSpanReceiver());
    const nats = using(await startNats());
    const forecast = readShared("open-meteo/secondhand/forecast-nyc-current-hourly-daily.json");
    const pages = [{ title: "Oakland", html: readShared("wikivoyage/html/en-oakland-mwheading.html") }];
    const gemini = using(
      await startFakeGemini([
        { calls: [{ name: "get_weather", args: { city: "Oakland" } }] },
        { calls: [{ name: "get_attractions", args: { city: "Oakland", setting: "indoor" } }] },
        { text: "Go to the museum." },
      ]),
    );
    const machine = newMachine({
      NATS_URL: nats.url,
      TOOLBUS_JAEGER_URL: "http://localhost:16686",
      ...spans.variables,
      ...gemini.variables,
      ...using(await startFakeOpenMeteo({ forecast })).variables,
      ...using(await startFakeWikivoyage({ pages })).variables,
    });
    await Promise.all([machine.serve(["worker", "weather"]), machine.serve(["worker", "attractions"])]);
    const bridge = await machine.serve(["bridge"]);
    const { url } = await machine.serve(["orchestrator"], { TOOLBUS_MCP_URL: bridge.url });

    const { stdout, stderr } = await machine.run(
      ["ask", "--assistant", "travel", "--json", "What should I see in Oakland?"],
      {
        TOOLBUS_ORCHESTRATOR_URL: url,
      },
    );
    const { answer, traceId } = JSON.parse(stdout);
    expect(answer).toContain("Go to the museum.");
    expect(stderr).toContain(`http://localhost:16686/trace/${traceId}`);
    expect(gemini.refusals).toEqual([]);
    expect(JSON.stringify(gemini.requests[1])).toContain("-1.4");
    expect(JSON.stringify(gemini.requests[2])).toContain("Oakland Museum of California");

    const think = ["  think (orchestrator)", "    generate_content gemini-flash-latest (orchestrator)"];
    const act = (tool, worker) => [
      "  act (orchestrator)",
      `    execute_tool ${tool} (orchestrator)`,
      `      tools/call ${tool} (mcp-bridge)`,
      `        process toolbus.v1.main.${worker}.${tool} (${worker})`,
      `          GET (${worker})`,
      "  observe (orchestrator)",
    ];
    await expect
      .poll(() => spans.tree(traceId).filter((line, index, all) => !line.includes("GET") || line !== all[index - 1]))
      .toEqual([
        "invoke_agent travel (orchestrator)",
        ...think,
        ...act("get_weather", "weather-worker"),
        ...think,
        ...act("get_attractions", "attractions-worker"),
        ...think,
      ]);
    expect(JSON.stringify(spans.spans.map(({ attributes }) => attributes))).not.toContain("Oakland");
  },
);

it("gives each service its own name in a trace when all share one process, and flushes at exit", async () => {
  const spans = using(await startSpanReceiver());
  const machine = newMachine({ ...spans.variables, OTEL_BSP_SCHEDULE_DELAY: "600000" });
  const { traceId } = JSON.parse((await machine.run(["ask", "--sample", "--json", VIENNA])).stdout);
  expect(spans.tree(traceId).filter((line) => !line.startsWith(" "))).toEqual(["invoke_agent default (orchestrator)"]);
  expect(new Set(spans.spans.map(({ service }) => service))).toEqual(
    new Set(["orchestrator", "mcp-bridge", "weather-worker", "attractions-worker"]),
  );
});
