import { defineTool, errorOf, structured, type Tool, type ToolContext, type ToolError } from "@toolbus/bus";
import { placeQuery } from "@toolbus/places";
import { DAY_MS } from "@toolbus/runtime";
import type { z } from "zod";
import { PHRASES } from "./phrases.ts";
import { makePlan, planText } from "./plan.ts";
import { guideSchema, inputSchema, planSchema, weatherSchema } from "./schemas.ts";

const MAX_SIGHTS = 200;
const FORECAST_DAYS = { least: 3, most: 16 };

async function ask<T>(
  context: ToolContext,
  tool: string,
  args: Record<string, unknown>,
  schema: z.ZodType<T>,
): Promise<T | ToolError> {
  const result = await context.call(tool, args);
  return errorOf(result) ?? schema.parse(result.structuredContent);
}

/** Enough days to reach `date` in any time zone. */
function daysUntil(date: string | undefined): number {
  const days = date ? Math.ceil((Date.parse(date) - Date.now()) / DAY_MS) + 2 : 0;
  return Math.min(FORECAST_DAYS.most, Math.max(FORECAST_DAYS.least, days));
}

export function itineraryTools(): Tool[] {
  return [
    /**
     * Chooses among the 200 best-known sights. Travel times are estimates from the straight line. Public holidays are
     * not known, and a stop with unreadable hours may be shut, as a warning says. `include` and `exclude` take a name's
     * distinctive part, untranslated. Without a forecast there is still a plan; without the guide it fails as
     * `get_attractions` does.
     */
    defineTool({
      name: "plan_day",
      title: "Day plan",
      description:
        "A timed route through a city's sights for one day, with wet, hot or cold hours indoors, outdoor stops in daylight, lunch, short walks, and opening hours respected. It gets the weather and the sights by itself. Pass on its warnings and credit its sources.",
      inputSchema,
      outputSchema: planSchema,
      annotations: { readOnlyHint: true, openWorldHint: true },
      // Longer than the tools that it calls, so that it can still use what they return at their own deadline.
      timeoutMs: 75_000,
      async handler(request, context) {
        const { language } = placeQuery(request);
        const place = { city: request.city, country: request.country, language };
        const [guide, forecast] = await Promise.all([
          ask(context, "get_attractions", { ...place, date: request.date, limit: MAX_SIGHTS }, guideSchema),
          ask(context, "get_weather", { ...place, days: daysUntil(request.date) }, weatherSchema),
        ]);
        if (guide instanceof Error) throw guide;
        const plan = makePlan(request, guide, forecast, PHRASES[language], Date.now());
        return structured(plan, planText(plan, PHRASES[language]));
      },
    }),
  ];
}
