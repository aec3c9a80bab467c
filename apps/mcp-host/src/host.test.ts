import { readFileSync, rmSync } from "node:fs";
import { connectBus, errorOf, textOf } from "@toolbus/bus";
import { createMachine, startNats, testService } from "@toolbus/testkit";
import { expect, it, onTestFinished } from "vitest";
import { startHost } from "./host.ts";
import { UNRULY_SERVER } from "./server.fixture.ts";
import { restartDelayMs } from "./supervisor.ts";

function using(resource) {
  onTestFinished(() => resource.close());
  return resource;
}

async function setUp(options = {}) {
  const machine = using(createMachine());
  const service = await testService("host");
  const bus = using(await connectBus({ servers: [using(await startNats()).url], ...service }));
  const log = machine.write("runs.log", "");
  const spec = {
    command: process.execPath,
    args: [machine.write("s.mjs", UNRULY_SERVER)],
    env: {},
    cwd: machine.folder,
  };
  const start = (more) =>
    startHost({ ...service, bus }, { ...spec, ...more }, { signal: new AbortController().signal, ...options });
  const host = using(await start({}));
  const catalogue = await bus.catalogue();
  const names = () => catalogue.list().map(({ definition }) => definition.name);
  const runs = () => readFileSync(log, "utf8").split("\n").slice(0, -1);
  return { ...service, machine, bus, host, start, names, runs };
}

const answer = async (call) => JSON.parse(textOf(await call));
const codeOf = async (call) => errorOf(await call)?.code;

it("serves every page, renames an unsafe name, skips a schema that clients refuse, and follows changes", async () => {
  const { bus, names } = await setUp();
  expect(names()).toEqual(["dangling", "read", "shop_orders_find", "write"]);
  expect(await answer(bus.call("shop_orders_find", { add: "added" }))).toMatchObject({ name: "shop.orders:find" });
  await expect.poll(names).toContain("added");
  expect(await answer(bus.call("added"))).toMatchObject({ name: "added" });
});

it("gives the server its arguments as they were sent, and lets it judge them", async () => {
  const { bus } = await setUp();
  for (const sent of [{}, { page: null, code: "" }, { code: "É" }, { code: "é", page: "two" }]) {
    expect((await answer(bus.call("read", sent))).args).toEqual(sent);
  }
  const result = { content: [{ type: "text", text: "No." }], isError: true, structuredContent: { why: 1 } };
  const coded = (code) => ({ ...result, _meta: { "toolbus/error": { code } } });
  expect(await bus.call("read", { code: "é", result })).toEqual(coded("invalid_arguments"));
  expect(await bus.call("read", { result })).toEqual(coded("tool_error"));
  expect(await codeOf(bus.call("read", { refuse: true }))).toBe("invalid_arguments");
});

it("passes on the progress and logs that come in one write with the result", async () => {
  const { bus } = await setUp();
  const seen = [];
  await bus.call("read", {}, { onProgress: (one) => seen.push(one), onLog: (one) => seen.push(one) });
  expect(seen).toEqual([
    { progress: 1, total: 2 },
    { level: "notice", data: "halfway", logger: "" },
  ]);
});

it("shows a log message to nobody when it could be another call's", async () => {
  const { bus, runs } = await setUp();
  const seen = [];
  const cancel = new AbortController();
  const held = bus.call("read", { hang: true }, { signal: cancel.signal, onLog: (one) => seen.push(one) });
  await expect.poll(runs).toEqual(["read"]);
  await bus.call("write", {}, { onLog: (one) => seen.push(one) });
  cancel.abort();
  expect(await codeOf(held)).toBe("cancelled");
  await expect.poll(runs).toContain("cancelled");
  expect(seen).toEqual([]);
});

it("passes unknown fields, a result over 10 MiB and the server's refusal", async () => {
  const { bus } = await setUp();
  const result = { content: [{ type: "audio", data: "AAAA", mimeType: "audio/wav", extra: 1 }], _meta: { a: 1 } };
  expect(await bus.call("read", { result })).toEqual(result);
  expect((await answer(bus.call("read", { size: 11e6 }))).padding).toHaveLength(11e6);
  expect(textOf(await bus.call("read", { refuse: true }))).toContain("No such order.");
});

it("cancels at the child when the deadline passes", async () => {
  const { bus, runs } = await setUp({ timeoutMs: 500 });
  expect(await codeOf(bus.call("read", { hang: true }))).toBe("timeout");
  await expect.poll(runs).toEqual(["read", "cancelled"]);
});

it("repeats a read that a crash caught, and never a write", async () => {
  const { bus, machine, runs } = await setUp();
  machine.write("fuse", "");
  expect(await answer(bus.call("read", { crash: "once" }))).toMatchObject({ name: "read" });
  machine.write("fuse", "");
  expect(await codeOf(bus.call("write", { crash: "once" }))).toBe("outcome_unknown");
  expect(await answer(bus.call("write"))).toMatchObject({ name: "write" });
  expect(runs()).toEqual(["read", "read", "write", "write"]);
});

it("gives up on a read that crashes the server every time", async () => {
  const { bus, runs } = await setUp();
  expect(await codeOf(bus.call("read", { crash: "always" }))).toBe("unavailable");
  expect(runs()).toHaveLength(3);
});

it("withdraws the tools while the server cannot restart, and brings them back", async () => {
  const { bus, host, machine, names } = await setUp();
  const broken = machine.write("broken", "");
  machine.write("fuse", "");
  const caught = bus.call("read", { crash: "once" });
  await expect.poll(names).toEqual([]);
  expect(host.unready()).toContain("restarting");
  rmSync(broken);
  expect(await answer(caught)).toMatchObject({ name: "read" });
  await expect.poll(names).toContain("write");
  expect(host.unready()).toBeUndefined();
});

it("says why a server does not start", async () => {
  const { start, machine } = await setUp();
  await expect(start({ command: "no-such-program" })).rejects.toThrow('"no-such-program" was not found');
  await expect(start({ cwd: `${machine.folder}/gone` })).rejects.toThrow("there is no folder");
  machine.write("broken", "");
  await expect(start({})).rejects.toThrow(/exited with code 3.*The database is missing/s);
});

it("doubles the wait between restarts, up to a limit", () => {
  expect([0, 1, 2, 5000].map(restartDelayMs)).toEqual([250, 500, 1000, 30_000]);
});

it("keeps a server that answers a ping after a call has timed out, and replaces one that does not", async () => {
  const { bus, machine } = await setUp({ timeoutMs: 1500 });
  const pings = machine.write("pings.log", "");
  const pidNow = async () => (await answer(bus.call("read")).catch(() => ({}))).pid;
  const first = await pidNow();
  expect(await codeOf(bus.call("write", { hang: true }))).toBe("timeout");
  await expect.poll(() => readFileSync(pings, "utf8")).toBe(".");
  expect(await pidNow()).toBe(first);

  expect(await codeOf(bus.call("write", { freeze: true }))).toBe("timeout");
  await expect.poll(async () => ![undefined, first].includes(await pidNow())).toBe(true);
});
