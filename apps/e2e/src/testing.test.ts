import { existsSync, readdirSync } from "node:fs";
import { startStack } from "@toolbus/testing";
import { createMachine, startFakeServer } from "@toolbus/testkit";
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from "vitest";
import { DESK } from "./desk.fixture.ts";
import { newMachine, newStack, onMachine, using } from "./fixtures.ts";

const get = (id) => ({ call: "ticket_get", arguments: { id } });
const close = (id) => ({ call: "ticket_close", arguments: { id } });
const DONE = { answer: "Done." };

describe("a project's stack", () => {
  let machine, stack;
  beforeAll(async () => {
    machine = createMachine();
    for (const [name, content] of Object.entries(DESK)) machine.write(name, content);
    stack = await startStack(onMachine(machine));
  });
  afterAll(async () => {
    await stack?.close();
    await machine.close();
  });

  it("gives a tool's failure as a result, and rejects for an unknown tool or assistant", async () => {
    expect(await stack.call("ticket_get", { id: "T-1" })).toEqual({
      text: "T-1 is open.",
      content: [{ type: "text", text: "T-1 is open." }],
      isError: false,
    });
    expect(await stack.call("ticket_get", { id: 1 })).toMatchObject({
      isError: true,
      _meta: { "toolbus/error": { code: "invalid_arguments" } },
    });
    await expect(stack.call("teleport")).rejects.toThrow("teleport");
    await expect(stack.ask("Hi.", { assistant: "nobody", script: [DONE] })).rejects.toThrow("helpdesk, mute");
  });

  it("shows the test what the model was sent, and lets a turn depend on it", async () => {
    const echo = async ({ messages }) => ({ answer: messages.at(-1).text });
    const run = await stack.ask(" Both? ", { script: [{ calls: [get("A"), get("B")] }, echo] });
    expect(run).toMatchObject({ status: "done", answer: '{"result":"B is open."}', pending: [] });
    expect(run.calls.map(({ result }) => result)).toEqual(
      ["A", "B"].map((id) => ({ text: `${id} is open.`, isError: false })),
    );
    expect(run.requests[0].system).toContain("Help with tickets.");
    expect(run.requests[0].tools).toContainEqual({
      name: "ticket_get",
      parameters: { type: "object", properties: { id: { type: "string" } } },
    });
    expect(run.requests[1].messages.slice(0, 2)).toEqual([
      { role: "user", text: "Both?" },
      { role: "assistant", text: "", calls: ["A", "B"].map((id) => ({ name: "ticket_get", arguments: { id } })) },
    ]);
  });

  it("goes on after an image", async () => {
    const run = await stack.ask("Show it.", { script: [{ call: "ticket_photo" }, DONE] });
    expect(run.calls).toMatchObject([{ name: "ticket_photo", result: { isError: false } }]);
    expect(run.requests[1].messages.at(-1).images).toEqual([expect.stringMatching(/^data:image\/png/)]);
  });

  it.each([
    ["an extra turn", [get("A")], /asked for turn 2, but the script has 1\. .*A is open/],
    ["no script", undefined, /asked for turn 1, but the script has 0/],
    ["an unused turn", [DONE, get("A")], /used 1 of the script's 2 turns\. The next is .*ticket_get/],
    [
      "a tool that was not offered",
      [{ call: "env" }, DONE],
      /Turn 1 .* calls env, which the model was not offered.*ticket_get/,
    ],
    ["a misspelt turn", [{ call: "ticket_get", args: {} }], /Turn 1 of the script must be .*"args"/],
    ["an empty answer", [{ answer: " " }], /Turn 1 of the script must be/],
    ["a turn that throws", [() => Promise.reject(new Error("Not what I expected."))], /^Not what I expected\.$/],
  ])("objects to %s", async (_, script, message) => {
    await expect(stack.ask("Go.", { script })).rejects.toThrow(message);
  });

  it("keeps each run to its own script, even with the same question and beside a paused one", async () => {
    const paused = await stack.ask("Go.", { script: [close("P"), { answer: "P" }] });
    const ids = ["A", "B", "C", "D", "E", "F"];
    const runs = await Promise.all(ids.map((id) => stack.ask("Go.", { script: [get(id), { answer: id }] })));
    runs.push(await paused.approve());
    expect(runs.map(({ calls, answer }) => calls[0].arguments.id + answer)).toEqual([...ids, "P"].map((id) => id + id));
  });

  it("decides calls one by one, and objects to the script only as the run goes on", async () => {
    const paused = await stack.ask("Close.", { script: [{ calls: [close("A"), close("B")] }, DONE] });
    const half = await paused.approve(paused.pending[0].id);
    expect(half).toMatchObject({
      status: "awaiting_approval",
      pending: [{ name: "ticket_close", arguments: { id: "B" } }],
    });
    const run = await half.reject();
    expect(run.calls.map(({ result }) => result.code ?? result.text)).toEqual(["Closed A.", "rejected"]);
    expect(paused.calls.map(({ result }) => result)).toEqual([undefined, undefined]);
    await expect(run.approve()).rejects.toThrow("nothing to approve: the run is done");

    const short = await stack.ask("Close.", { script: [close("A")] });
    await expect(short.approve()).rejects.toThrow("asked for turn 2");
  });

  it("gives every span of a run across a pause, those of a slow worker behind another included", async () => {
    const paused = await stack.ask("Go.", { script: [close("A"), { call: "ticket_owner" }, DONE] });
    const think = ["think (orchestrator)", "  generate_content scripted (orchestrator)"];
    const under = (lines) => lines.map((line) => `  ${line}`);
    const act = (tool, ...more) => [
      "act (orchestrator)",
      `  execute_tool ${tool} (orchestrator)`,
      `    tools/call ${tool} (mcp-bridge)`,
      `      process toolbus.v1.main.desk.${tool} (desk)`,
      ...more,
      "observe (orchestrator)",
    ];
    const agent = (...lines) => ["invoke_agent helpdesk (orchestrator)", ...under(lines)];
    const first = [...think, "act (orchestrator)"];
    expect((await paused.tree()).split("\n")).toEqual(agent(...first));

    const nested = "        process toolbus.v1.main.staff.staff_find (staff)";
    const resumed = agent(...act("ticket_close"), ...think, ...act("ticket_owner", nested), ...think);
    const run = await paused.approve();
    expect((await run.tree()).split("\n")).toEqual(agent(...first, "await_approval (orchestrator)", ...resumed));
  });

  it("links a failed span to its parent", async () => {
    const spans = await (await stack.ask("Go.", { script: [{ call: "ticket_break" }, DONE] })).spans();
    expect(spans.find(({ service }) => service === "desk")).toMatchObject({
      failed: true,
      attributes: { "error.type": "tool_failed" },
      parent: { name: "tools/call ticket_break", parent: { name: "execute_tool ticket_break" } },
    });
    expect(spans.filter(({ parent }) => !parent)).toMatchObject([{ name: "invoke_agent helpdesk", failed: false }]);
  });
});

it("gives the workers the project's secrets, but is led nowhere by the environment or .env", async () => {
  const real = using(await startFakeServer(() => ({ status: 500 })));
  vi.stubEnv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", real.url);
  vi.stubEnv("GOOGLE_API_KEY", "paid-key");
  vi.stubEnv("FROM_SHELL", "shell");
  onTestFinished(() => void vi.unstubAllEnvs());
  const machine = newMachine();
  for (const [name, content] of Object.entries(DESK)) machine.write(name, content);
  const saved = [
    `NATS_URL=${real.url.replace("http", "nats")}`,
    `OPENAI_BASE_URL=${real.url}`,
    "export OPENAI_API_KEY=paid-key",
    "TOOLBUS_DATA_DIR=./kept",
    "OTEL_TRACES_SAMPLER=always_off",
    "OTEL_EXPORTER_OTLP_COMPRESSION=gzip",
    "OTEL_EXPORTER_OTLP_HEADERS=authorization=paid-key",
    "FROM_FILE=file\nREPLACED=file\nEMPTIED=paid-key",
  ];
  machine.write(".env", Buffer.from(`\uFEFF${saved.join("\n")}`, "utf16le"));

  const stack = using(await startStack(onMachine(machine, { REPLACED: "test", EMPTIED: "" })));
  const { structuredContent: seen } = await stack.call("env");
  expect(seen).toMatchObject({ FROM_SHELL: "shell", FROM_FILE: "file", REPLACED: "test" });
  expect(JSON.stringify(seen)).not.toContain("paid-key");
  expect(await (await stack.ask("Go.", { script: [get("A"), DONE] })).tree()).toContain("(desk)");
  expect(real.requests).toEqual([]);
  expect(readdirSync(machine.folder).sort()).toEqual([".env", ...Object.keys(DESK)].sort());
});

it("closes a stack whose tool never returns, and leaves neither that process nor data", async () => {
  const pid =
    'export default [{ name: "pid", handler: () => String(process.pid) }].concat((await import("./tools.mjs")).default);';
  const stack = await newStack({ ...DESK, "tools.mjs": DESK["desk.mjs"], "desk.mjs": pid });
  const worker = Number((await stack.call("pid")).text);
  const data = (await stack.call("env")).structuredContent.TOOLBUS_DATA_DIR;
  expect(existsSync(data)).toBe(true);
  const hanging = stack.call("hang").catch(() => undefined);
  await expect.poll(stack.output).toContain("Hanging.");
  await Promise.all([stack.close(), hanging]);
  expect(existsSync(data)).toBe(false);
  await expect
    .poll(() =>
      Promise.resolve()
        .then(() => process.kill(worker, 0))
        .catch(({ code }) => code),
    )
    .toBe("ESRCH");
  await expect(stack.call("pid")).rejects.toThrow("The stack is closed.");
});

it("runs the examples without a toolbus.yaml, on the model that env names", async () => {
  const stack = await newStack({}, { TOOLBUS_MODEL: "rules" });
  const run = await stack.ask("Where is order ORD001?");
  expect(run.calls).toMatchObject([{ name: "lookup_order", result: { structuredContent: { example: true } } }]);
  expect(await run.tree()).toContain("(orders-worker)");
  await expect(stack.ask("Go.", { script: [DONE] })).rejects.toThrow("env sets TOOLBUS_MODEL");
});

it("says why a stack did not start", async () => {
  await expect(newStack({ "toolbus.yaml": "workers:\n  desk: { modul: ./desk.mjs }" })).rejects.toThrow(
    /did not start\.\ntoolbus: [^]*toolbus\.yaml:2/,
  );
  await expect(newStack({ ...DESK, "desk.mjs": 'throw new Error("No database.");' })).rejects.toThrow("No database.");
  await expect(startStack({ ...onMachine(newMachine()), timeoutMs: 1 })).rejects.toThrow(
    "Waited 1 ms for Toolbus to start",
  );
  await expect(startStack({ project: "/no/such/project" })).rejects.toThrow("/no/such/project is no folder");
  await expect(startStack({ nats: "docker" })).rejects.toThrow('nats must be "private" or "testcontainers"');
});
