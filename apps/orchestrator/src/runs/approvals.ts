/*
 * What is kept beside the log of a run that awaits approval: its place in the staff's inbox, and its audit events. A log
 * cannot be written together with either, so both are noted first and then checked against the log.
 */
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { type ApprovalView, type PendingCall, pendingIn } from "@toolbus/agent-client";
import { type Clock, type ServiceContext } from "@toolbus/bus";
import { z } from "zod";
import type { RecordOf, RunHeader } from "../graph/records.ts";
import { approvalEvents } from "./approval-events.ts";
import { hasEnded, type Loaded, questionIn, type Run, titleOf, whoseOf } from "./run.ts";

const RECOVER_EVERY_MS = 2000;
/** A change that has not reached its log this long after it was noted never will. */
const CHANGE_TIMEOUT_MS = 60_000;

const pointer = z.object({ id: z.string(), uid: z.string() });
/** `after` is the run's `resumeAfter` before its pause. */
const inboxEntrySchema = pointer.extend({ after: z.int() });
/** The events of the pauses from number `from` on may not have been published. */
const outboxEntrySchema = pointer.extend({ from: z.int(), at: z.number() });

/** Call it with the run once its change is stored or refused. It never rejects: what it cannot do is left to `recover`. */
export type Commit = (changed: Loaded) => Promise<void>;

export interface Approvals {
  /** Comes before a run's holder stores this pause. */
  beforePause(run: Run, pause: RecordOf<"RUN_FINISHED">): Promise<Commit | undefined>;
  /** Comes before a paused run is decided or cancelled. */
  beforeDecision(run: Run): Promise<Commit | undefined>;
  /** What waits for staff, oldest first. */
  list(page: {
    limit: number;
    cursor?: number;
    onRead?(this: void, bytes: number): void;
  }): Promise<{ approvals: ApprovalView[]; nextCursor?: string }>;
  /** For a run that is being erased. */
  forget(run: RunHeader): Promise<void>;
  /** Finishes the changes of replicas that died, until `signal` aborts. `revive` is told each run that it finds. */
  recover(revive: (loaded: Loaded) => Promise<unknown>, signal: AbortSignal): Promise<void>;
}

export const isForStaff = ({ approver }: PendingCall): boolean => approver === "staff";
const isApproval = ({ question }: PendingCall): boolean => !question;

function approvalOf({ run, log }: Loaded): ApprovalView {
  const { id: runId, assistant, since } = run;
  const title = titleOf(questionIn(log.records));
  const pending = run.pending.filter(isForStaff);
  return { runId, assistant, title, requestedAt: new Date(since).toISOString(), pending, ...whoseOf(run) };
}

/**
 * @stored staff-approvals 1 Each run that waits for staff, until it goes on or ends.
 * @stored approval-outbox 1 A mark for each run whose approvals may lack an event, until that is stored.
 */
export async function openApprovals(
  { bus, telemetry }: ServiceContext,
  reload: (run: z.infer<typeof pointer>) => Promise<Loaded | undefined>,
  now: Clock,
): Promise<Approvals> {
  const [inbox, outbox] = await Promise.all([
    bus.bucket({ version: 1, name: "staff-approvals", schema: inboxEntrySchema }),
    bus.bucket({ version: 1, name: "approval-outbox", schema: outboxEntrySchema }),
  ]);
  const warn = (error: unknown): void =>
    telemetry.log.warn({ err: error }, "An approval's events were not stored, and will be tried again.");

  /** An entry whose pause is not in the log yet is about to be needed. */
  const isPast = (run: Run, after: number): boolean =>
    hasEnded(run) || (run.resumeAfter > after && !run.pending.some(isForStaff));

  async function publish({ run, log }: Loaded, from: number): Promise<void> {
    for (const event of approvalEvents(run, log.records, from)) await bus.events.publish(event, { once: true });
    const entry = run.held.some(isForStaff) ? await inbox.get(run.uid) : undefined;
    if (entry && isPast(run, entry.value.after)) await inbox.erase(run.uid, entry.revision);
  }

  async function note({ id, uid }: Run, from: number): Promise<Commit> {
    const key = randomUUID();
    await outbox.put(key, { id, uid, from, at: now() });
    return (changed) =>
      publish(changed, from)
        .then(() => outbox.erase(key))
        .catch(warn);
  }

  async function sweep(revive: (loaded: Loaded) => Promise<unknown>): Promise<void> {
    for await (const { key, value: entry } of outbox.oldestFirst([])) {
      const ageMs = now() - entry.at;
      if (ageMs < RECOVER_EVERY_MS) return;
      const loaded = await reload(entry);
      if (loaded) await publish(loaded, entry.from).then(() => revive(loaded));
      if (!loaded || ageMs > CHANGE_TIMEOUT_MS) await outbox.erase(key);
    }
  }

  return {
    async beforePause(run, pause) {
      const calls = pendingIn(pause);
      if (calls.some(isForStaff)) await inbox.put(run.uid, { id: run.id, uid: run.uid, after: run.resumeAfter });
      return calls.some(isApproval) ? note(run, run.resumeAfter + 1) : undefined;
    },
    beforeDecision: async (run) => (run.pending.some(isApproval) ? note(run, run.resumeAfter) : undefined),
    async list({ limit, cursor, onRead }) {
      const approvals: ApprovalView[] = [];
      let last = 0;
      for await (const { key, value: entry, revision } of inbox.oldestFirst([], cursor)) {
        if (approvals.length === limit) return { approvals, nextCursor: String(last) };
        last = revision;
        const loaded = await reload(entry);
        if (!loaded || isPast(loaded.run, entry.after)) await inbox.erase(key, revision);
        else if (loaded.run.pending.some(isForStaff)) {
          onRead?.(JSON.stringify(loaded.run.pending).length);
          approvals.push(approvalOf(loaded));
        }
      }
      return { approvals };
    },
    forget: (run) => inbox.erase(run.uid),
    async recover(revive, signal) {
      while (!signal.aborted) {
        await sweep(revive).catch((error: unknown) => signal.aborted || warn(error));
        await sleep(RECOVER_EVERY_MS, undefined, { signal }).catch(() => undefined);
      }
    },
  };
}
