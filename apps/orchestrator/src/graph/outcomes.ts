/* What a server's reply to a call comes to: an outcome that the model can read, or questions for the user. */
import {
  type CallToolResult,
  CallToolResultSchema,
  type ContentBlock,
  type McpError,
  type Tool,
} from "@modelcontextprotocol/sdk/types.js";
import { questionSchema } from "@toolbus/agent-client";
import { mapLeaves } from "@toolbus/runtime/json";
import { z } from "zod";
import { cutResult } from "../models/tool-results.ts";
import { type Image, readImages, sizeInWords } from "./images.ts";

/**
 * Together they fit a NATS message.
 * @limit What a run keeps of one result. Longer text loses its middle, longer data is left out, and both say so.
 */
const KEPT_CHARS = { text: 60_000, data: 150_000 };
/** @limit One question that a tool asks in a run. A larger one fails the call as `too_large`. */
const MAX_QUESTION_BYTES = 64 * 1024;
/**
 * With the server's state, they fit a NATS message.
 * @limit The questions that a tool asks at once in a run. More fail the call as `too_large`.
 */
const MAX_ROUND = { questions: 16, bytes: 512 * 1024 };
const DATA_URL = /^data:[^,]{0,200};base64,/;
const MISSING_CAPABILITY = -32021;

export const REPLICA_KEY = "toolbus/replica";

export interface ToolOutcome {
  text: string;
  data?: Record<string, unknown>;
  images?: Image[];
  /** Set on a failure. */
  errorCode?: string;
  durationMs?: number;
  replica?: string;
  /** The server had lost the thread's earlier state. */
  restarted?: boolean;
  /** Only with `keepsContent`. */
  content?: CallToolResult["content"];
}

/** A read-only tool that the orchestrator serves by itself. */
export type OwnTool = Tool & { call: (args: Record<string, unknown>) => Promise<ToolOutcome> };

/** One of MCP's multi round-trip results. With no question, it asks for the call to be sent again shortly. */
export const roundSchema = z.object({
  questions: z.array(questionSchema.extend({ key: z.string() })),
  requestState: z.string().optional(),
  restarted: z.boolean().optional(),
  durationMs: z.number().optional(),
});

export type Round = z.infer<typeof roundSchema>;

export const isRound = (reply: ToolOutcome | Round): reply is Round => "questions" in reply;

/** @error input_required The tool asks a question, which nobody can answer in a direct call or a trigger's run. */
export function asksQuestion(name: string): ToolOutcome {
  return {
    errorCode: "input_required",
    text: `${name} asks the user a question, which a direct call cannot answer. Have an assistant call it.`,
  };
}

/** @error unsupported_request The tool needs sampling, roots or a URL to be opened. The agent answers only forms. */
const unsupported = (text: string): ToolOutcome => ({ errorCode: "unsupported_request", text });

const errorSchema = z.object({ code: z.string() });
const capabilitiesSchema = z.object({ requiredCapabilities: z.record(z.string(), z.unknown()) });

/**
 * `takesQuestions` says whether the call declared form elicitation.
 * @error protocol_error The MCP server answered a run's call with a JSON-RPC error.
 */
export function outcomeOfError(name: string, { code, message, data }: McpError, takesQuestions: boolean): ToolOutcome {
  if (code !== MISSING_CAPABILITY) return failure("protocol_error", `${name} failed: ${message}`);
  const needed = Object.keys(capabilitiesSchema.safeParse(data).data?.requiredCapabilities ?? {});
  if (!takesQuestions && needed.includes("elicitation")) return asksQuestion(name);
  return failure("unsupported_request", `${name} needs something of its client that Toolbus's agent lacks: ${message}`);
}

function failure(errorCode: string, text: string): ToolOutcome {
  return { errorCode, text: cutResult({ text }, KEPT_CHARS).text };
}

function imageIn(block: ContentBlock): { mimeType: string; data: string } | undefined {
  if (block.type === "image") return block;
  if (block.type !== "resource" || !("blob" in block.resource)) return undefined;
  const { mimeType, blob: data } = block.resource;
  return mimeType?.startsWith("image/") ? { mimeType, data } : undefined;
}

function textOf(block: ContentBlock): string {
  if (block.type === "text") return block.text;
  if (block.type === "resource_link") return `${block.name}: ${block.uri}`;
  if (block.type !== "resource") return `[${block.type} not shown]`;
  const { resource } = block;
  if ("text" in resource) return resource.text;
  const size = sizeInWords(Buffer.byteLength(resource.blob, "base64"));
  return `[resource not shown: ${[resource.uri, resource.mimeType, size].filter(Boolean).join(", ")}]`;
}

function base64Of(block: ContentBlock): string | undefined {
  if (block.type === "resource") return "blob" in block.resource ? block.resource.blob : undefined;
  return block.type === "image" || block.type === "audio" ? block.data : undefined;
}

/** A server may repeat a file in its structured data, bare or as a data URL. There too, its block's `words` stand for it. */
function withoutFiles(data: ToolOutcome["data"], content: ContentBlock[], words: unknown[]): ToolOutcome["data"] {
  const markers = new Map(content.map((block, at) => [base64Of(block), words[at]] as const).filter(([file]) => file));
  if (!data || markers.size === 0) return data;
  return mapLeaves(data, (leaf) => (typeof leaf === "string" && markers.get(leaf.replace(DATA_URL, ""))) || leaf);
}

export function outcomeOf({ content, structuredContent, isError, _meta }: CallToolResult): ToolOutcome {
  const { images, markers } = readImages(content.flatMap((block) => imageIn(block) ?? []));
  const blocks = content.map((block) => (imageIn(block) ? markers.shift() : textOf(block)));
  const whole = blocks.join("\n") || (structuredContent ? JSON.stringify(structuredContent) : "");
  const structured = isError ? undefined : withoutFiles(structuredContent, content, blocks);
  const { text, data } = cutResult({ text: whole, data: structured }, KEPT_CHARS);
  const replica = z.string().safeParse(_meta?.[REPLICA_KEY]).data;
  const outcome = { text, replica, ...(images.length > 0 && { images }) };
  if (!isError) return { ...outcome, data };
  return { ...outcome, errorCode: errorSchema.safeParse(_meta?.["toolbus/error"]).data?.code ?? "tool_error" };
}

const formRequestSchema = z.object({
  method: z.literal("elicitation/create"),
  params: questionSchema.extend({ mode: z.literal("form").optional() }),
});

const inputRequiredSchema = z.object({
  inputRequests: z.record(z.string(), formRequestSchema).default({}),
  requestState: z.string().optional(),
});

const bytesOf = (value: unknown): number => Buffer.byteLength(JSON.stringify(value));

function roundOf(name: string, result: unknown): Round | ToolOutcome {
  const { data } = inputRequiredSchema.safeParse(result);
  if (!data)
    return unsupported(`${name} asked for something other than a form, which is all that the user can be shown.`);
  const questions = Object.entries(data.inputRequests).map(([key, { params }]) => ({
    key,
    message: params.message,
    requestedSchema: params.requestedSchema,
  }));
  const round = { questions, requestState: data.requestState };
  const fits = questions.length <= MAX_ROUND.questions && bytesOf(round) <= MAX_ROUND.bytes;
  if (fits && questions.every((question) => bytesOf(question) <= MAX_QUESTION_BYTES)) return round;
  return failure(
    "too_large",
    `${name} did not finish: it asked too much to show the user. The limit is ${MAX_ROUND.questions} questions at once, of ${MAX_QUESTION_BYTES / 1024} KiB each and ${MAX_ROUND.bytes / 1024} KiB in all.`,
  );
}

/** Revision 2026-07-28 allows structured content that is no object, which a run has no place for but the text. */
function withObjectContent(result: Record<string, unknown>): Record<string, unknown> {
  const { structuredContent: value, content } = result;
  if (value === undefined || z.record(z.string(), z.unknown()).safeParse(value).success) return result;
  const hasBlocks = Array.isArray(content) && content.length > 0;
  const blocks = hasBlocks ? content : [{ type: "text", text: JSON.stringify(value) }];
  return { ...result, content: blocks, structuredContent: undefined };
}

export const isRestarted = (result: { _meta?: Record<string, unknown> }): true | undefined =>
  result._meta?.["toolbus/restarted"] === true || undefined;

/** The result of a `tools/call`, in either revision. */
export function readResult(
  name: string,
  result: Record<string, unknown> & { _meta?: Record<string, unknown> },
  keepsContent = false,
): ToolOutcome | Round {
  const restarted = isRestarted(result);
  if (result.resultType === "input_required") return { ...roundOf(name, result), restarted };
  const { data } = CallToolResultSchema.safeParse(withObjectContent(result));
  if (!data) return failure("invalid_result", `${name} ran, but its result is not valid MCP.`);
  return { ...outcomeOf(data), restarted, ...(keepsContent && { content: data.content }) };
}
