import { type Money, minorOf, money } from "./money.ts";
import { type Order, paidMinorOf } from "./order.ts";
import type { Policy } from "./policy.ts";
import type { ReturnRecord } from "./return-record.ts";
import { CLOSED, type Decision, refundOnReturn } from "./returns.ts";

/** `lapsed` is a cancellation that came too late, as the order was shipped. */
type RequestState = "open" | "refunded" | "cancelled" | "declined" | "lapsed";

/** A request in the light of staff's decisions and of the order as it is now. It is never stored, so a corrected import corrects it too. */
export interface Standing {
  record: ReturnRecord;
  state: RequestState;
  /** What the shop has still to pay. */
  due: Money;
}

export type InForce = Standing & { state: Exclude<RequestState, "lapsed"> };

/** A lapsed cancellation leaves the way free for a return. */
export function isInForce(request: Standing | undefined): request is InForce {
  return request !== undefined && request.state !== "lapsed";
}

/** What the shop has still to pay, were the request open. */
export function dueMinorOf({ kind, refund, sale }: ReturnRecord, order: Order, policy: Policy): number {
  // A later import may have corrected the currency.
  const promisedMinor = minorOf({ ...refund, currency: order.currency });
  const owedMinor = Math.max(0, paidMinorOf(order) - order.refundedMinor);
  const offeredMinor = kind === "return" ? refundOnReturn(order, policy, owedMinor).refundMinor : owedMinor;
  // The payment may have come in after the request.
  if (promisedMinor === 0) return offeredMinor;
  if (order.refundedMinor === 0) return promisedMinor;
  if (sale) return Math.min(owedMinor, promisedMinor - Math.max(0, order.refundedMinor - sale.refundedMinor));
  // The record does not say which refunds came before it, but no more is due than a request would get today.
  return Math.min(promisedMinor, offeredMinor);
}

export function standingOf(record: ReturnRecord, order: Order, policy: Policy): Standing {
  const ended = (state: RequestState): Standing => ({ record, state, due: money(0, order.currency) });
  const dueMinor = dueMinorOf(record, order, policy);
  const isPaidBack = order.refundedMinor > (record.sale?.refundedMinor ?? 0) && dueMinor <= 0;
  const decided = record.decisions?.at(-1)?.status;
  if (decided === "refunded" || order.status === "refunded" || isPaidBack) return ended("refunded");
  if (order.status === "cancelled") return ended("cancelled");
  if (record.kind === "cancellation" && ["shipped", "delivered"].includes(order.status)) return ended("lapsed");
  if (decided === "declined") return ended("declined");
  return { record, state: "open", due: money(dueMinor, order.currency) };
}

/** Once there is a request, the refund is what is due under it, even if the deadline has passed or the policy changed. */
export function decisionUnder(
  { record, state, due }: InForce,
  offer: Decision,
  order: Order,
  policy: Policy,
): Decision {
  if (state !== "open") return CLOSED;
  const owedMinor = Math.max(0, paidMinorOf(order) - order.refundedMinor);
  const deductions = record.kind === "return" && refundOnReturn(order, policy, owedMinor);
  return { ...offer, ...deductions, refundMinor: minorOf(due) };
}
