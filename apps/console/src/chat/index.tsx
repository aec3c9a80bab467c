import { useSignal } from "@preact/signals";
import type { JSX } from "preact";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { info } from "../api.ts";
import { type Language, say } from "../language.ts";
import { go, route } from "../route.ts";
import { assistant, Composer, draft } from "./composer.tsx";
import { type Conversation, MAX_RUNS_SHOWN, openConversation } from "./conversation.ts";
import { type Mishap, Problem } from "./problem.tsx";
import type { Run } from "./run.ts";
import { type Following, Scroller } from "./scroller.tsx";
import { Drawer, Threads } from "./threads.tsx";
import { Turn } from "./turn.tsx";
import { Welcome } from "./welcome.tsx";
import { WORDS } from "./words.ts";
import "./chat.css";

const SPOKEN_CHARS = 500;

function newsOf({ log, connection }: Run): string {
  const words = say(WORDS);
  const { status, turns, result, pending } = log.value;
  const tools = turns.at(-1)?.calls.map(({ name }) => name) ?? [];
  if (connection.value === "retrying") return words.reconnecting;
  if (result) {
    const warning = result.unverified.length > 0 ? words.someUnverified : "";
    return `${words.answered} ${warning} ${result.answer.slice(0, SPOKEN_CHARS).replaceAll(/[*#`|]/g, "")}`;
  }
  const asking = pending.find(({ question }) => question);
  if (status === "paused" && asking) return `${words.answerNeeded} ${asking.name}`;
  if (status === "paused" && pending.every(({ approver }) => approver === "staff"))
    return `${words.waitsForStaff} ${tools.join(", ")}`;
  if (status === "paused") return `${words.approvalNeeded} ${tools.join(", ")}`;
  if (status === "cancelled") return words.stopped;
  // A failure is an alert of its own.
  if (status === "failed") return "";
  return tools.length > 0 ? words.calling(tools.join(", ")) : words.thinking;
}

/** Tells a screen reader of each step, and of the answer only once it is whole. */
function Announcer({ run }: { run: Run | undefined }): JSX.Element {
  return (
    <p class="visually-hidden" role="status">
      {run && !run.isPast && newsOf(run)}
    </p>
  );
}

interface Failure {
  title: Mishap;
  cause: unknown;
  language?: Language;
  onRetry?: () => void;
}

/** The conversation that the address names. A new one stays the same when its first question gives it an address. */
function useConversation(): { conversation: Conversation; isNew: boolean } {
  const here = route.value;
  const open = useRef<{ conversation: Conversation; isNew: boolean } | undefined>(undefined);
  return useMemo(() => {
    const id = here.page === "chat" ? here.threadId : undefined;
    if (!open.current || open.current.conversation.id !== id)
      open.current = { conversation: openConversation(id), isNew: id === undefined };
    return open.current;
  }, [here]);
}

export function ChatPage(): JSX.Element {
  const words = say(WORDS);
  const { conversation, isNew } = useConversation();
  const field = useRef<HTMLTextAreaElement>(null);
  const frame = useRef<HTMLElement>(null);
  const follows = useSignal<Following>("answer");
  const isRestoring = useSignal(!isNew);
  const questionsSent = useSignal(0);
  const failure = useSignal<Failure | undefined>(undefined);
  const runs = conversation.runs.value;

  /** On a touch screen the field would bring up a keyboard over the answer. */
  const refocus = (): void => (matchMedia("(pointer: coarse)").matches ? frame : field).current?.focus();

  /** Reaching a button may have taken the reader to the end, or away from it, and the answer is still to come. */
  function resume(): void {
    follows.value = "answer";
    refocus();
  }

  function fail(failed: Failure): void {
    if (!conversation.leaving.aborted) failure.value = failed;
  }

  async function restore(): Promise<void> {
    failure.value = undefined;
    isRestoring.value = true;
    try {
      const name = await conversation.restore();
      if (info.value.assistants.includes(name)) assistant.value = name;
    } catch (cause) {
      fail({ title: "notOpened", cause, onRetry: () => void restore() });
    }
    if (!conversation.leaving.aborted) isRestoring.value = false;
  }

  useLayoutEffect(() => {
    failure.value = undefined;
    follows.value = "answer";
    isRestoring.value = false;
    if (!isNew) void restore();
    return () => conversation.close();
  }, [conversation]);

  async function ask(question: string): Promise<void> {
    failure.value = undefined;
    follows.value = "answer";
    refocus();
    try {
      await conversation.ask(question, assistant.value);
    } catch (cause) {
      if (conversation.leaving.aborted) return;
      if (!draft.value.includes(question)) draft.value = `${question}\n${draft.value}`.trim();
      return fail({ title: "notSent", cause, language: conversation.languageOf(question), onRetry: sendDraft });
    }
    questionsSent.value++;
    const here = route.value;
    if (here.page === "chat" && !here.threadId) go({ page: "chat", threadId: conversation.id });
  }

  function sendDraft(): void {
    const question = draft.value.trim();
    if (!question || conversation.isBusy.value || isRestoring.value) return;
    draft.value = "";
    void ask(question);
  }

  function askAgain(run: Run): void {
    if (info.value.assistants.includes(run.assistant)) assistant.value = run.assistant;
    void ask(run.question);
  }

  function askExample(question: string, able: string): void {
    if (assistant.value !== "default") assistant.value = able;
    void ask(question);
  }

  const list = { currentId: conversation.id, revision: questionsSent.value };
  const isWelcome = runs.length === 0 && !isRestoring.value;
  return (
    <div class="chat">
      <div class="chat-main">
        <Drawer {...list} />
        <Scroller frame={frame} follows={follows}>
          {isWelcome ? <Welcome onAsk={askExample} /> : <h1 class="visually-hidden">{words.conversation}</h1>}
          {isRestoring.value && <p class="muted">{words.loading}</p>}
          {runs.length >= MAX_RUNS_SHOWN && <p class="notice">{words.onlyLatest}</p>}
          {runs.map((run, index) => (
            <Turn
              key={run.id}
              run={run}
              number={index + 1}
              onRetry={run === runs.at(-1) ? () => askAgain(run) : undefined}
              onButtonGone={resume}
            />
          ))}
        </Scroller>
        <div class="chat-foot">
          {failure.value && <Problem {...failure.value} />}
          <Composer
            field={field}
            isBusy={conversation.isBusy.value}
            onSend={sendDraft}
            onStop={() => void conversation.stop().catch((cause: unknown) => fail({ title: "notStopped", cause }))}
          />
        </div>
        <Announcer run={runs.at(-1)} />
      </div>
      <div class="chat-side">
        <Threads {...list} onChosen={refocus} />
      </div>
    </div>
  );
}
