import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { openAiImageFault, openAiSchemaFault, toolName } from "./openai-dialects.ts";

const outputPartSchema = z.union([
  z.strictObject({ type: z.literal("input_text"), text: z.string() }),
  z.strictObject({ type: z.literal("input_image"), image_url: z.string() }),
]);

const itemSchema = z.looseObject({
  type: z.string().optional(),
  id: z.string().optional(),
  call_id: z.string().max(64).optional(),
  content: z.unknown().optional(),
  output: z.union([z.string(), z.array(outputPartSchema)]).optional(),
});

export const responsesRequestSchema = z.strictObject({
  model: z.string(),
  instructions: z.string().optional(),
  input: z.array(itemSchema).min(1),
  tools: z
    .array(z.looseObject({ type: z.literal("function"), name: toolName, parameters: z.unknown(), strict: z.boolean() }))
    .optional(),
  stream: z.literal(true),
  store: z.boolean().optional(),
  include: z.array(z.literal("reasoning.encrypted_content")).optional(),
  reasoning: z.object({ summary: z.string().optional() }).optional(),
});

export type ResponsesRequest = z.infer<typeof responsesRequestSchema>;
export type Item = z.infer<typeof itemSchema>;

export const outputImageUrlsIn = ({ input }: ResponsesRequest): string[] =>
  input
    .flatMap(({ output }) => (Array.isArray(output) ? output : []))
    .flatMap((part) => (part.type === "input_image" ? part.image_url : []));

/** Why OpenAI refuses a request, given the outputs that it has sent. Models named `gpt-4…` do not reason. */
export function responsesFault(request: ResponsesRequest, outputs: Item[][]): string | undefined {
  const { model, input, tools = [], include, reasoning } = request;
  if (model.startsWith("gpt-4")) {
    if (include) return "Encrypted content is not supported with this model.";
    if (reasoning) return "Unsupported parameter: 'reasoning.summary' is not supported with this model.";
  }
  for (const [at, item] of input.entries()) {
    const output = outputs.find((items) => items.some(({ id }) => id && id === item.id));
    if (item.type === "reasoning") {
      if (!item.encrypted_content)
        return `Item with id '${item.id}' not found. Items are not persisted when store is set to false.`;
      if (!output?.some((sent) => isDeepStrictEqual(sent, item)))
        return `The encrypted content for item ${item.id} could not be verified.`;
    } else if (output?.[0]?.type === "reasoning" && !input.slice(0, at).some(({ id }) => id === output[0]?.id)) {
      return `Item '${item.id}' was provided without its required 'reasoning' item.`;
    }
    const partners = input.filter(({ call_id, type }) => call_id === item.call_id && type !== item.type);
    if (item.call_id && partners.length === 0) return `No tool call and output found for ${item.call_id}.`;
  }
  const schemaFaults = tools.map(({ parameters }) => openAiSchemaFault(parameters));
  return [...outputImageUrlsIn(request).map(openAiImageFault), ...schemaFaults].find(Boolean);
}

const textsSchema = z.array(z.object({ text: z.string() })).catch([]);

/** The events that bring these items, the last of which has the whole response. */
export function responseEvents(output: Item[], incomplete?: string): { type: string }[] {
  const deltas = (type: string, parts: unknown): { type: string; delta: string }[] =>
    textsSchema.parse(parts).map(({ text }) => ({ type, delta: text }));
  const status = incomplete ? "incomplete" : "completed";
  const usage = { input_tokens: 100, output_tokens: 25, output_tokens_details: { reasoning_tokens: 5 } };
  const response = { model: "fake-1", status, output, usage, incomplete_details: incomplete && { reason: incomplete } };
  const events = [
    { type: "response.created", response: { status: "in_progress", output: [] } },
    ...output.flatMap((item) => [
      ...deltas("response.reasoning_summary_text.delta", item.summary),
      ...deltas("response.output_text.delta", item.content),
      { type: "response.output_item.done", item },
    ]),
    { type: `response.${status}`, response },
  ];
  return events;
}
