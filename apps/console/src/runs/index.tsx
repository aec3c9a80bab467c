import type { RunSummary } from "@toolbus/agent-client";
import type { JSX } from "preact";
import { useEffect, useId, useMemo, useRef } from "preact/hooks";
import { getJson } from "../api.ts";
import { Icon } from "../chat/icon.tsx";
import { Problem } from "../chat/problem.tsx";
import { language, say } from "../language.ts";
import { me } from "../me.ts";
import { openPagedList, type PagedList } from "../paged-list.ts";
import { filtersOf, go, hrefOf, queryOf, RUN_STATUSES, type RunFilters } from "../route.ts";
import { RunDetail } from "./detail.tsx";
import { timeTaken } from "./facts.tsx";
import { COLUMNS, RunRow } from "./row.tsx";
import { WORDS } from "./words.ts";
import "./runs.css";

const THRESHOLDS_MS = [2000, 5000, 10_000, 30_000, 60_000];
const PAGE_SIZE = 50;

function openRunList(filters: RunFilters): PagedList<RunSummary> {
  return openPagedList(async (cursor, signal) => {
    const path = `/v1/run-summaries?${queryOf({ ...filters, limit: PAGE_SIZE, cursor })}`;
    const { runs, nextCursor } = await getJson<{ runs: RunSummary[]; nextCursor?: string }>(path, { signal });
    return { items: runs, nextCursor };
  });
}

function Filters({ filters: { status, slowerThanMs } }: { filters: RunFilters }): JSX.Element {
  const words = say(WORDS);
  const id = useId();
  const outcome = status ?? "";
  const threshold = String(slowerThanMs ?? "");
  // The address may name a threshold of its own.
  const thresholds = [...new Set(THRESHOLDS_MS.concat(slowerThanMs ?? []))].toSorted((a, b) => a - b);
  return (
    <>
      <div class="runs-filter">
        <label for={`${id}-outcome`}>{words.columns.outcome}</label>
        <select
          id={`${id}-outcome`}
          value={outcome}
          onChange={(event) => go({ page: "runs", filters: filtersOf(event.currentTarget.value, threshold) })}
        >
          <option value="">{words.anyOutcome}</option>
          {RUN_STATUSES.map((each) => (
            <option key={each} value={each}>
              {words.statuses[each]}
            </option>
          ))}
        </select>
      </div>
      <div class="runs-filter">
        <label for={`${id}-duration`}>{words.columns.duration}</label>
        <select
          id={`${id}-duration`}
          value={threshold}
          onChange={(event) => go({ page: "runs", filters: filtersOf(outcome, event.currentTarget.value) })}
        >
          <option value="">{words.anyDuration}</option>
          {thresholds.map((ms) => (
            <option key={ms} value={ms}>
              {words.slowerThan(timeTaken(ms))}
            </option>
          ))}
        </select>
      </div>
    </>
  );
}

function Empty({ isFiltered, hasOlder }: { isFiltered: boolean; hasOlder: boolean }): JSX.Element {
  const words = say(WORDS);
  return isFiltered || hasOlder ? (
    <section class="card runs-empty">
      <h2>{hasOlder ? words.noMatchYet : words.noMatch}</h2>
      {isFiltered && <a href={hrefOf({ page: "runs", filters: {} })}>{words.clearFilters}</a>}
    </section>
  ) : (
    <section class="card runs-empty">
      <h2>{words.empty}</h2>
      <p class="muted">{words.emptyHint}</p>
      <a href={hrefOf({ page: "chat" })}>{words.toChat}</a>
    </section>
  );
}

export function RunsPage({ filters, runId }: { filters: RunFilters; runId: string | undefined }): JSX.Element {
  const words = say(WORDS);
  const { status, slowerThanMs } = filters;
  const list = useMemo(() => openRunList({ status, slowerThanMs }), [status, slowerThanMs]);
  useEffect(() => void list.refresh(), [list]);
  const rows = useRef<HTMLOListElement>(null);
  const tally = useRef<HTMLParagraphElement>(null);

  const found = list.found.value;
  const failed = list.failed.value;
  const isFiltered = status !== undefined || slowerThanMs !== undefined;
  const isLoading = list.reading.value !== undefined || (!found && !failed);
  const shown = found && words.shown(found.items.length, found.asOf.toLocaleTimeString(language.value));

  /** The focus goes on to the first new row, and does not go down with the button after the last page. */
  async function readOlder(): Promise<void> {
    if (list.reading.peek()) return;
    const before = found?.items.length ?? 0;
    const asker = document.activeElement;
    await list.readNext();
    requestAnimationFrame(() => {
      if (![asker, document.body].includes(document.activeElement)) return;
      const links = rows.current?.querySelectorAll<HTMLElement>(".run-title");
      if (links?.[before]) links[before].focus();
      else if (!asker?.isConnected) (links?.[before - 1] ?? tally.current)?.focus();
    });
  }

  return (
    <div class="page">
      <div class="runs-head">
        <h1>{words.title}</h1>
        <p class="muted">{me.value?.staff ? words.introForStaff : words.intro}</p>
      </div>
      <div class="runs-bar">
        <Filters filters={filters} />
        <p ref={tally} class="muted" role="status" tabIndex={-1}>
          {isLoading ? words.loading : shown}
        </p>
        <button class="button" type="button" onClick={() => void list.refresh()}>
          <Icon name="refresh" /> {words.refresh}
        </button>
      </div>
      {failed?.reading === "first" && <Problem title="notListedRuns" cause={failed.cause} />}
      {found?.items.length === 0 && <Empty isFiltered={isFiltered} hasOlder={found.nextCursor !== undefined} />}
      {found && found.items.length > 0 && (
        <div class="card runs">
          {/* Each row names its own facts for screen readers. */}
          <div class="runs-columns" aria-hidden="true">
            <div>{words.question}</div>
            <div class="run-columns">
              {COLUMNS.map((column) => (
                <div key={column} class={`run-${column}`}>
                  {words.columns[column]}
                </div>
              ))}
            </div>
          </div>
          <ol ref={rows} aria-label={words.title}>
            {found.items.map((run) => (
              <RunRow key={run.id} run={run} href={hrefOf({ page: "runs", filters, runId: run.id })} />
            ))}
          </ol>
        </div>
      )}
      {failed?.reading === "next" && <Problem title="notListedRuns" cause={failed.cause} />}
      {found?.nextCursor !== undefined && (
        <div class="runs-older">
          {isFiltered && <p class="muted">{words.notSearched}</p>}
          <button class="button" type="button" aria-disabled={isLoading} onClick={() => void readOlder()}>
            {isFiltered ? words.searchOlder : words.showOlder}
          </button>
        </div>
      )}
      {runId && (
        <RunDetail
          key={runId}
          id={runId}
          summary={found?.items.find(({ id }) => id === runId)}
          onOutdated={() => void list.refresh()}
          onClose={() => go({ page: "runs", filters })}
        />
      )}
    </div>
  );
}
