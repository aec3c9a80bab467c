import type { Language } from "@toolbus/places";
import { HOUR_MS, readClock } from "./clock.ts";
import type { Advice, Day, Forecast, ForecastHour, Hour, Weather } from "./forecast.ts";
import { WORDS } from "./words.ts";

const SIGHTSEEING = { first: "09:00", last: "17:59", lastHour: "17:00" };
const HOT_C = 35;
const COLD_C = -5;
const WET_CHANCE = 60;
const WET_MM = 0.2;
const INDOOR_SHARE = 0.6;
const OUTDOOR_SHARE = 0.15;
/** An older report says less about the present than the forecast for this hour does. */
const CURRENT_FOR_MS = 2 * HOUR_MS;

function harshness(temperatureC: number | null): Hour["bad"] {
  if (temperatureC === null) return null;
  if (temperatureC >= HOT_C) return "hot";
  return temperatureC <= COLD_C ? "cold" : null;
}

function judge(hour: ForecastHour): Hour {
  const wet = (hour.wet ?? (hour.precipitationMm ?? 0) >= WET_MM) || (hour.precipitationChance ?? 0) >= WET_CHANCE;
  return { ...hour, wet, bad: wet ? "wet" : harshness(hour.temperatureC) };
}

/** An hour that says nothing about rain must not pass for a dry one. */
function isKnown(hour: ForecastHour): boolean {
  return (hour.wet ?? hour.precipitationChance ?? hour.precipitationMm ?? harshness(hour.temperatureC)) !== null;
}

function adviseByHours(hours: Hour[]): Advice {
  const share = hours.filter(({ bad }) => bad).length / hours.length;
  if (share >= INDOOR_SHARE) return "indoor";
  return share <= OUTDOOR_SHARE ? "outdoor" : "mixed";
}

/** A day's summary names its worst weather, even at night, so it decides only where the hours are unknown. */
function adviseDay(day: Day, hourly: Hour[], isToday: boolean): Advice | undefined {
  const hours = hourly.filter(({ date }) => date === day.date);
  const daytime = hours.filter(({ time }) => time >= SIGHTSEEING.first && time <= SIGHTSEEING.last);
  const reachesEvening = hours.some(({ time }) => time >= SIGHTSEEING.lastHour);
  if (daytime.length > 0 && (reachesEvening || day.wet === null)) return adviseByHours(daytime);
  if (isToday && reachesEvening) return adviseByHours(hours);
  if (day.wet || harshness(day.maxC)) return "indoor";
  return day.wet === null ? undefined : "outdoor";
}

/** Drops what is past at the instant `now`, keeps `days` days, and says of each whether to spend it indoors. */
export function advise(
  forecast: Forecast,
  { days, language, now }: { days: number; language: Language; now: number },
): Weather {
  const words = WORDS[language];
  const { ageMs, ...local } = readClock(forecast.clock, now);
  const hourOf = ({ date, time }: typeof local): string => `${date} ${time.slice(0, 2)}`;
  const coming = forecast.hourly.filter((hour) => hourOf(hour) >= hourOf(local));
  const known = coming.filter(isKnown).map(judge);
  const judged = forecast.daily
    .filter(({ date }) => date >= local.date)
    .slice(0, days)
    .map((day) => ({ ...day, advice: adviseDay(day, known, day.date === local.date) }));
  const daily = judged.map(({ wet: _wet, advice = "mixed", ...day }) => ({ ...day, advice }));
  const report = ageMs <= CURRENT_FOR_MS ? forecast.current : undefined;
  const present = report ?? coming.find((hour) => hourOf(hour) === hourOf(local));

  const gaps = new Set(forecast.gaps);
  if (!report) gaps.add("noCurrent");
  if (known.length === 0) gaps.add("noHours");
  if (daily.length < days && !gaps.has("noDays")) gaps.add("fewerDays");
  if (judged.some(({ advice }) => !advice)) gaps.add("blankDay");
  const since = forecast.staleSince;
  return {
    place: forecast.place,
    current: { ...local, temperatureC: present?.temperatureC ?? null, condition: present?.condition ?? words.unknown },
    daily,
    hourly: known.filter((hour) => daily.some(({ date }) => date === hour.date)),
    advice: daily.find(({ date }) => date === local.date)?.advice ?? "mixed",
    source: forecast.source,
    warnings: [
      ...(since
        ? [`${words[forecast.overBudget ? "unrefreshed" : "stale"]} ${since.slice(0, 16).replace("T", " ")} UTC`]
        : []),
      ...[...gaps].map((gap) => words[gap]),
    ],
    ...(since && { stale: { since } }),
  };
}
