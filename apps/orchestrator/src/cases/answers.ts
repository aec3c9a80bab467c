/* Compares a model's answer with a case's, by their figures and never by their wording. */
import { findUnverified } from "../runs/grounding/index.ts";
import type { Case } from "./case.ts";
import { type Figure, readFigures } from "./figures.ts";

const FLOAT_ERROR = 1e-9;
const MAX_NAMED = 12;
/** A place inside a word or a number. Chinese has no such places, since it marks no words. */
const WITHIN_WORD = String.raw`(?<=[\p{Script=Latin}\d])[\p{Script=Latin}\d]|(?<=\d)[.,]\d|(?<=\d[.,])\d`;

/** Units must agree only where both give one. Two figures that are each ambiguous, as 03/04 is, are read the same way. */
function isEqual(a: Figure, b: Figure): boolean {
  if (a.digits ?? b.digits) return a.digits === b.digits;
  const inStep = a.readings.length > 1 && a.readings.length === b.readings.length;
  return a.readings.some(({ value, units }, at) =>
    (inStep ? b.readings.slice(at, at + 1) : b.readings).some(
      (other) =>
        Math.abs(value - other.value) <= FLOAT_ERROR * Math.max(1, Math.abs(value) / 1e6) &&
        (units.length === 0 || other.units.length === 0 || units.some((unit) => other.units.includes(unit))),
    ),
  );
}

const isSame = (a: Figure, b: Figure): boolean => a.kind === b.kind && isEqual(a, b);
const isBare = ({ kind, readings }: Figure): boolean => kind === "number" && !readings[0]?.units.length;
const isMeasure = ({ kind }: Figure): boolean => kind === "amount" || kind === "temperature";

/** A bare number may be an amount or a temperature, but not where `rivals` has one of that kind in its place. */
function standsFor(wanted: Figure, got: Figure, rivals: Figure[]): boolean {
  const hasRival = rivals.some(({ kind }) => kind === wanted.kind);
  return (
    ((isBare(wanted) && isMeasure(got)) || (isMeasure(wanted) && isBare(got) && !hasRival)) && isEqual(wanted, got)
  );
}

const isAmong = (figure: Figure, others: Figure[], rivals = others): boolean =>
  others.some((other) => isSame(figure, other) || standsFor(figure, other, rivals));

/** An answer may write a number as an id. */
const figuresOfAnswer = (answer: string): Figure[] => readFigures(answer.replaceAll(/#(?=\d)/g, " ")).figures;

/** What is left of each side once equal figures have cancelled, one for one. */
function unpaired(expected: Figure[], got: Figure[]): { short: Figure[]; over: Figure[] } {
  const over = [...got];
  const cancel = (figures: Figure[], isPair: typeof isSame): Figure[] =>
    figures.filter((figure) => {
      const at = over.findIndex((other) => isPair(figure, other));
      if (at >= 0) over.splice(at, 1);
      return at < 0;
    });
  const unlike = cancel(expected, (a, b) => a.text === b.text && isSame(a, b));
  return { short: cancel(cancel(unlike, isSame), (a, b) => standsFor(a, b, over)), over };
}

function named(figures: { text: string }[]): string {
  const texts = [...new Set(figures.map(({ text }) => text))];
  const more = texts.length > MAX_NAMED ? ` and ${texts.length - MAX_NAMED} more` : "";
  return texts.slice(0, MAX_NAMED).join(", ") + more;
}

function figureDifferences(expectedText: string, answer: string, sources: unknown[]): string[] {
  const [expected, got] = [readFigures(expectedText).figures, figuresOfAnswer(answer)];
  const { short, over } = unpaired(expected, got);
  // A rewording may drop a repeat. But when another of its kind stands in for it, one mention has changed.
  const count = (figures: Figure[], kind: Figure["kind"]): number => figures.filter((f) => f.kind === kind).length;
  const lacking = short.filter(
    (figure) => !isAmong(figure, got, over) || count(short, figure.kind) === count(over, figure.kind),
  );
  const instead = over.filter(({ kind }) => lacking.some((figure) => figure.kind === kind));
  const invented = findUnverified(answer, [expectedText, ...sources]).filter(({ text }) =>
    over.some((figure) => figure.text.endsWith(text) && !instead.includes(figure) && !isAmong(figure, expected, [])),
  );
  return [
    lacking.length > 0 && `Figures in the answer: expected ${named(lacking)}, got ${named(instead) || "nothing"}`,
    invented.length > 0 && `Figures in the answer that neither the case nor a tool gave: ${named(invented)}`,
  ].filter((line) => line !== false);
}

/** A Chinese comma never separates digits. */
const folded = (text: string): string =>
  text
    .replaceAll("，", ", ")
    .normalize("NFKC")
    .toLowerCase()
    .replaceAll("*", "")
    .replaceAll("’", "'")
    .replaceAll("‐", "-")
    .replaceAll(/\s+/g, " ")
    .trim();

/** A figure may be in any format. Words are found in any case, but `paid` not in `unpaid`, nor `14 days` in `114 days`. */
function says(answer: string, wanted: string): boolean {
  const { figures, rest } = readFigures(wanted);
  if (figures.length > 0 && !/[\p{L}\d]/u.test(rest)) {
    const got = figuresOfAnswer(answer);
    return figures.every((figure) => isAmong(figure, got));
  }
  const literal = folded(wanted).replaceAll(/[\\^$.+?()[\]{}|]/g, String.raw`\$&`);
  return new RegExp(`(?!${WITHIN_WORD})${literal}(?!${WITHIN_WORD})`, "u").test(folded(answer));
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
