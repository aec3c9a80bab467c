import { startFakeOpenMeteo } from "@toolbus/places/fakes/open-meteo";
import { startFakeWikivoyage } from "@toolbus/places/fakes/wikivoyage";
import { startFakeServer } from "@toolbus/testkit";
import { describe, expect, it } from "vitest";
import { guidePage, newMachine, using, VIENNA } from "./fixtures.ts";
import { hasScript, onTerminal } from "./terminal.fixture.ts";

const RETURN = "Please request a return for order ORD002 because it is cracked";
const POLL = { timeout: 30_000 };

async function runJson(machine, args, variables) {
  const { code, stdout, stderr } = await machine.run([...args, "--json"], variables);
  expect(code, stderr).toBe(0);
  return { ...JSON.parse(stdout), stderr };
}

const results = ({ steps }) => steps.flatMap((step) => step.results ?? []);
const returns = async (machine) => (await machine.run(["orders", "returns"])).stdout;

/** Live workers, and a Wikivoyage that never answers its first request. */
async function slowGuide() {
  const pages = [
    { title: "Kyoto", html: guidePage("See", "Lantern Museum") },
    { title: "京都", lang: "zh", html: guidePage("景點", "燈籠博物館") },
  ];
  const places = [
    { name: "Vienna", latitude: 48.21, longitude: 16.37, country_code: "AT" },
    { name: "Kyoto", chineseName: "京都", latitude: 35.02, longitude: 135.75, country_code: "JP" },
  ];
  const wikivoyage = using(await startFakeWikivoyage({ pages }));
  const first = { arrived: false, aborted: false };
  const slow = using(
    await startFakeServer(async ({ url, headers }, response) => {
      if (!first.arrived) {
        first.arrived = true;
        return void response.on("close", () => (first.aborted = true));
      }
      const reply = await fetch(wikivoyage.url + url.pathname + url.search, {
        headers: { "user-agent": headers["user-agent"] },
      });
      return { body: await reply.text() };
    }),
  );
  const machine = newMachine({
    ...using(await startFakeOpenMeteo({ places })).variables,
    TOOLBUS_WIKIVOYAGE_URL: wikivoyage.variables.TOOLBUS_WIKIVOYAGE_URL.replace(wikivoyage.url, slow.url),
  });
  return { machine, first };
}

describe("with no stack running", () => {
  it("continues a thread in a later command", async () => {
    const machine = newMachine();
    const { threadId } = await runJson(machine, ["ask", "--sample", VIENNA]);
    const next = await runJson(machine, ["ask", "--sample", "--thread", threadId, "那明天呢"]);
    expect(results(next).map(({ name }) => name)).toEqual(["get_weather", "get_attractions"]);
    expect(next.steps[0].calls[0].arguments.city).toBe("維也納");
    expect(machine.leftovers()).toEqual([]);
  });

  it("records a return once a later command approves it, without --sample being repeated", async () => {
    const machine = newMachine();
    const asked = await runJson(machine, ["ask", "--sample", RETURN]);
    expect(asked).toMatchObject({
      status: "awaiting_approval",
      pending: [{ name: "request_return", arguments: { order_id: "ORD002" } }],
    });
    expect(asked.stderr).toContain(`toolbus approve ${asked.runId}`);
    expect(await returns(machine)).not.toContain("ORD002");

    const approved = await runJson(machine, ["approve", asked.runId]);
    expect(approved).toMatchObject({ status: "done", runId: asked.runId, traceId: asked.traceId, pending: [] });
    expect(results(approved).at(-1)).toMatchObject({ name: "request_return", isError: false });
    expect(await returns(machine)).toContain(results(approved).at(-1).data.return_id);

    const again = await machine.run(["approve", asked.runId]);
    expect(again).toMatchObject({ code: 1, stderr: expect.stringMatching(/approval/) });
    expect(machine.leftovers()).toEqual([]);
  });

  it("records nothing when the return is rejected, where keys are required too", async () => {
    const machine = newMachine();
    expect((await machine.run(["keys", "create", "shop"])).code).toBe(0);
    const { runId, pending } = await runJson(machine, ["ask", "--sample", RETURN]);
    const rejected = await runJson(machine, ["reject", runId, "--sample", "--call", pending[0].id]);
    expect(rejected.status).toBe("done");
    expect(results(rejected).at(-1)).toMatchObject({ name: "request_return", isError: true });
    expect(await returns(machine)).not.toContain("ORD002");
  });

  it("cancels on Ctrl-C, and leaves the thread free", async () => {
    const { machine, first } = await slowGuide();
    const asking = machine.spawn(["ask", "--json", "--thread", "trip", "What should I see in Vienna?"]);
    await expect.poll(() => first.arrived, POLL).toBe(true);
    expect(JSON.parse((await asking.stop("SIGINT")).stdout).status).toBe("cancelled");
    expect((await runJson(machine, ["ask", "--thread", "trip", "改去京都"])).answer).toContain("燈籠博物館");
  });

  it("says so when there is no such run", async () => {
    const { code, stderr } = await newMachine().run(["approve", "nonesuch"]);
    expect([code, stderr]).toEqual([1, expect.stringMatching(/^toolbus: .*run/i)]);
  });

  it("chats over piped lines, on one thread, and takes no line for an approval", async () => {
    const machine = newMachine();
    const chat = machine.spawn(["chat", "--sample", "--json"]);
    chat.child.stdin.end(`${VIENNA}\r\n\n改去京都\n${RETURN}\ny`);
    const { code, stdout } = await chat.exited;
    const answers = stdout
      .trimEnd()
      .split("\n")
      .map((line) => JSON.parse(line));
    expect(answers.map(({ status }) => status)).toEqual(["done", "done", "awaiting_approval", "done"]);
    expect(new Set(answers.map(({ threadId }) => threadId)).size).toBe(1);
    expect(answers[1].steps[3].calls).toMatchObject([{ name: "get_attractions", arguments: { city: "京都" } }]);
    expect(await returns(machine)).not.toContain("ORD002");
    expect(code).toBe(0);
  });
});

describe("beside a running stack", () => {
  it("says that the stack runs on sample data", async () => {
    const machine = newMachine();
    const { url } = await machine.up(["--sample"]);
    const { stderr } = await runJson(machine, ["ask", VIENNA], { TOOLBUS_ORCHESTRATOR_URL: url });
    expect(stderr).toContain("runs on sample data");
  });

  it("decides two returns one by one, in a sample run that the live stack cannot continue", async () => {
    const machine = newMachine();
    const there = { TOOLBUS_ORCHESTRATOR_URL: (await machine.up()).url };
    const { runId, pending } = await runJson(machine, ["ask", "--sample", "Return ORD002 and cancel ORD003"], there);
    const half = await runJson(machine, ["approve", runId, "--call", pending[0].id], there);
    expect(half).toMatchObject({ status: "awaiting_approval", pending: [pending[1]] });
    expect((await runJson(machine, ["reject", runId], there)).status).toBe("done");
    expect((await returns(machine)).match(/ORD\d+(?= \(example)/g)).toEqual(["ORD002"]);
  });

  it("Ctrl-C aborts the worker's fetch, and the next question on the thread is answered", async () => {
    const { machine, first } = await slowGuide();
    const there = { TOOLBUS_ORCHESTRATOR_URL: (await machine.up()).url };
    const asking = machine.spawn(["ask", "--json", "--thread", "trip", "What should I see in Vienna?"], there);
    await expect.poll(() => first.arrived, POLL).toBe(true);
    expect(JSON.parse((await asking.stop("SIGINT")).stdout).status).toBe("cancelled");
    await expect.poll(() => first.aborted, { timeout: 5000 }).toBe(true);

    const next = await runJson(machine, ["ask", "--thread", "trip", "改去京都"], there);
    expect(next.answer).toContain("燈籠博物館");
  });

  it("reattaches to an orchestrator that was killed and started again", async () => {
    const { machine, first } = await slowGuide();
    const { mcpUrl } = await machine.up();
    const orchestrator = await machine.serve(["orchestrator"], { TOOLBUS_MCP_URL: mcpUrl });
    const there = { TOOLBUS_ORCHESTRATOR_URL: orchestrator.url };
    const asking = machine.spawn(["ask", "--json", "What should I see in Kyoto?"], there);
    await expect.poll(() => first.arrived, POLL).toBe(true);
    await orchestrator.stop("SIGKILL");
    await asking.printed(/Reattaching/);
    const port = new URL(orchestrator.url).port;
    await machine.serve(["orchestrator"], { TOOLBUS_MCP_URL: mcpUrl, TOOLBUS_ORCHESTRATOR_PORT: port });

    const { answer, steps } = JSON.parse((await asking.exited).stdout);
    expect(answer).toContain("Lantern Museum");
    expect(steps.map(({ type }) => type).join(" ")).toMatch(/^(think act observe ){2,}think$/);
  });
});

describe.skipIf(!hasScript)("on a terminal", () => {
  it("ask shows the whole call and runs it on a yes", async () => {
    const machine = newMachine();
    const terminal = onTerminal(machine, ["ask", "--sample", RETURN]);
    await terminal.see("request_return {");
    await terminal.see('"order_id": "ORD002"');
    await terminal.see("Approve? [y/N]");
    terminal.type("y\r");
    expect(await terminal.exited).toBe(0);
    expect(await returns(machine)).toContain("ORD002");
  });

  it("chat outlives Ctrl-C during an answer and at a prompt, and leaves on Ctrl-D", async () => {
    const { machine, first } = await slowGuide();
    const terminal = onTerminal(machine, ["chat"]);
    await terminal.see("> ");
    terminal.type("What should I see in Vienna?\r");
    await expect.poll(() => first.arrived, POLL).toBe(true);
    terminal.type("\u0003");
    await terminal.see("Cancelled.");
    terminal.type(`${RETURN}\r`);
    await terminal.see("Approve? [y/N]");
    terminal.type("\u0003");
    await terminal.see("Cancelled.");
    terminal.type("What should I see in Kyoto?\r");
    await terminal.see("Lantern Museum");
    await terminal.see("summary");
    terminal.type("\u0004");
    expect(await terminal.exited).toBe(0);
  });
});
