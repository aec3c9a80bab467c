import type { ToolError } from "@toolbus/bus";
import { opensOn } from "@toolbus/opening-hours";
import type { Language, Place } from "@toolbus/places";
import { type Shortfall, shortfallOf } from "@toolbus/upstream";
import type { Attraction, Guide } from "./attraction.ts";
import type { Districts } from "./districts.ts";
import type { Entry } from "./duplicates.ts";
import { editionsOf, type Reading } from "./guide.ts";
import { type Page, pageUrl } from "./pages.ts";
import { settingOf } from "./setting.ts";
import { WORDS } from "./words.ts";

export function placeName({ name, region, country }: Place): string {
  return [...new Set([name, region, country])].filter(Boolean).join(", ");
}

/** The page's title, and the place as well where the two differ. */
function headingOf({ city, place }: Guide): string {
  if (!place) return city;
  return place.name === city ? placeName(place) : `${city} (${placeName(place)})`;
}

function statusOf({ open, closed }: Attraction, { date, language }: Selection): string | undefined {
  const words = WORDS[language];
  if (closed) return words.closed;
  return date && (open === undefined ? words.unsure : words[open ? "openOn" : "shutOn"](date));
}

export function guideText(guide: Guide, selection: Selection): string {
  const { total, attractions, warnings, source, sample } = guide;
  const { offset, language } = selection;
  const words = WORDS[language];
  const lines = attractions.map((attraction, index) => {
    const { name, setting, district, hours, price, info } = attraction;
    const isBorrowed = attraction.source?.url.startsWith(pageUrl(source.language, "")) === false;
    const facts = [
      statusOf(attraction, selection),
      words[setting],
      district,
      hours,
      price,
      isBorrowed && words.borrowed,
    ]
      .filter(Boolean)
      .join("; ");
    return `${offset + index + 1}. ${name}${facts && ` (${facts})`}${info && words.colon + info}`;
  });
  const empty = total === 0 ? words.none : words.past(total);
  const credits = [
    `${words.source}${words.colon}${source.name} (${source.license}, ${words.revision} ${source.revision}) ${source.url}`,
    ...(source.districts ?? []).map(({ url, revision }) => `(${words.revision} ${revision}) ${url}`),
  ];
  return [
    headingOf(guide) + words.colon + (lines.length > 0 ? words.range(offset + 1, offset + lines.length, total) : empty),
    ...lines,
    // Or Markdown takes what follows for a part of the last sight.
    ...(lines.length > 0 ? [""] : []),
    ...warnings,
    ...(sample ? [words.sample] : credits),
  ].join("\n");
}

/** @limit A sight's `info`. A longer one is cut, at the end of a sentence where one fits. */
export const MAX_SUMMARY_CHARS = 200;
/** An opening as short as "Free." says less than a longer one that is cut off. */
const MIN_SUMMARY_CHARS = 30;

/** The full stop after a short capitalised word, as in "St. Mary", ends no sentence. */
const SENTENCE_END = /(?:(?<!\b\p{Lu}\p{Ll}?)\.|[!?])["”’)]*(?=\s+["“]?\p{Lu})|[。！？][」』”）]*/gu;

/** The opening sentences of a description that fit the limit, or else its opening words and an ellipsis. */
export function summarise(text: string): string {
  if (text.length <= MAX_SUMMARY_CHARS) return text;
  const end = [...text.matchAll(SENTENCE_END)]
    .map((match) => match.index + match[0].length)
    .findLast((index) => index <= MAX_SUMMARY_CHARS);
  if (end !== undefined && end >= MIN_SUMMARY_CHARS) return text.slice(0, end);
  return `${text.slice(0, MAX_SUMMARY_CHARS - 1).replace(/[,;:]?\s+\S{0,20}$|\p{Surrogate}$/u, "")}…`;
}

const MAX_TITLES_NAMED = 25;
const OUT_OF_TIME = new Set(["upstream_timeout", "upstream_rate_limited"]);

interface Selection {
  setting?: Attraction["setting"];
  date?: string;
  limit: number;
  offset: number;
  language: Language;
}

/** A closure that was to end before the visit is over. */
function isClosed({ closure }: Entry, date = new Date().toISOString()): boolean {
  return closure !== undefined && (closure.until === undefined || date.slice(0, "YYYY-MM".length) <= closure.until);
}

function isOpen(entry: Entry, date: string, place: Place | undefined): boolean | undefined {
  if (isClosed(entry, date)) return false;
  const isStated = opensOn(entry.hours ?? "", date, { name: entry.name, latitude: place?.latitude });
  // Hours that only tell of a closure which is over say nothing about the day.
  return entry.closure && isStated === false ? undefined : isStated;
}

function attractionOf(entry: Entry, date: string | undefined, place: Place | undefined): Attraction {
  const { name, otherNames, info, latitude, longitude, address, hours, price, district, page } = entry;
  return {
    name,
    info: summarise(info),
    setting: settingOf(entry),
    latitude,
    longitude,
    address,
    hours,
    price,
    district,
    ...(otherNames.length > 0 && { otherNames }),
    ...(date && { open: isOpen(entry, date, place) }),
    ...(isClosed(entry, date) && { closed: true }),
    source: creditOf(page),
  };
}

function pagesOf(reading: Reading): Page[] {
  return editionsOf(reading).flatMap(({ main, districts }) => [main, ...districts.pages]);
}

function leftOutOf(reading: Reading): Omit<Districts, "pages"> {
  const all = editionsOf(reading).map(({ districts }) => districts);
  return { failed: all.flatMap(({ failed }) => failed), skipped: all.flatMap(({ skipped }) => skipped) };
}

function creditOf({ edition, title, revision }: Page): { url: string; revision: number } {
  return { url: pageUrl(edition, title), revision };
}

/** The longest of the waits that our own budget imposed on a reading. */
function longestShortfall(reading: Reading): Shortfall | undefined {
  return [
    ...[reading.failure, ...leftOutOf(reading).failed.map(({ error }) => error)].map(shortfallOf),
    ...pagesOf(reading).map(({ shortfall }) => shortfall),
  ]
    .filter((shortfall) => shortfall !== undefined)
    .toSorted((a, b) => b.retryAfterMs - a.retryAfterMs)[0];
}

function causeOf(error: ToolError): "unasked" | "late" | "failed" {
  if (shortfallOf(error)) return "unasked";
  return OUT_OF_TIME.has(error.code) ? "late" : "failed";
}

function warningsOf(reading: Reading, staleSince: string | undefined, language: Language): string[] {
  const { fallback, supplement, failure } = reading;
  const districts = leftOutOf(reading);
  const words = WORDS[language];
  const shortfall = longestShortfall(reading);
  const isOutage = pagesOf(reading).some((page) => page.staleSince && !page.shortfall);
  const failed = (cause: ReturnType<typeof causeOf>): string[] =>
    districts.failed.filter(({ error }) => causeOf(error) === cause).map(({ title }) => title);
  const leftOut = (say: (list: string) => string, titles: string[]): string | undefined => {
    const more = titles.length - MAX_TITLES_NAMED;
    const named = titles.toSorted().slice(0, MAX_TITLES_NAMED).join(words.comma);
    return named && say(more > 0 ? `${named} (+${more})` : named);
  };
  return [
    fallback && words.fallback[shortfallOf(failure) ? "unasked" : fallback],
    supplement && words.supplemented,
    failure && !fallback && words.unsupplemented,
    leftOut(words.unasked, failed("unasked")),
    leftOut(words.late, failed("late")),
    leftOut(words.failed, failed("failed")),
    leftOut(words.skipped, districts.skipped),
    staleSince && words[isOutage ? "stale" : "unrefreshed"](`${staleSince.slice(0, 16).replace("T", " ")} UTC`),
    shortfall && words.budget(Math.max(1, Math.ceil(shortfall.retryAfterMs / 1000)), shortfall.settings),
  ].filter((warning): warning is string => Boolean(warning));
}

/** The asked part of a reading's sights, with its credits and with a warning for whatever the reading lacks. */
export function replyOf(reading: Reading, sights: Entry[], place: Place | undefined, selection: Selection): Guide {
  const { main } = reading;
  const districts = leftOutOf(reading);
  const { setting, date, limit, offset, language } = selection;
  const matching = sights
    .filter((entry) => !setting || settingOf(entry) === setting)
    .toSorted((a, b) => Number(isClosed(a, date)) - Number(isClosed(b, date)));
  const shown = matching.slice(offset, offset + limit);
  const used = new Set(shown.flatMap(({ listings }) => listings.map(({ page }) => page)));
  const quoted = pagesOf(reading).filter((page) => page !== main && used.has(page));
  const [since] = pagesOf(reading)
    .flatMap(({ staleSince }) => staleSince ?? [])
    .toSorted();
  const missing = [...districts.failed.map(({ title }) => title), ...districts.skipped].toSorted();
  return {
    city: main.title,
    place,
    total: matching.length,
    attractions: shown.map((entry) => attractionOf(entry, date, place)),
    warnings: warningsOf(reading, since, language),
    ...(missing.length > 0 && { partial: { missing, ...longestShortfall(reading) } }),
    ...(since && { stale: { since } }),
    source: {
      name: "Wikivoyage",
      ...creditOf(main),
      license: "CC BY-SA 4.0",
      language: main.edition,
      ...(quoted.length > 0 && { districts: quoted.map(creditOf) }),
    },
  };
}
