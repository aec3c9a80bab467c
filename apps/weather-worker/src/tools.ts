import { defineTool, structured, type Tool } from "@toolbus/bus";
import { cityInput, placeQuery } from "@toolbus/places";
import { z } from "zod";
import { accuWeather } from "./accuweather.ts";
import { advise } from "./advice.ts";
import { type Provider, type Weather, weatherSchema } from "./forecast.ts";
import { openMeteo } from "./open-meteo.ts";
import { sampleForecast } from "./sample-forecasts.ts";
import type { WeatherContext } from "./settings.ts";
import { weatherText } from "./words.ts";

const SAMPLE = {
  sample: true,
  source: { name: "Toolbus sample data", url: "toolbus:sample", license: "MIT" },
} as const;

function chooseProvider(context: WeatherContext): Provider {
  const { TOOLBUS_SAMPLE, ACCUWEATHER_API_KEY } = context.settings;
  if (TOOLBUS_SAMPLE) return openMeteo(context, sampleForecast);
  return ACCUWEATHER_API_KEY ? accuWeather(context, ACCUWEATHER_API_KEY) : openMeteo(context);
}

export async function weatherTools(context: WeatherContext): Promise<Tool[]> {
  const provider = chooseProvider(context);
  return [
    /**
     * An hour is `bad` when wet (rain, snow, a storm, or a 60% chance), hot (from 35 °C) or cold (to −5 °C). `advice`
     * counts the hours left between 09:00 and 18:00: `indoor` if at least 60% are bad, `outdoor` if at most 15%,
     * otherwise `mixed`. A missing figure is `null`. AccuWeather gives only 12 hours. A report over two hours old gives
     * way to this hour's forecast in `current`.
     */
    defineTool({
      name: "get_weather",
      title: "Weather",
      description:
        "The current weather and the forecast for a city, in its local time, with advice on whether each day suits indoor or outdoor sights.",
      inputSchema: z.object({
        ...cityInput,
        days: z
          .int()
          .min(1)
          .max(16)
          .default(3)
          .describe("How many days to forecast, counting today. AccuWeather gives five at most."),
      }),
      outputSchema: weatherSchema,
      annotations: { readOnlyHint: true, openWorldHint: true },
      async handler(args, wait) {
        const query = placeQuery(args);
        const forecast = await provider(query, args.days, wait);
        const weather: Weather = {
          ...advise(forecast, { days: args.days, language: query.language, now: Date.now() }),
          ...(context.settings.TOOLBUS_SAMPLE && SAMPLE),
        };
        return structured(weather, weatherText(weather, query.language));
      },
    }),
  ];
}
