import { setTimeout as sleep } from "node:timers/promises";
import { within } from "@toolbus/runtime";

/** How long a call has the turn: the first of a tool, and one of a tool that asks. */
const TURN_MS = { first: 500, least: 250, most: 3000 };
/** A turn is not lost to a busy machine: it lasts until the server has caught up, within a limit, and a moment more. */
const CATCH_UP_MS = { most: 3000, after: 50 };
/** After this many calls in a row without a question, a tool is taken not to ask. */
const QUIET_CALLS = 3;
const MAX_SUBJECTS = 10_000;

/** Which tools ask questions, and how soon. Their calls take turns, so that a question usually has one possible asker. */
export interface Habits {
  /** Nothing when the call may start at once. Otherwise it waits, and is given the function that ends its turn. */
  turn(this: void, subject: string, takesQuestions: boolean): Promise<() => void> | undefined;
  asked(subject: string, afterMs: number): void;
  endedQuietly(subject: string): void;
  asks(subject: string): boolean;
  /** Whether it has been seen to end without asking, and is not taken to ask. */
  isQuiet(subject: string): boolean;
}

interface Habit {
  /** 0 for a tool that takes no turn. */
  turnMs: number;
  quietCalls: number;
}

/** `catchUp` resolves once the server has dealt with all that it has been sent. */
export function createHabits(catchUp: () => Promise<unknown>): Habits {
  const habits = new Map<string, Habit>();
  let line: Promise<unknown> = Promise.resolve();

  function habitOf(subject: string): Habit {
    const habit = habits.get(subject) ?? { turnMs: 0, quietCalls: 0 };
    if (habits.size < MAX_SUBJECTS) habits.set(subject, habit);
    return habit;
  }

  const asks = (subject: string): boolean => (habits.get(subject)?.turnMs ?? 0) > 0;

  return {
    asks,
    isQuiet: (subject) => !asks(subject) && (habits.get(subject)?.quietCalls ?? 0) > 0,
    asked(subject, afterMs) {
      const habit = habitOf(subject);
      habit.turnMs = Math.min(Math.max(habit.turnMs, TURN_MS.least + 2 * afterMs), TURN_MS.most);
      habit.quietCalls = 0;
    },
    endedQuietly(subject) {
      const habit = habitOf(subject);
      if (++habit.quietCalls >= QUIET_CALLS) habit.turnMs = 0;
    },
    turn(subject, takesQuestions) {
      if (habits.has(subject) ? !asks(subject) : !takesQuestions) return undefined;
      const before = line;
      let end: () => void;
      line = new Promise<void>((resolve) => (end = resolve));
      return before.then(() => {
        const turnMs = habits.get(subject)?.turnMs ?? TURN_MS.first;
        async function lapse(): Promise<void> {
          if (turnMs > 0) await within(CATCH_UP_MS.most, catchUp(), undefined).then(() => sleep(CATCH_UP_MS.after));
          habitOf(subject);
          end();
        }
        const timer = setTimeout(() => void lapse(), turnMs).unref();
        return () => {
          clearTimeout(timer);
          end();
        };
      });
    },
  };
}
