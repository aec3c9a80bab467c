import type { ComponentChildren, JSX } from "preact";
import { useEffect, useId, useMemo } from "preact/hooks";
import { Problem } from "../chat/problem.tsx";
import { say } from "../language.ts";
import { openPagedList, type Page } from "../paged-list.ts";
import { WORDS } from "./words.ts";

interface Props<Item> {
  title: string;
  /** What it says when nothing waits. */
  empty: string;
  controls?: ComponentChildren;
  /** Another function is another list. */
  readPage: (cursor: string | undefined, signal: AbortSignal) => Promise<Page<Item>>;
  /** An entry, with a key. */
  children: (item: Item) => JSX.Element;
}

/** One of the inbox's lists. */
export function Section<Item>({ title, empty, controls, readPage, children }: Props<Item>): JSX.Element {
  const words = say(WORDS);
  const titleId = useId();
  const list = useMemo(() => openPagedList(readPage), [readPage]);
  useEffect(() => void list.refresh(), [list]);
  const [found, failed] = [list.found.value, list.failed.value];
  return (
    <section class="inbox-section" aria-labelledby={titleId}>
      <div class="inbox-head">
        <h2 id={titleId}>{title}</h2>
        {controls}
      </div>
      {!found && !failed && <p class="muted">{words.loading}</p>}
      {found?.items.length === 0 && found.nextCursor === undefined && <p class="notice muted">{empty}</p>}
      {found?.items.map(children)}
      {failed && <Problem title="notListedInbox" cause={failed.cause} />}
      {found?.nextCursor !== undefined && (
        <button class="button" type="button" onClick={() => void list.readNext()}>
          {words.showMore}
        </button>
      )}
    </section>
  );
}
