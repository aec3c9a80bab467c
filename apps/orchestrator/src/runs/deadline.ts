import { RunError } from "../errors.ts";
import { replyLimitMs } from "../models/retries.ts";
import type { OrchestratorSettings } from "../settings.ts";

/** How long an invocation may take. */
export const runLimitMs = (settings: OrchestratorSettings): number =>
  replyLimitMs(settings.TOOLBUS_MODEL_SILENCE_SECONDS * 1000);

/**
 * Runs `work` with a signal that follows `parent` and aborts as `run_timeout` after `limitMs`. Once it has aborted, its
 * reason replaces whatever `work` throws, since each library wraps an abort in an error of its own.
 * @error run_timeout The run took too long between two pauses.
 */
export async function withDeadline<T>(
  parent: AbortSignal,
  limitMs: number,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  parent.throwIfAborted();
  const controller = new AbortController();
  const signal = AbortSignal.any([parent, controller.signal]);
  const late = `The run was stopped after ${Math.round(limitMs / 60_000)} minutes. Ask a narrower question, or for a slow model raise TOOLBUS_MODEL_SILENCE_SECONDS.`;
  const timer = setTimeout(() => controller.abort(new RunError("run_timeout", late)), limitMs);
  try {
    return await work(signal);
  } catch (error) {
    throw signal.aborted ? signal.reason : error;
  } finally {
    clearTimeout(timer);
  }
}
