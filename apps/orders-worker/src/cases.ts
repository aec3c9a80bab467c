import { printable } from "@toolbus/runtime";
import type { z } from "zod";
import { findExample } from "./examples.ts";
import { type Money, money, written } from "./money.ts";
import type { Order } from "./order.ts";
import { isFor, type ReturnRecord, type StaffDecision } from "./return-record.ts";
import { decisionDetails, type returnDetails } from "./schemas.ts";
import type { Shop } from "./shop.ts";
import { type Standing, standingOf } from "./standing.ts";

/** A request as staff see it. A `replaced` one's order has given way to another sale with its number. */
export interface Case extends Omit<Standing, "state"> {
  state: Standing["state"] | "replaced";
  order: Order | undefined;
}

export async function caseOf(shop: Shop, record: ReturnRecord): Promise<Case> {
  const { example, orderId, refund, decisions } = record;
  const order = example ? findExample(orderId, shop.today()) : await shop.store.get(orderId);
  if (order && isFor(record, order)) return { ...standingOf(record, order, shop.policy), order };
  const decided = decisions?.at(-1)?.status ?? "accepted";
  if (decided === "accepted") return { record, order: undefined, state: "replaced", due: refund };
  return { record, order: undefined, state: decided, due: money(0, refund.currency) };
}

/** An order may have been given its customer after the request. */
export function ownerOf({ record, order }: Case): Pick<Order, "customer" | "example"> {
  return { customer: record.customer ?? order?.customer, example: record.example };
}

/** A shop may cancel or refund the order in its own system first, and mark an accepted request afterwards. */
export function nextDecisions({ record, state }: Case): StaffDecision["status"][] {
  const decided = record.decisions?.at(-1)?.status;
  if (decided === "accepted") return state === "lapsed" ? [] : ["refunded"];
  return !decided && (state === "open" || state === "replaced") ? ["accepted", "declined"] : [];
}

export function needsStaff(request: Case): boolean {
  return request.state !== "refunded" && nextDecisions(request).length > 0;
}

export function detailsOf(request: Case): z.infer<typeof returnDetails> {
  const { record, order, state, due } = request;
  const { kind, reason, requestedAt, requestedOn, claimedDeliveryOn, decisions = [] } = record;
  return {
    return_id: record.returnId,
    order_id: record.orderId,
    ...ownerOf(request),
    kind,
    items: record.sale?.items ?? order?.items ?? [],
    reason,
    requestedAt,
    requestedOn,
    claimedDeliveryOn,
    state,
    requestedRefund: record.refund,
    refund: due,
    decisions: decisions.map((decision) => decisionDetails.parse(decision)),
    next: nextDecisions(request),
  };
}

export function outcomeOf({ state, due, record: { refund } }: Case): string {
  const changed = (now: Money): string => (now.amount === refund.amount ? "" : ` (${written(refund)} when requested)`);
  return {
    open: `refund ${written(due)}${changed(due)}`,
    refunded: "refunded since",
    cancelled: "cancelled since; check that any payment went back",
    declined: "declined",
    lapsed: "lapsed, as the order was shipped",
    replaced: `refund ${written(due)} unless paid since; another sale now has this number`,
  }[state];
}

/** Each detail keeps to its own line, so that a customer's words cannot pass for another request. */
export function describeCase(request: Case): string {
  const { returnId, requestedOn, kind, orderId, example, claimedDeliveryOn, reason, decisions = [] } = request.record;
  const { customer } = ownerOf(request);
  const order = example ? `${orderId} (example order)` : orderId;
  return [
    `${returnId} ${requestedOn} ${kind} of ${order}, ${outcomeOf(request)}`,
    !example && customer && `customer: ${customer}`,
    claimedDeliveryOn && `delivered: ${claimedDeliveryOn}, by the customer's word`,
    `reason: ${reason}`,
    ...decisions.map(
      (each) => `${each.status}: ${each.decidedOn} by ${each.by}${each.reason ? `: ${each.reason}` : ""}`,
    ),
  ]
    .flatMap((line) => (line ? printable(line.replace(/\s+/g, " ")) : []))
    .join("\n  ");
}
