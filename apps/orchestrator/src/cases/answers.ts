/* Compares a model's answer with a case's, by their figures and never by their wording. */
import { type Kind, type Reading, START } from "../runs/grounding/figure.ts";
import { findUnverified } from "../runs/grounding/index.ts";
import { readText } from "../runs/grounding/text.ts";
import type { Case } from "./case.ts";

interface Figure {
  kind: Kind | "time" | "number";
  text: string;
  readings: Pick<Reading, "value" | "units">[];
  /** Of a whole number, whose value may be rounded. */
  digits?: string;
}

const FLOAT_ERROR = 1e-9;
const MAX_NAMED = 12;

const LIST_MARKER = /^[ \t>*#]*(?:\(\d{1,3}\)|\d{1,3}[.)](?!\d)|\d{1,3}、)(?=[ *]*\S)/gm;
const TIME =
  /(?:(?<part>[上下中]午|[早晚]上) ?)?(?<![\d.:])(?<hour>[01]?\d|2[0-4])(?::(?<minute>[0-5]\d)(?::[0-5]\d)?(?!\d)|(?= ?[ap]\.?m\b))(?: ?(?<half>[ap])\.?m\b)?/gi;
/** The dash of a range or of an id is no minus. */
const NUMBER = new RegExp(
  String.raw`(?:(?<=^|[\s(=:])-)?${START}(?<![A-Za-z]-)(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)*|(?<=\d[,:])\d+`,
  "g",
);

function timeOf({ 0: text, groups = {} }: RegExpMatchArray): Figure {
  const { part = "", hour, minute = 0, half = "" } = groups;
  const isLate = /p/i.test(half) || /[下晚]/.test(part);
  const hours = isLate || /a/i.test(half) ? (Number(hour) % 12) + (isLate ? 12 : 0) : Number(hour);
  return { kind: "time", text, readings: [{ value: hours * 60 + Number(minute), units: [] }] };
}

function numberOf([text]: RegExpMatchArray): Figure {
  const plain = text.replaceAll(",", "");
  const value = Number(plain);
  // A version such as 1.2.3 is no number, and is compared as it is written.
  const digits = Math.abs(value) <= Number.MAX_SAFE_INTEGER ? undefined : plain;
  return { kind: "number", text, digits, readings: digits ? [] : [{ value, units: [] }] };
}

/** With the text that is left. A list's numbering, and the digits of an id or a URL, are no figures. */
function read(text: string): { figures: Figure[]; rest: string } {
  const known = readText(text.replace(LIST_MARKER, (marker) => " ".repeat(marker.length)));
  const untimed = known.rest.replace(TIME, "|");
  const [times, numbers] = [[...known.rest.matchAll(TIME)].map(timeOf), [...untimed.matchAll(NUMBER)].map(numberOf)];
  return { figures: [...known.figures, ...times, ...numbers], rest: untimed.replace(NUMBER, "|") };
}

/** A bare number may be an amount or a temperature. Currencies and years must agree only where both give one. */
function isSame(a: Figure, b: Figure): boolean {
  if (a.digits ?? b.digits) return a.digits === b.digits;
  const kinds = [a.kind, b.kind];
  if (a.kind !== b.kind && (!kinds.includes("number") || kinds.includes("date") || kinds.includes("time")))
    return false;
  return a.readings.some(({ value, units }) =>
    b.readings.some(
      (other) =>
        Math.abs(value - other.value) < FLOAT_ERROR &&
        (units.length === 0 || other.units.length === 0 || units.some((unit) => other.units.includes(unit))),
    ),
  );
}

const isAmong = (figure: Figure, others: Figure[]): boolean => others.some((other) => isSame(figure, other));

/** What is left of each side once equal figures have cancelled, one for one. */
function unpaired(expected: Figure[], got: Figure[]): { short: Figure[]; over: Figure[] } {
  const over = [...got];
  const cancel = (figures: Figure[], isPair: typeof isSame): Figure[] =>
    figures.filter((figure) => {
      const at = over.findIndex((other) => isPair(figure, other));
      if (at >= 0) over.splice(at, 1);
      return at < 0;
    });
  const unlike = cancel(expected, (a, b) => a.text === b.text && a.kind === b.kind && isSame(a, b));
  return { short: cancel(unlike, isSame), over };
}

function named(figures: { text: string }[]): string {
  const texts = [...new Set(figures.map(({ text }) => text))];
  const more = texts.length > MAX_NAMED ? ` and ${texts.length - MAX_NAMED} more` : "";
  return texts.slice(0, MAX_NAMED).join(", ") + more;
}

function figureDifferences(expectedText: string, answer: string, sources: unknown[]): string[] {
  const [expected, got] = [read(expectedText).figures, read(answer).figures];
  const { short, over } = unpaired(expected, got);
  // A rewording may drop a repeat. But when another of its kind stands in for it, one mention has changed.
  const count = (figures: Figure[], kind: Figure["kind"]): number => figures.filter((f) => f.kind === kind).length;
  const lacking = short.filter(
    (figure) => !isAmong(figure, got) || count(short, figure.kind) === count(over, figure.kind),
  );
  const instead = over.filter(({ kind }) => lacking.some((figure) => figure.kind === kind));
  const invented = findUnverified(answer, [expectedText, ...sources]).filter(({ text }) =>
    over.some((figure) => figure.text === text && !instead.includes(figure) && !isAmong(figure, expected)),
  );
  return [
    lacking.length > 0 && `Figures in the answer: expected ${named(lacking)}, got ${named(instead) || "nothing"}`,
    invented.length > 0 && `Figures in the answer that neither the case nor a tool gave: ${named(invented)}`,
  ].filter((line) => line !== false);
}

const folded = (text: string): string =>
  text.normalize("NFKC").toLowerCase().replaceAll("*", "").replaceAll("’", "'").replaceAll(/\s+/g, " ").trim();

/** A figure may be in any format. Words are found in any case, but `14 days` not in `114 days`. */
function says(answer: string, wanted: string): boolean {
  const { figures, rest } = read(wanted);
  if (figures.length > 0 && !/[\p{L}\d%]/u.test(rest)) {
    const got = read(answer).figures;
    return figures.every((figure) => isAmong(figure, got));
  }
  const literal = folded(wanted).replaceAll(/[\\^$.+?()[\]{}|]/g, String.raw`\$&`);
  return new RegExp(`${/^\d/.test(literal) ? String.raw`(?<!\d[.,]?)` : ""}${literal}(?!(?<=\\d)[.,]?\\d)`).test(
    folded(answer),
  );
}

/** `sources` are the texts and the structured results that the model was shown. */
export function answerDifferences(
  { answer: expected, mustSay = [] }: Pick<Case, "answer" | "mustSay">,
  answer: string,
  sources: unknown[],
): string[] {
  return [
    ...(expected === undefined ? [] : figureDifferences(expected, answer, sources)),
    ...mustSay
      .filter((wanted) => !says(answer, String(wanted)))
      .map((wanted) => `The answer does not say ${JSON.stringify(wanted)}`),
  ];
}
