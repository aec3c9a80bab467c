import { setImmediate } from "node:timers/promises";
import { UserError } from "@toolbus/runtime";
import type { Order } from "../order.ts";
import { buildOrder } from "./build-order.ts";
import { type Meanings, noEvidence, POSTPONED, type ImportContext } from "./context.ts";
import { unpackCells } from "./formats/packed-cells.ts";
import { type Row, type Table, type TableOptions, textOf } from "./formats/rows.ts";
import { readTable } from "./formats/table.ts";
import { type Columns, findColumns, headerCounter } from "./layouts/columns.ts";
import { type Layout, PER_FIELDS } from "./layouts/layouts.ts";
import { attempt, isContinuation, isSummary, type OrderRow, type Problem } from "./order-rows.ts";
import { inexactNote } from "./sums/check-total.ts";
import { quoted } from "./values/cell-text.ts";
import { floatIdMender, readId, zeroedIdCheck } from "./values/ids.ts";
import { createValueReader, type ValueOptions } from "./values/row-values.ts";

/** @limit Orders in one export. One with more is refused. */
const MAX_ORDERS = 1_000_000;
const MAX_NAMED_SUMMARIES = 20;
const STEPS_PER_PAUSE = 2000;
const AMOUNT_LIKE = /^[-−(]?(?:[A-Z]{0,2}\p{Sc})?-?\d[\d.,]{0,9}\s?[)\p{Sc}元]?$/u;

export interface ReadOptions extends ValueOptions, Omit<TableOptions, "knownHeaders">, Omit<Meanings, "per"> {
  /** From our field to `row` or `order`. */
  per?: Record<string, string>;
  /** From our field to the file's column. */
  map?: Record<string, string>;
  onProgress?: (rows: number) => void;
  signal?: AbortSignal;
}

export interface ReadResult {
  layout: string;
  /** What a problem's `line` counts: in JSON, the entries of the list. */
  place: "line" | "entry";
  rows: number;
  orders: Order[];
  problems: Problem[];
  /** What was assumed or passed over. */
  notes: string[];
}

type Group = [OrderRow, ...OrderRow[]];

interface Groups {
  rows: number;
  byId: Map<string, Group>;
  /** Orders with a row that could not be split into cells. */
  broken: Set<string>;
}

async function pause(signal?: AbortSignal): Promise<void> {
  await setImmediate();
  signal?.throwIfAborted();
}

function currencyFlag(text: string | undefined): string | undefined {
  const code = text?.trim().toUpperCase();
  if (code === undefined || Intl.supportedValuesOf("currency").includes(code)) return code;
  throw new UserError(`--currency takes a code such as CNY or EUR, not ${quoted(code)}.`);
}

function perFlag(pairs: Record<string, string> = {}): Layout["per"] {
  const per: Layout["per"] = {};
  for (const [name, whose] of Object.entries(pairs)) {
    const field = PER_FIELDS.find((each) => each === name);
    if (!field || (whose !== "row" && whose !== "order")) {
      throw new UserError(`--per takes FIELD=row or FIELD=order, where FIELD is one of ${PER_FIELDS.join(", ")}.`);
    }
    per[field] = whose;
  }
  return per;
}

function neededCells({ line, cells }: Row, columns: Columns): OrderRow {
  const row: OrderRow = { line, cells: {} };
  for (const [field, { index }] of columns.of) if (cells[index]) row.cells[field] = cells[index];
  columns.parts.forEach(({ column, kind }, place) => {
    const cell = cells[column.index];
    if (!cell || (kind === "other" && !AMOUNT_LIKE.test(textOf(cell)))) return;
    if (!/^[0.,]+$/.test(textOf(cell))) (row.partCells ??= new Map()).set(place, cell);
  });
  return row;
}

/** Compares two rows' totals by their digits, as the file has yet to settle how to read them. */
function totalsDiffer(...rows: [OrderRow, OrderRow]): boolean {
  const [a, b] = rows.map(({ cells }) =>
    textOf(cells.total)
      .slice(0, 40)
      .replace(/[.,]0{1,2}$|(?<=[.,]\d)0$|\D/g, ""),
  );
  return a !== b && a !== "" && b !== "";
}

async function groupRows(table: Table, context: ImportContext, { onProgress, signal }: ReadOptions): Promise<Groups> {
  const { columns, values, evidence, problems, notes } = context;
  const groups: Groups = { rows: 0, byId: new Map(), broken: new Set() };
  const hasMargin = columns.unread[0]?.index === 0;
  let [steps, summaries] = [0, 0];
  let id: string | undefined;

  for await (const source of table.rows) {
    if (!source.isUnpacked) groups.rows++;
    if (++steps % STEPS_PER_PAUSE === 0) {
      onProgress?.(groups.rows);
      await pause(signal);
    }
    const row = neededCells(source, columns);
    const { line } = row;
    // A workbook that a program wrote has no results for the formulas of its sums.
    const isWhole = !source.problem || (table.format === "xlsx" && row.cells.order_id !== undefined);
    if (table.format !== "json" && isWhole && isSummary(row, hasMargin ? source.cells[0] : undefined)) {
      notes.add(
        ++summaries > MAX_NAMED_SUMMARIES
          ? "More summary lines were not imported."
          : `Line ${line} is a summary or a remark, and was not imported.`,
      );
      id = undefined;
      continue;
    }
    if (id === undefined || table.format === "json" || !isContinuation(row)) {
      id = attempt(source.problem ? [] : problems, line, () => readId(row.cells.order_id, table.format));
    }
    if (source.problem) {
      problems.push({ line, cause: source.problem });
      if (id !== undefined) groups.broken.add(id);
    } else if (id !== undefined) {
      values.observe(row, source.cells);
      const group = groups.byId.get(id);
      if (group) evidence.totalsVary ||= totalsDiffer(group[0], row);
      if (group) group.push(row);
      else groups.byId.set(id, [row]);
    }
    if (groups.byId.size > MAX_ORDERS) {
      throw new UserError(`The file has over ${MAX_ORDERS.toLocaleString("en")} orders. Import it in parts.`);
    }
  }
  onProgress?.(groups.rows);
  return groups;
}

/** In the file's order. Those that their own figures leave open are built last, by what the others have proved. */
async function buildOrders({ byId, broken }: Groups, context: ImportContext, signal?: AbortSignal): Promise<Order[]> {
  const checkId = zeroedIdCheck(byId.keys());
  const mend = floatIdMender(byId.keys());
  const orders: (Order | undefined)[] = [];
  const postponed: { place: number; id: string; group: Group }[] = [];
  const build = (id: string, group: Group): Order | undefined =>
    attempt(context.problems, group[0].line, () => {
      checkId(id);
      return buildOrder(mend(id), group, context);
    });

  for (const [id, group] of byId) {
    if (byId.size % STEPS_PER_PAUSE === 0) await pause(signal);
    // Rows are let go as their order is made, so that the file is not held twice.
    byId.delete(id);
    if (broken.has(id)) continue;
    try {
      orders.push(build(id, group));
    } catch (error) {
      if (error !== POSTPONED) throw error;
      postponed.push({ place: orders.push(undefined) - 1, id, group });
    }
  }
  context.evidence.isComplete = true;
  for (const [step, { place, id, group }] of postponed.entries()) {
    if (step % STEPS_PER_PAUSE === 0) await pause(signal);
    orders[place] = build(id, group);
  }
  return orders.filter((order) => order !== undefined);
}

/** Reads a shop's export. An order with any bad row is left out whole; a fault of the whole file is a `UserError`. */
export async function readOrders(bytes: Uint8Array, options: ReadOptions): Promise<ReadResult> {
  const { map, signal, refunds, tax, trustTotal } = options;
  signal?.throwIfAborted();
  const currency = currencyFlag(options.currency);
  const per = perFlag(options.per);
  const table = unpackCells(await readTable(bytes, { ...options, knownHeaders: headerCounter(map) }));
  const columns = findColumns(table.header, map);
  const values = createValueReader(columns, { ...options, currency });
  const problems: Problem[] = [];
  const context: ImportContext = {
    columns,
    values,
    meanings: { refunds, tax, trustTotal, per: { ...columns.layout.per, ...per } },
    evidence: noEvidence(),
    problems,
    notes: new Set(columns.notes),
  };

  const groups = await groupRows(table, context, options);
  const orders = await buildOrders(groups, context, signal);
  for (const note of [inexactNote(context), values.zoneWarning()]) if (note) context.notes.add(note);
  if (orders.length + problems.length === 0) throw new UserError("The file has a header but no orders.");
  problems.sort((a, b) => a.line - b.line);
  const place = table.format === "json" ? "entry" : "line";
  return { layout: columns.layout.name, place, rows: groups.rows, orders, problems, notes: [...context.notes] };
}
