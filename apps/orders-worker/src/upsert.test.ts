import { expect, test } from "vitest";
import { ANN, daysAgo, order, STAFF, startShop } from "./shop.fixture.ts";

test("adds an order, takes a day of delivery alone, and emits an event for each real change", async () => {
  const { call, events } = await startShop();
  const backend = { name: "sync", tools: ["upsert_order"] };
  const added = { order_id: "#订1", status: "paid", total: 19.9, items: [{ name: "马克杯" }], customer: "ann" };
  expect(await call("upsert_order", added, backend)).toMatchObject({ created: true, total: { amount: "19.90" } });
  const delivered = { order_id: "订1", delivered_on: `${daysAgo(2)}T20:00:00Z` };
  expect(await call("upsert_order", delivered, backend)).toMatchObject({ created: false, changed: true });
  expect(await call("upsert_order", delivered, backend)).toMatchObject({ changed: false });
  expect(await call("check_return", { order_id: "订1" }, ANN)).toMatchObject({
    order_id: "#订1",
    verdict: "returnable",
    deliveredOn: daysAgo(1),
  });
  expect(await events("toolbus.order.")).toMatchObject([
    { subject: "#订1", caller: "sync", customer: "ann", data: { created: true, status: "paid" } },
    { data: { created: false, status: "delivered", previousStatus: "paid" } },
  ]);
});

test("changes to different fields at once all land", async () => {
  const { call, shop } = await startShop(order("A", { status: "paid", deliveredOn: undefined }));
  const changes = [{ delivered_on: daysAgo(1) }, { shipped_on: daysAgo(3) }, { refunded: "1" }, { shipping: "2.5" }];
  await Promise.all(changes.map((each) => call("upsert_order", { order_id: "A", ...each })));
  expect(await shop.store.get("A")).toEqual(
    order("A", { shippedOn: daysAgo(3), refundedMinor: 100, shippingMinor: 250 }),
  );
});

test("works out the status and the owner as an import does", async () => {
  const cases = [
    [{}, { refunded: "19.90" }, { status: "refunded" }],
    [{}, { status: "shipped" }, { status: "shipped", deliveredOn: undefined }],
    [{}, { customer: "guest" }, { customer: undefined }],
    [{}, { customer: "a***n" }, { customer: undefined }],
    [{}, { currency: "jpy", total: 400 }, { currency: "JPY", totalMinor: 400 }],
    [{ status: "cancelled" }, { delivered_on: daysAgo(0) }, { status: "cancelled" }],
    [{ status: "unpaid" }, { delivered_on: daysAgo(0) }, { status: "delivered", outstandingMinor: 1990 }],
  ];
  const { call, shop } = await startShop(...cases.map(([stored], n) => order(`N${n}`, stored)));
  for (const [n, [, changes, expected]] of cases.entries()) {
    await call("upsert_order", { order_id: `N${n}`, ...changes });
    expect({ customer: undefined, deliveredOn: undefined, ...(await shop.store.get(`N${n}`)) }).toMatchObject(expected);
  }
});

test("refuses what an import would, names the cause, and stores nothing", async () => {
  const { call, shop, events } = await startShop(order("A"));
  const cases = [
    [{}, "Give a field"],
    [{ deliveredOn: daysAgo(1) }, "deliveredOn"],
    [{ delivered_on: "2026-02-30" }, "must be a day"],
    [{ delivered_on: `${daysAgo(1)}T10:00:00` }, "with its offset"],
    [{ delivered_on: daysAgo(-3) }, "has not come yet"],
    [{ delivered_on: daysAgo(9) }, "before it was ordered"],
    [{ total: "1.999" }, "no amount of CNY"],
    [{ total: 1e21 }, "no amount of CNY"],
    [{ total: "1,299.00" }, "must be an amount"],
    [{ total: -1 }, "total"],
    [{ total: "99999999999999" }, "largest amount"],
    [{ refunded: 20 }, "more than the total"],
    [{ currency: "USD" }, "needs total again"],
    [{ currency: "XYZ" }, "currency code"],
    [{ items: [{ name: "Mug", quantity: 0.5 }] }, "quantity"],
    [{ order_id: "3.81E+18", status: "paid", total: 1 }, "whole number"],
    [{ order_id: "B", status: "paid" }, "give its status and total"],
  ];
  for (const [changes, cause] of cases) {
    const result = await call("upsert_order", { order_id: "A", ...changes });
    expect(result).toMatchObject({ code: expect.any(String), text: expect.stringContaining(cause) });
  }
  expect([await shop.store.get("A"), await events("toolbus.order.")]).toEqual([order("A"), []]);
});

test("staff who are confined to a customer neither take an order nor give one away", async () => {
  const { call } = await startShop(order("A"), order("B", { customer: "bob" }));
  const codeOf = async (args) => (await call("upsert_order", args, { ...STAFF, customer: "ann" })).code;
  expect(await codeOf({ order_id: "B", customer: "ann" })).toBe("forbidden");
  expect(await codeOf({ order_id: "A", customer: "bob" })).toBe("forbidden");
  expect(await codeOf({ order_id: "A", shipping: 1 })).toBeUndefined();
});
