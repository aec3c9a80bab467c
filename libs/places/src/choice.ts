import { ToolError } from "@toolbus/bus";
import { z } from "zod";
import { countryNames, regionsCalled, sameName } from "./names.ts";
import type { PlaceQuery } from "./query.ts";

/** A favourite is clear when it is this many times the size of the next place. */
const CLEAR_LEAD = 5;
/** A search also matches aliases and the start of longer names, so an exact match counts as this many times its size. */
const EXACT_BONUS = 10;
const MAX_CANDIDATES = 8;
const EARTH_RADIUS_KM = 6371;

export const placeSchema = z.object({
  name: z.string(),
  country: z.string(),
  region: z.string().optional(),
  latitude: z.number(),
  longitude: z.number(),
});

export type Place = z.infer<typeof placeSchema>;

export type Point = Pick<Place, "latitude" | "longitude">;

export interface Candidate {
  place: Place;
  /** Its number in GeoNames. */
  id?: number;
  countryCode?: string;
  county?: string;
  population?: number;
}

export function distanceKm(a: Point, b: Point): number {
  const radians = Math.PI / 180;
  const haversine = (degrees: number): number => Math.sin((degrees * radians) / 2) ** 2;
  const narrowing = Math.cos(a.latitude * radians) * Math.cos(b.latitude * radians);
  const chord = haversine(a.latitude - b.latitude) + narrowing * haversine(a.longitude - b.longitude);
  return 2 * EARTH_RADIUS_KM * Math.asin(Math.sqrt(Math.min(1, chord)));
}

/** Nothing when either position is unknown, as many sights' are. */
export function knownDistanceKm(a: Partial<Point>, b: Partial<Point>): number | undefined {
  const isKnown = (one: Partial<Point>): one is Point => one.latitude !== undefined && one.longitude !== undefined;
  return isKnown(a) && isKnown(b) ? distanceKm(a, b) : undefined;
}

export function liesIn({ place, countryCode = "", county }: Candidate, areas: string[]): boolean {
  const names = [place.country, place.region, county, ...countryNames(countryCode)];
  return areas.every((area) =>
    [area, ...regionsCalled(area)].some((asked) => names.some((name) => name && sameName(name, asked))),
  );
}

/** The place's full name, in a form that `placeQuery` reads back. */
function labelOf({ place }: Candidate): string {
  const parts = [place.name, place.region, place.country];
  return parts.flatMap((part) => (part ? part.replace(/[,，、()（）]/g, "") : [])).join(", ");
}

function weightOf({ place, population }: Candidate, name: string): number {
  return Math.max(population ?? 0, 1) * (sameName(place.name, name) ? EXACT_BONUS : 1);
}

/** The likeliest first, since a geocoder's own order can put a village there. */
export function rank<T extends Candidate>(name: string, candidates: T[]): T[] {
  return candidates.toSorted((a, b) => weightOf(b, name) - weightOf(a, name));
}

/** The places that the query may well mean, the likeliest first: one when there is a clear favourite. */
export function contenders(query: PlaceQuery, candidates: Candidate[]): Candidate[] {
  const ranked = rank(query.name, candidates).filter((candidate) => liesIn(candidate, query.within));
  const [best] = ranked;
  if (!best) return [];
  const spelledOut = ranked.find((one) => labelOf(one) === [query.name, ...query.within].join(", "));
  if (spelledOut) return [spelledOut];
  const sameArea = ({ place }: Candidate): boolean =>
    place.region === best.place.region && place.country === best.place.country;
  const close = (one: Candidate): boolean => weightOf(one, query.name) * CLEAR_LEAD > weightOf(best, query.name);
  return [best, ...ranked.filter((one) => close(one) && !sameArea(one))];
}

export function labelsOf(candidates: Candidate[]): string[] {
  return [...new Set(candidates.map(labelOf))];
}

/** @error ambiguous_city Several places have the name. Pass one of `candidates` as `city`. */
export function ambiguousPlace({ name }: PlaceQuery, labels: string[]): ToolError {
  const candidates = labels.slice(0, MAX_CANDIDATES);
  const advice =
    candidates.length > 0 ? `Ask for one of these: ${candidates.join("; ")}.` : "Give its state or country as well.";
  return new ToolError("ambiguous_city", `Several places are called "${name}". ${advice}`, { details: { candidates } });
}

/**
 * `elsewhere` holds the places of that name outside the asked area.
 * @error unknown_city There is no such place or no guide to it, or it is no sample city. There may be `candidates`.
 */
export function unknownPlace(service: string, { name, within }: PlaceQuery, elsewhere: Candidate[] = []): ToolError {
  if (elsewhere.length === 0) {
    return new ToolError(
      "unknown_city",
      `${service} knows no place called "${name}". Check the spelling, or give the English name of the city or of a larger one nearby.`,
    );
  }
  const candidates = labelsOf(rank(name, elsewhere)).slice(0, MAX_CANDIDATES);
  return new ToolError(
    "unknown_city",
    `${service} knows no "${name}" in ${within.join(", ")}. Ask for one of these: ${candidates.join("; ")}.`,
    { details: { candidates } },
  );
}
