import { askerOf, type RunSummary } from "@toolbus/agent-client";
import type { ComponentChildren, JSX } from "preact";
import { Icon } from "../chat/icon.tsx";
import { say } from "../language.ts";
import { linkTarget } from "../links.ts";
import { isSomeoneElses } from "../me.ts";
import { durationOf, Outcome, Started, tokensOf } from "./facts.tsx";
import { WORDS } from "./words.ts";

export const COLUMNS = ["outcome", "started", "duration", "tokens", "assistant"] as const;

/** `href` opens the run. */
export function RunRow({ run, href }: { run: RunSummary; href: string }): JSX.Element {
  const words = say(WORDS);
  const title = run.title.trim() || words.untitled;
  const traceHref = linkTarget(run.traceUrl ?? "");
  const facts: Record<(typeof COLUMNS)[number], ComponentChildren> = {
    outcome: (
      <>
        <Outcome status={run.status} partial={run.partial} /> {run.status === "failed" && <code>{run.errorCode}</code>}{" "}
        {run.failedCalls > 0 && <small>{words.failedCalls(run.failedCalls)}</small>}
      </>
    ),
    started: <Started at={run.createdAt} />,
    duration: durationOf(run),
    tokens: tokensOf(run.tokens),
    assistant: run.assistant,
  };

  return (
    <li class="run-row">
      <a class="run-title" href={href} dir="auto" aria-haspopup="dialog">
        {title}
      </a>
      <dl class="run-columns">
        {COLUMNS.map((column) => (
          <div key={column} class={`run-${column}`}>
            <dt>{words.columns[column]}</dt>
            <dd>{facts[column]}</dd>
          </div>
        ))}
      </dl>
      {traceHref && (
        <a class="run-trace" href={traceHref} target="_blank" rel="noreferrer" aria-label={words.traceOf(title)}>
          {words.trace} <Icon name="outside" />
        </a>
      )}
      {isSomeoneElses(run) && (
        <small class="run-asker muted" dir="auto">
          {askerOf(run)}
        </small>
      )}
    </li>
  );
}
