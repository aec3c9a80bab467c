import { useSignal } from "@preact/signals";
import type { RunSummary, RunView } from "@toolbus/agent-client";
import type { JSX } from "preact";
import { useEffect } from "preact/hooks";
import { getJson } from "../api.ts";
import { WORDS as CHAT_WORDS } from "../chat/words.ts";
import { say } from "../language.ts";
import { Markdown } from "../markdown.tsx";
import { hrefOf, queryOf } from "../route.ts";
import { Outcome } from "../runs/facts.tsx";
import { WORDS } from "./words.ts";

const MAX_REVIEWS = 5;

async function readReviews(subject: string, signal: AbortSignal): Promise<RunView[]> {
  const query = queryOf({ subject, limit: MAX_REVIEWS });
  const { runs } = await getJson<{ runs: RunSummary[] }>(`/v1/run-summaries?${query}`, { signal });
  return Promise.all(runs.map(({ id }) => getJson<RunView>(`/v1/runs/${encodeURIComponent(id)}`, { signal })));
}

function Review({ run: { id, trigger, status, result } }: { run: RunView }): JSX.Element {
  const words = say(WORDS);
  const title = words.reviewBy(trigger?.name ?? "");
  return (
    <div class="inbox-review" role="group" aria-label={title}>
      <p class="turn-marks">
        <strong>{title}</strong>
        {(status !== "done" || result?.partial) && <Outcome status={status} partial={result?.partial} />}
        <a href={hrefOf({ page: "runs", filters: {}, runId: id })}>{words.openRun}</a>
      </p>
      {result && <Markdown text={result.answer} />}
      {result && result.unverified.length > 0 && (
        <p class="notice warn">
          {say(CHAT_WORDS).unverified} <strong>{result.unverified.map(({ text }) => text).join(" · ")}</strong>
        </p>
      )}
      {result && <small class="muted">{words.advice}</small>}
    </div>
  );
}

/** The latest runs that triggers started for events about `subject`. */
export function Reviews({ subject }: { subject: string }): JSX.Element {
  const runs = useSignal<RunView[] | "failed">([]);
  useEffect(() => {
    const leaving = new AbortController();
    readReviews(subject, leaving.signal).then(
      (found) => (runs.value = found),
      () => (runs.value = "failed"),
    );
    return () => leaving.abort();
  }, [subject, runs]);
  if (runs.value === "failed") return <p class="notice warn">{say(WORDS).noReviews}</p>;
  return (
    <>
      {runs.value.map((run) => (
        <Review key={run.id} run={run} />
      ))}
    </>
  );
}
