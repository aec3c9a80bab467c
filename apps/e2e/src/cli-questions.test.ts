import { createMachine, startNats } from "@toolbus/testkit";
import { startFakeGemini } from "@toolbus/testkit/fakes/gemini";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { accepted, ASKING_TOOLS, BOOKING, callNamedTools } from "./asking.fixture.ts";
import { hasScript, onTerminal } from "./terminal.fixture.ts";

const LEAST = { name: "Ann", guests: 3, menu: "v" };

let nats, gemini, machine;

beforeAll(async () => {
  [nats, gemini] = await Promise.all([startNats(), startFakeGemini(callNamedTools)]);
  machine = createMachine({ ...gemini.variables, NATS_URL: nats.url, TZ: "Asia/Taipei" });
  await machine.serve(["worker", machine.write("asking.mjs", ASKING_TOOLS)]);
  machine.variables.TOOLBUS_ORCHESTRATOR_URL = (await machine.up()).url;
});
afterAll(async () => {
  await machine?.close();
  await Promise.all([nats?.close(), gemini?.close()]);
});

async function runJson(...args) {
  const { code, stdout, stderr } = await machine.run([...args, "--json"]);
  expect(code, stderr).toBe(0);
  return { ...JSON.parse(stdout), stderr };
}

/** What each tool was told, by its name. */
const repliesIn = ({ steps }) =>
  Object.fromEntries(steps.flatMap((step) => step.results ?? []).map(({ name, text }) => [name, JSON.parse(text)]));

describe("with no terminal", () => {
  it("ask shows the question and the command, and answer continues the run", async () => {
    const { status, runId, pending, stderr } = await runJson("ask", "book");
    expect([status, pending]).toMatchObject(["awaiting_approval", [{ name: "book", question: BOOKING }]]);
    expect(stderr).toContain("question book asks: Who is coming?\n         <b>Not bold</b>");
    expect(stderr).toContain('field    "guests": whole number; 1 to 8; required; default 2. Guests\n');
    expect(stderr).toContain('field    "menu": one of "m" (Meat), "v" (Vegetarian); required. Menu\n');
    const named = `${runId} --call ${pending[0].id}`;
    expect(stderr).toContain(`  toolbus answer ${named} '{"FIELD":VALUE}'\n  toolbus reject ${named}\n`);
    expect(stderr).not.toContain("toolbus approve");

    const wrong = await machine.run(["answer", runId, JSON.stringify({ ...LEAST, guests: 9 })]);
    expect(wrong).toMatchObject({ code: 1, stderr: expect.stringContaining("guests") });
    const bare = await machine.run(["answer", runId]);
    expect(bare).toMatchObject({ code: 1, stderr: expect.stringContaining("give the answer as a JSON object") });

    const done = await runJson("answer", runId, JSON.stringify(LEAST));
    expect([done.status, done.answer]).toEqual(["done", "All done."]);
    expect(repliesIn(done)).toMatchObject({ book: [accepted(LEAST)] });
    expect((await machine.run(["answer", runId, "{}"])).stderr).toContain("awaits no answer. Its status is done.");
  });

  it("a call that asks again waits again, and reject declines", async () => {
    const { runId, pending } = await runJson("ask", "twice");
    const command = ["answer", runId, "--call", pending[0].id, '{"code":"1"}'];
    const second = await runJson(...command);
    expect(await machine.run(command)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(second.pending[0].id),
    });
    expect(second.pending).toMatchObject([{ question: { message: "The second code?" } }]);
    expect(repliesIn(await runJson("reject", runId))).toEqual({
      twice: [accepted({ code: "1" }), { action: "decline" }],
    });
  });

  it("two calls that ask are answered one by one", async () => {
    const { runId, pending } = await runJson("ask", "sure", "book");
    const [sure, book] = ["sure", "book"].map((tool) => pending.find(({ name }) => name === tool).id);
    expect(await machine.run(["answer", runId, "{}"])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(sure),
    });
    const rest = await runJson("answer", runId, JSON.stringify(LEAST), "--call", book);
    expect(rest.pending).toMatchObject([{ id: sure }]);
    expect(rest.stderr).toContain(`toolbus answer ${runId} --call ${sure} '{}'`);
    expect(await machine.run(["approve", runId])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("toolbus answer"),
    });
    expect(rest.stderr).not.toContain("\u001b");
    expect(repliesIn(await runJson("answer", runId, "{}"))).toMatchObject({
      sure: [accepted({})],
      book: [accepted(LEAST)],
    });
  });

  it("a write is approved, and then asks", async () => {
    const { runId } = await runJson("ask", "pay");
    expect((await machine.run(["answer", runId, "{}"])).stderr).toContain("asks no question");
    expect((await runJson("approve", runId)).stderr).toContain("pay asks: The bank's code?");
    expect(repliesIn(await runJson("answer", runId, '{"code":"7"}'))).toEqual({ pay: [accepted({ code: "7" })] });
  });

  it("call takes no question", async () => {
    const refused = await machine.run(["call", "sure"]);
    expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining("does not take such questions") });
  });

  it("call keeps every digit of an id", async () => {
    const json = '{"id":7300000000000000123}';
    expect(await machine.run(["call", "echo", json])).toMatchObject({ code: 0, stdout: `${json}\n` });
  });
});

describe.skipIf(!hasScript)("on a terminal", () => {
  /** Types each line once its cue, and then a prompt, has been shown. */
  async function reply(terminal, ...steps) {
    for (const [cue, line] of steps) {
      await terminal.see(cue);
      await terminal.see("> ");
      terminal.type(`${line}\r`);
    }
  }

  it("call prompts for every kind of field, and again after a wrong value", async () => {
    const terminal = onTerminal(machine, ["call", "book"]);
    await reply(
      terminal,
      ["As on your passport.", "A"],
      ["Enter 2 or more characters.", "安娜"],
      ["Email", "ann@example.com"],
      ["site", ""],
      ["Day", "2030-02-30"],
      ["Enter a date", "2030-02-28"],
      ["Arrival", "2030-02-28 19:30"],
      ["Guests", ""],
      ["Budget", "99.5"],
      ["Sit outside", "n"],
      ["2. Vegetarian", "2"],
      ["Room", "/clear"],
      ["This is required.", "hall"],
      ["3. Music", "1,2,3"],
      ["Choose at most 2.", "music, 2"],
    );
    await terminal.see('[{"action"');
    expect(JSON.parse(`[{"action"${await terminal.see("\r\n")}`)).toEqual([
      accepted({
        name: "安娜",
        email: "ann@example.com",
        day: "2030-02-28",
        arrival: "2030-02-28T19:30:00+08:00",
        guests: 2,
        budget: 99.5,
        outside: false,
        menu: "v",
        room: "a",
        extras: ["f", "m"],
      }),
    ]);
    expect(await terminal.exited).toBe(0);
  });

  it("call tells the tool of a decline and of Ctrl-D", async () => {
    const terminal = onTerminal(machine, ["call", "twice"]);
    await reply(terminal, ["The first code?", "/decline"]);
    await terminal.see("The second code?");
    await terminal.see("> ");
    terminal.type("\u0004");
    await terminal.see('[{"action":"decline"},{"action":"cancel"}]');
    expect(await terminal.exited).toBe(0);
  });

  it("call puts questions that come together one after another, and ends on Ctrl-C", async () => {
    const terminal = onTerminal(machine, ["call", "both"]);
    await reply(terminal, ["Left?", "1"], ["Right?", "2"]);
    await terminal.see(JSON.stringify([accepted({ code: "1" }), accepted({ code: "2" })]));
    expect(await terminal.exited).toBe(0);

    const stopped = onTerminal(machine, ["call", "both"]);
    await stopped.see("> ");
    stopped.type("\u0003");
    expect(await stopped.see("toolbus: ")).not.toContain("Right?");
    await stopped.see("cancelled");
    expect(await stopped.exited).toBe(1);
  });

  it("ask takes the approval of a write, and then its question", async () => {
    const terminal = onTerminal(machine, ["ask", "pay"]);
    await terminal.see("Approve? [y/N]");
    terminal.type("y\r");
    await reply(terminal, ["pay asks: The bank's code?", "42"]);
    await terminal.see(JSON.stringify([accepted({ code: "42" })]));
    await terminal.see("All done.");
    expect(await terminal.exited).toBe(0);
  });

  it("Ctrl-D leaves the run waiting, and answer prompts for it", async () => {
    const first = onTerminal(machine, ["ask", "twice"]);
    await first.see("> ");
    first.type("\u0004");
    await first.see("toolbus answer ");
    const runId = await first.see(" ");
    expect(await first.exited).toBe(0);

    const second = onTerminal(machine, ["answer", runId]);
    await reply(second, ["The first code?", "1"], ["The second code?", "/decline"]);
    await second.see(JSON.stringify([accepted({ code: "1" }), { action: "decline" }]));
    expect(await second.exited).toBe(0);
  });

  it("a reply to a question that was answered elsewhere does not answer the next", async () => {
    const { runId } = await runJson("ask", "twice");
    const terminal = onTerminal(machine, ["answer", runId]);
    await terminal.see("The first code?");
    await runJson("answer", runId, '{"code":"elsewhere"}');
    await reply(terminal, ["Code", "late"]);
    await terminal.see("settled elsewhere");
    await reply(terminal, ["The second code?", "2"]);
    await terminal.see(JSON.stringify([accepted({ code: "elsewhere" }), accepted({ code: "2" })]));
    expect(await terminal.exited).toBe(0);
  });

  it("chat takes pasted answers for the form alone, and outlives Ctrl-C at a field", async () => {
    const terminal = onTerminal(machine, ["chat"]);
    await reply(terminal, ["leaves.", "book"], ["passport.", "Ann\r\r\r\r\r\r\r\r1\r\r\rtwice"]);
    expect(await terminal.see("All done.")).toContain('"name":"Ann"');
    await reply(terminal, ["summary", "book"]);
    expect(await terminal.see("passport.")).not.toContain("twice");
    terminal.type("\u0003");
    await reply(terminal, ["Cancelled.", "sure"]);
    expect(await terminal.see("Accept? [y/N]")).not.toContain("\u001b[2J");
    terminal.type("y\r");
    await terminal.see(JSON.stringify([accepted({})]));
    await terminal.see("summary");
    terminal.type("\u0004");
    expect(await terminal.exited).toBe(0);
  });
});
