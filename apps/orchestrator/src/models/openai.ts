import { APIConnectionError, APIError, OpenAI } from "openai";
import { getGlobalDispatcher } from "undici";
import { chatCompletions } from "./chat-completions.ts";
import { eventsOf, failedBodySchema } from "./event-stream.ts";
import { type Endpoint, explainRefusal, interrupted, lacksFeature, type Refusal, unreachable } from "./failures.ts";
import { IMAGE_TYPES, type ImageBudget, imageBudgets } from "./images.ts";
import type { Model, ModelRequest } from "./model.ts";
import { responses, STALE_ITEMS } from "./responses.ts";
import { type Draft, type Listener, replyLimitMs, replyWithRetries } from "./retries.ts";

/** Regional hosts, such as `eu.api.openai.com`, included. */
const OWN_HOST = /(^|\.)api\.openai\.com$/;
const WANTS_RESPONSES = /v1\/responses|Responses API/i;

/** A model at OpenAI, through its Responses API, or behind any server that speaks its chat completions. */
export function openAiModel(endpoint: Endpoint): Model {
  const { id, apiKey, baseUrl } = endpoint;
  const server = new URL(baseUrl);
  const provider = {
    ...endpoint,
    label: "The model server",
    keyVariable: "OPENAI_API_KEY",
    urlVariable: "OPENAI_BASE_URL",
  };
  const client = new OpenAI({
    baseURL: baseUrl,
    // The client insists on a key, and a null header keeps the stand-in off the wire.
    apiKey: apiKey ?? "none",
    defaultHeaders: apiKey ? {} : { authorization: null },
    organization: null,
    project: null,
    maxRetries: 0,
    timeout: replyLimitMs(endpoint.silenceMs),
    logLevel: "off",
    fetch: fetchWithoutTimeouts,
  });
  const learned = new Set(OWN_HOST.test(server.hostname) ? ["responses"] : []);
  const budgetFor = imageBudgets(IMAGE_TYPES);

  /** A refusal that names what the server wants instead adds to `quirks`, for the next try. */
  async function attempt(
    request: ModelRequest,
    quirks: Set<string>,
    images: ImageBudget,
    listener: Listener,
  ): Promise<Draft> {
    const api = quirks.has("responses") ? responses : chatCompletions;
    const exchange = { model: id, request, quirks, imageLimits: images.limits() };
    try {
      const response = await api.send(client, exchange, listener.signal);
      listener.onData(0);
      const draft = await api.read(eventsOf(response, listener), exchange, listener);
      // Only what has worked is remembered.
      for (const quirk of quirks) if (quirk !== STALE_ITEMS) learned.add(quirk);
      return images.accept(draft);
    } catch (error) {
      if (error instanceof APIConnectionError) throw unreachable(provider);
      if (!(error instanceof APIError)) throw interrupted(provider);
      const refusal = refusalOf(error);
      if (images.learn(refusal)) throw lacksFeature(provider, refusal, request);
      const asked =
        WANTS_RESPONSES.test(refusal.said) && api !== responses ? ["responses"] : api.quirksFor(refusal.said, exchange);
      const failure = explainRefusal(provider, refusal, request);
      if (asked.every((quirk) => quirks.has(quirk)) && !images.reduce(refusal, failure)) throw failure;
      for (const quirk of asked) quirks.add(quirk);
      throw lacksFeature(provider, refusal, request);
    }
  }

  return {
    name: `openai:${id}`,
    id,
    provider: "openai",
    server,
    reply(request) {
      const quirks = new Set(learned);
      const images = budgetFor(request.messages);
      return replyWithRetries(provider, request, (listener) => attempt(request, quirks, images, listener));
    },
  };
}

async function fetchWithoutTimeouts(url: string | URL | Request, init?: RequestInit): Promise<Response> {
  // By itself fetch gives up after five minutes of silence, which a model on a CPU can take to read a prompt.
  const dispatcher = getGlobalDispatcher().compose(
    (dispatch) => (options, handler) => dispatch({ ...options, headersTimeout: 0, bodyTimeout: 0 }, handler),
  );
  const response = await fetch(url, Object.assign({}, init, { dispatcher }));
  if (response.status < 400 || !response.headers.get("content-type")?.includes("json")) return response;
  // The client reads only the `error` of a JSON refusal. Some servers put their words beside it, and Google in a list.
  const [body]: unknown[] = [await response.json().catch(() => undefined)].flat();
  const error = failedBodySchema.safeParse(body).data?.error ?? body;
  return Response.json({ error }, { status: response.status, headers: response.headers });
}

function refusalOf({ status, headers, message, code, type }: APIError): Refusal {
  const kind = `${code} ${type}`;
  // DashScope gives its limit on tokens a minute the code that OpenAI gives spent credit.
  const perMinute = message.includes("error-code#token-limit") && !/free allocated/i.test(message);
  return {
    // An error inside a stream has no status, though some servers give one as its code.
    status: perMinute ? 429 : (status ?? statusOf(kind)),
    said: message.replace(/^\d{3} (status code \(no body\))?/, ""),
    delayMs: headers && statedDelayMs(headers),
    perMinute,
    spent: !perMinute && /insufficient_quota|Arrearage|FreeTierOnly/.test(kind),
    tooLong: /context_length_exceeded|exceed_context_size/.test(kind),
    blocked: /content_filter|content_policy_violation|data_?inspection_?failed/i.exec(kind)?.[0],
  };
}

function statusOf(kind: string): number {
  if (kind.includes("rate_limit")) return 429;
  return Number(/^\d{3}\b/.exec(kind)?.[0] ?? (kind.includes("invalid_") ? 400 : 500));
}

function statedDelayMs(headers: Headers): number | undefined {
  const after = headers.get("retry-after") ?? "";
  const readings = [
    Number(headers.get("retry-after-ms")),
    Number(after) * 1000,
    after.endsWith("GMT") ? Date.parse(after) - Date.now() : 0,
  ];
  return readings.find((delayMs) => delayMs > 0);
}
