import { expect, test } from "vitest";
import { z } from "zod";
import { ANN, daysAgo, order, STAFF, startShop } from "./shop.fixture.ts";

const idsIn = ({ returns }) => returns.map(({ order_id }) => order_id).join();
const raw = (bus) => bus.bucket({ name: "returns", version: 1, schema: z.any() });

test("no customer or plain key may call the staff's tools", async () => {
  const { call } = await startShop();
  for (const tool of ["list_returns", "decide_return", "upsert_order"]) {
    for (const caller of [ANN, { name: "web" }]) expect((await call(tool, {}, caller)).code).toBe("forbidden");
  }
});

test.each([
  [["accepted"], "open", "19.90", /accepted it on.*refund is 19\.90/, /同意该申请.*应退 19\.90/],
  [["declined"], "declined", "0.00", /declined it on.*No refund is due.*已使用/, /拒绝该申请.*没有应退.*已使用/],
  [["accepted", "refunded"], "refunded", "0.00", /refunded it on/, /完成退款/],
])("after %j every tool tells the customer, and not who decided", async (decisions, state, amount, en, zh) => {
  const { call, request } = await startShop(order("A"));
  const return_id = await request("A");
  for (const decision of decisions) await call("decide_return", { return_id, decision, reason: "已使用" }, STAFF);
  for (const tool of ["list_orders", "lookup_order", "check_return", "calc_refund", "request_return"]) {
    for (const [language, words] of Object.entries({ en, "zh-CN": zh })) {
      const result = await call(tool, { order_id: "A", reason: "Again", language }, ANN);
      const decision = { status: decisions.at(-1), decidedOn: daysAgo(0) };
      expect((result.orders?.[0] ?? result).existingReturn ?? result).toMatchObject({ return_id, state, decision });
      expect(result.refund?.amount ?? amount).toBe(amount);
      expect(result.text).toMatch(words);
      expect(JSON.stringify(result)).not.toMatch(/sam\b|Chipped/);
      expect(/due within|can be returned|天内退还|可以退货/.test(result.text)).toBe(state === "open");
    }
  }
  const { alreadyRefunded } = await call("calc_refund", { order_id: "A" }, ANN);
  expect(alreadyRefunded.amount).toBe(state === "refunded" ? "19.90" : "0.00");
});

test("takes only the legal decisions, and a repeat changes nothing", async () => {
  const { call, request, events } = await startShop(order("A"), order("B"));
  const [a, b] = [await request("A"), await request("B")];
  const steps = [
    [a, "refunded", "decision_refused"],
    [a, "accepted", false],
    [a.toLowerCase(), "accepted", true],
    [a, "declined", "decision_refused"],
    [a, "refunded", false],
    [a, "accepted", true],
    [b, "declined", false],
    [b, "accepted", "decision_refused"],
    [b, "refunded", "decision_refused"],
    ["RET-*", "accepted", "return_not_found"],
  ];
  expect((await call("decide_return", { return_id: b, decision: "declined", reason: "" })).text).toContain("required");
  for (const [return_id, decision, expected] of steps) {
    const { code, alreadyDecided } = await call("decide_return", { return_id, decision, reason: "Worn" }, STAFF);
    expect(code ?? alreadyDecided, `${return_id} ${decision}`).toBe(expected);
  }

  const refund = { amount: "19.90", currency: "CNY" };
  const emitted = await events("toolbus.return.");
  expect(emitted).toMatchObject([
    { type: "toolbus.return.requested", subject: a, user: "ann", data: { returnId: a, orderId: "A", refund } },
    { type: "toolbus.return.requested", subject: b, data: { kind: "return" } },
    { type: "toolbus.return.accepted", subject: a, caller: STAFF.name, customer: "ann" },
    { type: "toolbus.return.refunded", subject: a, data: { refund } },
    { type: "toolbus.return.declined", subject: b, data: { requestedRefund: refund, refund: { amount: "0.00" } } },
  ]);
  expect(JSON.stringify(emitted)).not.toMatch(/Chipped|Worn/);
});

test("an event has the trace of its call", async () => {
  const { context, request, events } = await startShop(order("A"));
  const traceid = "ab".repeat(16);
  const parent = { traceparent: `00-${traceid}-${"cd".repeat(8)}-00` };
  await context.telemetry.withSpan("ask", { parent }, () => request("A"));
  expect(await events("toolbus.return.")).toMatchObject([{ traceid }]);
});

test("of staff who decide at once, one wins", async () => {
  const { call, request, events } = await startShop(order("A"));
  const return_id = await request("A");
  const decide = (_, n) =>
    call("decide_return", { return_id, decision: n % 2 ? "accepted" : "declined", reason: "No" });
  const results = await Promise.all(Array.from({ length: 10 }, decide));
  expect(results.filter(({ alreadyDecided }) => alreadyDecided === false)).toHaveLength(1);
  expect(results.filter(({ code }) => code === "decision_refused")).toHaveLength(5);
  expect(await events("toolbus.return.")).toHaveLength(2);
});

test("a declined cancellation leaves the way free for a return, and an accepted one waits for its refund", async () => {
  const paid = { status: "paid", deliveredOn: undefined };
  const { call, request, events } = await startShop(order("A", paid), order("B", paid));
  const [a, b] = [await request("A"), await request("B")];
  await call("decide_return", { return_id: a, decision: "declined", reason: "Packed" });
  await call("upsert_order", { order_id: "A", delivered_on: daysAgo(0) });
  expect((await call("check_return", { order_id: "A" })).text).toMatch(/can be returned.*declined.*Packed/);
  expect(await request("A")).not.toBe(a);

  await call("decide_return", { return_id: b, decision: "accepted" });
  await call("upsert_order", { order_id: "B", status: "cancelled" });
  expect((await call("list_returns")).returns).toMatchObject([
    { return_id: b, next: ["refunded"] },
    { kind: "return" },
  ]);
  expect((await call("decide_return", { return_id: b, decision: "refunded" })).state).toBe("refunded");
  expect(await events("toolbus.return.refunded")).toMatchObject([{ data: { refund: { amount: "19.90" } } }]);
  expect((await call("calc_refund", { order_id: "B" })).alreadyRefunded.amount).toBe("19.90");
});

test("lists in pages what needs staff, as decisions and orders leave it", async () => {
  const ids = ["A", "B", "C", "D", "E"];
  const { call, request } = await startShop(...ids.map((id) => order(id)), order("F", { customer: "bob" }));
  const requests = [];
  for (const id of ids) requests.push(await request(id));
  await request("F", { name: "bob" });
  await call("decide_return", { return_id: requests[0], decision: "accepted" });
  await call("decide_return", { return_id: requests[1], decision: "declined", reason: "Worn" });
  await call("upsert_order", { order_id: "C", status: "refunded" });

  async function pages(args, caller = STAFF) {
    const page = await call("list_returns", { limit: 2, ...args }, caller);
    return [idsIn(page), ...(page.nextCursor ? await pages({ ...args, cursor: page.nextCursor }, caller) : [])];
  }
  expect(await pages({})).toEqual(["A,D", "E,F"]);
  expect(await pages({ show: "all" })).toEqual(["F,E", "D,C", "B,A"]);
  expect(await pages({}, { ...STAFF, customer: "bob" })).toEqual(["F"]);
  expect((await call("list_returns", { cursor: "all-3" })).code).toBe("invalid_arguments");
  await call("upsert_order", { order_id: "C", status: "delivered" });
  expect(await pages({})).toEqual(["A,D", "E,F", "C"]);
});

test("returns from before there were events are listed and decided, and only the decision has an event", async () => {
  const { bus, shop, call, events, inspector } = await startShop(
    ...Array.from({ length: 150 }, (_, n) => order(`N${n}`, n < 148 ? { status: "refunded" } : {})),
  );
  const bucket = await raw(bus);
  const terms = { kind: "return", reason: "Old", refund: { amount: "19.90", currency: "CNY" }, refundWithinDays: 7 };
  const when = { requestedAt: new Date().toISOString(), requestedOn: daysAgo(0), example: false, customer: "ann" };
  for (let n = 0; n < 150; n++)
    await bucket.put(["shop", `N${n}`], { returnId: `RET-${n}`, orderId: `N${n}`, ...terms, ...when });
  expect(idsIn(await call("list_returns"))).toBe("N148,N149");
  await call("decide_return", { return_id: "RET-148", decision: "accepted" });
  await shop.returns.publishEvents();
  expect(await events("toolbus.return.")).toMatchObject([{ type: "toolbus.return.accepted" }]);
  expect(await inspector.countMessages(() => call("list_returns"))).toBeLessThan(150);
});

test("an event that was published but is still in its outbox is not stored again", async () => {
  const { bus, shop, request, events } = await startShop(order("A"));
  await request("A");
  const [outbox, bucket] = [await events("toolbus.return."), await raw(bus)];
  await bucket.update(["shop", "A"], (record) => ({ ...record, outbox }));
  await shop.returns.publishEvents();
  expect(await events("toolbus.return.")).toHaveLength(1);
  expect((await bucket.get(["shop", "A"])).value).not.toHaveProperty("outbox");
});
