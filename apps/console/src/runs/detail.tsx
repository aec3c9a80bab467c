import { useSignal } from "@preact/signals";
import { askerOf, type RunState, type RunSummary, type RunView } from "@toolbus/agent-client";
import type { ComponentChildren, JSX } from "preact";
import { useEffect, useId, useLayoutEffect, useRef } from "preact/hooks";
import { getJson, info } from "../api.ts";
import { Icon } from "../chat/icon.tsx";
import { Problem } from "../chat/problem.tsx";
import { createRun, type Run } from "../chat/run.ts";
import { Trace, Work } from "../chat/turn.tsx";
import { WORDS as CHAT_WORDS } from "../chat/words.ts";
import { language, say } from "../language.ts";
import { isSomeoneElses } from "../me.ts";
import { hrefOf } from "../route.ts";
import { RulesBadge } from "../rules-badge.tsx";
import { Export } from "./export.tsx";
import { durationOf, Outcome, Started, timeTaken, tokensOf } from "./facts.tsx";
import { WORDS } from "./words.ts";

interface Props {
  id: string;
  /** Its row, if the list has it. */
  summary: RunSummary | undefined;
  /** The run has moved on from what its row says. */
  onOutdated: () => void;
  onClose: () => void;
}

interface Opened {
  view: RunView;
  run: Run;
}

/** A run's events catch up with its record, and then overtake it. */
function statusOf({ view, run }: Opened): RunView["status"] {
  const { lastId, status } = run.log.value;
  if (lastId <= view.resumeAfter || run.isPast) return view.status;
  return status === "paused" ? "awaiting_approval" : status;
}

function totalMs({ turns }: RunState, step: "thinkMs" | "actMs"): number | undefined {
  const times = turns.flatMap((turn) => turn[step] ?? []);
  return times.length > 0 ? times.reduce((sum, ms) => sum + ms) : undefined;
}

function Facts({ view, log, summary }: { view: RunView; log: RunState; summary: Props["summary"] }): JSX.Element {
  const words = say(WORDS);
  const time = (ms: number | undefined): string | undefined => (ms === undefined ? ms : timeTaken(Math.max(0, ms)));
  const tokens = log.result?.tokens ?? summary?.tokens;
  const facts: [string, ComponentChildren][] = [
    [words.columns.started, <Started at={view.createdAt} />],
    [words.whose, isSomeoneElses(view) && <bdi>{askerOf(view)}</bdi>],
    [words.columns.assistant, view.assistant],
    [words.model, log.facts?.model === "rules" && !info.value.examples ? <RulesBadge /> : log.facts?.model],
    [words.columns.tokens, tokens && tokensOf(tokens)],
    [words.columns.duration, summary && durationOf(summary)],
    [words.beforeSteps, time(log.beganAt && log.beganAt - Date.parse(view.createdAt))],
    [words.thinking, time(totalMs(log, "thinkMs"))],
    [words.acting, time(totalMs(log, "actMs"))],
  ];
  return (
    <dl class="run-facts">
      {facts
        .filter(([, value]) => value)
        .map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}

/** One run, over the list. A modal dialog leaves the list as it was, and gives the focus back to the run's row. */
export function RunDetail({ id, summary, onOutdated, onClose }: Props): JSX.Element {
  const words = say(WORDS);
  const titleId = useId();
  const dialog = useRef<HTMLDialogElement>(null);
  const body = useRef<HTMLDivElement>(null);
  const opened = useSignal<Opened | undefined>(undefined);
  const failure = useSignal<unknown>(undefined);
  const attempt = useSignal(0);
  const refocus = (): void => body.current?.focus();

  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
    // Only closing gives the focus back, and Back removes the dialog without that.
    return () => element?.close();
  }, []);

  useEffect(() => {
    const leaving = new AbortController();
    async function open(): Promise<void> {
      failure.value = undefined;
      try {
        const view = await getJson<RunView>(`/v1/runs/${encodeURIComponent(id)}`, { signal: leaving.signal });
        // The reader may not be the one who asked, so failures are explained in the page's language.
        const facts = { ...view, isPast: Boolean(view.result ?? view.error), language: language.peek() };
        opened.value = {
          view,
          run: createRun({ ...facts, isSomeoneElses: isSomeoneElses(view) }, leaving.signal, () => undefined),
        };
        await opened.value.run.follow();
      } catch (cause) {
        failure.value = cause;
      }
    }
    void open();
    return () => leaving.abort();
  }, [id, opened, failure, attempt.value]);

  const status = opened.value && statusOf(opened.value);
  useEffect(() => {
    if (status && summary && status !== summary.status) onOutdated();
  }, [status]);

  function retry(): void {
    attempt.value++;
    refocus();
  }

  /** A click would not do, since a selection that is dragged past the edge ends in one. */
  function closeFromBackdrop(event: MouseEvent): void {
    if (event.target !== dialog.current || event.offsetX >= 0) return;
    // The press would take the focus from the row again.
    event.preventDefault();
    onClose();
  }

  const { view, run } = opened.value ?? {};
  const log = run?.log.value;
  return (
    <dialog
      ref={dialog}
      class="run-detail"
      aria-labelledby={titleId}
      onClose={({ currentTarget }) => currentTarget.isConnected && onClose()}
      onMouseDown={closeFromBackdrop}
    >
      <div class="run-detail-head">
        <h2 id={titleId}>{words.run}</h2>
        <span role="status">{status && <Outcome status={status} partial={log?.result?.partial} />}</span>
        <button class="button quiet" type="button" aria-label={words.close} onClick={onClose}>
          <Icon name="close" />
        </button>
      </div>
      <div ref={body} class="run-detail-body turn" tabIndex={-1}>
        {failure.value !== undefined && <Problem title="notOpenedRun" cause={failure.value} onRetry={retry} />}
        {!view && failure.value === undefined && <p class="muted">{words.loading}</p>}
        {view && run && log && (
          <>
            <p class="run-question" dir="auto">
              {view.question}
            </p>
            <Facts view={view} log={log} summary={summary} />
            <p class="turn-marks">
              {view.sample && <span class="badge warn">{say(CHAT_WORDS).sample}</span>}
              {!run.isSomeoneElses && <a href={hrefOf({ page: "chat", threadId: view.threadId })}>{words.inChat}</a>}
              {log.facts?.traceId && <Trace facts={log.facts} />}
            </p>
            {status && ["done", "cancelled", "failed"].includes(status) && <Export key={id} id={id} />}
            <Work run={run} isTimed onButtonGone={refocus} />
          </>
        )}
      </div>
    </dialog>
  );
}
