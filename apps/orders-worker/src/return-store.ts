import { randomBytes } from "node:crypto";
import { type Bus, type Caller, type CloudEvent, inBatches } from "@toolbus/bus";
import { within } from "@toolbus/runtime";
import { z } from "zod";
import type { Money } from "./money.ts";
import { identityOf, type Order } from "./order.ts";
import { isFor, recordSchema, type ReturnRecord, type ReturnTerms, type StaffDecision } from "./return-record.ts";

// Returns have a bucket of their own, which no import touches.
//
// A change and its event are one write, as the event goes into the record's outbox. The bucket is also the log of those
// writes, so whatever has to come after one is done by following it from a checkpoint, and no crash can lose a step.

const ID_BYTES = 6;
const MAX_ADD_TRIES = 5;
const FOLLOWED_AT_ONCE = 64;
/** How long a call waits for its event, before it leaves that to the sweep. */
const PUBLISH_WAIT_MS = 2000;

/**
 * @stored return-index 1 The staff's lists of requests, `all.ID` and `pending.ID`, and at `followed.NAME` the revision
 * up to which they and the events are complete. A request is listed until it is erased.
 */
export const INDEX_FORMAT = { name: "return-index", version: 1 };

/** Holds the place of an erased request, since the first free place ends an order's requests. */
const erasedSchema = z.object({ erased: z.literal(true) });

export interface Stored {
  key: string[];
  record: ReturnRecord;
}

/** `refund` is for its event. */
type Decide = (record: ReturnRecord) => Promise<{ decision: StaffDecision; refund: Money } | undefined>;

export interface ReturnStore {
  /** The latest request for this sale. */
  find(order: Order): Promise<ReturnRecord | undefined>;
  get(key: string[]): Promise<ReturnRecord | undefined>;
  /** Stores the sale's first request, or the first after `lapsed`. Every later or concurrent one gets that record. */
  add(
    order: Order,
    terms: ReturnTerms,
    lapsed?: ReturnRecord,
    caller?: Caller,
  ): Promise<{ record: ReturnRecord; isNew: boolean }>;
  /** Adds the decision that `decide` gives, if any. It is asked again whenever another writer comes between. */
  decide(key: string[], caller: Caller | undefined, decide: Decide): Promise<ReturnRecord | undefined>;
  /** Oldest first. */
  list(): Promise<ReturnRecord[]>;
  /** Has the followers look again at the requests of these orders. */
  touch(orderIds: string[]): Promise<void>;
  /** Gives a function that hands `handle` every record that was written since a follower of this name last finished. */
  follow(name: string, handle: (batch: Stored[]) => Promise<unknown>): () => Promise<void>;
  /** Publishes every event that is still in an outbox. */
  publishEvents(): Promise<void>;
  erase(record: ReturnRecord): Promise<void>;
}

type Numbered = Pick<Order, "id" | "example">;

function keyOf(order: Numbered, place: number): string[] {
  const key = [order.example ? "example" : "shop", identityOf(order)];
  return place === 1 ? key : [...key, String(place)];
}

const recordOf = (value: ReturnRecord | z.infer<typeof erasedSchema> | undefined): ReturnRecord | undefined =>
  value && "returnId" in value ? value : undefined;

/**
 * @stored returns 1 Each request with its terms, decisions and unpublished events, at `shop.ORDER` or `example.ORDER`;
 * a number's later ones add `.2` and so on. Kept until the customer is erased.
 */
export async function openReturnStore(bus: Bus): Promise<ReturnStore> {
  const bucket = await bus.bucket({ name: "returns", version: 1, schema: z.union([recordSchema, erasedSchema]) });
  const checkpoints = await bus.bucket({ ...INDEX_FORMAT, schema: z.int() });

  /** A number's requests fill its places in turn. */
  async function placesOf(order: Numbered): Promise<(ReturnRecord | undefined)[]> {
    const places: (ReturnRecord | undefined)[] = [];
    for (let entry; (entry = await bucket.get(keyOf(order, places.length + 1))); ) places.push(recordOf(entry.value));
    return places;
  }

  async function search(order: Order): Promise<{ latest?: ReturnRecord; free: string[] }> {
    const places = await placesOf(order);
    return { latest: places.findLast((each) => each && isFor(each, order)), free: keyOf(order, places.length + 1) };
  }

  async function change(
    key: string[],
    next: (record: ReturnRecord) => ReturnRecord | undefined | Promise<ReturnRecord | undefined>,
  ): Promise<ReturnRecord | undefined> {
    const changed = await bucket.update(key, (value) => {
      const record = recordOf(value);
      return record && next(record);
    });
    return recordOf(changed);
  }

  /**
   * It holds no one's words, since the stream is an audit log, and a trigger shows an event to a model.
   * @event toolbus.return.* The request that is the subject was `requested`, `accepted`, `declined` or `refunded`.
   * Data: `returnId`, `orderId`, `example`, `kind`, `requestedRefund`, and `refund`: what is due now or, for
   * `refunded`, what was paid back that the order does not show. It is stored with the change and published once, even
   * after a crash.
   */
  function eventOf(record: ReturnRecord, what: string, refund: Money, caller: Caller | undefined): CloudEvent {
    const { returnId, orderId, example, kind, customer } = record;
    const data = { returnId, orderId, example, kind, requestedRefund: record.refund, refund };
    const [type, id] = [`toolbus.return.${what}`, `${returnId}-${what}`];
    return bus.events.create({ type, id, subject: returnId, data, customer, caller });
  }

  async function publish({ key, record: { outbox = [] } }: Stored): Promise<void> {
    if (outbox.length === 0) return;
    for (const event of outbox) await bus.events.publish(event, { once: true });
    await change(key, (record) => {
      const left = record.outbox?.filter(({ id }) => !outbox.some((sent) => sent.id === id));
      return left && { ...record, outbox: left.length > 0 ? left : undefined };
    });
  }

  const publishSoon = (stored: Stored): Promise<void> =>
    within(PUBLISH_WAIT_MS, publish(stored).catch(leftForSweep), undefined);

  function follow(name: string, handle: (batch: Stored[]) => Promise<unknown>): () => Promise<void> {
    const checkpoint = ["followed", name];
    let last = Promise.resolve();

    async function pass(): Promise<void> {
      let [batch, reached]: [Stored[], number | undefined] = [[], undefined];
      async function finish(revision: number): Promise<void> {
        await handle(batch);
        await checkpoints.update(checkpoint, (stored = 0) => (stored < revision ? revision : undefined));
        [batch, reached] = [[], undefined];
      }
      for await (const { key, value, revision } of bucket.oldestFirst([], (await checkpoints.get(checkpoint))?.value)) {
        const record = recordOf(value);
        reached = revision;
        if (record && batch.push({ key, record }) === FOLLOWED_AT_ONCE) await finish(revision);
      }
      if (reached !== undefined) await finish(reached);
    }

    return () => (last = last.then(pass, pass));
  }

  return {
    find: async (order) => (await search(order)).latest,
    get: async (key) => recordOf((await bucket.get(key))?.value),
    async add(order, terms, lapsed, caller) {
      const { id: orderId, example, customer, items, totalMinor, refundedMinor, orderedOn, deliveredOn } = order;
      const returnId = `RET-${randomBytes(ID_BYTES).toString("hex").toUpperCase()}`;
      const sale = { items, totalMinor, refundedMinor, orderedOn, deliveredOn };
      const request = { returnId, orderId, example, customer, requestedAt: new Date().toISOString(), ...terms, sale };
      const record = { ...request, outbox: [eventOf(request, "requested", terms.refund, caller)] };
      for (let tries = 0; tries < MAX_ADD_TRIES; tries++) {
        const { latest, free } = await search(order);
        if (latest && latest.returnId !== lapsed?.returnId) return { record: latest, isNew: false };
        if ((await bucket.swap(free, record, undefined)) === undefined) continue;
        await publishSoon({ key: free, record });
        return { record, isNew: true };
      }
      throw new Error(`The return of order ${orderId} is stored but cannot be read.`);
    },
    async decide(key, caller, decide) {
      const record = await change(key, async (stored) => {
        const made = await decide(stored);
        if (!made) return undefined;
        const { decisions = [], outbox = [] } = stored;
        const event = eventOf(stored, made.decision.status, made.refund, caller);
        return { ...stored, decisions: [...decisions, made.decision], outbox: [...outbox, event] };
      });
      if (record) await publishSoon({ key, record });
      return record;
    },
    async list() {
      const records = (await bucket.getMany(await bucket.keys([]))).flatMap((value) => recordOf(value) ?? []);
      return records.sort((a, b) => a.requestedAt.localeCompare(b.requestedAt));
    },
    async touch(orderIds) {
      await inBatches(orderIds, async (id) => {
        const order = { id, example: false };
        for (const place of (await placesOf(order)).keys()) await change(keyOf(order, place + 1), (same) => same);
      });
    },
    follow,
    publishEvents: follow("events", (batch) => Promise.all(batch.map(publish))),
    async erase({ returnId, orderId: id, example }) {
      const places = await placesOf({ id, example });
      const place = places.findIndex((each) => each?.returnId === returnId) + 1;
      if (place === 0) return;
      const key = keyOf({ id, example }, place);
      await (place < places.length ? bucket.put(key, { erased: true }) : bucket.erase(key));
    },
  };
}

/** The event is in the outbox, and the sweep logs why it cannot be published. */
function leftForSweep(): void {}
