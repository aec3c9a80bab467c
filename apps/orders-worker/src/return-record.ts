import { eventSchema } from "@toolbus/bus";
import { z } from "zod";
import { minorOf } from "./money.ts";
import { type Order, orderSchema } from "./order.ts";
import { PAYERS } from "./policy.ts";
import { isAfter, isSameCustomer, isSameSale } from "./sale.ts";

export const RETURN_KINDS = ["return", "cancellation"] as const;
export const DECISIONS = ["accepted", "declined", "refunded"] as const;

const decisionSchema = z.object({
  status: z.enum(DECISIONS),
  decidedAt: z.string(),
  /** In the shop's time zone. */
  decidedOn: z.string(),
  by: z.string(),
  reason: z.string().optional(),
  /** With `refunded`: all that had then been paid back for the order, which its export may not show yet. */
  refundedMinor: z.int().optional(),
});

export const recordSchema = z.object({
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
  /**
   * The order as it then was, to tell it from another sale with its number, and earlier refunds from later ones. Older
   * records lack it.
   */
  sale: orderSchema
    .pick({ items: true, totalMinor: true, refundedMinor: true, orderedOn: true, deliveredOn: true })
    .optional(),
  decisions: z.array(decisionSchema).optional(),
  /** The events that are not yet known to be in the stream. */
  outbox: z.array(eventSchema).optional(),
});

/** A request with the terms of the day it was made, which never change, and what staff have decided since. */
export type ReturnRecord = z.infer<typeof recordSchema>;
export type StaffDecision = z.infer<typeof decisionSchema>;

export type ReturnTerms = Omit<
  ReturnRecord,
  "returnId" | "orderId" | "example" | "customer" | "requestedAt" | "sale" | "decisions" | "outbox"
>;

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
