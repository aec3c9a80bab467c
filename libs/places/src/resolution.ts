import { ToolError } from "@toolbus/bus";
import { hasHan } from "@toolbus/runtime";
import { shortfallOf, type Wait } from "@toolbus/upstream";
import {
  ambiguousPlace,
  type Candidate,
  contenders,
  distanceKm,
  labelsOf,
  liesIn,
  rank,
  unknownPlace,
} from "./choice.ts";
import { GEOCODER, type Geocoder } from "./geocoder.ts";
import { countryCalled } from "./names.ts";
import { editionOf, type Page, type Pages, readTitle, titlesFor } from "./pages.ts";
import { type PlaceQuery, splitArea } from "./query.ts";
import { WIKIVOYAGE_RESERVE } from "./wikivoyage.ts";

/**
 * How far apart two services may put one city.
 * @limit Kilometres between a place and its guide. A guide that is further away is taken for a namesake's.
 */
export const SAME_CITY_KM = 50;
/** A clear favourite of this size needs no second opinion. */
const MAJOR_CITY_POPULATION = 500_000;
/** How long either service may keep the other from answering. */
const TIMEOUT_MS = 8000;

export interface Sources {
  geocoder: Geocoder;
  pages: Pages;
  /** Whether a name stays open, rather than unknown, while only the geocoder has said no. */
  needsWikivoyage: boolean;
}

/** At least one of `match` and `page` is present. */
export interface Resolution {
  /** The reading of the query that found the place. */
  query: PlaceQuery;
  match?: Candidate;
  page?: Page;
  /** Every place of that name that the geocoder knows. */
  namesakes: Candidate[];
  /** Why the geocoder has no part in this. */
  outage?: ToolError;
  /** Whether our own budget kept Wikivoyage from giving its opinion of `match`. */
  unconfirmed?: boolean;
}

/** Asks a service that can be done without, and returns its failure. A refused key is the operator's to mend, and throws. */
export async function consult<T>(
  wait: Wait,
  ask: (wait: Wait) => Promise<T>,
): Promise<{ value?: T; outage?: ToolError }> {
  const timeoutMs = Math.min(TIMEOUT_MS, (wait.deadline - Date.now()) / 2);
  try {
    return { value: await ask({ signal: wait.signal, deadline: Date.now() + timeoutMs, reserve: wait.reserve }) };
  } catch (error) {
    wait.signal.throwIfAborted();
    if (error instanceof ToolError && error.code !== "upstream_bad_key") return { outage: error };
    throw error;
  }
}

/** The geocoder's entry for the place that a page describes. A page without coordinates goes by its title. */
function entryFor({ point }: Page, title: PlaceQuery, hits: Candidate[]): Candidate | undefined {
  const near = point ? hits.filter(({ place }) => distanceKm(place, point) < SAME_CITY_KM) : hits;
  const [best, rival] = contenders({ ...title, within: point ? [] : title.within }, near);
  return rival && !point ? undefined : best;
}

/** Gives a place that was found under its English name the name it was asked by. */
function renamed(match: Candidate, { name, language }: PlaceQuery): Candidate {
  if (!hasHan(name) || language === "en" || !/^[A-Z]{2}$/.test(match.countryCode ?? "")) return match;
  const country = new Intl.DisplayNames(language, { type: "region" }).of(match.countryCode ?? "");
  return { ...match, place: { ...match.place, name, region: undefined, country: country ?? match.place.country } };
}

/** Where a page's place is, or nothing when that is outside the asked area or cannot be told. */
async function follow(sources: Sources, page: Page, known: Resolution, wait: Wait): Promise<Resolution | undefined> {
  const { query, namesakes, outage } = known;
  const title = readTitle(page.title);
  const direct = entryFor(page, { ...title, name: query.name }, namesakes);
  const englishTitle = page.edition === "en" ? page.title : page.otherTitle;
  const english = englishTitle === undefined ? undefined : readTitle(englishTitle);
  const confirmed = direct && page.point && liesIn(direct, query.within);
  if (english && english.name !== query.name && !confirmed && !outage) {
    const { value: hits = [] } = await consult(wait, (brief) => sources.geocoder.search(english, brief));
    const match = entryFor(page, english, hits);
    if (match && liesIn(match, query.within)) return { ...known, page, match: renamed(match, query) };
    if (match && !direct) return undefined;
  }
  // The geocoder often knows only villages by a city's Chinese name, and nothing here says that the guide is theirs.
  // Only a region lets the user name such a place when asked back, so one without is taken as it is.
  const isVillage = direct?.place.region && !direct.population && !page.point && page.edition === "zh";
  if (isVillage && liesIn(direct, query.within) && query.within.every((area) => countryCalled(area).length > 0))
    return { ...known, page };
  if (direct) return liesIn(direct, query.within) ? { ...known, page, match: direct } : undefined;
  if (!page.point && namesakes.length > 0) return undefined;
  if (!(await sources.pages.liesIn(page, query.within, wait))) return undefined;
  const place = page.point && {
    name: title.name,
    country: query.within.at(-1) ?? title.within.at(-1) ?? "",
    ...page.point,
  };
  return { ...known, page, match: place && { place } };
}

/** What Wikivoyage takes the name to mean: one place, a list of several, or nothing. */
async function secondOpinion(
  sources: Sources,
  known: Resolution,
  favourite: Candidate | undefined,
  wait: Wait,
): Promise<{ found?: Resolution; meanings?: string[] }> {
  const { name, within } = known.query;
  const titles = titlesFor(name, within);
  // A page that only the favourite's titles lead to says nothing about what the name means.
  const pages = (await sources.pages.findCity(editionOf(name), known.query, favourite, wait)).filter(
    ({ askedAs }) => askedAs.length === 0 || askedAs.some((title) => titles.includes(title)),
  );
  const guides = pages.filter((page) => !page.isDisambiguation);
  const qualifiers = (page: Page): number => readTitle(page.title).within.length;
  for (const page of guides.toSorted((a, b) => qualifiers(b) - qualifiers(a))) {
    const found = await follow(sources, page, known, wait);
    if (found) return { found };
  }
  const list = pages.find((page) => page.isDisambiguation);
  const needed = list && within.length === 0 && known.namesakes.length === 0;
  return needed ? { meanings: await sources.pages.meanings(list, wait) } : {};
}

/**
 * The geocoder's clear favourite, if it is a major city. Otherwise Wikivoyage's page of that name decides and, without
 * one, any clear favourite. While either service is down, the other decides what it can.
 */
async function resolveReading(sources: Sources, query: PlaceQuery, wait: Wait): Promise<Resolution> {
  const { value: hits = [], outage } = await consult(wait, (brief) => sources.geocoder.search(query, brief));
  const known = { query, namesakes: rank(query.name, hits), outage };
  const tied = contenders(query, hits);
  const match = tied.length === 1 ? tied[0] : undefined;
  if ((match?.population ?? 0) >= MAJOR_CITY_POPULATION) return { ...known, match };

  const isNeeded = sources.needsWikivoyage || tied.length === 0 || (hasHan(query.name) && !match?.population);
  const reserve = isNeeded ? undefined : WIKIVOYAGE_RESERVE;
  let opinion = await consult(wait, (brief) => secondOpinion(sources, known, match, { ...brief, reserve }));
  // A spent budget is no outage: whoever cannot do without the opinion waits for a turn.
  if (isNeeded && shortfallOf(opinion.outage)) opinion = { value: await secondOpinion(sources, known, match, wait) };
  const { found, meanings } = opinion.value ?? {};
  if (found) return found;
  // The geocoder often lacks a city's Chinese name, and then finds only villages or nothing.
  const doubtful = hasHan(query.name) && opinion.outage !== undefined;
  if (match && !(doubtful && !match.population)) {
    return { ...known, match, unconfirmed: shortfallOf(opinion.outage) !== undefined };
  }
  if (tied.length > 0 || meanings) throw ambiguousPlace(query, meanings ?? labelsOf(tied));
  if (opinion.outage && sources.needsWikivoyage) throw opinion.outage;
  if (outage) throw outage;
  if (opinion.outage && doubtful) throw opinion.outage;
  const unknown = unknownPlace(GEOCODER, query, hits);
  if (!opinion.outage) throw unknown;
  const caveat = "Wikivoyage, which knows other names, could not be asked.";
  throw new ToolError(unknown.code, `${unknown.message} ${caveat}`, { details: unknown.details });
}

/** The one place that a query means. Throws `unknown_city`, `ambiguous_city`, or the outage that left it open. */
export async function resolve(sources: Sources, query: PlaceQuery, wait: Wait): Promise<Resolution> {
  try {
    return await resolveReading(sources, query, wait);
  } catch (error) {
    const split = splitArea(query);
    if (!split || !(error instanceof ToolError) || error.code === "ambiguous_city" || shortfallOf(error)) throw error;
    return resolveReading(sources, split, wait).catch((second: unknown) => {
      throw second instanceof ToolError && second.code === "unknown_city" && !second.details.candidates
        ? error
        : second;
    });
  }
}
