import { connectBus } from "@toolbus/bus";
import { startNats, testService } from "@toolbus/testkit";
import { expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { openOrderStore } from "./index.ts";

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
