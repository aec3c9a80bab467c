import { UserError } from "@toolbus/runtime";

export const MIB = 1024 * 1024;

/** @limit An order export. A larger one is refused. */
export const MAX_FILE_BYTES = 256 * 1024 * 1024;
/** @limit An xlsx export once unpacked. A larger one is refused. */
export const MAX_UNPACKED_BYTES = 1024 * 1024 * 1024;
/** @limit Rows in an order export. One with more is refused. */
const MAX_ROWS = 5_000_000;
/** @limit Columns in an order export. One with more is refused. */
const MAX_COLUMNS = 1000;
/**
 * Excel's own limit, so no cell saved by a spreadsheet is refused.
 * @limit A cell of an order export. A longer one makes its row invalid.
 */
export const MAX_CELL_CHARS = 32_767;
/** @limit Nesting in a JSON order export. A deeper one is refused. */
export const MAX_JSON_DEPTH = 32;
/** How many rows that hold anything are searched for the header. */
export const HEADER_SEARCH_ROWS = 50;

/** Trimmed text, a number as the file spells it, or a wall-clock "YYYY-MM-DD HH:MM:SS". */
export type Cell = string | { number: string } | { date: string };

export interface Row {
  /** The file's own line, the sheet's row, or a JSON order's position from 1. */
  line: number;
  cells: Cell[];
  problem?: string;
  /** One more item from the cells of the row before. */
  isUnpacked?: boolean;
}

export interface TableOptions {
  encoding?: string;
  sheet?: string;
  /** Counts the cells that are known column names. It picks the header row, separator and sheet. */
  knownHeaders: (cells: string[]) => number;
  onDecoded?: (encoding: string, sample: string) => void;
}

export interface Table {
  format: "csv" | "xlsx" | "json";
  header: string[];
  /** May be iterated more than once. Iterating throws UserError where the file turns out to be damaged. */
  rows: AsyncIterable<Row> | Iterable<Row>;
}

export interface Header {
  line: number;
  names: string[];
  known: number;
}

/** Trims text and takes off the ="…" with which exports keep spreadsheets from rounding an id. */
export function cleanText(text: string): string {
  const trimmed = text.trim();
  return trimmed.startsWith('="') ? (/^="([^"]*)"$/.exec(trimmed)?.[1]?.trim() ?? trimmed) : trimmed;
}

/** The line, from 1, on which this position of a text lies. */
export function lineAt(text: string, position: number): number {
  return 1 + (text.slice(0, position).match(/\r\n|\r|\n/g)?.length ?? 0);
}

export function textOf(cell: Cell = ""): string {
  if (typeof cell === "string") return cell;
  return "number" in cell ? cell.number : cell.date;
}

export function isBlank(cells: Cell[]): boolean {
  return cells.every((cell) => cell === "");
}

/** The first row with the most known names or, when none is known, the first of the fullest rows. */
export function findHeader(rows: Row[], { knownHeaders }: TableOptions): Header | undefined {
  const candidates = rows.map(({ line, cells }) => {
    const names = cells.map(textOf);
    return { line, names, known: knownHeaders(names) };
  });
  const filled = ({ names }: Header): number => names.filter(Boolean).length;
  // One known word proves little: a title row may read "Status, all".
  return candidates.toSorted((a, b) => b.known - a.known || (a.known > 1 ? 0 : filled(b) - filled(a)))[0];
}

export function checkWidth(columns: number): void {
  if (columns > MAX_COLUMNS) {
    throw new UserError(`The file has more than ${MAX_COLUMNS} columns. Export fewer columns.`);
  }
}

export function checkHeight(rows: number): void {
  if (rows > MAX_ROWS) throw new UserError(`The file has more than ${MAX_ROWS} rows. Import it in parts.`);
}

/** Gives a row one cell for each column, and marks it when a cell is too long. */
export function fitRow(row: Row, width: number): Row {
  const { cells } = row;
  while (cells.length < width) cells.push("");
  cells.length = width;
  if (cells.some((cell) => textOf(cell).length > MAX_CELL_CHARS)) {
    row.problem ??= `a cell is longer than ${MAX_CELL_CHARS} characters`;
  }
  return row;
}

/** The rows below the header, without its repeats. `read` starts again from the top of the file. */
export function rowsBelow(header: Header, read: () => AsyncIterable<Row>): AsyncIterable<Row> {
  const { line, names } = header;
  checkWidth(names.length);
  const repeatsHeader = ({ cells }: Row): boolean => names.every((name, at) => name === textOf(cells[at] ?? ""));
  return {
    async *[Symbol.asyncIterator]() {
      for await (const row of read()) {
        if (row.line > line && !repeatsHeader(row)) yield fitRow(row, names.length);
      }
    },
  };
}
