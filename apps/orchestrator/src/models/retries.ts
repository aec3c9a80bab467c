import { setTimeout as sleep } from "node:timers/promises";
import { AIMessage, type ToolCall } from "@langchain/core/messages";
import { RunError } from "../errors.ts";
import { blocked, interrupted, noAnswer, type Provider, stalled, TooLongError, TransientError } from "./failures.ts";
import type { ModelReply, ModelRequest } from "./model.ts";

/** What one try reports to while its stream is open. */
export interface Listener {
  signal: AbortSignal;
  /** Called whenever anything arrives, with its length. */
  onData: (chars: number) => void;
  onText: (delta: string) => void;
  onThought: (delta: string) => void;
}

/** What one try brought, usable or not. */
export interface Draft extends Omit<ModelReply, "message"> {
  text: string;
  calls: ToolCall[];
  ending: "complete" | "output_limit" | "blocked" | "failed" | "cut";
  /** What the provider wants back in later requests. It must be plain JSON, to be stored in the run's log. */
  keep: Record<string, unknown>;
}

type Attempt = (listener: Listener) => Promise<Draft>;

/** Made once, since an abort without a reason costs a stack trace. */
const OVER = new Error("The try is over.");

/**
 * @limit Tries for one reply of a model. A delay that the provider states is kept, unless it would outlast the run. The
 * run then fails.
 */
const MAX_TRIES = 4;
const MAX_ADJUSTMENTS = 8;
/**
 * Of a stream: about 100,000 tokens at one token to an event.
 * @limit One streamed reply of a model. Past it the run fails as `model_no_answer`.
 */
const MAX_STREAM_CHARS = 30_000_000;
/**
 * @limit A run's time between pauses, or five times `TOOLBUS_MODEL_SILENCE_SECONDS` if that is more. It then fails as
 * `run_timeout`.
 */
const RUN_LIMIT_MS = 600_000;

/** How long a reply, and a run, may take. A model that is allowed a long silence gets longer. */
export const replyLimitMs = (silenceMs: number): number => Math.max(RUN_LIMIT_MS, 5 * silenceMs);

/** Tries until a reply is usable, a failure is final, or the tries or the run's time are used up. */
export async function replyWithRetries(
  provider: Provider,
  request: ModelRequest,
  attempt: Attempt,
): Promise<ModelReply> {
  const { signal, deadline, onRetry } = request;
  let tokens: ModelReply["tokens"];
  let [tries, adjustments] = [0, 0];
  for (;;) {
    try {
      const draft = await tryOnce(provider, request, attempt);
      // A try that is thrown away is billed too.
      tokens = addTokens(tokens, draft.tokens);
      return { ...accept(provider, request, draft), tokens };
    } catch (error) {
      if (error instanceof TooLongError) error.tokens = tokens;
      if (!(error instanceof TransientError)) throw error;
      if (error.retry.adjusted && adjustments++ < MAX_ADJUSTMENTS) {
        onRetry(error.retry.reason);
        continue;
      }
      if (++tries === MAX_TRIES) throw error;
      const waitMs = waitAfter(error, tries);
      if (Date.now() + waitMs >= deadline) throw error;
      onRetry(error.retry.reason, waitMs);
      await sleep(waitMs, undefined, { signal }).catch(() => signal.throwIfAborted());
    }
  }
}

/** Up to a quarter longer than needed, so that runs refused together do not come back together. */
function waitAfter({ retry: { statedMs, backoffMs = 0, factor = 2 } }: TransientError, tries: number): number {
  const waitMs = statedMs ?? backoffMs * factor ** (tries - 1);
  return waitMs + Math.min(waitMs, 4000) * (0.05 + Math.random() * 0.2);
}

export function addTokens(a: ModelReply["tokens"], b: ModelReply["tokens"]): ModelReply["tokens"] {
  if (!a || !b) return a ?? b;
  return { input: a.input + b.input, output: a.output + b.output, reasoning: a.reasoning + b.reasoning };
}

/** One try, ended when the caller aborts or the stream falls silent or never stops. */
async function tryOnce(provider: Provider, request: ModelRequest, attempt: Attempt): Promise<Draft> {
  request.signal.throwIfAborted();
  const controller = new AbortController();
  const signal = AbortSignal.any([request.signal, controller.signal]);
  const endless = (): void =>
    controller.abort(new RunError("model_no_answer", `${provider.label}'s reply did not end. Ask for less at once.`));
  const silence = setTimeout(() => controller.abort(stalled(provider)), provider.silenceMs);
  const limit = setTimeout(endless, replyLimitMs(provider.silenceMs));
  const began = performance.now();
  let firstChunkMs: number | undefined;
  let chars = 0;
  let tokens: Draft["tokens"];
  try {
    const draft = await attempt({
      signal,
      onData(length) {
        firstChunkMs ??= performance.now() - began;
        chars += length;
        if (chars > MAX_STREAM_CHARS) endless();
        signal.throwIfAborted();
        silence.refresh();
      },
      onText: (delta) => delta && request.onText(delta),
      onThought: (delta) => delta && request.onThought(delta),
    });
    ({ tokens } = draft);
    request.signal.throwIfAborted();
    // A reply that was complete when its stream fell silent stands.
    if (draft.ending === "cut") signal.throwIfAborted();
    return { ...draft, firstChunkMs };
  } catch (error) {
    throw signal.aborted ? signal.reason : error;
  } finally {
    clearTimeout(silence);
    clearTimeout(limit);
    // Frees the socket of a stream that was left early.
    controller.abort(OVER);
    if (chars > 0 || request.signal.aborted) request.onBilled?.(tokens);
  }
}

function accept(provider: Provider, { onText }: ModelRequest, draft: Draft): ModelReply {
  const { text, calls, ending, keep, responseModel, finishReason, firstChunkMs } = draft;
  if (ending === "blocked") throw blocked(provider, finishReason ?? "no reason given");
  if (ending === "cut") throw interrupted(provider, "ended before it was complete");
  if (ending === "failed" || (text.trim() === "" && calls.length === 0)) {
    throw noAnswer(provider, finishReason ?? "EMPTY", draft.tokens);
  }
  const unfinished = ending === "output_limit" && calls.length === 0;
  const notice = unfinished ? "\n\n[The answer stops here: the model reached its output limit.]" : "";
  if (notice) onText(notice);
  const message = new AIMessage({ content: text + notice, tool_calls: calls, additional_kwargs: keep });
  return { message, responseModel, finishReason, firstChunkMs };
}
