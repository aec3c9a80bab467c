import { EMPTY_RUN, fold, type PendingCall, textsOf, type Tokens } from "@toolbus/agent-client";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import { FailedRunError } from "../../errors.ts";
import type { NumberedEvent } from "../../runs/service.ts";
import { approvalNotice, unverifiedNotice, type Words } from "./notices.ts";
import { questionNotice } from "./questions.ts";
import type { Delta, FinishReason } from "./wire.ts";

const BREAK = "\n\n";

/**
 * Returns a function that is told a text each time it changes, and streams it. A stream cannot take anything back, so
 * retracted words stay there: a rewrite that starts with the same words carries on from them, and any other follows
 * `restarted`.
 */
export function streamText(restarted: string, send: (text: string) => void): (text: string, isFinal: boolean) => void {
  let sent = "";
  /** How much of it was never retracted. */
  let standing = Infinity;
  return (text, isFinal) => {
    if (text.startsWith(sent)) {
      if (text.length > sent.length) send(text.slice(sent.length));
    } else if (sent.startsWith(text) && !isFinal) {
      standing = Math.min(standing, text.length);
      return;
    } else {
      const rewrite = text.slice(standing);
      send(BREAK + restarted + (rewrite && !rewrite.startsWith(BREAK) ? BREAK : "") + rewrite);
    }
    [sent, standing] = [text, Infinity];
  };
}

export interface Reply {
  content: string;
  reasoning: string;
  finishReason: FinishReason;
  tokens?: Tokens;
}

interface ReplyOptions {
  runId: string;
  events: AsyncIterable<NumberedEvent[]>;
  words: Words;
  /** A front end parses the reply to its own task, so that gets no word about unverified figures. */
  isTask: boolean;
  /** Why the user's answer was not taken, when the reply asks a question again. */
  problems?: string;
  /** What is left of the pause that `events` repeat. */
  stillPending?: PendingCall[];
  isStaff?: boolean;
  onDelta?: (delta: Delta) => void;
}

/** Any other failure is the model's or the bridge's, and so a 502. */
const STATUS: Record<string, ContentfulStatusCode> = {
  cancelled: 409,
  model_blocked: 400,
  model_quota: 429,
  budget_exhausted: 429,
  internal: 500,
  crashed: 500,
  model_unavailable: 503,
  model_timeout: 504,
  run_timeout: 504,
};

/** OpenAI's clients send a 409, 429 or 5xx again by themselves, which would start the whole run again. */
export const NO_RETRY: Record<string, string> = { "x-should-retry": "false" };

const failedRun = (status: ContentfulStatusCode, code: string, message: string): FailedRunError =>
  new FailedRunError({ status, code, message, headers: NO_RETRY });

/**
 * Follows one invocation of a run and words it as a chat reply. Throws a `FailedRunError` when the run fails.
 * @error interrupted 503. A chat completion broke off before its run ended. See `/v1/runs/{id}`.
 */
export async function readReply(options: ReplyOptions): Promise<Reply> {
  const { runId, events, words, isTask, problems, stillPending, isStaff, onDelta } = options;
  const sendContent = streamText(words.restarted, (content) => onDelta?.({ content }));
  const sendReasoning = streamText(words.restarted, (text) => onDelta?.({ reasoning_content: text }));
  let state = EMPTY_RUN;
  const said = (kind: "text" | "thought"): string => state.turns.flatMap((turn) => textsOf(turn, kind)).join(BREAK);

  for await (const batch of events) {
    for (const { id, event } of batch) state = fold(state, id, event);
    const { status, result, pending, error } = state;
    if (error) throw failedRun(STATUS[error.code] ?? 502, error.code, error.message);
    const reasoning = said("thought");
    sendReasoning(reasoning, false);
    if (status === "running") {
      sendContent(said("text"), false);
      continue;
    }
    const [call, pause] = [pending[0], { runId, after: state.lastId }];
    const paragraphs = [
      said("text"),
      result && !said("text").trimEnd().endsWith(result.answer.trim()) && result.answer,
      result?.unverified.length && !isTask && unverifiedNotice(words, result.unverified),
      status === "paused" &&
        (call?.question
          ? questionNotice(words, call.name, call.question, pause, problems)
          : approvalNotice(words, stillPending ?? pending, pause, isStaff)),
    ];
    const content = paragraphs.filter(Boolean).join(BREAK);
    sendContent(content, true);
    return { content, reasoning, finishReason: result?.partial ? "length" : "stop", tokens: result?.tokens };
  }
  throw failedRun(503, "interrupted", `The reply broke off before the run had ended. See /v1/runs/${runId}.`);
}
