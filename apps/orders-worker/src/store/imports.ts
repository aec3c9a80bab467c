import { createHash } from "node:crypto";
import { type Bus, inBatches } from "@toolbus/bus";
import { messageOf, UserError } from "@toolbus/runtime";
import { z } from "zod";
import { idKey, type Order, orderSchema } from "../order.ts";
import { entryOf, type IndexReader, pagesOf, readIndex } from "./customer-index.ts";

// Orders are spread over shards by a hash of their id. An import writes a whole new generation of shards and then moves
// one head to it, so readers see all of an import or none of it.

/**
 * @stored orders 1 Imported orders and their index by customer, until replaced or erased. `head` names the current
 * generation of `shard.GENERATION.*`. An import or an erasure writes a whole new one, so it needs disk for two copies,
 * and time in proportion to all orders.
 */
const FORMAT = { name: "orders", version: 1 };
const SHARD_BYTES = 16 * 1024;
const SHARDS_AT_ONCE = 16;
const MAX_SAVE_TRIES = 5;

const headSchema = z.object({
  generation: z.int(),
  shards: z.int(),
  orders: z.int(),
  bytes: z.int(),
  /** Absent from what was stored before customers had an index. */
  indexPages: z.int().optional(),
});

/** `replaces` is the id of the update that this row is newer than. */
const rowSchema = orderSchema.extend({ replaces: z.string().optional() });

type Head = z.infer<typeof headSchema>;
export type Row = z.infer<typeof rowSchema>;

export interface Rewrite {
  fresh: Order[];
  /** What a shard is to hold, given its rows and its share of `fresh`. It is asked again if another import comes first. */
  merge(earlier: Row[], fresh: Order[]): Row[];
  signal?: AbortSignal;
  /** From 0 to 1. */
  onProgress?(share: number): void;
}

/** The orders that came from files. */
export interface Imports {
  /** Whether the shop has stored anything. */
  exist(): Promise<boolean>;
  /** Makes `exist` true. */
  begin(): Promise<void>;
  /** Every row whose id has this `idKey`. Nothing unless they `exist`. */
  find(key: string): Promise<Row[] | undefined>;
  positions: IndexReader;
  /** Stores a whole new generation or, when it throws, nothing. Gives the number of its rows. */
  rewrite(change: Rewrite): Promise<number>;
  /** Removes rows, and with them every copy that an earlier or unfinished import has left. */
  erase(isErased: (row: Row) => boolean): Promise<void>;
}

const EMPTY: Head = { generation: 0, shards: 1, orders: 0, bytes: 0, indexPages: 0 };
const UNCHANGED: Rewrite = { fresh: [], merge: (earlier) => earlier };

const shardOf = (key: string, shards: number): number =>
  createHash("sha256").update(key).digest().readUInt32BE() % shards;
const bytesOf = (orders: Order[]): number =>
  orders.reduce((sum, order) => sum + Buffer.byteLength(JSON.stringify(order)), 0);
const pathOf = (generation: number): string[] => ["shard", String(generation)];
const pageKey = (generation: number, page: number): string[] => [...pathOf(generation), "index", String(page)];

function byShard(orders: Row[], shards: number): Map<number, Row[]> {
  const groups = new Map<number, Row[]>();
  for (const order of orders) {
    const shard = shardOf(idKey(order.id), shards);
    if (!groups.get(shard)?.push(order)) groups.set(shard, [order]);
  }
  return groups;
}

/** Another import has finished meanwhile, and has removed the generation that was being read. */
class OvertakenError extends Error {}

export async function openImports(bus: Bus): Promise<Imports> {
  const heads = await bus.bucket({ ...FORMAT, schema: headSchema });
  const shards = await bus.bucket({ ...FORMAT, schema: z.array(rowSchema) });
  const pages = await bus.bucket({ ...FORMAT, schema: z.array(z.string()) });
  let index: { generation: number; read: IndexReader } | undefined;
  let indexing: Promise<unknown> | undefined;

  async function whyMissing(generation: number): Promise<never> {
    if ((await heads.get("head"))?.value.generation !== generation) throw new OvertakenError();
    throw new UserError("Part of the stored orders is missing from NATS. Restore its data from a backup.");
  }

  async function readShard({ generation }: Head, shard: number): Promise<Row[]> {
    if (generation === EMPTY.generation) return [];
    return (await shards.get([...pathOf(generation), String(shard)]))?.value ?? whyMissing(generation);
  }

  /** Shard counts are powers of two, so each new shard draws on one old one, and only a few are in memory at a time. */
  async function writeGeneration(old: Head, generation: number, change: Rewrite): Promise<Head> {
    const wanted = 2 ** Math.ceil(Math.log2((old.bytes + bytesOf(change.fresh)) / SHARD_BYTES));
    const head = { ...EMPTY, generation, shards: Math.max(old.shards, wanted) };
    const incoming = byShard(change.fresh, head.shards);
    const entries: string[] = [];
    let source: { shard: number; groups: Promise<Map<number, Row[]>> } | undefined;

    async function write(step: number): Promise<void> {
      const split = head.shards / old.shards;
      const from = Math.floor(step / split);
      const shard = from + (step % split) * old.shards;
      if (source?.shard !== from)
        source = { shard: from, groups: readShard(old, from).then((all) => byShard(all, head.shards)) };
      const earlier = (await source.groups).get(shard) ?? [];
      const merged = change.merge(earlier, incoming.get(shard) ?? []);
      entries.push(...merged.flatMap(entryOf));
      await shards.put([...pathOf(generation), String(shard)], merged);
      head.orders += merged.length;
      head.bytes += bytesOf(merged);
    }

    for (let first = 0; first < head.shards; first += SHARDS_AT_ONCE) {
      change.signal?.throwIfAborted();
      const steps = Array.from({ length: Math.min(SHARDS_AT_ONCE, head.shards - first) }, (_, index) => first + index);
      await Promise.all(steps.map(write));
      change.onProgress?.((first + steps.length) / head.shards);
    }
    const indexed = [...pagesOf(entries).entries()];
    await inBatches(indexed, ([page, held]) => pages.put(pageKey(generation, page), held), SHARDS_AT_ONCE);
    change.signal?.throwIfAborted();
    return { ...head, indexPages: indexed.length };
  }

  /** Nothing when another import came first. */
  async function tryRewrite(change: Rewrite): Promise<Head | undefined> {
    const current = await heads.get("head");
    const old = current?.value ?? EMPTY;
    // A revision is a number that no other import has, and all that this one writes comes after it.
    const generation = await heads.put("claim", old);
    const head = await writeGeneration(old, generation, change).catch(async (error: unknown) => {
      await shards.clear(pathOf(generation)).catch(leftForNextImport);
      if (error instanceof OvertakenError) return undefined;
      if (error instanceof UserError || change.signal?.aborted) throw error;
      throw new UserError(`NATS could not store the orders (${messageOf(error)}). Nothing was changed.`, {
        cause: error,
      });
    });
    if (!head) return undefined;
    if ((await heads.swap("head", head, current?.revision)) === undefined) {
      await shards.clear(pathOf(generation)).catch(leftForNextImport);
      return undefined;
    }
    await shards.clear(["shard"], generation).catch(leftForNextImport);
    return head;
  }

  async function rewrite(change: Rewrite): Promise<Head> {
    for (let tries = 0; tries < MAX_SAVE_TRIES; tries++) {
      const head = await tryRewrite(change);
      if (head) return head;
    }
    throw new UserError("Other imports kept finishing first. Nothing was changed; try again when they are done.");
  }

  /** Starts again on the next generation when this one is removed under it. */
  async function reading<T>(read: (head: Head) => Promise<T>): Promise<T | undefined> {
    const head = (await heads.get("head"))?.value;
    try {
      return head && (await read(head));
    } catch (error) {
      if (error instanceof OvertakenError) return reading(read);
      throw error;
    }
  }

  /** Orders that have no index get one by being written once more, by whichever replica finishes first. */
  async function indexOf({ generation, indexPages }: Head): Promise<IndexReader> {
    if (indexPages === undefined) {
      await (indexing ??= tryRewrite(UNCHANGED).finally(() => (indexing = undefined)));
      throw new OvertakenError();
    }
    const readPage = async (page: number): Promise<string[]> =>
      (await pages.get(pageKey(generation, page)))?.value ?? whyMissing(generation);
    if (index?.generation !== generation) index = { generation, read: readIndex(indexPages, readPage) };
    return index.read;
  }

  const exist = async (): Promise<boolean> => (await heads.get("head")) !== undefined;

  return {
    exist,
    async begin() {
      await heads.swap("head", EMPTY, undefined);
    },
    find: (key) =>
      reading(async (head) => (await readShard(head, shardOf(key, head.shards))).filter(({ id }) => idKey(id) === key)),
    positions: async (...which) => (await reading(async (head) => (await indexOf(head))(...which))) ?? [],
    rewrite: async (change) => (await rewrite(change)).orders,
    async erase(isErased) {
      if (!(await exist())) return;
      const { generation } = await rewrite({ fresh: [], merge: (rows) => rows.filter((row) => !isErased(row)) });
      await shards.clear(["shard"], generation);
    },
  };
}

/** Shards that no head names do no harm, and the next import removes them. */
function leftForNextImport(): void {}
