import { createPlaces, type Language, openMeteoKey } from "@toolbus/places";
import { createUpstream, type SampleFetch } from "@toolbus/upstream";
import { z } from "zod";
import { clockAt, localTimeOf, sunTimes, timestamp } from "./clock.ts";
import { celsius, LIFETIME, millimetres, type Provider } from "./forecast.ts";
import type { WeatherContext } from "./settings.ts";

const CONDITIONS: [codes: number[], en: string, traditional: string, simplified: string][] = [
  [[0], "Clear", "晴", "晴"],
  [[1], "Mostly clear", "大致晴朗", "大致晴朗"],
  [[2], "Partly cloudy", "多雲", "多云"],
  [[3], "Overcast", "陰", "阴"],
  [[45, 48], "Fog", "霧", "雾"],
  [[51, 53, 55], "Drizzle", "毛毛雨", "毛毛雨"],
  [[56, 57], "Freezing drizzle", "凍毛毛雨", "冻毛毛雨"],
  [[61], "Light rain", "小雨", "小雨"],
  [[63], "Rain", "中雨", "中雨"],
  [[65], "Heavy rain", "大雨", "大雨"],
  [[66, 67], "Freezing rain", "凍雨", "冻雨"],
  [[71, 77], "Light snow", "小雪", "小雪"],
  [[73], "Snow", "中雪", "中雪"],
  [[75], "Heavy snow", "大雪", "大雪"],
  [[80, 81], "Rain showers", "陣雨", "阵雨"],
  [[82], "Violent rain showers", "強陣雨", "强阵雨"],
  [[85, 86], "Snow showers", "陣雪", "阵雪"],
  [[95], "Thunderstorm", "雷雨", "雷雨"],
  [[96, 99], "Severe thunderstorm", "強雷雨", "强雷雨"],
];

const FIRST_WET_CODE = 51;

/** What a WMO weather code means. */
function readCode(code: number | null, language: Language): { condition: string; wet: boolean | null } {
  const row = CONDITIONS.find(([codes]) => code !== null && codes.includes(code));
  const [, en = "Unknown", traditional = "不明", simplified = "不明"] = row ?? [];
  return {
    condition: { en, "zh-TW": traditional, "zh-CN": simplified }[language],
    wet: row ? row[0].some((known) => known >= FIRST_WET_CODE) : null,
  };
}

const SOURCE = { name: "Open-Meteo", url: "https://open-meteo.com/", license: "CC BY 4.0" };

/**
 * The keyless limit is 600 calls a minute, and a long or wide request counts as more than one.
 * @limit Keyless Open-Meteo forecasts a minute, for all replicas. Past it a call gets an old copy, waits or fails.
 */
const FREE_RATE_PER_MINUTE = 300;
/**
 * A paid key has a monthly quota and no limit by the minute. This one only stops a runaway client from spending it.
 * @limit Open-Meteo forecasts a minute with a paid key, for all replicas. Past it a call gets an old copy, waits or
 * fails.
 */
const PAID_RATE_PER_MINUTE = 3000;
/** Asking for a week at least lets most questions about a place share one cached reply. */
const MIN_DAYS = 7;

const value = z.number().nullable();
const series = z.array(value);
const moments = z.array(z.string().nullable()).optional();
const units = z.record(z.string(), z.string()).default({});

const BLOCKS = {
  current: z.object({ time: timestamp, temperature_2m: value, weather_code: value }),
  hourly: z.object({
    time: z.array(timestamp),
    temperature_2m: series,
    weather_code: series,
    precipitation_probability: series.default([]),
    precipitation: series.default([]),
  }),
  daily: z.object({
    time: z.array(z.iso.date()).min(1),
    weather_code: series,
    temperature_2m_min: series,
    temperature_2m_max: series,
    sunrise: moments,
    sunset: moments,
  }),
};

const schema = z.object({
  ...BLOCKS,
  utc_offset_seconds: z.number().optional(),
  current_units: units,
  hourly_units: units,
  daily_units: units,
});

/** Each block is asked for exactly the variables that its schema reads. */
const VARIABLES = Object.fromEntries(
  Object.entries(BLOCKS).map(([block, { shape }]) => [
    block,
    Object.keys(shape)
      .filter((name) => name !== "time")
      .join(","),
  ]),
);

export function openMeteo(context: WeatherContext, sample?: SampleFetch): Provider {
  const places = createPlaces(context);
  const upstream = createUpstream(context, {
    name: SOURCE.name,
    urlSetting: "TOOLBUS_OPEN_METEO_URL",
    ratePerMinute: context.settings.OPEN_METEO_API_KEY ? PAID_RATE_PER_MINUTE : FREE_RATE_PER_MINUTE,
    ...openMeteoKey(context),
    sample,
  });

  return async (query, days, wait) => {
    const { unconfirmed, ...place } = await places.locate(query, wait);
    const { latitude, longitude } = place;
    const {
      value: reply,
      staleSince,
      shortfall,
    } = await upstream.get(
      {
        url: `${context.settings.TOOLBUS_OPEN_METEO_URL}/v1/forecast`,
        query: { latitude, longitude, timezone: "auto", forecast_days: Math.max(days, MIN_DAYS), ...VARIABLES },
        schema,
        read: ({ utc_offset_seconds: offset, ...blocks }) => ({
          ...blocks,
          clock: clockAt(blocks.current.time, offset && offset * 1000),
        }),
        ...LIFETIME,
      },
      wait,
    );
    const { clock, current, hourly, daily } = reply;
    return {
      place,
      clock,
      current: {
        temperatureC: celsius(current.temperature_2m, reply.current_units.temperature_2m),
        condition: readCode(current.weather_code, query.language).condition,
      },
      hourly: hourly.time.map((time, index) => ({
        ...localTimeOf(time),
        temperatureC: celsius(hourly.temperature_2m[index], reply.hourly_units.temperature_2m),
        ...readCode(hourly.weather_code[index] ?? null, query.language),
        precipitationChance: hourly.precipitation_probability[index] ?? null,
        precipitationMm: millimetres(hourly.precipitation[index], reply.hourly_units.precipitation),
      })),
      daily: daily.time.map((date, index) => ({
        date,
        ...readCode(daily.weather_code[index] ?? null, query.language),
        minC: celsius(daily.temperature_2m_min[index], reply.daily_units.temperature_2m_min),
        maxC: celsius(daily.temperature_2m_max[index], reply.daily_units.temperature_2m_max),
        ...sunTimes(date, daily.sunrise?.[index], daily.sunset?.[index]),
      })),
      source: SOURCE,
      gaps: unconfirmed ? ["unconfirmed"] : [],
      staleSince,
      overBudget: shortfall !== undefined,
    };
  };
}
