import type { Day } from "@toolbus/runtime";
import { MAX_CUSTOMER_CHARS, MAX_QUANTITY, NOBODY } from "../../order-rules.ts";
import { decimalsOf } from "../../money.ts";
import { type Cell, textOf } from "../formats/rows.ts";
import type { Column, Columns, Part } from "../layouts/columns.ts";
import { CHECK_FIELDS, type Field } from "../layouts/layouts.ts";
import { attempt, type OrderRow, RowError } from "../order-rows.ts";
import { createAmountReader, currencyOf } from "./amounts.ts";
import { plainText, quoted, shellWord, ValueError, wordKey } from "./cell-text.ts";
import { currenciesOf } from "./currencies.ts";
import { createDateReader, type DateOrder } from "./dates.ts";
import { createStatusReader, type Status } from "./statuses.ts";

const NO_REFUND = /^(?:无退款(?:申请)?|没有申请退款|未退款)$/;
const FREE_SHIPPING = /^(?:free(?:shipping|delivery)?|包邮|免邮费?|免运费?|免费)$/;
const RATE = /[%％率]|rate|percent/i;
const YES = /^(?:y|yes|true|partial(?:ly)?|full|refunded|returned|是|有|(?:已|部分)退[款货貨])$/i;
const CURRENCY_HEADER = /curr|ccy|devise|divisa|mo[ne]+da|valuta|währung|币/;
/** Signs and codes that are also words, names or countries. They show a currency only under a header that says so. */
const ALSO_A_WORD = /^(?:[a-z]{2}|all|bob|cup|gel|mad|mop|pen|ron|sos|top|try|yuan|块|圆)$/;
const DATE_FIELDS = ["ordered_at", "shipped_at", "delivered_at", "cancelled_at"] as const;
const AMOUNT_FIELDS = ["total", "price", "line_total", "shipping", "refunded", "outstanding"] as const;
const STATUS_FIELDS = ["status", "payment", "fulfillment", "after_sales"] as const;

export interface ValueOptions {
  timeZone: string;
  /** The policy's currency, for when nothing else names one. */
  shopCurrency: string;
  currency?: string;
  /** From the file's word to our status. */
  status?: Record<string, string>;
  dateOrder?: DateOrder;
  decimal?: "." | ",";
}

export type RowValues = Partial<
  Record<(typeof DATE_FIELDS)[number], Day> &
    Record<(typeof AMOUNT_FIELDS)[number] | (typeof CHECK_FIELDS)[number] | "quantity" | "item_kinds", number> &
    Record<(typeof STATUS_FIELDS)[number] | "paid_at", Status> &
    Record<"item" | "customer", string>
>;

export interface Line extends OrderRow {
  values: RowValues;
  /** The size of each part that is not zero, or undefined for a rate or words. */
  parts?: Map<number, number | undefined>;
}

export interface ValueReader {
  /** The currency of an order that names none. Throws when the file's other orders make that a guess. */
  assumedCurrency(rows: OrderRow[]): string;
  /** Call this for every row before reading any: the whole file settles what one cell leaves open. */
  observe(row: OrderRow, source: Cell[]): void;
  /** The one currency that the row's cells or the headers name, if any. */
  currency(row: OrderRow, known?: string): string | undefined;
  read(row: OrderRow, currency: string): Line;
  /** A warning, if the dates that were read do not seem to be in the shop's time zone. */
  zoneWarning(): string | undefined;
}

function readCount(cell: Cell): number {
  const text = textOf(cell).normalize("NFKC");
  const count = Number(/^[x×]?\s?(\d+)(?:[.,]0{1,2})?\s?(?:pcs|[件个個])?$/i.exec(text)?.[1]);
  if (count >= 0 && count <= MAX_QUANTITY) return count;
  throw new ValueError(text, `is not a whole number from 0 to ${MAX_QUANTITY}`);
}

/** Data tools write 4711.0 in a column of ids that has gaps, and spreadsheets mark digits as text with an apostrophe. */
function readCustomer(cell: Cell): string | undefined {
  const text = textOf(cell).replace(/^'(\d+)$|^(\d{1,15})\.0$/, "$1$2");
  if (text.length > MAX_CUSTOMER_CHARS) throw new ValueError(text, `is over ${MAX_CUSTOMER_CHARS} characters`);
  return NOBODY.test(text) ? undefined : text;
}

/** Whether the row's status or payment column holds the word with this `wordKey`. */
export function says({ cells }: OrderRow, key: "partiallypaid" | "partiallyrefunded"): boolean {
  return [cells.status, cells.payment].some((cell) => wordKey(textOf(cell)) === key);
}

/** Reads the cells of a file's rows. A bad cell throws a `RowError` that names its column. */
export function createValueReader(columns: Columns, options: ValueOptions): ValueReader {
  const { layout, of } = columns;
  const dates = createDateReader({ timeZone: options.timeZone, order: options.dateOrder });
  const amounts = createAmountReader({ decimal: options.decimal });
  const readStatus = createStatusReader(columns, options.status);
  const fallbackCurrency = options.currency ?? layout.currency ?? options.shopCurrency;
  let otherCurrency: string | undefined;
  /** The unread columns that have held nothing but currencies, each with one that is not the fallback. */
  const codeColumns = new Map<Column, string | undefined>(
    (of.has("currency") || columns.mapped.has("currency") ? [] : columns.unread).map((column) => [column, undefined]),
  );

  function inColumn<T>(row: OrderRow, field: Field, read: (cell: Cell) => T): T | undefined {
    const cell = row.cells[field];
    try {
      return cell === undefined ? undefined : read(cell);
    } catch (error) {
      if (!(error instanceof ValueError)) throw error;
      throw new RowError(`${of.get(field)?.header ?? field}: ${error.message}`);
    }
  }

  function amountIn(row: OrderRow, field: (typeof AMOUNT_FIELDS)[number], currency: string): number | undefined {
    if (field === "outstanding" && !says(row, "partiallypaid")) return undefined;
    if (field === "refunded" && NO_REFUND.test(textOf(row.cells.refunded))) return undefined;
    if (field === "shipping" && FREE_SHIPPING.test(wordKey(textOf(row.cells.shipping)))) return 0;
    const read = (): number | undefined => inColumn(row, field, (cell) => amounts.read(cell, currency));
    // Beside a total, prices are only a cross-check: a discount line or a price of 8.3333 spoils nothing.
    const isSpare = of.has("total") && (field === "price" || field === "line_total");
    return isSpare ? attempt([], row.line, read) : read();
  }

  /** Exports write a discount with a minus sign or without. Only a surcharge's sign has a meaning. */
  function partIn(cell: Cell, { kind, column: { header, key } }: Part, currency: string): number | undefined {
    const unsigned = textOf(cell).replace(/[-−–()]/g, "");
    const size = attempt(
      [],
      0,
      () => amounts.read(typeof cell === "string" ? unsigned : { number: unsigned }, currency) ?? 0,
    );
    if (size === undefined && kind === "refunded") return YES.test(textOf(cell)) ? undefined : 0;
    const isFraction =
      /^(?:discount|折扣)$/.test(key) && !columns.mapped.has("discount") && (size ?? 0) < 10 ** decimalsOf(currency);
    if (size && (RATE.test(header) || isFraction)) return undefined;
    return size && kind === "surcharge" && /^\D*[-−–(]/.test(textOf(cell)) ? -size : size;
  }

  function partsIn({ partCells }: OrderRow, currency: string): Line["parts"] {
    if (!partCells) return undefined;
    const parts: Line["parts"] = new Map();
    for (const [index, cell] of partCells) {
      const part = columns.parts[index];
      const size = part && partIn(cell, part, currency);
      if (size !== 0) parts.set(index, size);
    }
    return parts;
  }

  function currencyIn(row: OrderRow, known?: string): string | undefined {
    let currency = known;
    const settle = (text: string): string | undefined => {
      const named = currencyOf(text, currency ?? fallbackCurrency);
      if (named && currency && named !== currency) {
        throw new ValueError(text, `is in ${named}, but the order is in ${currency}`);
      }
      currency ??= named;
      return named;
    };
    inColumn(row, "currency", (cell) => {
      if (!settle(textOf(cell))) throw new ValueError(textOf(cell), "is not a code such as CNY or EUR");
    });
    const settleBy = (field: Field): void =>
      inColumn(row, field, (cell) => {
        const unit = of.get(field)?.unit;
        if (unit) settle(unit);
        if (typeof cell === "string" && /[^\d.,]/.test(cell)) settle(cell);
      });
    AMOUNT_FIELDS.forEach(settleBy);
    for (const field of CHECK_FIELDS) if (!currency && !options.currency) settleBy(field);
    return currency;
  }

  return {
    assumedCurrency(rows) {
      if (options.currency) return fallbackCurrency;
      for (const [{ header }, code] of codeColumns) {
        if (!code) continue;
        throw new RowError(
          `The order names no currency, but ${header} holds ${quoted(code)}. Use --map currency=${shellWord(header)}, or --currency.`,
        );
      }
      if (!otherCurrency) return fallbackCurrency;
      // Amazon leaves the currency out with the amounts of a cancelled order.
      if (rows.every(({ cells }) => AMOUNT_FIELDS.every((field) => cells[field] === undefined))) return otherCurrency;
      throw new RowError(`The order names no currency, and others are in ${otherCurrency}. Give it with --currency.`);
    },

    observe(row, source) {
      for (const column of codeColumns.keys()) {
        const text = textOf(source[column.index]);
        const sign = plainText(text);
        const codes = currenciesOf(sign);
        if (sign === "" || codes.includes(fallbackCurrency)) continue;
        if (codes.length > 0 && (CURRENCY_HEADER.test(column.key) || !ALSO_A_WORD.test(sign)))
          codeColumns.set(column, text);
        else codeColumns.delete(column);
      }
      for (const field of DATE_FIELDS) inColumn(row, field, (cell) => dates.observe(cell));
      inColumn(row, "paid_at", (cell) => dates.observe(cell));
      for (const field of AMOUNT_FIELDS) inColumn(row, field, (cell) => amounts.observe(cell));
      if (otherCurrency) return;
      const named = attempt([], row.line, () => currencyIn(row));
      if (named !== fallbackCurrency) otherCurrency = named;
    },

    currency: currencyIn,

    read(row, currency) {
      const values: RowValues = {
        item: inColumn(row, "item", textOf),
        quantity: inColumn(row, "quantity", readCount),
        item_kinds: inColumn(row, "item_kinds", readCount),
        customer: inColumn(row, "customer", readCustomer),
      };
      for (const field of STATUS_FIELDS)
        values[field] = inColumn(row, field, (cell) => readStatus(field, textOf(cell)));
      for (const field of AMOUNT_FIELDS) values[field] = amountIn(row, field, currency);
      for (const field of DATE_FIELDS) values[field] = inColumn(row, field, (cell) => dates.read(cell));
      for (const field of CHECK_FIELDS) {
        const cell = row.cells[field];
        if (cell) values[field] = attempt([], row.line, () => amounts.read(cell, currency));
      }
      // Only an order's first row need have its fields.
      if (of.has("paid_at") && (row.cells.paid_at ?? row.cells.total ?? row.cells.ordered_at)) {
        values.paid_at = inColumn(row, "paid_at", (cell) => dates.read(cell)) ? "paid" : "unpaid";
      }
      return { ...row, values, parts: partsIn(row, currency) };
    },

    zoneWarning() {
      const date = dates.foreignDate();
      if (!date) return undefined;
      const zone = `${options.timeZone}, the shop's time zone`;
      const fact = date.hasMoved ? `was read as ${date.day}, its day in ${zone}` : `is not on the clock of ${zone}`;
      return `Warning: ${quoted(date.written)} ${fact}. If the shop is elsewhere, set TOOLBUS_SHOP_TIMEZONE for the import and the worker, and import again.`;
    },
  };
}
