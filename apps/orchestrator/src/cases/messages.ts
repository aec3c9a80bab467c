/* Between the graph's messages and a case's, in which each call holds its own result and has no id. */
import { AIMessage, type BaseMessage, ToolMessage } from "@langchain/core/messages";
import { callsIn } from "../graph/history.ts";
import { outcomeOfMessage, resultMessage, toldMessage } from "../graph/messages.ts";
import type { ToolOutcome } from "../graph/outcomes.ts";
import { isSearchName } from "../graph/toolbox.ts";
import { withoutNotice } from "../models/turns.ts";
import type { Case, CaseCall, CaseMessage } from "./case.ts";

export const outcomeOfCall = ({ result: { error, ...result } }: CaseCall): ToolOutcome => ({
  ...result,
  errorCode: error,
});

export function toCaseMessages(messages: BaseMessage[]): CaseMessage[] {
  // An id is unique only among the messages that its model was shown.
  function resultOf(id: string | undefined, after: number): CaseCall["result"] {
    const found = messages.find((each, at) => at > after && ToolMessage.isInstance(each) && each.tool_call_id === id);
    if (!ToolMessage.isInstance(found)) return { text: "" };
    const { errorCode: error, text, data } = outcomeOfMessage(found);
    return { error, text, data };
  }
  return messages.flatMap((message, at): CaseMessage[] => {
    if (ToolMessage.isInstance(message)) return [];
    const calls = callsIn(message).map(({ id, name, args }) => ({ name, arguments: args, result: resultOf(id, at) }));
    const { pinned, unanswered } = message.additional_kwargs;
    return [
      {
        role: AIMessage.isInstance(message) ? "assistant" : "user",
        content: withoutNotice(message),
        calls: calls.length > 0 ? calls : undefined,
        pinned: pinned === true || undefined,
        unanswered: unanswered === true || undefined,
      },
    ];
  });
}

export function fromCaseMessages(messages: CaseMessage[]): BaseMessage[] {
  return messages.flatMap(({ role, content, calls = [], ...marks }, at) => {
    const idOf = (index: number): string => `earlier_${at}_${index}`;
    const made = calls.map(({ name, arguments: args }, index) => ({ id: idOf(index), name, args }));
    return [
      toldMessage({ role, content, calls: made, kept: marks }),
      ...calls.map((call, index) => resultMessage(idOf(index), call.name, outcomeOfCall(call))),
    ];
  });
}

/** A search for tools is the orchestrator's own work on the case's definitions, so it is neither recorded nor compared. */
export const isSearch = (name: string, tools: Case["tools"]): boolean =>
  isSearchName(name) && !tools.some((tool) => tool.name === name);

/** The calls that a case expects of this exchange. */
export function callsToCompare(exchange: BaseMessage[], tools: Case["tools"]): CaseCall[] {
  return toCaseMessages(exchange)
    .flatMap(({ calls = [] }) => calls)
    .filter(({ name }) => !isSearch(name, tools));
}
