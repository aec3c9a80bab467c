// A service holds revisions, secrets and cursors that a restore makes wrong: a trigger would take every restored event
// for a new one. So it leaves NATS as a restore begins, and ends once that is over, for whatever runs it to start another.
// It does not end sooner, because the restore may be running in its container.
import { setTimeout as sleep } from "node:timers/promises";
import { UserError } from "@toolbus/runtime";
import type { Connection } from "../connection.ts";
import { RESTORE } from "../store/lasting.ts";

const POLL_MS = 500;
/** Lets the command that restored print its result. */
const LINGER_MS = 3000;

/** Closes `connection`, and rejects with a `UserError` once the restore is over. It resolves if `signal` aborts first. */
export async function standAside(
  connection: Connection,
  connectAgain: () => Promise<Connection>,
  signal: AbortSignal,
): Promise<void> {
  const { log } = connection.telemetry;
  log.warn("A restore has begun. This process does no more work, and ends when that is over.");
  // Every background task would now warn of the closed connection, over and over, and promise to try again.
  if (log.isLevelEnabled("warn")) log.level = "error";
  await connection.nats.close();
  let watcher: Connection | undefined;
  async function isOver(): Promise<boolean> {
    watcher ??= await connectAgain();
    const { streams } = await watcher.nats.jetstreamManager({ checkAPI: false });
    for await (const name of streams.names()) if (name === RESTORE.marker) return false;
    return true;
  }
  const pause = (ms: number): Promise<void> => sleep(ms, undefined, { signal }).catch(() => undefined);
  while (!signal.aborted && !(await isOver().catch(() => false))) await pause(POLL_MS);
  await watcher?.close();
  await pause(LINGER_MS);
  if (!signal.aborted) throw new UserError("The stored data was replaced from a backup. Start this again to serve it.");
}
