import type { BaseMessage } from "@langchain/core/messages";
import type { Auth } from "@toolbus/access";
import { argumentsSchema, EMPTY_RUN, fold, readableJson, textsOf } from "@toolbus/agent-client";
import { parseJson } from "@toolbus/runtime";
import { mayUse } from "../assistants/assistant.ts";
import { type AgentDefaults, type Assistants, assistantOfRun } from "../assistants/index.ts";
import { ApiError } from "../errors.ts";
import { lastExchange, recentExchanges, sizeOf } from "../graph/history.ts";
import { imagesOf } from "../graph/images.ts";
import { connectMcp } from "../graph/mcp-client.ts";
import { messagesIn } from "../graph/messages.ts";
import { isEvent, type LogRecord } from "../graph/records.ts";
import { mayBeOwnTool } from "../graph/toolbox.ts";
import { saidBefore } from "../runs/earlier.ts";
import { hasEnded, principalOf, type Run } from "../runs/run.ts";
import { type Setup, setupOf } from "../runs/setups.ts";
import type { Loaded, Store } from "../runs/store.ts";
import type { OrchestratorSettings } from "../settings.ts";
import { type Case, CASE_VERSION, MAX_CASE_BYTES } from "./case.ts";
import { callsToCompare, toCaseMessages } from "./messages.ts";

export interface ExportOptions {
  settings: OrchestratorSettings;
  store: Store;
  auth: Auth;
  assistants: Assistants;
  defaults: AgentDefaults;
  mcpUrl: string;
}

interface Reader {
  /** An assistant's prompt and list of tools are the operator's own, and may speak of what a limited key cannot use. */
  seesAssistant: boolean;
  /** Is told the size of what is read, and throws when there is no room for more. */
  onRead(this: void, bytes: number): void;
  signal: AbortSignal;
}

const NOTES = {
  live: "The assistant and the tools are as they were at the export, and may differ from the run's, which are not stored.",
  changed: "The assistant or its tools changed during the run. These are the ones that it began with.",
  hidden: "This key has limits, so it is not shown the assistant. Evaluate the case in a folder that has it.",
  gone: "The run's assistant no longer exists. Give it a prompt here, or evaluate the case in a folder that has it.",
  chat: "The run came through the OpenAI API, whose earlier messages are not kept. Add any that matter to messages.",
  old: "The release that stored this run did not keep what was said before it. Add any of that to messages.",
  images: "Images in results are left out. The model is shown only the marker of each.",
  asked: "A tool asked the user a question. Its call has the result that followed the reply, and asks nothing.",
  partial: "The run stopped at a limit without a full answer, so the case expects none.",
  large: `This file is over ${MAX_CASE_BYTES / 2 ** 20} MiB, which is more than toolbus eval reads. Shorten its results.`,
};

const hasReplies = (records: readonly LogRecord[]): boolean => records.some(({ type }) => type === "replied");

/** Format 1 kept the replies of a thread's last run alone. The events of the others still tell them. */
function withReplies(records: readonly LogRecord[]): readonly LogRecord[] {
  if (hasReplies(records)) return records;
  const { turns, result } = records.filter(isEvent).reduce((state, event, at) => fold(state, at + 1, event), EMPTY_RUN);
  const replies = turns
    .filter((turn) => turn.calls.length > 0)
    .map((turn) => ({
      content: textsOf(turn, "text").join("\n\n"),
      calls: turn.calls.map(({ id, name, arguments: json }) => ({
        id,
        name,
        args: argumentsSchema.parse(parseJson(json || "{}")),
      })),
    }));
  const all = result ? [...replies, { content: result.answer }] : replies;
  return [...records, ...all.map((reply): LogRecord => ({ type: "replied", id: "", ...reply }))];
}

/** What the run's key would be offered now. */
async function liveSetup(options: ExportOptions, run: Run, signal: AbortSignal): Promise<Setup> {
  const { assistants, auth, defaults, mcpUrl } = options;
  const assistant = assistantOfRun(assistants, run) ?? { name: run.assistant, description: "", prompt: "" };
  const mcp = await connectMcp({
    mcpUrl,
    token: () => auth.delegate(principalOf(run)),
    allowed: (tool) => mayUse(assistant, tool),
    waitMs: 0,
    callTimeoutMs: 0,
    signal,
  });
  await mcp.close();
  return setupOf(assistant, defaults, mcp);
}

function lossesOf({ run, log }: Loaded, messages: BaseMessage[]): string[] {
  return [
    run.unlisted && NOTES.chat,
    Number.isNaN(run.activeMs) && !hasReplies(log.records) && NOTES.old,
    messages.some((message) => imagesOf(message).length > 0) && NOTES.images,
    log.records.some(({ type }) => type === "input_required") && NOTES.asked,
    run.result?.partial && NOTES.partial,
    run.error && `The run ended as ${run.error.code}, so the case expects no answer, and may lack later calls.`,
  ].filter((note) => typeof note === "string");
}

/**
 * A run that has ended, as the text of a case. Throws an `ApiError`, or a `RunError` when it needs a bridge that is
 * away.
 * @error run_not_ended 409. Only a run that has ended can be exported.
 */
export async function exportCase(options: ExportOptions, loaded: Loaded, reader: Reader): Promise<string> {
  const { store, settings } = options;
  const { run, log } = loaded;
  if (!hasEnded(run)) {
    const remedy = run.status === "awaiting_approval" ? "Approve, reject, answer or cancel it" : "Wait for its end";
    throw new ApiError({
      status: 409,
      code: "run_not_ended",
      message: `This run cannot be exported yet: it is ${run.status}. ${remedy} first.`,
    });
  }
  const contextChars = settings.TOOLBUS_CONTEXT_CHARS;
  const earlier = await saidBefore(store, loaded, contextChars);
  reader.onRead(earlier.reduce((sum, message) => sum + sizeOf(message), log.bytes));
  const all = [...earlier, ...messagesIn(withReplies(log.records), true)];
  const exchange = lastExchange(all);
  // As the model had it at its first turn.
  const opening = recentExchanges(all.slice(0, all.length - exchange.length + 1), contextChars);

  const digests = [...new Set(log.records.flatMap((record) => (record.type === "replied" && record.setup) || []))];
  const stored = digests[0] ? await store.setups.read(digests[0]) : undefined;
  const { assistant, timeZone, tools, servers } = stored ?? (await liveSetup(options, run, reader.signal));
  const calls = callsToCompare(exchange, tools);
  const undefinedTools = new Set(
    calls
      .filter(({ name, result }) => result.error !== "unknown_tool" && !mayBeOwnTool(name))
      .flatMap(({ name }) => (tools.some((tool) => tool.name === name) ? [] : name)),
  );
  const notes = [
    ...(stored ? (digests.length > 1 ? [NOTES.changed] : []) : [NOTES.live]),
    ...(reader.seesAssistant ? (assistant.prompt ? [] : [NOTES.gone]) : [NOTES.hidden]),
    ...[...undefinedTools].map((name) => `No definition of ${name} was found. Add one to tools.`),
    ...lossesOf(loaded, [...opening, ...exchange]),
  ];
  const messages = toCaseMessages(opening);
  const made: Case = {
    version: CASE_VERSION,
    notes: notes.length > 0 ? notes : undefined,
    source: { run: run.id, model: run.facts?.model || undefined, live: !stored || undefined },
    at: run.createdAt,
    timeZone,
    messages: messages.map((each, at) => (at === messages.length - 1 ? { ...each, unanswered: undefined } : each)),
    answer: run.result?.partial ? undefined : run.result?.answer,
    calls,
    assistant: reader.seesAssistant && assistant.prompt ? assistant : { name: assistant.name },
    tools,
    servers: servers.length > 0 ? servers : undefined,
  };
  const text = readableJson(made);
  return Buffer.byteLength(text) > MAX_CASE_BYTES ? readableJson({ ...made, notes: [...notes, NOTES.large] }) : text;
}
