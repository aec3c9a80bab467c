import type { Bus } from "@toolbus/bus";
import { z } from "zod";
import { type Case, caseOf, needsStaff } from "./cases.ts";
import { INDEX_FORMAT, type Stored } from "./return-store.ts";
import type { Shop } from "./shop.ts";

// Two lists of marks, which follow the returns: `all`, and `pending` for those that need staff. A mark only says where
// to look. Whether a request is pending also depends on its order, so each is checked as it is listed.

/** A page ends here, however few of its marks were worth showing. */
const MAX_MARKS_READ = 500;

const markSchema = z.object({ returnId: z.string(), key: z.array(z.string()) });

export interface Inbox {
  catchUp(): Promise<void>;
  find(returnId: string): Promise<Stored | undefined>;
  /** `cursor` is the `next` of the page before. */
  page(which: {
    show: "pending" | "all";
    limit: number;
    cursor: number | undefined;
    isVisible(this: void, request: Case): boolean;
  }): Promise<{ cases: Case[]; next?: number }>;
  forget(returnId: string): Promise<void>;
}

export async function openInbox(bus: Bus, shop: Shop): Promise<Inbox> {
  const marks = await bus.bucket({ ...INDEX_FORMAT, schema: markSchema });

  /** A mark is written once, so that it keeps its place in the list. */
  const mark = (list: string, { key, record: { returnId } }: Stored): Promise<unknown> =>
    marks.swap([list, returnId], { returnId, key }, undefined);

  const catchUp = shop.returns.follow("inbox", async (batch) => {
    const cases = await Promise.all(batch.map(({ record }) => caseOf(shop, record)));
    const pending = cases.map(needsStaff);
    await Promise.all(batch.map((stored) => mark("all", stored)));
    await Promise.all(
      batch.map(async (stored, at) => {
        if (pending[at]) await mark("pending", stored);
        else if (stored.record.decisions) await marks.erase(["pending", stored.record.returnId]);
      }),
    );
  });

  async function storedAt({ returnId, key }: z.infer<typeof markSchema>): Promise<Stored | undefined> {
    const record = await shop.returns.get(key);
    return record?.returnId === returnId ? { key, record } : undefined;
  }

  return {
    catchUp,
    async find(returnId) {
      await catchUp();
      const entry = await marks.get(["all", returnId]);
      return entry && storedAt(entry.value);
    },
    async page({ show, limit, cursor, isVisible }) {
      await catchUp();
      const cases: Case[] = [];
      let [read, next] = [0, cursor];
      for await (const { value, revision } of marks[show === "all" ? "newestFirst" : "oldestFirst"]([show], cursor)) {
        if (read++ === MAX_MARKS_READ) return { cases, next };
        const stored = await storedAt(value);
        const request = stored && (await caseOf(shop, stored.record));
        if (!request || (show === "pending" && !needsStaff(request))) {
          await marks.erase([show, value.returnId], revision);
        } else if (isVisible(request)) {
          if (cases.length === limit) return { cases, next };
          cases.push(request);
        }
        next = revision;
      }
      return { cases };
    },
    async forget(returnId) {
      await Promise.all(["all", "pending"].map((list) => marks.erase([list, returnId])));
    },
  };
}
