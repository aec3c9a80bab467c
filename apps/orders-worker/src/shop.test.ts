import { connectBus, errorOf, textOf } from "@toolbus/bus";
import { startNats, testService } from "@toolbus/testkit";
import { afterAll, beforeAll, expect, test } from "vitest";
import { shopSettings } from "./settings.ts";
import { ordersTools } from "./worker.ts";

let nats;
let bus;

beforeAll(async () => {
  nats = await startNats();
  const service = await testService("orders-worker", {}, shopSettings);
  bus = await connectBus({ servers: [nats.url], ...service });
  await bus.serve({ name: "orders-worker", tools: await ordersTools({ ...service, bus }) });
});

afterAll(async () => {
  await bus?.close();
  await nats?.close();
});

test.each(["ord001", " ORD001 ", "ORD 001", "ORD-001", "#ORD001", "ＯＲＤ００１", "ORD001\u200b"])(
  "finds ORD001 as %j",
  async (order_id) => {
    expect((await bus.call("lookup_order", { order_id })).structuredContent).toMatchObject({
      order_id: "ORD001",
      status: "shipped",
      items: [{ name: "无线耳机", quantity: 1 }],
      total: { amount: "299.00", currency: "CNY" },
      example: true,
    });
  },
);

test.each([
  ["ORD001", "not_delivered", "0.00"],
  ["ORD002", "returnable", "39.00"],
  ["ORD003", "cancellable", "599.00"],
])("both tools find %s %s, with %s to refund", async (order_id, verdict, amount) => {
  const check = (await bus.call("check_return", { order_id })).structuredContent;
  const refund = (await bus.call("calc_refund", { order_id })).structuredContent;
  expect(check.verdict).toBe(verdict);
  expect(refund).toMatchObject({ ...check, refund: { amount, currency: "CNY" }, refundWithinDays: 7 });
});

test.each([
  ["en", /refund is 39\.00 CNY.*example order/s],
  ["zh-TW", /可以退貨.*可退 39\.00 CNY.*範例訂單/s],
  ["zh-CN", /可以退货.*可退 39\.00 CNY.*示例订单/s],
])("words the refund and the example notice in %s", async (language, expected) => {
  expect(textOf(await bus.call("calc_refund", { order_id: "ORD002", language }))).toMatch(expected);
});

test("names an unknown order", async () => {
  const error = errorOf(await bus.call("lookup_order", { order_id: "ORD009" }));
  expect(error).toMatchObject({ code: "order_not_found", message: expect.stringContaining("ORD009") });
});

test.each(["2999-01-01", "2001-01-01"])("refuses a delivery on %s", async (delivered_on) => {
  const error = errorOf(await bus.call("check_return", { order_id: "ORD001", delivered_on }));
  expect(error?.code).toBe("invalid_delivery_date");
});
