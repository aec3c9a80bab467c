import { personKey } from "@toolbus/bus";
import { expect, test } from "vitest";
import { customerData } from "./customer-data.ts";
import { order, STAFF, startShop } from "./shop.fixture.ts";

const EVE = "Eve@example.com";

test("exports and erases a customer's orders and returns, with every earlier state, and nobody else's", async () => {
  const eves = (id) => order(id, { customer: EVE, items: [{ name: "Teapot", quantity: 1 }] });
  const imported = [
    eves("OWN"),
    eves("GIVEN"),
    eves("REUSED"),
    order("TAKEN"),
    { ...eves("GUEST"), customer: undefined },
  ];
  const { call, request, shop, context, inspector } = await startShop(order("A"), ...imported);
  const returns = [];
  for (const id of ["OWN", "REUSED", "GUEST"]) returns.push(await request(id, STAFF));
  await call("decide_return", { return_id: returns[0], decision: "declined", reason: "Worn" }, STAFF);
  await call("upsert_order", { order_id: "NEW", status: "paid", total: 1, customer: EVE });
  await call("upsert_order", { order_id: "TAKEN", customer: EVE });
  await call("upsert_order", { order_id: "GIVEN", customer: "ann", items: [] });
  await shop.store.save([order("REUSED"), eves("GUEST")]);
  const anns = await request("REUSED");

  const data = await customerData(context);
  const exported = await data.export("eve@example.com");
  expect(exported.orders.map(({ order_id }) => order_id)).toEqual(["TAKEN", "GUEST", "OWN", "NEW"]);
  expect(exported.returns).toMatchObject([{ reason: "Chipped OWN", decisions: [{ reason: "Worn" }] }, {}, {}]);
  expect(JSON.stringify(exported)).not.toContain('"sam"');

  await call("list_returns");
  expect(await data.erase("eve@example.com")).toEqual({ orders: 4, returns: 3 });
  expect(await data.erase(EVE)).toEqual({ orders: 0, returns: 0 });
  const stored = JSON.stringify((await inspector.dump()).filter(({ config }) => config.name.startsWith("KV_")));
  for (const trace of [EVE, personKey(EVE).slice(0, 12), "Teapot", "Worn", "OWN", "TAKEN", ...returns]) {
    expect(stored).not.toContain(trace);
  }
  expect((await call("list_orders", { customer: "ann" })).orders).toMatchObject([
    { order_id: "REUSED", existingReturn: { return_id: anns } },
    { order_id: "GIVEN" },
    { order_id: "A" },
  ]);
  expect((await call("list_returns", { show: "all" })).returns).toMatchObject([{ return_id: anns }]);
});
