import { type PlaceQuery, placeSchema } from "@toolbus/places";
import type { Wait } from "@toolbus/upstream";
import { z } from "zod";
import type { Clock } from "./clock.ts";

const advice = z.enum(["indoor", "outdoor", "mixed"]);

/** A provider can leave any figure out. */
const figure = z.number().nullable();

const hour = z.object({
  date: z.string(),
  time: z.string().describe("Local HH:MM."),
  temperatureC: figure,
  condition: z.string(),
  precipitationChance: figure.describe("Per cent."),
  precipitationMm: figure,
  wet: z.boolean().describe("Whether rain, snow or a storm is expected."),
  bad: z.enum(["wet", "hot", "cold"]).nullable().describe("Why to spend this hour indoors, if there is a reason."),
});

const day = z.object({
  date: z.string(),
  condition: z.string(),
  minC: figure,
  maxC: figure,
  advice,
  sunrise: z.string().optional().describe("Local HH:MM."),
  sunset: z
    .string()
    .optional()
    .describe("Local HH:MM. 24:00 if the sun is still up then, and 00:00 in the polar night."),
});

export const weatherSchema = z.object({
  place: placeSchema,
  current: z
    .object({ date: z.string(), time: z.string(), temperatureC: figure, condition: z.string() })
    .describe("The date and time are those at the place now."),
  daily: z.array(day),
  hourly: z.array(hour).describe("From the current hour on, as far as the provider goes."),
  advice: advice.describe("Where to spend the rest of today."),
  source: z.object({ name: z.string(), url: z.string(), license: z.string().optional() }),
  warnings: z.array(z.string()),
  stale: z.object({ since: z.string() }).optional().describe("When the forecast was fetched, if it is an old one."),
  sample: z.literal(true).optional(),
});

export type Advice = z.infer<typeof advice>;
export type Hour = z.infer<typeof hour>;
export type Weather = z.infer<typeof weatherSchema>;

/** A day as a provider sums it up. `wet` is null where it does not say. */
export type Day = Omit<z.infer<typeof day>, "advice"> & { wet: boolean | null };

/** An hour as a provider gives it. `wet` is null where it does not say. */
export type ForecastHour = Omit<Hour, "wet" | "bad"> & { wet: boolean | null };

/** Something that a result lacks, or had to do without. */
export type Gap = "placeUnchecked" | "unconfirmed" | "noCurrent" | "noHours" | "noDays" | "fewerDays" | "blankDay";

/** What every provider gives, before any advice. */
export interface Forecast extends Pick<Weather, "place" | "source"> {
  clock: Clock;
  /** The conditions at the clock's `localTime`. */
  current?: Pick<Weather["current"], "temperatureC" | "condition"> | undefined;
  hourly: ForecastHour[];
  daily: Day[];
  gaps: Gap[];
  staleSince?: string | undefined;
  /** Whether our own budget, and no outage, is why the forecast is stale. */
  overBudget?: boolean;
}

export type Provider = (query: PlaceQuery, days: number, wait: Wait) => Promise<Forecast>;

/**
 * @limit How long a forecast is reused, and how old a copy may be served, as `stale`, in an outage or past the request
 * budget.
 */
export const LIFETIME = { freshMs: 15 * 60_000, staleMs: 24 * 60 * 60_000 };

/** Both providers are asked for Celsius, and both say which unit they sent. */
export function celsius(value: number | null | undefined, unit: string | undefined): number | null {
  if (value === null || value === undefined) return null;
  return unit?.endsWith("F") ? Math.round(((value - 32) * 50) / 9) / 10 : value;
}

export function millimetres(value: number | null | undefined, unit: string | undefined): number | null {
  if (value === null || value === undefined) return null;
  return unit?.startsWith("in") ? Math.round(value * 254) / 10 : value;
}
