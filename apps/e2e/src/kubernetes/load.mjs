// Reads, writes and asks from inside a stack until its input ends, and prints each outcome as a line of JSON.
// It keeps its connections, as real clients do, and sends nothing twice.
// Usage: node load.mjs BRIDGE ORCHESTRATOR KEY
import { randomUUID } from "node:crypto";

const LIMIT_MS = 120_000;
const [bridge, orchestrator, key] = process.argv.slice(-3);

async function send(url, body) {
  const response = await fetch(url, {
    headers: { authorization: `Bearer ${key}`, "content-type": "application/json" },
    ...(body && { method: "POST", body: JSON.stringify(body) }),
    signal: AbortSignal.timeout(LIMIT_MS),
  });
  if (!response.ok) throw new Error(`${response.status} ${await response.text()}`);
  return response;
}

async function call(name, args) {
  const request = { jsonrpc: "2.0", id: randomUUID(), method: "tools/call", params: { name, arguments: args } };
  const text = await (await send(`${bridge}/mcp`, request)).text();
  const { result } = JSON.parse(/^(?:data: )?(\{.*)/m.exec(text)[1]);
  if (!result || result.isError) throw new Error(text);
  return result.structuredContent;
}

const work = {
  read: () => call("get_attractions", { city: "Kyoto" }),

  async write(id) {
    await call("upsert_order", { order_id: id, status: "paid", total: 5, customer: "ann" });
    await call("request_return", { order_id: id, reason: "Not needed" });
  },

  async run(id) {
    const messages = [{ role: "user", content: "What should I see in Vienna today, given the weather?" }];
    let events = await send(`${orchestrator}/v1/agents/travel`, { threadId: id, runId: id, messages });
    // A replica that leaves may end its streams, and the run goes on at another.
    for (let tries = 0; tries < 5; tries++) {
      const text = await events.text().catch(() => "");
      if (text.includes('"RUN_ERROR"')) throw new Error(text.slice(-500));
      if (text.includes('"RUN_FINISHED"')) return;
      events = await send(`${orchestrator}/v1/runs/${id}/events`);
    }
    throw new Error("The run did not end.");
  },
};

process.stdin.resume();
await Promise.all(
  ["read", "read", "write", "run", "run"].map(async (kind) => {
    while (!process.stdin.readableEnded) {
      const id = randomUUID().toUpperCase();
      const failure = await work[kind](id).then(
        () => undefined,
        (error) => `${new Date().toISOString()} ${error.message} ${error.cause ?? ""}`,
      );
      process.stdout.write(`${JSON.stringify({ kind, id, failure })}\n`);
    }
  }),
);
