import { type CommandContext, inBatches } from "@toolbus/bus";
import { caseOf, describeCase } from "../cases.ts";
import type { ShopSettings } from "../settings.ts";
import { openShop } from "../shop.ts";

/** JSON leaves some controls as they are, and a terminal would obey them. */
function escapedJson(value: unknown): string {
  const escape = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return JSON.stringify(value).replace(/[\p{Cc}\p{Bidi_Control}]/gu, escape);
}

export async function listReturns(
  { settings, openStorage, print, report }: CommandContext<ShopSettings>,
  { json }: { json?: boolean },
): Promise<void> {
  const { bus, where } = await openStorage("orders-worker toolbus orders returns");
  const shop = await openShop(bus, settings);
  const cases = await inBatches(await shop.returns.list(), (record) => caseOf(shop, record));
  const records = cases.map(({ record, state, due }) => ({ ...record, outbox: undefined, state, due }));
  for (const line of json ? [escapedJson(records)] : cases.map(describeCase)) print(line);
  if (cases.length === 0) report(`No return has been requested in ${where}.`);
}
