import { createHash, randomUUID } from "node:crypto";
import { runSummarySchema, threadViewSchema, whoseSchema } from "@toolbus/agent-client";
import {
  type Bucket,
  type Bus,
  type Clock,
  type Journal,
  type Queue,
  type ServiceContext,
  SESSION_ENDED_TOPIC,
  threadSession,
} from "@toolbus/bus";
import { z } from "zod";
import { openLog } from "../graph/log.ts";
import { type LogRecord, recordSchema, type RunHeader, toldSchema } from "../graph/records.ts";
import type { OrchestratorSettings } from "../settings.ts";
import { type Approvals, openApprovals } from "./approvals.ts";
import { createImageStore, type ImageStore } from "./image-store.ts";
import { type Loaded, type Run, runOf } from "./run.ts";
import { createSetups, type Setups } from "./setups.ts";

/** With the time to take a job, this keeps the wait after a crash under 15 seconds. */
const REDELIVER_AFTER_MS = 7000;

const threadSchema = threadViewSchema.omit({ lastRunId: true }).extend({
  runIds: z.array(z.string()),
  /** The `uid` of the last of them. */
  lastUid: z.string(),
  /** It expires `ttlMs` after it was last asked or decided something. */
  usedAt: z.number(),
  ttlMs: z.number(),
  /** The last `unattended` invocation that someone has followed after all. */
  followed: z.string().optional(),
  /** It is gone for readers, and its runs are being erased. */
  deleted: z.boolean().optional(),
});

/** The run's log tells what it lacks: how the run stands, until it has ended, and whose it is, if an earlier release wrote it. */
const indexEntrySchema = z.object({
  id: z.string(),
  uid: z.string(),
  summary: runSummarySchema.optional(),
  whose: whoseSchema.optional(),
});

const jobSchema = z.object({
  runId: z.string(),
  uid: z.string(),
  resumeAfter: z.int(),
  owner: z.string(),
  bytes: z.number(),
});

export type Thread = z.infer<typeof threadSchema>;
export type IndexEntry = z.infer<typeof indexEntrySchema>;
export type RunJob = z.infer<typeof jobSchema>;

export type { Loaded };

/** All that the orchestrator keeps in JetStream, in format 2. */
export interface Store {
  /** By run id. */
  logs: Journal<LogRecord[]>;
  /** By `threadKey`. Each use writes a thread again, so the order of writes is the index of recent threads. */
  threads: Bucket<Thread>;
  /** By the run's `uid`. A chat client sends its whole history with each question, so that lasts only as long as the run. */
  histories: Bucket<z.infer<typeof toldSchema>[]>;
  /** By `summaryKey`. An entry is written when its run starts and when it ends. */
  summaries: Bucket<IndexEntry>;
  /** The `summaryKey` of each run that an event triggered, by the event's subject. */
  subjects: Bucket<string[]>;
  approvals: Approvals;
  /** The `uid` of each run that awaits approval, so that they can be counted. */
  paused: Bucket<true>;
  images: ImageStore;
  setups: Setups;
  jobs: Queue<RunJob>;
  now: Clock;
  /** Names this process, if it is one command's own stack. */
  stack: string | undefined;
  load(runId: string): Promise<Loaded | undefined>;
  /** The run as it is now. Nothing once it has gone, even if another run has taken its id. */
  reload(run: Pick<RunHeader, "id" | "uid">): Promise<Loaded | undefined>;
  /** Reads only the start of the log. */
  headerOf(runId: string): Promise<RunHeader | undefined>;
  lastRunOf(thread: Thread): Promise<Loaded | undefined>;
  /** Whether this process may give a run its job again: the run belongs to no command, and uses the same data. */
  mayRequeue(run: Run): boolean;
  /** Queues the latest invocation, unless it is queued already. */
  enqueue(run: Run, bytes: number): Promise<void>;
  /** Tells the stateful servers to let go of what they keep for a thread. */
  endSession(thread: ThreadAddress): void;
}

export type ThreadAddress = Pick<RunHeader, "owner" | "threadId" | "unlisted">;

/** A person's identities share the first steps of their ids, so all that is theirs lies under one path. */
const pathOf = (owner: string | undefined): string[] => (owner ?? "").split("/");

/** Where one owner's threads are. */
export function threadsOf(owner: string | undefined, unlisted: boolean | undefined): string[] {
  return [unlisted ? "unlisted" : "listed", ...pathOf(owner)];
}

/** Two owners may use one thread id without ever meeting. */
export function threadKey({ owner, threadId, unlisted }: ThreadAddress): string[] {
  const digest = createHash("sha256")
    .update(JSON.stringify([owner, threadId]))
    .digest("hex");
  return [...threadsOf(owner, unlisted), digest];
}

export const summariesOf = (owner: string | undefined): string[] => pathOf(owner);
export const summaryKey = ({ owner, uid }: RunHeader): string[] => [...summariesOf(owner), uid];

/** Names a run's latest invocation. A client's own name for it need not be unique. */
export const invocationKey = ({ uid, resumeAfter }: Run): string => `${uid}-${resumeAfter}`;

/** A thread lists its runs by id, and an id that it lists may turn out to be someone else's. */
export function isInThread(run: ThreadAddress, key: readonly string[]): boolean {
  return threadKey(run).join() === key.join();
}

/** Who listens at these is alive. Nothing about that is stored, so no clock is compared. */
export const TOPICS = {
  followers: (uid: string): string => `run-followers.${uid}`,
  holder: (holder: string): string => `run-holder.${holder}`,
  stack: (stack: string): string => `run-stack.${stack}`,
  workers: "run-workers",
};

/** How long a listener at one of those has to answer. */
export const PROBE_TIMEOUT_MS = 1000;
/** How long a holder has to bring a cancelled run to rest. */
export const CANCEL_WAIT_MS = 5000;

/** Returns a function that stops counting. */
export const countAsFollower = (bus: Bus, uid: string): (() => void) =>
  bus.listen(TOPICS.followers(uid), () => undefined);

/**
 * @stored run-logs 2 Each run's events and records, for as long as its thread.
 * @stored thread-index 2 Each thread's title and runs, until `TOOLBUS_THREAD_TTL` after its last question or decision.
 * @stored chat-histories 2 The history that came with a question through the OpenAI routes, until its run ends.
 * @stored run-index 2 Each run by its owner, with its summary once it has ended, for as long as its thread.
 * @stored run-subjects 1 Triggered runs by their event's subject, for as long as their threads.
 * @stored paused-runs 2 A mark for each run that awaits approval, until it goes on or ends.
 * @stored run-queue 2 A job for each run to work on, until it is done.
 */
export async function openStore(context: ServiceContext<OrchestratorSettings>): Promise<Store> {
  const { bus, settings } = context;
  const version = 2;
  const [logs, threads, histories, summaries, subjects, paused, jobs, now] = await Promise.all([
    bus.journal({ version, name: "run-logs", schema: z.array(recordSchema) }),
    bus.bucket({ version, name: "thread-index", schema: threadSchema }),
    bus.bucket({ version, name: "chat-histories", schema: z.array(toldSchema), ttlMs: settings.TOOLBUS_THREAD_TTL }),
    bus.bucket({ version, name: "run-index", schema: indexEntrySchema }),
    bus.bucket({ version: 1, name: "run-subjects", schema: z.array(z.string()) }),
    bus.bucket({ version, name: "paused-runs", schema: z.literal(true) }),
    bus.queue({ version, name: "run-queue", schema: jobSchema, redeliverAfterMs: REDELIVER_AFTER_MS }),
    bus.clock(),
  ]);

  async function load(runId: string): Promise<Loaded | undefined> {
    const log = await openLog(logs, runId, now);
    const run = runOf(log.records);
    return run && { run, log };
  }

  async function reload({ id, uid }: Pick<RunHeader, "id" | "uid">): Promise<Loaded | undefined> {
    const loaded = await load(id);
    return loaded?.run.uid === uid ? loaded : undefined;
  }

  return {
    logs,
    threads,
    histories,
    summaries,
    subjects,
    approvals: await openApprovals(context, reload, now),
    paused,
    images: createImageStore(context),
    setups: createSetups(context),
    jobs,
    now,
    stack: bus.transient ? randomUUID() : undefined,
    load,
    reload,
    async headerOf(runId) {
      for await (const { value } of logs.read(runId)) return value[0]?.type === "asked" ? value[0].header : undefined;
      return undefined;
    },
    lastRunOf: ({ runIds, lastUid: uid }) => reload({ id: runIds.at(-1) ?? "", uid }),
    mayRequeue: (run) => !run.stack && !bus.transient && run.sample === settings.TOOLBUS_SAMPLE,
    enqueue(run, bytes) {
      const { id: runId, uid, owner = "", resumeAfter } = run;
      return jobs.add(invocationKey(run), { runId, uid, resumeAfter, owner, bytes });
    },
    endSession: ({ owner, threadId }) => bus.broadcast(SESSION_ENDED_TOPIC, threadSession(owner, threadId)),
  };
}
