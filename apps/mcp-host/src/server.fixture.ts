/** A hand-written MCP server with bad habits. It notes each call and cancellation in runs.log. */
export const UNRULY_SERVER: string = String.raw`
import { appendFileSync, existsSync, rmSync } from "node:fs";
import { createInterface } from "node:readline";

if (existsSync("broken")) {
  console.error("The database is missing.");
  process.exit(3);
}
const line = (message) => JSON.stringify({ jsonrpc: "2.0", ...message }) + "\n";
const send = (...messages) => process.stdout.write("Working..." + messages.map(line).join(""));
const text = (value) => ({ content: [{ type: "text", text: JSON.stringify(value) }] });
const tool = (name, more) => ({ name, inputSchema: { type: "object" }, ...more });
const tools = [
  tool("read", {
    annotations: { readOnlyHint: true },
    inputSchema: { type: "object", properties: { page: { type: "integer", default: 1 }, code: { pattern: "\\p{Lu}" } } },
  }),
  tool("dangling", { inputSchema: { type: "object", properties: { a: { $ref: "#/nowhere" } } } }),
  tool("scalar", { inputSchema: { type: "string" } }),
  tool("write", { description: null, inputSchema: {} }),
  tool("shop.orders:find"),
];

function call(id, { name, arguments: args, _meta }) {
  appendFileSync("runs.log", name + "\n");
  if (args.crash === "once" && existsSync("fuse")) rmSync("fuse"), process.exit(1);
  if (args.crash === "always") process.exit(1);
  if (args.hang) return;
  if (args.busy) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, args.busy);
  if (args.ask) {
    const question = { id: "q" + id, method: "elicitation/create", params: { message: args.ask, requestedSchema: {} } };
    return args.delay ? setTimeout(send, args.delay, question) : send(question);
  }
  if (args.nothing) return send({ id, result: null });
  if (args.delay) return setTimeout(send, args.delay, { id, result: text("slow") });
  if (args.freeze) process.kill(process.pid, "SIGSTOP");
  if (args.refuse) return send({ id, error: { code: -32602, message: "No such order." } });
  if (args.add) tools.push(tool(args.add)), send({ method: "notifications/tools/list_changed" });
  send(
    { method: "notifications/progress", params: { progressToken: _meta.progressToken, progress: 1, total: 2 } },
    { method: "notifications/message", params: { level: "notice", data: "halfway" } },
    { id, result: args.result ?? text({ name, args, pid: process.pid, _meta, padding: "x".repeat(args.size ?? 0) }) },
  );
}

console.log('Listening.\n{"level":"info"}\n[1]');
for await (const input of createInterface(process.stdin)) {
  const { id, method, params, result, error } = JSON.parse(input);
  const at = Number(params?.cursor ?? 0);
  if (method === "initialize") {
    const serverInfo = { name: "unruly", version: "1" };
    send({ id, result: { protocolVersion: "2024-11-05", capabilities: { tools: {} }, serverInfo } });
  } else if (method === "tools/list") {
    send({ id, result: { tools: tools.slice(at, at + 2), nextCursor: at + 2 < tools.length ? String(at + 2) : null } });
  } else if (method === "tools/call") call(id, params);
  else if (!method) appendFileSync("runs.log", "answered\n"), send({ id: Number(id.slice(1)), result: text(result ?? error) });
  else if (method === "ping") appendFileSync("pings.log", "."), send({ id, result: {} });
  else if (method === "notifications/cancelled") appendFileSync("runs.log", "cancelled\n");
}
`;
