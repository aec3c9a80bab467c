import type { Identity } from "@toolbus/access";
import type { RunEvent, RunView } from "@toolbus/agent-client";
import type { ServiceContext } from "@toolbus/bus";
import type { Assistants } from "../assistants/index.ts";
import { ApiError, conflict } from "../errors.ts";
import { tryFlush } from "../graph/log.ts";
import { createQuoter, isEvent } from "../graph/records.ts";
import type { OrchestratorSettings } from "../settings.ts";
import { recordApprovalWait } from "./agent-span.ts";
import type { Commit } from "./approvals.ts";
import { checkDecisions, type Decision, notAwaiting } from "./decisions.ts";
import { expectedBytes } from "./memory.ts";
import type { RunMeter } from "./metrics.ts";
import { isOwner, isStaff, mayReadRun, requireDecider } from "./rights.ts";
import { CANCELLED, hasEnded, isActive, recordFailure, type Run, runOf, viewOf } from "./run.ts";
import { recoverSpans } from "./span-journal.ts";
import { createStarter, type RunRequest } from "./start.ts";
import {
  CANCEL_WAIT_MS,
  countAsFollower,
  invocationKey,
  type Loaded,
  type Store,
  PROBE_TIMEOUT_MS,
  threadKey,
  TOPICS,
} from "./store.ts";
import { listSummaries, storeSummary, type SummaryRequest } from "./summaries.ts";

/** A follower that hears nothing for this long checks that its run still exists and has a job. */
const QUIET_MS = 10_000;

/** @error abandoned The command whose own stack had the run has ended. */
const ABANDONED = { code: "abandoned", message: "The command that ran this has ended." };

export interface NumberedEvent {
  id: number;
  event: RunEvent;
}

export interface Deciding {
  /** Nothing for the operator. */
  by: Identity | undefined;
  /** Why the calls are rejected. */
  reason?: string;
  /** A caller that will follow the run names its next invocation. */
  followedAs?: string;
}

/** Runs as every route sees them. One that the reader may not read is unknown. Refusals are `ApiError`s. */
export interface Runs {
  /** Replaces the thread's last run if that awaits approval or its followers have left. The caller counts as a follower until `signal` aborts. */
  start(request: RunRequest, signal: AbortSignal): Promise<Run>;
  get(reader: Identity | undefined, id: string): Promise<Run>;
  /** With its log. */
  load(reader: Identity | undefined, id: string): Promise<Loaded>;
  view(reader: Identity | undefined, id: string): Promise<RunView>;
  list(reader: Identity | undefined, request: SummaryRequest): ReturnType<typeof listSummaries>;
  /** By their ids in `pending`. The run goes on once every pending call is decided. */
  decide(run: Run, decisions: Record<string, Decision>, deciding: Deciding): Promise<{ run: Run; view: RunView }>;
  /** Returns once the run has stopped. One that has already ended stays as it is. */
  cancel(run: Run): Promise<RunView>;
  /** The events after number `after`, to the end of the run's latest invocation. Those stored together come together. */
  events(reader: Identity | undefined, run: Run, after: number, signal: AbortSignal): AsyncIterable<NumberedEvent[]>;
  /** Finishes the approvals of replicas that have died, until the service closes. */
  recover(): Promise<void>;
}

/** @error unknown_run 404. The run has expired, was deleted, or is someone else's. */
function found<T>(run: T | undefined): T {
  if (run) return run;
  throw new ApiError({
    status: 404,
    code: "unknown_run",
    message: "There is no such run. It may have expired, or belong to another key.",
  });
}

/**
 * `closing` ends every stream of events, whose clients can then attach to another replica.
 * @error wrong_stack 409. A run on sample data cannot go on with live data, nor the reverse.
 */
export function createRuns(
  { bus, settings, telemetry, assistants }: ServiceContext<OrchestratorSettings> & { assistants: Assistants },
  store: Store,
  meter: RunMeter,
  closing: AbortSignal,
): Runs {
  const streams = new Set<AbortController>();
  closing.addEventListener("abort", () => streams.forEach((stream) => stream.abort("ended")));

  const warn = (error: unknown): void => telemetry.log.warn({ err: error }, "A step after a change to a run failed.");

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
    for (let commit: Commit | undefined; ; ) {
      const loaded = found(await store.reload(known));
      commit ??= await store.approvals.beforeDecision(loaded.run);
      try {
        write(loaded);
      } catch (refusal) {
        await commit?.(loaded);
        throw refusal;
      }
      if (!(await tryFlush(loaded.log))) continue;
      const changed = { ...loaded, run: found(runOf(loaded.log.records)) };
      await commit?.(changed);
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

  async function load(reader: Identity | undefined, id: string): Promise<Loaded> {
    const loaded = id.length <= 64 ? await store.load(id) : undefined;
    return revive(found(loaded && mayReadRun(reader, loaded.run) ? loaded : undefined));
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

  /** Only a run's holder writes to its log, so its thread keeps this. */
  async function markFollowed(run: Run): Promise<void> {
    const followed = invocationKey(run);
    await store.threads.update(threadKey(run), (thread) =>
      thread?.lastUid === run.uid && thread.followed !== followed
        ? { ...thread, followed, usedAt: store.now() }
        : undefined,
    );
  }

  return {
    start: createStarter(settings, { bus, store, enqueue, cancel }),
    get: async (reader, id) => (await load(reader, id)).run,
    load,
    async view(reader, id) {
      const { run, log } = await load(reader, id);
      return viewOf(log.records, run);
    },
    list: (reader, request) => listSummaries(store, reader, request),
    async decide(known, byId, { by, reason, followedAs }) {
      requireDecider(by, known, byId);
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
        const decisions = checkDecisions(run, byId, { staff: isStaff(by) || undefined, reason });
        const caller = by?.caller;
        const invocationId = followedAs ?? known.invocationId;
        log.append({
          type: "decided",
          ...decisions,
          caller,
          invocationId,
          stack: store.stack,
          unattended: !followedAs,
        });
      });
      // The decision stands, so nothing after it may read as a refusal. A run without a job gets one when it is read.
      if (decided.run.status === "queued") await enqueue(decided).catch(warn);
      await store.threads
        .update(threadKey(known), (thread) => thread && { ...thread, usedAt: store.now() })
        .catch(warn);
      return { run: decided.run, view: viewOf(decided.log.records, decided.run) };
    },
    cancel,
    recover: () => store.approvals.recover(revive, closing),
    async *events(reader, run, after, signal) {
      // Staff who look in and leave do not make a run count as abandoned.
      const follows = isOwner(reader, run);
      const endsFrom = run.status === "awaiting_approval" ? run.resumeAfter : run.resumeAfter + 1;
      const stream = new AbortController();
      const end = (): void => stream.abort("ended");
      if (signal.aborted || closing.aborted) end();
      signal.addEventListener("abort", end);
      streams.add(stream);
      const leave = follows ? countAsFollower(bus, run.uid) : () => undefined;
      stream.signal.addEventListener("abort", leave);
      const quoter = createQuoter();
      let [id, heardAt] = [0, performance.now()];
      try {
        if (follows && run.unattended && isActive(run)) await markFollowed(run).catch(warn);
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
