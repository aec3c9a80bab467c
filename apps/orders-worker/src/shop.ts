import { type Bus, type Caller, ToolError } from "@toolbus/bus";
import { type Day, dayAt } from "@toolbus/runtime";
import { type OrderBook, withExamples } from "./examples.ts";
import type { Order } from "./order.ts";
import { loadPolicy, type Policy } from "./policy.ts";
import { openReturnStore, type ReturnStore } from "./return-store.ts";
import { belongsTo } from "./sale.ts";
import type { ShopSettings } from "./settings.ts";
import { openOrderStore, type OrderStore } from "./store/index.ts";

export interface Shop {
  /** The shop's own orders. */
  store: OrderStore;
  /** Those, or the examples. */
  orders: OrderBook;
  returns: ReturnStore;
  policy: Policy;
  timeZone: string;
  today(): Day;
}

export async function openShop(bus: Bus, settings: ShopSettings): Promise<Shop> {
  const timeZone = settings.TOOLBUS_SHOP_TIMEZONE;
  const today = (): Day => dayAt(new Date(), timeZone);
  const policy = await loadPolicy(settings.TOOLBUS_RETURN_POLICY);
  const [store, returns] = await Promise.all([openOrderStore(bus), openReturnStore(bus)]);
  return { store, orders: withExamples(store, today), returns, policy, timeZone, today };
}

/** A customer sees their own. A person who is neither a customer nor staff sees nobody's. */
export function maySee(caller: Caller | undefined, order: Pick<Order, "customer" | "example">): boolean {
  if (caller?.customer !== undefined) return belongsTo(order, caller.customer);
  return caller?.user === undefined || caller.staff === true || order.example;
}

export function wrongCursor(): ToolError {
  return new ToolError("invalid_arguments", "cursor: must be the nextCursor of the page before, unchanged.");
}
