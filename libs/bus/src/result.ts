import { z } from "zod";

export const resultSchema = z.looseObject({
  content: z.array(z.looseObject({ type: z.string() })),
  structuredContent: z.record(z.string(), z.unknown()).optional(),
  isError: z.boolean().optional(),
  _meta: z.record(z.string(), z.unknown()).optional(),
});

/** An MCP tool result. */
export type ToolResult = z.infer<typeof resultSchema>;

const ERROR_KEY = "toolbus/error";

/**
 * A failure that the caller can act on. Thrown from a handler, it becomes an `isError` result with `code` in
 * `_meta["toolbus/error"]` and the message, a sentence that a model can use, as its text.
 */
export class ToolError extends Error {
  override name = "ToolError";
  readonly code: string;
  /** Goes beside the code, for programs: candidates to choose from, a time to wait. */
  readonly details: Record<string, unknown>;

  constructor(code: string, message: string, options: ErrorOptions & { details?: Record<string, unknown> } = {}) {
    super(message, options);
    this.code = code;
    this.details = options.details ?? {};
  }
}

/** A result with data for programs and its text form for readers. */
export function structured(data: Record<string, unknown>, text: string): ToolResult {
  return { content: [{ type: "text", text }], structuredContent: data };
}

export function failure(code: string, text: string, details?: Record<string, unknown>): ToolResult {
  return { content: [{ type: "text", text }], isError: true, _meta: { [ERROR_KEY]: { ...details, code } } };
}

/** The text blocks of a result, joined. */
export function textOf(result: ToolResult): string {
  return result.content.flatMap((block) => (typeof block.text === "string" ? [block.text] : [])).join("\n");
}

const errorSchema = z.looseObject({ code: z.string() });

/**
 * The failure that a result carries, or nothing for a success.
 * @error tool_error A tool returned a failure with no code of its own.
 */
export function errorOf(result: ToolResult): ToolError | undefined {
  if (!result.isError) return undefined;
  const { code, ...details } = errorSchema.safeParse(result._meta?.[ERROR_KEY]).data ?? { code: "tool_error" };
  return new ToolError(code, textOf(result), { details });
}
