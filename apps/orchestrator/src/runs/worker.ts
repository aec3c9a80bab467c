import { randomUUID } from "node:crypto";
import { type Bus, type Delivery, StorageFullError } from "@toolbus/bus";
import { type MemoryBudget, type Reservation, within } from "@toolbus/runtime";
import { RunError } from "../errors.ts";
import { LeaseLostError } from "../graph/log.ts";
import { createRecorder } from "../graph/recorder.ts";
import type { Commit } from "./approvals.ts";
import { createInvoker, type InvocationOptions } from "./invocation.ts";
import {
  CANCELLED,
  HANDED_OVER,
  hasEnded,
  isActive,
  principalOf,
  recordFailure,
  restsAt,
  type Run,
  runOf,
} from "./run.ts";
import { type Loaded, type RunJob, TOPICS } from "./store.ts";
import { storeSummary } from "./summaries.ts";

/** @limit Runs at once on one orchestrator, as memory allows. The rest are queued, and callers take turns. */
const MAX_RUNS_AT_ONCE = 256;
/** A holder that NATS has taken a job from, and that does not answer within this either, is frozen. */
const PROBE_TIMEOUT_MS = 2000;
/** At shutdown, runs get this long to finish before another replica takes them. */
const HAND_OVER_AFTER_MS = 10_000;
/** How long a collector that is down may hold up a run that pauses or moves. */
const SPAN_FLUSH_MS = 500;

class HandOverError extends RunError {
  constructor() {
    super(HANDED_OVER, "The replica is stopping.");
  }
}

export interface RunWorker {
  unready(): string | undefined;
  close(): Promise<void>;
  /** After `close`: whether another replica is there to take the runs. */
  hasSuccessor(): Promise<boolean>;
}

/** Takes runs from the queue, and holds each until it rests. */
export async function startRunWorker(
  options: InvocationOptions & { bus: Bus; budget: MemoryBudget },
): Promise<RunWorker> {
  const { store, bus, telemetry, budget, meter, auth } = options;
  const invoke = createInvoker(options);
  const held = new Set<AbortController>();
  const cancelled = (): RunError => new RunError(CANCELLED.code, CANCELLED.message);

  const warn = (error: unknown): void => telemetry.log.warn({ err: error }, "The index of runs was not updated.");

  function failureOf(error: unknown, runId: string): { code: string; message: string } {
    if (!(error instanceof RunError)) {
      telemetry.log.error({ runId, err: error }, "A run failed.");
      return { code: "internal", message: `The orchestrator failed. Its log has the details under run ${runId}.` };
    }
    if (error.code !== CANCELLED.code) telemetry.log.warn({ runId, code: error.code }, error.message);
    return error;
  }

  async function hold(
    { run: found, log }: Loaded,
    holder: string,
    memory: Reservation,
    signal: AbortSignal,
  ): Promise<Delivery> {
    const recorder = createRecorder(log);
    const crashed = found.holder !== undefined;
    // Only one holder ever stores a run's first rest, so that one counts it.
    const isUncounted = !log.records.some(restsAt);
    const queuedMs = crashed || Number.isNaN(found.since) ? undefined : Math.max(0, store.now() - found.since);
    if (queuedMs !== undefined) meter.taken(queuedMs);
    if (found.held.length > 0 || crashed) await store.paused.erase(found.uid);
    recorder.emit({ type: "held", holder });
    const run = runOf(log.records) ?? found;
    // The next invocation's spans hang under these, and nobody would recover them from here on.
    const sendSpans = (): Promise<void> => within(SPAN_FLUSH_MS, telemetry.flush(), undefined);
    let commit: Commit | undefined;
    try {
      const ending = await invoke({ run, log, crashed, queuedMs, recorder, memory, signal });
      if (ending.outcome) await Promise.all([sendSpans(), store.paused.put(run.uid, true).catch(warn)]);
      commit = await store.approvals.beforePause(run, ending);
      recorder.emit(ending);
    } catch (error) {
      // Throws if this was a failure to store, after which nothing can be recorded.
      await log.flush();
      if (error instanceof HandOverError && !bus.transient)
        await sendSpans().then(() => recorder.emit({ type: "held" }));
      else recordFailure(log, failureOf(error instanceof HandOverError ? cancelled() : error, run.id), recorder);
    }
    await log.flush();
    if (isUncounted) auth.usage.count(principalOf(run)?.caller, run.assistant, { runs: 1 });
    const rested = runOf(log.records) ?? run;
    if (rested.status === "queued") return "hand_over";
    meter.rested(rested);
    await commit?.({ run: rested, log });
    if (!hasEnded(rested)) return "done";
    if (run.unlisted) {
      store.endSession(run);
      await store.histories.erase(run.uid);
    }
    await storeSummary(store, { run: rested, log }).catch(warn);
    return "done";
  }

  /** NATS may give a job out twice, as after its own restart. */
  async function isHeld({ holder }: Run): Promise<boolean> {
    return (
      holder !== undefined &&
      ["answered", "unknown"].includes(await bus.request(TOPICS.holder(holder), "", PROBE_TIMEOUT_MS))
    );
  }

  async function take({ runId, uid, resumeAfter }: RunJob, memory: Reservation): Promise<Delivery> {
    const loaded = await store.reload({ id: runId, uid });
    if (!loaded || !isActive(loaded.run) || loaded.run.resumeAfter !== resumeAfter) return "done";
    if (await isHeld(loaded.run)) return "later";
    const [holder, controller] = [randomUUID(), new AbortController()];
    const stopListening = bus.listen(TOPICS.holder(holder), (text) => {
      if (text !== "cancel") return undefined;
      controller.abort(cancelled());
      return rested;
    });
    const rested = hold(loaded, holder, memory, controller.signal);
    held.add(controller);
    try {
      return await rested;
    } catch (error) {
      // Its other calls may still be running.
      controller.abort(error);
      // Whoever has the run now may still need its job. On full storage it waits for room.
      if (error instanceof StorageFullError) telemetry.log.warn({ runId }, error.message);
      else if (!(error instanceof LeaseLostError)) throw error;
      return "later";
    } finally {
      held.delete(controller);
      stopListening();
    }
  }

  const stopListening = bus.listen(store.stack ? TOPICS.stack(store.stack) : TOPICS.workers, () => undefined);
  const consumer = await store.jobs.work({ concurrency: MAX_RUNS_AT_ONCE, budget, handle: take });
  return {
    unready: () => consumer.unready(),
    async close() {
      const handOver = (): void => held.forEach((controller) => controller.abort(new HandOverError()));
      const timer = setTimeout(handOver, bus.transient ? 0 : HAND_OVER_AFTER_MS);
      await consumer.close();
      clearTimeout(timer);
      stopListening();
    },
    hasSuccessor: async () => !store.stack && (await bus.request(TOPICS.workers, "", PROBE_TIMEOUT_MS)) === "answered",
  };
}
