import { z } from "zod";
import { ToolError, type ToolResult } from "./result.ts";
import type { ClientCapabilities } from "./tool.ts";

// A question crosses the bus as in MCP 2026-07-28: it is a call's result, and its answer comes with the call's next round.

const inputRequestSchema = z.object({ method: z.string(), params: z.record(z.string(), z.unknown()).optional() });

/** `elicitation/create`, `sampling/createMessage` or `roots/list`. */
export type InputRequest = z.infer<typeof inputRequestSchema>;

const questionsSchema = z.object({
  inputRequests: z.record(z.string(), inputRequestSchema).optional(),
  requestState: z.string().optional(),
});

export type Questions = z.infer<typeof questionsSchema>;

export function inputRequired(questions: Questions): ToolResult {
  return { content: [], resultType: "input_required", ...questions };
}

/** Nothing for a final result. */
export function questionsIn(result: Record<string, unknown>): Questions | undefined {
  return result.resultType === "input_required" ? questionsSchema.safeParse(result).data : undefined;
}

const refusalSchema = z.object({ error: z.looseObject({ code: z.number(), message: z.string() }) });

/** The JSON-RPC error that stands in place of an answer when the client could give none. */
export function refusalIn(response: unknown): z.infer<typeof refusalSchema>["error"] | undefined {
  return refusalSchema.safeParse(response).data?.error;
}

function lacking({ method, params = {} }: InputRequest, has: ClientCapabilities): ClientCapabilities | undefined {
  const { elicitation, sampling, roots } = has;
  if (method === "roots/list") return roots ? undefined : { roots: {} };
  if (method === "sampling/createMessage") {
    if (params.tools || params.toolChoice) return sampling?.tools ? undefined : { sampling: { tools: {} } };
    return sampling ? undefined : { sampling: {} };
  }
  if (params.mode === "url") return elicitation?.url ? undefined : { elicitation: { url: {} } };
  // A client that names neither mode takes forms.
  return elicitation && (elicitation.form || !elicitation.url) ? undefined : { elicitation: { form: {} } };
}

/**
 * Why a client with these capabilities cannot be asked this, or nothing when it can.
 * @error missing_capability A tool asked a question of a kind that its client does not take.
 */
export function cannotAsk(question: InputRequest, capabilities: ClientCapabilities = {}): ToolError | undefined {
  const requiredCapabilities = lacking(question, capabilities);
  if (!requiredCapabilities) return undefined;
  const message = `This request asks the client a question (${question.method}), and the client does not take such questions.`;
  return new ToolError("missing_capability", message, { details: { requiredCapabilities } });
}
