import type { CloudEvent } from "@toolbus/bus";
import { bytesOf } from "../graph/log.ts";
import { questionAbout } from "./question.ts";
import { chainOf, hasValidLabels } from "./report.ts";
import { startRun } from "./run.ts";
import { DEFAULT_PER_MINUTE, type EventTrigger } from "./trigger.ts";
import type { Turn } from "./turn.ts";
import { identityOf, walkEvents } from "./walk.ts";

/**
 * No trigger comes twice in a chain, but many that set each other off could still make very many chains.
 * @limit Triggers that led to an event. At this many it starts no run. None takes an event that it led to, but a loop
 * through another system is slowed only by `perMinute`.
 */
const MAX_CHAIN = 4;
/**
 * Room for any 64 KiB that a tool emits, even if each character must be escaped.
 * @limit A trigger's prompt with its quoted event. A larger one is skipped.
 */
const MAX_QUESTION_BYTES = 640 * 1024;
const MINUTE_MS = 60_000;

function questionOrFault(prompt: string, event: CloudEvent): string | { reason: string; message: string } {
  if (chainOf(event).length >= MAX_CHAIN)
    return { reason: "chain_too_long", message: `An event starts no run, since ${MAX_CHAIN} triggers led to it.` };
  if (!hasValidLabels(event))
    return { reason: "invalid_event", message: "An event starts no run, since an attribute is empty or too long." };
  const question = questionAbout(prompt, event);
  if (bytesOf(question) <= MAX_QUESTION_BYTES) return question;
  return { reason: "too_large", message: `An event starts no run, since it is over ${MAX_QUESTION_BYTES / 1024} KiB.` };
}

/** Starts a run for each event that has come, as fast as the trigger's rate allows. */
export function runOnEvents(turn: Turn, trigger: EventTrigger): Promise<void> {
  const { store, cursor, report } = turn;
  const { prompt, perMinute = DEFAULT_PER_MINUTE } = trigger;

  return walkEvents(turn, trigger, async (event) => {
    const question = questionOrFault(prompt, event);
    if (typeof question !== "string") return report.trouble("skipped", question, event).then(() => ({}));

    const { window: known } = cursor.state;
    const window = known && store.now() - known.since < MINUTE_MS ? known : { since: store.now(), runs: 0 };
    if (window.runs >= perMinute) {
      if (window.isReported) return "wait";
      const message = `The trigger has started ${perMinute} runs in a minute, so its events wait. Look for a loop, or raise its perMinute.`;
      await report.trouble("throttled", { reason: "rate", message }, event);
      await cursor.save({ window: { ...window, isReported: true } });
      return "wait";
    }
    await startRun(turn, trigger, { occasion: identityOf(event), question, event });
    return { window: { ...window, runs: window.runs + 1 } };
  });
}
