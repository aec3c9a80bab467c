import { AIMessage, type BaseMessage, HumanMessage, ToolMessage } from "@langchain/core/messages";
import { cutResult } from "../models/tool-results.ts";
import { hasImages, withoutImages } from "./images.ts";

export const sizeOf = (message: BaseMessage): number => JSON.stringify(message.toDict()).length;

/** The question being answered, and all that has followed it. */
export function lastExchange(messages: BaseMessage[]): BaseMessage[] {
  return messages.slice(messages.findLastIndex((message) => HumanMessage.isInstance(message)));
}

export function callsIn(message: BaseMessage | undefined): NonNullable<AIMessage["tool_calls"]> {
  return (AIMessage.isInstance(message) && message.tool_calls) || [];
}

/** A chat client's system message, which holds for the whole conversation and so is the last to be left out. */
const isPinned = (message: BaseMessage): boolean => message.additional_kwargs.pinned === true;

/** The latest exchanges that fit, and always the last one. Cutting at a question never parts a call from its result. */
export function recentExchanges(all: BaseMessage[], maxChars: number): BaseMessage[] {
  const pinned = all.filter(isPinned);
  const messages = all.filter((message) => !isPinned(message));
  const pinnedSize = pinned.reduce((sum, message) => sum + sizeOf(message), 0);
  if (pinnedSize > maxChars) return recentExchanges(messages, maxChars);
  let start = messages.length;
  let size = pinnedSize;
  for (const [index, message] of [...messages.entries()].reverse()) {
    size += sizeOf(message);
    if (size > maxChars && start < messages.length) break;
    if (HumanMessage.isInstance(message)) start = index;
  }
  return [...pinned, ...messages.slice(start)];
}

/** What the model is shown. When one exchange alone is too much, its results are shortened rather than dropped. */
export function fitContext(messages: BaseMessage[], maxChars: number): BaseMessage[] {
  const recent = recentExchanges(messages, maxChars);
  const results = recent.filter((message) => ToolMessage.isInstance(message));
  if (results.reduce((sum, { text }) => sum + text.length, 0) <= maxChars) return recent;
  return cutResults(recent, maxChars / results.length);
}

/** Leaves each result only its text, of at most `maxChars`. */
function cutResults(messages: BaseMessage[], maxChars: number): BaseMessage[] {
  return messages.map((message) => {
    if (!ToolMessage.isInstance(message)) return message;
    const { tool_call_id, name, status, metadata, text, artifact: data } = message;
    const content = cutResult({ text, data }, { text: maxChars, data: 0 }).text;
    return new ToolMessage({ tool_call_id, name, status, metadata, content });
  });
}

export type Loss = "history" | "results";

/** Less than this of a result is not worth answering from. */
const MIN_RESULT_CHARS = 400;

/**
 * Ever shorter forms of a history, for a model that refuses it as too long. Earlier calls go first, then the older
 * half of what was said, again and again, then what is pinned, then this exchange's images, then its structured data,
 * then half of its longest results.
 */
export function* shorterHistories(messages: BaseMessage[]): Generator<{ messages: BaseMessage[]; lost: Loss[] }> {
  const current = lastExchange(messages);
  const earlier = messages.slice(0, -current.length);
  const pinned = earlier.filter(isPinned);
  let said = earlier.filter((each) => !isPinned(each) && !ToolMessage.isInstance(each) && callsIn(each).length === 0);
  if (pinned.length + said.length < earlier.length) {
    yield { messages: [...pinned, ...said, ...current], lost: ["history"] };
  }
  while (said.length > 0) {
    const start = said.findIndex((message, at) => at >= said.length / 2 && HumanMessage.isInstance(message));
    said = start < 0 ? [] : said.slice(start);
    yield { messages: [...pinned, ...said, ...current], lost: ["history"] };
  }
  if (pinned.length > 0) yield { messages: current, lost: ["history"] };

  const lost: Loss[] = earlier.length > 0 ? ["history", "results"] : ["results"];
  const textual = withoutImages(current);
  if (current.some(hasImages)) yield { messages: textual, lost };
  const results = textual.filter((message) => ToolMessage.isInstance(message));
  const longest = Math.max(0, ...results.map(({ text }) => text.length));
  if (results.some(({ artifact }) => artifact)) yield { messages: cutResults(textual, longest), lost };
  for (let chars = longest / 2; chars >= MIN_RESULT_CHARS; chars /= 2) {
    yield { messages: cutResults(textual, chars), lost };
  }
}

export const UNANSWERED = "Cancelled: the run ended before this call returned.";

/** An answer with a line of ours at its end. */
export function withNotice({ id, text, additional_kwargs }: AIMessage, notice: string): AIMessage {
  return new AIMessage({ id, content: text + notice, additional_kwargs: { ...additional_kwargs, notice } });
}
