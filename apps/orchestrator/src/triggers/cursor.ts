// A trigger's cursor says how far it has come, and which replica works on it. It changes only by compare-and-set, and
// only after the work, which is safe to do again. So a replica may die at any point, and one that thaws moves nothing.
import { randomUUID } from "node:crypto";
import type { Bucket, Bus, Clock } from "@toolbus/bus";
import { z } from "zod";

/** A holder that does not answer within this is frozen. */
const PROBE_TIMEOUT_MS = 3000;

const cursorSchema = z.object({
  /** Random, so that nobody can foresee a run's id and take it first. */
  salt: z.string(),
  holder: z.string().optional(),
  /** The revision of the last event that it has passed. */
  after: z.int(),
  /** That event's time, or the last tick's. */
  time: z.number(),
  /** The runs that it has started in the current minute, and whether it has said that more wait. */
  window: z.object({ since: z.number(), runs: z.int(), isReported: z.boolean().optional() }).optional(),
  /** The cron line and the zone that `time` is a tick of. */
  schedule: z.string().optional(),
  /** That tick is to have a run, which may not be whole yet. */
  isDue: z.boolean().optional(),
  lastRun: z.string().optional(),
  /** Since when a webhook's receiver has taken nothing. */
  downSince: z.number().optional(),
  /** Of the event at `revision`, which it has not taken. */
  retry: z.object({ revision: z.int(), since: z.number(), tries: z.int(), at: z.number() }).optional(),
});

export type CursorState = z.infer<typeof cursorSchema>;

/** Another replica has the trigger now. */
export class CursorLostError extends Error {
  override name = "CursorLostError";
}

export interface Cursor {
  readonly state: CursorState;
  /** Throws a `CursorLostError` if another replica has written since this one. */
  save(change: Partial<CursorState>): Promise<void>;
}

/** One replica's claim on one cursor. */
export interface Lease {
  /** The cursor, unless a replica that lives has it. A new one begins at the present. */
  take(): Promise<Cursor | undefined>;
  release(): void;
}

/**
 * @stored trigger-cursors 1 Each trigger's place in the events or its schedule, with its holder, rate and retries. It
 * never expires.
 */
export const openCursors = (bus: Bus): Promise<Bucket<CursorState>> =>
  bus.bucket({ version: 1, name: "trigger-cursors", schema: cursorSchema });

export function createLease(bus: Bus, cursors: Bucket<CursorState>, key: string[], now: Clock): Lease {
  const holder = randomUUID();
  const topicOf = (id: string): string => `trigger-holder.${id}`;
  const isAlive = async (id: string): Promise<boolean> =>
    ["answered", "unknown"].includes(await bus.request(topicOf(id), "", PROBE_TIMEOUT_MS));

  function cursorAt(state: CursorState, revision: number | undefined): Cursor {
    return {
      get state() {
        return state;
      },
      async save(change) {
        const next = { ...state, ...change };
        const written = await cursors.swap(key, next, revision);
        if (written === undefined) throw new CursorLostError();
        [state, revision] = [next, written];
      },
    };
  }

  return {
    release: bus.listen(topicOf(holder), () => undefined),
    async take() {
      const entry = await cursors.get(key);
      const state = entry?.value ?? { salt: randomUUID(), after: await bus.events.lastRevision(), time: now() };
      const cursor = cursorAt(state, entry?.revision);
      if (state.holder === holder) return cursor;
      if (state.holder && (await isAlive(state.holder))) return undefined;
      await cursor.save({ holder });
      return cursor;
    },
  };
}
