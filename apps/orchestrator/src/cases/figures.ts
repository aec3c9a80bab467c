/* Reads every figure of an answer: those that grounding knows, and then times and plain numbers. */
import { SCALES } from "../runs/grounding/amounts.ts";
import { MONTH, monthNumber } from "../runs/grounding/dates.ts";
import { GAP, type Groups, type Kind, type Reading, START } from "../runs/grounding/figure.ts";
import { readText, type WrittenFigure } from "../runs/grounding/text.ts";

export interface Figure {
  kind: Kind | "time" | "number";
  text: string;
  readings: Pick<Reading, "value" | "units">[];
  /** Of a whole number, whose value may be rounded. */
  digits?: string;
}

const LIST_MARKER = /^[ \t>*#]*(?:\(\d{1,3}\)|\d{1,3}[.)](?!\d)|\d{1,3}、)(?=[ *]*\S)/gm;
/** The dash of a range or of an id is no minus. */
const MINUS = String.raw`(?:(?<![A-Za-z\d|)%°€$£-]|\d\p{Script=Han}{1,2})[-−－]|(?<=(?<!\d ?)[€$£])-|[负負])`;
const ENDS_IN_MINUS = new RegExp(`${MINUS}$`, "u");

const HOUR = String.raw`(?:[01]?\d|2[0-4])`;
const LATE = "下午|傍晚|晚上|夜[里裡]";
const HALF = String.raw`\.?m\b`;
const TO = " ?(?:[-–~〜至到]|to) ?";
const TIME = new RegExp(
  String.raw`(?:(?<part>凌晨|早上|[上中]午|${LATE}) ?)?(?<![\d.:])(?<hour>${HOUR})` +
    String.raw`(?::(?<minute>[0-5]\d)(?::[0-5]\d)?(?!\d)| ?[点點](?<said>[半整]|[0-5]?\d(?= ?分)|[0-5]\d(?!\d))?|(?= ?[ap]${HALF}))` +
    String.raw`(?: ?(?<half>[ap])${HALF})?`,
  "gi",
);
const ENGLISH_RANGE = new RegExp(
  String.raw`(?<![\d.:])((\d\d?)(?::\d\d)?)(?=${TO}(\d\d?)(?::\d\d)? ?([ap])${HALF})`,
  "gi",
);
const CHINESE_RANGE = new RegExp(
  String.raw`(${LATE}|中午) ?\d\d?(?::\d\d| ?[点點][半\d分]{0,3})?${TO}(?=\d\d?(?::| ?[点點]))`,
  "g",
);

/** What a number may count, so that 14 days are neither 14 weeks nor 14 euros. */
const UNITS = Object.entries({
  percent: "%|per ?cent\\b",
  minutes: "min(?:ute)?s?\\b|分[钟鐘]",
  hours: "h(?:ou)?rs?\\b|[个個]?小[时時]",
  days: "(?:(?:business|working|calendar) )?days?\\b|天|[个個]?(?:工作|自然)?日",
  weeks: "weeks?\\b|[个個]?(?:[周週]|星期)",
  months: "months?\\b|[个個]月",
  years: "years?\\b",
});
const NUMBER = new RegExp(
  String.raw`(?:(?<minus>${MINUS})?${START}(?<![A-Za-z]-)(?<digits>(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)*)|(?<=\d[,:])(?<tail>\d+))` +
    String.raw`(?: ?(?<scale>[萬万億亿]|[mb]illion))?(?=(?<counted>(?:-|${GAP})(?:${UNITS.map(([unit, words]) => `(?<${unit}>${words})`).join("|")}))?)`,
  "gu",
);
const MONTH_OF_YEAR = new RegExp(String.raw`\b${MONTH}(?=,? (?:19|20)\d\d\b)`, "gi");

/** Gives both ends of a range the half of the day that only one of them names. */
function withWholeRanges(text: string): string {
  return text
    .replace(ENGLISH_RANGE, (_all, first: string, from: string, to: string, half: string) =>
      Number(from) > 12
        ? first
        : `${first} ${Number(from) % 12 <= Number(to) % 12 ? half : /p/i.test(half) ? "a" : "p"}m`,
    )
    .replace(CHINESE_RANGE, (all, part: string) => `${all.replace(/(?<=[^:\d]\d\d?)(?= ?[-–~〜至到])/, "点")}${part}`);
}

function timeOf(text: string, { part = "", hour, minute, said = "", half = "" }: Groups): Figure {
  const isLate = /p/i.test(half) || new RegExp(LATE).test(part) || (part === "中午" && Number(hour) < 6);
  const isEarly = /a/i.test(half) || part === "凌晨";
  const hours = isLate || isEarly ? (Number(hour) % 12) + (isLate ? 12 : 0) : Number(hour);
  const minutes = said === "半" ? 30 : Number(minute ?? said) || 0;
  return { kind: "time", text, readings: [{ value: hours * 60 + minutes, units: [] }] };
}

function numberOf(text: string, groups: Groups): Figure {
  const plain = `${groups.minus ? "-" : ""}${groups.digits ?? groups.tail}`.replaceAll(",", "");
  const value = Number(plain) * (SCALES[groups.scale ?? ""] ?? 1);
  const units = UNITS.flatMap(([unit]) => (groups[unit] ? unit : []));
  const figure = { kind: "number", text: text + (groups.counted ?? "") } as const;
  // A version such as 1.2.3 is no number, and is compared as it is written.
  if (!(Math.abs(value) <= Number.MAX_SAFE_INTEGER)) return { ...figure, digits: plain, readings: [] };
  return { ...figure, readings: [{ value, units }] };
}

function monthOf(text: string): Figure {
  return { kind: "number", text, readings: [{ value: monthNumber(text), units: [] }] };
}

/** Grounding reads an amount without its sign. */
function signed(figure: WrittenFigure, text: string): Figure {
  if (figure.kind !== "amount" || !ENDS_IN_MINUS.test(text.slice(Math.max(0, figure.index - 5), figure.index)))
    return figure;
  const readings = figure.readings.map(({ value, units }) => ({ value: -value, units }));
  return { kind: "amount", text: `-${figure.text}`, readings };
}

/** With the text that is left. A list's numbering, and the digits of an id or a URL, are no figures. */
export function readFigures(original: string): { figures: Figure[]; rest: string } {
  const text = original.replace(LIST_MARKER, (marker) => " ".repeat(marker.length));
  const known = readText(text);
  const figures = known.figures.map((figure) => signed(figure, text));
  let rest = withWholeRanges(known.rest);
  for (const [pattern, read] of [
    [TIME, timeOf],
    [MONTH_OF_YEAR, monthOf],
    [NUMBER, numberOf],
  ] as const) {
    for (const { 0: written, groups = {} } of rest.matchAll(pattern)) figures.push(read(written, groups));
    rest = rest.replace(pattern, "|");
  }
  return { figures, rest };
}
