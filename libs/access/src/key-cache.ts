import type { ServiceContext } from "@toolbus/bus";
import { within } from "@toolbus/runtime";
import type { Keys, Ring, StoredKey } from "./keys.ts";

/** Under load the copy is renewed this early, in the background, so that no request waits for it. */
const RENEW_AFTER_MS = 400;
/** The bound on how long a revoked key works, even if the notice of the change is lost. */
const TRUST_MS = 900;
/** How long a request waits for the keys before it is refused. Enough for NATS to restart. */
const KEYED_WAIT_MS = 5000;
/** An open service waits only until a read is this old, and then stays open. */
const OPEN_WAIT_MS = 500;

export interface KeyIndex {
  signingSecret: string;
  byHash: Map<string, StoredKey>;
  byId: Map<string, StoredKey>;
}

/** `open`: no key was ever created. `unknown`: keys are required, but cannot be read. */
export type KeyState = KeyIndex | "open" | "unknown";

function indexOf({ signingSecret, keys }: Ring): KeyIndex {
  return {
    signingSecret,
    byHash: new Map(keys.map((key) => [key.hash, key])),
    byId: new Map(keys.map((key) => [key.id, key])),
  };
}

/** Returns a reader of this process's copy of the keys. It answers at once while the copy is fresh, and never rejects. */
export async function cacheKeys(
  { telemetry }: ServiceContext,
  keys: Keys,
): Promise<() => KeyState | Promise<KeyState>> {
  let index: KeyIndex | undefined;
  /** When the last good read began. */
  let readAt = -Infinity;
  let changedAt = -Infinity;
  let renewal: { startedAt: number; succeeded: Promise<boolean> } | undefined;
  let failing = false;

  async function read(): Promise<void> {
    const startedAt = performance.now();
    const ring = await keys.read();
    // A NATS that has lost its data must not open a service that was closed.
    index = ring ? indexOf(ring) : index && indexOf({ signingSecret: index.signingSecret, keys: [] });
    readAt = startedAt;
  }

  async function tryRead(): Promise<boolean> {
    try {
      await read();
      failing = false;
    } catch (error) {
      if (!failing) telemetry.log.warn({ err: error }, "The keys cannot be read.");
      failing = true;
    }
    renewal = undefined;
    return !failing;
  }

  const renew = (): NonNullable<typeof renewal> => (renewal ??= { startedAt: performance.now(), succeeded: tryRead() });
  const isFresh = (at: number): boolean => readAt > changedAt && at - readAt < TRUST_MS;

  async function awaitFresh(askedAt: number): Promise<KeyState> {
    while (!isFresh(askedAt)) {
      const { startedAt, succeeded } = renew();
      const keyed = index !== undefined || changedAt > -Infinity;
      const leftMs = (keyed ? askedAt + KEYED_WAIT_MS : startedAt + OPEN_WAIT_MS) - performance.now();
      if (leftMs <= 0 || !(await within(leftMs, succeeded, false))) return keyed ? "unknown" : "open";
    }
    return index ?? "open";
  }

  await keys.upgrade().catch((error: unknown) => telemetry.log.warn({ err: error }, "The keys were not upgraded."));
  keys.onChange(() => (changedAt = performance.now()));
  await read();

  return () => {
    const now = performance.now();
    if (now - readAt > RENEW_AFTER_MS) renew();
    return isFresh(now) ? (index ?? "open") : awaitFresh(now);
  };
}
