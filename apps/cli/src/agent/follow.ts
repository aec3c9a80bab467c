import { setTimeout as delay } from "node:timers/promises";
import { EMPTY_RUN, fold, type Language, type RunFacts } from "@toolbus/agent-client";
import { messageOf } from "@toolbus/runtime";
import { cancelRun, type Orchestrator, readRun, Refusal, type StreamEvent } from "./client.ts";
import { type Ending, endingOf, type Screen, show } from "./ending.ts";
import { linesOf, type Step, stepsOf } from "./steps.ts";

const REATTACH_FOR_MS = 60_000;
const REATTACH_EVERY_MS = 250;
/** A cancelled run is followed this much longer, so that its thread is free for the next question. */
const CANCEL_GRACE_MS = 5000;

export interface Following {
  orchestrator: Orchestrator;
  screen: Screen;
  /** Cancels the run. */
  signal: AbortSignal;
  /** Failures are explained in it. */
  language: Language;
  reattachForMs?: number;
}

export interface Follower {
  /** Takes in the invocations that are over, without showing them. */
  catchUp(lastId: number): Promise<void>;
  /** Shows an invocation to its end. `open` starts the run, and its refusal is thrown. */
  invocation(open?: (stop: AbortSignal) => AsyncIterable<StreamEvent>): Promise<Ending>;
  /** The number of the last event that it has seen. */
  lastId(): number;
  seen(): Partial<RunFacts> & { steps: Step[] };
}

const lost = (message: string): Ending => ({ status: "failed", error: { code: "connection_lost", message } });

/** Follows one run over as many connections as it takes, and sees each event once. */
export function followRun(runId: string, following: Following): Follower {
  const { orchestrator, screen, signal, language, reattachForMs = REATTACH_FOR_MS } = following;
  let state = EMPTY_RUN;
  let after = 0;

  function take({ id = after, event }: StreamEvent): string[] {
    const before = state;
    after = id;
    if (!event) return [];
    state = fold(state, id, event);
    return linesOf(before, event, language);
  }

  async function showEvents(stream: AsyncIterable<StreamEvent>, onOpen: () => void): Promise<Ending | undefined> {
    for await (const received of stream) {
      onOpen();
      show(screen, ...take(received));
      const ending = /^RUN_(FINISHED|ERROR)$/.test(received.event?.type ?? "") && endingOf(state);
      if (ending) return ending;
    }
    return undefined;
  }

  async function reattach(stop: AbortSignal, onOpen: () => void): Promise<Ending> {
    let deadline = Date.now() + reattachForMs;
    let told = false;
    while (!stop.aborted) {
      const [before, began] = [after, Date.now()];
      let opened = false;
      try {
        const ending = await showEvents(readRun(orchestrator, runId, after, stop), () => {
          opened = true;
          onOpen();
        });
        if (ending) return ending;
      } catch (error) {
        if (error instanceof Refusal) return lost(`The run can no longer be followed. ${error.message}`);
      }
      // A connection that brought something, or that lasted through a slow tool, starts the wait afresh.
      if (after > before || (opened && Date.now() - began > reattachForMs / 2)) deadline = Date.now() + reattachForMs;
      if (Date.now() >= deadline)
        return lost(`The connection to the orchestrator was lost. Run ${runId} may still finish once it is back.`);
      if (!told && !stop.aborted) show(screen, "The connection to the orchestrator was lost. Reattaching…");
      told = true;
      await delay(REATTACH_EVERY_MS);
    }
    return { status: "cancelled" };
  }

  return {
    lastId: () => after,
    seen: () => ({ ...state.facts, steps: stepsOf(state) }),

    async catchUp(lastId) {
      for await (const received of readRun(orchestrator, runId, 0, signal)) {
        take(received);
        if (after >= lastId) break;
      }
      after = lastId;
    },

    async invocation(open) {
      const stop = new AbortController();
      let exists = !open;
      let cancelling: Promise<unknown> | undefined;
      let grace: NodeJS.Timeout | undefined;
      // A run can be cancelled only once the orchestrator has it, so this is tried at each sign of life too.
      const cancelIfAsked = (): void => {
        if (!signal.aborted) return;
        grace ??= setTimeout(() => stop.abort(), CANCEL_GRACE_MS);
        if (!exists) return;
        cancelling ??= cancelRun(orchestrator, runId).catch((error: unknown) => {
          show(screen, `Run ${runId} may go on, since it could not be cancelled. ${messageOf(error)}`);
          stop.abort();
        });
      };
      const onOpen = (): void => {
        exists = true;
        cancelIfAsked();
      };
      signal.addEventListener("abort", cancelIfAsked);
      try {
        cancelIfAsked();
        const ending = (open && (await showEvents(open(stop.signal), onOpen))) ?? (await reattach(stop.signal, onOpen));
        return cancelling && ending.status === "awaiting_approval" ? { status: "cancelled" } : ending;
      } finally {
        signal.removeEventListener("abort", cancelIfAsked);
        clearTimeout(grace);
        await cancelling;
      }
    },
  };
}
