import type { Auth } from "@toolbus/access";
import { type Bus, mayAsk } from "@toolbus/bus";
import type { Telemetry } from "@toolbus/runtime";
import { type Context, Hono } from "hono";
import { streamSSE } from "hono/streaming";
import { ApiError, asApiError, FailedRunError } from "../../errors.ts";
import { type Assistants, TASK_ASSISTANT } from "../../assistants/index.ts";
import { isStaff, requireAssistant, requireOwner } from "../../runs/rights.ts";
import type { Runs } from "../../runs/service.ts";
import type { Threads } from "../../runs/threads.ts";
import { type Env, HEARTBEAT_MS, readBody } from "../middleware.ts";
import { readReply, type Reply } from "./reply.ts";
import { chatRequestSchema, readConversation } from "./request.ts";
import { takeTurn } from "./turn.ts";
import {
  type Chunk,
  type Completion,
  type Delta,
  errorBody,
  type FinishReason,
  type Head,
  type ModelView,
  usageOf,
} from "./wire.ts";

interface OpenAiOptions {
  runs: Runs;
  threads: Threads;
  auth: Auth;
  assistants: Assistants;
  bus: Bus;
  telemetry: Telemetry;
  keepAliveMs?: number;
}

const unixTime = (): number => Math.floor(Date.now() / 1000);

function completionOf(head: Head, { content, reasoning, finishReason, tokens }: Reply): Completion {
  const message = { role: "assistant", content, reasoning_content: reasoning || undefined, refusal: null } as const;
  return {
    ...head,
    object: "chat.completion",
    choices: [{ index: 0, message, logprobs: null, finish_reason: finishReason }],
    usage: usageOf(tokens),
  };
}

/** OpenAI's Chat Completions API, with an assistant for a model. Mount it at `/v1`, behind the key check. */
export function openAiRoutes(options: OpenAiOptions): Hono<Env> {
  const { runs, threads, assistants, keepAliveMs = HEARTBEAT_MS } = options;
  const app = new Hono<Env>();
  const created = unixTime();
  const models = (c: Context<Env>): ModelView[] =>
    assistants
      .list()
      .filter(({ name }) => mayAsk(c.get("identity")?.caller, name))
      .map(({ name, description }) => ({ id: name, object: "model", created, owned_by: "toolbus", description }));

  function findModel(c: Context<Env>, id: string): ModelView {
    const all = models(c);
    const model = all.find((each) => each.id === id);
    if (model) return model;
    if (assistants.find(id)) requireAssistant(c.get("identity"), id);
    const message = `There is no such model. Choose an assistant: ${all.map((each) => each.id).join(", ")}.`;
    throw new ApiError({ status: 404, code: "model_not_found", message });
  }

  function streamReply(
    c: Context<Env>,
    head: Head,
    withUsage: boolean,
    read: (onDelta: (delta: Delta) => void) => Promise<Reply>,
  ): Response {
    return streamSSE(c, async (stream) => {
      let written: Promise<unknown> = Promise.resolve();
      const write = (text: string): void => {
        written = written.then(() => stream.write(`${text}\n\n`));
      };
      const send = (choices: Chunk["choices"], usage: Chunk["usage"] = withUsage ? null : undefined): void =>
        write(`data: ${JSON.stringify({ ...head, object: "chat.completion.chunk", choices, usage } satisfies Chunk)}`);
      const sendDelta = (delta: Delta, finishReason: FinishReason | null = null): void =>
        send([{ index: 0, delta, logprobs: null, finish_reason: finishReason }]);

      const keepAlive = setInterval(() => write(": keep-alive"), keepAliveMs);
      try {
        sendDelta({ role: "assistant", content: "" });
        const { finishReason, tokens } = await read(sendDelta);
        sendDelta({}, finishReason);
        if (withUsage) send([], usageOf(tokens));
      } catch (error) {
        write(`data: ${JSON.stringify(errorBody(asApiError(error, options)))}`);
      }
      clearInterval(keepAlive);
      write("data: [DONE]");
      await written;
    });
  }

  app.get("/models", (c) => c.json({ object: "list", data: models(c) }));
  app.get("/models/:id", (c) => c.json(findModel(c, c.req.param("id"))));

  app.post("/chat/completions", async (c) => {
    const signal = c.get("closed");
    const request = await readBody(c, chatRequestSchema, "chat completion request");
    const model = findModel(c, request.model).id;
    const conversation = readConversation(request.messages);
    const { run, after, looksOn, ...wording } = await takeTurn(options, c, model, conversation);

    async function read(onDelta?: (delta: Delta) => void): Promise<Reply> {
      try {
        const events = runs.events(c.get("identity"), run, after, signal);
        const isTask = run.assistant === TASK_ASSISTANT.name;
        return await readReply({
          ...wording,
          runId: run.id,
          events,
          isTask,
          isStaff: isStaff(c.get("identity")),
          onDelta,
        });
      } catch (error) {
        if (!signal.aborted) throw error;
        // This protocol has no way to reattach.
        if (!looksOn) await runs.cancel(run);
        throw new FailedRunError({ status: 409, code: "cancelled", message: "The client hung up." });
      }
    }

    const head = { id: `chatcmpl-${run.id}`, created: unixTime(), model };
    c.header("x-request-id", run.id);
    if (request.stream) return streamReply(c, head, request.stream_options?.include_usage ?? false, read);
    return c.json(completionOf(head, await read()));
  });

  app.delete("/chat/completions/:id", async (c) => {
    const [identity, id] = [c.get("identity"), c.req.param("id")];
    const run = await runs.get(identity, id.replace(/^chatcmpl-/, ""));
    requireOwner(identity, run);
    if (!run.unlisted)
      throw new ApiError({ status: 404, code: "unknown_run", message: "There is no such completion." });
    await threads.remove(run.owner, run.threadId);
    return c.json({ object: "chat.completion.deleted", id, deleted: true });
  });

  app.onError((error, c) => {
    const refusal = asApiError(error, options);
    return c.json(errorBody(refusal), refusal.status, refusal.headers);
  });
  return app;
}
