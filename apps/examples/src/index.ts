import { attractions } from "@toolbus/attractions-worker";
import type { Manifest } from "@toolbus/bus";
import { itinerary } from "@toolbus/itinerary-worker";
import type { AgentDefaults } from "@toolbus/orchestrator";
import { orders, type ShopSettings } from "@toolbus/orders-worker";
import { dayAt } from "@toolbus/runtime/dates";
import { weather } from "@toolbus/weather-worker";
import { ASSISTANTS, dateNote } from "./assistants.ts";

/** What the assistants read of the manifests' settings. */
export type ExampleSettings = ShopSettings;

export const manifests: readonly Manifest[] = [weather, attractions, itinerary, orders];

export function agentDefaults({ TOOLBUS_SHOP_TIMEZONE: timeZone }: ExampleSettings): AgentDefaults {
  return {
    assistants: ASSISTANTS,
    async rules(conversation, moment = { now: new Date(), timeZone }) {
      return (await import("./rules/model.ts")).rules(conversation, dayAt(moment.now, moment.timeZone));
    },
    dateNote: (now, zone = timeZone) => dateNote(now, zone),
    timeZone,
  };
}
