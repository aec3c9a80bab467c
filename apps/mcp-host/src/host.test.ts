import { randomUUID } from "node:crypto";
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
  const nulls = { content: [{ type: "text", text: "a", annotations: null }], structuredContent: null, isError: null };
  expect(await bus.call("read", { result: nulls })).toStrictEqual({ content: [{ type: "text", text: "a" }] });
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

const FORMS = { elicitation: {} };
const echoing = (asked = [], session = randomUUID()) => ({
  session,
  capabilities: FORMS,
  ask: async ({ params }) => (asked.push(params.message), { action: "accept", content: { to: params.message } }),
});

it("holds a question until the other calls that could have asked it have ended", async () => {
  const { bus, runs } = await setUp();
  const stranger = [];
  const slow = bus.call("write", { delay: 1500 }, echoing(stranger));
  await expect.poll(runs).toEqual(["write"]);
  expect(await answer(bus.call("read", { ask: "mine" }, echoing()))).toMatchObject({ content: { to: "mine" } });
  expect([await answer(slow), stranger]).toEqual(["slow", []]);
});

it("asks nobody when two calls could each have asked, and gives them turns from then on", async () => {
  const { bus } = await setUp();
  await bus.call("read");
  const asked = [];
  const both = () =>
    Promise.all(["a", "b"].map((ask) => answer(bus.call("read", { ask, delay: 700 }, echoing(asked)))));
  const refusal = { code: -32_601, message: expect.stringContaining("which of several calls") };
  expect([await both(), asked]).toEqual([[refusal, refusal], []]);
  expect(await both()).toMatchObject([{ content: { to: "a" } }, { content: { to: "b" } }]);
});

it("refuses the question of a caller that takes none, and of one that has left", async () => {
  const { bus, runs } = await setUp();
  expect(await answer(bus.call("read", { ask: "?" }))).toMatchObject({ code: -32_601 });
  const leaving = new AbortController();
  const ask = () => new Promise(() => leaving.abort());
  expect(await codeOf(bus.call("write", { ask: "?" }, { capabilities: FORMS, ask, signal: leaving.signal }))).toBe(
    "cancelled",
  );
  await expect.poll(runs).toEqual(["read", "answered", "write", "cancelled", "answered"]);
});

it("keeps no deadline while a question waits, and after a crash sends only a read again", async () => {
  const { bus, runs } = await setUp({ timeoutMs: 1500 });
  async function pause(tool) {
    const { inputRequests, requestState } = await bus.call(tool, { ask: "?" }, { capabilities: FORMS });
    const inputResponses = { [Object.keys(inputRequests)[0]]: { action: "decline" } };
    return () => bus.call(tool, { ask: "?" }, { capabilities: FORMS, inputResponses, requestState });
  }
  const [late, read, write] = [await pause("write"), await pause("read"), await pause("write")];
  expect(await codeOf(bus.call("shop_orders_find", { hang: true }))).toBe("timeout");
  expect(await answer(late())).toEqual({ action: "decline" });
  expect(await codeOf(late())).toBe("question_expired");

  await bus.call("shop_orders_find", { crash: "always" });
  expect(await answer(read())).toEqual({ action: "decline" });
  expect(await codeOf(write())).toBe("question_expired");
  expect(runs().filter((run) => run === "write")).toHaveLength(2);
});

it("takes no call's turn away while the server is too busy to have asked", async () => {
  const { bus } = await setUp();
  const calls = ["a", "b"].map((ask) => answer(bus.call("read", { ask, busy: 1000 }, echoing())));
  expect(await Promise.all(calls)).toMatchObject([{ content: { to: "a" } }, { content: { to: "b" } }]);
});

it("gives each of one party's calls a question, when it cannot tell whose is whose", async () => {
  const { bus } = await setUp();
  await bus.call("read");
  const calls = ["a", "b"].map((ask) => answer(bus.call("read", { ask, delay: 700 }, echoing([], "one"))));
  expect(await Promise.all(calls)).toMatchObject([{ content: { to: "a" } }, { content: { to: "b" } }]);
});

it("asks nobody a question that another party's cancelled call may have left", async () => {
  const { bus, runs } = await setUp();
  const [asked, leaving] = [[], new AbortController()];
  const cancelled = bus.call("write", { ask: "Delete mine?", delay: 4000 }, { ...echoing(), signal: leaving.signal });
  await expect.poll(runs).toEqual(["write"]);
  leaving.abort();
  await cancelled;
  expect(await answer(bus.call("read", { delay: 5000 }, echoing(asked)))).toBe("slow");
  expect([asked, runs()]).toEqual([[], ["write", "cancelled", "read", "answered"]]);
});

it("lets the calls of a tool that has asked overlap", async () => {
  const { bus, runs } = await setUp();
  await bus.call("read", { ask: "?" }, echoing());
  const leaving = new AbortController();
  const held = Array.from({ length: 5 }, () => bus.call("read", { hang: true }, { signal: leaving.signal }));
  await expect.poll(runs).toEqual(["read", "answered", ...held.map(() => "read")]);
  leaving.abort();
  await Promise.all(held);
});

it("shows a log message that names no call to nobody once two keys have called", async () => {
  const { bus } = await setUp();
  const seen = [];
  for (const name of ["a", "b", "a"]) await bus.call("read", {}, { caller: { name }, onLog: () => seen.push(name) });
  expect(seen).toEqual(["a"]);
});

it("fails a call that is answered with nothing", async () => {
  const { bus } = await setUp();
  expect(textOf(await bus.call("read", { nothing: true }))).toContain("neither a result nor an error");
});
