import type { Order } from "../order.ts";
import { faultOf, MAX_ITEM_NAME_CHARS, MAX_ITEMS } from "../order-rules.ts";
import type { ImportContext } from "./context.ts";
import { textOf } from "./formats/rows.ts";
import { attempt, type OrderRow, RowError } from "./order-rows.ts";
import { isClosed, isUnpaid, statusOf } from "./order-status.ts";
import { type Bill, filled, sum } from "./sums/bill.ts";
import { checkPaid, checkRepeatedTotal, checkTotal, PER_ITEM_HINT } from "./sums/check-total.ts";
import { checkUnreadRefund, grossOf, refundOf } from "./sums/refunds.ts";
import { hasSubOrders, joinSubOrders } from "./sums/sub-orders.ts";
import { summedTotal } from "./sums/summed-total.ts";
import { quoted } from "./values/cell-text.ts";
import { type Line, type RowValues, says } from "./values/row-values.ts";
import type { Status } from "./values/statuses.ts";

const ORDER_FIELDS = [
  ...(["status", "payment", "fulfillment", "after_sales", "customer"] as const),
  ...(["total", "shipping", "refunded", "outstanding"] as const),
  ...(["ordered_at", "shipped_at", "delivered_at", "cancelled_at"] as const),
];
const FIRST_FOUND = ["paid_at", "gross_total", "net_total", "amount_paid"] as const;
const UNPAID_NOTE =
  "Some orders are shipped but unpaid, so a return refunds nothing. If they were paid on delivery, mark them as paid.";
const UNREFUNDED_NOTE =
  "Some orders are cancelled but still marked as paid. They count as closed, so check that they were refunded.";

/** Gives every row the order's sum of each amount that is the row's own. */
function sumPerRow(lines: Line[], { meanings }: ImportContext): Line[] {
  const fields = (["shipping", "refunded"] as const).filter((field) => meanings.per[field] === "row");
  if (fields.length === 0) return lines;
  const sums = Object.fromEntries(fields.map((field) => [field, sum(filled(lines, field))]));
  return lines.map((line) => ({ ...line, values: { ...line.values, ...sums } }));
}

function hintFor(field: string): string {
  if (field === "total") return ` ${PER_ITEM_HINT}`;
  return field === "shipping" || field === "refunded" ? ` If each row has its own, use --per ${field}=row.` : "";
}

/** The order's own fields, each from whichever rows have it. Rows that disagree are problems. */
function mergeLines(lines: Line[], { columns, problems }: ImportContext): RowValues {
  const merged: RowValues = {};
  for (const field of FIRST_FOUND)
    Object.assign(merged, { [field]: lines.find(({ values }) => values[field] !== undefined)?.values[field] });
  for (const field of ORDER_FIELDS) {
    const [first, ...rest] = lines.filter(({ values }) => values[field] !== undefined);
    if (!first) continue;
    Object.assign(merged, { [field]: first.values[field] });
    const other = rest.find(({ values }) => values[field] !== first.values[field]);
    if (!other) continue;
    const [here, there] = [other, first].map(({ cells }) => quoted(textOf(cells[field])));
    const cause = `${columns.of.get(field)?.header}: ${here} differs from ${there} on line ${first.line}, of the same order.`;
    problems.push({ line: other.line, cause: cause + hintFor(field) });
  }
  return merged;
}

function itemsOf({ item, quantity = 1, item_kinds: kinds }: RowValues, notes: Set<string>): Order["items"] {
  // An item that was taken off the order stays in the export, with a quantity of zero.
  if (item === undefined || quantity === 0) return [];
  // Taobao joins titles with commas, which titles also contain, and gives one count for all.
  const titles = item.split(/[，,]/, MAX_ITEMS);
  const oneOfEach = kinds === quantity && kinds === titles.length;
  return (oneOfEach ? titles : [item]).map((title) => {
    const characters =
      title.length > MAX_ITEM_NAME_CHARS ? Array.from(title.slice(0, 2 * MAX_ITEM_NAME_CHARS + 1)) : [];
    const cut = characters.length > MAX_ITEM_NAME_CHARS;
    if (cut) notes.add(`Item names were cut to ${MAX_ITEM_NAME_CHARS} characters.`);
    const name = cut ? `${characters.slice(0, MAX_ITEM_NAME_CHARS - 1).join("")}…` : title.trim();
    return { name, quantity: oneOfEach ? 1 : quantity };
  });
}

/** What the customer paid, or has to pay, before any refund. */
function totalOf(bill: Bill, context: ImportContext): number {
  const { fields } = bill;
  const { layout, of } = context.columns;
  if (!of.has("total")) {
    const summed = summedTotal(bill, context);
    if (!context.meanings.trustTotal && !isUnpaid(fields) && !isClosed(statusOf(fields, summed, layout))) {
      checkPaid(summed, of.has("amount_paid") ? "amount_paid" : "gross_total", bill, context);
    }
    return summed;
  }
  // Prices are before discounts and tax, so they never stand in for an empty total.
  if (fields.total === undefined) throw new RowError("The order has no total.");
  checkRepeatedTotal(fields.total, bill, context);
  // With no bound on the total, the size of a refund cannot close the order: only a status can.
  const stated = statusOf(fields, Infinity, layout);
  // Taobao writes a paid amount of zero until the order is paid.
  if (stated === "unpaid" && fields.total === 0) return fields.gross_total ?? 0;
  const total = grossOf(fields.total, bill, context, isClosed(stated));
  if (!isClosed(statusOf(fields, total, layout))) checkTotal(total, bill, context, !isUnpaid(fields));
  return total;
}

function subOrderTotal(line: Line, currency: string, context: ImportContext): number {
  const { total, line_total } = line.values;
  if (total !== undefined) return totalOf({ lines: [line], fields: line.values, currency }, context);
  if (line_total === undefined) throw new RowError(`The sub-order on line ${line.line} has no total.`);
  return line_total;
}

/** A refund that only some of an order's items show does not close the order, and its amount is needed. */
function checkItemRefunds({ lines, fields }: Bill): void {
  if (fields.after_sales !== "refunded" || fields.refunded || (fields.status && isClosed(fields.status))) return;
  const kept = lines.find(({ values }) => values.status !== undefined && values.after_sales === undefined);
  if (!kept) return;
  throw new RowError(
    `Part of the order is refunded, but not the item on line ${kept.line}, and no amount is given. Use --map refunded=COLUMN.`,
  );
}

function outstandingOf(fields: RowValues, lines: Line[], status: Status, totalMinor: number): number | undefined {
  if (["unpaid", "cancelled", "refunded"].includes(status)) return undefined;
  if (isUnpaid(fields)) return totalMinor;
  if (fields.outstanding === undefined && lines.some((line) => says(line, "partiallypaid"))) {
    throw new RowError("The order is partly paid, but no balance is given. Use --map outstanding=COLUMN.");
  }
  return fields.outstanding;
}

function checkOrder(order: Order, lines: Line[]): Order {
  const fault = faultOf(order, " If the total has it taken off already, use --refunds deducted.");
  if (fault) throw new RowError(fault);
  const isOpen = order.status !== "unpaid" && !isClosed(order.status);
  if (isOpen && order.refundedMinor === 0 && lines.some((line) => says(line, "partiallyrefunded"))) {
    throw new RowError("The order is partly refunded, but no amount is given. Use --map refunded=COLUMN.");
  }
  return order;
}

/** Makes one order of its rows, or records why it cannot. It throws `POSTPONED` before it has recorded anything. */
export function buildOrder(id: string, rows: [OrderRow, ...OrderRow[]], context: ImportContext): Order | undefined {
  const { columns, values, problems, notes } = context;
  const [{ line: firstLine }] = rows;
  const problemsBefore = problems.length;
  if (rows.length > MAX_ITEMS) {
    problems.push({ line: firstLine, cause: `The order has over ${MAX_ITEMS} items.` });
    return undefined;
  }

  let named: string | undefined;
  for (const row of rows) named = attempt(problems, row.line, () => values.currency(row, named)) ?? named;
  if (problems.length > problemsBefore) return undefined;
  const currency = named ?? attempt(problems, firstLine, () => values.assumedCurrency(rows));
  if (!currency) return undefined;

  let lines = rows.map(
    (row) => attempt(problems, row.line, () => values.read(row, currency)) ?? { ...row, values: {} },
  );
  const isJoined = problems.length === problemsBefore && hasSubOrders(lines, currency, context);
  if (isJoined) {
    const join = (): Line[] => joinSubOrders(lines, context, (line) => subOrderTotal(line, currency, context));
    lines = attempt(problems, firstLine, join) ?? [];
  } else {
    lines = sumPerRow(lines, context);
  }
  const fields = mergeLines(lines, context);
  if (problems.length > problemsBefore) return undefined;
  if (!named) notes.add(`Amounts that name no currency were read as ${currency} (--currency).`);

  return attempt(problems, firstLine, () => {
    const bill = { lines, fields, currency };
    fields.refunded = refundOf(bill, context);
    checkItemRefunds(bill);
    const totalMinor = isJoined ? (fields.total ?? 0) : totalOf(bill, context);
    const status = statusOf(fields, totalMinor, columns.layout);
    if (!isClosed(status)) checkUnreadRefund(bill, context);
    const outstandingMinor = outstandingOf(fields, lines, status, totalMinor);
    if (outstandingMinor && isUnpaid(fields)) notes.add(UNPAID_NOTE);
    if (status === "cancelled" && (fields.payment ?? fields.status) === "paid") notes.add(UNREFUNDED_NOTE);
    const shippingCap = columns.layout.discountsShipping ? totalMinor : Infinity;
    const order: Order = {
      id,
      status,
      items: lines.flatMap((line) => itemsOf(line.values, notes)),
      currency,
      totalMinor,
      shippingMinor: fields.shipping && Math.min(fields.shipping, shippingCap),
      outstandingMinor,
      refundedMinor: fields.refunded ?? 0,
      orderedOn: fields.ordered_at,
      shippedOn: fields.shipped_at,
      deliveredOn: fields.delivered_at,
      customer: fields.customer,
      example: false,
    };
    return checkOrder(order, lines);
  });
}
