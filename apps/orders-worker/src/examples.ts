import { addDays, type Day } from "@toolbus/runtime";
import { identityOf, idKey, type Order, positionOf } from "./order.ts";
import type { OrderStore } from "./store/index.ts";

/** Whose the example orders are. */
export const EXAMPLE_CUSTOMER = "example";

/** What the tools read. */
export interface OrderBook extends Pick<OrderStore, "exist" | "list"> {
  /** Every order whose id has this `idKey`. */
  find(key: string): Promise<Order[]>;
}

function example(id: string, name: string, totalMinor: number): Omit<Order, "status"> {
  const items = [{ name, quantity: 1 }];
  return { id, items, currency: "CNY", totalMinor, refundedMinor: 0, customer: EXAMPLE_CUSTOMER, example: true };
}

/** Three orders to try the tools on, newest first. They are dated at each look-up, so that they never expire. */
function exampleOrders(today: Day): Order[] {
  const daysAgo = (count: number): Day => addDays(today, -count);
  return [
    { ...example("ORD003", "机械键盘", 59_900), status: "paid", orderedOn: daysAgo(0) },
    { ...example("ORD001", "无线耳机", 29_900), status: "shipped", orderedOn: daysAgo(2) },
    { ...example("ORD002", "手机壳", 3900), status: "delivered", orderedOn: daysAgo(5), deliveredOn: daysAgo(2) },
  ];
}

export function findExample(id: string, today: Day): Order | undefined {
  return exampleOrders(today).find((order) => identityOf(order) === identityOf({ id }));
}

/** The shop's own orders or, until it has stored one, the examples. */
export function withExamples(store: OrderStore, today: () => Day): OrderBook {
  return {
    exist: () => store.exist(),
    find: async (key) => (await store.find(key)) ?? exampleOrders(today()).filter(({ id }) => idKey(id) === key),
    async list(customer, count, before) {
      if (customer !== EXAMPLE_CUSTOMER || (await store.exist())) return store.list(customer, count, before);
      return exampleOrders(today())
        .filter((order) => before === undefined || positionOf(order) < before)
        .slice(0, count);
    },
  };
}
