import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Principal } from "@toolbus/access";
import type { Bus } from "@toolbus/bus";
import type { TraceCarrier } from "@toolbus/runtime";
import { type ApiError, conflict } from "../errors.ts";
import { bytesOf, type Log, startLog, tryFlush } from "../graph/log.ts";
import type { RunHeader, Told } from "../graph/records.ts";
import type { OrchestratorSettings } from "../settings.ts";
import { expectedBytes } from "./memory.ts";
import { hasEnded, isActive, type Run, runOf, titleOf } from "./run.ts";
import {
  countAsFollower,
  invocationKey,
  isInThread,
  type Loaded,
  PROBE_TIMEOUT_MS,
  type Store,
  type Thread,
  threadKey,
  TOPICS,
} from "./store.ts";
import { addToIndex, removeFromIndex } from "./summaries.ts";
import { eraseThread } from "./thread-removal.ts";

/** @limit Runs in a thread. The next question gets 409 `thread_full`. */
const MAX_RUNS_A_THREAD = 5000;
/** @limit The history that is taken from a client. Older messages are left out. */
const MAX_HISTORY_BYTES = 800_000;
/** A client that hangs up and asks again at once can overtake the news of its own leaving. */
const LEAVING = { waitMs: 300, pollMs: 50 };

export type ClientHistory = { role: "user" | "assistant"; content: string; pinned?: boolean }[];

export interface RunRequest extends Pick<RunHeader, "assistant" | "taskOf" | "threadId" | "unlisted"> {
  /** Nothing for the operator. */
  principal: Principal | undefined;
  runId?: string;
  question: string;
  /** The client's copy of the conversation, used when the thread is not known here. */
  earlier: ClientHistory;
  trace: TraceCarrier;
}

/** What a run's log begins with. */
interface Opening extends Pick<RunRequest, "question" | "trace"> {
  header: RunHeader;
}

interface StarterParts {
  bus: Bus;
  store: Store;
  enqueue(this: void, loaded: Loaded, hasHistory: boolean): Promise<void>;
  cancel(this: void, run: Run): Promise<unknown>;
}

/** @error awaiting_staff 409. The thread's run waits for staff. Ask in another thread, or withdraw the call. */
const awaitsStaff = (runId: string): ApiError =>
  conflict("awaiting_staff", `This thread's run ${runId} waits for staff. Ask in another thread, or cancel it first.`);

function latestThatFit(earlier: ClientHistory): Told[] {
  const pinned = earlier.filter((said) => said.pinned);
  const rest = earlier.filter((said) => !said.pinned);
  let bytes = bytesOf(pinned);
  if (bytes > MAX_HISTORY_BYTES) return latestThatFit(rest);
  const latest = rest.slice(rest.findLastIndex((said) => (bytes += bytesOf(said)) > MAX_HISTORY_BYTES) + 1);
  return [...pinned.map(({ role, content }) => ({ role, content, kept: { pinned: true } })), ...latest];
}

function askedLog(
  store: Store,
  { header, question, trace }: Opening,
  start: { fresh: boolean; invocationId: string },
): Log {
  const log = startLog(store.logs, header.id);
  log.append({ type: "asked", header, question, ...start, stack: store.stack });
  if (trace.traceparent) log.append({ type: "traced", trace });
  return log;
}

/**
 * Starts a run that nobody follows, alone in its thread. Each step leaves alone what is there, so any number of replicas
 * may do this for one header, or finish it for one that died, and there is one run.
 */
export async function startOnce(settings: OrchestratorSettings, store: Store, opening: Opening): Promise<void> {
  const { header, question } = opening;
  const key = threadKey(header);
  const { id, uid: lastUid, threadId, assistant, createdAt: updatedAt } = header;
  const use = { updatedAt, usedAt: store.now(), ttlMs: settings.TOOLBUS_THREAD_TTL };
  const fresh = { id: threadId, title: titleOf(question), assistant, runIds: [id], lastUid, ...use };
  if ((await store.threads.update(key, (thread) => (thread ? undefined : fresh)))?.deleted) return;
  await tryFlush(askedLog(store, opening, { fresh: true, invocationId: id }));
  const loaded = await store.reload(header);
  if (!loaded) return;
  await addToIndex(store, loaded);
  // Nothing would ever erase a log whose thread was deleted just before it was written.
  const thread = (await store.threads.get(key))?.value;
  if (!thread || thread.deleted) await eraseThread(store, key, fresh);
  else if (isActive(loaded.run)) await store.enqueue(loaded.run, expectedBytes(settings, loaded.log.bytes, false));
}

/**
 * Returns the function that puts a question in its thread, stores its run and queues it.
 * @error thread_busy 409. Someone follows the thread's run, or it was resumed and has had no follower yet. A new
 * question replaces any other run.
 * @error thread_full 409. The thread has too many runs. Start another.
 */
export function createStarter(
  settings: OrchestratorSettings,
  { bus, store, enqueue, cancel }: StarterParts,
): (request: RunRequest, signal: AbortSignal) => Promise<Run> {
  /** A run's log is written just after it has entered its thread, and its starter follows it from before that. */
  async function makeWay(key: string[], thread: Thread): Promise<void> {
    for (const giveUpAt = performance.now() + LEAVING.waitMs; ; await sleep(LEAVING.pollMs)) {
      const last = (await store.lastRunOf(thread))?.run;
      if (last && hasEnded(last)) return;
      // A customer who asks how it stands must not thereby withdraw the request.
      if (last?.pending.some(({ approver }) => approver === "staff")) throw awaitsStaff(last.id);
      const hadFollower = !last?.unattended || thread.followed === invocationKey(last);
      const isAbandoned = async (): Promise<boolean> =>
        hadFollower && (await bus.request(TOPICS.followers(thread.lastUid), "", PROBE_TIMEOUT_MS)) === "absent";
      if (last?.status === "awaiting_approval" || (await isAbandoned())) {
        const run = last ?? (await store.lastRunOf(thread))?.run;
        if (run && isInThread(run, key)) await cancel(run);
        return;
      }
      if (performance.now() < giveUpAt) continue;
      throw conflict(
        "thread_busy",
        `This thread has a run in progress, ${thread.runIds.at(-1) ?? ""}. Wait for it, cancel it, or use another thread.`,
      );
    }
  }

  /** Becoming a thread's last run is the lock on it. Gives the thread as it was. */
  async function enter(header: RunHeader, question: string): Promise<Thread | undefined> {
    const key = threadKey(header);
    let before: Thread | undefined;
    await store.threads.update(key, async (thread) => {
      if (thread?.deleted) await eraseThread(store, key, thread);
      // A second try, under another id, replaces the first.
      if (thread?.lastUid === header.uid) return { ...thread, runIds: thread.runIds.with(-1, header.id) };
      before = thread?.deleted ? undefined : thread;
      const { runIds = [], title = titleOf(question) } = before ?? {};
      if (runIds.length >= MAX_RUNS_A_THREAD)
        throw conflict("thread_full", `A thread holds ${MAX_RUNS_A_THREAD} runs. Start another.`);
      if (before) await makeWay(key, before);
      const { threadId: id, assistant, createdAt: updatedAt, uid: lastUid } = header;
      return {
        id,
        title,
        assistant,
        updatedAt,
        runIds: [...runIds, header.id],
        lastUid,
        usedAt: store.now(),
        ttlMs: settings.TOOLBUS_THREAD_TTL,
      };
    });
    return before;
  }

  /** Takes back a run that could not be stored whole. */
  async function withdraw(header: RunHeader, before: Thread | undefined): Promise<void> {
    if (await store.reload(header)) await store.logs.erase(header.id);
    await Promise.all([store.histories.erase(header.uid), removeFromIndex(store, header)]);
    const key = threadKey(header);
    const entry = await store.threads.get(key);
    if (entry?.value.lastUid !== header.uid || entry.value.deleted) return;
    await (before ? store.threads.swap(key, before, entry.revision) : store.threads.erase(key, entry.revision));
  }

  async function create(request: RunRequest, header: RunHeader): Promise<Run> {
    const { question, earlier, trace, unlisted, runId: invocationId = header.id } = request;
    const before = await enter(header, question);
    const told = before ? [] : latestThatFit(earlier);
    try {
      if (unlisted && told.length > 0) await store.histories.put(header.uid, told);
      for (; ; await enter((header = { ...header, id: randomUUID() }), question)) {
        const log = askedLog(store, { header, question, trace }, { fresh: !before, invocationId });
        if (!unlisted) for (const message of told) log.append({ type: "told", ...message });
        // Otherwise the id is taken.
        const run = (await tryFlush(log)) && runOf(log.records);
        if (!run) continue;
        await addToIndex(store, { run, log });
        // Nothing would ever erase a log whose thread was deleted just before it was written.
        const thread = (await store.threads.get(threadKey(header)))?.value;
        if (thread?.deleted || !thread?.runIds.includes(header.id))
          throw conflict("thread_busy", "This thread was deleted while the question was being stored. Ask again.");
        await enqueue({ run, log }, Boolean(before ?? (unlisted && told.length > 0)));
        return run;
      }
    } catch (error) {
      await withdraw(header, before).catch(() => undefined);
      throw error;
    }
  }

  return async (request, signal) => {
    const { principal, assistant, taskOf, threadId, unlisted, runId = "" } = request;
    const [uid, createdAt] = [randomUUID(), new Date(store.now()).toISOString()];
    const id = /^[\w-]{1,64}$/.test(runId) ? runId : randomUUID();
    const leave = countAsFollower(bus, uid);
    signal.addEventListener("abort", leave);
    try {
      return await create(request, {
        id,
        uid,
        owner: principal?.id,
        ownerName: principal?.caller.name,
        keyId: principal?.keyId,
        caller: principal?.caller,
        threadId,
        unlisted,
        assistant,
        taskOf,
        createdAt,
        sample: settings.TOOLBUS_SAMPLE,
      });
    } catch (error) {
      leave();
      throw error;
    } finally {
      if (signal.aborted) leave();
    }
  };
}
