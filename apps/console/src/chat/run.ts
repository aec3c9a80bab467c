import { type ReadonlySignal, type Signal, signal } from "@preact/signals";
import {
  EMPTY_RUN,
  fold,
  hasEnded,
  type PendingCall,
  type RunEvent,
  type RunState,
  type RunView,
} from "@toolbus/agent-client";
import { parseJson } from "@toolbus/runtime/json";
import { createParser } from "eventsource-parser";
import { ApiFailure, getJson, request } from "../api.ts";
import type { Language } from "../language.ts";

/** Three of the server's heartbeats. */
const MAX_SILENCE_MS = 45_000;

/** Folds a stream of events into `log`, until the stream ends or falls silent, or `stop` aborts. */
async function readEvents({ body }: Response, log: Signal<RunState>, stop: AbortSignal): Promise<void> {
  if (!body) return;
  let folded = log.peek();
  const parser = createParser({
    onEvent({ id, data }) {
      // The server that sent this page sends its events.
      folded = fold(folded, Number(id), parseJson(data) as RunEvent);
    },
  });
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  const hangUp = (): void => void reader.cancel().catch(() => undefined);
  stop.addEventListener("abort", hangUp);
  if (stop.aborted) hangUp();
  for (;;) {
    const watchdog = setTimeout(hangUp, MAX_SILENCE_MS);
    const { done, value } = await reader.read().finally(() => clearTimeout(watchdog));
    if (done) return;
    parser.feed(value);
    log.value = folded;
  }
}

const RECONNECT = { firstMs: 250, longestMs: 5000, attempts: 30 };
/** A paused run has no stream, and may be decided from another browser or the CLI. */
const PAUSED_POLL_MS = 3000;

type Facts = Pick<RunView, "id" | "question" | "assistant" | "sample"> & {
  /** It had ended before this page saw it. */
  isPast: boolean;
  /** The question's, in which its failures are explained. */
  language: Language;
  isSomeoneElses?: boolean;
};

export interface Run extends Facts {
  log: ReadonlySignal<RunState>;
  pending: ReadonlySignal<PendingCall[]>;
  /** The last reply was not taken, since its question had been settled elsewhere. */
  cameTooLate: ReadonlySignal<boolean>;
  connection: ReadonlySignal<"open" | "retrying" | "lost">;
  /** Why the connection was lost. */
  lostBy: ReadonlySignal<unknown>;
  /** Keeps `log` current until the run ends, the page leaves it or the connection is lost. Never rejects. */
  follow(stream?: Response): Promise<void>;
  /** Looks again at once, if it is waiting. */
  wake(): void;
  decide(id: string, verb: "approve" | "reject", reason?: string): Promise<void>;
  answer(id: string, content: Record<string, unknown>): Promise<void>;
  cancel(): Promise<void>;
}

const isRefusal = (error: unknown): boolean =>
  error instanceof ApiFailure && error.status >= 400 && error.status < 500 && error.status !== 429;

/**
 * `onChange` is called when this page has decided or cancelled the run.
 *
 * All of a browser's tabs share six connections to a host, so a hidden tab follows a run only if it set the run going.
 * That tab keeps its stream, which is what stops a new question from replacing the run.
 */
export function createRun(facts: Facts, leaving: AbortSignal, onChange: () => void): Run {
  const path = `/v1/runs/${encodeURIComponent(facts.id)}`;
  const log = signal(EMPTY_RUN);
  const pending = signal<PendingCall[]>([]);
  const cameTooLate = signal(false);
  const connection = signal<"open" | "retrying" | "lost">("open");
  const lostBy = signal<unknown>(undefined);
  let isOwn = false;
  let onHidden = new AbortController();
  const isUnwatched = (): boolean => document.hidden && !isOwn && !facts.isPast;
  let endNap: (() => void) | undefined;
  /** What was being read at that moment may be stale, so the next nap is skipped too. */
  let isWoken = false;

  function wake(): void {
    isWoken = true;
    endNap?.();
  }

  function onVisibility(): void {
    if (isUnwatched()) onHidden.abort();
    else wake();
  }
  document.addEventListener("visibilitychange", onVisibility, { signal: leaving });

  async function nap(ms: number): Promise<void> {
    await new Promise<void>((resolve) => {
      endNap = resolve;
      setTimeout(resolve, isWoken ? 0 : ms);
    });
    isWoken = false;
  }

  /** Only the run's record knows which calls are still undecided, and whether this pause is its latest. */
  function takePending(view: RunView): boolean {
    const isPaused = view.status === "awaiting_approval" && view.resumeAfter <= log.peek().lastId;
    pending.value = isPaused ? view.pending : [];
    return isPaused;
  }

  const isStillPaused = async (): Promise<boolean> => takePending(await getJson<RunView>(path, { signal: leaving }));

  async function settle(id: string, verb: string, body: object): Promise<void> {
    const isQuestion = pending.peek().some((call) => call.id === id && call.question);
    isOwn = true;
    cameTooLate.value = false;
    try {
      takePending(await getJson<RunView>(`${path}/${verb}`, { body }));
    } catch (error) {
      if (!(isQuestion && error instanceof ApiFailure && error.code === "not_awaiting_approval")) throw error;
      cameTooLate.value = true;
    } finally {
      wake();
    }
    onChange();
  }

  async function advance(stream: Response | undefined): Promise<void> {
    if (isUnwatched()) return nap(PAUSED_POLL_MS);
    if (log.peek().status === "paused" && (await isStillPaused())) {
      connection.value = "open";
      return nap(PAUSED_POLL_MS);
    }
    const before = log.peek();
    const response = stream ?? (await request(`${path}/events?after=${before.lastId}`, { signal: leaving }));
    connection.value = "open";
    onHidden = new AbortController();
    if (isUnwatched()) onHidden.abort();
    await readEvents(response, log, onHidden.signal);
    if (log.peek() === before && !onHidden.signal.aborted) throw new Error("The stream ended with no new event.");
  }

  async function follow(first?: Response): Promise<void> {
    connection.value = "open";
    isOwn ||= first !== undefined;
    let failures = 0;
    for (let stream = first; !leaving.aborted && !hasEnded(log.peek()); stream = undefined) {
      try {
        await advance(stream);
        failures = 0;
      } catch (error) {
        if (isRefusal(error) || ++failures > RECONNECT.attempts) {
          pending.value = [];
          lostBy.value = error;
          connection.value = "lost";
          return;
        }
        connection.value = "retrying";
        await nap(Math.min(RECONNECT.firstMs * 2 ** failures, RECONNECT.longestMs));
      }
    }
  }

  return {
    ...facts,
    log,
    pending,
    cameTooLate,
    connection,
    lostBy,
    follow,
    wake,
    decide: (id, verb, reason) => settle(id, verb, { calls: [id], reason }),
    answer: (id, content) => settle(id, "answer", { call: id, content }),
    async cancel() {
      await request(`${path}/cancel`, { body: {} }).finally(wake);
      onChange();
    },
  };
}
