import { ToolError } from "@toolbus/bus";
import { createPlaces, type Place, type PlaceQuery } from "@toolbus/places";
import { createUpstream, type Fetched, type Wait } from "@toolbus/upstream";
import { z } from "zod";
import { type Clock, clockAt, HOUR_MS, localTimeOf, sunTimes, timestamp } from "./clock.ts";
import { celsius, type Day, type ForecastHour, type Gap, LIFETIME, millimetres, type Provider } from "./forecast.ts";
import type { WeatherContext } from "./settings.ts";

const measure = z.object({ Value: z.number().nullish(), Unit: z.string().optional() }).nullish();
const temperature = measure.transform((given) => celsius(given?.Value, given?.Unit));
const outlook = z.object({ IconPhrase: z.string(), HasPrecipitation: z.boolean().nullable().default(null) });
const area = z.object({ ID: z.string().nullish(), LocalizedName: z.string(), EnglishName: z.string().nullish() });

const locationReply = z
  .object({
    Key: z.string(),
    LocalizedName: z.string(),
    Country: area,
    AdministrativeArea: area.nullish(),
    GeoPosition: z.object({ Latitude: z.number(), Longitude: z.number() }),
  })
  .transform((found) => ({
    key: encodeURIComponent(found.Key),
    areas: [found.Country, found.AdministrativeArea].flatMap((one) => Object.values(one ?? {})),
    place: {
      name: found.LocalizedName,
      country: found.Country.LocalizedName,
      region: found.AdministrativeArea?.LocalizedName,
      latitude: found.GeoPosition.Latitude,
      longitude: found.GeoPosition.Longitude,
    },
  }));

const currentReply = z
  .tuple([
    z.object({
      LocalObservationDateTime: timestamp,
      WeatherText: z.string(),
      Temperature: z.object({ Metric: temperature }),
    }),
  ])
  .transform(([now]) => ({
    at: now.LocalObservationDateTime,
    data: { temperatureC: now.Temperature.Metric, condition: now.WeatherText },
  }));

const day = z
  .object({
    Date: timestamp,
    Temperature: z.object({ Minimum: temperature, Maximum: temperature }),
    Day: outlook,
    Sun: z.object({ Rise: z.string().nullish(), Set: z.string().nullish() }).nullish(),
  })
  .transform(({ Date: at, Temperature, Day, Sun }) => ({
    date: localTimeOf(at).date,
    condition: Day.IconPhrase,
    wet: Day.HasPrecipitation,
    minC: Temperature.Minimum,
    maxC: Temperature.Maximum,
    ...sunTimes(localTimeOf(at).date, Sun?.Rise, Sun?.Set),
  }));

const dailyReply = z
  .object({ DailyForecasts: z.array(day).min(1) })
  .transform(({ DailyForecasts }) => ({ at: undefined, data: DailyForecasts }));

const hour = outlook.extend({
  DateTime: timestamp,
  Temperature: temperature,
  PrecipitationProbability: z.number().nullish(),
  TotalLiquid: measure,
});

const hourlyReply = z.array(hour).transform((hours) => ({
  at: hours[0]?.DateTime,
  data: hours.map((one) => ({
    ...localTimeOf(one.DateTime),
    temperatureC: one.Temperature,
    condition: one.IconPhrase,
    wet: one.HasPrecipitation,
    precipitationChance: one.PrecipitationProbability ?? null,
    precipitationMm: millimetres(one.TotalLiquid?.Value, one.TotalLiquid?.Unit),
  })),
}));

const SOURCE = { name: "AccuWeather", url: "https://www.accuweather.com/" };
const LANGUAGES = { en: "en-us", "zh-TW": "zh-tw", "zh-CN": "zh-cn" };

/**
 * AccuWeather states no limit by the minute. This one only stops a runaway client from running up a bill.
 * @limit AccuWeather requests a minute, for all replicas. Past it a call gets an old copy, waits or fails.
 */
const RATE_PER_MINUTE = 300;
const LOCATION_FRESH_MS = 6 * 24 * HOUR_MS;

interface Location {
  key: string;
  place: Place;
  gaps: Gap[];
}

/** Turns a service's failure into a value. A refused key, an unknown city and a bug are still thrown. */
function outage(error: unknown): ToolError {
  if (error instanceof ToolError && /^upstream_(?!bad_key)/.test(error.code)) return error;
  throw error;
}

function liesIn(areas: unknown[], wanted: string): boolean {
  // The canonical form of a region code, which makes GB of UK.
  const name = (/^[a-z]{2}$/i.test(wanted) && new Intl.Locale(`und-${wanted}`).region) || wanted;
  return areas.some((area) => String(area).toLowerCase() === name.toLowerCase());
}

/** Stands in for the daily forecast. Part of a day says nothing about its lowest and highest temperature. */
function daysOf(hours: ForecastHour[]): Day[] {
  return hours
    .filter(({ date }, index) => date !== hours[index - 1]?.date)
    .map(({ date, condition }) => ({ date, condition, wet: null, minC: null, maxC: null }));
}

/** Gives at most five days and twelve hours. A plan may leave out any one of the three reports. */
export function accuWeather(context: WeatherContext, apiKey: string): Provider {
  const origin = context.settings.TOOLBUS_ACCUWEATHER_URL;
  const places = createPlaces(context);
  const upstream = createUpstream(context, {
    name: SOURCE.name,
    urlSetting: "TOOLBUS_ACCUWEATHER_URL",
    keySetting: "ACCUWEATHER_API_KEY",
    // An error's body repeats the address, so the key stays out of the query.
    headers: { authorization: `Bearer ${apiKey}` },
    ratePerMinute: RATE_PER_MINUTE,
  });

  async function findByPosition(query: PlaceQuery, wait: Wait): Promise<Location> {
    // Half of the time is kept back, so that a geocoder that hangs leaves enough for the search by name.
    const { unconfirmed, ...place } = await places.locate(query, {
      signal: wait.signal,
      deadline: (Date.now() + wait.deadline) / 2,
    });
    const url = `${origin}/locations/v1/cities/geoposition/search`;
    const q = `${place.latitude},${place.longitude}`;
    const { value } = await upstream.get(
      { url, query: { q }, schema: locationReply, freshMs: LOCATION_FRESH_MS },
      wait,
    );
    return { key: value.key, place, gaps: unconfirmed ? ["unconfirmed"] : [] };
  }

  async function findByName({ name, within, language }: PlaceQuery, wait: Wait): Promise<Location> {
    const url = `${origin}/locations/v1/search`;
    const query = { q: name, language: LANGUAGES[language] };
    const { value } = await upstream.get(
      { url, query, schema: z.array(locationReply), freshMs: LOCATION_FRESH_MS },
      wait,
    );
    const found = value.find(({ areas }) => within.every((wanted) => liesIn(areas, wanted)));
    if (found) return { key: found.key, place: found.place, gaps: ["placeUnchecked"] };
    throw new ToolError(
      "unknown_city",
      `The usual place search could not be used, and AccuWeather knows no "${[name, ...within].join(", ")}". Give the city's English name and a two-letter country code, or try again later.`,
    );
  }

  return async (query, _days, wait) => {
    const located = await findByPosition(query, wait).catch(outage);
    const { key, place, gaps } = located instanceof ToolError ? await findByName(query, wait) : located;
    const failures: ToolError[] = [];
    const report = <Data>(
      path: string,
      schema: z.ZodType<{ at: string | undefined; data: Data }>,
    ): Promise<Fetched<{ data: Data; clock: Clock | undefined }> | undefined> =>
      upstream
        .get(
          {
            url: `${origin}/${path}/${key}`,
            query: { language: LANGUAGES[query.language], details: "true", metric: "true" },
            schema,
            read: ({ at, data }) => ({ data, clock: at ? clockAt(at) : undefined }),
            ...LIFETIME,
          },
          wait,
        )
        .catch((error: unknown) => void failures.push(outage(error)));

    const reports = await Promise.all([
      report("currentconditions/v1", currentReply),
      report("forecasts/v1/daily/5day", dailyReply),
      report("forecasts/v1/hourly/12hour", hourlyReply),
    ]);
    const [current, daily, hourly] = reports;
    const clock = current?.value.clock ?? hourly?.value.clock;
    if (!clock || failures.length > 1) {
      throw failures[0] ?? new ToolError("upstream_bad_reply", "AccuWeather's replies do not give the local time.");
    }
    const hours = hourly?.value.data ?? [];
    return {
      place,
      clock,
      current: current?.value.data,
      daily: daily?.value.data ?? daysOf(hours),
      hourly: hours,
      source: SOURCE,
      gaps: daily ? gaps : [...gaps, "noDays"],
      staleSince: reports.flatMap((one) => one?.staleSince ?? []).sort()[0],
      overBudget: reports.every((one) => !one?.staleSince || one.shortfall),
    };
  };
}
