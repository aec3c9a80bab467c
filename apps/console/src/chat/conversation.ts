import { computed, type ReadonlySignal, signal } from "@preact/signals";
import { type RunView, usualAssistant } from "@toolbus/agent-client";
import { languageOf } from "@toolbus/runtime/language";
import { getJson, info, request } from "../api.ts";
import { type Language, language } from "../language.ts";
import { createRun, type Run } from "./run.ts";

/** A browser has six connections to a host, and a live run keeps one. */
const READS_AT_ONCE = 3;
/** @limit The latest runs of a thread that the console's chat shows. */
export const MAX_RUNS_SHOWN = 100;

/** One thread, as this page has it open. */
export interface Conversation {
  id: string;
  runs: ReadonlySignal<Run[]>;
  isBusy: ReadonlySignal<boolean>;
  /** Reads the runs that the page lacks, and reattaches to a live one. Resolves with the thread's assistant. */
  restore(): Promise<string>;
  /** Resolves once the server has taken the question. Rejects, leaving no trace, if it has not. */
  ask(question: string, assistant: string): Promise<void>;
  /** A question that shows no language, such as a bare id, keeps that of the one before, or the page's. */
  languageOf(question: string): Language;
  stop(): Promise<void>;
  /** Aborted once it is closed. Its run goes on at the server. */
  leaving: AbortSignal;
  close(): void;
}

/** `crypto.randomUUID` is missing on a plain-http host. */
function randomId(): string {
  return Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** With no id, a new thread, which the server learns of with its first question. */
export function openConversation(id = randomId()): Conversation {
  const closer = new AbortController();
  const leaving = closer.signal;
  const runs = signal<Run[]>([]);
  let sending: Promise<unknown> = Promise.resolve();

  const nextLanguage = (question: string): Language =>
    languageOf(question, runs.peek().at(-1)?.language ?? language.peek());

  // Tabs tell each other only that the thread has changed. Each then asks the server, with its own key.
  const otherTabs = new BroadcastChannel(`toolbus.thread.${id}`);
  otherTabs.addEventListener("message", () => {
    runs.peek().at(-1)?.wake();
    restore().catch(() => undefined);
  });

  function tellOtherTabs(): void {
    if (!leaving.aborted) otherTabs.postMessage("changed");
  }

  function add(facts: Pick<Run, "id" | "question" | "assistant" | "sample" | "isPast">): Run {
    const run = createRun({ ...facts, language: nextLanguage(facts.question) }, leaving, tellOtherTabs);
    runs.value = [...runs.peek(), run];
    return run;
  }

  async function restore(): Promise<string> {
    const query = new URLSearchParams({ threadId: id, limit: String(MAX_RUNS_SHOWN) });
    const views = (await getJson<{ runs: RunView[] }>(`/v1/runs?${query.toString()}`, { signal: leaving })).runs;
    const unread = views
      .filter((view) => !runs.peek().some((run) => run.id === view.id))
      .map((view) => add({ ...view, isPast: Boolean(view.result ?? view.error) }));
    const readNewestFirst = async (): Promise<void> => {
      for (let run = unread.pop(); run; run = unread.pop()) await run.follow();
    };
    for (let reader = 0; reader < READS_AT_ONCE; reader++) void readNewestFirst();
    return views.at(-1)?.assistant ?? usualAssistant(info.value.assistants);
  }

  async function ask(question: string, assistant: string): Promise<void> {
    const last = runs.value.at(-1);
    const run = add({ id: randomId(), question, assistant, sample: info.value.sample, isPast: false });
    const sent = request(`/v1/agents/${encodeURIComponent(assistant)}`, {
      body: { threadId: id, runId: run.id, messages: [{ role: "user", content: question }] },
      signal: leaving,
    });
    sending = sent;
    try {
      void run.follow(await sent);
    } catch (error) {
      runs.value = runs.value.filter((each) => each !== run);
      throw error;
    }
    // If that one awaited approval, the question has cancelled it.
    last?.wake();
    tellOtherTabs();
  }

  return {
    id,
    runs,
    isBusy: computed(() => {
      const run = runs.value.at(-1);
      return run?.isPast === false && run.log.value.status === "running" && run.connection.value !== "lost";
    }),
    restore,
    ask,
    languageOf: nextLanguage,
    async stop() {
      // A run cannot be cancelled before the server has it.
      const [sent] = await Promise.allSettled([sending]);
      if (sent.status === "fulfilled") await runs.value.at(-1)?.cancel();
    },
    leaving,
    close() {
      closer.abort();
      otherTabs.close();
    },
  };
}
