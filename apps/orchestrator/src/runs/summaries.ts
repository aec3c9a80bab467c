import type { Identity } from "@toolbus/access";
import type { RunSummary, Tokens } from "@toolbus/agent-client";
import { digestOf } from "@toolbus/runtime";
import type { LogRecord, RunHeader } from "../graph/records.ts";
import { addTokens } from "../models/retries.ts";
import { isStaff } from "./rights.ts";
import { durationOf, hasEnded, questionIn, titleOf, whoseOf } from "./run.ts";
import { type IndexEntry, type Loaded, type Store, summariesOf, summaryKey } from "./store.ts";

/** @limit Runs that a filter searches for one page, so a short or empty page may still have a `nextCursor`. */
export const MAX_SEARCHED = 1000;

export interface SummaryRequest {
  limit: number;
  cursor?: number;
  status?: RunSummary["status"];
  slowerThanMs?: number;
  /** Of the event that triggered the run. */
  subject?: string;
  /** Leaves out the runs that the caller may read only as staff. */
  mine?: boolean;
}

/** What the model has spent on a run so far. */
export function usageIn(records: readonly LogRecord[]): { turns: number; tokens: Tokens | undefined } {
  const replies = records.filter((record) => record.type === "replied");
  return {
    turns: replies.filter(({ partial }) => !partial).length,
    tokens: replies.reduce<Tokens | undefined>((sum, reply) => addTokens(sum, reply.tokens), undefined),
  };
}

function summaryOf({ run, log: { records } }: Loaded, now: number): RunSummary {
  const { id, threadId, assistant, status, createdAt } = run;
  const failures = records.filter(
    (record) =>
      record.type === "TOOL_CALL_RESULT" &&
      record.metadata.isError &&
      !["rejected", "cancelled"].includes(record.metadata.code ?? ""),
  );
  const thinks = records.filter((record) => record.type === "STEP_FINISHED" && record.stepName === "think");
  const { turns, tokens } = usageIn(records);
  return {
    id,
    threadId,
    assistant,
    status,
    createdAt,
    title: titleOf(questionIn(records)),
    durationMs: durationOf(run, now),
    // Format 1 kept the replies of a thread's last run alone.
    turns: turns === 0 && run.result ? thinks.length : turns,
    tokens: run.result?.tokens ?? tokens,
    partial: run.result?.partial ?? false,
    failedCalls: failures.length,
    errorCode: run.error?.code,
    traceUrl: run.facts?.traceUrl,
  };
}

const entryOf = (store: Store, loaded: Loaded): IndexEntry => ({
  id: loaded.run.id,
  uid: loaded.run.uid,
  summary: hasEnded(loaded.run) ? summaryOf(loaded, store.now()) : undefined,
  whose: whoseOf(loaded.run),
});

export async function addToIndex(store: Store, loaded: Loaded): Promise<void> {
  const { uid, trigger } = loaded.run;
  const key = summaryKey(loaded.run);
  await Promise.all([
    store.summaries.put(key, entryOf(store, loaded)),
    trigger?.subject && store.subjects.put([digestOf(trigger.subject), uid], key),
  ]);
}

export async function removeFromIndex(store: Store, header: RunHeader): Promise<void> {
  const { uid, trigger } = header;
  await Promise.all([
    store.summaries.erase(summaryKey(header)),
    trigger?.subject && store.subjects.erase([digestOf(trigger.subject), uid]),
  ]);
}

/** Spares later listings the log of a run that has ended. One that has been deleted meanwhile stays so. */
export async function storeSummary(store: Store, loaded: Loaded): Promise<void> {
  await store.summaries.update(summaryKey(loaded.run), (known) => known && entryOf(store, loaded));
}

/** The entries that a request may be after, from the narrowest index that has them all. */
async function* candidates(
  store: Store,
  reader: Identity | undefined,
  { cursor, subject, mine }: SummaryRequest,
): AsyncGenerator<{ value: IndexEntry | undefined; revision: number }> {
  if (mine || !isStaff(reader)) return yield* store.summaries.newestFirst(summariesOf(reader?.id), cursor);
  if (subject === undefined) return yield* store.summaries.newestFirst([], cursor);
  for await (const { value: key, revision } of store.subjects.newestFirst([digestOf(subject)], cursor))
    yield { value: (await store.summaries.get(key))?.value, revision };
}

async function summaryIn(store: Store, entry: IndexEntry): Promise<RunSummary | undefined> {
  if (!entry.summary) {
    const loaded = await store.reload(entry);
    return loaded && { ...summaryOf(loaded, store.now()), ...whoseOf(loaded.run) };
  }
  if (entry.whose) return { ...entry.summary, ...entry.whose };
  const header = await store.headerOf(entry.id);
  return header?.uid === entry.uid ? { ...entry.summary, ...whoseOf(header) } : undefined;
}

/** The runs that a caller may read, the latest first. `nextCursor` is there when older ones were not searched. */
export async function listSummaries(
  store: Store,
  reader: Identity | undefined,
  request: SummaryRequest,
): Promise<{ runs: RunSummary[]; nextCursor?: string }> {
  const { limit, status, slowerThanMs, subject } = request;
  const isWanted = (run: RunSummary): boolean =>
    (status ?? run.status) === run.status &&
    (subject === undefined || subject === run.trigger?.subject) &&
    (slowerThanMs === undefined || (run.durationMs ?? 0) > slowerThanMs);
  const runs: RunSummary[] = [];
  let [searched, last] = [0, 0];
  for await (const { value: entry, revision } of candidates(store, reader, request)) {
    if (runs.length === limit || searched++ >= Math.max(limit, MAX_SEARCHED)) return { runs, nextCursor: String(last) };
    const summary = entry && (await summaryIn(store, entry));
    if (summary && isWanted(summary)) runs.push(summary);
    last = revision;
  }
  return { runs };
}
