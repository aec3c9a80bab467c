import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { LoggingMessageNotificationSchema } from "@modelcontextprotocol/sdk/types.js";
import { startNats } from "@toolbus/testkit";
import { connect } from "nats";
import { describe, expect, it, onTestFinished } from "vitest";
import { connectClient, newMachine, using } from "./fixtures.ts";

// No worker here uses any of our code: each is the manual's own program, or is made of its own messages.

const DOCS = new URL("../../../docs/", import.meta.url);
const read = (path) => readFileSync(new URL(path, DOCS), "utf8");
const PROGRAM = read("examples/minimal-worker.mjs");
const onPage = (name) => JSON.parse(read("protocol.md").split(`\`\`\`json ${name}\n`)[1].split("```")[0]);
const sample = (name) => JSON.parse(read("examples/messages.json"))[name] ?? onPage(name);

/** Many times what a caller allows before it suspects a replica. */
const SLOW_MS = 3000;

async function startBridge() {
  const { url } = using(await startNats());
  const client = await connectClient((await newMachine({ NATS_URL: url }).serve(["bridge"])).url);
  return {
    url,
    client,
    tools: async () => (await client.listTools()).tools.map(({ name }) => name),
    wait: (args, options) => client.callTool({ name: "wait", arguments: args }, undefined, options),
  };
}

describe("the page's minimal worker", () => {
  async function startReplica({ url, tools }) {
    const child = spawn(process.execPath, ["--input-type=module", "--eval", PROGRAM], {
      cwd: fileURLToPath(DOCS),
      env: { NATS_URL: url },
      stdio: ["ignore", "pipe", "inherit"],
    });
    onTestFinished(() => void child.kill("SIGKILL"));
    let printed = "";
    child.stdout.on("data", (text) => (printed += text));
    await expect.poll(() => printed).toContain("Ready.");
    await expect.poll(tools).toEqual(["wait"]);
    return { child, exited: once(child, "close"), runs: () => printed.split("Waiting").length - 1 };
  }

  const waited = (ms) => ({ content: [{ type: "text", text: `Waited ${ms} ms.` }] });

  it("is discovered, answers through the bridge, and refuses wrong arguments", async () => {
    expect(PROGRAM.match(/(?<=from ")(?!node:)[^"]+/g)).toEqual(["nats"]);
    const bridge = await startBridge();
    await startReplica(bridge);
    expect((await bridge.client.listTools()).tools).toMatchObject([{ inputSchema: { required: ["ms"] } }]);
    expect(await bridge.wait(sample("request").arguments)).toMatchObject(sample("result").result);
    expect(await bridge.wait({ ms: "soon" })).toMatchObject({ isError: true });
  });

  it("runs a slow call once", async () => {
    const bridge = await startBridge();
    const replicas = await Promise.all([startReplica(bridge), startReplica(bridge)]);
    expect(await bridge.wait({ ms: SLOW_MS })).toMatchObject(waited(SLOW_MS));
    expect(replicas[0].runs() + replicas[1].runs()).toBe(1);
  });

  it("has its call finished by the next replica when it is killed, and is dropped when none is left", async () => {
    const bridge = await startBridge();
    const first = await startReplica(bridge);
    const call = bridge.wait({ ms: SLOW_MS });
    await expect.poll(first.runs).toBe(1);
    first.child.kill("SIGKILL");
    const second = await startReplica(bridge);
    expect(await call).toMatchObject(waited(SLOW_MS));
    expect(second.runs()).toBe(1);

    second.child.kill("SIGKILL");
    await expect.poll(bridge.tools).toEqual([]);
  });

  it("finishes its call as it leaves", async () => {
    const bridge = await startBridge();
    const { child, runs, exited } = await startReplica(bridge);
    const call = bridge.wait({ ms: SLOW_MS });
    await expect.poll(runs).toBe(1);
    child.kill("SIGTERM");
    await expect.poll(bridge.tools).toEqual([]);
    expect(await call).toMatchObject(waited(SLOW_MS));
    expect(await exited).toEqual([0, null]);
  });
});

describe("the page's messages", () => {
  /** A replica with direct subjects, whose calls the test answers itself. */
  async function joinBridge() {
    const bridge = await startBridge();
    const nats = using(await connect({ servers: bridge.url }));
    const listen = (subject, callback, queue) =>
      nats.subscribe(subject, { queue, callback: (_, one) => callback(one) });
    const info = sample("info");
    info.metadata["toolbus.direct"] = "1";
    const own = `toolbus.v1.replica.${info.name}.${info.id}`;
    const [calls, cancels, forgotten] = [[], [], new Set()];
    const holds = (reply) => calls.some((call) => call.reply === reply) && !forgotten.has(reply);

    listen(info.endpoints[0].subject, (call) => calls.push(call), "toolbus");
    listen(`${own}.call.wait`, (call) => calls.push(call));
    listen(`${own}.probe`, (probe) => probe.respond(JSON.stringify(probe.json().filter(holds))));
    listen("toolbus.v1.cancel", (cancel) => cancels.push(cancel.string()));
    nats.publish("toolbus.v1.announce", JSON.stringify(info));
    await expect.poll(bridge.tools).toEqual(["wait"]);

    async function received(count) {
      await expect.poll(() => calls.length).toBe(count);
      const call = calls.at(-1);
      return { reply: call.reply, request: call.json(), send: (name) => call.respond(JSON.stringify(sample(name))) };
    }
    return { ...bridge, nats, cancels, forgotten, received };
  }

  it("carry busy, progress, a log message and a coded failure", async () => {
    const { client, wait, received } = await joinBridge();
    const [progress, logs] = [[], []];
    client.setNotificationHandler(LoggingMessageNotificationSchema, ({ params }) => logs.push(params));
    await client.setLoggingLevel("debug");
    const result = wait({ ms: 5 }, { onprogress: (notice) => progress.push(notice) });
    (await received(1)).send("busy");
    const { request, send } = await received(2);
    expect(request).toMatchObject({ ...sample("request"), timeoutMs: expect.any(Number) });
    send("progress");
    send("log");
    await expect.poll(() => [progress, logs]).toMatchObject([[sample("progress").progress], [sample("log").log]]);
    send("failure");
    expect(await result).toMatchObject(sample("failure").result);
  });

  it("cancel a call by its reply subject", async () => {
    const { wait, received, cancels } = await joinBridge();
    const stop = new AbortController();
    const result = wait({}, { signal: stop.signal });
    const { reply } = await received(1);
    stop.abort();
    await expect(result).rejects.toThrow("aborted");
    await expect.poll(() => cancels).toEqual([reply]);
  });

  it("tell the caller of a write that no replica claims", async () => {
    const { wait, received, forgotten } = await joinBridge();
    const result = wait({});
    forgotten.add((await received(1)).reply);
    expect(await result).toMatchObject({ _meta: { "toolbus/error": { code: "outcome_unknown" } } });
  });

  it("move large arguments and results through the object store", async () => {
    const { nats, wait, received } = await joinBridge();
    const text = "x".repeat(2 ** 21);
    const result = wait({ text });
    const { request, send } = await received(1);
    const store = await nats.jetstream().views.os("toolbus-payloads");
    const content = [{ type: "text", ...JSON.parse(new TextDecoder().decode(await store.getBlob(request.stored))) }];
    await store.putBlob({ name: sample("stored").stored }, Buffer.from(JSON.stringify({ content })));
    send("stored");
    expect((await result).content[0].text === text).toBe(true);
  });
});
