import { randomUUID } from "node:crypto";
import { AIMessage, type BaseMessage, ToolMessage } from "@langchain/core/messages";
import { Command, END, type LangGraphRunnableConfig, START, StateGraph } from "@langchain/langgraph/web";
import type { PendingCall, StepName } from "@toolbus/agent-client";
import { ATTR, languageOf } from "@toolbus/runtime";
import { cutResult } from "../models/tool-results.ts";
import { act, announce, awaitingApproval, observe } from "./act.ts";
import { callsIn, lastExchange } from "./history.ts";
import { replyRecord } from "./messages.ts";
import { REPEATED } from "./repeats.ts";
import { actAttributes } from "./span-attributes.ts";
import { type Node, type RunContext, type RunState, State } from "./state.ts";
import { think } from "./think.ts";

/** A model that has been refused a repeated call this often will not stop by itself. */
const MAX_REFUSED_REPEATS = 2;

const giveUp: Node = async ({ messages, turn }, { recorder }) => {
  const message = new AIMessage({ id: randomUUID(), content: partialAnswer(messages, turn) });
  const messageId = message.id ?? "";
  recorder.emit({ type: "TEXT_MESSAGE_START", messageId, role: "assistant" });
  recorder.emit({ type: "TEXT_MESSAGE_CONTENT", messageId, delta: message.text });
  recorder.closeMessages();
  recorder.emit(replyRecord(message, { partial: true }));
  return { messages: [...messages, message] };
};

/** Gives a node its span and its pair of step events. */
function step(stepName: StepName, node: Node): Node {
  return (state, run) => {
    const attributes = { [ATTR.step]: stepName === "think" ? state.turn + 1 : state.turn };
    return run.withSpan(stepName, { attributes }, async () => {
      if (stepName === "act") announce(state, run);
      run.recorder.emit({ type: "STEP_STARTED", stepName });
      const update = await node(state, run);
      run.recorder.emit({ type: "STEP_FINISHED", stepName });
      return update;
    });
  };
}

/** A run that awaits approval leaves the graph, and enters it again once the calls are decided. */
function afterThinking(state: RunState, run: RunContext): "act" | typeof END {
  return callsIn(state.messages.at(-1)).length === 0 || awaitingApproval(state, run).length > 0 ? END : "act";
}

/** So does one whose calls have asked the user something. */
function afterActing({ asking }: RunState): "observe" | typeof END {
  return asking.length > 0 ? END : "observe";
}

function atStart(state: RunState, run: RunContext): "think" | "act" | "giveUp" | typeof END {
  return AIMessage.isInstance(state.messages.at(-1)) ? afterThinking(state, run) : afterObserving(state, run);
}

function afterObserving({ messages, turn }: RunState, { maxTurns }: RunContext): "think" | "giveUp" {
  const refused = lastExchange(messages).filter(
    (message) => ToolMessage.isInstance(message) && message.metadata?.code === REPEATED.errorCode,
  );
  const isStuck = refused.length >= MAX_REFUSED_REPEATS && refused.at(-1) === messages.at(-1);
  return turn >= maxTurns || isStuck ? "giveUp" : "think";
}

function inRun<T>(
  work: (state: RunState, run: RunContext) => T,
): (state: RunState, config: LangGraphRunnableConfig) => T {
  return (state, config) => work(state, config.configurable?.run);
}

/** A node that says what comes next costs less than a conditional edge, which is a runnable of its own. */
function routed(
  node: Node,
  next: (state: RunState, run: RunContext) => string,
): ReturnType<typeof inRun<Promise<Command>>> {
  return inRun(async (state, run) => {
    const update = await node(state, run);
    return new Command({ update, goto: next({ ...state, ...update }, run) });
  });
}

/** Runs from wherever a state stands to an answer, or to calls that are `pending` approval or an answer. */
export type Agent = (state: RunState, run: RunContext) => Promise<{ messages: BaseMessage[]; pending: PendingCall[] }>;

/** From LangGraph's `web` entry, which keeps no config in async storage. The nodes are handed theirs. */
export function compileAgent(): Agent {
  const graph = new StateGraph(State)
    .addNode("think", routed(step("think", think), afterThinking), { ends: ["act", END] })
    .addNode("act", routed(step("act", act), afterActing), { ends: ["observe", END] })
    .addNode("observe", routed(step("observe", observe), afterObserving), { ends: ["think", "giveUp"] })
    .addNode("giveUp", inRun(giveUp))
    .addConditionalEdges(START, inRun(atStart), ["think", "act", "giveUp", END])
    .addEdge("giveUp", END)
    .compile();

  return async (from, run) => {
    // LangGraph's limit counts nodes, not turns.
    const state = await graph.invoke(from, {
      configurable: { run },
      signal: run.signal,
      recursionLimit: run.maxTurns * 3 + 5,
    });
    if (state.asking.length > 0) return { messages: state.messages, pending: state.asking };
    announce(state, run);
    const pending = awaitingApproval(state, run);
    if (pending.length > 0) {
      const attributes = { [ATTR.step]: state.turn, ...actAttributes({ held: pending.length }) };
      run.telemetry.recordSpan("act", { attributes });
    }
    return { messages: state.messages, pending };
  };
}

const MAX_FINDING_CHARS = 4000;

const OPENING = {
  en: (turns: number) => `I stopped after ${turns} turns without a full answer. Try a narrower question. Found so far:`,
  "zh-CN": (turns: number) => `查询了 ${turns} 轮仍未得出完整答案，请把问题缩小一些再试。目前查到：`,
  "zh-TW": (turns: number) => `查詢了 ${turns} 輪仍未得出完整答案，請把問題縮小一些再試。目前查到：`,
};

/** What the tools have said since the last question. Code words it, since the model has shown that it will not stop. */
function partialAnswer(messages: BaseMessage[], turns: number): string {
  const exchange = lastExchange(messages);
  const results = exchange.filter((message) => ToolMessage.isInstance(message));
  const successes = results.filter(({ status }) => status !== "error");
  const findings = new Set(
    (successes.length > 0 ? successes : results).map(
      ({ text }) => cutResult({ text }, { text: MAX_FINDING_CHARS, data: 0 }).text,
    ),
  );
  return [OPENING[languageOf(exchange[0]?.text ?? "")](turns), ...findings].join("\n\n");
}
