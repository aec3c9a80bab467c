import { randomUUID } from "node:crypto";
import { EMPTY_RUN, fold, type RunState, type RunView } from "@toolbus/agent-client";
import { parseJson } from "@toolbus/runtime/json";
import type { Call, Run } from "./api.d.ts";
import type { Client, Wait } from "./client.ts";
import type { Script } from "./model.ts";
import type { SpanReceiver } from "./span-receiver.ts";
import { awaitTrace, spansOf } from "./trace.ts";

interface RunOptions {
  question: string;
  assistant: string;
  thread: string;
  /** Nothing for a model that is not scripted. */
  script?: Script;
  receiver: SpanReceiver;
  wait: Wait;
}

function callsIn({ turns }: RunState): Call[] {
  return turns
    .flatMap(({ calls }) => calls)
    .map(({ id, name, arguments: json, outcome }) => {
      // The cast: the orchestrator makes no call whose arguments are not an object.
      const call = { id, name, arguments: parseJson(json) as Call["arguments"] };
      if (!outcome) return call;
      const { text, isError, code, data } = outcome;
      return { ...call, result: { text, isError, ...(code && { code }), ...(data && { structuredContent: data }) } };
    });
}

/** For a script that has turns left. */
function endingOf({ status, result, error }: RunState): string | undefined {
  if (status === "paused") return undefined;
  return error ? `It ended as ${error.code}: ${error.message}` : `Its answer was: ${result?.answer}`;
}

/** Asks the question, and follows its run to the first pause or the end. */
export function startRun({ question, assistant, thread, script, receiver, wait }: RunOptions): Promise<Run> {
  const id = randomUUID();
  let state = EMPTY_RUN;
  let invocations = 0;

  async function follow(client: Client, path: string, body?: object): Promise<Run> {
    for (const { id: number, event } of await client.events(path, body)) state = fold(state, number, event);
    invocations++;
    return snapshot();
  }

  function decide(verb: string, bodyFor: (pending: string[]) => object): Promise<Run> {
    return wait(`the run after ${verb}`, async (client) => {
      if (state.status !== "paused") throw new Error(`There is nothing to ${verb}: the run is ${state.status}.`);
      const body = bodyFor(state.pending.map((call) => call.id));
      const { status, pending, resumeAfter } = await client.json<RunView>(`/runs/${id}/${verb}`, body);
      if (status !== "awaiting_approval") return follow(client, `/runs/${id}/events?after=${resumeAfter}`);
      state = { ...state, pending };
      return snapshot();
    });
  }

  function traced(): Promise<string> {
    const traceId = state.facts?.traceId ?? "";
    return wait("the run's spans", (client) => awaitTrace(client, receiver, traceId, invocations).then(() => traceId));
  }

  function snapshot(): Run {
    const { status, result, error, pending } = state;
    if (status === "running") throw new Error("The run's events stopped before it ended.");
    script?.check(endingOf(state));
    return {
      id,
      thread,
      status: status === "paused" ? "awaiting_approval" : status,
      answer: result?.answer ?? "",
      partial: result?.partial ?? false,
      unverified: result?.unverified ?? [],
      ...(error && { error }),
      calls: callsIn(state),
      pending,
      requests: [...(script?.requests ?? [])],
      approve: (...ids) => decide("approve", (all) => ({ calls: ids.length > 0 ? ids : all })),
      reject: (...ids) => decide("reject", (all) => ({ calls: ids.length > 0 ? ids : all })),
      reply: (content, call) => decide("answer", ([first]) => ({ call: call ?? first, content })),
      spans: async () => spansOf(receiver, await traced()),
      tree: async () => receiver.tree(await traced()).join("\n"),
    };
  }

  const input = { threadId: thread, runId: id, messages: [{ role: "user", content: question }] };
  return wait("the run", (client) => follow(client, `/agents/${encodeURIComponent(assistant)}`, input));
}
