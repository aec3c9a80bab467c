import { execFileSync } from "node:child_process";
import { readFileSync, realpathSync } from "node:fs";
import { startSpanReceiver } from "@toolbus/testkit";
import { expect, it } from "vitest";
import { connectClient, using } from "./fixtures.ts";
import { NODE, onNats, referenceServer } from "./mcp.fixture.ts";

const EVERYTHING = referenceServer("everything");
const FILESYSTEM = referenceServer("filesystem");

/** Answers with the `_meta` it was sent, and ignores both the end of its input and SIGTERM. */
const STUBBORN = `
import { createInterface } from "node:readline";
process.on("SIGTERM", () => {});
setInterval(() => {}, 1000);
for await (const line of createInterface(process.stdin)) {
  const { id, method, params } = JSON.parse(line);
  const result = {
    initialize: { protocolVersion: "2025-06-18", capabilities: { tools: {} }, serverInfo: { name: "s", version: "1" } },
    "tools/list": { tools: [{ name: "meta", inputSchema: { type: "object" } }] },
    "tools/call": { structuredContent: params?._meta },
  }[method];
  if (result) console.log(JSON.stringify({ jsonrpc: "2.0", id, result }));
}`;

async function bridged(machine) {
  const { url } = await machine.serve(["bridge"]);
  return { url, client: await connectClient(url) };
}

function descendants(root) {
  const rows = execFileSync("ps", ["-A", "-o", "pid=,ppid="], { encoding: "utf8" }).trim().split("\n");
  const pairs = rows.map((row) => row.trim().split(/\s+/).map(Number));
  const under = (pid) => pairs.filter(([, parent]) => parent === pid).flatMap(([child]) => [child, ...under(child)]);
  return under(root);
}

it("gives a server only its own variables, and passes on its files and progress", async () => {
  const machine = await onNats({ SECRET: "not for the child", SHARED: "mine" });
  const args = ["host", "--env", "GIVEN=a=b", "--env", "SHARED", "--", NODE, EVERYTHING, "stdio"];
  const host = await machine.serve(args, { TOOLBUS_WORKER_PORT: "0" });
  expect((await fetch(new URL("/readyz", host.url))).status).toBe(200);
  const { client } = await bridged(machine);
  const embedded = await client.callTool({ name: "get-resource-reference", arguments: { resourceType: "Blob" } });
  expect(embedded.content).toContainEqual({
    type: "resource",
    resource: expect.objectContaining({ blob: expect.any(String) }),
  });

  const steps = [];
  const long = { name: "trigger-long-running-operation", arguments: { duration: 0.3, steps: 3 } };
  await client.callTool(long, undefined, { onprogress: ({ progress }) => steps.push(progress) });
  expect(steps.slice(0, 2)).toEqual([1, 2]);

  const { content } = await client.callTool({ name: "get-env", arguments: {} });
  expect(JSON.parse(content[0].text)).toEqual({ PATH: machine.variables.PATH, GIVEN: "a=b", SHARED: "mine" });
});

it("serves a config's servers from two replicas, past an entry that does not start", async () => {
  const machine = await onNats();
  const mcpServers = {
    files: { command: NODE, args: [FILESYSTEM, "."], cwd: ".", prefix: "fs" },
    far: { url: "http://127.0.0.1:9/mcp" },
    gone: { command: "no-such-program" },
  };
  const args = ["host", "--config", machine.write("mcp.json", JSON.stringify({ mcpServers }))];
  const [first] = await Promise.all([machine.serve(args), machine.serve(args)]);
  expect(first.output.stderr).toMatch(/far cannot be hosted/);
  expect(first.output.stderr).toMatch(/gone did not start/);
  const { client } = await bridged(machine);
  const path = `${realpathSync(machine.folder)}/note.txt`;
  await client.callTool({ name: "fs_write_file", arguments: { path, content: "你好" } });
  expect(readFileSync(path, "utf8")).toBe("你好");
  expect((await first.stop()).code).toBe(0);
  expect(await client.callTool({ name: "fs_read_text_file", arguments: { path } })).toMatchObject({
    structuredContent: { content: "你好" },
  });
});

it("has the same processes after 200 calls, 20 of whose clients hung up", async () => {
  const machine = await onNats();
  const host = await machine.serve(["host", "--concurrency", "200", "--", NODE, EVERYTHING], {
    TOOLBUS_WORKER_PORT: "0",
  });
  const { client, url } = await bridged(machine);
  const before = descendants(host.child.pid);
  expect(before).not.toEqual([]);

  const long = { name: "trigger-long-running-operation", arguments: { duration: 50, steps: 250 } };
  const hangUps = Array.from({ length: 20 }, async () => {
    const quitter = await connectClient(url);
    await expect(quitter.callTool(long, undefined, { onprogress: () => void quitter.close() })).rejects.toThrow(
      /closed/,
    );
  });
  const echoes = Array.from({ length: 180 }, async (_, at) => {
    const { content } = await client.callTool({ name: "echo", arguments: { message: `${at}` } });
    expect(content).toEqual([{ type: "text", text: `Echo: ${at}` }]);
  });
  await Promise.all([...hangUps, ...echoes]);
  await expect.poll(async () => (await fetch(new URL("/metrics", host.url))).text()).toMatch(/"cancelled".* 20$/m);
  expect(descendants(host.child.pid)).toEqual(before);
});

it.each(["SIGTERM", "SIGKILL"])("takes a stubborn grandchild with it on %s", async (signal) => {
  const machine = await onNats();
  const host = await machine.serve([
    "host",
    "--",
    "sh",
    "-c",
    '"$0" "$1"; exit',
    NODE,
    machine.write("s.mjs", STUBBORN),
  ]);
  expect(machine.leftovers()).toHaveLength(3);
  await host.stop(signal);
  await expect.poll(() => machine.leftovers()).toEqual([]);
});

it("hands the child the trace context of the worker's span", async () => {
  const receiver = using(await startSpanReceiver());
  const machine = await onNats(receiver.variables);
  const host = await machine.serve(["host", "--name", "mine", "--", NODE, machine.write("s.mjs", STUBBORN)]);
  const { structuredContent } = JSON.parse((await machine.run(["call", "meta", "--json"])).stdout);
  await host.stop();
  const span = receiver.spans.find(({ service }) => service === "mine");
  expect(structuredContent.traceparent).toBe(`00-${span.traceId}-${span.spanId}-01`);
});

it.each([
  [[], 2, "give either a command"],
  [["--timeout", "soon", "--", "a"], 2, "number of seconds"],
  [["--config", "none.json"], 1, "Cannot read none.json"],
  [["--env", "UNSET", "--", "a"], 1, "UNSET, which is not set"],
  [["--", NODE, "-e", "console.error('No token.'); process.exit(4)"], 1, "code 4. Its last output:\n  No token."],
])("explains `host %j`", async (args, code, message) => {
  const machine = await onNats();
  expect(await machine.run(["host", ...args])).toEqual({ code, stdout: "", stderr: expect.stringContaining(message) });
});
