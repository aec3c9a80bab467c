import { EventEmitter, once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { type Logger, messageOf, UserError } from "@toolbus/runtime";
import type { Connection } from "./connection.ts";

const FIRST_DELAY_MS = 250;
/**
 * @limit The wait before a hosted server is restarted, which doubles from 250 ms. While a restart fails, its tools are
 * withdrawn.
 */
const MAX_DELAY_MS = 30_000;
/** A child that has lasted this long starts the backoff afresh. */
const STEADY_MS = 10_000;

/** Keeps one child of a server running. */
export interface Supervisor {
  running(): Connection | undefined;
  /** The running child, or else the next one. Nothing when that one fails to start. */
  connection(signal: AbortSignal): Promise<Connection | undefined>;
  close(): Promise<void>;
}

export interface SupervisorOptions {
  log: Logger;
  /** Gives up on the first start. */
  signal: AbortSignal;
  connect(this: void, signal: AbortSignal, onListChanged: () => void): Promise<Connection>;
  /** Is called for each version of the lists, one at a time, and with nothing while the server cannot be restarted. */
  announce(this: void, connection: Connection | undefined): Promise<void>;
}

export function restartDelayMs(failures: number): number {
  return Math.min(FIRST_DELAY_MS * 2 ** failures, MAX_DELAY_MS);
}

/** Throws a `UserError` when the first start fails. Later ones are tried until it is closed. */
export async function supervise(
  title: string,
  { log, signal, connect, announce }: SupervisorOptions,
): Promise<Supervisor> {
  const closing = new AbortController();
  const attempts = new EventEmitter().setMaxListeners(0);
  let current: Connection | undefined;
  let listing: Promise<unknown> = Promise.resolve();
  let isListQueued = false;

  /** In turn, so that an older list never replaces a newer one. */
  function list(): Promise<void> {
    isListQueued = true;
    const next = listing.then(async () => {
      isListQueued = false;
      if (current?.isOpen()) await announce(current);
    });
    listing = next.catch(() => undefined);
    return next;
  }

  function onListChanged(): void {
    if (!isListQueued) list().catch((error: unknown) => log.warn(`The lists stay as they were: ${messageOf(error)}`));
  }

  async function start(until: AbortSignal): Promise<void> {
    current = await connect(until, onListChanged);
    try {
      await list();
    } catch (error) {
      await current.close();
      if (error instanceof UserError) throw error;
      const message = `The server ${title} did not list its tools: ${messageOf(error)}.`;
      throw new UserError(message, { cause: error });
    }
  }

  async function keepRunning(): Promise<void> {
    for (let failures = 0; !closing.signal.aborted; failures++) {
      const since = Date.now();
      const how = await current?.ended;
      if (closing.signal.aborted) return;
      if (Date.now() - since >= STEADY_MS) failures = 0;
      const delayMs = restartDelayMs(failures);
      log.warn({ delayMs }, `The server ${how ?? "is down"}, and will be restarted.`);
      current = undefined;
      try {
        await sleep(delayMs, undefined, { signal: closing.signal });
        await start(closing.signal);
      } catch (error) {
        if (!closing.signal.aborted) log.error(messageOf(error));
        // Calls go to other replicas meanwhile.
        await announce(undefined);
      }
      attempts.emit("done");
    }
  }

  await start(signal);
  const keeping = keepRunning();
  const running = (): Connection | undefined => (current?.isOpen() ? current : undefined);

  return {
    running,
    async connection(until) {
      if (!running()) await once(attempts, "done", { signal: until });
      return running();
    },
    async close() {
      closing.abort();
      await current?.close();
      await keeping;
    },
  };
}
