import { ChatGoogleGenerativeAI } from "@langchain/google-genai";
import { messageOf } from "@toolbus/runtime";
import { z } from "zod";
import { declare, toolName } from "./declarations.ts";
import {
  type Endpoint,
  explainRefusal,
  interrupted,
  lacksFeature,
  type Provider,
  type Refusal,
  unreachable,
} from "./failures.ts";
import { contentsOf, type Part, partSchema } from "./gemini-contents.ts";
import { restoreDigits, withoutLongIntegers } from "./gemini-integers.ts";
import { COMMON_IMAGE_TYPES, type ImageBudget, imageBudgets } from "./images.ts";
import type { Model, ModelRequest } from "./model.ts";
import { type Draft, type Listener, replyWithRetries } from "./retries.ts";
import { portableSchema, type Schema } from "./schemas.ts";
import { type Turn, turnsOf, withImagesApart } from "./turns.ts";

// Every workaround for @langchain/google-genai 2.3.7 is in this file. Check each one when the pin moves.

const detailsSchema = z
  .array(
    z.object({
      reason: z.string().optional(),
      retryDelay: z.string().optional(),
      violations: z.array(z.object({ quotaId: z.string().optional() })).optional(),
    }),
  )
  .catch([]);

const eventSchema = z.object({
  candidates: z
    .array(
      z.object({
        content: z.object({ parts: z.array(partSchema).optional() }).optional(),
        finishReason: z.string().optional(),
      }),
    )
    .optional(),
  promptFeedback: z.object({ blockReason: z.string().optional() }).optional(),
  usageMetadata: z
    .object({
      promptTokenCount: z.number().default(0),
      candidatesTokenCount: z.number().default(0),
      thoughtsTokenCount: z.number().default(0),
    })
    .optional(),
  modelVersion: z.string().optional(),
  error: z.object({ code: z.number(), message: z.string().default(""), details: detailsSchema }).optional(),
});

const httpErrorSchema = z.object({ status: z.number(), errorDetails: detailsSchema });

type GeminiEvent = z.infer<typeof eventSchema>;

interface GoogleClient {
  generateContentStream(
    request: object,
    options: { signal: AbortSignal },
  ): Promise<{ stream: AsyncIterable<unknown>; response: Promise<unknown> }>;
}

export function geminiModel(endpoint: Endpoint): Model {
  const { id, apiKey, baseUrl } = endpoint;
  const provider = { ...endpoint, label: "Gemini", keyVariable: "GOOGLE_API_KEY", urlVariable: "TOOLBUS_GEMINI_URL" };
  const chat = new ChatGoogleGenerativeAI({ model: id, apiKey, baseUrl, thinkingConfig: { includeThoughts: true } });
  // Tried against a loopback server, the package's `stream` failed five checks of five: it drops call ids, signatures on
  // text and the reason for an empty reply, splits parallel results into turns, and leaves a cut socket's rejection
  // unhandled, which ends the process. So it builds the parameters, and its private client carries them.
  const client: GoogleClient = Reflect.get(chat, "client");
  const budgetFor = imageBudgets(COMMON_IMAGE_TYPES);
  // Only Gemini 3 and later take images inside a function's response. An alias does not say which it is.
  let nestsImages = !/gemini-[12]\./.test(id);

  async function attempt(request: ModelRequest, images: ImageBudget, listener: Listener): Promise<Draft> {
    // The package's schema conversion drops some keys and keeps others that Gemini refuses. This form passes unchanged.
    const functionDeclarations = declare(request.tools).map(({ schema, ...tool }) => ({
      ...tool,
      parametersJsonSchema: withoutLongIntegers(schema),
    }));
    const asksForThoughts = Boolean(chat.thinkingConfig);
    const nested = nestsImages;
    const turns = turnsOf(request.messages, images.limits());

    /** A refusal that names what Gemini wants instead changes the next try. */
    function failureOf(refusal: Refusal): Error {
      const failure = explainRefusal(provider, refusal, request);
      if (asksForThoughts && lacksThinking(refusal)) chat.thinkingConfig = undefined;
      else if (nested && /multimodal function responses? (is|are) not/i.test(refusal.said)) nestsImages = false;
      else if (!images.learn(refusal) && !images.reduce(refusal, failure)) return failure;
      return lacksFeature(provider, refusal, request);
    }

    const body = {
      ...chat.invocationParams({ tools: request.tools.length > 0 ? [{ functionDeclarations }] : undefined }),
      systemInstruction: request.system || undefined,
      contents: contentsOf(nested ? turns : withImagesApart(turns), id),
    };
    const { stream, response } = await client
      .generateContentStream(body, { signal: listener.signal })
      .catch((error: unknown) => {
        const refusal = httpRefusal(error);
        throw refusal ? failureOf(refusal) : unreachable(provider);
      });
    // Nobody awaits this twin of the stream.
    response.catch(() => undefined);
    const events = await read(provider, stream, listener);
    const error = events.find((event) => event.error)?.error;
    if (error) throw failureOf(refusalOf(error.code, error.message, error.details));
    return images.accept(draftOf(events, request, turns, id));
  }

  return {
    name: `google:${id}`,
    id,
    provider: "gcp.gemini",
    server: new URL(baseUrl),
    imageTypes: COMMON_IMAGE_TYPES,
    reply(request) {
      const images = budgetFor(request.messages);
      return replyWithRetries(provider, request, (listener) => attempt(request, images, listener));
    },
  };
}

/** The SDK shows only whole events, so only those end a silence. Node's fetch gives up by itself after 300 seconds. */
async function read(provider: Provider, stream: AsyncIterable<unknown>, listener: Listener): Promise<GeminiEvent[]> {
  const events: GeminiEvent[] = [];
  try {
    for await (const raw of stream) {
      listener.onData(JSON.stringify(raw).length);
      const event = eventSchema.parse(raw);
      events.push(event);
      for (const { text = "", thought } of event.candidates?.[0]?.content?.parts ?? []) {
        if (thought) listener.onThought(text);
        else listener.onText(text);
      }
    }
  } catch {
    throw interrupted(provider);
  }
  return events;
}

/** Text that comes in pieces is kept as one part. A part with a signature, or anything else on it, stays as it is. */
function joinText(parts: Part[], part: Part): Part[] {
  const isPlain = ({ text, thought: _thought, ...rest }: Part): boolean =>
    text !== undefined && Object.keys(rest).length === 0;
  const last = parts.at(-1);
  if (last && isPlain(last) && isPlain(part) && last.thought === part.thought) last.text += part.text ?? "";
  else parts.push({ ...part });
  return parts;
}

function draftOf(events: GeminiEvent[], { tools, system }: ModelRequest, turns: Turn[], model: string): Draft {
  const candidates = events.flatMap((event) => event.candidates?.[0] ?? []);
  const parts = candidates
    .flatMap((one) => one.content?.parts ?? [])
    .filter((part) => part.text !== "" || part.thoughtSignature)
    .reduce(joinText, []);
  const blockReason = events.find((event) => event.promptFeedback?.blockReason)?.promptFeedback?.blockReason;
  const finishReason = candidates.findLast((one) => one.finishReason)?.finishReason;
  const usage = events.findLast((event) => event.usageMetadata)?.usageMetadata;
  const schemaOf = (name: string): Schema =>
    portableSchema(tools.find((tool) => tool.name === name)?.inputSchema ?? {});
  return {
    text: parts.map(({ text = "", thought }) => (thought ? "" : text)).join(""),
    calls: parts
      .flatMap((part) => part.functionCall ?? [])
      // The copy keeps what goes back to Gemini safe from later changes to the call.
      .map(({ id, name, args = {} }) => ({
        type: "tool_call",
        id,
        name: toolName(name, tools),
        args: restoreDigits(args, schemaOf(toolName(name, tools)), system, turns),
      })),
    keep: { gemini: { model, parts } },
    ending: blockReason ? "blocked" : endingOf(finishReason),
    finishReason: blockReason ?? finishReason,
    responseModel: events.findLast((event) => event.modelVersion)?.modelVersion,
    tokens: usage && {
      input: usage.promptTokenCount,
      output: usage.candidatesTokenCount + usage.thoughtsTokenCount,
      reasoning: usage.thoughtsTokenCount,
    },
  };
}

function endingOf(finishReason: string | undefined): Draft["ending"] {
  if (!finishReason) return "cut";
  if (finishReason === "STOP") return "complete";
  if (finishReason === "MAX_TOKENS") return "output_limit";
  return /SAFETY|RECITATION|BLOCKLIST|PROHIBITED|SPII/.test(finishReason) ? "blocked" : "failed";
}

const lacksThinking = ({ status, said }: Refusal): boolean =>
  status === 400 && /thinking (is )?not (enabled|supported)|not support thinking|include_?thoughts/i.test(said);

/** The SDK keeps Gemini's words only inside its own, between the status and the details. */
function httpRefusal(error: unknown): Refusal | undefined {
  const http = httpErrorSchema.safeParse(error).data;
  const said = /\[\d{3} [^\]]*\] (.*?)(?: \[\{|$)/s.exec(messageOf(error))?.[1] ?? "";
  return http && refusalOf(http.status, said, http.errorDetails);
}

function refusalOf(status: number, said: string, details: z.infer<typeof detailsSchema>): Refusal {
  // `retryDelay` is rounded down, and the message has the fraction.
  const delays = [/retry in ([\d.]+)s/.exec(said)?.[1], ...details.map(({ retryDelay }) => retryDelay)]
    .map((seconds = "") => Number.parseFloat(seconds) * 1000)
    .filter((delayMs) => delayMs > 0);
  return {
    status,
    said,
    delayMs: delays.length > 0 ? Math.max(...delays) : undefined,
    badKey: details.some(({ reason }) => reason?.startsWith("API_KEY")) || (status === 403 && /API key/i.test(said)),
    // A day's quota comes with a delay of seconds too, after which it is still spent.
    spent: details.some(({ violations }) => violations?.some(({ quotaId }) => quotaId?.includes("PerDay"))),
  };
}
