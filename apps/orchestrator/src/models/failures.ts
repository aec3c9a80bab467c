import { RunError } from "../errors.ts";
import type { ModelReply, ModelRequest } from "./model.ts";

/** Where a model is served. */
export interface Endpoint {
  id: string;
  baseUrl: string;
  apiKey?: string;
  /** A try is given up after this long without a byte. */
  silenceMs: number;
}

/** An endpoint, with the words that messages about it need. */
export interface Provider extends Endpoint {
  /** The subject of a sentence, such as `Gemini`. */
  label: string;
  keyVariable: string;
  urlVariable: string;
}

interface Retry {
  reason: string;
  /** The wait that the provider asked for. */
  statedMs?: number;
  /** Otherwise the first wait, which grows by `factor` with each try. */
  backoffMs?: number;
  factor?: number;
  /** The next request differs as the server asked, so this one does not count as a try. */
  adjusted?: boolean;
}

/** A failure that another try may mend. Its message is for when none does. */
export class TransientError extends RunError {
  readonly retry: Retry;

  constructor(code: string, message: string, retry: Retry) {
    super(code, message);
    this.retry = retry;
  }
}

/**
 * A request that does not fit the model's context window, though a shorter one may.
 * @error model_context_exceeded The question and the tools alone outgrow the model's window. Before that, history and
 * results are cut to fit, and the answer says so.
 */
export class TooLongError extends RunError {
  /** What the tries so far were billed. */
  tokens: ModelReply["tokens"];

  constructor(message: string) {
    super("model_context_exceeded", message);
  }
}

/** What a provider said in place of a reply. */
export interface Refusal {
  status: number;
  said: string;
  delayMs?: number;
  badKey?: boolean;
  /** The quota will not come back within a run. */
  spent?: boolean;
  /** The limit is counted by the minute. */
  perMinute?: boolean;
  /** The request does not fit the model's context window. */
  tooLong?: boolean;
  /** The name of the filter that stopped the prompt. */
  blocked?: string;
}

const BUSY_BACKOFF_MS = 1000;
const NETWORK_BACKOFF_MS = 200;
/** With it the waits are 1, 7 and 49 seconds, so the last try falls in another minute. */
const PER_MINUTE_FACTOR = 7;
const MAX_QUOTED_CHARS = 300;

export const CALL_AS_TEXT = "TOOL_CALL_AS_TEXT";

const TOO_LONG_WORDS = new RegExp(
  [
    "maximum (context|prompt|model) length", // OpenAI, vLLM
    "exceeds? (the )?(available |model's |max(imum)? )?context", // OpenAI's Responses, llama.cpp, Ollama
    "context (size|length|window) (has been )?exceeded", // llama.cpp, when its slots share the window
    "(longer|larger|greater) than the (model's |max )?context", // SGLang, LM Studio
    "Range of input length", // DashScope
    "input token count.* exceeds the maximum", // Gemini
    "(prompt|input) (is )?too long",
  ].join("|"),
  "i",
);
const RAISE_WINDOW =
  "its context window: --ctx-size in llama.cpp, --max-model-len in vLLM, OLLAMA_CONTEXT_LENGTH in Ollama.";
const TOOL_LIMIT =
  /\b(?:tools|functions)\b.{0,60}?(?:maximum(?: length| number of items is| of)?|at most|limit(?: is| of)?) (\d+)|(?:at most|maximum(?: of)?|more than) (\d+) (?:tools|function)/i;
const TOOLS_ARE_OFF = /--enable-auto-tool-choice|--jinja|does not support tools/;
const TURN_ON_TOOLS =
  "Start llama.cpp with --jinja, or vLLM with --enable-auto-tool-choice and the model's --tool-call-parser. With Ollama, choose a model that has tools.";

/** @error model_unreachable No connection to the model, after retries. */
export function unreachable({ label, baseUrl, urlVariable }: Provider): RunError {
  return new TransientError(
    "model_unreachable",
    `${label} cannot be reached at ${new URL(baseUrl).origin}. Check the network, any proxy and ${urlVariable}, or set TOOLBUS_MODEL=rules.`,
    { reason: "UNREACHABLE", backoffMs: NETWORK_BACKOFF_MS },
  );
}

/** @error model_interrupted The model's stream broke off or could not be read, after retries. */
export function interrupted({ label }: Provider, how = "broke off or could not be read"): RunError {
  return new TransientError("model_interrupted", `${label}'s reply ${how}. Ask again.`, {
    reason: "STREAM_CUT",
    backoffMs: NETWORK_BACKOFF_MS,
  });
}

/** @error model_timeout The model sent nothing for `TOOLBUS_MODEL_SILENCE_SECONDS`, after retries. */
export function stalled({ label, silenceMs }: Provider): RunError {
  return new TransientError(
    "model_timeout",
    `${label} sent nothing for ${silenceMs / 1000} s. Ask again, or raise TOOLBUS_MODEL_SILENCE_SECONDS.`,
    { reason: "STREAM_STALLED" },
  );
}

/**
 * @error model_no_answer The model's replies were empty or had a malformed call, one never ended, or thinking used up
 * the output limit.
 */
export function noAnswer({ label }: Provider, reason: string, tokens: ModelReply["tokens"]): RunError {
  if (reason === "length") {
    const message = `The model ran out of room before it had an answer. Raise its output limit, or ${RAISE_WINDOW}`;
    // A local server takes a prompt that all but fills the window, and then stops as it does at an output limit.
    return tokens && tokens.output > tokens.input
      ? new RunError("model_no_answer", message)
      : new TooLongError(message);
  }
  const message =
    reason === CALL_AS_TEXT
      ? `${label} sent a tool call as text that cannot be read. ${TURN_ON_TOOLS}`
      : `${label} gave no usable answer (${reason}). Ask again.`;
  return new TransientError("model_no_answer", message, { reason });
}

/** @error model_blocked The provider's content filter stopped the prompt or the reply. */
export function blocked({ label }: Provider, filter: string): RunError {
  return new RunError("model_blocked", `${label} declined to answer (${filter}). Reword the question.`);
}

/**
 * @error model_bad_key The model's key is missing or refused.
 * @error model_not_found The model is unknown or retired, or its address is wrong. On the OpenAI routes, a 404 for an
 * unknown assistant.
 * @error model_quota The provider's rate limit outlasted the retries, or a day's quota or the credit is spent, which is
 * not retried.
 * @error model_too_many_tools The assistant has more tools than the provider takes.
 * @error model_unavailable The provider answered 408, 499 or 5xx, after retries.
 * @error model_refused Any other refusal by the provider, which the message quotes.
 */
export function explainRefusal(provider: Provider, refusal: Refusal, { tools }: ModelRequest): RunError {
  const { label, id, apiKey, keyVariable, urlVariable } = provider;
  const { status, delayMs } = refusal;
  const said = (apiKey ? refusal.said.replaceAll(apiKey, "[key]") : refusal.said).slice(0, MAX_QUOTED_CHARS);
  const retry = { reason: `HTTP_${status}`, statedMs: delayMs, backoffMs: BUSY_BACKOFF_MS };
  if (refusal.blocked) return blocked(provider, refusal.blocked);
  if (status === 401 || refusal.badKey) {
    const fault = apiKey ? "refused the API key" : "needs an API key";
    return new RunError(
      "model_bad_key",
      `${label} ${fault}. Set ${keyVariable} to a valid key, or set TOOLBUS_MODEL=rules.`,
    );
  }
  if (status === 404) {
    return new RunError(
      "model_not_found",
      `${label} has no model ${id}; it may be retired. Set TOOLBUS_MODEL to a current one, or check ${urlVariable}.`,
    );
  }
  if (status === 402 || refusal.spent) {
    return new RunError(
      "model_quota",
      `${label}'s quota for this key is spent. Raise it, or wait until it is renewed.`,
    );
  }
  if (refusal.perMinute) {
    const message = `${label}'s limit on tokens a minute is reached. Ask again in a minute, or raise the limit.`;
    return new TransientError("model_quota", message, { ...retry, factor: PER_MINUTE_FACTOR });
  }
  if (status === 429) {
    const when = delayMs ? `in ${Math.ceil(delayMs / 1000)}s` : "later";
    const message = `${label}'s quota for this key is spent. Ask again ${when}, or raise the quota.`;
    return new TransientError("model_quota", message, retry);
  }
  if (refusal.tooLong || TOO_LONG_WORDS.test(refusal.said)) {
    return new TooLongError(
      `The question and its ${tools.length} tools are too long for the model. Ask a shorter question, give the assistant fewer tools, or raise ${RAISE_WINDOW} ${label} said: ${said}`,
    );
  }
  const limit = TOOL_LIMIT.exec(refusal.said)?.slice(1).find(Boolean);
  // Gemini words the length of a name in the same way, under the path of one tool.
  if (Number(limit) < tools.length && !/\]\.(function\.)?(name|description|parameters)/.test(refusal.said)) {
    return new RunError(
      "model_too_many_tools",
      `${label} takes at most ${limit} tools, and this assistant has ${tools.length}. List the ones it needs under \`tools\` in toolbus.yaml or TOOLBUS_ASSISTANTS, or use a key that is limited to them.`,
    );
  }
  if (TOOLS_ARE_OFF.test(refusal.said)) {
    return new RunError("model_refused", `${label} does not take tools. ${TURN_ON_TOOLS} It said: ${said}`);
  }
  if (status === 408 || status >= 499) {
    const message = `${label} is unavailable (HTTP ${status}). Ask again in a moment.`;
    return new TransientError("model_unavailable", said ? `${message} It said: ${said}` : message, retry);
  }
  return new RunError("model_refused", `${label} refused the request (HTTP ${status}). ${said}`.trim());
}

/** For a server that has said what it wants instead: the next try is made that way. */
export function lacksFeature(provider: Provider, refusal: Refusal, request: ModelRequest): RunError {
  const { code, message } = explainRefusal(provider, refusal, request);
  return new TransientError(code, message, { reason: "UNSUPPORTED_OPTION", adjusted: true });
}
