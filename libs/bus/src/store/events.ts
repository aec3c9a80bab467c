import { setTimeout as sleep } from "node:timers/promises";
import { digestOf, within } from "@toolbus/runtime";
import { headers, nanos } from "nats";
import { type CloudEvent, createEvent, type EventDraft, eventSchema, personKey } from "../event.ts";
import { readMessage } from "../protocol.ts";
import { errorFor } from "./api.ts";
import type { Entry } from "./bucket.ts";
import { writeAfter } from "./conditional-write.ts";
import { forwardsInBatches } from "./scan.ts";
import { type Storage, withRetries } from "./storage.ts";

// An event is stored as a bare CloudEvent, for any NATS client to read. So its format's version is in its subject,
// PREFIX.USER.CUSTOMER.ONCE, with the digests by which it is erased and kept from being stored twice.

const STREAM = "toolbus-events";
const PREFIX = "toolbus.events.v1";
const NONE = "-";
/** Longer than a write is retried. NATS holds each id in memory for as long. */
const DUPLICATE_WINDOW_MS = 30_000;
const POLL_MS = 200;
/**
 * @limit How long a write or a revocation waits for its event to be stored. Then it goes on. An event that NATS does
 * not take within 20 seconds, or has no room for, is logged as an error.
 */
const RECORD_WAIT_MS = 2000;

export type Person = { user: string } | { customer: string };

/** The audit log, and the source of triggers. A revision is an event's place in it. */
export interface EventStream {
  /** An event of this service, in the active trace, to publish now or to keep in an outbox. */
  create(draft: EventDraft): CloudEvent;
  /** Resolves once it is stored. With `once`, nothing is stored if the stream has this event already, however old. */
  publish(event: CloudEvent, options?: { once?: boolean }): Promise<void>;
  /** For work that must go on whether or not NATS has room. It waits briefly, never rejects, and logs what is not stored. */
  record(draft: EventDraft): Promise<void>;
  /** The events that are there now, oldest first: those after a revision, and of one person. */
  read(which?: { after?: number; of?: Person }): AsyncIterable<Entry<CloudEvent>>;
  /** The events after a revision, and then each new one, until `signal` aborts. It throws when NATS stays away. */
  follow(after: number, signal: AbortSignal): AsyncIterable<Entry<CloudEvent>>;
  lastRevision(): Promise<number>;
  /** Gives how many there were. What a member of staff did is not theirs to have erased. */
  erase(person: Person): Promise<number>;
  /** Drops each event this long after it was stored. Until someone says, they are kept for good. */
  keepFor(ttlMs: number): Promise<void>;
  /** Waits briefly for what `record` has not stored yet. */
  settle(): Promise<void>;
}

const keyOf = (id: string | undefined): string => (id === undefined ? NONE : personKey(id));

function subjectOf({ user, customer, staff, source, id }: CloudEvent, once: boolean): string {
  const own = once ? digestOf(JSON.stringify([source, id])) : NONE;
  return `${PREFIX}.${keyOf(staff ? undefined : user)}.${keyOf(customer)}.${own}`;
}

function filterOf(person: Person | undefined): string {
  if (!person) return `${PREFIX}.>`;
  return "user" in person ? `${PREFIX}.${keyOf(person.user)}.*.*` : `${PREFIX}.*.${keyOf(person.customer)}.*`;
}

/**
 * The stream is made at its first use, so a connection that needs none works without JetStream.
 * @stored events 1 The audit log: bare CloudEvents at `toolbus.events.v1.USER.CUSTOMER.ONCE`, where any worker may
 * publish. `USER` and `CUSTOMER` are the first 32 hexadecimal digits of the id's SHA-256, lower-cased first if it has
 * an `@`. They serve erasure, and `ONCE` keeps an id from repeating. Each is `-` where there is none. Kept for
 * `TOOLBUS_EVENT_TTL`.
 */
export function openEvents(storage: Storage, sample: boolean): EventStream {
  const { log, service } = storage.connection.telemetry;
  const config = { name: STREAM, subjects: ["toolbus.events.>"], duplicate_window: nanos(DUPLICATE_WINDOW_MS) };
  const create = (draft: EventDraft): CloudEvent => ({ ...createEvent(service, draft), ...(sample && { sample }) });
  const recording = new Set<Promise<void>>();
  let lastSkipped = 0;
  let opening: Promise<void> | undefined;
  const open = (): Promise<void> =>
    (opening ??= storage.openStream(config, 0).catch((error: unknown) => {
      opening = undefined;
      throw error;
    }));

  async function publish(event: CloudEvent, { once = false } = {}): Promise<void> {
    await open();
    const [subject, text] = [subjectOf(event, once), JSON.stringify(event)];
    await (once ? writeAfter(storage, { stream: STREAM, subject }, text, 0) : append(subject, text, event.id));
  }

  async function append(subject: string, text: string, id: string): Promise<void> {
    const identified = headers();
    identified.set("Nats-Msg-Id", id);
    await withRetries(async () => {
      const { error } = await storage.request(subject, text, identified);
      if (error) throw errorFor(error);
    });
  }

  async function* read({ after = 0, of }: { after?: number; of?: Person } = {}): AsyncGenerator<Entry<CloudEvent>> {
    await open();
    for await (const { seq, text } of forwardsInBatches(storage, { stream: STREAM, subject: filterOf(of) }, after)) {
      const event = readMessage({ string: () => text }, eventSchema);
      if (event) yield { value: event, revision: seq };
      else if (seq > lastSkipped) {
        lastSkipped = seq;
        log.warn({ seq }, "A message in the event stream is no event, and is skipped.");
      }
    }
  }

  async function lastRevision(): Promise<number> {
    await open();
    const { streams } = await storage.manager();
    return (await withRetries(() => streams.info(STREAM))).state.last_seq;
  }

  return {
    create,
    publish,
    record(draft) {
      const event = create(draft);
      const stored = publish(event, { once: draft.id !== undefined })
        .catch((error: unknown) => log.error({ err: error, event }, "An event was not stored."))
        .finally(() => recording.delete(stored));
      recording.add(stored);
      return within(RECORD_WAIT_MS, stored, undefined);
    },
    read,
    async *follow(after, signal) {
      while (!signal.aborted) {
        for await (const entry of read({ after })) {
          if (signal.aborted) return;
          after = entry.revision;
          yield entry;
        }
        await sleep(POLL_MS, undefined, { signal }).catch(() => undefined);
      }
    },
    lastRevision,
    async erase(person) {
      await open();
      const { streams } = await storage.manager();
      return (await withRetries(() => streams.purge(STREAM, { filter: filterOf(person) }))).purged;
    },
    async keepFor(ttlMs) {
      await open();
      await storage.openStream({ ...config, duplicate_window: nanos(Math.min(ttlMs, DUPLICATE_WINDOW_MS)) }, ttlMs);
    },
    async settle() {
      await within(RECORD_WAIT_MS, Promise.all(recording), []);
    },
  };
}
