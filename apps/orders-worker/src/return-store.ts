import { randomBytes } from "node:crypto";
import type { Bus } from "@toolbus/bus";
import { z } from "zod";
import { minorOf } from "./money.ts";
import { identityOf, type Order } from "./order.ts";
import { PAYERS } from "./policy.ts";
import { isAfter, isSameCustomer, isSameSale } from "./sale.ts";

// Returns have a bucket of their own, which no import touches. docs/returns.md describes the stored format.

export const RETURN_KINDS = ["return", "cancellation"] as const;
export const DECISIONS = ["accepted", "declined", "refunded"] as const;

const ID_BYTES = 6;
const MAX_ADD_TRIES = 5;

const recordSchema = z.object({
  returnId: z.string(),
  orderId: z.string(),
  example: z.boolean(),
  kind: z.enum(RETURN_KINDS),
  reason: z.string(),
  requestedAt: z.string(),
  /** In the shop's time zone. */
  requestedOn: z.string(),
  refund: z.object({ amount: z.string(), currency: z.string() }),
  refundWithinDays: z.int(),
  returnPostage: z.enum(PAYERS).optional(),
  /** The customer's word for the day of delivery, where the verdict rests on it. */
  claimedDeliveryOn: z.string().optional(),
  customer: z.string().optional(),
  /** The order as it then was, to tell it from another sale with its number, and earlier refunds from later ones. */
  sale: z
    .object({
      items: z.array(z.object({ name: z.string(), quantity: z.number() })),
      totalMinor: z.int(),
      refundedMinor: z.int(),
      orderedOn: z.string().optional(),
      deliveredOn: z.string().optional(),
    })
    .optional(),
});

/** A request with the terms of the day it was made. It never changes. */
export type ReturnRecord = z.infer<typeof recordSchema>;

export type ReturnTerms = Omit<ReturnRecord, "returnId" | "orderId" | "example" | "customer" | "requestedAt" | "sale">;

export interface ReturnStore {
  /** The latest request for this sale. */
  find(order: Order): Promise<ReturnRecord | undefined>;
  /** Stores the sale's first request, or the first after `lapsed`. Every later or concurrent one gets that record. */
  add(order: Order, terms: ReturnTerms, lapsed?: ReturnRecord): Promise<{ record: ReturnRecord; isNew: boolean }>;
  /** Oldest first. */
  list(): Promise<ReturnRecord[]>;
}

/** Whether a request under this order's number was made for this sale, and not for another that had the number. */
export function isFor(record: ReturnRecord, order: Order): boolean {
  const { example, customer, sale, refund, requestedOn } = record;
  // The examples are dated anew each day.
  if (example) return true;
  const wasDelivered = record.kind === "return" && record.claimedDeliveryOn === undefined;
  if (wasDelivered && !order.orderedOn && isAfter(order.deliveredOn, requestedOn)) return false;
  if (sale) return isSameSale({ ...sale, customer, currency: refund.currency }, order);
  if (isAfter(order.orderedOn, requestedOn)) return false;
  if (customer !== undefined && order.customer !== undefined) return isSameCustomer(customer, order.customer);
  if (refund.currency !== order.currency) return false;
  // With no customer to go by, only the amount can show that the request is not a stranger's.
  if (customer === order.customer) return minorOf(refund) <= order.totalMinor;
  return [order.totalMinor, order.totalMinor - order.refundedMinor].includes(minorOf(refund));
}

function keyOf(order: Order, place: number): string[] {
  const key = [order.example ? "example" : "shop", identityOf(order)];
  return place === 1 ? key : [...key, String(place)];
}

export async function openReturnStore(bus: Bus): Promise<ReturnStore> {
  const bucket = await bus.bucket({ name: "returns", version: 1, schema: recordSchema });

  /** A number's requests fill its places in turn, so the first free place ends them. */
  async function search(order: Order): Promise<{ latest?: ReturnRecord; free: string[] }> {
    let latest: ReturnRecord | undefined;
    for (let place = 1; ; place++) {
      const entry = await bucket.get(keyOf(order, place));
      if (!entry) return { latest, free: keyOf(order, place) };
      if (isFor(entry.value, order)) latest = entry.value;
    }
  }

  return {
    find: async (order) => (await search(order)).latest,
    async add(order, terms, lapsed) {
      const { id: orderId, example, customer, items, totalMinor, refundedMinor, orderedOn, deliveredOn } = order;
      const returnId = `RET-${randomBytes(ID_BYTES).toString("hex").toUpperCase()}`;
      const sale = { items, totalMinor, refundedMinor, orderedOn, deliveredOn };
      const record = { returnId, orderId, example, customer, requestedAt: new Date().toISOString(), ...terms, sale };
      for (let tries = 0; tries < MAX_ADD_TRIES; tries++) {
        const { latest, free } = await search(order);
        if (latest && latest.returnId !== lapsed?.returnId) return { record: latest, isNew: false };
        if ((await bucket.swap(free, record, undefined)) !== undefined) return { record, isNew: true };
      }
      throw new Error(`The return of order ${orderId} is stored but cannot be read.`);
    },
    async list() {
      const records = await bucket.getMany(await bucket.keys([]));
      return records.sort((a, b) => a.requestedAt.localeCompare(b.requestedAt));
    },
  };
}
