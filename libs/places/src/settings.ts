import type { ServiceContext } from "@toolbus/bus";
import { httpUrl, text, wholeNumber } from "@toolbus/runtime/settings";
import { z } from "zod";

const WIKIVOYAGE_URL = "https://{lang}.wikivoyage.org/w/api.php";
/** Wikimedia allows 200 requests a minute to a client that gives a contact, and 10 to any other. */
const WIKIVOYAGE_RATE = { withContact: 150, without: 10 };

/** Open-Meteo serves paying customers from hosts of their own. */
export const openMeteoUrl = (api: string, key: string | undefined): string =>
  `https://${key ? "customer-" : ""}${api}.open-meteo.com`;

export const placesSettings = z
  .object({
    OPEN_METEO_API_KEY: text.describe(
      "A paid key, since the free service is non-commercial. Forecasts and the geocoder send it, by default " +
        "to the `customer-` hosts.",
    ),
    TOOLBUS_GEOCODING_URL: httpUrl("https://geocoding-api.open-meteo.com")
      .optional()
      .describe("The origin of Open-Meteo's geocoder."),
    TOOLBUS_WIKIVOYAGE_URL: z
      .string()
      .refine(
        (url) => /^https?:$/.test(URL.parse(url.replaceAll("{lang}", "en"))?.protocol ?? ""),
        `must be the address of a MediaWiki API, such as ${WIKIVOYAGE_URL}`,
      )
      .default(WIKIVOYAGE_URL)
      .describe("A MediaWiki API. `{lang}` becomes `en` or `zh`."),
    TOOLBUS_CONTACT: text,
    TOOLBUS_WIKIVOYAGE_RATE: wholeNumber(1, 100_000_000)
      .optional()
      .describe(
        `Requests to it a minute, for all replicas together. With \`TOOLBUS_CONTACT\`, the default is ${WIKIVOYAGE_RATE.withContact}.`,
      ),
    TOOLBUS_GEOCODING_RATE: wholeNumber(1, 100_000_000)
      .default(300)
      .describe(
        "Geocoder requests a minute, for all replicas together. The default is half of Open-Meteo's limit, " +
          "which forecasts count against too.",
      ),
  })
  .transform(({ TOOLBUS_CONTACT: contact, ...given }) => ({
    ...given,
    TOOLBUS_GEOCODING_URL: given.TOOLBUS_GEOCODING_URL ?? openMeteoUrl("geocoding-api", given.OPEN_METEO_API_KEY),
    TOOLBUS_WIKIVOYAGE_RATE: given.TOOLBUS_WIKIVOYAGE_RATE ?? WIKIVOYAGE_RATE[contact ? "withContact" : "without"],
  }));

export type PlacesSettings = z.infer<typeof placesSettings>;
export type PlacesContext = ServiceContext<PlacesSettings>;
