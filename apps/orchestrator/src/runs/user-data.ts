import { ownersOf } from "@toolbus/access";
import { inBatches, personKey, type ServiceContext, StorageFullError } from "@toolbus/bus";
import { tryFlush } from "../graph/log.ts";
import type { RunHeader } from "../graph/records.ts";
import type { OrchestratorSettings } from "../settings.ts";
import { CANCELLED, hasEnded, recordFailure, viewOf } from "./run.ts";
import {
  CANCEL_WAIT_MS,
  isInThread,
  type Loaded,
  openStore,
  type Store,
  summariesOf,
  type Thread,
  threadsOf,
  TOPICS,
} from "./store.ts";
import { removeThread } from "./thread-removal.ts";
import { transcript } from "./threads.ts";
import { explainFullStorage, upgradeStore } from "./upgrade/index.ts";

/** Each may hold a large log. */
const THREADS_AT_ONCE = 8;

/** The threads of one user or customer, whoever vouched for them. */
export interface UserThreads {
  count: number;
  /** The other ids under which those runs were made: a token's customer, or its user. */
  otherIds: string[];
  /** Each thread, whose `runs` are read one at a time too. */
  export(): AsyncIterable<object>;
  /** Stops their runs first. An erasure that was interrupted can be done again. */
  erase(): Promise<{ threads: number; runs: number }>;
}

/** Of the latest run that is still there. An erasure that was interrupted may have taken some. */
async function latestHeader(store: Store, key: string[], { runIds }: Thread): Promise<RunHeader | undefined> {
  for (const id of runIds.toReversed()) {
    const header = await store.headerOf(id);
    if (header && isInThread(header, key)) return header;
  }
  return undefined;
}

async function exportRun(store: Store, key: string[], { run, log }: Loaded): Promise<object> {
  const view = viewOf(log.records, run);
  const refs = log.records.flatMap((record) => (record.type === "TOOL_CALL_RESULT" && record.metadata.images) || []);
  return {
    ...view,
    caller: run.caller,
    messages: transcript(view, log.records),
    history: (await store.histories.get(run.uid))?.value,
    images: await inBatches(refs, async (ref) => ({ ...ref, data: (await store.images.read(key, ref.id)) ?? null }), 1),
    log: log.records,
  };
}

async function* exportRuns(store: Store, key: string[], { runIds }: Thread): AsyncGenerator<object> {
  for (const id of new Set(runIds)) {
    const loaded = await store.load(id);
    if (loaded && isInThread(loaded.run, key)) yield await exportRun(store, key, loaded);
  }
}

/** Ends a thread's last run, so that no replica works on it and its followers are told. */
async function stopRun({ bus }: ServiceContext, store: Store, thread: Thread): Promise<void> {
  for (let last; (last = await store.lastRunOf(thread)) && !hasEnded(last.run); ) {
    if (last.run.holder) await bus.request(TOPICS.holder(last.run.holder), "cancel", CANCEL_WAIT_MS);
    recordFailure(last.log, CANCELLED);
    if (await tryFlush(last.log).catch((error: unknown) => error instanceof StorageFullError || Promise.reject(error)))
      return;
  }
}

/**
 * `keyIds` are the keys that were bound to the customer, whose older runs name nobody else. A token's runs lie under
 * only one of its two ids, so this reads the beginning of one log in every thread.
 */
export async function findThreadsOf(
  context: ServiceContext<OrchestratorSettings>,
  id: string,
  keyIds: readonly string[],
): Promise<UserThreads> {
  const store = await openStore(context);
  await upgradeStore(context, store).catch(explainFullStorage);
  const [person, owners] = [personKey(id), ownersOf(id)];
  const isPerson = (other: string | undefined): boolean => other !== undefined && personKey(other) === person;
  const theirs: string[][] = [];
  /** Whose these were can no longer be told, and they were to go anyway. */
  const halfErased: string[][] = [];
  const otherIds = new Set<string>();

  await inBatches(await store.threads.keys([]), async (key) => {
    const thread = (await store.threads.get(key))?.value;
    if (!thread) return;
    const owner = key.slice(1, -1).join("/");
    const { user, customer } = (await latestHeader(store, key, thread))?.caller ?? {};
    if (owner.startsWith(`${owners}/`) || keyIds.includes(owner) || isPerson(user) || isPerson(customer)) {
      theirs.push(key);
      for (const other of [user, customer]) if (other !== undefined && !isPerson(other)) otherIds.add(other);
    } else if (thread.deleted) halfErased.push(key);
  });

  /** Gives how many runs it had, or nothing if it has gone meanwhile. */
  async function eraseOne(key: string[]): Promise<number[]> {
    for (let entry; (entry = await store.threads.get(key)); ) {
      const { value: thread, revision } = entry;
      await stopRun(context, store, thread);
      // A replica may have died between storing this and the run's log.
      await store.histories.erase(thread.lastUid);
      if (await removeThread(store, key, thread, revision)) return [new Set(thread.runIds).size];
    }
    return [];
  }

  return {
    count: theirs.length,
    otherIds: [...otherIds].sort(),
    async *export() {
      for (const key of theirs) {
        const thread = (await store.threads.get(key))?.value;
        if (!thread) continue;
        const { id: threadId, title, assistant, updatedAt } = thread;
        yield { id: threadId, title, assistant, updatedAt, runs: exportRuns(store, key, thread) };
      }
    },
    async erase() {
      const runs = (await inBatches(theirs, eraseOne, THREADS_AT_ONCE)).flat();
      await inBatches(halfErased, eraseOne, THREADS_AT_ONCE);
      // What a replica stored just after its thread had gone.
      for (const owner of [owners, ...keyIds]) {
        await store.summaries.clear(summariesOf(owner));
        for (const unlisted of [false, true]) await store.images.erase(threadsOf(owner, unlisted));
      }
      return { threads: runs.length, runs: runs.reduce((sum, count) => sum + count, 0) };
    },
  };
}
