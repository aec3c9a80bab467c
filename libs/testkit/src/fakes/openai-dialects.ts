import { z } from "zod";
import type { FakeReply } from "@toolbus/testing";
import { isImage } from "./images.ts";
import { asObject, subschemas, targetOf } from "./json-schema.ts";

export const toolName = z.string().regex(/^[\w-]{1,64}$/);

const partSchema = z.union([
  z.strictObject({ type: z.literal("text"), text: z.string() }),
  z.strictObject({ type: z.literal("image_url"), image_url: z.object({ url: z.string() }) }),
]);

const messageSchema = z.looseObject({
  role: z.enum(["system", "user", "assistant", "tool"]),
  content: z.union([z.string(), z.array(partSchema).min(1)]).nullable(),
  tool_call_id: z.string().optional(),
  tool_calls: z
    .array(
      z.looseObject({
        id: z.string().min(1),
        type: z.literal("function"),
        function: z.object({ name: toolName, arguments: z.string() }),
      }),
    )
    .min(1)
    .optional(),
});

export const chatRequestSchema = z.looseObject({
  model: z.string(),
  messages: z.array(messageSchema).min(1),
  tools: z
    .array(
      z.object({ type: z.literal("function"), function: z.looseObject({ name: toolName, parameters: z.unknown() }) }),
    )
    .min(1)
    .optional(),
});

export type ChatRequest = z.infer<typeof chatRequestSchema>;

interface Dialect {
  /** Why this server refuses a request. */
  fault(request: ChatRequest): string | undefined;
  /** The refusal of a prompt that outgrows the window. A server without one cuts the prompt and answers. */
  tooLong?(tokens: number, window: number): { message: string; type?: string; code?: string | number };
  /** The refusal of an image by a model that takes none. It is OpenAI's unless given. */
  noImages?: { status: number; message: string };
  /** Where the error is not under `error`. */
  wrap?(error: object): FakeReply["body"];
}

const schemasIn = ({ tools = [] }: ChatRequest): unknown[] => tools.map((tool) => tool.function.parameters);
const callersIn = ({ messages }: ChatRequest): ChatRequest["messages"] =>
  messages.filter(({ tool_calls }) => tool_calls);

export const imageUrlsIn = (messages: ChatRequest["messages"]): string[] =>
  messages
    .flatMap(({ content }) => (Array.isArray(content) ? content : []))
    .flatMap((part) => (part.type === "image_url" ? part.image_url.url : []));

export function openAiImageFault(url: string): string | undefined {
  const [, type = "", data = ""] = /^data:image\/(png|jpeg|gif|webp);base64,(.*)$/.exec(url) ?? [];
  return type && isImage(data)
    ? undefined
    : "You uploaded an unsupported image. Please make sure your image has of one the following formats: ['png', 'jpeg', 'gif', 'webp'].";
}

export function openAiSchemaFault(root: unknown): string | undefined {
  const top = asObject(root);
  if (top.type !== "object" || ["anyOf", "oneOf", "allOf", "enum", "not"].some((key) => key in top)) {
    return "Invalid schema for function: schema must have type 'object' and no choice at the top level.";
  }
  if (!top.properties) return "Invalid schema for function: object schema missing properties.";
  for (const { type, items, pattern } of subschemas(root).map(asObject)) {
    if (Array.isArray(items) || (type === "array" && !items))
      return "Invalid schema for function: array schema missing items.";
    if (typeof pattern === "string" && /\\p\{/i.test(pattern))
      return `Invalid schema for function: '${pattern}' is not a 'regex'.`;
  }
  return undefined;
}

function openAiFault(request: ChatRequest): string | undefined {
  const count = request.tools?.length ?? 0;
  if (count > 128) {
    return `Invalid 'tools': array too long. Expected an array with maximum length 128, but got an array with length ${count} instead.`;
  }
  if (callersIn(request).some(({ tool_calls }) => tool_calls?.some(({ id }) => id.length > 40))) {
    return "Invalid 'messages.tool_calls.id': string too long. Expected a string with maximum length 40.";
  }
  if (imageUrlsIn(request.messages.filter(({ role }) => role !== "user")).length > 0) {
    return "Image URLs are only allowed for messages with role 'user'.";
  }
  return [...imageUrlsIn(request.messages).map(openAiImageFault), ...schemasIn(request).map(openAiSchemaFault)].find(
    Boolean,
  );
}

/** As build 9222 does, except that where that only logs a grammar it cannot parse, this refuses as other builds do. */
function grammarFault(root: unknown): string | undefined {
  for (const schema of subschemas(root)) {
    if (typeof schema === "boolean") return `JSON schema conversion failed:\nUnrecognized schema: ${schema}`;
    const { pattern, $ref, properties, default: fallback, maximum, maxLength, maxItems } = asObject(schema);
    if (typeof $ref === "string" && !($ref.startsWith("#/") && targetOf(root, $ref))) return `Unsupported ref: ${$ref}`;
    if ("$ref" in asObject(properties) || "$ref" in asObject(fallback)) return "Unsupported ref";
    if (Number(maximum) >= 2 ** 63) return "At least one of min_value or max_value must be set";
    if (Number(maxLength) >= 2000 || Number(maxItems) >= 2000) return "Failed to parse grammar";
    if (typeof pattern !== "string") continue;
    if (!/^\^.*\$$/.test(pattern))
      return "JSON schema conversion failed:\nPattern must start with '^' and end with '$'";
    if (/\\[pdwsb/-]|\(\?[^:]|\d{4}\}/i.test(pattern)) return "Failed to parse grammar";
  }
  return undefined;
}

const openai: Dialect = {
  fault: openAiFault,
  tooLong: (tokens, window) => ({
    message: `This model's maximum context length is ${window} tokens. However, your messages resulted in ${tokens} tokens.`,
    code: "context_length_exceeded",
  }),
};

const vllm: Dialect = {
  fault: () => undefined,
  noImages: { status: 400, message: "fake is not a multimodal model" },
  tooLong: (tokens, window) => ({
    message: `This model's maximum context length is ${window} tokens. However, your request has ${tokens} input tokens.`,
    code: 400,
  }),
  wrap: (error) => ({ object: "error", ...error }),
};

/** How the servers of chat completions differ in what they refuse. */
const DIALECTS = {
  openai,
  "openai-reasoning": {
    ...openai,
    fault: ({ tools, model }) =>
      tools &&
      `Function tools with reasoning_effort are not supported for ${model} in /v1/chat/completions. Please use /v1/responses instead.`,
  },
  "llama.cpp": {
    noImages: {
      status: 500,
      message: "image input is not supported - hint: if this is unexpected, you may need to provide the mmproj",
    },
    fault: (request) => schemasIn(request).map(grammarFault).find(Boolean),
    tooLong: (tokens, window) => ({
      message: `request (${tokens} tokens) exceeds the available context size (${window} tokens), try increasing it`,
      type: "exceed_context_size_error",
      code: 400,
    }),
  },
  ollama: {
    noImages: { status: 500, message: "this model is missing data required for image input" },
    fault: (request) =>
      schemasIn(request).some((schema) =>
        Object.values(asObject(asObject(schema).properties)).some((one) => typeof one === "boolean"),
      )
        ? "json: cannot unmarshal bool into Go struct field .tools.function.parameters.properties"
        : undefined,
  },
  vllm,
  "vllm-without-parser": {
    ...vllm,
    fault: ({ tools }) =>
      tools && '"auto" tool choice requires --enable-auto-tool-choice and --tool-call-parser to be set',
  },
  /** With the chat template of Gemma or Mistral. */
  "vllm-alternating": {
    ...vllm,
    fault: ({ messages }) =>
      messages
        .filter(({ role, tool_calls }) => role === "user" || (role === "assistant" && !tool_calls))
        .some(({ role }, at) => (role === "user") !== (at % 2 === 0))
        ? "Conversation roles must alternate user/assistant/user/assistant/..."
        : undefined,
  },
  dashscope: {
    noImages: {
      status: 400,
      message:
        "<400> InternalError.Algo.InvalidParameter: The provided messages input is invalid. The error info is [Unexpected item type in content.]",
    },
    fault: ({ messages }) =>
      messages.at(-1)?.role === "assistant" ? "The last message must be the user's or a tool's." : undefined,
    tooLong: (_tokens, window) => ({
      message: `<400> InternalError.Algo.InvalidParameter: Range of input length should be [1, ${window}]`,
      code: "invalid_parameter_error",
    }),
  },
  deepseek: {
    ...openai,
    noImages: {
      status: 400,
      message:
        "Failed to deserialize the JSON body into the target type: messages[4]: unknown variant `image_url`, expected `text`",
    },
    fault: ({ messages }) =>
      messages.some(({ role, reasoning_content }) => role === "assistant" && !reasoning_content)
        ? "The reasoning_content in the thinking mode must be passed back to the API."
        : undefined,
  },
  openrouter: { ...openai, noImages: { status: 404, message: "No endpoints found that support image input" } },
  groq: {
    ...openai,
    fault: ({ messages }) =>
      messages.some((message) => "reasoning_content" in message)
        ? "'messages' : for 'role:assistant' the following must be satisfied[property 'reasoning_content' is unsupported]"
        : undefined,
  },
  /** Google's own endpoint for OpenAI's clients. */
  gemini: {
    fault: (request) =>
      callersIn(request).some(({ tool_calls }) => !tool_calls?.[0]?.extra_content)
        ? "Function call is missing a thought_signature in functionCall parts."
        : undefined,
    tooLong: (tokens, window) => ({
      message: `The input token count (${tokens}) exceeds the maximum number of tokens allowed (${window}).`,
      code: 400,
    }),
    wrap: (error) => [{ error }],
  },
} satisfies Record<string, Dialect>;

export type DialectName = keyof typeof DIALECTS;

export const dialectOf = (name: DialectName): Dialect => DIALECTS[name];
