import { startFakeOpenMeteo } from "@toolbus/places/fakes/open-meteo";
import { startFakeWikivoyage } from "@toolbus/places/fakes/wikivoyage";
import { startNats, startSpanReceiver } from "@toolbus/testkit";
import { startFakeGemini } from "@toolbus/testkit/fakes/gemini";
import { startFakeOpenAi } from "@toolbus/testkit/fakes/openai";
import { expect, it } from "vitest";
import { guidePage, newMachine, using } from "./fixtures.ts";

const statuses = (stdout) =>
  Object.fromEntries(
    stdout
      .trim()
      .split("\n")
      .map((line) => [line.slice(6, 20).trim(), line.slice(0, 5).trim()]),
  );

it("passes when every service answers and parses, and no cached copy hides a later outage", async () => {
  const pages = [
    { title: "Vienna", html: guidePage("See", "Clock Museum") },
    { lang: "zh", title: "維也納", html: guidePage("景點", "鐘錶博物館") },
  ];
  const wikivoyage = using(await startFakeWikivoyage({ pages }));
  const machine = newMachine({
    TOOLBUS_CONTACT: "ops@example.com",
    ...wikivoyage.variables,
    ...using(await startFakeOpenMeteo()).variables,
    ...using(await startFakeGemini([{ text: "OK" }, { text: "OK" }])).variables,
    ...using(await startSpanReceiver()).variables,
  });
  await machine.up();
  const healthy = await machine.run(["doctor"]);
  expect(healthy.stdout.split("\n").filter((line) => line && !line.startsWith("ok"))).toEqual([]);
  expect(healthy.code).toBe(0);

  await wikivoyage.close();
  const { code, stdout } = await machine.run(["doctor"]);
  expect(statuses(stdout)).toMatchObject({
    Geocoder: "ok",
    "Open-Meteo": "ok",
    "Wikivoyage en": "FAIL",
    "Wikivoyage zh": "FAIL",
  });
  expect(code).toBe(1);
});

it("without a contact, reads two large guides within Wikimedia's limit, and says that they are partial", async () => {
  const guide = (lang, title, heading) => {
    const wards = Array.from({ length: 23 }, (_, index) => `${title}/${index}`);
    return [
      { lang, title, html: wards.map((ward) => `<a href="/wiki/${ward}">${ward}</a>`).join(" ") },
      ...wards.map((ward, index) => ({ lang, title: ward, html: guidePage(heading, `Museum ${index}`) })),
    ];
  };
  const pages = [...guide("en", "Vienna", "See"), ...guide("zh", "維也納", "景點")];
  const wikivoyage = using(await startFakeWikivoyage({ pages }));
  const { stdout } = await newMachine({
    ...using(await startFakeOpenMeteo()).variables,
    ...wikivoyage.variables,
    TOOLBUS_CONTACT: "",
    TOOLBUS_WIKIVOYAGE_RATE: "",
  }).run(["doctor"]);
  expect(stdout.match(/^ok +Wikivoyage .* read from part of /gm)).toHaveLength(2);
  expect(stdout).toMatch(/^note +Contact +Set TOOLBUS_CONTACT/m);
  expect(wikivoyage.requests.length).toBeLessThanOrEqual(10);
});

it("names the fix for each thing that is broken", async () => {
  const nats = using(await startNats());
  await nats.stop();
  const variables = { NATS_URL: nats.url, GOOGLE_API_KEY: "key", OTEL_EXPORTER_OTLP_ENDPOINT: "http://127.0.0.1:9" };
  const { code, stdout } = await newMachine(variables).run(["doctor"]);
  for (const fix of [
    "NATS_URL",
    "TOOLBUS_GEMINI_URL",
    "OTEL_EXPORTER_OTLP_ENDPOINT",
    "TOOLBUS_GEOCODING_URL",
    "TOOLBUS_WIKIVOYAGE_URL",
  ]) {
    expect(stdout).toMatch(new RegExp(`^FAIL .*${fix}`, "m"));
  }
  expect(code).toBe(1);
});

const modelLine = ({ stdout }) => stdout.split("\n").find((line) => line.slice(6).startsWith("Model"));
const OK = { deltas: [{ content: "OK" }] };

it("sends the tools that a question would, and so fails where it would", async () => {
  const llama = using(await startFakeOpenAi([OK], { dialect: "llama.cpp" }));
  const passed = await newMachine({ ...llama.variables, TOOLBUS_SAMPLE: "1" }).run(["doctor"]);
  expect(modelLine(passed)).toMatch(/^ok .*openai:fake answers, offered 11 tools/);
  expect(llama.requests.map(({ tools }) => tools.length)).toEqual([11]);

  const vllm = using(await startFakeOpenAi([OK], { dialect: "vllm-without-parser" }));
  const failed = await newMachine({ ...vllm.variables, TOOLBUS_SAMPLE: "1" }).run(["doctor"]);
  expect([failed.code, modelLine(failed)]).toEqual([1, expect.stringMatching(/^FAIL .*--tool-call-parser/)]);
});

it("says that a key set after the stack started needs a restart", async () => {
  const machine = newMachine({ TOOLBUS_SAMPLE: "1" });
  await machine.up();
  expect(modelLine(await machine.run(["doctor"], { GOOGLE_API_KEY: "new" }))).toMatch(/orchestrator's rules.*Restart/);
});

it("reports the running orchestrator's model where it has no model settings itself", async () => {
  const ollama = using(
    await startFakeOpenAi([OK, { http: { status: 401, body: {} } }], { dialect: "ollama", window: 4096 }),
  );
  const shared = { NATS_URL: using(await startNats()).url, TOOLBUS_SAMPLE: "1" };
  await newMachine({ ...shared, ...ollama.variables }).up();
  const bridge = newMachine(shared);
  expect(modelLine(await bridge.run(["doctor"]))).toMatch(
    /^note .*orchestrator's openai:fake answers, offered 11 tools.*4096 tokens.*OLLAMA_CONTEXT_LENGTH/,
  );
  expect(modelLine(await bridge.run(["doctor"]))).toMatch(/^FAIL .*openai:fake.*OPENAI_API_KEY/);
});
