import { randomUUID } from "node:crypto";
import type { Bucket, Clock, ServiceContext } from "@toolbus/bus";
import { DAY_MS, within } from "@toolbus/runtime";
import { z } from "zod";
import { type Keys, openKeys } from "./keys.ts";
import type { Refusal } from "./refusals.ts";

const CHARGE_WAIT_MS = 2000;

/**
 * Each process's own total, so that a write which is repeated adds nothing, and the next makes up for one that failed.
 * @stored token-budgets 1 Each process's total of tokens for a key with a budget, under `DAY.KEY_ID`. Kept for 2 days.
 */
const sharesSchema = z.record(z.string(), z.number());

type Shares = z.infer<typeof sharesSchema>;

/** The keys' daily budgets of tokens, across replicas. A key without one costs no request to NATS after its first. */
export interface Budgets {
  /** Why a key may use no more today, or nothing when it may. Rejects when NATS stays away. */
  check(keyId: string | undefined): Promise<Refusal | undefined>;
  /** Resolves once the other replicas can see it, or after two seconds. It never rejects. */
  charge(keyId: string | undefined, tokens: number): Promise<void>;
}

/**
 * @error budget_exhausted 429: the key's daily tokens are used up until 00:00 UTC. A run in progress fails with it
 * before it next calls the model. Tool calls and approvals go on.
 */
function exhausted(limit: number, now: number): Refusal {
  return {
    status: 429,
    code: "budget_exhausted",
    message: `This key has used its budget of ${limit} tokens for today. It starts again at 00:00 UTC.`,
    // OpenAI's clients would otherwise try again at once.
    headers: { "retry-after": String(Math.ceil((DAY_MS - (now % DAY_MS)) / 1000)), "x-should-retry": "false" },
  };
}

export function openBudgets({ bus, telemetry }: ServiceContext, now: Clock): Budgets {
  const writer = randomUUID();
  let keys: Keys | undefined;
  let bucket: Bucket<Shares> | undefined;
  /** By key id. A key's budget never changes. */
  const limits = new Map<string, number | undefined>();
  const own = new Map<string, { day: string; tokens: number; stored: Promise<unknown> }>();

  const today = (): string => new Date(now()).toISOString().slice(0, 10);
  const open = async (): Promise<Bucket<Shares>> =>
    (bucket ??= await bus.bucket({ name: "token-budgets", version: 1, schema: sharesSchema, ttlMs: 2 * DAY_MS }));

  async function limitOf(keyId: string): Promise<number | undefined> {
    if (!limits.has(keyId)) {
      const ring = await (keys ??= await openKeys(bus)).read();
      limits.set(keyId, ring?.keys.find(({ id }) => id === keyId)?.dailyTokens);
    }
    return limits.get(keyId);
  }

  async function store(keyId: string, share: { day: string; tokens: number }): Promise<void> {
    if ((await limitOf(keyId)) === undefined) return;
    await (await open()).update([share.day, keyId], (shares) =>
      shares?.[writer] === share.tokens ? undefined : { ...shares, [writer]: share.tokens },
    );
  }

  return {
    async check(keyId) {
      const limit = keyId === undefined ? undefined : await limitOf(keyId);
      if (keyId === undefined || limit === undefined) return undefined;
      const day = today();
      const stored = (await (await open()).get([day, keyId]))?.value;
      const share = own.get(keyId);
      const shares = share?.day === day ? { ...stored, [writer]: share.tokens } : { ...stored };
      const used = Object.values(shares).reduce((sum, tokens) => sum + tokens, 0);
      return used < limit ? undefined : exhausted(limit, now());
    },
    async charge(keyId, tokens) {
      if (keyId === undefined) return;
      const [day, known] = [today(), own.get(keyId)];
      const share = known?.day === day ? known : { day, tokens: 0, stored: Promise.resolve() };
      own.set(keyId, share);
      share.tokens += tokens;
      // In turn, so that a key's many runs do not race each other for one value.
      share.stored = share.stored
        .then(() => store(keyId, share))
        .catch((error: unknown) =>
          telemetry.log.warn({ err: error }, "Other replicas do not see a key's latest tokens."),
        );
      await within(CHARGE_WAIT_MS, share.stored, undefined);
    },
  };
}
