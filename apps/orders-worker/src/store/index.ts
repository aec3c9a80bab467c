import { randomUUID } from "node:crypto";
import { type Bus, inBatches } from "@toolbus/bus";
import type { Day } from "@toolbus/runtime";
import { identityAt, identityOf, idKey, type Order, positionOf, type Progress, stageOf } from "../order.ts";
import { belongsTo } from "../sale.ts";
import { NEWEST } from "./customer-index.ts";
import { openImports, type Rewrite, type Row } from "./imports.ts";
import { currentOf, merge, type MergeOptions } from "./merge.ts";
import { openUpdates } from "./updates.ts";

export { lastOrderDay } from "./merge.ts";

/** A shop's orders: what it has imported, as its updates leave them. */
export interface OrderStore {
  /** Whether the shop has ever stored an order. */
  exist(): Promise<boolean>;
  /** Every order whose id has this `idKey`. Nothing unless they `exist`. */
  find(key: string): Promise<Order[] | undefined>;
  /** The order with this identity. */
  get(id: string): Promise<Order | undefined>;
  /** Up to `count` of a customer's orders, newest first, from before a position. */
  list(customer: string, count: number, before?: string): Promise<Order[]>;
  /** Imports the orders. It stores all of them or, when it throws, none. */
  save(
    orders: Order[],
    options?: MergeOptions & Pick<Rewrite, "signal" | "onProgress">,
  ): Promise<{ added: number; total: number }>;
  /** Stores what `change` makes of an order. It is called again whenever another update comes between. */
  update(id: string, today: Day, change: (order: Order | undefined) => Order): Promise<Changed>;
  /** Removes a customer's orders, and every earlier state that names the customer. Gives how many orders there were. */
  erase(customer: string): Promise<number>;
}

interface Changed {
  before: Order | undefined;
  order: Order;
}

function furthestOf(a: Progress, b: Progress = a): Progress {
  const status = stageOf(a.status) > stageOf(b.status) ? a.status : b.status;
  return { status, refundedMinor: Math.max(a.refundedMinor, b.refundedMinor) };
}

export async function openOrderStore(bus: Bus): Promise<OrderStore> {
  const [imports, updates] = await Promise.all([openImports(bus), openUpdates(bus)]);

  async function find(key: string): Promise<Order[] | undefined> {
    const [rows, updated] = await Promise.all([imports.find(key), updates.find(key)]);
    if (!rows) return undefined;
    const byIdentity = new Map(updated.map((update) => [identityOf(update.order), update]));
    const added = updated.filter(({ order }) => !rows.some((row) => identityOf(row) === identityOf(order)));
    const imported = rows.flatMap((row) => currentOf(row, byIdentity.get(identityOf(row))) ?? []);
    return [...imported, ...added.map(({ order }) => order)];
  }

  /** The indexes only say where to look. An order may have moved on to another day or another customer. */
  async function orderAt(position: string, customer: string): Promise<Order[]> {
    const orders = (await find(idKey(identityAt(position) ?? ""))) ?? [];
    return orders.filter((order) => positionOf(order) === position && belongsTo(order, customer));
  }

  async function list(customer: string, count: number, before = NEWEST): Promise<Order[]> {
    const [imported, updated] = await Promise.all([
      imports.positions(customer, before, count),
      updates.positions(customer),
    ]);
    const candidates = new Set([...imported, ...updated.filter((position) => position < before)]);
    const positions = [...candidates].sort().reverse().slice(0, count);
    const orders = (await inBatches(positions, (position) => orderAt(position, customer))).flat();
    if (positions.length < count || orders.length >= count) return orders;
    return [...orders, ...(await list(customer, count - orders.length, positions.at(-1)))];
  }

  return {
    exist: () => imports.exist(),
    find,
    get: async (id) => (await find(idKey(id)))?.find((order) => identityOf(order) === identityOf({ id })),
    list,
    async save(fresh, options = {}) {
      const updated = new Map((await updates.all()).map((update) => [identityOf(update.order), update]));
      const [known, withoutRow] = [new Set<string>(), new Set(updated.keys())];
      function mergeShard(earlier: Row[], share: Order[]): Row[] {
        const stored = new Set(earlier.map(identityOf));
        for (const id of share.map(identityOf)) if (stored.has(id) || updated.has(id)) known.add(id);
        const rows = merge(earlier, share, updated, options);
        for (const row of rows) withoutRow.delete(identityOf(row));
        return rows;
      }
      const rows = await imports.rewrite({ ...options, fresh, merge: mergeShard });
      return { added: fresh.length - known.size, total: rows + withoutRow.size };
    },
    async update(id, updatedOn, change) {
      let changed!: Changed;
      await updates.put(id, async (latest) => {
        const rows = await imports.find(idKey(id));
        const row = rows?.find((each) => identityOf(each) === identityOf({ id }));
        const before = currentOf(row, latest);
        const order = change(before);
        if (!rows) await imports.begin();
        changed = { before, order };
        return { id: randomUUID(), order, updatedOn, reached: furthestOf(furthestOf(order, before), latest?.reached) };
      });
      return changed;
    },
    async erase(customer) {
      const owned = new Set((await list(customer, Infinity)).map(identityOf));
      const isErased = (order: Order): boolean => belongsTo(order, customer) || owned.has(identityOf(order));
      const updated = (await updates.all()).map(({ order }) => order).filter(isErased);
      // In this order no step uncovers a state that names someone else, should the next one never come.
      for (const order of updated) if (!belongsTo(order, customer)) await updates.erase(order);
      await imports.erase(isErased);
      for (const order of updated) await updates.erase(order);
      await updates.erasePositions(customer);
      return owned.size;
    },
  };
}
