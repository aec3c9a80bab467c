/* Puts a case through the graph that runs use, with a toolbox that answers from the case. Nothing here can reach a tool. */
import { type BaseMessage, ToolMessage } from "@langchain/core/messages";
import { ATTR, type Telemetry, UserError } from "@toolbus/runtime";
import { matchesGlob } from "@toolbus/runtime/glob";
import { type Assistant, DEFAULT_MAX_TURNS, mayUse } from "../assistants/assistant.ts";
import { type AgentDefaults, modelFor, systemPrompt } from "../assistants/index.ts";
import { lastExchange, recentExchanges } from "../graph/history.ts";
import type { Images } from "../graph/images.ts";
import { compileAgent } from "../graph/index.ts";
import type { McpClient } from "../graph/mcp-client.ts";
import type { ToolOutcome } from "../graph/outcomes.ts";
import { createRecorder } from "../graph/recorder.ts";
import type { LogRecord } from "../graph/records.ts";
import { createToolbox, mayBeOwnTool, PREFIX, type Toolbox } from "../graph/toolbox.ts";
import type { Model } from "../models/model.ts";
import { runLimitMs, withDeadline } from "../runs/deadline.ts";
import type { OrchestratorSettings } from "../settings.ts";
import { answerDifferences } from "./answers.ts";
import { callDifferences, createAnswerer } from "./calls.ts";
import type { Case, CaseCall } from "./case.ts";
import { callsToCompare, fromCaseMessages, isSearch, outcomeOfCall } from "./messages.ts";

export interface EvaluationOptions {
  settings: OrchestratorSettings;
  telemetry: Telemetry;
  defaults: AgentDefaults;
  /** The working folder's. One that has the case's name takes the place of the case's own. */
  assistants: readonly Assistant[];
}

export interface Trial {
  /** None when it passed. */
  differences: string[];
  answer: string;
}

export interface Evaluation {
  /** How this differs from the run that the case came from. */
  notes: string[];
  /** Asks the model once. Throws a `RunError` when that fails. */
  trial(signal: AbortSignal): Promise<Trial>;
}

const NOT_IN_CASE: ToolOutcome = { errorCode: "unavailable", text: "This call has no result. Do not try it again." };

const NO_IMAGES: Images = { keep: async () => undefined, load: async () => new Map(), release: () => undefined };

function replayToolbox(given: Case, assistant: Assistant, model: Model, threshold: number): Toolbox {
  const answerer = createAnswerer(given.calls);
  const call: McpClient["call"] = async (name, args) => {
    const recorded = answerer({ name, arguments: args });
    return recorded ? outcomeOfCall(recorded) : NOT_IN_CASE;
  };
  const has = (among: { name: string }[], name: string): boolean => among.some((each) => each.name === name);
  const client: McpClient = {
    tools: given.tools.filter(({ name }) => mayUse(assistant, name)),
    servers: given.servers ?? [],
    // A tool that the assistant lacked may have had the name, which shows only in the prefix of the calls.
    isTaken: (name) => has(given.tools, name) || has(given.calls, PREFIX + name),
    effectOf: () => "none",
    call,
    ask: async () => ({ failure: NOT_IN_CASE }),
    close: async () => undefined,
  };
  const toolbox = createToolbox(client, { model, threshold, hasEveryServer: !assistant.tools });
  const readsResources = (name: string): boolean => mayBeOwnTool(name) && !isSearch(name, given.tools);
  return { ...toolbox, call: (name, args) => (readsResources(name) ? call : toolbox.call)(name, args) };
}

function chooseAssistant({ assistant: own }: Case, current: Assistant | undefined): Assistant {
  if (current) return current;
  if (own.prompt) return { ...own, prompt: own.prompt, description: "" };
  throw new UserError(`The case has no assistant.prompt, and this folder has no assistant called ${own.name}.`);
}

function notesOn(given: Case, current: Assistant | undefined, model: Model): string[] {
  const { assistant: own, source, tools, calls } = given;
  const changed = (["prompt", "tools", "model", "maxTurns"] as const).filter(
    (field) => current && own.prompt && JSON.stringify(own[field]) !== JSON.stringify(current[field]),
  );
  const added = (own.prompt ? (current?.tools ?? []) : []).filter(
    (pattern) => !own.tools?.includes(pattern) && !tools.some(({ name }) => matchesGlob(pattern, name)),
  );
  const unknown = calls.filter(
    ({ name, result }) =>
      result.error !== "unknown_tool" && !mayBeOwnTool(name) && !tools.some((tool) => tool.name === name),
  );
  const lacking = [...new Set([...added, ...unknown.map(({ name }) => name)])];
  return [
    !current && `This folder has no assistant called ${own.name}, so the case's own is used.`,
    changed.length > 0 &&
      `The assistant ${own.name} is used as it is now. It differs from the case's in: ${changed.join(", ")}.`,
    lacking.length > 0 && `The model is not offered what the case has no definition of: ${lacking.join(", ")}.`,
    source?.model && source.model !== model.name && `The model is ${model.name}. The run's was ${source.model}.`,
    model.name === "rules" &&
      (changed.includes("prompt") || source?.model !== "rules") &&
      "The rules model reads no prompt. Set a language model to test one.",
  ].filter((note) => typeof note === "string");
}

/** Calls that the case answers, and that the model made, but of tools that it does not have. */
function refusedCalls(expected: CaseCall[], made: CaseCall[]): string[] {
  const isUnknown = ({ result }: CaseCall): boolean => result.error === "unknown_tool";
  const names = made
    .filter((call) => isUnknown(call) && expected.some((each) => each.name === call.name && !isUnknown(each)))
    .map(({ name }) => name);
  return [...new Set(names)].map((name) => `Refused call: ${name} is not among the assistant's tools and the case's`);
}

/** `system` is the system prompt, which gives the date and may give a figure. */
function judge(given: Case, system: string, messages: BaseMessage[], gaveUp: boolean): Trial {
  const made = callsToCompare(lastExchange(messages), given.tools);
  const answer = messages.at(-1)?.text ?? "";
  const sources = messages
    .slice(0, -1)
    .flatMap((message) => [message.text, ToolMessage.isInstance(message) ? message.artifact : undefined]);
  const wantsAnswer = given.answer !== undefined || given.mustSay !== undefined;
  const differences = [
    ...callDifferences(given.calls, made),
    ...refusedCalls(given.calls, made),
    // The words of a run that gives up quote its results, so their figures prove nothing.
    ...(gaveUp && wantsAnswer
      ? ["No answer: the model reached maxTurns, or kept repeating a call"]
      : answerDifferences(given, answer, [system, ...sources])),
  ];
  return { differences, answer };
}

/** Throws a `UserError` when the case has no assistant, or its model cannot be used. */
export async function prepareEvaluation(given: Case, options: EvaluationOptions): Promise<Evaluation> {
  const { settings, telemetry, defaults } = options;
  const current = options.assistants.find(({ name }) => name === given.assistant.name);
  const assistant = chooseAssistant(given, current);
  const moment = { now: new Date(given.at), timeZone: given.timeZone };
  const model = await modelFor(settings, (input) => defaults.rules(input, moment), assistant);
  const [agent, limitMs, contextChars] = [compileAgent(), runLimitMs(settings), settings.TOOLBUS_CONTEXT_CHARS];
  const system = (notes: string[]): string => systemPrompt(assistant, defaults, notes, moment);

  async function run(signal: AbortSignal): Promise<Trial> {
    const records: LogRecord[] = [];
    const log = {
      records,
      bytes: 0,
      append: (record: LogRecord) => records.push(record),
      flush: async () => undefined,
    };
    const opening = recentExchanges(fromCaseMessages(given.messages), contextChars);
    const { messages } = await agent(
      { messages: opening, turn: 0, outcomes: [], asking: [] },
      {
        model,
        system,
        contextChars,
        maxTurns: assistant.maxTurns ?? DEFAULT_MAX_TURNS,
        toolbox: replayToolbox(given, assistant, model, settings.TOOLBUS_TOOL_SEARCH_THRESHOLD),
        approverOf: () => undefined,
        decisions: new Map(),
        images: NO_IMAGES,
        telemetry,
        withSpan: (name, span, work) => telemetry.withSpan(name, span, work),
        meter: () => undefined,
        recorder: createRecorder(log),
        signal,
        deadline: Date.now() + limitMs,
      },
    );
    const gaveUp = records.some((record) => record.type === "replied" && record.partial);
    return judge(
      given,
      system((given.servers ?? []).flatMap(({ instructions }) => instructions ?? [])),
      messages,
      gaveUp,
    );
  }

  const attributes = { [ATTR.agentName]: assistant.name };
  return {
    notes: notesOn(given, current, model),
    trial: (signal) => telemetry.withSpan("evaluate", { attributes }, () => withDeadline(signal, limitMs, run)),
  };
}
