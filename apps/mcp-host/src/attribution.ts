import type { InputRequest } from "@toolbus/bus";
import type { Id } from "./peer.ts";

// Over stdio and SSE, a server's question does not say which call it belongs to, and it must never reach another caller.
// So it is given only to a call that alone can have asked it, and calls that may ask take turns to make that the usual case.

/** How long a call has the turn: one whose tool has asked before, and the first of any tool. */
const TURN_MS = { asks: 2000, unknown: 500 };
const MAX_HABITS = 10_000;

/** The server's request. */
export interface Question extends InputRequest {
  id: Id;
}

/** A call that is running, and is not waiting for an answer. */
export interface Candidate {
  /** Its tool or prompt. */
  subject: string;
  canAnswer(question: Question): boolean;
  take(question: Question): void;
}

export interface Attribution {
  /** Nothing when the call may start at once. Otherwise it waits, and is given the function that ends its turn. */
  turn(subject: string, takesQuestions: boolean): Promise<() => void> | undefined;
  add(candidate: Candidate): void;
  /** It has ended, or waits for an answer. One that was cancelled may have left its question behind. */
  remove(candidate: Candidate, how: "ended" | "asked" | "cancelled"): void;
  assign(question: Question): void;
  /** The server no longer waits for this one. */
  withdraw(id: unknown): void;
}

export function createAttribution(refuse: (question: Question, why: string) => void): Attribution {
  const asks = new Map<string, boolean>();
  const candidates = new Set<Candidate>();
  /** With the calls that were running when each came. A later call cannot have asked it. */
  const unassigned = new Map<Question, Set<Candidate>>();
  let line: Promise<unknown> = Promise.resolve();

  function learn(subject: string, doesAsk: boolean): void {
    if (asks.size < MAX_HABITS && !asks.get(subject)) asks.set(subject, doesAsk);
  }

  function giveUp(question: Question): void {
    for (const { subject } of unassigned.get(question) ?? []) learn(subject, true);
    unassigned.delete(question);
    refuse(question, "It is not known which of several calls asks this, so nobody was asked. Call again.");
  }

  function review(): void {
    const waiting = unassigned.size;
    for (const [question, possible] of unassigned) {
      const [first] = possible;
      if (first && possible.size === 1) {
        unassigned.delete(question);
        learn(first.subject, true);
        first.take(question);
      } else if (![...possible].some((one) => one.canAnswer(question))) {
        unassigned.delete(question);
        refuse(question, "No client that takes such questions is calling.");
      } else if (waiting >= possible.size) giveUp(question);
    }
  }

  return {
    turn(subject, takesQuestions) {
      if (!(asks.get(subject) ?? takesQuestions)) return undefined;
      const before = line;
      let end: () => void;
      line = new Promise<void>((resolve) => (end = resolve));
      return before.then(() => {
        const habit = asks.get(subject);
        if (habit === false) end();
        const timer = setTimeout(
          () => {
            learn(subject, false);
            end();
          },
          TURN_MS[habit ? "asks" : "unknown"],
        ).unref();
        return () => {
          clearTimeout(timer);
          end();
        };
      });
    },
    add: (candidate) => void candidates.add(candidate),
    remove(candidate, how) {
      if (!candidates.delete(candidate)) return;
      if (how === "ended") learn(candidate.subject, false);
      if (how === "asked" || unassigned.size === 0) return;
      for (const [question, possible] of unassigned) {
        if (possible.delete(candidate) && how === "cancelled") giveUp(question);
      }
      review();
    },
    assign(question) {
      unassigned.set(question, new Set(candidates));
      review();
    },
    withdraw(id) {
      for (const question of unassigned.keys()) if (question.id === id) unassigned.delete(question);
    },
  };
}
