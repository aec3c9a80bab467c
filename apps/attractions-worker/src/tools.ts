import { defineTool, structured, type Tool, ToolError } from "@toolbus/bus";
import { cityInput, createPlaces, createWikivoyage, type Language, placeQuery, sampleCity } from "@toolbus/places";
import type { PlacesContext } from "@toolbus/places/settings";
import { z } from "zod";
import { type Guide, guideSchema, kindSchema } from "./attraction.ts";
import { readGuide } from "./guide.ts";
import { guideText, placeName, replyOf } from "./reply.ts";
import { samplePages } from "./sample-pages.ts";
import { rankedSightsOf, sightsOf } from "./sights.ts";

const inputSchema = z.object({
  ...cityInput,
  kind: kindSchema.default("see").describe("Sights to see, or things to do."),
  setting: z
    .enum(["indoor", "outdoor", "mixed", "unknown"])
    .optional()
    .describe(
      "Keeps only attractions with this setting, such as indoor ones for a wet day. Leave it out in fine weather: famous sights are often indoors.",
    ),
  date: z.iso
    .date()
    .meta({ pattern: "^[0-9]{4}-[0-9]{2}-[0-9]{2}$" })
    .optional()
    .describe("The day of the visit, as YYYY-MM-DD. Each attraction then says whether it is open."),
  limit: z.int().min(1).max(200).default(20),
  offset: z.int().min(0).default(0),
});

function asSample(guide: Guide, language: Language): Guide {
  const source = { ...guide.source, name: "Toolbus sample data", url: "toolbus:sample", license: "MIT" };
  const attractions = guide.attractions.map(({ source: _source, ...attraction }) => attraction);
  return { ...guide, city: sampleCity(guide.city)?.names[language] ?? guide.city, attractions, source, sample: true };
}

export async function attractionsTools(context: PlacesContext): Promise<Tool[]> {
  const isSample = context.settings.TOOLBUS_SAMPLE;
  const places = createPlaces(context);
  const wikivoyage = createWikivoyage(context, isSample ? samplePages : undefined);
  return [
    /**
     * Reads the city's Wikivoyage page and its districts. The order and `setting` are estimates. A guide with under ten
     * sights is filled from the other language's, so a sight can appear twice. Closed sights come last. After a
     * `partial` result, asking again continues with the missing districts. Show `source` wherever you show the sights
     * (CC BY-SA 4.0).
     */
    defineTool({
      name: "get_attractions",
      title: "Attractions",
      description:
        "A city's sights or activities from its travel guide, the best-known first, each marked indoor or outdoor, with hours and prices where known. Pass on the result's warnings, and credit its source and licence.",
      inputSchema,
      outputSchema: guideSchema,
      annotations: { readOnlyHint: true, openWorldHint: true },
      async handler({ kind, setting, date, limit, offset, ...city }, call) {
        const query = placeQuery(city);
        const { language } = query;
        const { place, guideIn } = await places.findGuides(query, call);
        const reading = await readGuide(wikivoyage, { guideIn, kind, language, mayMix: !isSample }, call);
        if (!reading) {
          throw new ToolError(
            "unknown_city",
            `Wikivoyage has no guide to ${place ? placeName(place) : query.name}. Give its English name, or ask for a larger city nearby.`,
          );
        }
        // The sample sights are written in their order, and the wording of a translation must not change it.
        const sights = isSample ? sightsOf(reading, place) : rankedSightsOf(reading, place);
        const selection = { setting, date, limit, offset, language };
        const reply = replyOf(reading, sights, place, selection);
        const guide = isSample ? asSample(reply, language) : reply;
        return structured(guide, guideText(guide, selection));
      },
    }),
  ];
}
