import { setTimeout as sleep } from "node:timers/promises";
import { type Bus, ToolError } from "@toolbus/bus";
import { z } from "zod";
import type { QueuedWait, Wait } from "./wait.ts";

const POLL_MS = 50;
const RENEW_MS = 1000;
/** A leader that has not renewed its claim for this long has died. */
const ABANDONED_MS = 3500;

const claimSchema = z.object({
  /** The fetch has ended. This name and the bucket's are in the stored format. */
  landed: z.boolean(),
  /** When the leader's turn comes, if the budget held it back. */
  turnAt: z.number().optional(),
  /** For the replicas that waited on this very fetch. Whoever comes later fetches again. */
  failure: z.object({ code: z.string(), message: z.string(), details: z.record(z.string(), z.unknown()) }).optional(),
});

export interface SharedFetch<T> {
  /** The result of a fetch that another replica made. */
  find(): Promise<T | undefined>;
  /** Does the work, and leaves its result where `find` looks. */
  fetch(wait: Wait, onQueued: QueuedWait["onQueued"]): Promise<T>;
}

/** Runs a fetch, unless the same one is under way anywhere in the fleet: then it shares that one's outcome. */
export type Coalesce = <T>(key: string, shared: SharedFetch<T>, wait: QueuedWait) => Promise<T>;

interface Group {
  waits: Set<QueuedWait>;
  controller: AbortController;
  outcome: Promise<unknown>;
  turnAt?: number;
}

/** @stored flights 1 Which replica is fetching what, so that identical requests become one. Kept for a minute. */
export async function openCoalescing(bus: Bus): Promise<Coalesce> {
  const claims = await bus.bucket({ name: "flights", version: 1, schema: claimSchema, ttlMs: 60_000 });
  const groups = new Map<string, Group>();

  async function lead<T>(key: string, shared: SharedFetch<T>, wait: QueuedWait): Promise<T> {
    let turnAt: number | undefined;
    const renew = (): void => void claims.put(key, { landed: false, turnAt }).catch(() => undefined);
    const renewal = setInterval(renew, RENEW_MS);
    function onQueued(at: number): void {
      turnAt = at;
      renew();
      wait.onQueued(at);
    }
    let failure: z.infer<typeof claimSchema>["failure"];
    try {
      return (await shared.find()) ?? (await shared.fetch(wait, onQueued));
    } catch (error) {
      // Giving up, or running out of time for the budget, is this leader's own affair. The next may have more.
      if (error instanceof ToolError && !wait.signal.aborted && error.code !== "upstream_rate_limited") {
        failure = { code: error.code, message: error.message, details: error.details };
      }
      throw error;
    } finally {
      clearInterval(renewal);
      await claims.put(key, { landed: true, failure }).catch(() => undefined);
    }
  }

  async function acrossReplicas<T>(key: string, shared: SharedFetch<T>, wait: QueuedWait): Promise<T> {
    let followed: { revision: number; since: number } | undefined;
    for (;;) {
      const claim = await claims.get(key);
      const failure = followed && claim?.value.failure;
      if (failure) throw new ToolError(failure.code, failure.message, { details: failure.details });
      if (claim && !claim.value.landed) {
        if (followed?.revision !== claim.revision) followed = { revision: claim.revision, since: Date.now() };
        if (Date.now() - followed.since < ABANDONED_MS) {
          if (claim.value.turnAt) wait.onQueued(claim.value.turnAt);
          await sleep(POLL_MS, undefined, { signal: wait.signal });
          continue;
        }
      }
      const found = followed && (await shared.find());
      if (found) return found;
      if (await claims.swap(key, { landed: false }, claim?.revision)) return lead(key, shared, wait);
    }
  }

  /** Callers in one process share one place in the fetch, which lasts until the latest of their deadlines. */
  function gather<T>(key: string, shared: SharedFetch<T>): Group {
    const waits = new Set<QueuedWait>();
    const controller = new AbortController();
    const outcome = acrossReplicas(key, shared, {
      signal: controller.signal,
      get deadline() {
        return Math.max(...[...waits].map(({ deadline }) => deadline));
      },
      get reserve() {
        const least = Math.min(...[...waits].map(({ reserve = -1 }) => reserve));
        return least < 0 ? undefined : least;
      },
      onQueued(turnAt) {
        group.turnAt = turnAt;
        for (const wait of waits) wait.onQueued(turnAt);
      },
    });
    const group: Group = { waits, controller, outcome };
    groups.set(key, group);
    return group;
  }

  return async <T>(key: string, shared: SharedFetch<T>, wait: QueuedWait): Promise<T> => {
    wait.signal.throwIfAborted();
    const group = groups.get(key) ?? gather(key, shared);
    group.waits.add(wait);
    let leave = (): void => undefined;
    const left = new Promise<never>((_resolve, reject) => (leave = () => reject(wait.signal.reason)));
    wait.signal.addEventListener("abort", leave);
    try {
      if (group.turnAt) wait.onQueued(group.turnAt);
      // One key always names one kind of result.
      return structuredClone(await Promise.race([group.outcome, left])) as T;
    } finally {
      wait.signal.removeEventListener("abort", leave);
      group.waits.delete(wait);
      if (group.waits.size === 0) {
        groups.delete(key);
        group.controller.abort();
      }
    }
  };
}
