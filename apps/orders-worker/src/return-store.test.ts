import { connectBus, errorOf, textOf } from "@toolbus/bus";
import { startNats, startNatsCluster, testService } from "@toolbus/testkit";
import { expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { loadPolicy } from "./policy.ts";
import { openReturnStore } from "./return-store.ts";
import { shopSettings } from "./settings.ts";
import { ordersTools } from "./worker.ts";
import { openOrderStore } from "./store/index.ts";
import { shopTools } from "./tools.ts";

const order = (changes) => ({
  id: "#a1",
  status: "delivered",
  deliveredOn: "2026-03-10",
  items: [{ name: "Mug", quantity: 1 }],
  currency: "CNY",
  totalMinor: 1990,
  refundedMinor: 0,
  customer: "ann",
  example: false,
  ...changes,
});

const TOOLS = ["lookup_order", "check_return", "calc_refund", "request_return"];
const as = (customer) => ({ caller: { name: "key", customer } });

async function open(...imported) {
  const nats = await startNats();
  const service = await testService("orders-worker", {}, shopSettings);
  const bus = await connectBus({ servers: [nats.url], ...service });
  onTestFinished(() => bus.close().then(() => nats.close()));
  const [orders, returns, policy] = await Promise.all([openOrderStore(bus), openReturnStore(bus), loadPolicy("cn")]);
  if (imported.length > 0) await orders.save(imported.map(order));
  const call = async (name, { today = "2026-03-12", caller, ...args } = {}) =>
    shopTools({ orders, returns, policy, today: () => today })
      .find((tool) => tool.name === name)
      .handler({ order_id: "A1", reason: "Chipped", language: "en", ...args }, { caller });
  const serve = async () => bus.serve({ name: "orders-worker", tools: await ordersTools({ ...service, bus }) });
  return { bus, orders, returns, call, serve };
}

test("twenty requests at once record one return", async () => {
  const { call, returns } = await open({});
  const results = await Promise.all(Array.from({ length: 20 }, () => call("request_return")));
  const [record, ...others] = await returns.list();
  expect(others).toEqual([]);
  expect(record).toMatchObject({ kind: "return", reason: "Chipped", refund: { amount: "19.90", currency: "CNY" } });
  expect(new Set(results.map((result) => result.structuredContent.return_id))).toEqual(new Set([record.returnId]));
  expect(results.filter((result) => !result.structuredContent.alreadyRequested)).toHaveLength(1);
  expect(textOf(results[0])).toContain("moves no money");
});

test("24 requests at once on a cluster all get the first record", async () => {
  const cluster = await startNatsCluster();
  const service = await testService("orders-worker", { TOOLBUS_STORAGE_REPLICAS: "3" });
  const bus = await connectBus({ servers: cluster.url.split(","), ...service });
  onTestFinished(() => bus.close().then(() => cluster.close()));
  const returns = await openReturnStore(bus);
  const refund = { amount: "19.90", currency: "CNY" };
  const terms = { kind: "return", reason: "Chipped", requestedOn: "2026-03-12", refund, refundWithinDays: 7 };
  const added = await Promise.all(Array.from({ length: 24 }, () => returns.add(order({}), terms)));
  const [first, ...others] = added.filter(({ isNew }) => isNew);
  expect(others).toEqual([]);
  expect(new Set(added.map(({ record }) => record.returnId))).toEqual(new Set([first.record.returnId]));
});

test("a return outlives its deadline and a re-import, and every order tool mentions it", async () => {
  const { call, orders } = await open({});
  const first = (await call("request_return")).structuredContent;
  await orders.save([order({ id: "A1", totalMinor: 5 })]);
  const late = { today: "2026-06-01", reason: "Again" };
  const repeat = await call("request_return", late);
  expect(repeat.structuredContent).toEqual({ ...first, order_id: "A1", alreadyRequested: true });
  for (const tool of ["lookup_order", "check_return", "calc_refund"]) {
    const result = await call(tool, late);
    expect(result.structuredContent.existingReturn).toMatchObject({ return_id: first.return_id, refund: first.refund });
    expect(textOf(result)).toContain(first.return_id);
    expect(JSON.stringify(result)).not.toMatch(/Chipped|No refund/);
  }
});

test.each([
  ["expired", { deliveredOn: "2026-01-05" }, "period is over"],
  ["not_delivered", { status: "shipped", deliveredOn: undefined }, "in transit"],
  ["unknown", { deliveredOn: undefined }, "On which day"],
  ["closed", { status: "refunded" }, "already been"],
])("refuses an order that is %s, and says why", async (verdict, changes, why) => {
  const { call, returns } = await open(changes);
  const refusal = { code: "return_refused", message: expect.stringContaining(why), details: { verdict } };
  await expect(call("request_return")).rejects.toMatchObject(refusal);
  expect(await returns.list()).toEqual([]);
});

test("another customer can neither request a return nor learn of one", async () => {
  const { call, returns } = await open({});
  const request = (customer) => call("request_return", as(customer));
  await expect(request("bob")).rejects.toMatchObject({ code: "order_not_found" });
  expect(await returns.list()).toEqual([]);
  await request("ann");
  await expect(request("bob")).rejects.toMatchObject({ code: "order_not_found" });
});

test("keeps the customer's delivery date, and tells A-1 from A1", async () => {
  const { call, returns } = await open({ id: "A1", deliveredOn: undefined }, { id: "A-1", status: "unpaid" });
  await call("request_return", { delivered_on: "2026-03-11" });
  expect(textOf(await call("request_return", { order_id: "A-1" }))).toMatch(/cancellation request.*No refund/);
  expect((await call("check_return")).structuredContent.verdict).toBe("returnable");
  expect((await returns.list()).find(({ orderId }) => orderId === "A1").claimedDeliveryOn).toBe("2026-03-11");
});

test("an example's return is marked, and never attaches to a real order with its id", async () => {
  const { bus, orders, returns, serve } = await open();
  await serve();
  const request = (reason) => bus.call("request_return", { order_id: "ord003", reason, language: "zh-TW" });
  expect(errorOf(await request(" "))?.message).toContain("reason");
  expect(textOf(await request("不要了"))).toMatch(/取消申請.*599\.00 CNY.*範例訂單/s);
  await orders.save([order({ id: "ORD003", status: "paid" })]);
  expect((await request("不要了")).structuredContent).toMatchObject({ example: false, alreadyRequested: false });
  expect((await returns.list()).map(({ example }) => example)).toEqual([true, false]);
});

test.each([
  [{ status: "refunded" }, "refunded"],
  [{ refundedMinor: 1990 }, "refunded"],
  [{ status: "cancelled" }, "cancelled"],
])("no tool promises a return's money once the order is %j", async (changes, state) => {
  const { call, orders } = await open({});
  await call("request_return");
  await orders.save([order(changes)]);
  for (const tool of TOOLS) {
    const result = await call(tool);
    const { existingReturn, ...data } = result.structuredContent;
    expect(existingReturn ?? data).toMatchObject({ state, refund: { amount: "0.00" } });
    expect(data.refund?.amount ?? "0.00").toBe("0.00");
    expect(textOf(result)).not.toMatch(/due within|stands/);
  }
});

test("a later refund of a part is deducted from a request, and an earlier one only once", async () => {
  const { call, orders } = await open({ refundedMinor: 400 });
  expect((await call("request_return")).structuredContent.refund.amount).toBe("15.90");
  await orders.save([order({ refundedMinor: 900 })]);
  for (const tool of ["calc_refund", "request_return"]) {
    const result = await call(tool, { language: "zh-CN" });
    expect(result.structuredContent.refund.amount).toBe("10.90");
    expect(textOf(result)).toMatch(/已退还部分款项.*10\.90/);
  }
});

test.each([
  ["on the same day", {}, "2026-03-12"],
  ["after the deadline", {}, "2026-06-01"],
  ["after a corrected total", { totalMinor: 2500 }, "2026-03-12"],
  ["after a refund of a part", { refundedMinor: 500 }, "2026-06-01"],
])("calc_refund gives the sum of request_return, before the request and %s", async (_, changes, today) => {
  const { call, orders } = await open({});
  const refund = async (tool, args) => (await call(tool, args)).structuredContent.refund;
  expect(await refund("calc_refund")).toEqual(await refund("request_return"));
  await orders.save([order(changes)]);
  const due = await refund("request_return", { today });
  expect(due.amount).toBe(changes.refundedMinor ? "14.90" : "19.90");
  expect([await refund("calc_refund", { today }), await refund("check_return", { today })]).toEqual([due, due]);
});

test("a return gives back a payment that was recorded after it", async () => {
  const { call, orders } = await open({ outstandingMinor: 1990 });
  expect((await call("request_return")).structuredContent.refund.amount).toBe("0.00");
  await orders.save([order({})]);
  for (const tool of TOOLS.slice(1)) expect((await call(tool)).structuredContent.refund.amount).toBe("19.90");
});

test("a cancellation that came too late gives way to one return", async () => {
  const { call, orders, returns } = await open({ status: "paid", deliveredOn: undefined });
  await call("request_return");
  await orders.save([order({ status: "shipped", deliveredOn: undefined })]);
  await expect(call("request_return")).rejects.toThrow(/in transit.*lapsed/);

  await orders.save([order({})]);
  const { structuredContent: offer } = await call("calc_refund");
  expect(offer).toMatchObject({ verdict: "returnable", refund: { amount: "19.90" } });
  expect(offer.existingReturn).toBeUndefined();
  await Promise.all(Array.from({ length: 5 }, () => call("request_return")));
  expect((await returns.list()).map(({ kind }) => kind)).toEqual(["cancellation", "return"]);
  expect((await call("lookup_order")).structuredContent.existingReturn.kind).toBe("return");
});

test.each([{}, { orderedOn: "2026-03-03" }, { totalMinor: 2500 }, { items: [] }])(
  "an order keeps its owner and its return when imported without a customer, with %j",
  async (changes) => {
    const { call, orders } = await open({ orderedOn: "2026-03-02" });
    const { return_id } = (await call("request_return", as("ann"))).structuredContent;
    await orders.save([order({ orderedOn: "2026-03-02", customer: undefined, ...changes })]);
    expect((await call("lookup_order", as("ann"))).structuredContent.existingReturn).toMatchObject({ return_id });
  },
);

test.each([
  { customer: "bob" },
  { customer: undefined, orderedOn: "2026-03-08" },
  { customer: undefined, items: [{ name: "Lamp", quantity: 1 }] },
  { customer: undefined, orderedOn: undefined, totalMinor: 500 },
])("a number that is reused with %j passes on neither the owner nor the return", async (changes) => {
  const first = { orderedOn: "2026-03-02" };
  const { call, orders, returns } = await open(first);
  const { return_id } = (await call("request_return", as("ann"))).structuredContent;
  const reused = [];
  await orders.save([order({ ...first, ...changes })], { onReused: (id) => reused.push(id) });
  expect(reused).toEqual(["#a1"]);
  await expect(call("lookup_order", as("ann"))).rejects.toMatchObject({ code: "order_not_found" });
  for (const tool of TOOLS) expect(JSON.stringify(await call(tool, as(changes.customer)))).not.toContain(return_id);
  expect(await returns.list()).toHaveLength(2);

  await orders.save([order(first)]);
  expect((await call("request_return", as("ann"))).structuredContent).toMatchObject({ return_id });
});

test("a call that may ask for part of an order is refused by every tool, and other unknown fields are ignored", async () => {
  const items = ["Mug", "Lamp", "Rug"].map((name) => ({ name, quantity: 1 }));
  const { bus, returns, serve } = await open({ status: "paid", items });
  await serve();
  const call = (tool, extra) => bus.call(tool, { order_id: "A1", reason: "Chipped", ...extra });
  const parts = [
    { item: "Mug" },
    { items: ["Mug"] },
    { sku: 7 },
    { quantity: 1 },
    { productName: "mug" },
    { 商品: "杯" },
    { line_item_ids: [1] },
    { refund_amount: 5 },
    { partial: true },
    { all_items: false },
    { keep: "Rug" },
    { what: "Mug" },
    { options: { qty: 2 } },
  ];
  for (const extra of parts) {
    for (const tool of TOOLS.slice(1)) expect(errorOf(await call(tool, extra))?.code, tool).toBe("invalid_arguments");
  }
  expect(textOf(await call("request_return", { item: "Mug", language: "zh-TW" }))).toContain("整筆");
  expect(await returns.list()).toEqual([]);

  const harmless = { note: "Hi", account: "x", confirm: true, item: null, sku: "", items: "all", quantity: 3 };
  expect(textOf(await call("request_return", harmless))).toMatch(/19\.90.*every item/);
});

test("naming an order's only item narrows nothing", async () => {
  const { call } = await open({});
  expect((await call("request_return", { item: "Mug" })).structuredContent.refund.amount).toBe("19.90");
});

test("opens format 1 as it was first stored", async () => {
  const { bus, call, returns } = await open({ refundedMinor: 500 });
  const stored = {
    returnId: "RET-0123456789AB",
    orderId: "#a1",
    example: false,
    kind: "return",
    reason: "Chipped",
    requestedAt: "2026-03-11T17:00:00.000Z",
    requestedOn: "2026-03-12",
    refund: { amount: "19.90", currency: "CNY" },
    refundWithinDays: 7,
    returnPostage: "buyer",
    claimedDeliveryOn: "2026-03-10",
    customer: "ann",
  };
  const bucket = await bus.bucket({ name: "returns", version: 1, schema: z.unknown() });
  await bucket.put(["shop", "A1"], stored);
  expect(await returns.find(order())).toEqual(stored);
  expect((await call("request_return")).structuredContent.refund.amount).toBe("14.90");
  for (const other of [{ customer: "bob" }, { orderedOn: "2026-04-01" }, { customer: undefined, totalMinor: 3300 }]) {
    expect(await returns.find(order(other))).toBeUndefined();
  }

  expect(await returns.find(order({ customer: undefined }))).toEqual(stored);
  await bucket.put(["shop", "A1"], { ...stored, customer: undefined });
  expect(await returns.find(order({ customer: undefined, totalMinor: 500 }))).toBeUndefined();
  await bucket.put(["shop", "A1"], stored);

  // A later delivery shows another sale only where the first date was the shop's, and not the customer's word.
  expect(await returns.find(order({ deliveredOn: "2026-04-01" }))).toEqual(stored);
  await bucket.put(["shop", "A1"], { ...stored, claimedDeliveryOn: undefined });
  expect(await returns.find(order({ deliveredOn: "2026-04-01" }))).toBeUndefined();
});
