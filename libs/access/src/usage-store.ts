/*
 * A write for each user would cost more than their call. So usage is stored in pages of many rows, and only the process
 * that began a page adds to it. One caller may have a row in many pages, which a reader sums.
 */
import { type Bucket, type Bus, inBatches, personKey } from "@toolbus/bus";
import { DAY_MS, type Day } from "@toolbus/runtime";
import { z } from "zod";

export const USAGE_DAYS = 90;
/** Asks every process to store what it has counted. With a `personKey`, they first forget that person. */
export const FLUSH_TOPIC = "usage-flush";

const NAME = "usage";
const FLUSH_WAIT_MS = 3000;
const PAGES_AT_ONCE = 8;

export const COUNTS = ["calls", "runs", "inputTokens", "outputTokens", "estimatedTokens"] as const;
export type Counts = Record<(typeof COUNTS)[number], number>;
const NOTHING: Counts = { calls: 0, runs: 0, inputTokens: 0, outputTokens: 0, estimatedTokens: 0 };

/** The key, the user and the assistant, each empty where there is none, and then `COUNTS`. */
const rowSchema = z.tuple([z.string(), z.string(), z.string()], z.number());
/** `batch` numbers the last one that was added, so that none is added twice. */
const pageSchema = z.object({ batch: z.int(), rows: z.array(rowSchema) });

export type Row = z.infer<typeof rowSchema>;
export type Pages = Bucket<z.infer<typeof pageSchema>>;

/** What one user has used in a day, through one key and one assistant, or a part of that. */
export interface UsageRecord extends Counts {
  day: Day;
  /** A key's name, `trigger:NAME`, `(oidc)` or `(operator)`. No key's name has a colon or a bracket. */
  key: string;
  user: string | null;
  assistant: string | null;
}

/**
 * @stored usage 1 Pages under `DAY.ID`: `{ batch, rows }`, where a row is `[key, user, assistant, calls, runs,
 * inputTokens, outputTokens, estimatedTokens]`. A page has about 2,000 rows, so with more users than that at once,
 * usage grows by up to a row for each call. Kept for 90 days.
 */
export const openPages = (bus: Bus): Promise<Pages> =>
  bus.bucket({ name: NAME, version: 1, schema: pageSchema, ttlMs: (USAGE_DAYS + 1) * DAY_MS });

/** Only the user may be any text, so it comes last. */
const labelsOf = (row: Row): string => `${row[0]}\n${row[2]}\n${row[1]}`;

function plus([key, user, assistant, ...counts]: Row, [, , , ...more]: Row): Row {
  return [key, user, assistant, ...counts.map((count, at) => count + (more[at] ?? 0))];
}

/** Adds a row to the one with the same labels. */
export function addRow(sums: Map<string, Row>, row: Row): Map<string, Row> {
  const labels = labelsOf(row);
  const sum = sums.get(labels);
  return sums.set(labels, sum ? plus(sum, row) : row);
}

export const merged = (rows: readonly Row[]): Row[] => [...rows.reduce(addRow, new Map<string, Row>()).values()];

const isOf = (person: string, [, user]: Row): boolean => user !== "" && personKey(user) === person;

/** A row of this `personKey` goes to its key alone. A customer's key may be named after them. */
export function without(person: string, row: Row): Row {
  if (!isOf(person, row)) return row;
  const [key, , ...rest] = row;
  return [personKey(key) === person ? "(erased)" : key, "", ...rest];
}

function recordOf(day: Day, [key, user, assistant, ...counts]: Row): UsageRecord {
  const [calls = 0, runs = 0, inputTokens = 0, outputTokens = 0, estimatedTokens = 0] = counts;
  const labels = { day, key, user: user || null, assistant: assistant || null };
  return { ...labels, calls, runs, inputTokens, outputTokens, estimatedTokens };
}

/** Each page from a day on, once, however often it is written meanwhile. */
async function* pagesSince(bus: Bus, since: Day): AsyncGenerator<{ key: string[]; day: Day; rows: Row[] }> {
  if (!(await bus.hasBucket(NAME))) return;
  const pages = await openPages(bus);
  const keys = (await pages.keys([])).filter(([day = ""]) => day >= since);
  while (keys.length > 0) {
    yield* await inBatches(keys.splice(0, PAGES_AT_ONCE), async (key) => {
      return { key, day: key[0] ?? "", rows: (await pages.get(key))?.value.rows ?? [] };
    });
  }
}

/** The records from a day on, or only one person's, in no order. Several may have the same labels. */
export async function* readUsage(bus: Bus, which: { since?: Day; of?: string } = {}): AsyncGenerator<UsageRecord[]> {
  const person = which.of === undefined ? undefined : personKey(which.of);
  await bus.gather(FLUSH_TOPIC);
  for await (const { day, rows } of pagesSince(bus, which.since ?? ""))
    yield rows.filter((row) => !person || isOf(person, row)).map((row) => recordOf(day, row));
}

/** Takes a person out of the records, and leaves every total as it was. Gives how many rows were theirs. */
export async function eraseUsage(bus: Bus, id: string): Promise<number> {
  const person = personKey(id);
  // The first lets their latest rows be counted. The second covers a process that was too slow for it.
  await bus.gather(FLUSH_TOPIC);
  await bus.request(FLUSH_TOPIC, person, FLUSH_WAIT_MS);
  let count = 0;
  let pages: Pages | undefined;
  for await (const { key, rows } of pagesSince(bus, "")) {
    const theirs = rows.filter((row) => isOf(person, row)).length;
    if (theirs === 0) continue;
    pages ??= await openPages(bus);
    await pages.update(key, (page) => page && { ...page, rows: merged(page.rows.map((row) => without(person, row))) });
    count += theirs;
  }
  return count;
}

/** Sums records by some of their labels, and leaves the others out. */
export async function sumUsage(
  pages: AsyncIterable<UsageRecord[]>,
  by: readonly Exclude<keyof UsageRecord, keyof Counts>[],
): Promise<(Partial<UsageRecord> & Counts)[]> {
  const sums = new Map<string, Partial<UsageRecord> & Counts>();
  for await (const records of pages) {
    for (const record of records) {
      const id = JSON.stringify(by.map((label) => record[label]));
      const sum = sums.get(id) ?? { ...Object.fromEntries(by.map((label) => [label, record[label]])), ...NOTHING };
      for (const count of COUNTS) sum[count] += record[count];
      sums.set(id, sum);
    }
  }
  return [...sums].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, sum]) => sum);
}
