import { type ReadonlySignal, signal } from "@preact/signals";

const TIMEOUT_MS = 20_000;

export interface Page<Item> {
  items: Item[];
  /** With a filter, even an empty page may have one: the server looks through only so many items at a time. */
  nextCursor?: string | undefined;
}

type Reading = "first" | "next";

/** The pages of a list that have been read so far. No method rejects. */
export interface PagedList<Item> {
  /** Stays as it was while a read is under way, and after one fails. */
  found: ReadonlySignal<(Page<Item> & { asOf: Date }) | undefined>;
  reading: ReadonlySignal<Reading | undefined>;
  failed: ReadonlySignal<{ reading: Reading; cause: unknown } | undefined>;
  /** Starts again from the first page, in place of any read that is under way. */
  refresh(): Promise<void>;
  readNext(): Promise<void>;
}

export function openPagedList<Item>(
  readPage: (cursor: string | undefined, signal: AbortSignal) => Promise<Page<Item>>,
): PagedList<Item> {
  const found = signal<PagedList<Item>["found"]["value"]>(undefined);
  const reading = signal<Reading | undefined>(undefined);
  const failed = signal<PagedList<Item>["failed"]["value"]>(undefined);
  let reads = 0;

  async function read(which: Reading): Promise<void> {
    const number = ++reads;
    const earlier = which === "next" ? found.peek() : undefined;
    reading.value = which;
    failed.value = undefined;
    try {
      const { items, nextCursor } = await readPage(earlier?.nextCursor, AbortSignal.timeout(TIMEOUT_MS));
      if (number !== reads) return;
      found.value = { items: [...(earlier?.items ?? []), ...items], nextCursor, asOf: earlier?.asOf ?? new Date() };
    } catch (cause) {
      if (number !== reads) return;
      failed.value = { reading: which, cause };
    }
    reading.value = undefined;
  }

  return { found, reading, failed, refresh: () => read("first"), readNext: () => read("next") };
}
