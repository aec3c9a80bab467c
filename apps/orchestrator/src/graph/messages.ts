import { AIMessage, type BaseMessage, HumanMessage, ToolMessage } from "@langchain/core/messages";
import { z } from "zod";
import { callsIn, UNANSWERED } from "./history.ts";
import { imagesOf } from "./images.ts";
import type { ToolOutcome } from "./outcomes.ts";
import type { LogRecord, RecordOf, Told } from "./records.ts";

export function resultMessage(
  id: string,
  name: string,
  { text, data, images, errorCode: code }: ToolOutcome,
): ToolMessage {
  const status = code === undefined ? "success" : "error";
  return new ToolMessage({ tool_call_id: id, name, content: text, artifact: data, metadata: { code, images }, status });
}

/** The reverse of `resultMessage`. */
export function outcomeOfMessage(message: ToolMessage): ToolOutcome {
  const { text, artifact: data, metadata } = message;
  return {
    text,
    data,
    images: imagesOf(message),
    errorCode: typeof metadata?.code === "string" ? metadata.code : undefined,
  };
}

export function outcomeIn({ content, metadata }: RecordOf<"TOOL_CALL_RESULT">): ToolOutcome {
  return { text: content, data: metadata.data, images: metadata.images, errorCode: metadata.code };
}

export function toldMessage({ role, content, calls = [], kept = {}, result }: Told, id?: string): BaseMessage {
  if (result)
    return resultMessage(result.id, result.name, { text: content, data: result.data, errorCode: result.code });
  if (role === "user") return new HumanMessage({ content, additional_kwargs: { ...kept } });
  return new AIMessage({ id, content, tool_calls: calls, additional_kwargs: kept });
}

export function replyRecord(
  message: AIMessage,
  more: Pick<RecordOf<"replied">, "tokens" | "partial" | "setup">,
): LogRecord {
  const calls = callsIn(message).map(({ id = "", name, args }) => ({ id, name, args }));
  return {
    type: "replied",
    id: message.id ?? "",
    content: message.text,
    calls,
    kept: message.additional_kwargs,
    ...more,
  };
}

/**
 * A run's part of its conversation, as far as it has come. Once it has `ended`, each call left open gets a result, since
 * a model refuses a call without one, and a question without an answer is marked, so that a model does not act on it.
 */
export function messagesIn(records: readonly LogRecord[], ended: boolean): BaseMessage[] {
  const outcomes = new Map(
    records.flatMap((each) => (each.type === "TOOL_CALL_RESULT" ? [[each.toolCallId, outcomeIn(each)]] : [])),
  );
  const told = records.flatMap((record) => (record.type === "told" ? toldMessage(record) : []));
  const replies = records.filter((record) => record.type === "replied");
  const own = replies.flatMap(({ id, calls = [], ...reply }) => {
    const message = toldMessage({ ...reply, role: "assistant", calls }, id);
    if (!ended && !calls.every((call) => outcomes.has(call.id))) return message;
    const cancelled = { errorCode: "cancelled", text: UNANSWERED };
    return [message, ...calls.map((call) => resultMessage(call.id, call.name, outcomes.get(call.id) ?? cancelled))];
  });
  const question = new HumanMessage(records[0]?.type === "asked" ? records[0].question : "");
  if (ended && !AIMessage.isInstance(own.at(-1))) question.additional_kwargs.unanswered = true;
  const answers = records.flatMap((record) => (record.type === "decided" && record.answers) || []);
  if (answers.length > 0) question.response_metadata = { answers: answers.map(({ content }) => content ?? {}) };
  return [...told, question, ...own];
}

const answersSchema = z.object({ answers: z.array(z.record(z.string(), z.unknown())) });

/** What the user filled in for the tools that were called for this question. A model is not shown it. */
export function answersWith(question: BaseMessage): Record<string, unknown>[] {
  return "answers" in question.response_metadata ? answersSchema.parse(question.response_metadata).answers : [];
}
