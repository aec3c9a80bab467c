import type { ServerResponse } from "node:http";
import { z } from "zod";
import { type FakeReply, startFakeServer } from "@toolbus/testing";
import { readShared } from "../shared-data.ts";
import { type ChatRequest, chatRequestSchema, type DialectName, dialectOf, imageUrlsIn } from "./openai-dialects.ts";
import {
  type Item,
  outputImageUrlsIn,
  responseEvents,
  responsesFault,
  type ResponsesRequest,
  responsesRequestSchema,
} from "./openai-responses.ts";

type OpenAiReply =
  /** Streamed deltas, then a finish reason and usage, unless the stream ends early, loses its socket or stays open. */
  | { deltas: unknown[]; finish?: string; ending?: "early" | "cut" | "hang" }
  /** A file under the shared `openai-compatible` folder. An error's status is the number in its name. */
  | { recording: string }
  /** The items of a reply in the Responses API, and why it is incomplete if it is. */
  | { output: Item[]; incomplete?: string }
  | { http: FakeReply }
  /** Writes the reply by itself. */
  | ((response: ServerResponse) => void);

interface FakeOpenAiOptions {
  dialect?: DialectName;
  /** The context window in tokens, taken as four bytes of a request each. */
  window?: number;
  /** How many images the model takes in a request. With 0 it takes text alone. */
  images?: number;
}

interface FakeOpenAi {
  url: string;
  /** Settings that select a model here, without a key. */
  variables: Record<string, string>;
  /** The replies not yet played. */
  script: OpenAiReply[];
  /** Every well-formed request so far, with its `authorization` header. */
  requests: (ChatRequest & { authorization?: string })[];
  /** The same for the Responses API. */
  responsesRequests: ResponsesRequest[];
  /** Why requests were refused. */
  refusals: string[];
  close(): Promise<void>;
}

function historyFault({ messages }: ChatRequest): string | undefined {
  let open = new Set<string | undefined>();
  for (const { role, tool_call_id, tool_calls = [] } of messages) {
    if (role === "tool") {
      if (!open.delete(tool_call_id)) return "A tool message answers no call.";
    } else if (open.size > 0) break;
    else open = new Set(tool_calls.map(({ id }) => id));
  }
  return open.size > 0 ? "A call has no tool message." : undefined;
}

const NO_IMAGES = { status: 400, message: "Invalid content type. image_url is only supported by certain models." };

const STREAM = { "content-type": "text/event-stream" };

const sse = (chunk: object): string => `data: ${JSON.stringify({ model: "fake-1", ...chunk })}\n\n`;

function play(reply: OpenAiReply, response: ServerResponse): FakeReply | undefined {
  if (typeof reply === "function") {
    reply(response);
    return undefined;
  }
  if ("http" in reply) return reply.http;
  if ("output" in reply) {
    const events = responseEvents(reply.output, reply.incomplete);
    return { headers: STREAM, body: events.map((event) => `event: ${event.type}\n${sse(event)}`).join("") };
  }
  if ("recording" in reply) {
    return {
      status: Number(/error-(\d{3})/.exec(reply.recording)?.[1] ?? 200),
      headers: reply.recording.endsWith(".sse") ? STREAM : {},
      body: readShared(`openai-compatible/${reply.recording}`),
    };
  }
  const { deltas, finish = "stop", ending } = reply;
  const start = deltas.map((delta) => sse({ choices: [{ index: 0, delta, finish_reason: null }] })).join("");
  if (ending === "early") return { headers: STREAM, body: start };
  if (ending) {
    response.writeHead(200, STREAM).write(start, () => ending === "cut" && response.destroy());
    return undefined;
  }
  const usage = { prompt_tokens: 100, completion_tokens: 25, completion_tokens_details: { reasoning_tokens: 5 } };
  const end = sse({ choices: [{ index: 0, delta: {}, finish_reason: finish }] }) + sse({ choices: [], usage });
  return { headers: STREAM, body: `${start}${end}data: [DONE]\n\n` };
}

/** A scripted server of OpenAI's APIs, which refuses what the server of its dialect refuses. */
export async function startFakeOpenAi(
  replies: OpenAiReply[] = [],
  { dialect: name = "openai", window = Infinity, images = Infinity }: FakeOpenAiOptions = {},
): Promise<FakeOpenAi> {
  const dialect = dialectOf(name);
  const script = [...replies];
  const requests: FakeOpenAi["requests"] = [];
  const responsesRequests: ResponsesRequest[] = [];
  const outputs: Item[][] = [];
  const refusals: string[] = [];

  function refuse(status: number, message: string, more?: object): FakeReply {
    refusals.push(message);
    const error = { message, type: "invalid_request_error", ...more };
    return { status, body: dialect.wrap?.(error) ?? { error } };
  }

  function chatFault(body: string, authorization: string | undefined): string | undefined {
    const { data: request, error } = chatRequestSchema.safeParse(JSON.parse(body));
    if (!request) return z.prettifyError(error);
    requests.push({ ...request, authorization });
    return historyFault(request) ?? dialect.fault(request);
  }

  function itemsFault(body: string): string | undefined {
    const { data: request, error } = responsesRequestSchema.safeParse(JSON.parse(body));
    if (!request) return z.prettifyError(error);
    responsesRequests.push(request);
    return responsesFault(request, outputs);
  }

  function imageRefusal(isResponses: boolean): FakeReply | undefined {
    const urls = isResponses
      ? responsesRequests.slice(-1).flatMap(outputImageUrlsIn)
      : imageUrlsIn(requests.at(-1)?.messages ?? []);
    if (urls.length <= images) return undefined;
    if (images > 0) return refuse(400, `At most ${images} image(s) may be provided in one prompt.`);
    const { status, message } = dialect.noImages ?? NO_IMAGES;
    return refuse(status, message);
  }

  const server = await startFakeServer(({ url: { pathname }, headers, body }, response) => {
    if (pathname === "/api/ps" && name === "ollama") {
      return { body: { models: [{ name: "fake:latest", context_length: window }] } };
    }
    const isResponses = pathname === "/v1/responses" && name.startsWith("openai");
    if (!isResponses && pathname !== "/v1/chat/completions") return refuse(404, `There is no ${pathname}.`);
    const fault = isResponses ? itemsFault(body) : chatFault(body, headers.authorization);
    if (fault) return refuse(400, fault);
    const unseen = imageRefusal(isResponses);
    if (unseen) return unseen;
    const tokens = Math.ceil(Buffer.byteLength(body) / 4);
    const tooLong = tokens > window && dialect.tooLong?.(tokens, window);
    if (tooLong) return refuse(400, tooLong.message, tooLong);
    const reply = script.shift();
    if (reply && "output" in reply) outputs.push(reply.output);
    return reply ? play(reply, response) : refuse(500, "The script has no reply left.");
  });

  const variables = { TOOLBUS_MODEL: "openai:fake", OPENAI_BASE_URL: `${server.url}/v1` };
  return { url: server.url, variables, script, requests, responsesRequests, refusals, close: () => server.close() };
}
