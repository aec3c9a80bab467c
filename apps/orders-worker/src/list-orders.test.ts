import { expect, test } from "vitest";
import { ANN, daysAgo, order, STAFF, startShop } from "./shop.fixture.ts";

const idsIn = ({ orders, code }) => code ?? orders.map(({ order_id }) => order_id).join();

test("lists a customer's own orders, or those of the customer whom staff name, and refuses everyone else", async () => {
  const { call } = await startShop(order("A"), order("B", { customer: "bob" }), order("C", { customer: undefined }));
  const cases = [
    [ANN, undefined, "A"],
    [ANN, "ann", "A"],
    [ANN, "bob", "forbidden"],
    [{ ...ANN, staff: true }, "bob", "forbidden"],
    [{ name: "new", customer: "eve" }, undefined, ""],
    [STAFF, "bob", "B"],
    [undefined, "bob", "B"],
    [STAFF, undefined, "customer_required"],
    [undefined, undefined, "customer_required"],
    [{ name: "web" }, undefined, "forbidden"],
    [{ name: "web", tools: ["list_orders"] }, "bob", "forbidden"],
    [{ name: "oidc:ann", user: "ann" }, "ann", "forbidden"],
  ];
  for (const [caller, customer, expected] of cases) {
    expect(idsIn(await call("list_orders", { customer }, caller)), JSON.stringify([caller, customer])).toBe(expected);
  }
});

test("a person who is neither a customer nor staff reaches no order, even with a staff tool's name", async () => {
  const { call, request } = await startShop(order("A"), order("G", { customer: undefined }));
  const return_id = await request("A");
  const tools = ["lookup_order", "check_return", "calc_refund", "request_return"];
  const caller = { name: "oidc:ann", user: "ann", tools: [...tools, "list_returns", "decide_return", "upsert_order"] };
  for (const tool of tools) {
    for (const order_id of ["A", "G"])
      expect((await call(tool, { order_id, reason: "No" }, caller)).code).toBe("order_not_found");
  }
  expect((await call("list_returns", {}, caller)).code).toBe("forbidden");
  expect((await call("decide_return", { return_id, decision: "accepted" }, caller)).code).toBe("forbidden");
  expect((await call("upsert_order", { order_id: "A", status: "paid" }, caller)).code).toBe("forbidden");
});

test("pages neither repeat nor skip an order when a new one comes between", async () => {
  const { call } = await startShop(...[2, 3, 4, 5].map((days) => order(`N${days}`, { orderedOn: daysAgo(days) })));
  const first = await call("list_orders", { limit: 2 }, ANN);
  await call("upsert_order", { order_id: "N0", status: "paid", total: 1, customer: "ann", ordered_on: daysAgo(0) });
  const second = await call("list_orders", { limit: 2, cursor: first.nextCursor }, ANN);
  expect([idsIn(first), idsIn(second), second.nextCursor]).toEqual(["N2,N3", "N4,N5", undefined]);
  expect(first.text).toContain(first.nextCursor);
  expect(idsIn(await call("list_orders", { cursor: "2" }, ANN))).toBe("invalid_arguments");
});

test("the examples are the customer example's, and are listed for the operator until the shop has an order", async () => {
  const { call } = await startShop();
  for (const caller of [undefined, { name: "key", customer: "example" }]) {
    const listed = await call("list_orders", { language: "zh-CN" }, caller);
    expect([idsIn(listed), listed.text]).toEqual(["ORD003,ORD001,ORD002", expect.stringContaining("示例订单")]);
  }
  expect(idsIn(await call("list_orders", {}, ANN))).toBe("");
  await call("upsert_order", { order_id: "A", status: "paid", total: 1 });
  expect(idsIn(await call("list_orders", { customer: "example" }))).toBe("");
  expect((await call("lookup_order", { order_id: "ORD001" })).code).toBe("order_not_found");
});
