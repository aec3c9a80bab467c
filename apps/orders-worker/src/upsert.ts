import { defineTool, type EventStream, structured, type Tool, ToolError } from "@toolbus/bus";
import { type Day, dayAt } from "@toolbus/runtime";
import { z } from "zod";
import { isClosed } from "./import/order-status.ts";
import { readId } from "./import/values/ids.ts";
import { currencyCode, minorUnits } from "./money.ts";
import { changesBetween, isBehind, type Order, stageOf, STATUSES } from "./order.ts";
import {
  faultOf,
  MAX_CUSTOMER_CHARS,
  MAX_ITEM_NAME_CHARS,
  MAX_ITEMS,
  MAX_MINOR,
  MAX_QUANTITY,
  NOBODY,
} from "./order-rules.ts";
import { orderData } from "./reports.ts";
import { isAfter, isSameSale } from "./sale.ts";
import { orderOutput } from "./schemas.ts";
import { maySee, type Shop } from "./shop.ts";

const AMOUNTS = {
  total: "totalMinor",
  shipping: "shippingMinor",
  refunded: "refundedMinor",
  outstanding: "outstandingMinor",
} as const;

const WHEN = "must be a day such as 2026-03-10, or a time with its offset such as 2026-03-10T18:40:00+08:00";
const AMOUNT = 'must be an amount such as "19.90"';
const isWhen = (text: string): boolean =>
  z.union([z.iso.date(), z.iso.datetime({ offset: true })]).safeParse(text).success;
const when = z.string().refine(isWhen, WHEN).optional();
const amount = z
  .union([z.string().regex(/^[0-9]{1,15}([.][0-9]{1,15})?$/, AMOUNT), z.number().min(0)], AMOUNT)
  .optional();
const item = z.strictObject({
  name: z.string().trim().min(1).max(MAX_ITEM_NAME_CHARS),
  quantity: z.int().min(1).max(MAX_QUANTITY).default(1),
});

const upsertInput = z.strictObject({
  order_id: z.string().min(1).max(100),
  status: z.enum(STATUSES).optional().describe("A later day or a full refund moves it on by itself."),
  items: z.array(item).max(MAX_ITEMS).optional().describe("All of them."),
  total: amount.describe("For the whole order, shipping included, before any refund."),
  currency: currencyCode.optional().describe("A new order's default is the return policy's."),
  shipping: amount.describe("The postage within the total."),
  refunded: amount.describe("All that has been paid back so far."),
  outstanding: amount.describe("What is still to be paid."),
  ordered_on: when.describe("YYYY-MM-DD, or an ISO time with its offset. So are the other two."),
  shipped_on: when,
  delivered_on: when,
  customer: z.string().trim().min(1).max(MAX_CUSTOMER_CHARS).optional().describe('Their id, or "guest" for nobody.'),
});

const upsertOutput = orderOutput.omit({ existingReturn: true }).extend({
  customer: z.string().optional(),
  created: z.boolean(),
  changed: z.boolean().describe("False when the order was already as given."),
});

type Changes = z.infer<typeof upsertInput>;

/** @error invalid_order `upsert_order` was given no change, or one that an import would refuse. Nothing was stored. */
const invalid = (why: string): ToolError => new ToolError("invalid_order", `${why} Nothing was stored.`);

function idOf({ order_id }: Changes): string {
  try {
    return readId(order_id, "json");
  } catch {
    throw invalid("order_id must be the order's whole number, with a letter or a digit and up to 64 characters.");
  }
}

function amountsOf(changes: Changes, before: Order | undefined, currency: string): Partial<Order> {
  const amounts: Partial<Order> = {};
  for (const name of ["total", "shipping", "refunded", "outstanding"] as const) {
    const [given, field] = [changes[name]?.toString(), AMOUNTS[name]];
    if (given === undefined) {
      if (before?.[field] && before.currency !== currency) throw invalid(`Another currency needs ${name} again.`);
      continue;
    }
    const minor = /^[\d.]+$/.test(given) ? minorUnits(given, currency) : undefined;
    if (minor === undefined) throw invalid(`${name} is ${given}, which is no amount of ${currency}.`);
    if (minor > MAX_MINOR) throw invalid(`${name} is above the largest amount.`);
    amounts[field] = minor;
  }
  return amounts;
}

function dayOf(shop: Shop, changes: Changes, name: "ordered_on" | "shipped_on" | "delivered_on"): Day | undefined {
  const given = changes[name];
  const day = given?.includes("T") ? dayAt(new Date(given), shop.timeZone) : given;
  if (isAfter(day, shop.today())) throw invalid(`${name} is ${day}, which has not come yet.`);
  return day;
}

/** The order with these changes. As in an import, its status is the furthest that its word, days and refund show. */
function changed(shop: Shop, before: Order | undefined, changes: Changes): Order {
  const currency = changes.currency ?? before?.currency ?? shop.policy.currency;
  const amounts = { ...before, ...amountsOf(changes, before, currency) };
  const { totalMinor, shippingMinor, refundedMinor = 0 } = amounts;
  const stated = changes.status ?? before?.status;
  if (stated === undefined || totalMinor === undefined) {
    throw new ToolError(
      "order_not_found",
      `There is no order "${idOf(changes)}". To add it, give its status and total.`,
    );
  }

  // A status that is set back takes the later days with it.
  const hasReached = (status: Order["status"]): boolean => stageOf(stated) >= stageOf(status);
  const shippedOn = dayOf(shop, changes, "shipped_on") ?? (hasReached("shipped") ? before?.shippedOn : undefined);
  const deliveredOn =
    dayOf(shop, changes, "delivered_on") ?? (hasReached("delivered") ? before?.deliveredOn : undefined);
  const isRefunded = totalMinor > 0 && refundedMinor === totalMinor;
  const signs = [stated, shippedOn && "shipped", deliveredOn && "delivered", isRefunded && "refunded"];
  const status = STATUSES.findLast((each) => signs.includes(each)) ?? stated;
  // An order that leaves unpaid is paid on delivery or on account.
  const outstandingMinor = amounts.outstandingMinor ?? (stated === "unpaid" ? totalMinor : undefined);
  const customer = changes.customer ?? before?.customer;
  return {
    id: before?.id ?? idOf(changes),
    status,
    items: changes.items ?? before?.items ?? [],
    currency,
    totalMinor,
    shippingMinor,
    outstandingMinor: status === "unpaid" || isClosed(status) ? undefined : outstandingMinor,
    refundedMinor,
    orderedOn: dayOf(shop, changes, "ordered_on") ?? before?.orderedOn,
    shippedOn,
    deliveredOn,
    customer: NOBODY.test(customer ?? "") ? undefined : customer,
    example: false,
  };
}

/**
 * @event toolbus.order.updated `upsert_order` changed the order that is the subject. Data: `orderId`, `created`,
 * `status` and any `previousStatus`. It follows the write, so a crash between the two loses it.
 */
export function upsertTool(shop: Shop, events: EventStream): Tool {
  /**
   * An earlier `status` sets the order back and drops its later days, so where calls may arrive out of order, send days
   * and no status. An order that ships `unpaid` owes its total until `outstanding` is 0. Another `customer`, or an
   * `ordered_on` moved by over a day, makes it another sale, without the first one's requests.
   */
  return defineTool({
    name: "upsert_order",
    title: "Add or update an order",
    description:
      "Adds one order to the shop's records, or changes the given fields of one and keeps the others. A new order needs status and total. It moves no money.",
    staff: true,
    inputSchema: upsertInput,
    outputSchema: upsertOutput,
    annotations: { readOnlyHint: false, idempotentHint: true, destructiveHint: true, openWorldHint: false },
    async handler(changes, { caller }) {
      if (Object.keys(changes).length === 1) throw invalid("Give a field besides order_id.");
      const forbidden = new ToolError("forbidden", "This caller may not change that customer's orders.");
      const { before, order } = await shop.store.update(idOf(changes), shop.today(), (stored) => {
        if (stored && !maySee(caller, stored)) throw forbidden;
        const next = changed(shop, stored, changes);
        if (!maySee(caller, next)) throw forbidden;
        const fault = faultOf(next);
        if (fault) throw invalid(fault);
        return next;
      });

      const { id, status, customer } = order;
      const [created, isChanged] = [!before, changesBetween(before, order).length > 0];
      const data = { orderId: id, created, status, previousStatus: before?.status };
      if (isChanged) await events.record({ type: "toolbus.order.updated", subject: id, data, customer, caller });
      if (before && isBehind(order, before) && isSameSale(before, order)) await shop.returns.touch([id]);
      const outcome = created ? "was added" : isChanged ? "was updated" : "was already as given";
      return structured(
        { ...orderData(order), customer, created, changed: isChanged },
        `Order ${id} ${outcome}. It is ${status}.`,
      );
    },
  });
}
