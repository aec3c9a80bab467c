import { randomUUID } from "node:crypto";
import { HumanMessage } from "@langchain/core/messages";
import { type Tool, ToolSchema } from "@modelcontextprotocol/sdk/types.js";
import type { Bus } from "@toolbus/bus";
import { messageOf } from "@toolbus/runtime";
import { SEARCH_TOOL } from "@toolbus/tool-search";
import { z } from "zod";
import { type Assistant, mayUse } from "../assistants/assistant.ts";
import { type AgentDefaults, type Assistants, openAssistants, systemPrompt } from "../assistants/index.ts";
import { MAX_FOUND_TOOLS } from "../graph/search.ts";
import { isCallable, mustSearch } from "../graph/toolbox.ts";
import type { Model } from "../models/model.ts";
import type { OrchestratorSettings } from "../settings.ts";

/** A check reports a quota or an outage instead of waiting it out. */
const RETRY_MS = 2000;
const PROBE_TIMEOUT_MS = 2000;

/** A check goes to one replica: all say that they are there, and the first is asked. */
const DISCOVERY_TOPIC = "model-check";
const DISCOVERY_MS = 2000;
const HEARTBEAT_MS = 1000;
const MAX_SILENCE_MS = 10_000;

const reportSchema = z.object({
  model: z.string(),
  /** How many tools the largest request had. */
  tools: z.number(),
  /** Set for a server that may be Ollama, with its window in tokens if it is. */
  local: z.object({ ollamaWindow: z.number().optional() }).optional(),
});

const answerSchema = z.object({
  replica: z.uuid().optional(),
  report: reportSchema.optional(),
  failure: z.string().optional(),
});

const loadedSchema = z.object({ models: z.array(z.object({ name: z.string(), context_length: z.number() })) });

export type ModelReport = z.infer<typeof reportSchema>;
type Answer = z.infer<typeof answerSchema>;

interface Subject {
  settings: OrchestratorSettings;
  defaults: AgentDefaults;
  assistants: Assistants;
  /** Its catalogue has the tools. Without one, none is sent. */
  bus?: Bus;
}

/** Puts a question to each assistant's model as a run would. Throws an error that names the fix when it is refused. */
export async function checkModel(
  subject: Pick<Subject, "settings" | "defaults" | "bus">,
  signal: AbortSignal,
): Promise<ModelReport> {
  return check({ ...subject, assistants: await openAssistants(subject.settings, subject.defaults) }, signal);
}

async function check({ settings, defaults, assistants, bus }: Subject, signal: AbortSignal): Promise<ModelReport> {
  const live = (await bus?.catalogue())?.list().map(({ definition }) => ToolSchema.parse(definition)) ?? [];
  const sent: { model: Model; tools: Tool[] }[] = [];
  /** As many as a run's largest request would have. */
  function offeredTo(assistant: Assistant): Tool[] {
    const tools = live.filter((tool) => isCallable(tool) && mayUse(assistant, tool.name));
    if (!mustSearch(assistants.modelOf(assistant.name), tools, settings.TOOLBUS_TOOL_SEARCH_THRESHOLD)) return tools;
    return [SEARCH_TOOL, ...tools.filter(({ name }) => name !== SEARCH_TOOL.name).slice(0, MAX_FOUND_TOOLS)];
  }
  const offers = assistants
    .list()
    .map((assistant) => ({ assistant, tools: offeredTo(assistant) }))
    .sort((a, b) => b.tools.length - a.tools.length);
  for (const { assistant, tools } of offers) {
    const model = assistants.modelOf(assistant.name);
    if (sent.some((larger) => larger.model === model && tools.every((tool) => larger.tools.includes(tool)))) continue;
    sent.push({ model, tools });
    await firstWord(model, systemPrompt(assistant, defaults), tools, signal).catch((cause: unknown) => {
      throw new Error(`${model.name}, asked as the ${assistant.name} assistant: ${messageOf(cause)}`, { cause });
    });
  }
  const model = assistants.modelOf();
  const isLocal = model.provider === "openai" && (!settings.OPENAI_API_KEY || model.server?.protocol === "http:");
  const local = isLocal ? { ollamaWindow: await ollamaWindow(model) } : undefined;
  return { model: model.name, tools: sent.find((one) => one.model === model)?.tools.length ?? 0, local };
}

/** Hangs up once the model speaks, which spares a slow one the rest. */
async function firstWord(model: Model, system: string, tools: Tool[], signal: AbortSignal): Promise<void> {
  const heard = new AbortController();
  try {
    await model.reply({
      system,
      messages: [new HumanMessage("Say OK.")],
      tools,
      signal: AbortSignal.any([signal, heard.signal]),
      deadline: Date.now() + RETRY_MS,
      onText: () => heard.abort(),
      onThought: () => heard.abort(),
      onRetry: () => undefined,
    });
  } catch (error) {
    if (!heard.signal.aborted) throw error;
  }
}

/** Ollama lists the models that it has loaded, as it has this one by now. */
async function ollamaWindow({ id, server }: Model): Promise<number | undefined> {
  try {
    const response = await fetch(new URL("/api/ps", server), { signal: AbortSignal.timeout(PROBE_TIMEOUT_MS) });
    const { models } = loadedSchema.parse(await response.json());
    return models.find(({ name }) => name === id || name === `${id}:latest`)?.context_length;
  } catch {
    return undefined;
  }
}

/** Checks this orchestrator's model for whoever asks over NATS. Returns a function that stops listening. */
export function answerChecks(subject: Subject & { bus: Bus }, signal: AbortSignal): () => void {
  const { bus } = subject;
  // One command's own stack is not the one that the next question will reach.
  if (bus.transient) return () => undefined;
  const replica = randomUUID();
  const listen = (topic: string, work: (say: (answer: Answer) => void) => void): (() => void) =>
    bus.listen(topic, (asker) => {
      if (z.uuid().safeParse(asker).success) work((answer) => bus.broadcast(topicOf(asker), JSON.stringify(answer)));
    });
  const stops = [
    listen(DISCOVERY_TOPIC, (say) => say({ replica })),
    listen(topicOf(replica), (say) => {
      const heartbeat = setInterval(() => say({}), HEARTBEAT_MS);
      check(subject, signal)
        .then(
          (report): Answer => ({ report }),
          (error: unknown) => ({ failure: messageOf(error) }),
        )
        .then((answer) => signal.aborted || say(answer))
        .catch(() => undefined)
        .finally(() => clearInterval(heartbeat));
    }),
  ];
  return () => stops.forEach((stop) => stop());
}

const topicOf = (id: string): string => `${DISCOVERY_TOPIC}.${id}`;

/** Has a running orchestrator check its own model. Gives nothing when there is none, and throws as `checkModel` does. */
export async function askOrchestrator(bus: Bus, signal: AbortSignal): Promise<ModelReport | undefined> {
  const asker = randomUUID();
  let timer: NodeJS.Timeout | undefined;
  let stop: (() => void) | undefined;
  try {
    return await new Promise((resolve, reject) => {
      let chosen: string | undefined;
      signal.addEventListener("abort", () => reject(signal.reason));
      timer = setTimeout(() => resolve(undefined), DISCOVERY_MS);
      stop = bus.listen(topicOf(asker), (text) => {
        const { replica, report, failure } = answerSchema.parse(JSON.parse(text));
        clearTimeout(timer);
        timer = setTimeout(() => reject(new Error("The orchestrator stopped during the check.")), MAX_SILENCE_MS);
        if (replica && !chosen) bus.broadcast(topicOf((chosen = replica)), asker);
        if (report) resolve(report);
        if (failure) reject(new Error(failure));
      });
      bus.broadcast(DISCOVERY_TOPIC, asker);
    });
  } finally {
    clearTimeout(timer);
    stop?.();
  }
}
