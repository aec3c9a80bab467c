/** A calendar day, as YYYY-MM-DD, so that days compare as strings. */
export type Day = string;

export const DAY_MS = 86_400_000;

// Building a formatter costs far more than using one, and an import converts a date per row.
const FORMATS = new Map<string, Intl.DateTimeFormat>();

export function dayAt(instant: Date, timeZone: string): Day {
  const format =
    FORMATS.get(timeZone) ??
    new Intl.DateTimeFormat("en-US", { timeZone, year: "numeric", month: "2-digit", day: "2-digit" });
  FORMATS.set(timeZone, format);
  const [month, day, year] = format.format(instant).split("/");
  return `${year}-${month}-${day}`;
}

export function isTimeZone(timeZone: string): boolean {
  try {
    return Boolean(new Intl.DateTimeFormat("en", { timeZone }));
  } catch {
    return false;
  }
}

export function addDays(day: Day, count: number): Day {
  return new Date(Date.parse(day) + count * DAY_MS).toISOString().slice(0, 10);
}

export function isWeekend(day: Day): boolean {
  return [0, 6].includes(new Date(day).getUTCDay());
}

let local: string | undefined;
/** This machine's. A `TZ` that names no zone gives none, and the clock is then UTC's. */
export function localTimeZone(): string {
  local ??= Intl.DateTimeFormat().resolvedOptions().timeZone;
  return !local || local === "Etc/Unknown" ? "UTC" : local;
}

const UNIT_MS: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000, d: DAY_MS };

export const DURATION_RULE = "must be up to 9999 seconds, minutes, hours or days, such as 12h or 30d";

/** In milliseconds. Nothing for a text that breaks the rule. */
export function parseDuration(text: string): number | undefined {
  const [, count, unit = ""] = /^([1-9]\d{0,3})([smhd])$/.exec(text) ?? [];
  return count === undefined ? undefined : Number(count) * (UNIT_MS[unit] ?? 0);
}
