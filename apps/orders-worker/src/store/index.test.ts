import { connectBus } from "@toolbus/bus";
import { startNats, testService } from "@toolbus/testkit";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { lastOrderDay, openOrderStore } from "./index.ts";

async function open() {
  const nats = await startNats();
  const bus = await connectBus({ servers: [nats.url], ...(await testService("orders-worker")) });
  onTestFinished(() => bus.close().then(() => nats.close()));
  return { nats, bus, store: await openOrderStore(bus) };
}

const order = (id, status = "paid") => ({
  id,
  status,
  items: [{ name: "Mug", quantity: 1 }],
  currency: "CNY",
  totalMinor: 100,
  refundedMinor: 0,
  example: false,
});
const many = (from, count, status?) => Array.from({ length: count }, (_, index) => order(`N${from + index}`, status));

test("a second import updates and adds, also when the store has to grow", async () => {
  const { store } = await open();
  expect(await store.find("N1")).toBeUndefined();
  expect(await store.save(many(0, 500))).toEqual({ added: 500, total: 500 });
  expect(await store.save(many(400, 5000, "shipped"))).toEqual({ added: 4900, total: 5400 });
  for (let number = 0; number < 5400; number += 27) {
    expect(await store.find(`N${number}`)).toEqual([order(`N${number}`, number < 400 ? "paid" : "shipped")]);
  }
  expect(await store.find("N5400")).toEqual([]);
});

test("#1001 and 1001 are one order, but A-1 and A1 are two", async () => {
  const { store } = await open();
  await store.save([order("#1001"), order("A-1")]);
  await store.save([order("1001"), order("A1")]);
  expect((await store.find("1001")).map(({ id }) => id)).toEqual(["1001"]);
  expect((await store.find("A1")).map(({ id }) => id)).toEqual(["A-1", "A1"]);
});

test("an interrupted import changes nothing", async () => {
  const { store } = await open();
  await store.save(many(0, 10));
  const controller = new AbortController();
  const options = { signal: controller.signal, onProgress: () => controller.abort() };
  await expect(store.save(many(0, 5000, "shipped"), options)).rejects.toThrow("aborted");
  expect([await store.find("N1"), await store.find("N4000")]).toEqual([[order("N1")], []]);
});

test("imports at the same time all land, and look-ups meanwhile never miss", async () => {
  const { store } = await open();
  await store.save(many(0, 3000));
  let importing = true;
  const imports = Promise.all([1, 2, 3].map((n) => store.save(many(n * 3000, 3000)))).finally(
    () => (importing = false),
  );
  while (importing) expect(await store.find("N7")).toHaveLength(1);
  expect(Math.max(...(await imports).map(({ total }) => total))).toBe(12_000);
  for (const n of [0, 1, 2, 3]) expect(await store.find(`N${n * 3000 + 5}`)).toHaveLength(1);
});

test("opens format 1 as it was first stored", async () => {
  const { bus, store } = await open();
  const raw = await bus.bucket({ name: "orders", version: 1, schema: z.unknown() });
  const stored = {
    ...order("B-2"),
    shippingMinor: 10,
    orderedOn: "2026-03-01",
    shippedOn: "2026-03-02",
    deliveredOn: "2026-03-03",
    customer: "c1",
  };
  await raw.put(["shard", "7", "181"], [stored]);
  await raw.put("head", { generation: 7, shards: 256, orders: 1, bytes: 200 });
  expect(await store.find("B2")).toEqual([stored]);
});

const DAY = "2026-03-10";
const idsOf = async (store, customer, count = Infinity) => (await store.list(customer, count)).map(({ id }) => id);
const anns = (id, changes?) => ({ ...order(id), customer: "ann", orderedOn: "2026-03-01", ...changes });

test("lists what was stored before customers had an index, whichever replica is asked first", async () => {
  const { bus, store } = await open();
  const raw = await bus.bucket({ name: "orders", version: 1, schema: z.unknown() });
  await raw.put(["shard", "1", "0"], [anns("#999"), anns("#1000"), anns("B", { customer: "bob" }), order("C")]);
  await raw.put("head", { generation: 1, shards: 1, orders: 4, bytes: 600 });
  const lists = await Promise.all([store, store, await openOrderStore(bus)].map((each) => idsOf(each, "ann")));
  expect(lists).toEqual([0, 1, 2].map(() => ["#1000", "#999"]));
  expect(await store.find("C")).toEqual([order("C")]);
});

test("a customer's orders are found across the pages of the index", async () => {
  const { store } = await open();
  const owner = (n) => (n % 3 === 0 ? "Ann@example.com" : `c${n % 40}`);
  await store.save(many(0, 1800).map((each, n) => ({ ...each, customer: owner(n) })));
  for (const customer of ["Ann@example.com", "c0", "c1", "c17", "c39", "nobody"]) {
    const expected = many(0, 1800).flatMap(({ id }, n) => (owner(n) === customer ? id : []));
    expect(await idsOf(store, customer.toLowerCase())).toEqual(expected.reverse());
  }
});

test("after any imports and updates, each customer's list is their orders, newest first", async () => {
  const { store } = await open();
  const ids = ["A1", "A-1", "B2", "订单3"];
  const orders = fc
    .record({
      id: fc.constantFrom(...ids),
      status: fc.constantFrom("paid", "shipped", "delivered"),
      customer: fc.constantFrom("ann", "陈.*", undefined),
      orderedOn: fc.constantFrom("2026-03-01", "2026-03-05", undefined),
    })
    .map((changes) => ({ ...order(""), ...changes }));
  for (const [how, next] of fc.sample(fc.tuple(fc.nat(2), orders), { seed: 18, numRuns: 60 })) {
    await (how === 0 ? store.update(next.id, DAY, () => next) : store.save([next], { overwrite: how === 2 }));
    const stored = await Promise.all(ids.map((id) => store.get(id)));
    for (const customer of ["ann", "陈.*"]) {
      const listed = await store.list(customer, Infinity);
      expect(new Set(listed)).toEqual(new Set(stored.filter((each) => each?.customer === customer)));
      const days = listed.map(({ orderedOn }) => orderedOn ?? "");
      expect(days).toEqual(days.toSorted().reverse());
      expect(await store.list(customer, 2)).toEqual(listed.slice(0, 2));
    }
  }
});

test.each([
  ["is behind", { status: "paid" }, {}, false],
  ["has come as far", { status: "shipped", totalMinor: 7 }, {}, false],
  ["may be of the same day", { status: "paid" }, { exportedOn: DAY }, false],
  ["has come further", { status: "delivered" }, {}, true],
  ["shows a refund", { status: "shipped", refundedMinor: 5 }, {}, true],
  ["is of a later day", { status: "shipped", totalMinor: 7 }, { exportedOn: "2026-03-11" }, true],
  ["is said to be newer", { status: "paid" }, { overwrite: true }, true],
])("an export that %s (%j, %j) replaces an update: %s", async (_, changes, options, wins) => {
  const { store } = await open();
  await store.save([anns("A")]);
  const { order: updated } = await store.update("a", DAY, (before) => ({ ...before, status: "shipped" }));
  const kept = [];
  await store.save([anns("A", changes)], { ...options, onKept: (id) => kept.push(id) });
  const expected = wins ? anns("A", changes) : updated;
  expect([await store.get("A"), kept]).toEqual([expected, wins ? [] : ["A"]]);
  // Nor does the first export, once more, bring anything back.
  await store.save([anns("A")]);
  expect(await store.get("A")).toEqual(expected);
});

test("an update that sets an order back outlasts the export that it corrects", async () => {
  const { store } = await open();
  await store.save([anns("A", { status: "cancelled" })]);
  await store.update("A", DAY, (before) => ({ ...before, status: "paid" }));
  await store.save([anns("A", { status: "cancelled" })]);
  expect((await store.get("A")).status).toBe("paid");
});

test("newer exports keep the day of delivery that they have no column for, and orders that they lack", async () => {
  const { store } = await open();
  for (const id of ["A", "B"]) await store.update(id, DAY, () => anns(id, { status: "delivered", deliveredOn: DAY }));
  const fresh = [anns("A", { status: "delivered", totalMinor: 7 }), anns("C")];
  expect(await store.save(fresh, { overwrite: true })).toEqual({ added: 1, total: 3 });
  await store.save(fresh, { overwrite: true });
  expect(await store.get("A")).toMatchObject({ totalMinor: 7, deliveredOn: DAY });
  expect(await idsOf(store, "ann")).toEqual(["C", "B", "A"]);
});

test.each([
  [{ status: "shipped" }, undefined],
  [{ status: "paid", items: [] }, undefined],
  [{ status: "unpaid" }, 40],
])("a later day's export that knows less (%j) sets no updated order back", async (changes, outstandingMinor) => {
  const { store } = await open();
  const reported = anns("A", { status: "delivered", deliveredOn: DAY, refundedMinor: 5, shippingMinor: 10 });
  await store.update("A", DAY, () => ({ ...reported, outstandingMinor: 40 }));
  for (const exportedOn of ["2026-03-11", "2026-03-12"]) {
    await store.save([anns("A", changes)], { exportedOn });
    expect(await store.get("A")).toEqual({ ...reported, outstandingMinor });
  }
});

test("no update is lost to another, or to an import that runs meanwhile", async () => {
  const { store } = await open();
  await store.save([anns("A")]);
  const refund = (before) => ({ ...before, refundedMinor: before.refundedMinor + 1 });
  const importing = store.save([anns("A"), ...many(0, 3000)]);
  await Promise.all([importing, ...Array.from({ length: 20 }, () => store.update("A", DAY, refund))]);
  expect((await store.get("A")).refundedMinor).toBe(20);
});

test("an export is dated by its last order, but not by one that lies ahead", () => {
  const orders = ["2026-03-02", undefined, "2026-03-09", "2062-03-01"].map((orderedOn) => anns("A", { orderedOn }));
  expect(lastOrderDay(orders, DAY)).toBe("2026-03-09");
});
