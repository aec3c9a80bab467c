import { addDays, type Day } from "@toolbus/runtime";
import type { Order } from "./order.ts";

/** What tells two sales apart when a shop, or two of its platforms, give them one number. */
type Sale = Pick<Order, "customer" | "currency" | "totalMinor" | "orderedOn" | "deliveredOn" | "items">;

/** An e-mail address is the same in any letter case, but two member names may differ in nothing else. */
export function isSameCustomer(a: string, b: string): boolean {
  return a.includes("@") ? a.toLowerCase() === b.toLowerCase() : a === b;
}

export function belongsTo({ customer }: Pick<Order, "customer">, someone: string): boolean {
  return customer !== undefined && isSameCustomer(customer, someone);
}

/** By more than the day that a change of the shop's time zone can move a date. */
export function isAfter(a: Day | undefined, b: Day | undefined): boolean {
  return a !== undefined && b !== undefined && a > b && a > addDays(b, 1);
}

function areApart(a: Day | undefined, b: Day | undefined): boolean {
  return isAfter(a, b) || isAfter(b, a);
}

function shareNoItem(a: Sale, b: Sale): boolean {
  const names = new Set(a.items.map(({ name }) => name.toLowerCase()));
  return names.size > 0 && b.items.length > 0 && !b.items.some(({ name }) => names.has(name.toLowerCase()));
}

/**
 * Whether two orders with one number are one sale. A shop corrects totals and renames items, so one such change is
 * allowed for a known customer. Without one, a wrong yes would show a stranger's order, and doubt means no.
 */
export function isSameSale(a: Sale, b: Sale): boolean {
  if (areApart(a.orderedOn, b.orderedOn)) return false;
  if (isAfter(a.orderedOn, b.deliveredOn) || isAfter(b.orderedOn, a.deliveredOn)) return false;
  const sameTotal = a.totalMinor === b.totalMinor;
  if (a.customer !== undefined && b.customer !== undefined) {
    return isSameCustomer(a.customer, b.customer) && (sameTotal || !shareNoItem(a, b));
  }
  if (shareNoItem(a, b)) return false;
  const sameDay = a.orderedOn !== undefined && a.orderedOn === b.orderedOn;
  if (sameDay) return sameTotal || (a.items.length > 0 && b.items.length > 0);
  return sameTotal && a.currency === b.currency && !areApart(a.deliveredOn, b.deliveredOn);
}
