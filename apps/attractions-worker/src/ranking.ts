import { hasHan } from "@toolbus/runtime";
import type { Entry } from "./duplicates.ts";
import { fold, isCommon, isGeneral, type Name, ownWords, readName } from "./names.ts";
import type { Mentions } from "./page/mentions.ts";
import type { Page } from "./pages.ts";
import { namesAPlace } from "./setting.ts";

/** What each doubling of the passages that name a sight adds to its fame. */
const WEIGHTS: Record<keyof Mentions, number> = { lead: 2.5, overview: 1.5, pictures: 1.5, body: 1 };
/** What a district's page boasts of is less than what the city's does. */
const DISTRICT_SHARE = 0.25;
/** "Fourvière" may mean the basilica or its hill. */
const SHORT_NAME_SHARE = 0.5;
const MIN_SHORT_NAME_LENGTH = 5;
/** For a sight that a city with districts names on its own page, and again for one that both editions list. */
const CHOSEN_BONUS = 2;
/** Makes the name before it that of a road, a district or a stop. */
const NAMED_AFTER = /^(?:[东南西北中]?[路街]|大[道街]|[省市区县站]|地铁站)/;

type Spelling = [text: string, share: number];

interface Claim {
  entry: Entry;
  share: number;
}

/** Names by their UTF-16 units, so that one pass over a text finds them all. */
interface Trie {
  next: Map<number, Trie>;
  claims: Claim[];
}

/** The opening that is left of a Chinese name without its general words: 青龙山, of 青龙山国家森林公园. */
function stemOf(name: string): string {
  for (let end = 2; end < name.length - 1; end++) {
    const stem = name.slice(0, end);
    // Two characters are an everyday word, unless they name a place as 碧湖 does.
    if (isGeneral(name.slice(end))) {
      if (isCommon(stem)) return "";
      if (end > 2 || namesAPlace(stem)) return stem;
    }
  }
  return "";
}

function shortChineseNames(text: string, city: string): string[] {
  const parts = text.split(/[、・·与與暨—-]/).map((part) => readName(part, city).key);
  return [...parts, ...parts.map(stemOf)].filter((name) => !isCommon(name));
}

function shortNames(whole: string, name: Name, city: string): string[] {
  // "Arc de Triomphe de l'Étoile" is seldom written out.
  const opening = /^(\S+ .*\S) (?:of|at|de l|de la|du) \S/.exec(whole)?.[1] ?? "";
  const short = name.words.join(" ");
  return [
    ownWords(readName(opening, city)).length > 0 ? opening : "",
    ownWords(name).length > 0 && short.length >= MIN_SHORT_NAME_LENGTH ? short : "",
  ];
}

/** How prose may write a sight's name, with how surely that means the sight. */
function spellingsOf({ name, otherNames, city }: Entry, areas: string[]): Spelling[] {
  return [name, ...otherNames].flatMap((text) => {
    const read = readName(text, city);
    const whole = fold(text.replace(/(?<=.)[(（].*/, "")).replace(/^(?:the|l[ae]?s?) /, "");
    const isChinese = hasHan(read.key);
    const sure = isChinese && !isCommon(read.key) ? [whole, read.key] : [whole];
    const short = isChinese ? shortChineseNames(text, city) : shortNames(whole, read, city);
    return [
      ...sure.filter((one) => !areas.includes(one)).map((one): Spelling => [one, 1]),
      ...short
        .filter((one) => !areas.some((area) => area.includes(one)))
        .map((one): Spelling => [one, SHORT_NAME_SHARE]),
    ].filter(([spelling]) => spelling.length > 1);
  });
}

function trieOf(entries: Entry[], areas: string[]): Trie {
  const root: Trie = { next: new Map(), claims: [] };
  for (const entry of entries) {
    for (const [spelling, share] of spellingsOf(entry, areas)) {
      let node = root;
      for (let at = 0; at < spelling.length; at++) {
        const child = node.next.get(spelling.charCodeAt(at)) ?? { next: new Map(), claims: [] };
        node.next.set(spelling.charCodeAt(at), child);
        node = child;
      }
      const best = node.claims[0]?.share ?? 0;
      if (share > best) node.claims = [{ entry, share }];
      else if (share === best && node.claims.at(-1)?.entry !== entry) node.claims.push({ entry, share });
    }
  }
  return root;
}

function isLetter(code: number): boolean {
  return code >= 0x61 && code <= 0x7a;
}

/** The sights that a passage names. Where one name contains another, only the longer counts. */
function namedIn(passage: string, names: Trie): Map<Entry, number> {
  const found = new Map<Entry, number>();
  const splitsWord = (at: number): boolean => isLetter(passage.charCodeAt(at - 1)) && isLetter(passage.charCodeAt(at));
  for (let start = 0; start < passage.length; start++) {
    let claims: Claim[] = [];
    let node = splitsWord(start) ? undefined : names.next.get(passage.charCodeAt(start));
    for (let end = start + 1; node; node = node.next.get(passage.charCodeAt(end++))) {
      if (node.claims.length > 0 && !splitsWord(end)) [claims, start] = [node.claims, end - 1];
    }
    if (claims.length === 0 || NAMED_AFTER.test(passage.slice(start + 1, start + 4))) continue;
    for (const { entry, share } of claims) found.set(entry, Math.max(found.get(entry) ?? 0, share / claims.length));
  }
  return found;
}

function countMentions(pages: Page[], mains: Page[], where: keyof Mentions, names: Trie): Map<Entry, number> {
  const counts = new Map<Entry, number>();
  for (const page of pages) {
    const weight = mains.includes(page) ? 1 : DISTRICT_SHARE;
    const onPage = new Map<Entry, number>();
    for (const passage of page.mentions[where].split("\n")) {
      for (const [entry, share] of namedIn(passage, names)) onPage.set(entry, (onPage.get(entry) ?? 0) + share);
    }
    for (const [entry, count] of onPage) {
      // The passage that a sight was read from is no mention of it.
      const isOwn = entry.listings.some((one) => one.page === page && where === (one.inProse ? "overview" : "body"));
      const isOnlyThere = where === "body" || entry.listings.length === 1;
      counts.set(entry, (counts.get(entry) ?? 0) + weight * Math.max(0, count - Number(isOwn && isOnlyThere)));
    }
  }
  return counts;
}

/**
 * The best-known first, by what the city's own pages (`mains`) and its districts' say. Equals keep their order.
 * No sight is known by name, so a landmark that its guide only names, among many, ranks low.
 */
export function rankSights(entries: Entry[], mains: Page[], districts: Page[]): Entry[] {
  const pages = [...mains, ...districts];
  const titles = pages.flatMap((page) => [page.title, ...page.districts]);
  const names = trieOf(entries, [...new Set(titles.flatMap((title) => title.split(/[/-]/)).map(fold))]);
  const scores = new Map(
    entries.map((entry) => {
      const isChosen = entry.listings.some(({ page }) => mains.includes(page) && page.districts.length > 0);
      const isInBothEditions = new Set(entry.listings.map(({ page }) => page.edition)).size > 1;
      const fame = Math.max(...entry.listings.map((one) => one.fame));
      return [entry, fame + CHOSEN_BONUS * (Number(isChosen) + Number(isInBothEditions))];
    }),
  );
  for (const where of ["lead", "overview", "pictures", "body"] as const) {
    for (const [entry, count] of countMentions(pages, mains, where, names)) {
      scores.set(entry, (scores.get(entry) ?? 0) + WEIGHTS[where] * Math.log2(1 + count));
    }
  }
  return entries.toSorted((a, b) => (scores.get(b) ?? 0) - (scores.get(a) ?? 0));
}
