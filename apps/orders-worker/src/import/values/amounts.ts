import { decimalsOf } from "../../money.ts";
import { MAX_MINOR } from "../../order-rules.ts";
import type { Cell } from "../formats/rows.ts";
import { observedText, ValueError, valueText } from "./cell-text.ts";
import { currenciesOf } from "./currencies.ts";

export { currencyOf } from "./currencies.ts";

type Mark = "." | ",";

interface AmountReader {
  observe(cell: Cell): void;
  read(cell: Cell, currency: string): number | undefined;
}

interface Digits {
  whole: string;
  fraction: string;
}

const FLAG = 'pass --decimal "." or --decimal ","';
const NOT_AN_AMOUNT = "is not an amount; write it like 1299.50";

// Where these are spent, a comma in a price only ever marks thousands.
const POINT_CURRENCIES = new Set("AUD CNY GBP HKD ILS INR JPY KRW MOP MXN MYR NZD PHP SGD THB TWD USD".split(" "));

const AMOUNT = /^(\D*?) ?((?:(?<!\p{L})[.,])?\d(?:[\d.,'’ ]*\d)?)(?:[.,][-–]{1,2}|[.,]$)? ?(\D*)$/u;
const NEGATIVE = /[-−–]|^\(.*\)$/;
const NUMBER: Record<Mark, RegExp> = {
  ".": /^(\d*|[1-9]\d{0,2}([,'’ ])(?:\d{3}\2)*\d{3}|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.(\d+))?$/,
  ",": /^(\d*|[1-9]\d{0,2}([.'’ ])(?:\d{3}\2)*\d{3})(?:,(\d+))?$/,
};

/**
 * Reads a file's amounts as whole minor units. `observe` every amount first, since one can settle the decimal mark
 * of the others. `read` gives undefined for an empty cell, and throws `ValueError` rather than guess or round.
 */
export function createAmountReader(options: { decimal?: Mark | undefined }): AmountReader {
  const marks = new Set<Mark>();
  let hasThreeDecimals = false;

  function observe(cell: Cell): void {
    const number = AMOUNT.exec(observedText(cell))?.[2] ?? "";
    const point = digitsOf(number, ".");
    const comma = digitsOf(number, ",");
    if (!point === !comma) return;
    marks.add(point ? "." : ",");
    hasThreeDecimals ||= (point ?? comma)?.fraction.length === 3;
  }

  /** The decimal mark for a number such as 1,299, whose one mark may be of either kind. */
  function decimalFor(number: string, currency: string): Mark | undefined {
    const [mark, other]: [Mark, Mark] = number.includes(",") ? [",", "."] : [".", ","];
    const decimals = decimalsOf(currency);
    if (marks.size === 2) return undefined;
    if (marks.has(other)) return other;
    // One stray 19,90 must not turn 1,200 into 1.20.
    if (marks.has(mark)) return decimals === 3 || hasThreeDecimals || !number.endsWith("0") ? mark : undefined;
    if (decimals === 3) return undefined;
    if (POINT_CURRENCIES.has(currency)) return mark === "," ? other : undefined;
    return decimals === 0 || !number.endsWith("0") ? other : undefined;
  }

  function readNumber(number: string, written: string, currency: string): Digits {
    const point = digitsOf(number, ".");
    const comma = digitsOf(number, ",");
    if (!point && !comma) throw new ValueError(written, NOT_AN_AMOUNT);
    const ambiguous = point && comma && point.fraction !== comma.fraction;
    const mark = options.decimal ?? (ambiguous ? decimalFor(number, currency) : point ? "." : ",");
    if (!mark) throw new ValueError(written, `may have a decimal mark or a thousands mark; ${FLAG}`);
    const digits = mark === "." ? point : comma;
    if (!digits) throw new ValueError(written, `is not an amount under --decimal "${mark}"`);
    return digits;
  }

  function readText(written: string, currency: string): number | undefined {
    const text = valueText(written);
    if (text === undefined) return undefined;
    if (/\de[-+]?\d/.test(text)) return minorOf(scientificDigits(text, written, currency), false, written, currency);
    // Excel's accounting format writes zero as a sign and a dash.
    const [, before = "", number, after = ""] = AMOUNT.exec(text.replace(/^(\D+?) ?-$/, "$1 0")) ?? [];
    if (!number) throw new ValueError(written, NOT_AN_AMOUNT);
    for (const affix of [before, after]) checkSign(affix, written, currency);
    return minorOf(readNumber(number, written, currency), NEGATIVE.test(before + after), written, currency);
  }

  function read(cell: Cell, currency: string): number | undefined {
    if (typeof cell === "string") return readText(cell, currency);
    if ("date" in cell) throw new ValueError(cell.date, "is a date, not an amount; format the column as a number");
    const value = Number(cell.number);
    const plain = /e/i.test(cell.number) ? Math.min(Math.abs(value), MAX_MINOR + 1).toFixed(12) : cell.number;
    const digits = digitsOf(plain.replace(/^-/, ""), ".");
    if (!digits) throw new ValueError(cell.number, NOT_AN_AMOUNT);
    return minorOf(digits, value < 0, cell.number, currency);
  }

  return { observe, read };
}

function digitsOf(number: string, decimal: Mark): Digits | undefined {
  const [, whole, , fraction = ""] = NUMBER[decimal].exec(number) ?? [];
  return whole === undefined ? undefined : { whole: whole.replace(/\D/g, ""), fraction };
}

/** 5.970E+01 still has its cents, where 1.2E+05 may have been rounded. */
function scientificDigits(text: string, written: string, currency: string): Digits {
  const [, first, rest = "", exponent] = /^(\d)(?:[.,](\d+))?e\+?(\d\d?)$/.exec(text) ?? [];
  const shift = Number(exponent);
  if (first && rest.length - shift >= decimalsOf(currency)) {
    return { whole: first + rest.slice(0, shift), fraction: rest.slice(shift) };
  }
  throw new ValueError(written, "is in scientific notation, which drops digits; format the column as a number");
}

function checkSign(affix: string, written: string, currency: string): void {
  const sign = affix.replace(/[-−–+()]/g, "").trim();
  if (sign === "") return;
  const codes = currenciesOf(sign);
  if (codes.length === 0) throw new ValueError(written, NOT_AN_AMOUNT);
  if (!codes.includes(currency)) {
    throw new ValueError(written, `is not in the order's currency, ${currency}; check the file and --currency`);
  }
}

function minorOf({ whole, fraction }: Digits, negative: boolean, written: string, currency: string): number {
  const decimals = decimalsOf(currency);
  const extra = fraction.slice(decimals);
  const minor = Number(whole + fraction.slice(0, decimals).padEnd(decimals, "0")) + (extra.startsWith("9") ? 1 : 0);
  if (minor > MAX_MINOR) throw new ValueError(written, `is above the largest amount, ${MAX_MINOR / 10 ** decimals}`);
  // Binary floats miss by a hair, as in 59.699999999999996, and only in about their sixteenth digit.
  const isNoise = whole.length + fraction.length >= 13 && /^(?:0000|9999)/.test(extra);
  if (/[1-9]/.test(extra) && !isNoise) {
    throw new ValueError(
      written,
      `has more than the ${decimals} decimals of ${currency}; round it, or check --decimal`,
    );
  }
  if (negative && minor > 0) throw new ValueError(written, "is negative; an amount must be zero or more");
  return minor;
}
