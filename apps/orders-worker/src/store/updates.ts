import { type Bus, personKey, ToolError } from "@toolbus/bus";
import { z } from "zod";
import { identityOf, idKey, type Order, orderSchema, positionOf } from "../order.ts";

// What upsert_order stores has a bucket of its own, which no import writes to. So neither can lose the other's work.

/**
 * @stored order-updates 1 Each order's latest `upsert_order` at `order.ID`, and a customer's updated orders at
 * `customer.DIGEST`. Kept until the customer is erased.
 */
const FORMAT = { name: "order-updates", version: 1 };
/**
 * A customer's positions are one value.
 * @limit Orders of one customer that `upsert_order` stores. More fail as `too_many_orders`.
 */
const MAX_UPDATED_ORDERS = 10_000;

const updateSchema = z.object({
  id: z.string(),
  order: orderSchema,
  /** In the shop's time zone. */
  updatedOn: z.string(),
  /** The furthest that the order is known to have come, even if an update has since set it back. */
  reached: orderSchema.pick({ status: true, refundedMinor: true }),
});

/** An order's latest update. */
export type Update = z.infer<typeof updateSchema>;

export interface Updates {
  /** Those of every order whose id has this `idKey`. */
  find(key: string): Promise<Update[]>;
  all(): Promise<Update[]>;
  /** `next` is given the order's latest update, and again whenever another comes between. */
  put(id: string, next: (latest: Update | undefined) => Promise<Update>): Promise<void>;
  /** Every position that an updated order of this customer has had. */
  positions(customer: string): Promise<string[]>;
  erase(order: Order): Promise<void>;
  erasePositions(customer: string): Promise<void>;
}

const keyOf = (key: string): string[] => ["order", key];
const indexKey = (customer: string): string[] => ["customer", personKey(customer)];

export async function openUpdates(bus: Bus): Promise<Updates> {
  const updates = await bus.bucket({ ...FORMAT, schema: z.array(updateSchema) });
  const index = await bus.bucket({ ...FORMAT, schema: z.array(z.string()) });

  /** @error too_many_orders `upsert_order` has stored as many orders of this customer as it can. Import any more. */
  async function addPosition(order: Order): Promise<void> {
    if (order.customer === undefined) return;
    const position = positionOf(order);
    await index.update(indexKey(order.customer), (positions = []) => {
      if (positions.includes(position)) return undefined;
      if (positions.length < MAX_UPDATED_ORDERS) return [...positions, position];
      const limit = MAX_UPDATED_ORDERS.toLocaleString("en");
      throw new ToolError("too_many_orders", `${limit} orders of this customer have been updated. Import any more.`);
    });
  }

  return {
    find: async (key) => (await updates.get(keyOf(key)))?.value ?? [],
    all: async () => (await updates.getMany(await updates.keys(["order"]))).flat(),
    async put(id, next) {
      await updates.update(keyOf(idKey(id)), async (stored = []) => {
        const latest = stored.find(({ order }) => identityOf(order) === identityOf({ id }));
        const update = await next(latest);
        // First, since a position without its order is passed over, but an order without one would never be listed.
        await addPosition(update.order);
        return [...stored.filter((each) => each !== latest), update];
      });
    },
    positions: async (customer) => (await index.get(indexKey(customer)))?.value ?? [],
    async erase(erased) {
      const key = keyOf(idKey(erased.id));
      await updates.update(key, (stored) => stored?.filter(({ order }) => identityOf(order) !== identityOf(erased)));
      const left = await updates.get(key);
      if (left?.value.length === 0) await updates.erase(key, left.revision);
    },
    erasePositions: (customer) => index.erase(indexKey(customer)),
  };
}
