import { LRUCache } from "lru-cache";
import type { Connection } from "../connection.ts";
import { readMessage, WATCH_RENEWAL_MS, watchSchema, watchSubject } from "../protocol.ts";

const MAX_WATCHES = 10_000;

/** `session` is given only to a worker that keeps sessions apart. */
export type WatchListener = (uri: string, session: string | undefined) => () => void;

/** Keeps each watch until no caller has repeated it for a while. Returns the function that ends them all. */
export function followWatches(
  connection: Connection,
  service: string,
  bySession: boolean,
  start: WatchListener,
): () => void {
  const watches = new LRUCache<string, () => void>({
    max: MAX_WATCHES,
    ttl: 3 * WATCH_RENEWAL_MS,
    ttlAutopurge: true,
    dispose: (stop) => stop(),
  });
  const subscription = connection.subscribe(watchSubject(service), (message) => {
    const watch = readMessage(message, watchSchema);
    if (!watch) return;
    const session = bySession ? watch.session : undefined;
    const key = JSON.stringify([session, watch.uri]);
    watches.set(key, watches.get(key) ?? start(watch.uri, session));
  });
  return () => {
    subscription.unsubscribe();
    watches.clear();
  };
}
