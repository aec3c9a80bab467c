import { EMPTY_RUN, fold, resultsOf, type RunView, textsOf, type ThreadView } from "@toolbus/agent-client";
import { inBatches, StorageFullError } from "@toolbus/bus";
import { ApiError } from "../errors.ts";
import { isEvent, type LogRecord } from "../graph/records.ts";
import { hasEnded, viewOf } from "./run.ts";
import type { Runs } from "./service.ts";
import { isInThread, type Store, type Thread, threadKey, threadsOf } from "./store.ts";
import { removeThread } from "./thread-removal.ts";

/** Logs may be large. */
const LOGS_AT_ONCE = 8;

/** A message as AG-UI has it. */
export type Message =
  | { id: string; role: "user"; content: string }
  | {
      id: string;
      role: "assistant";
      content: string;
      toolCalls?: { id: string; type: "function"; function: { name: string; arguments: string } }[];
    }
  | { id: string; role: "tool"; toolCallId: string; content: string; error?: string };

type Owner = string | undefined;

export interface PageRequest {
  limit: number;
  /** The `nextCursor` of the page before. */
  cursor?: number;
  /** Asks for the threads of the OpenAI API instead. */
  unlisted?: boolean;
  /** Asks for those of every owner. */
  everyone?: boolean;
  /** Is told the size of each log that is read, and throws when there is no room for more. */
  onRead?(this: void, bytes: number): void;
}

/** `nextCursor` is there only when more follows. */
type Page<Items> = Items & { nextCursor?: string };

/** One key's threads. A thread that is unknown, or another key's, is a 404 `ApiError`. */
export interface Threads {
  /** The most recently used first. */
  list(owner: Owner, page: PageRequest): Promise<Page<{ threads: ThreadView[] }>>;
  /** The last run of each of those. */
  latestRuns(owner: Owner, page: PageRequest): Promise<Page<{ runs: RunView[] }>>;
  /** With its latest runs, oldest first. The next page has those before them. */
  read(
    owner: Owner,
    id: string,
    page: PageRequest,
  ): Promise<Page<ThreadView & { runs: RunView[]; messages: Message[] }>>;
  /** Cancels its run, and removes all that it has stored. */
  remove(owner: Owner, id: string): Promise<void>;
}

export function transcript(run: RunView, records: readonly LogRecord[]): Message[] {
  const { turns } = records.filter(isEvent).reduce((state, event, at) => fold(state, at + 1, event), EMPTY_RUN);
  const said = turns.flatMap((turn): Message[] => {
    const content = textsOf(turn, "text").join("\n\n");
    const id = turn.calls[0]?.messageId ?? turn.messages.find(({ kind }) => kind === "text")?.id;
    const toolCalls = turn.calls.map((call) => ({
      id: call.id,
      type: "function" as const,
      function: { name: call.name, arguments: call.arguments },
    }));
    const results = resultsOf(turn).map(
      (result): Message => ({
        id: `${result.id}-result`,
        role: "tool",
        toolCallId: result.id,
        content: result.text,
        error: result.code,
      }),
    );
    return id ? [{ id, role: "assistant", content, ...(toolCalls.length > 0 && { toolCalls }) }, ...results] : [];
  });
  return [{ id: `${run.id}-question`, role: "user", content: run.question }, ...said];
}

function summaryOf({ id, title, assistant, updatedAt, runIds }: Thread): ThreadView {
  return { id, title, assistant, updatedAt, lastRunId: runIds.at(-1) ?? "" };
}

/** @error unknown_thread 404. The thread has expired, was deleted, or is someone else's. */
export function createThreads(store: Store, runs: Runs): Threads {
  /** A deletion that was interrupted can be finished, so that asks for a `deleted` thread too. */
  async function find(
    owner: Owner,
    threadId: string,
    deleted = false,
  ): Promise<{ key: string[]; thread: Thread; revision: number }> {
    for (const unlisted of [false, true]) {
      const key = threadKey({ owner, threadId, unlisted });
      const entry = await store.threads.get(key);
      if (entry && (deleted || !entry.value.deleted)) return { key, thread: entry.value, revision: entry.revision };
    }
    throw new ApiError({
      status: 404,
      code: "unknown_thread",
      message: "There is no such thread. It may have expired, or belong to another key.",
    });
  }

  async function recent(owner: Owner, page: PageRequest): Promise<Page<{ threads: Thread[] }>> {
    const { limit, cursor, unlisted, everyone } = page;
    const path = threadsOf(owner, unlisted).slice(0, everyone ? 1 : undefined);
    const threads: Thread[] = [];
    let last = 0;
    for await (const { value, revision } of store.threads.newestFirst(path, cursor)) {
      if (value.deleted) continue;
      if (threads.length === limit) return { threads, nextCursor: String(last) };
      threads.push(value);
      last = revision;
    }
    return { threads };
  }

  async function remove(owner: Owner, id: string): Promise<void> {
    const { key, thread, revision } = await find(owner, id, true);
    const last = (await store.lastRunOf(thread))?.run;
    // On full storage the run cannot be marked as cancelled, but its holder has been told to stop.
    if (last && !hasEnded(last))
      await runs.cancel(last).catch((error: unknown) => error instanceof StorageFullError || Promise.reject(error));
    if (!(await removeThread(store, key, thread, revision))) await remove(owner, id);
  }

  return {
    async list(owner, page) {
      const { threads, nextCursor } = await recent(owner, page);
      return { threads: threads.map(summaryOf), nextCursor };
    },
    async latestRuns(owner, page) {
      const { threads, nextCursor } = await recent(owner, page);
      const view = async (thread: Thread): Promise<RunView[]> => {
        const last = await store.lastRunOf(thread);
        page.onRead?.(last?.log.bytes ?? 0);
        return last ? [viewOf(last.log.records, last.run)] : [];
      };
      return { runs: (await inBatches(threads, view, LOGS_AT_ONCE)).flat(), nextCursor };
    },
    async read(owner, id, { limit, cursor, onRead }) {
      const { key, thread } = await find(owner, id);
      const ids = [...new Set(thread.runIds)].slice(0, cursor);
      async function tell(runId: string): Promise<{ view: RunView; messages: Message[] }[]> {
        const { run, log } = (await store.load(runId)) ?? {};
        if (!run || !log || !isInThread(run, key)) return [];
        onRead?.(log.bytes);
        const view = viewOf(log.records, run);
        return [{ view, messages: transcript(view, log.records) }];
      }
      const told = (await inBatches(ids.slice(-limit), tell, LOGS_AT_ONCE)).flat();
      return {
        ...summaryOf(thread),
        runs: told.map(({ view }) => view),
        messages: told.flatMap(({ messages }) => messages),
        nextCursor: ids.length > limit ? String(ids.length - limit) : undefined,
      };
    },
    remove,
  };
}
