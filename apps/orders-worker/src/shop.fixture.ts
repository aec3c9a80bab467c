import { type Bus, type Caller, type CloudEvent, connectBus, errorOf, type ServiceContext, textOf } from "@toolbus/bus";
import { addDays, dayAt } from "@toolbus/runtime";
import { inspect, type Inspector, startNats, testService } from "@toolbus/testkit";
import { onTestFinished } from "vitest";
import type { Order } from "./order.ts";
import { type ShopSettings, shopSettings } from "./settings.ts";
import { openShop, type Shop } from "./shop.ts";
import { ordersTools } from "./worker.ts";

export const daysAgo = (days: number): string => addDays(dayAt(new Date(), "Asia/Shanghai"), -days);

export const ANN = { name: "shop", user: "ann", customer: "ann" };
export const STAFF = { name: "oidc:sam", user: "sam", staff: true };

/** Ann's, and returnable. */
export const order = (id: string, changes?: Partial<Order>): Order => ({
  id,
  status: "delivered",
  items: [{ name: "Mug", quantity: 1 }],
  currency: "CNY",
  totalMinor: 1990,
  refundedMinor: 0,
  orderedOn: daysAgo(5),
  deliveredOn: daysAgo(1),
  customer: "ann",
  example: false,
  ...changes,
});

interface TestShop {
  bus: Bus;
  context: ServiceContext<ShopSettings>;
  shop: Shop;
  inspector: Inspector;
  /** Gives the result's data with its `text`, or the `code` of its failure. */
  call(this: void, tool: string, args?: Record<string, unknown>, caller?: Caller): Promise<Record<string, unknown>>;
  /** Those whose type begins so. */
  events(this: void, prefix: string): Promise<CloudEvent[]>;
  /** Requests a return, as Ann by default, and gives its id. */
  request(this: void, orderId: string, caller?: Caller): Promise<string>;
}

/** A worker on a NATS of its own. */
export async function startShop(...orders: Order[]): Promise<TestShop> {
  const nats = await startNats();
  const service = await testService("orders-worker", {}, shopSettings);
  const bus = await connectBus({ servers: [nats.url], ...service });
  const inspector = await inspect(nats);
  onTestFinished(async () => {
    await Promise.all([bus.close(), inspector.close()]);
    await nats.close();
  });
  const context = { ...service, bus };
  const shop = await openShop(bus, service.settings);
  if (orders.length > 0) await shop.store.save(orders);
  await bus.serve({ name: "orders-worker", tools: await ordersTools(context) });

  async function call(tool: string, args: Record<string, unknown> = {}, caller?: Caller) {
    const result = await bus.call(tool, args, { caller });
    return { ...Object(result.structuredContent), code: errorOf(result)?.code, text: textOf(result) };
  }

  async function events(prefix: string) {
    const found = [];
    for await (const { value } of bus.events.read()) if (value.type.startsWith(prefix)) found.push(value);
    return found;
  }

  const request = async (order_id: string, caller: Caller = ANN): Promise<string> =>
    (await call("request_return", { order_id, reason: `Chipped ${order_id}` }, caller)).return_id;

  return { bus, context, shop, inspector, call, events, request };
}
