import "./turn.css";
import { answerOf, type Call, isOutage, type Outcome, type RunFacts, type RunState } from "@toolbus/agent-client";
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { ResultView } from "../cards/index.tsx";
import { say } from "../language.ts";
import { linkTarget } from "../links.ts";
import { Markdown } from "../markdown.tsx";
import { RulesBadge } from "../rules-badge.tsx";
import { Approval } from "./approval.tsx";
import { Icon } from "./icon.tsx";
import { Problem } from "./problem.tsx";
import { QuestionForm } from "./question.tsx";
import type { Run } from "./run.ts";
import { Timeline } from "./timeline.tsx";
import { WORDS } from "./words.ts";

/** The same element each time, so that a chart is not drawn again for every word of the answer. */
function Card({ outcome }: { outcome: Outcome }): JSX.Element {
  return useMemo(() => <ResultView {...outcome} />, [outcome]);
}

/** A link to the trace, or its id where there is nothing to link to. */
export function Trace({ facts }: { facts: RunFacts }): JSX.Element {
  const words = say(WORDS);
  const href = linkTarget(facts.traceUrl ?? "");
  return href ? (
    <a href={href} target="_blank" rel="noreferrer">
      {words.openTrace} <Icon name="outside" />
    </a>
  ) : (
    <span>
      {words.trace} <code>{facts.traceId}</code>
    </span>
  );
}

function Marks({ log: { facts, result }, isSample }: { log: RunState; isSample: boolean }): JSX.Element | null {
  const words = say(WORDS);
  if (!facts) return null;
  return (
    <p class="turn-marks">
      {isSample && <span class="badge warn">{words.sample}</span>}
      {facts.model === "rules" ? <RulesBadge /> : <span>{facts.model}</span>}
      {result?.tokens && <span>{words.tokens(result.tokens.input, result.tokens.output)}</span>}
      <Trace facts={facts} />
    </p>
  );
}

/** Whether a tool was down at its last call, so that asking again may give a better answer. */
function metOutage(calls: Call[]): boolean {
  return [...new Map(calls.map(({ name, outcome }) => [name, outcome?.code])).values()].some(isOutage);
}

interface Props {
  run: Run;
  /** Only the last turn can be asked again. */
  onRetry?: (() => void) | undefined;
  onButtonGone: () => void;
}

/** All that a run has done: its steps and cards, the calls that await approval or an answer, and its answer or failure. */
export function Work({ run, isTimed, onRetry, onButtonGone }: Props & { isTimed?: boolean }): JSX.Element {
  const words = say(WORDS);
  const log = run.log.value;
  const { status, result, error } = log;
  const answer = answerOf(log);
  const isUnread = run.isPast && log.lastId === 0;
  const calls = log.turns.flatMap((turn) => turn.calls);

  const askAgain = onRetry && (
    <button class="button" type="button" onClick={onRetry}>
      {WORDS[run.language].askAgain}
    </button>
  );

  function reconnect(): void {
    void run.follow();
    onButtonGone();
  }

  return (
    <>
      {isUnread ? (
        <p class="muted">{words.loading}</p>
      ) : (
        <Timeline log={log} language={run.language} isTimed={isTimed} />
      )}
      {calls.map(({ id, outcome }) => outcome && <Card key={id} outcome={outcome} />)}
      {run.cameTooLate.value && (
        <p class="notice warn" role="alert">
          {words.cameTooLate}
        </p>
      )}
      {status === "paused" &&
        run.pending.value.map((call) => {
          if (run.isSomeoneElses && call.approver !== "staff") {
            return (
              <p key={call.id} class="notice">
                {words.waitsForUser(call.name)}
              </p>
            );
          }
          const props = { run, call, onDecided: onButtonGone };
          return call.question ? (
            <QuestionForm key={call.id} {...props} question={call.question} />
          ) : (
            <Approval key={call.id} {...props} />
          );
        })}
      {answer && (
        <div class="turn-answer">
          <Markdown text={answer} />
        </div>
      )}
      {result?.partial && <p class="notice warn">{words.partial}</p>}
      {result && result.unverified.length > 0 && (
        <p class="notice warn">
          {words.unverified} <strong>{result.unverified.map(({ text }) => text).join(" · ")}</strong>
        </p>
      )}
      {(status === "cancelled" || (status === "done" && metOutage(calls))) && (
        <div class="notice chat-problem" lang={run.language}>
          <p>{WORDS[run.language][status === "done" ? "toolWasDown" : "stopped"]}</p>
          {askAgain}
        </div>
      )}
      {status === "failed" && <Problem title="failed" cause={error} language={run.language} onRetry={onRetry} />}
      {run.connection.value === "retrying" && <p class="notice warn">{words.reconnecting}</p>}
      {run.connection.value === "lost" && (
        <Problem title="lost" cause={run.lostBy.value} language={run.language} onRetry={reconnect}>
          {askAgain}
        </Problem>
      )}
    </>
  );
}

/** A question, and all that its run has done. */
export function Turn({ number, ...props }: Props & { number: number }): JSX.Element {
  const name = say(WORDS).question(number);
  const { question, log, sample } = props.run;
  return (
    <article class="turn" aria-label={name}>
      <h2 class="visually-hidden">{name}</h2>
      <p class="turn-question" dir="auto">
        {question}
      </p>
      <Work {...props} />
      <Marks log={log.value} isSample={sample} />
    </article>
  );
}
