import type { ServerResponse } from "node:http";
import { z } from "zod";
import { type FakeReply, startFakeServer } from "@toolbus/testing";
import { readShared } from "../shared-data.ts";
import { isImage } from "./images.ts";
import { asObject, subschemas, targetOf } from "./json-schema.ts";

const object = z.record(z.string(), z.unknown());

const inlineData = z.strictObject({ mimeType: z.string(), data: z.string() });

const partSchema = z.looseObject({
  text: z.string().optional(),
  thoughtSignature: z.string().optional(),
  functionCall: z.object({ name: z.string(), args: object.optional(), id: z.string().optional() }).optional(),
  functionResponse: z
    .object({
      name: z.string(),
      response: object,
      id: z.string().optional(),
      parts: z.array(z.strictObject({ inlineData })).optional(),
    })
    .optional(),
  inlineData: inlineData.optional(),
});

const declarationSchema = z.looseObject({
  name: z.string().regex(/^[\w:.-]{1,64}$/),
  parameters: object.optional(),
  parametersJsonSchema: object.optional(),
});

const requestSchema = z.looseObject({
  contents: z.array(z.object({ role: z.enum(["user", "model"]), parts: z.array(partSchema).min(1) })).min(1),
  systemInstruction: z.looseObject({ parts: z.array(partSchema) }).optional(),
  tools: z.array(z.object({ functionDeclarations: z.array(declarationSchema).min(1) })).optional(),
});

export type GeminiRequest = z.infer<typeof requestSchema>;
type Part = z.infer<typeof partSchema>;

export type GeminiReply =
  /** An answer, streamed in pieces, or calls with ids and a thought signature as Gemini 3 sends them. */
  | { thought?: string; text?: string; calls?: { name: string; args: Record<string, unknown> }[] }
  /** A file under the shared `gemini` folder, such as `recorded/text-3.5.sse`. */
  | { recording: string }
  /** Raw events, after which the stream ends, loses its socket or stays open. */
  | { events: unknown[]; ending?: "cut" | "hang" }
  | { error: { code: number; message: string; status?: string; details?: unknown[] } };

/** A reply, or a function that words one from the request. */
export type GeminiTurn = GeminiReply | GeminiScript;

/** Words a reply from the request. A promise holds the reply back until it settles. */
export type GeminiScript = (request: GeminiRequest) => GeminiReply | Promise<GeminiReply>;

export interface HeldReply {
  /** Goes in a script, or is called from one. */
  turn: GeminiScript;
  /** Settles when the first request has reached `turn`. */
  arrived: Promise<GeminiRequest>;
  release(): void;
}

/** A turn that answers only once the test releases it. */
export function holdReply(reply: GeminiTurn): HeldReply {
  let arrive: (request: GeminiRequest) => void;
  let release: () => void;
  const arrived = new Promise<GeminiRequest>((resolve) => {
    arrive = resolve;
  });
  const released = new Promise<void>((resolve) => {
    release = resolve;
  });
  const turn: GeminiScript = async (request) => {
    arrive(request);
    await released;
    return typeof reply === "function" ? reply(request) : reply;
  };
  return { turn, arrived, release: () => release() };
}

export interface FakeGemini {
  url: string;
  /** Settings that select Gemini and point it here. */
  variables: Record<string, string>;
  /** The turns not yet played. A test may push more; a request beyond the last gets a 500. */
  script: GeminiTurn[];
  /** Every well-formed request so far. */
  requests: GeminiRequest[];
  /** Why requests were refused. Empty for a client that follows Gemini's rules. */
  refusals: string[];
  close(): Promise<void>;
}

const API_KEY = "fake-gemini-key";

const SCHEMA_KEYWORDS = new Set(
  `type format title description nullable enum items minItems maxItems properties required minProperties maxProperties
   minimum maximum minLength maxLength pattern example anyOf propertyOrdering default`.split(/\s+/),
);

/** `parameters` takes a subset of OpenAPI, unlike `parametersJsonSchema`. */
function schemaFault(value: unknown): string | undefined {
  const schema = object.safeParse(value).data;
  if (!schema) return undefined;
  const unknown = Object.keys(schema).find((key) => !SCHEMA_KEYWORDS.has(key));
  if (unknown) return `Unknown name "${unknown}" in a function declaration.`;
  if (Array.isArray(schema.type)) return "A schema's type cannot be a list.";
  if (schema.type === "array" && !schema.items) return "An array schema has no items.";
  const properties = Object.values(object.safeParse(schema.properties).data ?? {});
  return [schema.items, schema.anyOf, properties].flat().map(schemaFault).find(Boolean);
}

/** `parametersJsonSchema` takes JSON Schema, but for these shapes. */
function jsonSchemaFault(root: unknown): string | undefined {
  const loops = (schema: unknown, seen: unknown[]): boolean => {
    if (seen.includes(schema)) return true;
    const { $ref, required, properties, anyOf } = asObject(schema);
    const needed = [required ?? []].flat().map((name) => asObject(properties)[z.string().parse(name)]);
    const next = [typeof $ref === "string" ? targetOf(root, $ref) : undefined, ...needed, ...[anyOf].flat()];
    return next.some((inner) => inner !== undefined && loops(inner, [...seen, schema]));
  };
  for (const schema of subschemas(root)) {
    const { required, properties, items, exclusiveMinimum, pattern } = asObject(schema);
    if (Array.isArray(required) && required.some((name: string) => !(name in asObject(properties)))) {
      return "The schema requires unspecified property.";
    }
    if (Array.isArray(items)) return "The value of items must be a boolean or an object.";
    if (typeof exclusiveMinimum === "boolean") return "The value of exclusiveMinimum must be a number.";
    if (typeof pattern === "string" && /\\p\{/i.test(pattern)) return "The pattern is not a valid regular expression.";
    if (loops(schema, [])) return "ref loops are only supported if they include optional or nullable property values.";
  }
  return undefined;
}

const MAX_DECLARATIONS = 512;

/** Google documents this signature for calls that Gemini did not make. */
const FOREIGN_SIGNATURE = "skip_thought_signature_validator";

function historyFault({ contents }: GeminiRequest, sent: Part[]): string | undefined {
  for (let index = 0; index <= contents.length; index++) {
    const calls = contents[index - 1]?.parts.filter((part) => part.functionCall) ?? [];
    const responses = contents[index]?.parts.flatMap((part) => part.functionResponse ?? []) ?? [];
    if (calls.length !== responses.length) return "A turn of calls needs one turn with as many responses.";
    const [first] = calls;
    if (!first || first.thoughtSignature === FOREIGN_SIGNATURE) continue;
    const original = sent.find(
      (part) =>
        part.functionCall?.name === first.functionCall?.name && part.thoughtSignature === first.thoughtSignature,
    );
    if (!original) return "A function call lacks its thought_signature.";
    // The real service is reported to answer with nothing here; a refusal is easier to diagnose.
    if (
      original.functionCall?.id &&
      calls.some((call, at) => !call.functionCall?.id || call.functionCall.id !== responses[at]?.id)
    ) {
      return "A function response lacks the id of its call.";
    }
  }
  return undefined;
}

function imageFault({ contents }: GeminiRequest, path: string): string | undefined {
  const parts = contents.flatMap((content) => content.parts);
  const nested = parts.flatMap((part) => part.functionResponse?.parts ?? []);
  if (nested.length > 0 && path.includes("/gemini-2.")) {
    return "Multimodal function responses are not supported for this model.";
  }
  // Gemini 2.x is reported to refuse this only at times.
  if (
    contents.some((one) => one.parts.some((part) => part.functionResponse) && one.parts.some((part) => part.inlineData))
  ) {
    return "The number of function response parts must equal the number of function call parts.";
  }
  for (const { mimeType, data } of [...parts, ...nested].flatMap((part) => part.inlineData ?? [])) {
    if (!/^image\/(png|jpeg|webp|heic|heif)$/.test(mimeType)) return `Unsupported MIME type: ${mimeType}`;
    if (!isImage(data)) return "Unable to process input image.";
  }
  return undefined;
}

const sse = (event: unknown): string => `data: ${JSON.stringify(event)}\r\n\r\n`;

const eventSchema = z.object({ candidates: z.array(z.object({ content: z.object({ parts: z.array(partSchema) }) })) });

function partsIn(stream: string): Part[] {
  return [...stream.matchAll(/^data: (.*)$/gm)].flatMap(
    ([, json = ""]) => eventSchema.safeParse(JSON.parse(json)).data?.candidates[0]?.content.parts ?? [],
  );
}

function eventsFor(
  { thought, text = "", calls = [] }: Extract<GeminiReply, { text?: string }>,
  turn: number,
): unknown[] {
  const callParts = calls.map((call, index) => ({
    functionCall: { ...call, id: `call-${turn}-${index}` },
    ...(index === 0 && { thoughtSignature: btoa(`signature-${turn}`) }),
  }));
  const pieces: Part[][] = (text.match(/.{1,40}/gsu) ?? []).map((piece) => [{ text: piece }]);
  if (thought) pieces.unshift([{ text: thought, thought: true }]);
  return [...pieces, callParts.length > 0 ? callParts : [{ text: "" }]].map((parts, index) => ({
    candidates: [
      { content: { role: "model", parts }, index: 0, ...(index === pieces.length && { finishReason: "STOP" }) },
    ],
    usageMetadata: { promptTokenCount: 100, candidatesTokenCount: 20, thoughtsTokenCount: 5, totalTokenCount: 125 },
    modelVersion: "gemini-fake",
  }));
}

/**
 * A scripted Gemini that speaks the streaming wire format and refuses what the real one is known to refuse. A function
 * in place of the list answers every request for which `script` has no turn. `window` is in tokens, taken as four
 * bytes of a request each.
 */
export async function startFakeGemini(
  turns: GeminiTurn[] | GeminiScript = [],
  { window = Infinity }: { window?: number } = {},
): Promise<FakeGemini> {
  const script = Array.isArray(turns) ? [...turns] : [];
  const fallback = Array.isArray(turns) ? undefined : turns;
  const requests: GeminiRequest[] = [];
  const refusals: string[] = [];
  const sent: Part[] = [];

  function refuse(code: number, message: string, details?: unknown[]): FakeReply {
    refusals.push(message);
    return { status: code, body: { error: { code, message, details } } };
  }

  function play(reply: GeminiReply, turn: number, response: ServerResponse): FakeReply | undefined {
    if ("error" in reply) return { status: reply.error.code, body: reply };
    let stream: string;
    if ("recording" in reply) {
      stream = readShared(`gemini/${reply.recording}`);
      if (reply.recording.endsWith(".txt"))
        return play({ error: { code: 400, message: stream.trim() } }, turn, response);
      // A file may lack the blank line that ends every event on the wire.
      stream = `${stream.trimEnd()}\r\n\r\n`;
      if (reply.recording.endsWith(".json")) {
        const body = JSON.parse(stream);
        return play(body.error ? body : { events: [body] }, turn, response);
      }
    } else {
      stream = ("events" in reply ? reply.events : eventsFor(reply, turn)).map(sse).join("");
    }
    // Only the first of parallel calls is signed, so only it can vouch for a turn.
    sent.push(
      ...partsIn(stream)
        .filter((part) => part.functionCall)
        .slice(0, 1),
    );
    const ending = "ending" in reply ? reply.ending : undefined;
    response.writeHead(200, { "content-type": "text/event-stream" });
    if (ending) response.write(stream, () => ending === "cut" && response.destroy());
    else response.end(stream);
    return undefined;
  }

  const server = await startFakeServer(async ({ url, headers, body }, response) => {
    if (!/^\/v1beta\/models\/[^/]+:streamGenerateContent\?alt=sse$/.test(url.pathname + url.search)) {
      return refuse(404, "The fake serves only streamGenerateContent with alt=sse.");
    }
    if (headers["x-goog-api-key"] !== API_KEY) {
      return refuse(400, "API key not valid.", [
        { "@type": "type.googleapis.com/google.rpc.ErrorInfo", reason: "API_KEY_INVALID" },
      ]);
    }
    const { data: request, error } = requestSchema.safeParse(JSON.parse(body));
    if (!request) return refuse(400, z.prettifyError(error));
    requests.push(request);
    const declarations = request.tools?.flatMap((tool) => tool.functionDeclarations) ?? [];
    if (declarations.length > MAX_DECLARATIONS) {
      return refuse(
        400,
        `tools[0].function_declarations: [FIELD_INVALID] At most ${MAX_DECLARATIONS} function declarations can be specified.`,
      );
    }
    const tokens = Math.ceil(Buffer.byteLength(body) / 4);
    if (tokens > window) {
      return refuse(400, `The input token count (${tokens}) exceeds the maximum number of tokens allowed (${window}).`);
    }
    const faults = declarations.map((one) => schemaFault(one.parameters) ?? jsonSchemaFault(one.parametersJsonSchema));
    const fault = faults.find(Boolean) ?? historyFault(request, sent) ?? imageFault(request, url.pathname);
    if (fault) return refuse(400, fault);
    if (new Set(declarations.map(({ name }) => name)).size < declarations.length) {
      return refuse(400, "Duplicate function declaration found.");
    }
    const turn = script.shift() ?? fallback;
    if (!turn) return refuse(500, "The script has no turn left.");
    const number = requests.length;
    return play(typeof turn === "function" ? await turn(request) : turn, number, response);
  });

  const variables = { GOOGLE_API_KEY: API_KEY, TOOLBUS_GEMINI_URL: server.url };
  return { url: server.url, variables, script, requests, refusals, close: () => server.close() };
}
