import { setTimeout as sleep } from "node:timers/promises";
import type { Bus } from "@toolbus/bus";
import { z } from "zod";
import { MAX_PAUSE_MS, overBudget, paused, type Service } from "./failures.ts";
import type { QueuedWait } from "./wait.ts";

/**
 * Lets one question's few requests go without a wait, and stays under the five a second that a wiki may allow.
 * @limit Requests to an outside service that go back to back. The rest are spread evenly, but a budget under 150 a
 * minute is spent at 2.5 a second.
 */
const MAX_BURST = 4;
/** A budget below this rate is small: spread over its minute it would stall a question, so it is spent at this pace. */
const MIN_PACE_PER_MINUTE = 150;
/** A minute as the service counts it: the first request may have had to connect. */
const WINDOW_MS = 62_000;
/** A turn that leaves less than this before the deadline would be wasted. */
const MIN_ANSWER_MS = 1000;

/** All are times by the bus's clock. */
const stateSchema = z.object({
  dueAt: z.number(),
  pausedUntil: z.number(),
  /** The latest turns of a small budget, oldest first. */
  starts: z.array(z.number()).optional(),
});

type State = z.infer<typeof stateSchema>;

const UNUSED: State = { dueAt: 0, pausedUntil: 0 };

/** One service's allowance for the whole fleet. */
export interface Budget {
  /** Waits for a turn to send one request. Throws `upstream_rate_limited` at once if that would come too late. */
  take(wait: QueuedWait): Promise<void>;
  /** Makes every replica leave the service alone. */
  pause(waitMs: number): Promise<void>;
  remaining(): Promise<number>;
}

/**
 * The earliest start for a request, and the state after it. No minute ever holds more than `perMinute` starts. The
 * generic cell rate algorithm sets the pace, with the burst taken out of the rate, and a sliding window caps a small
 * budget.
 */
export function schedule(state: State, perMinute: number, now: number): { startAt: number; state: State } {
  const intervalMs = 60_000 / (Math.max(perMinute, MIN_PACE_PER_MINUTE) - MAX_BURST + 1);
  const isSmall = perMinute < MIN_PACE_PER_MINUTE;
  const earlier = (isSmall && state.starts) || [];
  const refillAt = (earlier.at(-perMinute) ?? -Infinity) + WINDOW_MS;
  const startAt = Math.max(now, state.pausedUntil, refillAt, state.dueAt - (MAX_BURST - 1) * intervalMs);
  const starts = isSmall ? [...earlier, startAt].toSorted((a, b) => a - b).slice(-perMinute) : undefined;
  return { startAt, state: { ...state, dueAt: Math.max(state.dueAt, startAt) + intervalMs, starts } };
}

/** How long a small budget needs to refill, when one more request would take from the reserve. */
function refillMs({ starts = [] }: State, perMinute: number, reserve: number, now: number): number | undefined {
  const spent = starts.filter((start) => start + WINDOW_MS > now);
  const allowed = perMinute - Math.min(reserve, Math.floor(perMinute / 3));
  if (perMinute >= MIN_PACE_PER_MINUTE || spent.length < allowed) return undefined;
  return Math.max(...spent) + WINDOW_MS - now;
}

/** How many requests may still start in the current minute. None during a pause. */
export function remainingOf({ dueAt, pausedUntil, starts = [] }: State, perMinute: number, now: number): number {
  if (pausedUntil > now) return 0;
  // A large budget is spread evenly, so what it has spent is the turns that it has given out ahead of time.
  const spent =
    perMinute < MIN_PACE_PER_MINUTE
      ? starts.filter((start) => start + WINDOW_MS > now).length
      : Math.ceil((Math.max(0, dueAt - now) * perMinute) / 60_000);
  return Math.max(0, perMinute - spent);
}

/** @stored budgets 1 Each outside service's request budget and pause, for all replicas. Kept for 2 hours. */
export async function openBudget(bus: Bus, service: Service): Promise<Budget> {
  const perMinute = service.ratePerMinute;
  const bucket = await bus.bucket({ name: "budgets", version: 1, schema: stateSchema, ttlMs: 2 * MAX_PAUSE_MS });
  const clock = await bus.clock();
  let queue: Promise<unknown> = Promise.resolve();

  /** Changes are queued within a process, so that only replicas ever race for the state. */
  function change(transform: (state: State) => State): Promise<State | undefined> {
    const done = queue.then(() => bucket.update(service.name, (state = UNUSED) => transform(state)));
    queue = done.catch(() => undefined);
    return done;
  }

  async function take(wait: QueuedWait): Promise<void> {
    let startAt = 0;
    const taken = await change((state) => {
      wait.signal.throwIfAborted();
      const now = clock();
      const turn = schedule(state, perMinute, now);
      if (turn.startAt > now + Math.max(0, wait.deadline - Date.now() - MIN_ANSWER_MS)) {
        throw (state.pausedUntil > now ? paused : overBudget)(service, turn.startAt - now);
      }
      const emptyMs = wait.reserve === undefined ? undefined : refillMs(state, perMinute, wait.reserve, now);
      if (emptyMs !== undefined) throw overBudget(service, emptyMs);
      ({ startAt } = turn);
      return turn.state;
    });
    if (startAt <= clock()) return;
    if ((taken?.pausedUntil ?? 0) <= clock()) wait.onQueued(Date.now() + startAt - clock());
    await sleep(Math.ceil(startAt - clock()) + 1, undefined, { signal: wait.signal });
    // Another replica may have been told to pause meanwhile.
    if (((await bucket.get(service.name))?.value.pausedUntil ?? 0) > clock()) await take(wait);
  }

  return {
    take,
    remaining: async () => remainingOf((await bucket.get(service.name))?.value ?? UNUSED, perMinute, clock()),
    async pause(waitMs) {
      const until = clock() + waitMs;
      await change((state) => ({ ...state, pausedUntil: Math.max(state.pausedUntil, until) }));
    },
  };
}
