import { createReadStream, statSync } from "node:fs";
import { addAbortSignal } from "node:stream";
import type { CommandContext } from "@toolbus/bus";
import { dayAt, UserError, whyUnreadable } from "@toolbus/runtime";
import { MAX_FILE_BYTES } from "../import/formats/rows.ts";
import { type ReadOptions, readOrders } from "../import/read-orders.ts";
import { quoted } from "../import/values/cell-text.ts";
import { loadPolicy } from "../policy.ts";
import { openReturnStore } from "../return-store.ts";
import type { ShopSettings } from "../settings.ts";
import { lastOrderDay, openOrderStore } from "../store/index.ts";

const MAX_PROBLEMS_SHOWN = 50;
const MAX_KEPT_SHOWN = 10;
const PROGRESS_INTERVAL_MS = 1000;

interface ImportFlags extends Omit<ReadOptions, "timeZone" | "shopCurrency"> {
  dryRun?: boolean;
  skipInvalid?: boolean;
  overwrite?: boolean;
}

export function importOrders(context: CommandContext<ShopSettings>, file: string, flags: ImportFlags): Promise<void> {
  return importFile(context, file, flags).catch((error: unknown) => {
    throw context.signal.aborted ? new UserError("The import was interrupted. Nothing was changed.") : error;
  });
}

/**
 * @event toolbus.order.imported An import was stored. Data: the counts `added`, `updated`, `kept` and `total`. It
 * follows the write, so a crash between the two loses it.
 */
async function importFile(
  context: CommandContext<ShopSettings>,
  file: string,
  { dryRun, skipInvalid, overwrite, ...options }: ImportFlags,
): Promise<void> {
  const { settings, signal, report, print, openStorage } = context;
  const storage = dryRun ? undefined : await openStorage("-T orders-worker toolbus orders import - < FILE");
  const progress = throttled(report);
  const { layout, place, rows, orders, problems, notes } = await readOrders(await readInput(file, context), {
    ...options,
    timeZone: settings.TOOLBUS_SHOP_TIMEZONE,
    shopCurrency: (await loadPolicy(settings.TOOLBUS_RETURN_POLICY)).currency,
    signal,
    onDecoded: (encoding, sample) => report(`Read as ${encoding}: "${sample}". If that looks wrong, use --encoding.`),
    onProgress: (count) => progress(`Read ${counted(count, "row")}`),
  });

  for (const note of notes) report(note);
  for (const { line, cause } of problems.slice(0, MAX_PROBLEMS_SHOWN)) report(`${place} ${line}: ${cause}`);
  if (problems.length > MAX_PROBLEMS_SHOWN)
    report(`...and ${counted(problems.length - MAX_PROBLEMS_SHOWN, "more problem")}`);
  if (orders.length === 0) throw new UserError("Nothing was imported: the file has no valid order.");
  if (problems.length > 0 && !skipInvalid) {
    const fix = `Correct the file, or add --skip-invalid to import the ${counted(orders.length, "valid order")}.`;
    throw new UserError(`Nothing was imported, because of ${counted(problems.length, "problem")}. ${fix}`);
  }

  const summary = `${counted(orders.length, "order")} from ${counted(rows, "row")} (${layout} layout)`;
  const skipped = problems.length > 0 ? ` Skipped ${counted(problems.length, "problem")}.` : "";
  if (!storage) return print(`Would import ${summary}.${skipped} Nothing was stored.`);
  const { bus } = storage;
  const [store, returns] = await Promise.all([openOrderStore(bus), openReturnStore(bus)]);
  const [reused, kept, setBack] = [new Set<string>(), new Set<string>(), new Set<string>()];
  const { added, total } = await store.save(orders, {
    signal,
    overwrite,
    exportedOn: lastOrderDay(orders, dayAt(new Date(), settings.TOOLBUS_SHOP_TIMEZONE)),
    onReused: (id) => reused.add(id),
    onKept: (id) => kept.add(id),
    onSetBack: (id) => setBack.add(id),
    onProgress: (share) => progress(`Stored ${Math.floor(share * 100)}%`),
  });
  const counts = { added, updated: orders.length - added - kept.size, kept: kept.size, total };
  await bus.events.record({ type: "toolbus.order.imported", data: counts, caller: undefined });
  await returns.touch([...setBack]);

  const [example] = reused;
  if (example !== undefined) {
    report(
      `${counted(reused.size, "order")}, such as ${quoted(example)}, replaced what looks like another sale with the same number, and did not take over its customer or its requests.`,
    );
  }
  if (kept.size > 0) report(keptNote([...kept]));
  const changes = `${added} new, ${counts.updated} updated, ${kept.size > 0 ? `${kept.size} kept, ` : ""}${total} in all`;
  print(`Imported ${summary} into ${storage.where}: ${changes}.${skipped}`);
}

function keptNote(ids: string[]): string {
  const named = ids.toSorted().slice(0, MAX_KEPT_SHOWN).map(quoted).join(", ");
  const more = ids.length > MAX_KEPT_SHOWN ? ` and ${ids.length - MAX_KEPT_SHOWN} more` : "";
  return `Kept ${counted(ids.length, "order")} that upsert_order has changed, as nothing shows that this file is newer: ${named}${more}. If it is, add --overwrite.`;
}

async function readInput(file: string, { signal, stdin }: CommandContext): Promise<Uint8Array> {
  const tooLarge = new UserError(
    `The file is over the limit of ${MAX_FILE_BYTES / 2 ** 20} MiB. Export a shorter period.`,
  );
  try {
    if (file !== "-" && statSync(file).size > MAX_FILE_BYTES) throw tooLarge;
    const chunks: Buffer[] = [];
    let size = 0;
    for await (const chunk of addAbortSignal(signal, file === "-" ? stdin() : createReadStream(file))) {
      size += chunk.length;
      if (size > MAX_FILE_BYTES) throw tooLarge;
      chunks.push(chunk);
    }
    return Buffer.concat(chunks);
  } catch (error) {
    if (error === tooLarge) throw error;
    const cause = whyUnreadable(error);
    throw new UserError(`Cannot read ${file}: ${cause}.`, { cause: error });
  }
}

function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** Passes on one line an interval at most, so that a short import prints none. */
function throttled(print: (line: string) => void): (line: string) => void {
  let lastAt = Date.now();
  return (line) => {
    if (Date.now() - lastAt < PROGRESS_INTERVAL_MS) return;
    lastAt = Date.now();
    print(line);
  };
}
