import type { ToolCall } from "@langchain/core/messages";
import type { Tool } from "@modelcontextprotocol/sdk/types.js";
import { parseJson } from "@toolbus/runtime";
import type { OpenAI } from "openai";
import { z } from "zod";
import { digest, toolName } from "./declarations.ts";
import type { ImageLimits } from "./images.ts";
import type { ModelRequest } from "./model.ts";
import type { Draft, Listener } from "./retries.ts";

/** The names of the ways in which a server has asked, by refusing, for requests to differ. */
export type Quirks = ReadonlySet<string>;

export interface Exchange {
  model: string;
  request: ModelRequest;
  quirks: Quirks;
  imageLimits: ImageLimits;
}

/** One of OpenAI's two protocols: chat completions or Responses. */
export interface Api {
  send(client: OpenAI, exchange: Exchange, signal: AbortSignal): Promise<Response>;
  /** Throws on an event that has another shape. */
  read(events: AsyncIterable<unknown>, exchange: Exchange, listener: Listener): Promise<Draft>;
  /** The quirks that may answer a refusal in these words. */
  quirksFor(said: string, exchange: Exchange): string[];
}

/** OpenAI refuses a longer one, which another model may have made. */
const MAX_CALL_ID_CHARS = 40;

export const argsSchema = z.record(z.string(), z.unknown());

export const shortId = (id: string): string => (id.length > MAX_CALL_ID_CHARS ? digest(id, MAX_CALL_ID_CHARS) : id);

/** The draft with its calls, or as failed when one cannot be read. */
export function withCalls(draft: Draft, raw: { id?: string; name: string; json?: string }[], tools: Tool[]): Draft {
  const calls = raw.flatMap(({ id, name, json = "" }): ToolCall[] => {
    const args = ["", "null"].includes(json.trim()) ? {} : parseArgs(json);
    return name && args ? [{ type: "tool_call", id, name: toolName(name, tools), args }] : [];
  });
  return calls.length < raw.length ? failed(draft, "MALFORMED_FUNCTION_CALL") : { ...draft, calls };
}

/** A reply that was cut, blocked or out of room is reported as that. */
export function failed(draft: Draft, finishReason: string): Draft {
  if (draft.ending === "output_limit") return { ...draft, ending: "failed" };
  return draft.ending === "cut" || draft.ending === "blocked" ? draft : { ...draft, ending: "failed", finishReason };
}

export function parseArgs(json: string): Record<string, unknown> | undefined {
  try {
    const value = parseJson(json);
    // Small models sometimes encode the object twice.
    return argsSchema.parse(typeof value === "string" ? parseJson(value) : value);
  } catch {
    return undefined;
  }
}
