import type { Tokens } from "@toolbus/agent-client";
import { z } from "zod";
import { ApiError } from "../../errors.ts";

const usageSchema = z.object({
  prompt_tokens: z.int(),
  completion_tokens: z.int(),
  total_tokens: z.int(),
  completion_tokens_details: z.object({ reasoning_tokens: z.int() }),
});

const head = z.object({
  id: z.string().describe("`chatcmpl-` and the run's id."),
  created: z.int(),
  model: z.string(),
});
const message = z.object({
  role: z.literal("assistant"),
  content: z.string().describe("Unverified figures, or what awaits approval or an answer, are its last paragraphs."),
  reasoning_content: z.string().optional().describe("The model's thoughts."),
});
const choice = z.object({ index: z.literal(0), logprobs: z.null() });
const finishReason = z.enum(["stop", "length"]).describe("`length` when a limit was reached.");

export const completionSchema = head.extend({
  object: z.literal("chat.completion"),
  choices: z.array(choice.extend({ message: message.extend({ refusal: z.null() }), finish_reason: finishReason })),
  usage: usageSchema.describe("Of the whole run. Zero while it is paused, or if the model counts nothing."),
});

export const chunkSchema = head.extend({
  object: z.literal("chat.completion.chunk"),
  choices: z.array(choice.extend({ delta: message.partial(), finish_reason: finishReason.nullable() })),
  usage: usageSchema.nullish(),
});

export const modelSchema = z.object({
  id: z.string(),
  object: z.literal("model"),
  created: z.int(),
  owned_by: z.string(),
  description: z.string(),
});

export const openAiErrorSchema = z.object({
  error: z.object({ message: z.string(), type: z.string(), param: z.null(), code: z.string() }),
});

export type Head = z.infer<typeof head>;
export type Completion = z.infer<typeof completionSchema>;
export type Chunk = z.infer<typeof chunkSchema>;
export type Delta = Chunk["choices"][number]["delta"];
export type FinishReason = z.infer<typeof finishReason>;
export type ModelView = z.infer<typeof modelSchema>;

/** Clients add these up without looking, so a model that counts nothing gives zeros. */
export function usageOf(
  { input, output, reasoning }: Tokens = { input: 0, output: 0, reasoning: 0 },
): Completion["usage"] {
  return {
    prompt_tokens: input,
    completion_tokens: output,
    total_tokens: input + output,
    completion_tokens_details: { reasoning_tokens: reasoning },
  };
}

const ERROR_TYPES: Record<number, string> = {
  401: "authentication_error",
  403: "permission_error",
  429: "rate_limit_error",
};

export function errorBody({ status, code, message }: ApiError): z.infer<typeof openAiErrorSchema> {
  const type = ERROR_TYPES[status] ?? (status < 500 ? "invalid_request_error" : "server_error");
  return { error: { message, type, param: null, code } };
}
