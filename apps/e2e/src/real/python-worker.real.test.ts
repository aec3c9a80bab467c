import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { installPython, startFakeServer, startNats } from "@toolbus/testkit";
import { startFakeGemini } from "@toolbus/testkit/fakes/gemini";
import { connect } from "nats";
import { beforeEach, describe, expect, it, onTestFinished } from "vitest";
import { connectClient, newMachine, using } from "../fixtures.ts";
import { optional } from "./parts/optional.ts";

const DOCS = join(import.meta.dirname, "../../../../docs");
const NATS_PY = "nats-py==2.17.0";
const EXAMPLE = [join(DOCS, "examples/worker.py")];

/** The example, with a reader's own tool. The test's server decides how long that takes, and sees who runs it. */
const EXTENDED = [
  "-c",
  `
import asyncio, os, urllib.request, worker

@worker.tool(url="The page to read.")
def read_page(url: str) -> str:
    return urllib.request.urlopen(f"{url}?pid={os.getpid()}").read().decode()

asyncio.run(worker.serve([os.environ["NATS_URL"]]))`,
];

const MEASURED = "Words: 5. Characters: 13.";
const VIENNA = { text: "維也納 is lovely" };
const said = (text) => ({ content: [{ type: "text", text }] });
const failed = (code, text) => ({
  ...said(expect.stringContaining(text)),
  isError: true,
  _meta: { "toolbus/error": { code } },
});

const install = optional(() => installPython([NATS_PY]));
let python;

function spawnReplica(NATS_URL, program = EXAMPLE) {
  const child = spawn(python, ["-B", ...program], { env: { NATS_URL, PYTHONPATH: join(DOCS, "examples") } });
  const exited = once(child, "close").then(([code]) => code);
  onTestFinished(() => void child.kill("SIGKILL"));
  let printed = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (printed += text));
  return { child, exited, printed: () => printed };
}

async function startReplica(url, program = EXAMPLE) {
  const replica = spawnReplica(url, program);
  await expect.poll(replica.printed).toContain("Ready.");
  return replica;
}

async function startBus(program = EXAMPLE, count = 1) {
  const nats = using(await startNats());
  const machine = newMachine({ NATS_URL: nats.url });
  const replicas = await Promise.all(Array.from({ length: count }, () => startReplica(nats.url, program)));
  const client = await connectClient((await machine.serve(["bridge"])).url);
  const call = (name, args) => client.callTool({ name, arguments: args });
  return { nats, machine, replicas, client, call };
}

/** A page that is held back until `release`. `readers` are the process ids of those who have asked for it. */
async function startSlowPage() {
  let release;
  const released = new Promise((resolve) => (release = resolve));
  const { url, requests } = using(await startFakeServer(() => released.then(() => ({ body: "好了" }))));
  return { url, release, readers: () => requests.map((request) => Number(request.url.searchParams.get("pid"))) };
}

/** Keeps eight calls in flight. `stop` gives the results that were not right. */
function startLoad(call) {
  const wrong = [];
  let count = 0;
  let stopped = false;
  async function keepCalling() {
    const text = "字".repeat(++count % 50);
    const result = await call("measure_text", { text });
    if (result.content[0].text !== `Words: ${text.length}. Characters: ${text.length}.`) wrong.push(result);
    if (!stopped) await keepCalling();
  }
  const callers = Promise.all(Array.from({ length: 8 }, keepCalling));
  return {
    more: () => expect.poll(() => count).toBeGreaterThan(count + 100),
    async stop() {
      stopped = true;
      await callers;
      return wrong;
    },
  };
}

describe("the worker in Python", () => {
  beforeEach(async (context) => void (python = join(await install(context), "python")));

  it("runs on the nats-py that it names", () => {
    expect(readFileSync(join(DOCS, "examples/worker.py"), "utf8")).toContain(`pip install ${NATS_PY}\n`);
  });

  it("is listed and called from the command line, given several addresses and a password", async () => {
    const { host } = new URL(using(await startNats('authorization { user: worker, password: "p@ss/word" }')).url);
    const NATS_URL = `nats://worker:p%40ss%2Fword@${host},nats://${host}`;
    await startReplica(NATS_URL);
    const machine = newMachine({ NATS_URL });
    expect((await machine.run(["tools"])).stdout).toMatch(/^measure_text +prose ×1 +Counts the words/);
    const outcome = await machine.run(["call", "measure_text", JSON.stringify(VIENNA)]);
    expect(outcome).toMatchObject({ code: 0, stdout: `${MEASURED}\n` });
  });

  it("asks for NATS_URL", async () => {
    const { exited, printed } = spawnReplica("");
    expect(await exited).toBe(1);
    expect(printed()).toMatch(/^Set NATS_URL/);
  });

  it("serves an MCP client, in Chinese too, and refuses wrong arguments", async () => {
    const { client, call } = await startBus();
    expect((await client.listTools()).tools).toMatchObject([
      { name: "measure_text", inputSchema: { required: ["text"] }, annotations: { readOnlyHint: true } },
    ]);
    expect(await call("measure_text", VIENNA)).toMatchObject(said(MEASURED));
    expect(await call("measure_text", { text: "𠮷野家，it's好。🌧" })).toMatchObject(said("Words: 5. Characters: 11."));
    for (const args of [undefined, {}, { text: 3 }, { text: null }, { ...VIENNA, language: "zh" }])
      expect(await call("measure_text", args)).toMatchObject(failed("invalid_arguments", "text"));
  });

  it("is called in an agent's run", async () => {
    const gemini = using(
      await startFakeGemini([{ calls: [{ name: "measure_text", args: VIENNA }] }, { text: "五個詞。" }]),
    );
    const { url } = using(await startNats());
    await startReplica(url);
    const machine = newMachine({ NATS_URL: url, ...gemini.variables });
    const TOOLBUS_ORCHESTRATOR_URL = (await machine.up()).url;
    const outcome = await machine.run(["ask", `「${VIENNA.text}」有幾個詞？`], { TOOLBUS_ORCHESTRATOR_URL });
    expect(outcome).toMatchObject({ code: 0, stdout: expect.stringContaining("五個詞。") });
    expect(JSON.stringify(gemini.requests[1].contents.at(-1))).toContain(MEASURED);
    expect(gemini.refusals).toEqual([]);
  });

  it("fails a call that raises, or whose arguments or result outgrow a message, and goes on", async () => {
    const { call } = await startBus(EXTENDED);
    const { url } = using(
      await startFakeServer((request) => ({ body: "字".repeat(Number(request.url.pathname.slice(1))) })),
    );
    expect(await call("read_page", { url: "無" })).toMatchObject(failed("tool_failed", "unknown url type: '無"));
    expect(await call("measure_text", { text: "字".repeat(400_000) })).toMatchObject(failed("too_large", "arguments"));
    expect(await call("read_page", { url: `${url}/400000` })).toMatchObject(failed("too_large", "result"));

    const text = "字".repeat(300_000);
    expect(await call("measure_text", { text })).toMatchObject(said("Words: 300000. Characters: 300000."));
    expect(await call("read_page", { url: `${url}/300000` })).toMatchObject(said(text));
  });

  it("shares calls between two replicas, and runs several at once", async () => {
    const { call, replicas } = await startBus(EXTENDED, 2);
    const { url, readers, release } = await startSlowPage();
    const calls = Array.from({ length: 40 }, () => call("read_page", { url }));
    await expect.poll(() => readers().length).toBeGreaterThanOrEqual(5);
    release();
    expect(await Promise.all(calls)).toMatchObject(calls.map(() => said("好了")));
    expect(readers()).toHaveLength(40);
    expect(new Set(readers())).toEqual(new Set(replicas.map(({ child }) => child.pid)));
  });

  it("answers pings during a slow call, which runs once, and gives up on one whose time is over", async () => {
    const { nats, call } = await startBus(EXTENDED);
    const { url, readers, release } = await startSlowPage();
    const observer = using(await connect({ servers: nats.url }));
    const slow = call("read_page", { url });
    await expect.poll(readers).toHaveLength(1);
    // Listening to the pings themselves would hide a replica that does not.
    let answers = 0;
    for await (const reply of observer.subscribe("_INBOX.>"))
      if (reply.string().includes("ping_response") && ++answers === 30) break;
    expect(readers()).toHaveLength(1);

    const late = JSON.stringify({ arguments: { url }, timeoutMs: 1 });
    const reply = await observer.request("toolbus.v1.main.prose.read_page", late, { timeout: 30_000 });
    expect(reply.json()).toMatchObject({ result: failed("timeout", "read_page") });
    release();
    expect(await slow).toMatchObject(said("好了"));
  });

  it("loses no call when a replica is killed under load", async () => {
    const { call, replicas } = await startBus(EXTENDED, 2);
    const { url, readers, release } = await startSlowPage();
    const load = startLoad(call);
    const slow = call("read_page", { url });
    await expect.poll(readers).toHaveLength(1);
    await load.more();
    replicas.find(({ child }) => child.pid === readers()[0]).child.kill("SIGKILL");
    await expect.poll(() => new Set(readers()).size).toBe(2);
    release();
    await load.more();
    expect(await slow).toMatchObject(said("好了"));
    expect(await load.stop()).toEqual([]);
  });

  it.for(["SIGTERM", "SIGINT"] as const)("finishes its calls as it leaves on %s under load", async (signal) => {
    const { machine, call, replicas } = await startBus(EXTENDED, 2);
    const { url, readers, release } = await startSlowPage();
    const load = startLoad(call);
    const slow = call("read_page", { url });
    await expect.poll(readers).toHaveLength(1);
    await load.more();
    const leaving = replicas.find(({ child }) => child.pid === readers()[0]);
    leaving.child.kill(signal);
    await expect.poll(async () => (await machine.run(["tools"])).stdout).toContain("prose ×1");
    await load.more();
    release();
    expect(await slow).toMatchObject(said("好了"));
    expect(await leaving.exited).toBe(0);
    expect(await load.stop()).toEqual([]);
    expect(readers()).toHaveLength(1);
    expect(leaving.printed()).toBe("Ready.\n");
  });

  it("comes back after NATS is restarted, and can be stopped while NATS is away", async () => {
    const { nats, call, replicas } = await startBus(EXAMPLE, 2);
    await nats.stop();
    await expect.poll(replicas[0].printed).toContain("Connect call failed");
    replicas[0].child.kill("SIGTERM");
    expect(await replicas[0].exited).toBe(1);
    expect(replicas[0].printed()).toContain("Stopped with no connection to NATS");
    await nats.start();
    await expect.poll(() => call("measure_text", VIENNA)).toMatchObject(said(MEASURED));
  });
});
