import { setTimeout as sleep } from "node:timers/promises";
import type { ServiceContext, Tool } from "@toolbus/bus";
import { openInbox } from "./inbox.ts";
import type { ShopSettings } from "./settings.ts";
import { openShop } from "./shop.ts";
import { staffTools } from "./staff-tools.ts";
import { shopTools } from "./tools.ts";
import { upsertTool } from "./upsert.ts";

const SWEEP_MS = 2000;

/** Every replica keeps finishing what another may have left undone. It never holds the process open. */
async function keepSweeping({ bus, telemetry }: ServiceContext, sweep: () => Promise<void>): Promise<never> {
  for (let isFailing = false; ; await sleep(SWEEP_MS, undefined, { ref: false })) {
    if (bus.unready()) continue;
    try {
      await sweep();
      isFailing = false;
    } catch (error) {
      if (!isFailing && !bus.unready()) telemetry.log.error({ err: error }, "Returns cannot be swept. Retrying.");
      isFailing = true;
    }
  }
}

/** The order tools, over the shop's own orders or, until there are some, over the examples. */
export async function ordersTools(context: ServiceContext<ShopSettings>): Promise<Tool[]> {
  const { bus, settings } = context;
  const shop = await openShop(bus, settings);
  const inbox = await openInbox(bus, shop);
  void keepSweeping(context, () => shop.returns.publishEvents());
  void keepSweeping(context, () => inbox.catchUp());
  return [...shopTools(shop), ...staffTools(shop, inbox), upsertTool(shop, bus.events)];
}
