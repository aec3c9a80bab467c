import { type Groups, type Notation, type Reading, START } from "./figure.ts";

const MONTHS = "january february march april may june july august september october november december".split(" ");

export const MONTH = `(?<name>${MONTHS.join("|")}|sept|${MONTHS.map((name) => name.slice(0, 3)).join("|")})(?![a-z])`;
const YEAR = String.raw`(?<year>(?:19|20)\d\d)`;
const ORDINAL = "(?:st|nd|rd|th)?";
/** Not the start of a time, a longer number or a measure. */
const END = String.raw`(?!\d|[:./]\d| ?(?:[°℃℉%度元]|[ap]m\b))`;
const NOT_IN_ID = String.raw`${START}(?<![a-z]-|\d/)`;
const CUE = String.raw`(?<=(?<cue>(?:\b(?:on|by|until|before|from|since|deadline(?: is)?)|[於于在至到]|期限[是為为]?|日期):? ?)?)`;

export const monthNumber = (name: string): number =>
  MONTHS.findIndex((full) => full.startsWith(name.toLowerCase())) + 1;

function readingsOf(year: string | undefined, month: number, day: number): Reading[] {
  if (!(month >= 1 && month <= 12 && day >= 1 && day <= 31)) return [];
  return [{ value: month * 100 + day, tolerance: 0, units: year ? [year.padStart(4, "20")] : [] }];
}

function readNamed({ year, month, name, day, lastDay }: Groups): Reading[][] {
  if (name === "may" || name === "march") return [];
  const number = name ? monthNumber(name) : Number(month);
  return [day, lastDay].map((each) => readingsOf(year, number, Number(each)));
}

function readEitherOrder({ year, first, second }: Groups): Reading[][] {
  const [a, b] = [Number(first), Number(second)];
  return [[...readingsOf(year, a, b), ...readingsOf(year, b, a)]];
}

/** 1/2, 4/5 and 24/7 are dates only after a word such as "by". */
function readShort(groups: Groups): Reading[][] {
  const { first = "", second = "", cue } = groups;
  const isRatio = /^[1-9]\/(?:[1-9]|10)$|^10\/10$|^24\/7$/.test(`${first}/${second}`);
  return isRatio && !cue ? [] : readEitherOrder(groups);
}

function notation(source: string, read: Notation["read"]): Notation {
  return { kind: "date", pattern: new RegExp(source, "giu"), read };
}

export const DATES: Notation[] = [
  notation(String.raw`${NOT_IN_ID}${YEAR}(?<mark>[-/.])(?<month>\d\d?)\k<mark>(?<day>\d\d?)(?!\d)`, readNamed),
  notation(
    String.raw`(?<!\d)(?:${YEAR} ?年 ?)?(?<month>\d\d?) ?月 ?(?<day>\d\d?)(?:(?: ?[日號号])? ?[-–~至到] ?(?<lastDay>\d\d?) ?[日號号]| ?[日號号]|${END})`,
    readNamed,
  ),
  notation(
    String.raw`${START}(?<!\bday )(?<day>\d\d?)${ORDINAL}(?:[-–](?<lastDay>\d\d?)${ORDINAL})?(?: of | |-(?=[a-z]{3}-))${MONTH}(?:\.?,?[ -]${YEAR}${END})?`,
    readNamed,
  ),
  notation(
    String.raw`\b${MONTH}\.? (?<day>\d\d?)${ORDINAL}(?:[-–](?<lastDay>\d\d?)${ORDINAL})?${END}(?:,? ${YEAR}${END})?`,
    readNamed,
  ),
  notation(String.raw`${NOT_IN_ID}(?<first>\d\d?)(?<mark>[-/.])(?<second>\d\d?)\k<mark>${YEAR}${END}`, readEitherOrder),
  notation(String.raw`${NOT_IN_ID}(?<first>\d\d?)/(?<second>\d\d?)/(?<year>\d\d)${END}`, readEitherOrder),
  notation(String.raw`${NOT_IN_ID}(?<![$€£¥])(?=\d)${CUE}(?<first>\d\d?)/(?<second>\d\d?)${END}`, readShort),
];
