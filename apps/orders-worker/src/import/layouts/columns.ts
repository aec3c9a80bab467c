import { UserError } from "@toolbus/runtime";
import { quoted, wordKey } from "../values/cell-text.ts";
import { CHECK_FIELDS, type Field, FIELDS, isField, type Layout, namesOf, OWN_LAYOUT } from "./layouts.ts";
import { PLATFORM_LAYOUTS } from "./platforms.ts";

const MAX_HEADER_CHARS = 200;
const MAX_NAMED_COLUMNS = 30;
const SUFFIX = /^(.+?)(?:\s*[([]([^()[\]]+)[)\]]|[\s_]([a-z]{3}))$/i;
const UNIT = /^(?:[a-z]{0,2}\p{Sc}|rmb|ntd|pcs|[元件个個]|人民[币幣]|新?[台臺][币幣])$/iu;

const PART_FIELDS = ["discount", "tax", "surcharge"] as const;
const OPTIONAL_FIELDS: readonly Field[] = [...CHECK_FIELDS, ...PART_FIELDS, "paid_at"];

/** What the header of a column that no field reads may say about the total. The first that fits counts. */
const PART_HINTS: [PartKind | undefined, RegExp][] = [
  [undefined, /(?:code|name|(?<!pa)id|ids|number|status|date|time|days|reason|type|class|zip|phone|method)$/],
  [undefined, /(?:policy|window|period|deadline|region|country|state)$|eligib|支持|可退/],
  [undefined, /address|street|identif|weight|earned|exempt|(?:tax|refund)able/],
  [undefined, /(?:代码|名称|编号|单号|状态|时间|日期|原因|类型|方式|重量)$/],
  ["refunded", /refund|returned|退款|已退|退货(?:数量|金额)/],
  ["discount", /discount|coupon|voucher|promo|rebate|gift(?:card|cert)|storecredit|points/],
  ["discount", /优惠|折|抵|红包|积分|补贴|减|[礼禮]品卡|购物金/],
  ["tax", /tax|^vat|vat$|gst|dut(?:y|ies)|税/],
  // The seller's own costs.
  ["other", /processing|commission|transaction|payment|platform|seller|手续费|佣金/],
  ["surcharge", /fee|charge|handling|wrap|^tips?|gratuity|donation|insurance|shipping|postage|freight|费/],
  ["other", /./],
];

/** An `other` part is any remaining column. It counts only where its amount is just what a total is off by. */
export type PartKind = (typeof PART_FIELDS)[number] | "credit" | "refunded" | "other";

/** A column that may bear on the total. One that is not named for certain can only explain it, or cast doubt on it. */
export interface Part {
  kind: PartKind;
  column: Column;
  isNamed: boolean;
}

export interface Column {
  index: number;
  header: string;
  /** The header's `wordKey`, without its unit. */
  key: string;
  /** The header's suffix, as in "Total (EUR)". */
  unit?: string;
}

export interface Columns {
  layout: Layout;
  of: Map<Field, Column>;
  /** The fields that `--map` speaks of. */
  mapped: Set<Field>;
  parts: Part[];
  unread: Column[];
  notes: string[];
}

type FieldMap = Record<string, string>;

function isUnit(text: string): boolean {
  return UNIT.test(text) || Intl.supportedValuesOf("currency").includes(text.toUpperCase());
}

/** Only a unit is dropped from a header: any other suffix, as in "Total (before tax)", changes its meaning. */
function headingOf(header: string, index = 0): Column {
  const text = header.slice(0, MAX_HEADER_CHARS).normalize("NFKC").trim();
  const [, name, bracketed, bare] = SUFFIX.exec(text) ?? [];
  const unit = (bracketed ?? bare)?.trim();
  return name && unit && isUnit(unit)
    ? { index, header, key: wordKey(name), unit }
    : { index, header, key: wordKey(text) };
}

/** Makes a counter of the cells that are column names, be they a layout's or the user's. */
export function headerCounter(map: FieldMap = {}): (cells: string[]) => number {
  const names = PLATFORM_LAYOUTS.flatMap((layout) => FIELDS.flatMap((field) => namesOf(field, layout)));
  const known = new Set([...names, ...Object.values(map)].map((name) => headingOf(name).key));
  known.delete("");
  return (cells) => cells.filter((cell) => known.has(headingOf(cell).key)).length;
}

function listed(headings: Column[]): string {
  const names = headings.slice(0, MAX_NAMED_COLUMNS).map(({ header }) => quoted(header));
  return names.join(", ") + (headings.length > names.length ? ` and ${headings.length - names.length} more` : "");
}

function only(field: Field, matches: Column[]): Column | undefined {
  if (matches.length < 2) return matches[0];
  const flags = matches.map(({ index }) => `--map ${field}=@${index + 1}`).join(" or ");
  throw new UserError(`More than one column gives ${field}: ${listed(matches)}. Choose by position, with ${flags}.`);
}

function mappedColumn(field: Field, name: string, headings: Column[]): Column {
  const exact = headings.filter(({ header, index }) => header === name || `@${index + 1}` === name);
  const { key } = headingOf(name);
  const column = only(field, exact.length > 0 ? exact : headings.filter((heading) => heading.key === key));
  if (column) return column;
  throw new UserError(`--map ${field}=${name} names no column. The file has ${listed(headings)}.`);
}

function fieldNamed(name: string): Field {
  const key = wordKey(name);
  const field = isField(name)
    ? name
    : FIELDS.find((each) => namesOf(each, OWN_LAYOUT).some((alias) => wordKey(alias) === key));
  if (field) return field;
  throw new UserError(`--map does not know the field ${quoted(name)}. The fields are ${FIELDS.join(", ")}.`);
}

function hasStatusColumn(of: Columns["of"]): boolean {
  return of.has("status") || of.has("payment") || of.has("fulfillment");
}

function requireColumns({ layout, of, mapped }: Omit<Columns, "notes">, headings: Column[]): void {
  // Some reports of Tmall, eBay and Amazon have no status, but tell when each order was paid.
  const isDated = layout.listsOnlyPaid || (layout !== OWN_LAYOUT && of.has("paid_at"));
  const missing = [
    !of.has("order_id") && "order_id",
    !hasStatusColumn(of) && !isDated && !mapped.has("status") && "status",
    !of.has("total") && !of.has("price") && !of.has("line_total") && "total",
  ].filter((field) => field !== false);
  if (missing.length === 0) return;
  const flags = missing.map((field) => `--map ${field}=COLUMN`).join(" ");
  const statusless = missing.includes("status") ? " To tell the status from the dates alone, use --map status=." : "";
  throw new UserError(
    `No column gives ${missing.join(", ")}. The file has ${listed(headings)}. Say which with ${flags}.${statusless}`,
  );
}

/** Moves the discount, tax and surcharge columns from `of` to the parts, since there may be several of each. */
function findParts(layout: Layout, of: Columns["of"], mapped: Set<Field>, unread: Set<Column>): Part[] {
  const parts: Part[] = [];
  for (const kind of [...PART_FIELDS, "credit"] as const) {
    const keys = isField(kind) && mapped.has(kind) ? [] : (layout.parts?.[kind] ?? []).map(wordKey);
    const columns = [isField(kind) && of.get(kind), ...[...unread].filter(({ key }) => keys.includes(key))];
    if (isField(kind)) of.delete(kind);
    for (const column of columns) {
      if (!column) continue;
      parts.push({ kind, column, isNamed: true });
      unread.delete(column);
    }
  }
  for (const column of unread) {
    const kind = PART_HINTS.find(([, hint]) => hint.test(column.key))?.[0];
    if (kind && !(kind === "refunded" && (of.has(kind) || mapped.has(kind))))
      parts.push({ kind, column, isNamed: false });
  }
  return parts;
}

function notesOn({ layout, of, unread }: Omit<Columns, "notes">): string[] {
  const notes: string[] = [];
  if (layout === OWN_LAYOUT && unread.length > 0) {
    notes.push(`Columns not read: ${listed(unread)}. To read one, use --map FIELD=COLUMN.`);
  }
  const delivery = of.get("delivered_at");
  if (!delivery) {
    notes.push("No column gives the delivery date, so customers will be asked for it (--map delivered_at=COLUMN).");
  } else if (delivery.key === "订单完成时间") {
    notes.push(`${delivery.header} is read as the delivery date, though it may be later (--map delivered_at= if not).`);
  }
  if ((layout.endsAtDispatch || !hasStatusColumn(of)) && !of.has("fulfillment") && !of.has("shipped_at")) {
    notes.push("No column says what was fulfilled, so paid orders count as not shipped (--map fulfillment=COLUMN).");
  }
  if (!of.has("customer")) {
    notes.push("No column names the customer, so signed-in customers will not see new orders (--map customer=COLUMN).");
  }
  if (of.has("sub_order_id")) {
    notes.push("Each row is a sub-order, so an order's amounts are the sums of its rows (--map sub_order_id= if not).");
  }
  if (!of.has("total")) {
    notes.push("No column gives the total, so it is the sum of the items, the shipping and any tax, less discounts.");
  }
  return notes;
}

/** Tells the layout and each field's column. Throws `UserError` when a column is missing or doubled. */
export function findColumns(header: string[], map: FieldMap = {}): Columns {
  const headings = header.map(headingOf).filter((heading) => heading.header !== "");
  const has = (name: string): boolean => headings.some(({ key }) => key === wordKey(name));
  const layout = PLATFORM_LAYOUTS.find(({ marks }) => marks.every((names) => names.some(has))) ?? OWN_LAYOUT;
  const of = new Map<Field, Column>();
  const mapped = new Set<Field>();
  const unread = new Set(headings);
  const take = (field: Field, column: Column): void => {
    of.set(field, column);
    unread.delete(column);
  };

  for (const [name, column] of Object.entries(map)) {
    const field = fieldNamed(name);
    mapped.add(field);
    if (column !== "") take(field, mappedColumn(field, column, headings));
  }
  for (const field of FIELDS.filter((each) => !mapped.has(each))) {
    const matches = namesOf(field, layout)
      .map(wordKey)
      .map((key) => [...unread].filter((heading) => heading.key === key))
      .find((found) => found.length > 0);
    const column = OPTIONAL_FIELDS.includes(field) ? matches?.[0] : only(field, matches ?? []);
    if (column) take(field, column);
  }
  // Beside a status, the day of payment adds nothing.
  if (hasStatusColumn(of) && !mapped.has("paid_at")) of.delete("paid_at");
  const parts = findParts(layout, of, mapped, unread);
  const columns = { layout, of, mapped, parts, unread: [...unread] };
  requireColumns(columns, headings);
  return { ...columns, notes: notesOn(columns) };
}
