import type { BaseMessage } from "@langchain/core/messages";
import { sizeOf } from "../graph/history.ts";
import type { Log } from "../graph/log.ts";
import { messagesIn, toldMessage } from "../graph/messages.ts";
import { isInThread, type Loaded, type Store, threadKey } from "./store.ts";

const MAX_LOGS_AT_ONCE = 8;

const isFresh = ({ records: [first] }: Log): boolean => first?.type === "asked" && first.fresh;

/** What was said before a run, as far back as the model's context reaches. */
export async function saidBefore(store: Store, { run, log }: Loaded, contextChars: number): Promise<BaseMessage[]> {
  if (run.unlisted) return (await store.histories.get(run.uid))?.value.map((told) => toldMessage(told)) ?? [];
  if (isFresh(log)) return [];
  const key = threadKey(run);
  const all = (await store.threads.get(key))?.value.runIds ?? [];
  const before = all.includes(run.id) ? all.slice(0, all.lastIndexOf(run.id)) : all;
  const ids = [...new Set(before)].filter((id) => id !== run.id);
  const exchanges: BaseMessage[][] = [];
  for (let size = 0, atOnce = 1; ids.length > 0; atOnce = Math.min(2 * atOnce, MAX_LOGS_AT_ONCE)) {
    for (const earlier of await Promise.all(
      ids
        .splice(-atOnce)
        .toReversed()
        .map((id) => store.load(id)),
    )) {
      if (!earlier || !isInThread(earlier.run, key)) continue;
      const messages = messagesIn(earlier.log.records, true);
      exchanges.unshift(messages);
      size += messages.reduce((sum, message) => sum + sizeOf(message), 0);
      if (size > contextChars || isFresh(earlier.log)) return exchanges.flat();
    }
  }
  return exchanges.flat();
}
