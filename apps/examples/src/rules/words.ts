import { DAY_PATTERNS, HOURS } from "./days.ts";
import { CHARACTER_PAIRS, VOCABULARY } from "./vocabulary.ts";

export type Meaning = keyof typeof VOCABULARY | "day" | "hours" | "id" | "unknown";

export interface Word {
  meaning: Meaning;
  text: string;
  /** The text in lower case and Simplified, as the patterns are written. */
  folded: string;
  message: string;
  start: number;
}

/**
 * Bounds the time that reading takes.
 * @limit A message to the `rules` model. It declines a longer one.
 */
const MAX_MESSAGE_CHARS = 300;
const LETTER = "[\\p{Script=Latin}\\p{M}\\d]";
const WHOLE_ID = "#?[A-Za-z0-9]+(?:[-_/.#:+@]+[A-Za-z0-9]+)*";
const AFTER_ORDER = "(?<=(?:\\b(?:[Oo]rder|[Nn]umber|[Nn]o\\.|ID|id)|[单單号號]):? ?)";

const sourcesOf = (list: string): string[] => list.split(/\s+/).map((source) => source.replaceAll("_", " "));
/** Patterns read the folded text, apart from those in which capitals tell an id or a name from a word. */
const reading = (meaning: Meaning, sources: string[], isAsTyped = false) =>
  sources.map((source) => ({ meaning, pattern: new RegExp(source, "uy"), isAsTyped }));
const ANY_ID = `(?<=^[Ww]here(?: is|'s) order )(?:[A-Z\\d]+ (?=[A-Z\\d]))*[^\\s,]+?(?=[?.!]*$)`;
const NAMED_ID = `${AFTER_ORDER}(?!(?:ID|NOW?|ASAP|PLEASE)\\b)(?=\\d|[A-Z]{2}|[A-Za-z]+[-_])${WHOLE_ID}`;
/** It has a digit. A number of one or two digits is a quantity, unless it is all of a reply. */
const BARE_ID = `^\\d+$|(?!(?:order|number|no|id)[:.#]|\\d\\d?(?![-\\w/]))(?:ord )?(?=#|[-\\w/.#]*\\d)${WHOLE_ID}`;
const PROPER_NAME = "(?<=\\b(?:in|for|visit) )\\p{Lu}\\p{Ll}+(?: (?:of )?(?!To[dm]|\\w+day\\b)\\p{Lu}\\p{Ll}+)+";
const PATTERNS = [
  reading("id", [ANY_ID, NAMED_ID], true),
  reading("unknown", [PROPER_NAME], true),
  reading("day", DAY_PATTERNS),
  reading("hours", HOURS),
  // Object.entries forgets the keys' type.
  ...Object.entries(VOCABULARY).map(([meaning, list]) => reading(meaning as Meaning, sourcesOf(list))),
  reading("id", [BARE_ID]),
].flat();
const INSIDE_WORD = new RegExp(`(?<=${LETTER})['-]?${LETTER}`, "uy");
const LATIN_WORD = new RegExp(`(?:st\\. )?${LETTER}+(?:['.-]${LETTER}+)*`, "uy");
const SIMPLIFIED = new Map(CHARACTER_PAIRS.match(/\S\S/g)?.map((pair) => [pair[0], pair[1]]));
export const segmenter = new Intl.Segmenter("zh", { granularity: "word" });

function endOf(pattern: RegExp, text: string, start: number): number {
  pattern.lastIndex = start;
  return pattern.test(text) ? pattern.lastIndex : start;
}

/** The end of a long message could change its meaning, so it becomes a mark that no word explains. */
function normalise(message: string): string {
  const text = message.slice(0, MAX_MESSAGE_CHARS).normalize("NFKC") + (message.length > MAX_MESSAGE_CHARS ? "…" : "");
  return text
    .replace(/\p{Cf}|\ufe0f/gu, "")
    .replace(/\b(?:to(night)|this(?= (?:morning|afternoon|evening)))/gi, "today $1")
    .replace(/([今明])([早晚])(?![上晨])/g, "$1天$2上")
    .replace(/\s+/g, " ")
    .replaceAll("’", "'")
    .trim();
}

/** Cuts all of a message into words, so that none goes unnoticed. Unknown ones that stand together are one. */
export function wordsOf(message: string): Word[] {
  const text = normalise(message);
  const folded = text.replace(/./g, (each) => SIMPLIFIED.get(each) ?? each.toLowerCase().charAt(0));
  const dictionary = segmenter.segment(text);
  function longestAt(start: number): { meaning: Meaning; end: number } {
    let longest: ReturnType<typeof longestAt> = { meaning: "unknown", end: start };
    for (const { meaning, pattern, isAsTyped } of PATTERNS) {
      const end = endOf(pattern, isAsTyped ? text : folded, start);
      if (end > longest.end && endOf(INSIDE_WORD, text, end) === end) longest = { meaning, end };
    }
    return longest;
  }
  function isKnown(start: number, end: number): boolean {
    const next = longestAt(start).end;
    return next >= end || (next > start && isKnown(next, end));
  }
  function wordAt(start: number): ReturnType<typeof longestAt> {
    const known = longestAt(start);
    const latinEnd = endOf(LATIN_WORD, folded, start);
    if (latinEnd > start) return known.end > start ? known : { meaning: "unknown", end: latinEnd };
    // Chinese has no spaces. The dictionary keeps 那不勒斯 whole, though 那 and 不 are words.
    const { index = start, segment = "" } = dictionary.containing(start) ?? {};
    const end = index + segment.length;
    return isKnown(start, end) || (index < start && known.end > start) ? known : { meaning: "unknown", end };
  }

  const words: Word[] = [];
  for (let at = 0, start = 0; at < text.length; at += Number(text[at] === " ")) {
    const { meaning, end } = wordAt(at);
    const [last, isUnknown] = [words.at(-1), meaning === "unknown"];
    // Beside a character that is no word, these belong to a name that the dictionary lacks: 那霸, 维罗那.
    const isSyllable = end - at === 1 && /^[那查会都热]$/.test(last?.folded ?? "");
    const joins = last?.meaning === "unknown" ? isUnknown || text.slice(at, end) === "那" : isUnknown && isSyllable;
    if (joins) words.pop();
    else start = at;
    const word = { text: text.slice(start, end), folded: folded.slice(start, end), message: text, start };
    words.push({ meaning: joins ? "unknown" : meaning, ...word });
    at = end;
  }
  return words;
}

export const only = (words: Word[], ...meanings: Meaning[]): Word[] =>
  words.filter(({ meaning }) => meanings.includes(meaning));
export const except = (words: Word[], ...meanings: Meaning[]): Word[] =>
  words.filter(({ meaning }) => !meanings.includes(meaning));
export const has = (words: Word[], ...meanings: Meaning[]): boolean => only(words, ...meanings).length > 0;

/** Its message quotes the words that a reader cannot account for. */
export class Unread extends Error {}

/** Throws `Unread` if there are any words, which are in their message's order. */
export function decline(words: Word[]): void {
  const [first, last] = [words[0], words.at(-1)];
  if (first && last) throw new Unread(first.message.slice(first.start, last.start + last.text.length));
}
