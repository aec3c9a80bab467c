import type { Day } from "@toolbus/runtime";
import { changesBetween, identityOf, isBehind, type Order, stageOf } from "../order.ts";
import { isSameSale } from "../sale.ts";
import type { Row } from "./imports.ts";
import type { Update } from "./updates.ts";

// Which holds: what was imported earlier, what was updated since, or what an export says now.

/** A listener may be told twice of one order. */
export interface MergeOptions {
  /** The export was made on this day or later. */
  exportedOn?: Day;
  /** The export is newer than every update, and may set an updated order back. */
  overwrite?: boolean;
  /** A stored order gives way to another sale with its number. */
  onReused?(id: string): void;
  /** The export differs from an updated order and is not known to be newer, so the order stays as it is. */
  onKept?(id: string): void;
  /** An order goes back to an earlier state, which can reopen a request. */
  onSetBack?(id: string): void;
}

/** An update holds until an import has replaced it. */
export function currentOf(row: Row | undefined, update: Update | undefined): Order | undefined {
  if (!row || (update && row.replaces !== update.id)) return update?.order;
  const { replaces: _, ...order } = row;
  return order;
}

/** Exports seldom say when they were made, but none was made before the last order in it. */
export function lastOrderDay(orders: Order[], today: Day): Day | undefined {
  let last: Day | undefined;
  for (const { orderedOn: day } of orders) if (day && day <= today && day > (last ?? "")) last = day;
  return last;
}

function isNewer(fresh: Order, { updatedOn, reached }: Update, { exportedOn, overwrite }: MergeOptions): boolean {
  if (overwrite || (exportedOn !== undefined && exportedOn > updatedOn)) return true;
  return isBehind(reached, fresh) && !isBehind(fresh, reached);
}

/** Many exports have no column for a shipment, a delivery or a refund, so being newer does not make them right about it. */
function withProgressOf(before: Order, fresh: Order): Order {
  const isEarlier = stageOf(fresh.status) < stageOf(before.status);
  return {
    ...fresh,
    status: isEarlier ? before.status : fresh.status,
    outstandingMinor: isEarlier && fresh.status === "unpaid" ? before.outstandingMinor : fresh.outstandingMinor,
    refundedMinor: Math.max(fresh.refundedMinor, before.currency === fresh.currency ? before.refundedMinor : 0),
  };
}

/** What an export leaves empty stays as the backend reported it. */
function withDetailsOf(before: Order, fresh: Order): Order {
  const hasReached = (status: Order["status"]): boolean => stageOf(fresh.status) >= stageOf(status);
  return {
    ...fresh,
    items: fresh.items.length > 0 ? fresh.items : before.items,
    shippingMinor: fresh.shippingMinor ?? (before.currency === fresh.currency ? before.shippingMinor : undefined),
    orderedOn: fresh.orderedOn ?? before.orderedOn,
    shippedOn: fresh.shippedOn ?? (hasReached("shipped") ? before.shippedOn : undefined),
    deliveredOn: fresh.deliveredOn ?? (hasReached("delivered") ? before.deliveredOn : undefined),
  };
}

/** The row to store for an order of an export. */
function rowFor(
  fresh: Order,
  row: Row | undefined,
  update: Update | undefined,
  options: MergeOptions,
): Row | undefined {
  const before = currentOf(row, update);
  if (!before) return fresh;
  const isSame = isSameSale(before, fresh);
  const isKept = update && !isNewer(fresh, update, options);
  let next = isSame ? { ...fresh, customer: fresh.customer ?? before.customer } : fresh;
  if (isSame && update) next = withDetailsOf(before, isKept || options.overwrite ? next : withProgressOf(before, next));
  if (isKept) {
    if (changesBetween(before, next).length > 0) options.onKept?.(fresh.id);
    return row;
  }
  if (!isSame) options.onReused?.(fresh.id);
  else if (isBehind(next, before)) options.onSetBack?.(fresh.id);
  return update ? { ...next, replaces: update.id } : next;
}

/** `updates` are by identity. */
export function merge(earlier: Row[], fresh: Order[], updates: Map<string, Update>, options: MergeOptions): Row[] {
  const stored = new Map(earlier.map((row) => [identityOf(row), row]));
  const named = new Set(fresh.map(identityOf));
  const rows = fresh.flatMap((order) => {
    const identity = identityOf(order);
    return rowFor(order, stored.get(identity), updates.get(identity), options) ?? [];
  });
  return [...earlier.filter((row) => !named.has(identityOf(row))), ...rows];
}
