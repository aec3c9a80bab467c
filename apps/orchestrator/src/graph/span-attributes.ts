/* What the spans of the loop say. Users' words pass through `content`, which is there only if they may be recorded. */
import { AIMessage, type BaseMessage, ToolMessage } from "@langchain/core/messages";
import type { Tokens } from "@toolbus/agent-client";
import { TOOL_NAME } from "@toolbus/bus";
import { ATTR, type Attributes, type Telemetry } from "@toolbus/runtime";
import type { ModelReply, ModelRequest } from "../models/model.ts";
import { isCut, presentResult } from "../models/tool-results.ts";
import { callsIn } from "./history.ts";

type Content = Telemetry["content"];

/** With more, each would be cut too short to read. */
const MAX_MESSAGES = 40;

/** A model may call a tool by anything, a user's words included. */
export const spanToolName = (name: string): string => (TOOL_NAME.test(name) ? name : "_OTHER");

const textParts = (type: string, content: string): object[] => (content ? [{ type, content }] : []);

/** A message in the shape of OpenTelemetry's GenAI conventions. */
function spanMessage(message: BaseMessage, thought = ""): object {
  if (ToolMessage.isInstance(message)) {
    const response = presentResult(message);
    return { role: "tool", parts: [{ type: "tool_call_response", id: message.tool_call_id, response }] };
  }
  const calls = callsIn(message).map(({ id, name, args }) => ({ type: "tool_call", id, name, arguments: args }));
  return {
    role: AIMessage.isInstance(message) ? "assistant" : "user",
    parts: [...textParts("reasoning", thought), ...textParts("text", message.text), ...calls],
  };
}

export function tokenAttributes(tokens: Tokens | undefined): Attributes {
  return {
    [ATTR.inputTokens]: tokens?.input,
    [ATTR.outputTokens]: tokens?.output,
    [ATTR.reasoningTokens]: tokens?.reasoning,
  };
}

export function inputAttributes(messages: BaseMessage[], content: Content): Attributes {
  if (!content) return {};
  return {
    [ATTR.inputMessages]: content.json(messages.slice(-MAX_MESSAGES).map((message) => spanMessage(message))),
    [ATTR.omittedMessages]: messages.length > MAX_MESSAGES ? messages.length - MAX_MESSAGES : undefined,
  };
}

export function outputAttributes(message: BaseMessage, content: Content, thought?: string): Attributes {
  const ending = { finish_reason: callsIn(message).length > 0 ? "tool_call" : "stop" };
  return { [ATTR.outputMessages]: content?.json([{ ...spanMessage(message, thought), ...ending }]) };
}

export function requestAttributes(
  { system, messages, tools }: Pick<ModelRequest, "system" | "messages" | "tools">,
  content: Content,
): Attributes {
  return {
    ...inputAttributes(messages, content),
    [ATTR.systemInstructions]: content?.json(textParts("text", system)),
    [ATTR.toolDefinitions]: content?.json(
      tools.map(({ name, description, inputSchema: parameters }) => ({
        type: "function",
        name,
        description,
        parameters,
      })),
    ),
  };
}

export function replyAttributes(reply: ModelReply, thought: string, content: Content): Attributes {
  const { message, responseModel, finishReason, firstChunkMs, tokens } = reply;
  return {
    [ATTR.responseModel]: responseModel,
    [ATTR.finishReasons]: finishReason ? [finishReason] : undefined,
    [ATTR.timeToFirstChunk]: firstChunkMs && Math.round(firstChunkMs) / 1000,
    ...tokenAttributes(tokens),
    ...outputAttributes(message, content, thought),
  };
}

/** What a model says before its calls is a thought too, and the only one of a model that does not reason aloud. */
export function thinkAttributes(message: AIMessage, thought: string, content: Content): Attributes {
  const calls = callsIn(message);
  const said = [thought, calls.length > 0 && message.text].filter(Boolean).join("\n\n");
  return {
    [ATTR.choice]: calls.length > 0 ? "call_tools" : "answer",
    [ATTR.thought]: said ? content?.text(said) : undefined,
    ...(calls.length > 0 && {
      [ATTR.chosenTools]: calls.map(({ name }) => spanToolName(name)),
      [ATTR.chosenArguments]: content?.json(calls.map(({ name, args }) => ({ name, arguments: args }))),
    }),
  };
}

export function actAttributes(
  calls: Partial<Record<"made" | "failed" | "held" | "declined" | "asking", number>>,
): Attributes {
  const { made = 0, failed = 0, held = 0, declined = 0, asking } = calls;
  return {
    [ATTR.callsMade]: made,
    [ATTR.callsFailed]: failed,
    [ATTR.callsHeld]: held,
    [ATTR.callsDeclined]: declined,
    [ATTR.callsAsking]: asking || undefined,
  };
}

/** The lists run in parallel, with one place for each call. */
export function observeAttributes(results: ToolMessage[], content: Content): Attributes {
  const shown = results.map((result) => ({ name: result.name ?? "", ...presentResult(result) }));
  return {
    [ATTR.observedTools]: shown.map(({ name }) => spanToolName(name)),
    [ATTR.observedOutcomes]: results.map(({ metadata }) => (typeof metadata?.code === "string" ? metadata.code : "ok")),
    [ATTR.observedChars]: shown.map(({ name: _name, ...result }) => JSON.stringify(result).length),
    [ATTR.observedCut]: shown.map(isCut),
    [ATTR.shown]: content?.json(shown),
  };
}
