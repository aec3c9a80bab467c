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
