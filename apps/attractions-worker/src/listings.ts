import { withDaysOff } from "@toolbus/opening-hours";
import type { Kind } from "./attraction.ts";
import { type Closure, closureOf } from "./page/closure.ts";
import { districtsOf, leadsOf } from "./page/districts.ts";
import type { Entry } from "./page/entry.ts";
import { fameOf } from "./page/fame.ts";
import { hoursInInfo } from "./page/hours.ts";
import { type Mentions, mentionsOn } from "./page/mentions.ts";
import { readPart } from "./page/part.ts";
import { sectionsOn, splitPage } from "./page/sections.ts";
import { straysOn } from "./page/strays.ts";

export interface Sight extends Omit<Entry, "hasWikipedia" | "pin" | "preamble"> {
  closure?: Closure;
  /** What its own entry says of how well known it is. Comparable between pages. */
  fame: number;
}

export interface Page {
  /** In the page's order. */
  sights: Sight[];
  /** Titles of the existing district pages that the page links, most promising first. */
  districts: string[];
  /** Titles of other linked pages, which may turn out to be districts. */
  leads: string[];
  mentions: Mentions;
}

const MAX_NAME_CHARS = 120;
const MAX_FIELD_CHARS = 300;
/** @limit A sight's hours. Longer ones are left out, since the part that was cut could be the day that it is closed. */
const MAX_HOURS_CHARS = 1000;
/** Of a description, for what it says of closing and hours. */
const MAX_READ_CHARS = 10_000;

function shorten(text: string, maxLength: number): string {
  if (text.length <= maxLength) return text;
  const kept = text.slice(0, maxLength - 1).replace(/[\ud800-\udbff]$/, "");
  return `${kept.trimEnd()}…`;
}

/** A sight that is named twice keeps its first place and its fuller facts. Namesakes elsewhere stay apart. */
function distinct(entries: Entry[]): Entry[] {
  const facts = (entry: Entry): number => JSON.stringify(entry).length;
  const listed = new Set(entries.flatMap(({ name, inProse }) => (inProse ? [] : name)));
  const kept: Entry[] = [];
  const positions = new Map<string, number>();
  for (const entry of entries.filter(({ name, inProse }) => !(inProse && listed.has(name)))) {
    const position = positions.get(entry.name) ?? kept.length;
    const earlier = kept[position];
    if (!earlier || isNamesake(earlier, entry)) positions.set(entry.name, kept.push(entry) - 1);
    else if (facts(entry) > facts(earlier)) kept[position] = entry;
  }
  return kept;
}

function isNamesake(a: Entry, b: Entry): boolean {
  if (a.address && b.address) return a.address !== b.address;
  const apart = (x?: number, y?: number): boolean => x !== undefined && y !== undefined && Math.abs(x - y) > 0.005;
  return apart(a.latitude, b.latitude) || apart(a.longitude, b.longitude);
}

function toSight(entry: Entry, fame: number): Sight {
  const { name, info, latitude, longitude, inProse } = entry;
  const sight: Sight = { name: shorten(name, MAX_NAME_CHARS), info: shorten(info, MAX_FIELD_CHARS), fame };
  for (const field of ["alt", "subsection", "address", "price", "wikidata"] as const) {
    const text = entry[field];
    if (text) sight[field] = shorten(text, MAX_FIELD_CHARS);
  }
  // Prose may be about several sights at once.
  const own = inProse || info.length > MAX_READ_CHARS ? "" : info;
  const hours = withDaysOff(entry.hours || hoursInInfo(own, name) || "", own);
  const closure = closureOf({
    ...sight,
    hours: entry.hours?.slice(0, MAX_READ_CHARS),
    info: info.slice(0, MAX_READ_CHARS),
  });
  return {
    ...sight,
    ...(hours && hours.length <= MAX_HOURS_CHARS && { hours }),
    ...(latitude !== undefined && { latitude, longitude }),
    ...(closure && { closure }),
    ...(inProse && { inProse }),
  };
}

function toSights(entries: Entry[], city: string): Sight[] {
  let position = 0;
  const positions = new Map<string | undefined, number>();
  return entries.map((entry) => {
    const positionInPart = positions.get(entry.subsection) ?? 0;
    if (!entry.inProse) positions.set(entry.subsection, positionInPart + 1);
    return toSight(entry, fameOf(entry, entry.inProse ? position : position++, positionInPart, city));
  });
}

/** Reads the sights or the activities of a Wikivoyage page, where `title` is the city's. Never throws. */
export function readPage(html: string, { kind, title }: { kind: Kind; title: string }): Page {
  const parts = splitPage(html);
  const sections = sectionsOn(kind, parts);
  const readings = sections.flatMap((section) => section.map((part, at) => readPart(part, at > 0, kind, title)));
  const entries = readings.flatMap((reading) => reading.entries);
  const wanted = new Set(sections.flat());
  return {
    sights: toSights(distinct(kind === "see" ? [...entries, ...straysOn(parts, entries)] : entries), title),
    districts: districtsOf(title, parts, wanted),
    leads: leadsOf(title, parts, wanted),
    mentions: mentionsOn(
      parts,
      readings.flatMap(({ prose }) => prose),
    ),
  };
}
