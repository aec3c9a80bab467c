import type { ServiceContext } from "@toolbus/bus";
import { openMeteoUrl, type PlacesSettings } from "@toolbus/places/settings";
import { httpUrl, origin, text } from "@toolbus/runtime/settings";
import { z } from "zod";

export const weatherSettings = z
  .object({
    ACCUWEATHER_API_KEY: text.describe("Selects AccuWeather instead of Open-Meteo."),
    TOOLBUS_ACCUWEATHER_URL: origin("https://dataservice.accuweather.com").describe("AccuWeather's origin."),
    OPEN_METEO_API_KEY: text,
    TOOLBUS_OPEN_METEO_URL: httpUrl("https://api.open-meteo.com")
      .optional()
      .describe("The origin of Open-Meteo's forecasts."),
  })
  .transform((given) => ({
    ...given,
    TOOLBUS_OPEN_METEO_URL: given.TOOLBUS_OPEN_METEO_URL ?? openMeteoUrl("api", given.OPEN_METEO_API_KEY),
  }));

export type WeatherSettings = PlacesSettings & z.infer<typeof weatherSettings>;
export type WeatherContext = ServiceContext<WeatherSettings>;
