import type { Clock, Journal } from "@toolbus/bus";
import { RunError } from "../errors.ts";
import { createQuoter, type LogRecord } from "./records.ts";

/** An entry fits a NATS message. A record that is larger than this is an entry by itself. */
const MAX_ENTRY_BYTES = 256 * 1024;
/** @limit The calls of one turn, with their arguments. With more, the run fails as `model_no_answer`. */
const MAX_CALLS_BYTES = 240 * 1024;
const MAX_DELTA_CHARS = 50_000;
/** Records wait for others to share their entry: briefly at first, and longer the longer a stream has gone on. */
const BATCH = { leastMs: 40, mostMs: 400, shareOfStream: 0.1 };

/** The records that are stamped with their time. */
const TIMED = new Set(["held", "decided", "STEP_STARTED", "STEP_FINISHED", "RUN_FINISHED", "RUN_ERROR"]);

/** Someone else has written to this run's log, so the run is theirs now, or over. */
export class LeaseLostError extends Error {
  override name = "LeaseLostError";
}

/** One run's log, as one reader and writer knows it. */
export interface Log {
  /** Those that are not stored yet included. Streamed text that is stored together is one record. */
  readonly records: readonly LogRecord[];
  /** Their size as JSON. */
  readonly bytes: number;
  /** Stores it soon. With `whole`, text is neither joined nor split. Throws a `RunError` for calls that are too large. */
  append(record: LogRecord, options?: { whole: boolean }): void;
  /** Waits until all is stored. Throws `LeaseLostError`, or why NATS did not store it. */
  flush(): Promise<void>;
}

const isDelta = (record: LogRecord | undefined): record is Extract<LogRecord, { messageId: string; delta: string }> =>
  record?.type === "TEXT_MESSAGE_CONTENT" || record?.type === "REASONING_MESSAGE_CONTENT";

export const bytesOf = (value: unknown): number => Buffer.byteLength(JSON.stringify(value));

/** `flush`, for a writer that can try again. Returns false when someone else wrote first. */
export function tryFlush(log: Log): Promise<boolean> {
  return log.flush().then(
    () => true,
    (error: unknown) => (error instanceof LeaseLostError ? false : Promise.reject(error)),
  );
}

/** Reads a log, which is empty for an unknown run. Without a clock, what is appended gets no time. */
export async function openLog(journal: Journal<LogRecord[]>, runId: string, now?: Clock): Promise<Log> {
  const log = startLog(journal, runId, now);
  for await (const { value, revision } of journal.read(runId)) log.take(value, revision);
  return log;
}

/** A log of which nothing has been read. Writing it fails if the run's id is taken. */
export function startLog(
  journal: Journal<LogRecord[]>,
  runId: string,
  now?: Clock,
): Log & { take(entry: LogRecord[], revision: number): void } {
  const quoter = createQuoter();
  const records: LogRecord[] = [];
  let [revision, written, bytes] = [0, 0, 0];
  let writing = Promise.resolve();
  let timer: NodeJS.Timeout | undefined;
  let streamingSince: number | undefined;

  async function writeEntry(entry: LogRecord[]): Promise<void> {
    const appended = await journal.append(runId, entry, revision);
    if (appended === undefined) throw new LeaseLostError();
    revision = appended;
  }

  async function write(): Promise<void> {
    const batch = records.slice(written).map((record) => quoter.shorten(record));
    written = records.length;
    let entry: LogRecord[] = [];
    let size = 0;
    for (const record of batch) {
      const more = bytesOf(record);
      if (size + more > MAX_ENTRY_BYTES && entry.length > 0) {
        await writeEntry(entry);
        [entry, size] = [[], 0];
      }
      entry.push(record);
      size += more;
      bytes += more;
    }
    if (entry.length > 0) await writeEntry(entry);
  }

  function flush(): Promise<void> {
    clearTimeout(timer);
    timer = undefined;
    return (writing = writing.then(write));
  }

  function append(record: LogRecord, { whole } = { whole: false }): void {
    const last = records.length > written ? records.at(-1) : undefined;
    if (whole) records.push(record);
    else if (!isDelta(record)) {
      if (record.type === "replied" && bytesOf(record.calls ?? []) > MAX_CALLS_BYTES) {
        throw new RunError(
          "model_no_answer",
          `The model's calls take over ${MAX_CALLS_BYTES / 1024} KiB. Ask for less at once.`,
        );
      }
      streamingSince = undefined;
      records.push({ ...record, ...(now && TIMED.has(record.type) && { timestamp: now() }) });
    } else if (record.delta.length > MAX_DELTA_CHARS) {
      for (const [delta] of record.delta.matchAll(/.{1,20000}/gsu)) append({ ...record, delta });
    } else if (isDelta(last) && last.messageId === record.messageId && last.delta.length < MAX_DELTA_CHARS) {
      records[records.length - 1] = { ...last, delta: last.delta + record.delta };
    } else records.push(record);

    const streamedMs = isDelta(record) ? performance.now() - (streamingSince ??= performance.now()) : 0;
    const waitMs = Math.min(BATCH.mostMs, Math.max(BATCH.leastMs, streamedMs * BATCH.shareOfStream));
    // The next flush reports a failure.
    timer ??= setTimeout(() => void flush().catch(() => undefined), waitMs);
  }

  return {
    records,
    get bytes() {
      return bytes;
    },
    append,
    flush,
    take(entry, stored) {
      for (const record of entry) records.push(quoter.restore(record));
      [revision, written, bytes] = [stored, records.length, bytes + bytesOf(entry)];
    },
  };
}
