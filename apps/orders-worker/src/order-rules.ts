import { money } from "./money.ts";
import type { Order } from "./order.ts";

// What every order keeps to, whether it comes from a file or from upsert_order.

/** @limit Items in an order. More make it invalid. */
export const MAX_ITEMS = 500;
export const MAX_MINOR = 999_999_999_999;
/** @limit An item's name. An import cuts a longer one, with a note, and `upsert_order` refuses it. */
export const MAX_ITEM_NAME_CHARS = 300;
/** @limit An item's quantity. More makes the order invalid. */
export const MAX_QUANTITY = 1_000_000;
/** @limit An order's customer id. A longer one makes the order invalid. */
export const MAX_CUSTOMER_CHARS = 320;
/** What exports write for a guest, and masked names: many customers share each, so it must grant no access. */
export const NOBODY = /^(?:-+|0|n\/a|null|none|guest|anonymous|[访訪游遊]客|非[会會][员員]|匿名)$|\*/i;

/** Why an order's dates or amounts cannot all be true. `refundHint` follows a complaint about the refund. */
export function faultOf(order: Order, refundHint = ""): string | undefined {
  const { orderedOn, shippedOn, deliveredOn, currency, totalMinor } = order;
  for (const [event, day] of Object.entries({ shipped: shippedOn, delivered: deliveredOn })) {
    if (day && orderedOn && day < orderedOn) {
      return `The order was ${event} on ${day}, before it was ordered on ${orderedOn}.`;
    }
  }
  if (order.items.length > MAX_ITEMS) return `The order has over ${MAX_ITEMS} items.`;
  // Taobao writes a paid amount of zero for an order that is unpaid or closed.
  if (["unpaid", "cancelled", "refunded"].includes(order.status)) return undefined;
  const parts = { refund: order.refundedMinor, shipping: order.shippingMinor, balance: order.outstandingMinor };
  const [part, minor] = Object.entries(parts).find(([, each = 0]) => each > totalMinor) ?? [];
  if (minor === undefined) return undefined;
  const [amount, total] = [minor, totalMinor].map((each) => money(each, currency).amount);
  return `The ${part} of ${amount} is more than the total of ${total}.${part === "refund" ? refundHint : ""}`;
}
