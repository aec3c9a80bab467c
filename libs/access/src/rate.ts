import type { ServiceContext } from "@toolbus/bus";
import { within } from "@toolbus/runtime";
import { z } from "zod";
import { overRate, type Refusal, UNAVAILABLE } from "./refusals.ts";

const WINDOW_MS = 60_000;
const WAIT_MS = 5000;
/**
 * @limit The `--rate` below which counting is exact. From it on, a busy replica counts up to 0.5% of the rate a second
 * ahead, so that requests need not each wait for NATS.
 */
const MIN_RATE_FOR_CREDIT = 6000;
/** What is counted ahead is at most this part of the rate, and lapses after this long. */
const CREDIT = { share: 1 / 200, lastsMs: 1000 };

/** One slot for each second with requests, oldest first. `at` is the time of its last request. */
const usageSchema = z.array(z.object({ at: z.number(), count: z.number() }));

type Usage = z.infer<typeof usageSchema>;

interface Claim {
  count: number;
  settle(refusal: Refusal | undefined): void;
}

interface Credit {
  left: number;
  /** The requests since the credit was last renewed, which set the size of the next. */
  demand: number;
  until: number;
}

/** A sliding window: the usage with `count` more requests, or how long until they would all fit. */
export function take(usage: Usage, perMinute: number, count: number, now: number): Usage | { waitMs: number } {
  const recent = usage.filter(({ at }) => at > now - WINDOW_MS);
  let excess = recent.reduce((sum, slot) => sum + slot.count, count) - perMinute;
  if (excess > 0) {
    const freeing = recent.find((slot) => (excess -= slot.count) <= 0);
    return { waitMs: Math.min(WINDOW_MS, (freeing?.at ?? now) + WINDOW_MS - now) };
  }
  const last = recent.at(-1);
  if (!last || Math.floor(now / 1000) > Math.floor(last.at / 1000)) return [...recent, { at: now, count }];
  return recent.with(-1, { at: Math.max(last.at, now), count: last.count + count });
}

export type Spend = (keyId: string, perMinute: number, count: number) => Promise<Refusal | undefined> | undefined;

/**
 * Counts in NATS, for all replicas. Requests that arrive during one write share the next.
 * @stored rates 1 Each key's recent requests. Kept for 2 minutes.
 */
export async function openRates({ bus, telemetry }: ServiceContext): Promise<Spend> {
  const bucket = await bus.bucket({ name: "rates", version: 1, schema: usageSchema, ttlMs: 2 * WINDOW_MS });
  const now = await bus.clock();
  const waiting = new Map<string, Claim[]>();
  const credits = new Map<string, Credit>();

  async function decide(keyId: string, perMinute: number, claims: Claim[]): Promise<(Refusal | undefined)[]> {
    const giveUpAt = performance.now() + WAIT_MS;
    const last = credits.get(keyId);
    const demand = last && last.until > performance.now() ? last.demand : 0;
    const wanted = perMinute < MIN_RATE_FOR_CREDIT ? 0 : Math.min(2 * demand, Math.floor(perMinute * CREDIT.share));
    let verdicts: (Refusal | undefined)[] = [];
    let left = 0;
    await bucket.update(keyId, (usage = []) => {
      verdicts = claims.map(({ count }) => {
        if (performance.now() > giveUpAt) return UNAVAILABLE;
        const outcome = take(usage, perMinute, count, now());
        if ("waitMs" in outcome) return overRate(perMinute, count, outcome.waitMs);
        usage = outcome;
        return undefined;
      });
      left = 0;
      if (verdicts.every(Boolean)) return undefined;
      // None near the limit, where what one replica left unused would be missed by another.
      const ahead = take(usage, perMinute * 0.9, wanted, now());
      left = "waitMs" in ahead ? 0 : wanted;
      return "waitMs" in ahead ? usage : ahead;
    });
    credits.set(keyId, { left, demand: claims.length, until: performance.now() + CREDIT.lastsMs });
    return verdicts;
  }

  function useCredit(keyId: string, count: number): boolean {
    const credit = credits.get(keyId);
    if (!credit || credit.left < count || credit.until < performance.now()) return false;
    credit.left -= count;
    credit.demand += count;
    return true;
  }

  async function drain(keyId: string, perMinute: number, line: Claim[]): Promise<void> {
    waiting.set(keyId, line);
    while (line.length > 0) {
      const claims = line.splice(0);
      const unavailable = claims.map(() => UNAVAILABLE);
      const verdicts = await within(WAIT_MS, decide(keyId, perMinute, claims), unavailable).catch((error: unknown) => {
        telemetry.log.warn({ err: error }, "A key's requests cannot be counted.");
        return unavailable;
      });
      for (const [index, claim] of claims.entries()) claim.settle(verdicts[index]);
      while (line[0] && useCredit(keyId, line[0].count)) line.shift()?.settle(undefined);
    }
    waiting.delete(keyId);
  }

  return (keyId, perMinute, count) => {
    if (useCredit(keyId, count)) return undefined;
    return new Promise((settle) => {
      const line = waiting.get(keyId);
      if (line) line.push({ count, settle });
      else void drain(keyId, perMinute, [{ count, settle }]);
    });
  };
}
