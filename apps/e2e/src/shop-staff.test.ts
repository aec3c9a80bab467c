import { inspect, startNats } from "@toolbus/testkit";
import { startFakeGemini } from "@toolbus/testkit/fakes/gemini";
import { expect, it } from "vitest";
import { connectClient, newMachine, using } from "./fixtures.ts";

const HEADER = "order_id,status,item,total,ordered_at,customer";

async function open(variables?) {
  const nats = using(await startNats());
  const inspector = using(await inspect(nats));
  const machine = newMachine({ NATS_URL: nats.url, ...variables });
  const load = (rows, ...flags) =>
    machine.run(["orders", "import", machine.write("o.csv", `${HEADER}\n${rows}`), ...flags]);
  async function events(prefix) {
    const { messages } = (await inspector.dump()).find(({ config }) => config.name === "toolbus-events");
    return messages.map(({ text }) => JSON.parse(text)).filter(({ type }) => type.startsWith(prefix));
  }
  async function serve() {
    const worker = await machine.serve(["worker", "orders"]);
    const client = await connectClient((await machine.serve(["bridge"])).url);
    return { worker, call: async (name, args) => (await client.callTool({ name, arguments: args })).structuredContent };
  }
  return { streams: inspector.manager.streams, machine, load, events, serve };
}

it("a return and its decision each get one event, though their worker is killed before it can store them", async () => {
  const { streams, machine, events, serve } = await open();
  const { worker, call } = await serve();
  await call("upsert_order", { order_id: "A", status: "paid", total: 5, customer: "ann" });
  await streams.update("toolbus-events", { max_bytes: 1, discard: "new" });
  const { return_id } = await call("request_return", { order_id: "A", reason: "Chipped" });
  await call("decide_return", { return_id, decision: "accepted" });
  await worker.stop("SIGKILL");
  await streams.update("toolbus-events", { max_bytes: -1 });
  expect(await events("toolbus.return.")).toEqual([]);

  const replicas = await Promise.all([1, 2].map(() => machine.serve(["worker", "orders"])));
  await expect.poll(() => events("toolbus.return."), { timeout: 20_000 }).toHaveLength(2);
  await Promise.all(replicas.map((replica) => replica.stop()));
  expect(await events("toolbus.return.")).toMatchObject([
    { type: "toolbus.return.requested", subject: return_id, customer: "ann" },
    { type: "toolbus.return.accepted", subject: return_id, customer: "ann" },
  ]);
  expect((await machine.run(["orders", "returns"])).stdout).toMatch(/\n {2}accepted: \S+ by operator\n$/);
});

it("an import says which updated orders it kept, and --overwrite replaces them", async () => {
  const { load, events, serve } = await open();
  const rows = "A,paid,Mug,5,2026-03-01,ann\nB,paid,Lamp,9,2026-03-02,ann";
  const [{ call }] = await Promise.all([serve(), load(rows)]);
  await call("upsert_order", { order_id: "A", delivered_on: "2026-03-04" });
  await call("upsert_order", { order_id: "C", status: "shipped", total: 1, customer: "ann" });
  const statuses = async () => (await call("list_orders", { customer: "ann" })).orders.map(({ status }) => status);

  const { stdout, stderr } = await load(rows);
  expect(stdout).toContain("0 new, 1 updated, 1 kept, 3 in all");
  expect(stderr).toMatch(/Kept 1 order .*"A"\. If it is, add --overwrite/);
  expect(await statuses()).toEqual(["paid", "delivered", "shipped"]);
  await load(rows, "--overwrite");
  expect(await statuses()).toEqual(["paid", "paid", "shipped"]);
  expect((await events("toolbus.order.imported")).map(({ data }) => data.kept)).toEqual([0, 1, 0]);
});

it("a customer's assistant is offered list_orders, and none of the staff's tools", async () => {
  const gemini = using(await startFakeGemini([{ calls: [{ name: "list_orders", args: {} }] }, { text: "Done." }]));
  const { machine } = await open(gemini.variables);
  const key = (await machine.run(["keys", "create", "ann", "--customer", "example"])).stdout.trim();
  const { url } = await machine.up(["--sample"]);
  await machine.run(["ask", "--sample", "Where are my orders?"], {
    TOOLBUS_ORCHESTRATOR_URL: url,
    TOOLBUS_API_KEY: key,
  });
  const [first, second] = gemini.requests.map((request) => JSON.stringify(request));
  expect(first).toContain('"name":"list_orders"');
  expect(first).not.toMatch(/list_returns|decide_return|upsert_order/);
  expect(second).toContain("ORD003");
});
