import { createHash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { type ServiceContext, ToolError } from "@toolbus/bus";
import { VERSION } from "@toolbus/runtime";
import type { z } from "zod";
import { type Budget, openBudget } from "./budget.ts";
import { type Cache, type Copy, KEEP_MS, openCache } from "./cache.ts";
import { type Coalesce, openCoalescing } from "./coalesce.ts";
import {
  lateTurn,
  outOfTime,
  overBudget,
  type Shortfall,
  shortfallOf,
  tooSlow,
  TransientError,
  unreadable,
} from "./failures.ts";
import { createGetJson, type HttpOptions } from "./http.ts";
import { meterUpstream } from "./metrics.ts";
import type { QueuedWait, Wait } from "./wait.ts";

/**
 * @limit Tries of a request to an outside service. Then a cached copy is served and marked `stale`, if there is one.
 */
const MAX_TRIES = 3;
const FIRST_WAIT_MS = 150;
/** With a stale copy at hand, nobody waits longer than this for a fresh one. */
const FRESH_WAIT_MS = 5000;
/** Left for the caller to word a failure before its own deadline cuts it off. */
const MARGIN_MS = 200;
/** A service that had less time than this is not called slow. */
const FAIR_CHANCE_MS = 3000;

export interface UpstreamRequest<Reply, Value = Reply> {
  url: string;
  query?: Record<string, string | number>;
  schema: z.ZodType<Reply>;
  /** Makes the JSON data that is cached and returned. What it throws is never cached. */
  read?: (reply: Reply) => Value;
  /** Tells apart the ways in which one address is read. */
  readAs?: string;
  /** How long a copy is served without asking again. */
  freshMs: number;
  /** How old a copy may be when it is served during an outage. The default, and the most, is seven days. */
  staleMs?: number;
}

export interface Fetched<Value> {
  value: Value;
  /** When a stale copy was fetched, in ISO 8601. Absent on a fresh one. */
  staleSince?: string;
  /** Present when the copy is stale because of our own budget, and not because of an outage. */
  shortfall?: Shortfall;
}

export interface Upstream {
  /** Throws a `ToolError` that names the service, the cause and the fix, or the signal's reason. */
  get<Reply, Value = Reply>(request: UpstreamRequest<Reply, Value>, wait: Wait): Promise<Fetched<Value>>;
}

/** A client of one outside service that shares its cache, its budget and its requests in flight with every replica. */
export function createUpstream(context: ServiceContext, options: HttpOptions): Upstream {
  const getJson = createGetJson(context, options);
  let opening: Promise<[Cache, Budget, Coalesce]> | undefined;
  const open = (): Promise<[Cache, Budget, Coalesce]> =>
    (opening ??= Promise.all([openCache(context), openBudget(context.bus, options), openCoalescing(context.bus)]).catch(
      (error: unknown) => {
        opening = undefined;
        throw error;
      },
    ));

  const remaining = async (): Promise<number> =>
    options.sample ? options.ratePerMinute : (await open())[1].remaining();
  const noteLookup = meterUpstream(context.telemetry, options, remaining);

  function interpret<Reply, Value>({ schema, read }: UpstreamRequest<Reply, Value>, json: unknown): unknown {
    const reply = schema.safeParse(json);
    if (reply.success) return read ? read(reply.data) : reply.data;
    throw unreadable(options, `has an unexpected form at ${reply.error.issues[0]?.path.join(".") || "its top level"}`);
  }

  async function fetchPolitely(
    url: URL,
    read: (json: unknown) => unknown,
    budget: Budget,
    wait: Wait,
    onQueued: QueuedWait["onQueued"],
  ): Promise<unknown> {
    let failure: TransientError | undefined;
    for (let resends = 0; ; resends++) {
      const askedAt = Date.now();
      // Once the service has failed, that is the cause of whatever the budget does to the next try.
      await budget.take({ ...wait, onQueued: failure ? () => undefined : onQueued }).catch((error: unknown) => {
        throw (shortfallOf(error) && failure) ?? error;
      });
      try {
        return read(await getJson(url, wait.signal, { resends, waitedMs: Date.now() - askedAt }));
      } catch (error) {
        if (!(error instanceof TransientError)) throw error;
        failure = error;
        if (error.waitMs !== undefined) await budget.pause(error.waitMs);
        const waitMs = error.waitMs ?? FIRST_WAIT_MS * 2 ** resends * (0.5 + Math.random());
        if (resends + 1 >= MAX_TRIES || Date.now() + waitMs > wait.deadline) throw error;
        await sleep(waitMs, undefined, { signal: wait.signal });
      }
    }
  }

  /** Blames whatever took most of a request's time: the wait for its turn, or the service. */
  function timeFailure(askedAt: number, turnAt: number, deadline: number): ToolError {
    const leftMs = deadline - turnAt;
    if (leftMs < 0 && turnAt > askedAt) return overBudget(options, turnAt - Date.now());
    if (turnAt > askedAt && turnAt - askedAt > leftMs) return lateTurn(options, leftMs);
    return leftMs < FAIR_CHANCE_MS ? outOfTime(options, leftMs) : tooSlow(options, leftMs);
  }

  async function getShared<Reply, Value>(
    url: URL,
    request: UpstreamRequest<Reply, Value>,
    wait: Wait,
  ): Promise<Fetched<unknown>> {
    const [cache, budget, coalesce] = await open();
    // What `read` makes may differ between releases, and replicas of two can run side by side.
    const key = createHash("sha256").update(`${VERSION} ${request.readAs} ${url.href}`).digest("base64url");
    const ifYounger = (copy: Copy | undefined, ageMs: number): Copy | undefined =>
      copy && Date.now() - copy.fetchedAt < ageMs ? copy : undefined;
    const cached = await cache.get(key);
    const fresh = ifYounger(cached, request.freshMs);
    noteLookup(fresh ? "hit" : cached ? "stale" : "miss");
    if (fresh) return { value: fresh.value };

    const stale = ifYounger(cached, request.staleMs ?? KEEP_MS);
    const askedAt = Date.now();
    const deadline = Math.min(wait.deadline - MARGIN_MS, askedAt + (stale ? FRESH_WAIT_MS : KEEP_MS));
    const timeout = new AbortController();
    const timer = setTimeout(() => timeout.abort(), Math.max(0, deadline - askedAt));
    let turnAt = askedAt;
    function onQueued(at: number): void {
      turnAt = Math.max(askedAt, at);
      // A caller with a later deadline took that turn.
      if (turnAt > deadline) timeout.abort();
    }
    try {
      return await coalesce(
        key,
        {
          async find() {
            const copy = await cache.get(key);
            return copy && copy.fetchedAt !== cached?.fetchedAt ? { value: copy.value } : undefined;
          },
          async fetch(shared, announce) {
            const value = await fetchPolitely(url, (json) => interpret(request, json), budget, shared, announce);
            await cache.put(key, value);
            return { value };
          },
        },
        { signal: AbortSignal.any([wait.signal, timeout.signal]), deadline, reserve: wait.reserve, onQueued },
      );
    } catch (thrown) {
      wait.signal.throwIfAborted();
      const error = timeout.signal.aborted ? timeFailure(askedAt, turnAt, deadline) : thrown;
      // A refused key is the operator's to mend, and a stale copy would hide it.
      const outage = error instanceof ToolError && /^upstream_(?!bad_key)/.test(error.code);
      if (!stale || !outage) throw error;
      return { value: stale.value, staleSince: new Date(stale.fetchedAt).toISOString(), shortfall: shortfallOf(error) };
    } finally {
      clearTimeout(timer);
    }
  }

  return {
    async get<Reply, Value>(request: UpstreamRequest<Reply, Value>, wait: Wait) {
      const url = new URL(request.url);
      for (const [name, value] of Object.entries(request.query ?? {})) url.searchParams.set(name, String(value));
      const fetched = options.sample
        ? { value: interpret(request, await getJson(url, wait.signal)) }
        : await getShared(url, request, wait);
      // The value came from this request's own `read`, here or on another replica.
      return fetched as Fetched<Value>;
    },
  };
}
