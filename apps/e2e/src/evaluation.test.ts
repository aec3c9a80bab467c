import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { inspect, startNats } from "@toolbus/testkit";
import { holdReply, startFakeGemini } from "@toolbus/testkit/fakes/gemini";
import { expect, it } from "vitest";
import { newMachine, using, VIENNA } from "./fixtures.ts";

/** With this, a command that joined a bus would fail. */
const NO_NATS = { NATS_URL: "nats://127.0.0.1:9" };
const REFUSAL = { error: { code: 401, message: "Unauthorized." } };

const ask = async (machine, args, variables?) =>
  JSON.parse((await machine.run(["ask", "--json", ...args], variables)).stdout).runId;

async function exported(machine, id, variables?) {
  const { code, stdout, stderr } = await machine.run(["runs", "export", id], variables);
  expect(code, stderr).toBe(0);
  return JSON.parse(stdout);
}

const save = (machine, name, given) => machine.write(name, JSON.stringify(given)) && name;

it("passes the examples' exported runs with no key and no stack, and shows a changed call or figure", async () => {
  const machine = newMachine();
  const stack = await machine.up(["--sample"]);
  const at = { TOOLBUS_ORCHESTRATOR_URL: stack.url };
  const questions = [
    "What should I see in Vienna tomorrow?",
    VIENNA,
    "Can I return order ORD002?",
    "ORD001 可以退货吗？",
  ];
  const cases = await Promise.all(questions.map(async (each) => exported(machine, await ask(machine, [each], at), at)));
  await stack.stop();
  expect(cases.map(({ calls }) => calls.length)).toEqual([2, 2, 1, 1]);
  const files = cases.map((given, index) => save(machine, `${index}.json`, given));
  const elsewhere = { ...NO_NATS, TZ: "Pacific/Kiritimati", TOOLBUS_SHOP_TIMEZONE: "Pacific/Pago_Pago" };
  expect(await machine.run(["eval", ...files], elsewhere)).toMatchObject({
    code: 0,
    stdout: `${files.map((file) => `PASS   ${file}\n`).join("")}\n4 passed, 0 failed, 0 errors\n`,
  });

  const [travel, , , support] = cases;
  travel.calls[0].arguments.city = "Paris";
  support.answer = support.answer.replace("7 天", "30 天");
  const { code, stdout } = await machine.run([
    "eval",
    save(machine, "a.json", travel),
    save(machine, "b.json", support),
  ]);
  expect(code).toBe(1);
  expect(stdout).toMatch(
    /^FAIL +a\.json\n +Different call: get_weather \(calls\[0\]\)\n +city: expected "Paris", got "Vienna"\n +The model/,
  );
  expect(stdout).toMatch(/FAIL +b\.json\n +Figures in the answer: expected 30 天, got 7 天\n/);
});

it("gives the rules model the case's day, in the case's time zone", async () => {
  const machine = newMachine(NO_NATS);
  const given = {
    version: 1,
    at: "2020-02-29T20:00:00Z",
    timeZone: "America/New_York",
    messages: [{ role: "user", content: "Order ORD009 arrived yesterday. Can I return it?" }],
    calls: [
      {
        name: "check_return",
        arguments: { order_id: "ORD009", language: "en", delivered_on: "2020-02-28" },
        result: { text: "Yes." },
      },
    ],
    assistant: { name: "support" },
    tools: [{ name: "check_return" }],
  };
  const files = [save(machine, "a.json", given), save(machine, "b.json", { ...given, timeZone: "Asia/Taipei" })];
  expect((await machine.run(["eval", ...files])).stdout).toMatch(
    /^PASS +a\.json.*delivered_on: expected "2020-02-28", got "2020-02-29"/s,
  );
});

const DESK = `export default [{
  name: "close",
  inputSchema: { type: "object" },
  handler: () => "Closed \\u001b[2J\\u009b2J for 39 CNY.",
}];`;
const project = (prompt) => `
workers:
  desk: { module: ./desk.mjs }
  notes: { command: node, args: [--version], env: { TOKEN: "\${DESK_TOKEN}" } }
assistants:
  - { name: desk, prompt: ${prompt}, approval: { close: never } }`;
const closing = (note) => [{ calls: [{ name: "close", args: { id: 7, note } }] }, { text: "You get 39 CNY." }];

it("takes a project's run to a test of its prompt, with a pass rate and a report", async () => {
  const gemini = using(await startFakeGemini(closing("As asked.")));
  const machine = newMachine();
  machine.write("desk.mjs", DESK);
  machine.write("toolbus.yaml", project("Be kind.").replace(/ {2}notes.*\n/, ""));
  const id = await ask(machine, ["Close \u001b]0;title\u0007ticket\u202e 7"], {
    ...gemini.variables,
    TZ: "Asia/Tokyo",
  });

  // From here on no worker could start, and the model has no key.
  machine.write("desk.mjs", "throw new Error('A worker was started.');");
  machine.write("toolbus.yaml", project("Be curt."));
  const keyless = { TOOLBUS_MODEL: "google:gemini-x" };
  const outputs = await Promise.all(
    [["list"], ["show", id], ["show", id, "--json"], ["export", id]].map((args) =>
      machine.run(["runs", ...args], keyless),
    ),
  );
  const [list, show, json, file] = outputs.map(({ stdout }) => stdout);
  expect(list).toMatch(new RegExp(`^RUN .*\\n${id} .* done +desk +Close ticket 7\\n$`));
  expect(show).toMatch(
    /question Close ticket 7\n.*act +close \{"id":7.*observe +close: Closed.*\n\nYou get 39 CNY\.\n$/s,
  );
  expect(JSON.parse(json).steps[2].results[0].text).toContain("\u009b");
  expect(list + show + json + file).not.toMatch(/(?!\n)[\p{Cc}\p{Cf}]/u);
  const given = { ...JSON.parse(file), at: "2020-02-29T20:00:00Z" };
  expect(given).toMatchObject({ assistant: { prompt: "Be kind." }, tools: [{ name: "close" }] });
  given.calls[0].ignore = ["note"];
  save(machine, "case.json", given);

  const unset = await machine.run(["eval", "case.json"], NO_NATS);
  expect([unset.code, unset.stdout]).toEqual([
    1,
    expect.stringMatching(/^ERROR +case\.json\n +No language model is set.*\n\n0 passed/),
  ]);

  const evaluate = (script, ...args) => {
    gemini.script.push(...script);
    return machine.run(["eval", ...args], { ...gemini.variables, ...NO_NATS, TZ: "America/Lima" });
  };
  const flaky = [...closing("Done."), { text: "No." }, ...closing("Fine.")];
  const strict = await evaluate(flaky, "case.json", "--repeat", "3");
  expect(strict.code).toBe(1);
  expect(strict.stdout).toMatch(
    /^FAIL +case\.json +2\/3 passed \(66%\)\n +1× Missing call: close.*case's in: prompt\./s,
  );
  expect(gemini.requests.at(-1).systemInstruction.parts[0].text).toMatch(
    /^Be curt\..*Sunday 2020-03-01.* 05:00, in Asia\/Tokyo/s,
  );
  expect((await evaluate(flaky, "case.json", "--repeat", "3", "--min-pass", "66")).code).toBe(0);

  save(machine, "same.json", given);
  machine.write("bad.json", '{ "version": 1,\n "calls": 5 }');
  const script = [REFUSAL, ...["a", "b", "c"].flatMap(closing)];
  const mixed = await evaluate(
    script,
    ..."bad.json case.json same.json --repeat 2 --min-pass 50 --junit out/r.xml".split(" "),
  );
  expect(mixed.code).toBe(1);
  expect(mixed.stdout).toMatch(
    /bad\.json:2: calls must be a list.*ERROR +case\.json.*Gemini refused.*PASS +same\.json/s,
  );
  expect(readFileSync(join(machine.folder, "out/r.xml"), "utf8")).toContain('tests="3" failures="0" errors="2"');
});

it("shows a key only its own runs, and a limited key neither the prompt nor other tools", async () => {
  const machine = newMachine();
  const create = async (...args) => (await machine.run(["keys", "create", ...args])).stdout.trim();
  const { url } = await machine.up(["--sample"]);
  const [staff, customer, narrow] = [
    await create("staff"),
    await create("customer", "--customer", "C1"),
    await create("narrow", "--tools", "lookup_order"),
  ].map((key) => ({ TOOLBUS_ORCHESTRATOR_URL: url, TOOLBUS_API_KEY: key }));
  const runOf = (key) => ask(machine, ["--assistant", "support", "Where is order ORD001?"], key);
  const ids = await Promise.all([staff, customer, narrow, staff].map(runOf));
  const [whole, ...limited] = await Promise.all(
    [staff, customer, narrow].map((key, at) => exported(machine, ids[at], key)),
  );
  expect(whole.assistant.prompt).toContain("customer service");
  for (const given of limited) {
    expect([given.assistant, given.notes]).toEqual([{ name: "support" }, [expect.stringContaining("key has limits")]]);
  }
  expect(JSON.stringify(limited[1].tools)).not.toContain('"request_return"');
  expect((await machine.run(["eval", save(machine, "a.json", limited[1])])).code).toBe(0);

  const foreign = await machine.run(["runs", "export", ids[0]], customer);
  expect(foreign).toMatchObject({ code: 1, stdout: "", stderr: expect.stringContaining("no such run") });
  const cut = await machine.run(["runs", "list", "--limit", "1", "--json"], staff);
  expect([JSON.parse(cut.stdout).length, cut.stderr]).toEqual([1, expect.stringContaining("Raise --limit")]);
  const all = await machine.run(["runs", "list", "--json"], narrow);
  expect([JSON.parse(all.stdout).map(({ id }) => id), all.stderr]).toEqual([[ids[2]], ""]);
});

it("leaves a stopped stack's run in its queue, and starts the workers only for definitions that are not stored", async () => {
  const held = holdReply({ text: "Too late." });
  const gemini = using(await startFakeGemini([{ text: "Hello." }, held.turn]));
  const nats = using(await startNats());
  const jetStream = using(await inspect(nats));
  const machine = newMachine({ NATS_URL: nats.url });
  const stack = await machine.up(["--sample"], gemini.variables);
  const at = { TOOLBUS_ORCHESTRATOR_URL: stack.url };
  const id = await ask(machine, ["Hi"], at);
  machine.spawn(["ask", "Hi again"], at);
  await held.arrived;
  await stack.stop("SIGKILL");
  const queue = "toolbus-run-queue";
  for await (const { name } of jetStream.manager.consumers.list(queue))
    await jetStream.manager.consumers.delete(queue, name);

  await jetStream.manager.streams.purge("KV_toolbus-run-setups");
  const given = await exported(machine, id);
  expect(given).toMatchObject({ source: { live: true }, answer: "Hello." });
  expect(given.tools.map(({ name }) => name)).toContain("get_weather");
  expect((await machine.run(["runs", "list", "--status", "running"])).stdout).toContain("Hi again");
  expect((await jetStream.manager.streams.info(queue)).state).toMatchObject({ messages: 1, consumer_count: 0 });
  expect((await machine.run(["runs", "list"], at)).stderr).toContain("Cannot reach the orchestrator");
});

it("exits 2 on wrong usage", async () => {
  const machine = newMachine(NO_NATS);
  const usages = [
    "eval",
    "eval a --repeat 0",
    "eval a --min-pass 0.8",
    "eval --junit a.json b.json",
    "runs list --status x",
  ];
  const outcomes = await Promise.all(usages.map((usage) => machine.run(usage.split(" "))));
  expect(outcomes.map(({ code }) => code)).toEqual(usages.map(() => 2));
  expect(existsSync(join(machine.folder, "a.json"))).toBe(false);
});
