// Which of a NATS account's streams are Toolbus's data. They are told by name, so that a new store is backed up unless
// it is listed here.
import { UserError } from "@toolbus/runtime";

/**
 * @stored restore 1 Empty. It exists from a restore's first change to its last, and no service starts meanwhile.
 * @stored restore-upload 1 The file that is being restored, until the restore ends, or for a day if it is killed.
 */
export const RESTORE = { marker: "toolbus-restore", upload: "toolbus-restore-upload", topic: "restore-begun" };

/** Caches, and what only the processes that are running now have a use for. */
const PASSING = ["cache", "budgets", "flights", "rates", "sessions", "clock", "restore", "restore-upload"];

/** The name that a bucket, a journal or a queue was opened with. */
export const storeOf = (stream: string): string => stream.replace(/^(KV_)?toolbus-/, "");

export const isLasting = (stream: string): boolean =>
  /^(KV_)?toolbus-[\w-]+$/.test(stream) && !PASSING.includes(storeOf(stream));

/** Throws a `UserError` if these streams are those of a restore that has not ended. */
export function refuseHalfRestored(streams: string[]): void {
  if (!streams.includes(RESTORE.marker)) return;
  throw new UserError(
    "A restore is under way, or was interrupted, so the stored data is not whole. Let it end, or run `toolbus restore` again.",
  );
}
