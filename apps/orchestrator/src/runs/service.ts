import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { RunEvent, RunView } from "@toolbus/agent-client";
import type { ServiceContext } from "@toolbus/bus";
import type { TraceCarrier } from "@toolbus/runtime";
import type { Assistants } from "../assistants/index.ts";
import { ApiError } from "../errors.ts";
import { bytesOf, startLog, tryFlush } from "../graph/log.ts";
import { createQuoter, isEvent, type RunHeader, type Told } from "../graph/records.ts";
import type { OrchestratorSettings } from "../settings.ts";
import { recordApprovalWait } from "./agent-span.ts";
import { checkDecisions, type Decision, notAwaiting } from "./decisions.ts";
import { expectedBytes } from "./memory.ts";
import type { RunMeter } from "./metrics.ts";
import { CANCELLED, hasEnded, isActive, recordFailure, type Run, runOf, titleOf, viewOf } from "./run.ts";
import { recoverSpans } from "./span-journal.ts";
import {
  invocationKey,
  isInThread,
  type Loaded,
  type Store,
  summaryKey,
  type Thread,
  threadKey,
  TOPICS,
} from "./store.ts";
import { addToIndex, listSummaries, storeSummary, type SummaryRequest } from "./summaries.ts";
import { eraseThread } from "./thread-removal.ts";

const MAX_RUNS_A_THREAD = 5000;
const MAX_HISTORY_BYTES = 800_000;
const CANCEL_WAIT_MS = 5000;
const PROBE_TIMEOUT_MS = 1000;
/** A client that hangs up and asks again at once can overtake the news of its own leaving. */
const LEAVING = { waitMs: 300, pollMs: 50 };
/** A follower that hears nothing for this long checks that its run still exists and has a job. */
const QUIET_MS = 10_000;

const ABANDONED = { code: "abandoned", message: "The command that ran this has ended." };

export type ClientHistory = { role: "user" | "assistant"; content: string; pinned?: boolean }[];

interface RunRequest extends Pick<RunHeader, "owner" | "ownerName" | "assistant" | "taskOf" | "threadId" | "unlisted"> {
  runId?: string;
  question: string;
  /** The client's copy of the conversation, used when the thread is not known here. */
  earlier: ClientHistory;
  trace: TraceCarrier;
}

export interface NumberedEvent {
  id: number;
  event: RunEvent;
}

/** Runs as every route sees them. Refusals are `ApiError`s. */
export interface Runs {
  /** Replaces the thread's last run if that awaits approval or its followers have left. The caller counts as a follower until `signal` aborts. */
  start(request: RunRequest, signal: AbortSignal): Promise<Run>;
  get(owner: string | undefined, id: string): Promise<Run>;
  /** With its log. */
  load(owner: string | undefined, id: string): Promise<Loaded>;
  view(owner: string | undefined, id: string): Promise<RunView>;
  list(owner: string | undefined, request: SummaryRequest): ReturnType<typeof listSummaries>;
  /** By their ids in `pending`. The run goes on once every pending call is decided. A caller that will follow it names the invocation. */
  decide(run: Run, decisions: Record<string, Decision>, invocationId?: string): Promise<{ run: Run; view: RunView }>;
  /** Returns once the run has stopped. One that has already ended stays as it is. */
  cancel(run: Run): Promise<RunView>;
  /** The events after number `after`, to the end of the run's latest invocation. Those stored together come together. */
  events(run: Run, after: number, signal: AbortSignal): AsyncIterable<NumberedEvent[]>;
}

const conflict = (code: string, message: string): ApiError => new ApiError({ status: 409, code, message });

function found<T>(run: T | undefined): T {
  if (run) return run;
  throw new ApiError({
    status: 404,
    code: "unknown_run",
    message: "There is no such run. It may have expired, or belong to another key.",
  });
}

function latestThatFit(earlier: ClientHistory): Told[] {
  const pinned = earlier.filter((said) => said.pinned);
  const rest = earlier.filter((said) => !said.pinned);
  let bytes = bytesOf(pinned);
  if (bytes > MAX_HISTORY_BYTES) return latestThatFit(rest);
  const latest = rest.slice(rest.findLastIndex((said) => (bytes += bytesOf(said)) > MAX_HISTORY_BYTES) + 1);
  return [...pinned.map(({ role, content }) => ({ role, content, kept: { pinned: true } })), ...latest];
}

/** `closing` ends every stream of events, whose clients can then attach to another replica. */
export function createRuns(
  { bus, settings, telemetry, assistants }: ServiceContext<OrchestratorSettings> & { assistants: Assistants },
  store: Store,
  meter: RunMeter,
  closing: AbortSignal,
): Runs {
  const streams = new Set<AbortController>();
  closing.addEventListener("abort", () => streams.forEach((stream) => stream.abort("ended")));

  const warn = (error: unknown): void => telemetry.log.warn({ err: error }, "A step after a change to a run failed.");
  const countAsFollower = (uid: string): (() => void) => bus.listen(TOPICS.followers(uid), () => undefined);

  /** What a run's holder would have reported, for a change of status that it did not make. */
  async function report(before: Run, changed: Loaded): Promise<void> {
    const { run } = changed;
    if (before.status === "awaiting_approval") recordApprovalWait(telemetry, before, run, store.now());
    if (!hasEnded(run)) return;
    meter.rested(run);
    if (run.unlisted) store.endSession(run);
    await Promise.all([store.paused.erase(run.uid), storeSummary(store, changed)]);
  }

  /** Lets `write` append to a run's log, again whenever someone else came first. */
  async function change(
    known: Pick<Run, "id" | "uid">,
    write: (loaded: Loaded) => void,
    deadHolder?: string,
  ): Promise<Loaded> {
    for (;;) {
      const loaded = found(await store.reload(known));
      write(loaded);
      if (!(await tryFlush(loaded.log))) continue;
      const changed = { ...loaded, run: found(runOf(loaded.log.records)) };
      if (changed.run.status === loaded.run.status) return changed;
      if (loaded.run.holder && loaded.run.holder === deadHolder)
        recoverSpans(telemetry, changed.run, loaded.log.records);
      await report(loaded.run, changed).catch(warn);
      return changed;
    }
  }

  const enqueue = ({ run, log }: Loaded, hasHistory = true): Promise<void> =>
    store.enqueue(run, expectedBytes(settings, log.bytes, hasHistory));

  /** Sees that a run has a job, since a replica may die just before it adds one. It ends one whose own stack has gone. */
  async function revive(loaded: Loaded): Promise<Loaded> {
    const { run } = loaded;
    if (!isActive(run)) return loaded;
    if (run.stack && (await bus.request(TOPICS.stack(run.stack), "", PROBE_TIMEOUT_MS)) === "absent") {
      return change(
        run,
        (now) => now.run.stack === run.stack && isActive(now.run) && recordFailure(now.log, ABANDONED),
        run.holder,
      );
    }
    // A reader is not failed for a job that cannot be added.
    if (store.mayRequeue(run)) await enqueue(loaded).catch(() => undefined);
    return loaded;
  }

  async function own(owner: string | undefined, id: string): Promise<Loaded> {
    const loaded = id.length <= 64 ? await store.load(id) : undefined;
    return revive(found(loaded?.run.owner === owner ? loaded : undefined));
  }

  async function cancel(known: Run): Promise<RunView> {
    // The holder is asked first, so that it records what it has and ends its spans.
    const answer = known.holder && (await bus.request(TOPICS.holder(known.holder), "cancel", CANCEL_WAIT_MS));
    let holder: string | undefined;
    function end(now: Loaded): void {
      ({ holder } = now.run);
      recordFailure(now.log, CANCELLED);
    }
    const { run, log } = await change(known, end, answer === "absent" ? known.holder : undefined);
    if (holder) bus.broadcast(TOPICS.holder(holder), "cancel");
    if (run.unlisted) await store.histories.erase(run.uid);
    return viewOf(log.records, run);
  }

  /** A run's log is written just after it has entered its thread, and its starter follows it from before that. */
  async function makeWay(key: string[], thread: Thread): Promise<void> {
    for (const giveUpAt = performance.now() + LEAVING.waitMs; ; await sleep(LEAVING.pollMs)) {
      const last = (await store.lastRunOf(thread))?.run;
      if (last && hasEnded(last)) return;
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

  /** Only a run's holder writes to its log, so its thread keeps this. */
  async function markFollowed(run: Run): Promise<void> {
    const followed = invocationKey(run);
    await store.threads.update(threadKey(run), (thread) =>
      thread?.lastUid === run.uid && thread.followed !== followed
        ? { ...thread, followed, usedAt: store.now() }
        : undefined,
    );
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
    await Promise.all([store.histories.erase(header.uid), store.summaries.erase(summaryKey(header))]);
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
        const log = startLog(store.logs, header.id);
        log.append({ type: "asked", header, question, fresh: !before, invocationId, stack: store.stack });
        if (trace.traceparent) log.append({ type: "traced", trace });
        if (!unlisted) for (const message of told) log.append({ type: "told", ...message });
        // Otherwise the id is taken.
        if (!(await tryFlush(log))) continue;
        const run = found(runOf(log.records));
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

  return {
    async start(request, signal) {
      const { owner, ownerName, assistant, taskOf, threadId, unlisted, runId = "" } = request;
      const [uid, createdAt] = [randomUUID(), new Date(store.now()).toISOString()];
      const id = /^[\w-]{1,64}$/.test(runId) ? runId : randomUUID();
      const leave = countAsFollower(uid);
      signal.addEventListener("abort", leave);
      try {
        return await create(request, {
          id,
          uid,
          owner,
          ownerName,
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
    },
    get: async (owner, id) => (await own(owner, id)).run,
    load: own,
    async view(owner, id) {
      const { run, log } = await own(owner, id);
      return viewOf(log.records, run);
    },
    list: (owner, request) => listSummaries(store, owner, request),
    async decide(known, byId, followedAs) {
      if (known.sample !== settings.TOOLBUS_SAMPLE) {
        throw conflict(
          "wrong_stack",
          `This run uses ${known.sample ? "sample" : "live"} data, and this stack does not.`,
        );
      }
      if (known.status === "awaiting_approval" && !assistants.find(known.assistant)) {
        const message = `This stack has no assistant called ${known.assistant}. The run waits until it has, or is cancelled.`;
        throw conflict("unknown_assistant", message);
      }
      const decided = await change(known, ({ run, log }) => {
        if (run.status !== "awaiting_approval") throw notAwaiting(`This run awaits no approval: it is ${run.status}.`);
        if (run.resumeAfter !== known.resumeAfter)
          throw notAwaiting("This run has gone on, and now awaits something else.");
        const decisions = checkDecisions(run, byId);
        const invocationId = followedAs ?? known.invocationId;
        log.append({ type: "decided", ...decisions, invocationId, stack: store.stack, unattended: !followedAs });
      });
      // The decision stands, so nothing after it may read as a refusal. A run without a job gets one when it is read.
      if (decided.run.status === "queued") await enqueue(decided).catch(warn);
      await store.threads
        .update(threadKey(known), (thread) => thread && { ...thread, usedAt: store.now() })
        .catch(warn);
      return { run: decided.run, view: viewOf(decided.log.records, decided.run) };
    },
    cancel,
    async *events(run, after, signal) {
      const endsFrom = run.status === "awaiting_approval" ? run.resumeAfter : run.resumeAfter + 1;
      const stream = new AbortController();
      const end = (): void => stream.abort("ended");
      if (signal.aborted || closing.aborted) end();
      signal.addEventListener("abort", end);
      streams.add(stream);
      const leave = countAsFollower(run.uid);
      stream.signal.addEventListener("abort", leave);
      const quoter = createQuoter();
      let [id, heardAt] = [0, performance.now()];
      try {
        if (run.unattended && isActive(run)) await markFollowed(run).catch(warn);
        for await (const entry of store.logs.follow(run.id, stream.signal)) {
          if (entry?.[0]?.type === "asked" && entry[0].header.uid !== run.uid) return;
          const events = (entry ?? [])
            .map((record) => quoter.restore(record))
            .filter(isEvent)
            .map((event) => ({ id: ++id, event }));
          const ending = events.find(
            (each) => each.id >= endsFrom && ["RUN_FINISHED", "RUN_ERROR"].includes(each.event.type),
          );
          const news = events.filter((each) => each.id > after && each.id <= (ending?.id ?? id));
          if (news.length > 0) yield news;
          if (ending) return;
          if (!entry && performance.now() - heardAt < QUIET_MS) continue;
          heardAt = performance.now();
          if (entry) continue;
          const current = await store.reload(run);
          if (!current) return;
          await revive(current);
        }
      } finally {
        streams.delete(stream);
        leave();
      }
    },
  };
}
