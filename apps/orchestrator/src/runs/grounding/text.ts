import { AMOUNTS } from "./amounts.ts";
import { DATES } from "./dates.ts";
import type { Figure, Groups } from "./figure.ts";
import { TEMPERATURES } from "./temperatures.ts";

export interface WrittenFigure extends Figure {
  /** As it was written. The two ends of a range share it. */
  text: string;
  index: number;
}

/** Earlier notations claim their text first, so that the 17 of "March 17 - 13°C" starts no range. */
const NOTATIONS = [...DATES, ...TEMPERATURES, ...AMOUNTS];

const URL = /(?:https?:\/\/|www\.)[^\s<>()"，。；、（）]+/g;

const blank = (text: string): string => "|".repeat(text.length);

/** Keeps every character in its place, so that a match can be quoted from the original. */
function normalise(text: string): string {
  return text
    .replace(URL, blank)
    .replace(/，(?!(?<=[０-９]，)[０-９]{3})/g, ";")
    .replace(/[\uff01-\uff5e\uffe0-\uffe6\u3000]/g, (wide) => wide.normalize("NFKC"))
    .replace(/[−‐‑]/g, "-");
}

/** The amounts, dates and temperatures in a text, in no order. */
export function figuresInText(text: string): WrittenFigure[] {
  return /[\d０-９]/.test(text) ? readText(text).figures : [];
}

/** Those figures, and the `rest` of the text, in which they and its URLs are blanked. */
export function readText(original: string): { figures: WrittenFigure[]; rest: string } {
  const figures: WrittenFigure[] = [];
  let rest = normalise(original);
  for (const notation of NOTATIONS) {
    rest = rest.replace(notation.pattern, (match, ...details: unknown[]) => {
      // A replacer's arguments end with these three when its pattern has named groups.
      const [index, , groups] = details.slice(-3) as [number, string, Groups];
      const found = notation.read(groups).filter((readings) => readings.length > 0);
      const text = original.slice(index, index + match.length).replaceAll("*", "");
      figures.push(...found.map((readings) => ({ kind: notation.kind, readings, text, index })));
      return found.length > 0 ? blank(match) : match;
    });
  }
  return { figures, rest };
}
