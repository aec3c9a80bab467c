/** @limit Calls that wait at one caller while every replica of a worker is full. One more fails as `overloaded`. */
const MAX_WAITING = 1000;
/**
 * @limit How long a call, or a new session of a stateful server, waits for a replica with room. Then it fails as
 * `overloaded`.
 */
const MAX_WAIT_MS = 10_000;
const POLL_MS = 20;

export interface QueuedCall {
  /** When the call first had to wait. It keeps its place when it is turned away again. */
  readonly since: number;
  /** `replica` has just finished a call, so it probably has room. */
  proceed(replica?: string): void;
  refuse(): void;
}

/** The calls that wait, oldest first, because every replica of one worker is full. Workers themselves queue nothing. */
export interface Backlog {
  readonly length: number;
  join(queued: QueuedCall): void;
  leave(queued: QueuedCall): void;
  /** Lets the first call go to a replica that has just made room. */
  advance(replica: string | undefined): void;
}

export function createBacklog(): Backlog {
  const calls: QueuedCall[] = [];
  let polling: NodeJS.Timeout | undefined;
  let burst = 1;

  /** Room that other callers or new replicas make is not announced, so it is tried for, more boldly while it is found. */
  function poll(): void {
    const expired = calls.findLastIndex(({ since }) => performance.now() - since > MAX_WAIT_MS) + 1;
    for (const queued of calls.splice(0, expired)) queued.refuse();
    const going = calls.splice(0, burst);
    burst = Math.min(burst * 2, MAX_WAITING);
    polling = calls.length > 0 ? setTimeout(poll, POLL_MS) : undefined;
    for (const queued of going) queued.proceed();
  }

  const seen = new WeakSet<QueuedCall>();
  return {
    get length() {
      return calls.length;
    },
    join(queued) {
      const isBack = seen.has(queued);
      if (!isBack && calls.length >= MAX_WAITING) return queued.refuse();
      seen.add(queued);
      if (isBack || !polling) burst = 1;
      calls.splice(calls.findLastIndex(({ since }) => since <= queued.since) + 1, 0, queued);
      polling ??= setTimeout(poll, POLL_MS);
    },
    leave(queued) {
      const index = calls.indexOf(queued);
      if (index >= 0) calls.splice(index, 1);
    },
    advance: (replica) => calls.shift()?.proceed(replica),
  };
}
