import { idKey } from "../../order.ts";
import { type Cell, type Table, textOf } from "../formats/rows.ts";
import { RowError } from "../order-rows.ts";
import { ValueError } from "./cell-text.ts";

/** @limit An order's id. A longer one makes the order invalid. */
const MAX_ID_CHARS = 64;
/** A spreadsheet keeps this many digits of a number, and writes zeros for the rest. */
const SPREADSHEET_DIGITS = 15;
/** Sound ids end in this many zeros by chance in one file of 10,000. */
const TELLING_ZEROS = 4;
const SCIENTIFIC = /^\d+(?:[.,]\d+e[+-]?|e\+)\d+$/i;
const FIX = "Export the file again, and import it unopened or with the id column formatted as text.";

function damaged(text: string, how: string): ValueError {
  return new ValueError(text, `is an order id that ${how}. ${FIX}`);
}

function numericId(text: string, format: Table["format"]): string {
  if (format === "json" && /^\d+$/.test(text)) return text;
  const value = Number(text);
  if (Number.isInteger(value) && value < 10 ** SPREADSHEET_DIGITS) return String(value);
  throw damaged(text, "was stored as a number by a spreadsheet, which loses digits");
}

/** The id as text. Throws when it is missing, too long or damaged by a spreadsheet. */
export function readId(cell: Cell = "", format: Table["format"]): string {
  if (typeof cell !== "string") {
    if ("date" in cell) throw damaged(textOf(cell), "was turned into a date by a spreadsheet");
    return numericId(cell.number, format);
  }
  // A leading apostrophe is how spreadsheets mark digits as text.
  const id = cell.replace(/\p{Cf}|^'(?=\d)/gu, "").trim();
  if (idKey(id) === "") throw new RowError("The row has no order id.");
  if (id.length > MAX_ID_CHARS) throw new ValueError(id, `is an order id of over ${MAX_ID_CHARS} characters`);
  if (SCIENTIFIC.test(id)) throw damaged(id, "was rounded by a spreadsheet, and its digits are lost");
  return id;
}

/** Makes a check for ids whose last digits a spreadsheet zeroed, which only the file's ids together can show. */
export function zeroedIdCheck(ids: Iterable<string>): (id: string) => void {
  const tailOf = (id: string): string => (/^\d+$/.test(id) ? id.slice(SPREADSHEET_DIGITS) : "");
  let zeros = 0;
  for (const id of ids) {
    const tail = tailOf(id);
    if (/[1-9]/.test(tail)) return () => undefined;
    zeros += tail.length;
  }
  return (id) => {
    if (zeros < TELLING_ZEROS || tailOf(id) === "") return;
    throw damaged(id, `ends in zeros like every long id here: a spreadsheet kept only ${SPREADSHEET_DIGITS} digits`);
  };
}

/** Makes a function that takes off the ".0" which a data tool puts on whole numbers, if every id of the file has it. */
export function floatIdMender(ids: Iterable<string>): (id: string) => string {
  for (const id of ids) if (!/^\d{1,15}\.0$/.test(id)) return (same) => same;
  return (id) => id.slice(0, -2);
}
