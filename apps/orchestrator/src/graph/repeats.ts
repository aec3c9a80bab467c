import { type BaseMessage, type ToolCall, ToolMessage } from "@langchain/core/messages";
import { callsIn, lastExchange } from "./history.ts";
import { outcomeOfMessage } from "./messages.ts";
import type { ToolOutcome } from "./outcomes.ts";

/** @limit Identical calls with the same result in a run. The next fails as `repeated_call`. */
export const MAX_IDENTICAL_CALLS = 3;

/** @error repeated_call The call was not made, since it keeps giving the same result. */
export const REPEATED = {
  errorCode: "repeated_call",
  text: `Not run: this very call has given the same result ${MAX_IDENTICAL_CALLS} times. Answer from that result.`,
};

/** Equal for equal values, whatever the order of their keys. A deep comparison would miss a long integer's last digits. */
function canonical(value: unknown): string {
  return JSON.stringify(value, (_key, inner: unknown) =>
    typeof inner === "object" && inner !== null && !Array.isArray(inner)
      ? Object.fromEntries(Object.entries(inner).sort(([a], [b]) => (a < b ? -1 : 1)))
      : inner,
  );
}

/** The calls since the last question that came before this one and are the same: those with an outcome, and those of its own turn. */
export function identicalBefore(messages: BaseMessage[], call: ToolCall): { ended: ToolOutcome[]; open: string[] } {
  const exchange = lastExchange(messages);
  const made = exchange.flatMap(callsIn);
  const namesakes = made.slice(0, made.indexOf(call)).filter(({ name }) => name === call.name);
  if (namesakes.length < MAX_IDENTICAL_CALLS) return { ended: [], open: [] };
  const args = canonical(call.args);
  const open = new Set(namesakes.filter((each) => canonical(each.args) === args).map(({ id = "" }) => id));
  const results = exchange
    .filter((each) => ToolMessage.isInstance(each))
    .filter((each) => open.delete(each.tool_call_id));
  return { ended: results.map(outcomeOfMessage), open: [...open] };
}

/** Whether the latest of these outcomes of one call has come too often. Outcomes that differ are progress, as when paging. */
export function isLoop(outcomes: ToolOutcome[]): boolean {
  const results = outcomes
    .filter(({ errorCode }) => errorCode !== REPEATED.errorCode)
    .map(({ text, data, errorCode, images = [] }) => canonical([text, data, errorCode, images]));
  return results.filter((result) => result === results.at(-1)).length >= MAX_IDENTICAL_CALLS;
}
