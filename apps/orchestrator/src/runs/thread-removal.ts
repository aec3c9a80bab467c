import { setTimeout as sleep } from "node:timers/promises";
import { inBatches, type ServiceContext, StorageFullError } from "@toolbus/bus";
import type { OrchestratorSettings } from "../settings.ts";
import { isActive } from "./run.ts";
import { isInThread, type Store, type Thread, TOPICS } from "./store.ts";
import { removeFromIndex } from "./summaries.ts";

const SWEEP_MS = { least: 500, most: 60_000 };

/** Erases a thread's runs and images, and its state in stateful servers. It writes nothing, and can be done again. */
export async function eraseThread(store: Store, key: string[], { runIds }: Pick<Thread, "runIds">): Promise<void> {
  await store.images.erase(key);
  let hasSession = true;
  await inBatches(runIds, async (id) => {
    const { value: entry } = await store.logs.read(id)[Symbol.asyncIterator]().next();
    const first = entry?.value[0];
    if (first?.type !== "asked" || !isInThread(first.header, key)) return;
    if (hasSession) store.endSession(first.header);
    hasSession = false;
    if (first.header.unlisted) await store.histories.erase(first.header.uid);
    await removeFromIndex(store, first.header);
    // Only a thread's last run can be paused.
    if (id === runIds.at(-1))
      await Promise.all([store.paused.erase(first.header.uid), store.approvals.forget(first.header)]);
    await store.logs.erase(id);
  });
}

/**
 * Deletes a thread whole: it is marked first, so that nobody sees or continues a part of it. Full storage takes no mark,
 * but no new run either. Returns false, having done nothing, if the thread has been used since `revision`.
 */
export async function removeThread(store: Store, key: string[], thread: Thread, revision: number): Promise<boolean> {
  const marked = await store.threads
    .swap(key, { ...thread, title: "", deleted: true }, revision)
    .catch((error: unknown) => (error instanceof StorageFullError ? revision : Promise.reject(error)));
  if (marked === undefined) return false;
  await eraseThread(store, key, thread);
  await store.threads.erase(key, marked);
  return true;
}

/** Removes the threads that have not been used for `TOOLBUS_THREAD_TTL`, now and then, until `signal` aborts. */
export async function expireThreads(
  { bus, settings, telemetry }: ServiceContext<OrchestratorSettings>,
  store: Store,
  signal: AbortSignal,
): Promise<void> {
  const ttlMs = settings.TOOLBUS_THREAD_TTL;

  async function isAtWork(thread: Thread): Promise<boolean> {
    const run = (await store.lastRunOf(thread))?.run;
    if (!run || !isActive(run)) return false;
    return (
      (await bus.request(run.holder ? TOPICS.holder(run.holder) : TOPICS.followers(run.uid), "", SWEEP_MS.least)) !==
      "absent"
    );
  }

  async function sweep(): Promise<void> {
    for await (const { key, value: thread, revision } of store.threads.oldestFirst([])) {
      // A command may have been run without its stack's settings, so it never shortens a lifetime.
      const lifetimeMs = bus.transient ? Math.max(ttlMs, thread.ttlMs) : ttlMs;
      if (signal.aborted || (!thread.deleted && store.now() - thread.usedAt < lifetimeMs)) return;
      if (thread.deleted || !(await isAtWork(thread))) await removeThread(store, key, thread, revision);
    }
  }

  while (!signal.aborted) {
    await sweep().catch(
      (error: unknown) => signal.aborted || telemetry.log.warn({ err: error }, "Old threads were not removed."),
    );
    const waitMs = Math.min(SWEEP_MS.most, Math.max(SWEEP_MS.least, ttlMs / 10));
    await sleep(waitMs, undefined, { signal }).catch(() => undefined);
  }
}
