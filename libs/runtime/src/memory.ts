import { setTimeout as sleep } from "node:timers/promises";
import { getHeapStatistics } from "node:v8";
import type { Settings } from "./settings.ts";

/**
 * How many times over a payload is in memory while it is read, parsed and sent on.
 * @limit How many times its size a payload counts against `TOOLBUS_MEMORY_BUDGET`. What a handler allocates is not
 * counted.
 */
export const COPIES = 6;

/**
 * @limit Work above this size leaves a fifth of the memory budget to smaller work, and is always admitted when alone.
 */
const LARGE_BYTES = 2 ** 20;
const SHARE_OF_ALL_LARGE = 0.8;
/** Nothing counts for more than this, so that any legal payload is admitted once the others have gone. */
const SHARE_OF_ONE = 0.6;
const POLL_MS = 20;

/** One request's or one run's part of a budget. It starts empty. */
export interface Reservation {
  /** Holds this many bytes from now on. Without room it changes nothing, and returns false. */
  resize(bytes: number): boolean;
  /** `resize`, for as long as `isWanted` says to wait for room. */
  resizeWhile(bytes: number, isWanted: () => boolean): Promise<boolean>;
  /** `resize` for what is in memory already. Only later work is refused for it. */
  force(bytes: number): void;
  /** A second, empty reservation, which is released with this one. */
  another(): Reservation;
  /** For good: it holds nothing after this, whatever it is asked. */
  release(this: void): void;
}

export interface MemoryBudget {
  reserve(): Reservation;
}

/** `share` of `TOOLBUS_MEMORY_BUDGET`, which by default is half of what the heap or the container allows. */
export function createBudget({ TOOLBUS_MEMORY_BUDGET: mebibytes }: Settings, share = 1): MemoryBudget {
  const allowed = Math.min(getHeapStatistics().heap_size_limit, process.constrainedMemory() || Infinity);
  const limit = share * (mebibytes ? mebibytes * 2 ** 20 : allowed / 2);
  let used = 0;

  function reserve(): Reservation {
    let held = 0;
    let isReleased = false;
    const others: Reservation[] = [];

    function force(bytes: number): void {
      if (isReleased) return;
      used += bytes - held;
      held = bytes;
    }

    function resize(wanted: number): boolean {
      const bytes = Math.ceil(Math.min(wanted, limit * SHARE_OF_ONE));
      if (bytes > held && used - held + bytes > (bytes > LARGE_BYTES ? limit * SHARE_OF_ALL_LARGE : limit))
        return false;
      force(bytes);
      return true;
    }

    return {
      resize,
      force,
      async resizeWhile(bytes, isWanted) {
        for (; !isReleased && isWanted(); await sleep(POLL_MS)) if (resize(bytes)) return true;
        return false;
      },
      another() {
        const other = reserve();
        if (isReleased) other.release();
        else others.push(other);
        return other;
      },
      release() {
        for (const other of others) other.release();
        force(0);
        isReleased = true;
      },
    };
  }

  return { reserve };
}
