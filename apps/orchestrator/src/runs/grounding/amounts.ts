import { currenciesOf, CURRENCY_AFTER, CURRENCY_BEFORE } from "./currencies.ts";
import { GAP, type Groups, type Notation, type Reading, roundingOf, START } from "./figure.ts";

export const SCALES: Record<string, number> = {
  k: 1e3,
  K: 1e3,
  千: 1e3,
  萬: 1e4,
  万: 1e4,
  million: 1e6,
  億: 1e8,
  亿: 1e8,
  billion: 1e9,
};

// A plain space groups digits only before a decimal comma: "× 1 299.00 CNY" holds a count and a price.
const NUMBER = String.raw`(?:\d{1,3}(?: \d{3}){1,4},\d\d|\d{1,3}(?:[,.'\u00a0\u202f]\d{2,3}){0,4}[,.'\u00a0\u202f]\d{3}(?:[.,]\d{1,2})?|\d{1,15}(?:[.,]\d{1,4})?)(?!\d|:\d)`;
const SCALE = String.raw`(?<scale>[kK]\b| ?(?:[千萬万億亿]|[mb]illion))?`;
const FIGURES = `(?<first>${NUMBER})(?:(?:[-–~〜至到]| [–~至到] | to )(?<second>${NUMBER}))?${SCALE}`;
const HEDGE = String.raw`(?<=(?<hedge>(?:[Aa]bout|[Aa]round|[Rr]oughly|[Nn]early|[Aa]lmost|[Aa]pprox(?:imately|\.)|[約约近≈~]|大概)${GAP})?)`;
// 元旦 is a day, and 3块蛋糕 is three pieces of cake.
const AFTER = String.raw`(?:,-)?${GAP}(?<after>${CURRENCY_AFTER})(?!(?<=[A-Za-z])[A-Za-z]|(?<=[$€£¥])\d|(?<=元)[旦宵素年]|(?<=[塊块])\p{Script=Han})`;
const CUE = String.raw`(?:\b(?:[Pp]aid|[Cc]osts?|[Pp]rice|[Rr]efund|[Bb]udget|[Ff]ee)(?: is| was| of|:)?|(?:[付花]了|退款|金[額额]|[總总][額额]|[預预]算|票[價价])[是為为:]?)`;

/** The plain forms of a number. A lone point before three digits may be either kind of mark. */
function plainForms(written: string): string[] {
  const whole = written.replace(/\D/g, "");
  const [, head = "", tail] = /^(.*)[.,](\d+)$/.exec(written) ?? [];
  if (tail === undefined) return [whole];
  const decimal = `${head.replace(/\D/g, "")}.${tail}`;
  if (tail.length !== 3 || head === "0") return [decimal];
  return /^\d+\.\d+$/.test(written) ? [whole, decimal] : [whole];
}

/** "About 300" may be rounded to its second digit, but "300" only to its last. */
function toleranceOf(digits: string, hedged: boolean): number {
  const zeros = hedged ? (/^[1-9]\d+?(0*)$/.exec(digits)?.[1]?.length ?? 0) : 0;
  return roundingOf(digits) * 10 ** zeros;
}

/** In "$5 USD" and "¥5元" the two marks narrow each other. */
function unitsOf({ before, after }: Groups): string[] {
  const [first = [], second = first] = [before, after].filter((mark) => mark !== undefined).map(currenciesOf);
  const both = first.filter((code) => second.includes(code));
  if (both.length > 0) return both;
  return first.length <= second.length ? first : second;
}

function read(groups: Groups): Reading[][] {
  const scale = SCALES[groups.scale?.trim() ?? ""] ?? 1;
  const units = unitsOf(groups);
  return [groups.first, groups.second]
    .filter((written) => written !== undefined)
    .map((written) =>
      plainForms(written).map((digits) => ({
        value: Number(digits) * scale,
        tolerance: toleranceOf(digits, groups.hedge !== undefined) * scale,
        units,
      })),
    );
}

export const AMOUNTS: Notation[] = [
  `(?<![A-Za-z]|\\d${GAP}(?=[A-Z]{3}|\\p{Script=Han}))${HEDGE}(?<before>${CURRENCY_BEFORE})${GAP}${FIGURES}(?:${AFTER})?`,
  `${START}(?=\\d)(?<![Oo]rder )${HEDGE}${FIGURES}${AFTER}`,
  `(?<![A-Za-z])(?<before>${CURRENCY_BEFORE})${GAP}${FIGURES}`,
  // With no currency, only the words around a number make it an amount: "the refund is 39.00."
  String.raw`(?=\d)(?<=${CUE}${GAP})(?<first>${NUMBER})(?=${GAP}(?:$|[\n,;!?)。]|\.(?!\d)|(?:for|and|but)\b))`,
].map((source) => ({ kind: "amount", pattern: new RegExp(source, "gu"), read }));
