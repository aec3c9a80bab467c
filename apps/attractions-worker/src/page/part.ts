import { hasHan } from "@toolbus/runtime";
import type { Kind } from "../attraction.ts";
import { namesAPlace } from "../setting.ts";
import { isSignpost, readBullet } from "./bullet.ts";
import type { Entry } from "./entry.ts";
import { holdsListing, isListingName, readListing } from "./listing.ts";
import { type Element, findFirst, hasClass, isElement, type Node, parse, textOf, walk } from "./markup.ts";
import { isLabel, readHeading, readMarked, readTable, readText } from "./prose.ts";
import type { Part } from "./sections.ts";

export interface Reading {
  entries: Entry[];
  /** The text outside the entries, a passage to an item. */
  prose: string[];
}

/** Its bullets sum up in phrases what is listed further on. */
const SUMMARY = /^(?:highlights|itinerar)/i;

/** The listings, plain bullets and rows of tables. */
export function entriesIn(nodes: Node[]): Entry[] {
  const entries: Entry[] = [];
  walk(nodes, (element) => {
    if (isListingName(element)) entries.push(readListing(element));
    else if (element.name === "li") entries.push(...readBullet(element));
    else if (element.name === "table" && !holdsListing([element])) entries.push(...readTable(element));
    return "enter";
  });
  return entries.filter(({ name }) => name);
}

/** The paragraphs, and the bullets without a listing, each apart. */
function passagesIn(nodes: Node[]): { paragraphs: Element[]; bullets: Element[] } {
  const paragraphs: Element[] = [];
  const bullets: Element[] = [];
  walk(nodes, (element) => {
    // Tables and boxes hold asides and notices.
    if (hasClass(element, "vcard") || element.name === "table") return "skip";
    if (element.name === "li" && holdsListing(element.children)) return "skip";
    if (element.name === "li" && !isSignpost(element)) bullets.push(element);
    else if (/^(?:p|dd|dt)$/.test(element.name)) paragraphs.push(element);
    return element.name === "p" ? "skip" : "enter";
  });
  return { paragraphs, bullets };
}

function ownText({ children }: Element): string {
  return textOf(children.filter((node) => !(isElement(node) && /^[uod]l$/.test(node.name))));
}

function isBoldBullet({ children }: Element): boolean {
  return findFirst(children, ({ name }) => name === "b" || name === "strong") !== undefined;
}

/** The sights under one heading, in every form that authors give them. Activities have no names to find in prose. */
export function readPart({ heading, html }: Part, isSubsection: boolean, kind: Kind, city: string): Reading {
  const nodes = parse(html);
  const { paragraphs, bullets } = passagesIn(nodes);
  const prose = paragraphs
    .filter(({ children }) => !holdsListing(children))
    .map(ownText)
    .filter(Boolean);
  const under = (entries: Entry[]): Entry[] =>
    isSubsection ? entries.map((entry) => ({ ...entry, subsection: heading, preamble: prose[0] })) : entries;
  if (kind === "do") return { entries: under(entriesIn(nodes)), prose };

  const isSummary = SUMMARY.test(heading) && !holdsListing(nodes) && !bullets.some(isBoldBullet);
  // A listing called "Parks" names them in its description.
  const listed = (isSummary ? [] : entriesIn(nodes)).flatMap((entry) => {
    const named = /^[A-Z][a-z]+s$/.test(entry.name) && isLabel(entry.name) ? readText(entry.info, city) : [];
    return named.length > 0 ? named : entry.name === city ? [] : entry;
  });
  const sentences = bullets.filter((item) => isSummary || readBullet(item).length === 0).map(ownText);
  const plain = [
    ...prose.flatMap((text) => {
      const found = readText(text, city);
      // Beside a list, English prose mostly gives directions and background, unless it opens with a sight.
      return listed.length === 0 || hasHan(text)
        ? found
        : found.filter(({ name }) => text.replace(/^The /, "").startsWith(name));
    }),
    ...sentences.flatMap((text) => (/\d ?(?:min|km|rue)|<>|->/.test(text) ? [] : readText(text, city))),
  ];
  const marked = [
    ...paragraphs.flatMap(({ children }) => readMarked(children, city)),
    ...bullets.flatMap(({ children }) =>
      readMarked(
        children.filter((node) => !isElement(node) || node.name !== "a"),
        city,
      ).filter(({ name }) => namesAPlace(name)),
    ),
  ];
  const titled = isSubsection ? readHeading(heading, prose.join(" "), listed.length > 0, city) : undefined;
  const known = [...listed, ...marked, ...(titled ? [titled] : [])];
  const unmarked = plain.filter(({ name }) => !known.some((entry) => entry.name.includes(name)));
  return {
    entries: [...(titled ? [titled] : []), ...under([...listed, ...marked, ...unmarked])],
    prose: isSummary ? [...prose, ...sentences] : prose,
  };
}
