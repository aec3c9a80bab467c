import {
  explainCall,
  type Language,
  type Outcome,
  repeatsTurn,
  resultsOf,
  type RunEvent,
  type RunState,
  textsOf,
  type Turn,
} from "@toolbus/agent-client";
import { parseJson } from "@toolbus/runtime";
import { labelled, oneLine } from "./terminal.ts";

interface Call {
  id: string;
  name: string;
  arguments: unknown;
}

export type Step =
  | { type: "think"; text: string; thoughts: string; calls: Call[] }
  | { type: "act"; calls: Call[] }
  | { type: "observe"; results: (Outcome & { id: string })[] };

function callsOf({ calls }: Turn): Call[] {
  return calls.map(({ id, name, arguments: json }) => ({ id, name, arguments: parseJson(json || "{}") }));
}

/** A run as `--json` prints it. */
export function stepsOf({ turns }: RunState): Step[] {
  return turns.flatMap((turn, at): Step[] => {
    if (turn.gaveUp) return [];
    const next = turns[at + 1];
    const text = [...textsOf(turn, "text"), ...(next?.gaveUp ? textsOf(next, "text") : [])].join("\n");
    const [calls, results] = [callsOf(turn), resultsOf(turn)];
    return [
      { type: "think", text, thoughts: textsOf(turn, "thought").join("\n"), calls },
      ...(turn.acted ? [{ type: "act" as const, calls }] : []),
      ...(results.length > 0 ? [{ type: "observe" as const, results }] : []),
    ];
  });
}

/** The lines that `delta` completes in a thought. */
function thoughtLines({ messages }: Turn, messageId: string, delta: string): string[] {
  if (!delta.includes("\n")) return [];
  const before = messages.find(({ id }) => id === messageId)?.text ?? "";
  const lines = (before.slice(before.lastIndexOf("\n") + 1) + delta).split("\n").slice(0, -1);
  return lines.filter((line) => line.trim()).map((line) => labelled("thought", line.trim()));
}

/** What there is to show of the event that follows a state. */
export function linesOf({ turns }: RunState, event: RunEvent, language: Language): string[] {
  const turn = turns.at(-1) ?? { messages: [], calls: [] };
  switch (event.type) {
    case "STEP_STARTED": {
      if (event.stepName === "think")
        return [labelled("think", repeatsTurn(turns) ? `turn ${turns.length}, again` : `turn ${turns.length + 1}`)];
      if (event.stepName !== "act" || turn.acted) return [];
      return callsOf(turn).map((call) => labelled("act", oneLine(`${call.name} ${JSON.stringify(call.arguments)}`)));
    }
    case "REASONING_MESSAGE_CONTENT":
      return thoughtLines(turn, event.messageId, event.delta);
    case "REASONING_MESSAGE_END":
      return thoughtLines(turn, event.messageId, "\n");
    case "TOOL_CALL_START": {
      // Only now is the text known to be a remark on the way, and not the answer.
      const remark = turn.calls.length === 0 && oneLine(textsOf(turn, "text").join("\n"));
      return remark ? [labelled("", remark)] : [];
    }
    case "TOOL_CALL_RESULT": {
      const { toolCallId, content, metadata } = event;
      if (turn.calls.some(({ id, outcome }) => id === toolCallId && outcome)) return [];
      const line = labelled("observe", oneLine(`${metadata.name}${metadata.isError ? " failed" : ""}: ${content}`));
      const explanation = explainCall(metadata.code, language);
      return explanation ? [line, labelled("", explanation)] : [line];
    }
    default:
      return [];
  }
}
