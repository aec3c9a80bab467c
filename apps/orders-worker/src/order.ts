import { z } from "zod";

export const STATUSES = ["unpaid", "paid", "shipped", "delivered", "cancelled", "refunded"] as const;

export const orderSchema = z.object({
  id: z.string(),
  status: z.enum(STATUSES),
  items: z.array(z.object({ name: z.string(), quantity: z.number() })),
  currency: z.string(),
  totalMinor: z.int(),
  /** The part of the total that paid for postage. */
  shippingMinor: z.int().optional(),
  /** The part of the total that is still to be paid, once the order is shipped or partly paid. */
  outstandingMinor: z.int().optional(),
  refundedMinor: z.int(),
  orderedOn: z.string().optional(),
  shippedOn: z.string().optional(),
  deliveredOn: z.string().optional(),
  /** The export's customer id, member name or e-mail. */
  customer: z.string().optional(),
  example: z.boolean(),
});

/** Amounts are whole minor units of `currency`, and days are in the shop's time zone. */
export type Order = z.infer<typeof orderSchema>;

const FIELDS = orderSchema.omit({ id: true, example: true }).keyof().options;

/** How far an order has come. */
export type Progress = Pick<Order, "status" | "refundedMinor">;

export const stageOf = (status: Order["status"]): number => STATUSES.indexOf(status);

/** Whether `a` has an earlier status than `b`, or less refunded. */
export function isBehind(a: Progress, b: Progress): boolean {
  return stageOf(a.status) < stageOf(b.status) || a.refundedMinor < b.refundedMinor;
}

/** The fields in which two states of an order differ. */
export function changesBetween(a: Order | undefined, b: Order): string[] {
  return FIELDS.filter((field) => JSON.stringify(a?.[field]) !== JSON.stringify(b[field]));
}

export function paidMinorOf({ status, totalMinor, outstandingMinor = 0 }: Order): number {
  return status === "unpaid" ? 0 : totalMinor - outstandingMinor;
}

/** What is left of an id without the case, width, spaces and punctuation that people vary. */
export function idKey(id: string): string {
  return id
    .normalize("NFKC")
    .replace(/[^\p{L}\p{N}]/gu, "")
    .toUpperCase();
}

/** Exports of one shop write `#1001` or `1001`, in either case. `A-1` and `A1` may be two orders. */
export function identityOf({ id }: Pick<Order, "id">): string {
  return id.replace(/^#/, "").toUpperCase();
}

/** Sorts a customer's orders by day, and those of a day by number, with 999 before 1000. An undated order is the oldest. */
export function positionOf(order: Order): string {
  const id = identityOf(order);
  return `${order.orderedOn ?? ""}/${String(id.length).padStart(3, "0")}/${id}`;
}

/** The order's identity, or nothing if this is no position. */
export function identityAt(position: string): string | undefined {
  return /^[\d-]*\/\d{3}\/(.+)$/s.exec(position)?.[1];
}
