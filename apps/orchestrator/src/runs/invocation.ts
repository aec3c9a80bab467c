import { type BaseMessage, HumanMessage, ToolMessage } from "@langchain/core/messages";
import type { Auth } from "@toolbus/access";
import type { Approver, RunFacts, RunResult } from "@toolbus/agent-client";
import { activeTrace, type Reservation, type Span, type Telemetry } from "@toolbus/runtime";
import { type Assistant, DEFAULT_MAX_TURNS, mayUse } from "../assistants/assistant.ts";
import { type AgentDefaults, type Assistants, assistantOfRun, systemPrompt } from "../assistants/index.ts";
import { approverAmong } from "../assistants/staff-tools.ts";
import { RunError } from "../errors.ts";
import { callsIn, lastExchange, recentExchanges, sizeOf } from "../graph/history.ts";
import { type Agent, compileAgent } from "../graph/index.ts";
import type { Log } from "../graph/log.ts";
import { connectMcp } from "../graph/mcp-client.ts";
import { answersWith, messagesIn } from "../graph/messages.ts";
import { meterModels } from "../graph/model-metrics.ts";
import type { Recorder } from "../graph/recorder.ts";
import type { RecordOf } from "../graph/records.ts";
import { createToolbox, mayBeOwnTool } from "../graph/toolbox.ts";
import type { Model } from "../models/model.ts";
import type { OrchestratorSettings } from "../settings.ts";
import { type Ending, type HeldRun, withAgentSpan } from "./agent-span.ts";
import { runLimitMs, withDeadline } from "./deadline.ts";
import { saidBefore } from "./earlier.ts";
import { findUnverified } from "./grounding/index.ts";
import { runBytes } from "./memory.ts";
import type { RunMeter } from "./metrics.ts";
import { callIdOf, isTriggered, pauseEvent, principalOf, startEvents } from "./run.ts";
import { setupOf } from "./setups.ts";
import type { SpanJournal } from "./span-journal.ts";
import { type Store, threadKey } from "./store.ts";
import { usageIn } from "./summaries.ts";
import { checkBudget, metered } from "./usage.ts";

/** @limit Crashes in a row at one step of a run. It then fails as `crashed`. */
const MAX_CRASHES = 3;
/**
 * After a crash or a pause, the bridge and the workers may be restarting too.
 * @limit How long a run waits for the bridge, and a resumed or triggered one for its tools too, before it fails or goes
 * on without them.
 */
const BRIDGE_WAIT_MS = { usual: 2000, resumed: 20_000 };

export interface InvocationOptions {
  settings: OrchestratorSettings;
  telemetry: Telemetry;
  store: Store;
  meter: RunMeter;
  auth: Auth;
  defaults: AgentDefaults;
  assistants: Assistants;
  mcpUrl: string;
}

interface Admitted extends HeldRun {
  memory: Reservation;
  signal: AbortSignal;
}

/** It keeps the assistant and the model that it began with. */
interface Invocation extends Admitted {
  assistant: Assistant | undefined;
  model: Model;
}

const repliesIn = ({ records }: Log): RecordOf<"replied">[] => records.filter((record) => record.type === "replied");

/** A number in a form has no unit, so it may be either kind of figure, whatever its field is called. */
const wordsOf = (answer: Record<string, unknown>): unknown[] =>
  Object.values(answer).map((value) => (typeof value === "number" ? { amount: value, temperature: value } : value));

/** The tools that a resumed run is about to call. Nothing when it has no reason to wait for any. */
function toolsToAwait(
  { run, recorder, crashed, assistant }: Invocation,
  messages: BaseMessage[],
): string[] | undefined {
  if (crashed) return callsIn(messages.at(-1)).flatMap(({ name }) => (mayBeOwnTool(name) ? [] : name));
  // Events that came while all was down start their runs before the workers are back, and nobody would ask again.
  if (isTriggered(run) && run.held.length === 0 && assistant?.tools?.length !== 0)
    return assistant?.tools?.filter((name) => !name.includes("*")) ?? [];
  const due = run.held.filter(
    (call) => run.decisions.get(call.id)?.approved !== false && !recorder.outcomeOf(callIdOf(call)),
  );
  return due.length > 0 ? due.map(({ name }) => name) : undefined;
}

/**
 * Returns a function that takes a run from wherever it stands to its answer or its next pause, and gives that event.
 * @error crashed Orchestrators kept dying at one step of the run, so it was given up.
 * @error unknown_assistant This orchestrator has no such assistant. A paused run waits until it has.
 */
export function createInvoker(options: InvocationOptions): (admitted: Admitted) => Promise<Ending> {
  const { settings, telemetry, store, auth, assistants, mcpUrl } = options;
  const agent = compileAgent();
  const meterOf = meterModels(telemetry);
  const contextChars = settings.TOOLBUS_CONTEXT_CHARS;
  const limitMs = runLimitMs(settings);

  /** Later invocations hang under the first one's span, so the run stays one tree. */
  function beginTrace({ run, recorder, model }: Invocation, span: Span): RunFacts {
    const { traceId } = span.spanContext();
    const jaeger = span.isRecording() ? settings.TOOLBUS_JAEGER_URL : undefined;
    recorder.emit({ type: "traced", trace: activeTrace() ?? {} });
    return { runId: run.id, model: model.name, traceId, traceUrl: jaeger && `${jaeger}/trace/${traceId}` };
  }

  async function advance(invocation: Invocation, journal: SpanJournal, signal: AbortSignal): ReturnType<Agent> {
    const { run, log, recorder, crashed, memory, assistant, model } = invocation;
    if (!assistant)
      throw new RunError("unknown_assistant", `This orchestrator has no assistant called ${run.assistant}.`);
    if (run.crashes >= MAX_CRASHES) {
      throw new RunError(
        "crashed",
        `The orchestrator stopped ${run.crashes} times at the same step of this run, so it was given up.`,
      );
    }
    recorder.retractThinking();
    recorder.closeStep();
    // A run that brings its replica down must have been counted by then.
    if (crashed) await recorder.flush();

    const messages = recentExchanges(
      [...(await saidBefore(store, invocation, contextChars)), ...messagesIn(log.records, false)],
      contextChars,
    );
    const historyBytes =
      2 * messages.slice(0, -lastExchange(messages).length).reduce((sum, message) => sum + sizeOf(message), 0);
    const counted: Recorder = {
      ...recorder,
      flush: () => recorder.flush().then(() => memory.force(runBytes(historyBytes + log.bytes))),
    };
    const expected = toolsToAwait(invocation, messages);
    const mcp = await connectMcp({
      mcpUrl,
      token: () => auth.delegate(principalOf(run)),
      hasKey: run.owner !== undefined,
      allowed: (tool) => mayUse(assistant, tool),
      threadId: run.threadId,
      assistant: run.assistant,
      takesQuestions: !isTriggered(run),
      expected,
      waitMs: BRIDGE_WAIT_MS[expected ? "resumed" : "usual"],
      callTimeoutMs: limitMs,
      signal,
    });
    const threshold = settings.TOOLBUS_TOOL_SEARCH_THRESHOLD;
    const toolbox = createToolbox(mcp, { model, threshold, hasEveryServer: !assistant.tools });
    const context = {
      model: metered(model, auth.usage, run),
      checkBudget: () => checkBudget(auth.usage, run),
      system: (notes: string[]) => systemPrompt(assistant, options.defaults, notes),
      setup: store.setups.keep(setupOf(assistant, options.defaults, mcp)),
      contextChars,
      maxTurns: assistant.maxTurns ?? DEFAULT_MAX_TURNS,
      toolbox,
      approverOf(tool: string): Approver | undefined {
        if (!mcp.tools.some(({ name }) => name === tool)) return undefined;
        const approver = approverAmong(assistants.list(), assistant, tool, toolbox.effectOf(tool) !== "none");
        return approver && isTriggered(run) ? "staff" : approver;
      },
      images: store.images.open(threadKey(run), memory.another(), signal),
      telemetry,
      withSpan: journal.withSpan,
      meter: meterOf(assistant.name, model),
      recorder: counted,
      signal,
      deadline: Date.now() + limitMs,
      decisions: run.decisions,
    };
    return agent({ messages, turn: repliesIn(log).length, outcomes: [], asking: [] }, context).finally(() =>
      mcp.close(),
    );
  }

  function resultOf(facts: RunFacts, messages: BaseMessage[], log: Log): RunResult {
    const answer = messages.at(-1)?.text ?? "";
    const sources = messages.flatMap((message) => {
      if (ToolMessage.isInstance(message)) return [message.text, message.artifact];
      return HumanMessage.isInstance(message) ? [message.text, ...answersWith(message).flatMap(wordsOf)] : [];
    });
    const unverified = findUnverified(answer, sources.filter(Boolean));
    const partial = repliesIn(log).at(-1)?.partial ?? false;
    return { ...facts, answer, partial, unverified, tokens: usageIn(log.records).tokens };
  }

  async function invoke(invocation: Invocation, journal: SpanJournal, span: Span): Promise<Ending> {
    const { run, log, recorder } = invocation;
    const facts = run.facts ?? beginTrace(invocation, span);
    for (const event of startEvents(run, facts)) recorder.emit(event);
    const { messages, pending } = await withDeadline(invocation.signal, limitMs, (signal) =>
      advance(invocation, journal, signal),
    );
    if (pending.length > 0) return pauseEvent(run, pending);
    const result = resultOf(facts, messages, log);
    return { type: "RUN_FINISHED", threadId: run.threadId, runId: run.invocationId, result };
  }

  return (admitted) => {
    const { assistant: name, taskOf } = admitted.run;
    const assistant = assistantOfRun(assistants, admitted.run);
    const model = assistants.modelOf(taskOf ?? name);
    const invocation = { ...admitted, assistant, model };
    return withAgentSpan({ telemetry, model }, invocation, (journal, span) => invoke(invocation, journal, span));
  };
}
