import { pipeline } from "node:stream/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { eraseUsage, type Keys, openKeys, readUsage, type StoredKey, sumUsage } from "@toolbus/access";
import { type Bus, type CloudEvent, type CustomerData, personKey } from "@toolbus/bus";
import { manifests } from "@toolbus/examples";
import { findThreadsOf } from "@toolbus/orchestrator";
import { codeOf, messageOf, UserError } from "@toolbus/runtime";
import { z } from "zod";
import { spelledOut } from "../agent/terminal.ts";
import { streamJson } from "../json-stream.ts";
import { joinStorage } from "../operator.ts";
import { report, type Session } from "../session.ts";

const EXPORT_VERSION = 1;
/** @limit Passes of `users erase`, a second apart, that still find something. Then it exits with 1. */
const MAX_PASSES = 6;
/** Between an erasure's passes: several times what a trigger takes to start a run. */
const PAUSE_MS = 1000;
const OUT_OF_REACH =
  "This does not reach traces, logs, backups, what your own tools, webhooks and model provider keep, or what staff did and wrote.";

const keyEventSchema = z.object({ type: z.string().startsWith("toolbus.key."), data: z.object({ id: z.string() }) });

/** Their events as a customer, and then the others as a user. */
async function* eventsOf(bus: Bus, id: string): AsyncGenerator<CloudEvent> {
  for await (const { value } of bus.events.read({ of: { customer: id } })) yield value;
  for await (const { value } of bus.events.read({ of: { user: id } })) if (!isSame(value.customer, id)) yield value;
}

const isSame = (one: string | undefined, id: string): boolean => one !== undefined && personKey(one) === personKey(id);

/** How many there are of each kind. */
type Counts = Record<string, number>;

function add(counts: Counts, more: Counts): void {
  for (const [kind, count] of Object.entries(more)) counts[kind] = (counts[kind] ?? 0) + count;
}

const totalOf = (counts: Counts): number => Object.values(counts).reduce((sum, count) => sum + count, 0);

/** Where a person's data is. */
interface Located {
  bus: Bus;
  where: string;
  keyStore: Keys;
  /** The customer's keys that still work. */
  keys: StoredKey[];
  events: number;
  workers: { name: string; data: CustomerData }[];
  findThreads(this: void): ReturnType<typeof findThreadsOf>;
}

/** Only the audit log remembers whose a revoked key was. */
async function locate(session: Session, verb: string, id: string): Promise<Located> {
  // This may be run without the stack's settings, and must not shorten what they keep.
  session.keepToItself();
  const { where, ...joined } = await joinStorage(session, `orchestrator toolbus users ${verb} ID`);
  const context = { ...joined, settings: session.settings };
  const keyStore = await openKeys(context.bus);
  const keys = (await keyStore.read())?.keys.filter(({ customer }) => isSame(customer, id)) ?? [];
  const keyIds = new Set(keys.map((key) => key.id));
  let events = 0;
  for await (const event of eventsOf(context.bus, id)) {
    events++;
    const { data: about } = keyEventSchema.safeParse(event);
    if (about) keyIds.add(about.data.id);
  }
  const workers: Located["workers"] = [];
  for (const manifest of session.inProject ? [] : manifests)
    if (manifest.customerData) workers.push({ name: manifest.name, data: await manifest.customerData(context) });
  const findThreads: Located["findThreads"] = () => findThreadsOf(context, id, [...keyIds]);
  return { bus: context.bus, where, keyStore, keys, events, workers, findThreads };
}

function conclude(done: string, counts: Counts, where: string, otherIds: string[]): string {
  const found = Object.entries(counts).flatMap(([kind, count]) => (count > 0 ? `${kind}: ${count}` : []));
  if (found.length === 0) return `Nothing was found about this id in ${where}.`;
  const others = `Its runs were also made as ${spelledOut(otherIds.join(", "))}. The command must be run for each id.`;
  return [`${done} ${where}:`, ...found.map((line) => `  ${line}`), ...(otherIds.length > 0 ? [others] : [])].join(
    "\n",
  );
}

/** The subject is a digest, by which the event can be found from the id but tells none. */
const record = (bus: Bus, type: string, id: string, data: object): Promise<void> =>
  bus.events.record({ type, subject: personKey(id), caller: undefined, data });

/**
 * @event toolbus.user.exported A person's data was exported. The subject is the id's digest, and the data has the
 * counts.
 */
export async function exportUser(session: Session, id: string): Promise<void> {
  const { bus, where, keys, events, workers, findThreads } = await locate(session, "export", id);
  const threads = await findThreads();
  const usage = await sumUsage(readUsage(bus, { of: id }), ["day", "key", "assistant"]);
  const counts: Counts = { keys: keys.length, threads: threads.count, "usage rows": usage.length, events };
  const byWorker: Record<string, object> = {};
  for (const { name, data } of workers) {
    byWorker[name] = await data.export(id);
    for (const [kind, items] of Object.entries(byWorker[name])) add(counts, { [kind]: items.length });
  }
  // Before anything leaves, so that no export goes unrecorded.
  await record(bus, "toolbus.user.exported", id, counts);
  const document = {
    version: EXPORT_VERSION,
    id,
    exportedAt: new Date().toISOString(),
    keys: keys.map(({ hash: _hash, ...key }) => key),
    threads: threads.export(),
    usage,
    events: eventsOf(bus, id),
    workers: byWorker,
  };
  await pipeline(streamJson(document), process.stdout, { end: false, signal: session.signal }).catch(
    (cause: unknown) => {
      // A reader that leaves early, as `head` does, is no failure.
      if (codeOf(cause) !== "EPIPE")
        throw new UserError(`The export is not whole (${messageOf(cause)}). Run it again.`, { cause });
    },
  );
  report(`${conclude("Exported from", counts, where, threads.otherIds)}\n${OUT_OF_REACH}`);
}

/** The events go last, since they may be what leads to the rest, and the other steps add some. */
async function eraseOnce({ bus, workers, findThreads }: Located, id: string, counts: Counts): Promise<string[]> {
  const threads = await findThreads();
  add(counts, await threads.erase());
  for (const { data } of workers) add(counts, await data.erase(id));
  add(counts, { "usage rows": await eraseUsage(bus, id) });
  add(counts, { events: (await bus.events.erase({ customer: id })) + (await bus.events.erase({ user: id })) });
  return threads.otherIds;
}

/**
 * A trigger may be starting a run for one of the person's events, so this looks again until nothing new has come.
 * @event toolbus.user.erased A person's data was erased. The subject is the id's digest, and the data has the counts.
 */
export async function eraseUser(session: Session, id: string): Promise<boolean> {
  const located = await locate(session, "erase", id);
  const { bus, where, keyStore, keys } = located;
  for (const { name } of keys) await keyStore.revoke(name);
  const counts: Counts = { keys: keys.length };
  const otherIds = new Set<string>();
  let isClean = false;
  for (let pass = 0; pass < MAX_PASSES && !isClean; pass++) {
    if (pass > 0) await sleep(PAUSE_MS);
    const before = totalOf(counts);
    for (const other of await eraseOnce(located, id, counts)) otherIds.add(other);
    isClean = totalOf(counts) === before;
  }
  await record(bus, "toolbus.user.erased", id, counts);
  process.stdout.write(`${conclude("Erased from", counts, where, [...otherIds])}\n`);
  if (keys.length > 0) report(`Revoked the customer's keys: ${keys.map(({ name }) => name).join(", ")}.`);
  report(`${OUT_OF_REACH} NATS's files hold erased text until NATS compacts them.`);
  if (!isClean) report("More about this id keeps being stored. Close their account, and run this again.");
  return isClean;
}
