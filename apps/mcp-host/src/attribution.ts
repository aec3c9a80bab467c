import type { InputRequest } from "@toolbus/bus";
import { createHabits, type Habits } from "./habits.ts";
import type { Id } from "./peer.ts";

// Over stdio and SSE, a server's question does not say which call it belongs to, and it must never reach another party.
// So it is held until only one party can have asked it.

/**
 * A server may go on with a cancelled call, and never says when that has ended.
 * @limit How long after a call was cancelled a shared server's questions over stdio or SSE are refused to other
 * parties, since they may be that call's.
 */
const CANCELLED_MAY_ASK_MS = 10_000;
const AMBIGUOUS = "It is not known which of several calls asks this, so nobody was asked. Call again.";

/** The server's request. */
export interface Question extends InputRequest {
  id: Id;
}

/** A call that is running, and is not waiting for an answer. */
export interface Candidate {
  /** Its tool or prompt. */
  subject: string;
  session: string;
  canAnswer(question: Question): boolean;
  take(question: Question): void;
}

export interface Attribution extends Pick<Habits, "turn"> {
  add(candidate: Candidate): void;
  /** It has ended, or waits for an answer. One that was cancelled may have left its question behind. */
  remove(candidate: Candidate, how: "ended" | "asked" | "cancelled"): void;
  assign(question: Question): void;
  /** The server no longer waits for this one. */
  withdraw(id: unknown): void;
}

interface Unassigned {
  at: number;
  /** The calls that were running when it came. A later call cannot have asked it. */
  possible: Set<Candidate>;
  /** The sessions of the cancelled calls that could have. */
  departed: Set<string>;
}

export function createAttribution(
  refuse: (question: Question, why: string) => void,
  catchUp: () => Promise<unknown>,
): Attribution {
  const habits = createHabits(catchUp);
  /** With the time at which each started, or got its answer. */
  const candidates = new Map<Candidate, number>();
  const cancelled = new Set<Candidate>();
  const askers = new WeakSet<Candidate>();
  const unassigned = new Map<Question, Unassigned>();

  function noteAsked(candidate: Candidate, at: number): void {
    askers.add(candidate);
    habits.asked(candidate.subject, at - (candidates.get(candidate) ?? at));
  }

  /** Gives the call that takes the question, or the reason why none does, or nothing while waiting may tell. */
  function judge(
    question: Question,
    { at, possible, departed }: Unassigned,
    waiting: number,
    served: Set<Candidate>,
  ): Candidate | string | undefined {
    const all = [...possible];
    const able = all.filter((one) => one.canAnswer(question));
    if (all.length !== 1 && able.length === 0) return "No client that takes such questions is calling.";
    if (all.every(({ session }) => [...departed].some((other) => other !== session))) return AMBIGUOUS;
    if (all.length === 1) return all[0];

    const isOneParty = all.every(({ session }) => session === all[0]?.session);
    const likely = able.filter(({ subject }) => habits.asks(subject));
    if (isOneParty && likely.length === 1 && waiting === 1) return likely[0];
    if (waiting < all.length) return undefined;
    // Each of them waits for an answer. Within one party, any call can carry any question.
    for (const one of all) habits.asked(one.subject, at - (candidates.get(one) ?? at));
    return isOneParty ? (able.find((one) => !served.has(one)) ?? able[0]) : AMBIGUOUS;
  }

  function review(): void {
    const waiting = unassigned.size;
    const served = new Set<Candidate>();
    for (const [question, state] of unassigned) {
      const verdict = judge(question, state, waiting, served);
      if (!verdict) continue;
      unassigned.delete(question);
      if (typeof verdict === "string") refuse(question, verdict);
      else {
        served.add(verdict);
        noteAsked(verdict, state.at);
        verdict.take(question);
      }
    }
  }

  return {
    turn: habits.turn,
    add: (candidate) => void candidates.set(candidate, performance.now()),
    remove(candidate, how) {
      if (!candidates.delete(candidate) || how === "asked") return;
      if (how === "ended" && !askers.has(candidate)) habits.endedQuietly(candidate.subject);
      if (how === "cancelled" && !habits.isQuiet(candidate.subject)) {
        cancelled.add(candidate);
        setTimeout(() => cancelled.delete(candidate), CANCELLED_MAY_ASK_MS).unref();
      }
      if (unassigned.size === 0) return;
      for (const { possible, departed } of unassigned.values()) {
        if (possible.delete(candidate) && cancelled.has(candidate)) departed.add(candidate.session);
      }
      review();
    },
    assign(question) {
      const departed = new Set([...cancelled].map(({ session }) => session));
      unassigned.set(question, { at: performance.now(), possible: new Set(candidates.keys()), departed });
      review();
    },
    withdraw(id) {
      for (const question of unassigned.keys()) if (question.id === id) unassigned.delete(question);
    },
  };
}
