import { readFileSync } from "node:fs";
import { join } from "node:path";
import { createMachine, inspect, installOnce, runProgram, startNats } from "@toolbus/testkit";
import { startFakeGemini } from "@toolbus/testkit/fakes/gemini";
import { beforeAll, describe, expect, it } from "vitest";
import { connectClient, newMachine, ROOT, using, VIENNA } from "./fixtures.ts";

const RELEASES = ["bc6ed8f"];
const ORDERS = "order_id,status,item,total,customer\nA1,paid,馬克杯,5.00,ann\nA2,paid,Lamp,19.90,ann\n";

/** Gives the folder of a release, built from this clone's history. */
const build = (commit) =>
  installOnce(`toolbus-${commit}`, async (cwd) => {
    await runProgram("git", ["archive", "--output", join(cwd, "source.tar"), commit], { cwd: ROOT });
    await runProgram("tar", ["-xf", "source.tar"], { cwd });
    await runProgram("npm", ["ci", "--ignore-scripts"], { cwd });
    await runProgram("npm", ["run", "build"], { cwd });
  });

async function succeed(machine, ...args) {
  const { code, stdout, stderr } = await machine.run(args);
  expect(code, stderr).toBe(0);
  return stdout;
}

/** The path of every key in a JSON value. The items of a list share one. */
function fieldsOf(value, path = "") {
  if (typeof value !== "object" || value === null) return [];
  if (Array.isArray(value)) return value.flatMap((item) => fieldsOf(item, `${path}[]`));
  return Object.entries(value).flatMap(([key, inner]) => [`${path}.${key}`, ...fieldsOf(inner, `${path}.${key}`)]);
}

async function flagsOf(machine, words = []) {
  const help = await succeed(machine, ...words, "--help");
  const children = help.split("\nCommands:")[1]?.match(/(?<=^ {2})(?!help\b)[a-z-]+/gm) ?? [];
  const flags = help.match(/(?<=^ {2}(?:-\w, )?)--[\w-]+(?: <)?/gm).map((flag) => [...words, flag].join(" "));
  return [...flags, ...(await Promise.all(children.map((child) => flagsOf(machine, [...words, child])))).flat()];
}

async function repliesOf(machine) {
  const { url } = await machine.up(["--sample"]);
  machine.variables.TOOLBUS_ORCHESTRATOR_URL = url;
  const json = async (...args) => JSON.parse(await succeed(machine, ...args, "--json", "--sample"));
  const asked = await json("ask", "--thread", "t", VIENNA);
  const paths = ["info", "openapi.json", "tools", "models", "threads", "threads/t", "runs", `runs/${asked.runId}`];
  const tools = (await json("tools")).map((tool) => [tool.name, tool]);
  const routes = await Promise.all(paths.map(async (path) => (await fetch(`${url}/v1/${path}`)).json()));
  return fieldsOf({
    asked,
    paused: await json("ask", "Cancel order ORD003"),
    tools: Object.fromEntries(tools),
    ...Object.fromEntries(routes.entries()),
  });
}

function expectAllKept(before, now) {
  expect(before).not.toEqual([]);
  expect([...new Set(before)].filter((each) => !now.includes(each))).toEqual([]);
}

// It installs from the npm registry, so only `npm run test:compatibility` runs it.
describe.runIf(import.meta.env.MODE === "compatibility").each(RELEASES)("against the release %s", (commit) => {
  let folder;
  beforeAll(async () => void (folder = await build(commit)), 600_000);
  const oldMachine = (variables?) => using(createMachine(variables, join(folder, "dist/toolbus.js")));

  it("its orders, returns, keys, threads and paused runs open whole", async () => {
    const variables = { NATS_URL: using(await startNats()).url, TOOLBUS_SAMPLE: "1" };
    const [old, current] = [oldMachine(variables), newMachine(variables)];
    await succeed(old, "orders", "import", old.write("orders.csv", ORDERS));
    const key = (await succeed(old, "keys", "create", "ann")).trim();
    async function start(machine) {
      const stack = await machine.up();
      Object.assign(machine.variables, { TOOLBUS_ORCHESTRATOR_URL: stack.url, TOOLBUS_API_KEY: key });
      return stack;
    }
    const stored = async (machine, { url }) => ({
      order: JSON.parse(await succeed(machine, "call", "lookup_order", '{"order_id":"A1"}', "--json")),
      returns: JSON.parse(await succeed(machine, "orders", "returns", "--json")),
      keys: await succeed(machine, "keys", "list"),
      thread: await (await fetch(`${url}/v1/threads/t`, { headers: { authorization: `Bearer ${key}` } })).json(),
    });

    const oldStack = await start(old);
    await succeed(old, "call", "request_return", '{"order_id":"A1","reason":"不需要了"}');
    await succeed(old, "ask", "--thread", "t", VIENNA);
    const paused = JSON.parse(await succeed(old, "ask", "--json", "--thread", "t", "Please cancel order A2"));
    const before = await stored(old, oldStack);
    expect(before).toMatchObject({
      returns: [{ orderId: "A1" }],
      thread: { runs: [{ status: "done" }, { status: "awaiting_approval" }] },
    });
    await oldStack.stop();

    expect(await stored(current, await start(current))).toMatchObject(before);
    expect(JSON.parse(await succeed(current, "approve", "--json", paused.runId))).toMatchObject({
      status: "done",
      traceId: paused.traceId,
    });
    expect(await succeed(current, "orders", "returns")).toContain("A2");
    const operator = newMachine(variables);
    const call = async (...args) => JSON.parse(await succeed(operator, "call", ...args, "--json"));
    const [A1, A2] = [{ order_id: "A1" }, { order_id: "A2" }];
    expect(await call("list_orders", '{"customer":"ann"}')).toMatchObject({ structuredContent: { orders: [A2, A1] } });
    expect(await call("list_returns")).toMatchObject({ structuredContent: { returns: [A1, A2] } });
  });

  it("the threads of its customers' keys are exported and erased, before any stack has upgraded them", async () => {
    const nats = using(await startNats());
    const variables = { NATS_URL: nats.url, TOOLBUS_SAMPLE: "1" };
    const [old, current] = [oldMachine(variables), newMachine(variables)];
    const { url, ...stack } = await old.up();
    for (const name of ["live", "revoked", "other"]) {
      const key = await succeed(old, "keys", "create", name, "--customer", name === "other" ? "C-2" : "C-1");
      const asking = oldMachine({ TOOLBUS_ORCHESTRATOR_URL: url, TOOLBUS_API_KEY: key.trim() });
      await succeed(asking, "ask", `Cancel order ORD003, says the ${name} key`);
    }
    await stack.stop();
    await succeed(current, "keys", "revoke", "revoked");

    expect(JSON.parse(await succeed(current, "users", "export", "C-1")).threads).toHaveLength(2);
    await succeed(current, "users", "erase", "C-1");
    const stored = JSON.stringify(await using(await inspect(nats)).dump());
    expect(stored).not.toMatch(/\bC-1\b|the (live|revoked) key/);
    expect(stored).toContain("the other key");
  });

  it.each(["worker", "bridge"])("its %s works with today's other half", async (which) => {
    const variables = { NATS_URL: using(await startNats()).url };
    const machines = [oldMachine(variables), newMachine(variables)];
    const [worker, bridge] = which === "worker" ? machines : machines.toReversed();
    await worker.serve(["worker", "orders"]);
    const client = await connectClient((await bridge.serve(["bridge"])).url);
    const call = (order_id) => client.callTool({ name: "lookup_order", arguments: { order_id } });
    expect((await client.listTools()).tools.map(({ name }) => name)).toContain("lookup_order");
    expect((await call("ORD001")).structuredContent).toMatchObject({ order_id: "ORD001" });
    expect((await call("nonesuch"))._meta["toolbus/error"]).toMatchObject({ code: "order_not_found" });
  });

  it("its CLI sees a run pause for a tool's question, and cannot approve that", async () => {
    const gemini = using(await startFakeGemini([{ calls: [{ name: "ask", args: {} }] }]));
    const current = newMachine({ NATS_URL: using(await startNats()).url, ...gemini.variables });
    const tool = `{ name: "ask", annotations: { readOnlyHint: true }, handler: (_, { elicit }) => elicit({ message: "Sure?", requestedSchema: {} }) }`;
    await current.serve(["worker", current.write("tools.mjs", `export default [${tool}];`)]);
    const assistants = current.write("assistants.json", '[{ "name": "all", "prompt": "Help." }]');
    const { url } = await current.up([], { TOOLBUS_ASSISTANTS: assistants });
    const old = oldMachine({ TOOLBUS_ORCHESTRATOR_URL: url });
    const { status, runId } = JSON.parse(await succeed(old, "ask", "--json", "--assistant", "all", "Go."));
    expect(status).toBe("awaiting_approval");
    expect(await old.run(["approve", runId])).toMatchObject({ code: 1, stderr: expect.stringContaining("question") });
  });

  it("its commands and flags are all there", async () => {
    expectAllKept(await flagsOf(oldMachine()), await flagsOf(newMachine()));
  });

  it("its tools' and routes' fields are all there", async () => {
    // Model servers refuse this constraint, so the worker enforces it unpublished.
    const before = (await repliesOf(oldMachine())).filter((path) => !path.endsWith(".city.pattern"));
    expectAllKept(before, await repliesOf(newMachine()));
  });

  it("its settings are all there", () => {
    // Each version's own tests hold its page to the settings that it reads.
    const settingsIn = (...page) => readFileSync(join(...page), "utf8").match(/(?<=^\| `)[A-Z][A-Z_]+(?=`)/gm);
    expectAllKept(settingsIn(folder, "docs/configuration.md"), settingsIn(ROOT, "docs/reference/settings.md"));
  });

  it("its exports and their types' members are all there", async () => {
    const exportsOf = async (root) => [
      ...Object.keys(await import(join(root, "dist/tool.js"))),
      ...readFileSync(join(root, "dist/tool.d.ts"), "utf8").match(/^export \w+ \w+|^ +(readonly )?\w+\??(?=[:(])/gm),
    ];
    expectAllKept(await exportsOf(folder), await exportsOf(ROOT));
  });
});
