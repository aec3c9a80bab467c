import { randomUUID } from "node:crypto";
import type { Caller, Clock, ServiceContext } from "@toolbus/bus";
import { DAY_MS, type Day, within } from "@toolbus/runtime";
import { bearsToken } from "./scopes.ts";
import { type Budgets, openBudgets } from "./usage-budget.ts";
import {
  addRow,
  COUNTS,
  type Counts,
  FLUSH_TOPIC,
  merged,
  openPages,
  type Pages,
  type Row,
  without,
} from "./usage-store.ts";

/**
 * @limit How long a process counts usage in memory before it stores it. A crash loses that much, or all since NATS last
 * took a write.
 */
const FLUSH_MS = 2000;
const CLOSE_WAIT_MS = 2000;
/** @limit Rows of usage that wait for NATS. Further use is counted without its user, with a warning. */
const MAX_WAITING_ROWS = 100_000;
/** A page takes batches until it is this large. Whatever its characters, it then still fits a NATS message. */
const PAGE_CHARS = 96 * 1024;
/** About what a row takes beside its labels. */
const ROW_CHARS = 24;

/** What callers have used. Nothing here throws, and only the budgets wait for NATS. */
export interface Usage {
  /** No caller is the operator. */
  count(caller: Caller | undefined, assistant: string | undefined, counts: Partial<Counts>): void;
  budgets: Budgets;
  /** Stores what has been counted. */
  close(): Promise<void>;
}

/** Rows that are bound for one page. A batch that fails is sent again as it is, since it may have been stored. */
interface Batch {
  page: [Day, string];
  number: number;
  rows: Row[];
}

/** A token's name holds its user's, which must be in no label but the one that is erased. */
function keyOf(caller: Caller | undefined): string {
  if (!caller) return "(operator)";
  return bearsToken(caller) ? "(oidc)" : caller.name;
}

const charsOf = (row: Row): number => ROW_CHARS + row[0].length + row[1].length + row[2].length;

/** Counts in memory, and stores that every two seconds. */
export function openUsage(context: ServiceContext, now: Clock = Date.now): Usage {
  const { bus, telemetry } = context;
  /** By days since the epoch. */
  const counted = new Map<number, Map<string, Row>>();
  const batches: Batch[] = [];
  let current: { page: Batch["page"]; chars: number } | undefined;
  let pages: Pages | undefined;
  let flushing: Promise<void> | undefined;
  let [lastBatch, batchedRows, isFailing, isFull] = [0, 0, false, false];

  function makeBatches(): void {
    for (const [days, rows] of counted) {
      const day = new Date(days * DAY_MS).toISOString().slice(0, 10);
      let batch: Batch | undefined;
      for (const row of rows.values()) {
        if (current?.page[0] !== day || current.chars > PAGE_CHARS) current = { page: [day, randomUUID()], chars: 0 };
        if (batch?.page !== current.page) batches.push((batch = { page: current.page, number: ++lastBatch, rows: [] }));
        batch.rows.push(row);
        current.chars += charsOf(row);
      }
      batchedRows += rows.size;
    }
    counted.clear();
  }

  async function storeBatches(): Promise<void> {
    for (let batch: Batch | undefined; (batch = batches[0]); batchedRows -= batches.shift()?.rows.length ?? 0) {
      const { page: key, number } = batch;
      const sent = batch;
      const stored = await (pages ??= await openPages(bus)).update(key, (page) =>
        page && page.batch >= number
          ? undefined
          : { batch: number, rows: merged([...(page?.rows ?? []), ...sent.rows]) },
      );
      // Callers that were there already take no more room.
      if (current?.page === key) current.chars = stored?.rows.reduce((sum, row) => sum + charsOf(row), 0) ?? 0;
    }
  }

  async function storeAll(): Promise<void> {
    try {
      // While NATS takes nothing, new counts are summed instead of queued.
      await storeBatches();
      makeBatches();
      await storeBatches();
      [isFailing, isFull] = [false, false];
    } catch (error) {
      if (!isFailing) telemetry.log.warn({ err: error }, "Usage cannot be stored, and is kept in memory until it can.");
      isFailing = true;
    }
    flushing = undefined;
  }

  /** One that is under way may have missed the latest counts. */
  async function flush(): Promise<void> {
    await flushing;
    await (flushing ??= storeAll());
  }

  function forget(person: string): void {
    for (const batch of batches) batch.rows = batch.rows.map((row) => without(person, row));
    for (const [days, rows] of counted)
      counted.set(days, [...rows.values()].map((row) => without(person, row)).reduce(addRow, new Map<string, Row>()));
  }

  const timer = setInterval(() => void (flushing ??= storeAll()), FLUSH_MS).unref();
  const stopListening = bus.listen(FLUSH_TOPIC, (person) => {
    if (person) forget(person);
    return flush();
  });

  return {
    count(caller, assistant = "", counts) {
      const days = Math.floor(now() / DAY_MS);
      const rows = counted.get(days) ?? new Map<string, Row>();
      const hasRoom = batchedRows + rows.size < MAX_WAITING_ROWS;
      if (!hasRoom && !isFull)
        telemetry.log.warn("Too much usage waits for NATS, so more is counted without its users.");
      isFull ||= !hasRoom;
      const row: Row = [keyOf(caller), hasRoom ? (caller?.user ?? caller?.customer ?? "") : "", assistant];
      for (const name of COUNTS) row.push(counts[name] ?? 0);
      counted.set(days, addRow(rows, row));
    },
    budgets: openBudgets(context, now),
    async close() {
      clearInterval(timer);
      stopListening();
      await within(CLOSE_WAIT_MS, flush(), undefined);
      if (batches.length + counted.size > 0) telemetry.log.warn("The latest usage was not stored, and is lost.");
    },
  };
}
