import { type AIMessage, type BaseMessage, HumanMessage, ToolMessage } from "@langchain/core/messages";
import { MemorySaver } from "@langchain/langgraph";
import { readSettings } from "@toolbus/runtime";
import { TEST_VARIABLES } from "@toolbus/testkit";
import { orchestratorSettings } from "../settings.ts";
import type { Model, ModelReply, ModelRequest } from "./model.ts";
import { selectModel } from "./select.ts";

type Heard = ModelReply & { texts: string[]; thought: string; retries: string[] };

export const QUESTION = new HumanMessage("Weather?");

/** A deadline that leaves no time for a second try. */
export const ONCE = { deadline: 0 };

/** Asks the model that `variables` select, and gathers what it streamed since its last retry. */
export async function ask(variables: Record<string, string>, request: Partial<ModelRequest> = {}): Promise<Heard> {
  return askOf(await modelOf(variables), request);
}

export function modelOf(variables: Record<string, string>): Promise<Model> {
  return selectModel(readSettings({ ...TEST_VARIABLES, ...variables }, orchestratorSettings), async () => ({
    answer: "",
  }));
}

export async function askOf(model: Model, request: Partial<ModelRequest> = {}): Promise<Heard> {
  const texts: string[] = [];
  const thoughts: string[] = [];
  const retries: string[] = [];
  const reply = await model.reply({
    system: "Be brief.",
    messages: [QUESTION],
    tools: [],
    signal: new AbortController().signal,
    deadline: Date.now() + 20_000,
    onText: (delta) => texts.push(delta),
    onThought: (delta) => thoughts.push(delta),
    onRetry(reason) {
      retries.push(reason);
      texts.length = 0;
      thoughts.length = 0;
    },
    ...request,
  });
  return { ...reply, texts, thought: thoughts.join(""), retries };
}

/** The history after `message`, as a run's log gives it back: its calls have new ids, and their results come last first. */
export async function afterCalls(message: AIMessage): Promise<BaseMessage[]> {
  message.tool_calls = message.tool_calls?.map((call, at) => ({ ...call, id: `ours-${at}` }));
  const results = (message.tool_calls ?? []).map(
    (_call, at) =>
      new ToolMessage({ tool_call_id: `ours-${at}`, content: `Result ${at}`, status: at === 1 ? "error" : "success" }),
  );
  const { serde } = new MemorySaver();
  return serde.loadsTyped(...(await serde.dumpsTyped([QUESTION, message, ...results.toReversed()])));
}
