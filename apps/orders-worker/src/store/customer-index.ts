import { personKey } from "@toolbus/bus";
import { type Order, positionOf } from "../order.ts";

// One sorted list of "CUSTOMER POSITION" for a generation, cut into pages. A page of a customer's orders therefore costs
// the same however many orders the shop has, or that customer.

const PAGE_ENTRIES = 256;
/** Two customers with one digest cost a look-up, since an order is listed only if it names the customer itself. */
const DIGEST_CHARS = 12;
/** Sorts after every position. */
export const NEWEST = "~";

/** Up to `count` positions of a customer's orders that come before `before`, newest first. */
export type IndexReader = (customer: string, before: string, count: number) => Promise<string[]>;

const prefixOf = (customer: string): string => `${personKey(customer).slice(0, DIGEST_CHARS)} `;

/** None for a guest's order. */
export function entryOf(order: Order): string[] {
  return order.customer === undefined ? [] : [prefixOf(order.customer) + positionOf(order)];
}

/** In descending order. */
export function pagesOf(entries: string[]): string[][] {
  const sorted = entries.toSorted().reverse();
  return Array.from({ length: Math.ceil(sorted.length / PAGE_ENTRIES) }, (_, page) =>
    sorted.slice(page * PAGE_ENTRIES, (page + 1) * PAGE_ENTRIES),
  );
}

/** Pages never change, so the binary search remembers the last entry of each that it has seen. */
export function readIndex(pages: number, readPage: (page: number) => Promise<string[]>): IndexReader {
  const lasts = new Map<number, string>();

  async function firstPageBelow(bound: string): Promise<number> {
    let [low, high] = [0, pages];
    while (low < high) {
      const middle = Math.floor((low + high) / 2);
      const last = lasts.get(middle) ?? (await readPage(middle)).at(-1) ?? "";
      lasts.set(middle, last);
      if (last < bound) high = middle;
      else low = middle + 1;
    }
    return low;
  }

  return async (customer, before, count) => {
    const prefix = prefixOf(customer);
    const found: string[] = [];
    for (let page = await firstPageBelow(prefix + before); page < pages && found.length < count; page++) {
      const entries = await readPage(page);
      found.push(...entries.filter((entry) => entry.startsWith(prefix) && entry < prefix + before));
      if (!entries.at(-1)?.startsWith(prefix)) break;
    }
    return found.slice(0, count).map((entry) => entry.slice(prefix.length));
  };
}
