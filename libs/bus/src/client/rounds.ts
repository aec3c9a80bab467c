import { setTimeout as sleep } from "node:timers/promises";
import { activeSpan, messageOf } from "@toolbus/runtime";
import { z } from "zod";
import type { Connection } from "../connection.ts";
import { CANCELLED } from "../failures.ts";
import { ABANDONED_TOPIC, readMessage, topicSubject } from "../protocol.ts";
import { inputRequired, type Questions, questionsIn } from "../questions.ts";
import { failure, type ToolResult } from "../result.ts";
import type { Listing } from "./catalogue.ts";
import type { CallOptions, StartedCall } from "./dispatch.ts";

/** @limit Rounds of questions in one request of MCP's 2025 revisions. Then it fails as `too_many_questions`. */
const MAX_ROUNDS = 100;
/** Between rounds that ask nothing. */
const PACE_MS = 250;
const INTERNAL_ERROR = -32_603;

/** A hosted server may be waiting for the answer, so the worker's state goes out with the way back to its replica. */
const ticketSchema = z.object({ worker: z.string(), replica: z.string().optional(), state: z.string().optional() });

export function ticketIn({ requestState }: CallOptions): z.infer<typeof ticketSchema> | undefined {
  return requestState === undefined ? undefined : readMessage({ string: () => requestState }, ticketSchema);
}

type Ask = NonNullable<CallOptions["ask"]>;

function asRefusal(error: unknown): object {
  const { code = INTERNAL_ERROR } = z.object({ code: z.int() }).safeParse(error).data ?? {};
  return { error: { code, message: messageOf(error) } };
}

/** Sees a call through its tool's questions with `ask`, or else as far as the next of them. */
export function startRounds(
  connection: Connection,
  { service: worker, definition }: Listing,
  options: CallOptions,
  startRound: (options: CallOptions) => StartedCall,
): StartedCall {
  const { ask } = options;
  let { inputResponses } = options;
  let { replica, state } = ticketIn(options) ?? {};
  let cancel = (): void => undefined;

  function onReplica(id: string): void {
    replica = id;
    options.onReplica?.(id);
  }

  /** Nothing when the call is cancelled meanwhile. */
  function answer({ inputRequests = {} }: Questions, put: Ask): Promise<typeof inputResponses> {
    const asking = new AbortController();
    return new Promise((resolve) => {
      cancel = () => {
        asking.abort();
        connection.publish(topicSubject(ABANDONED_TOPIC), state ?? "");
        resolve(undefined);
      };
      const answers = Object.entries(inputRequests).map(async ([key, question]): Promise<[string, unknown]> => {
        activeSpan()?.addEvent(question.method);
        return [key, await put(question, asking.signal).catch(asRefusal)];
      });
      void (answers.length > 0 ? Promise.all(answers) : sleep(PACE_MS, [])).then((all) =>
        resolve(Object.fromEntries(all)),
      );
    });
  }

  async function run(): Promise<ToolResult> {
    for (let count = 0; count < MAX_ROUNDS; count++) {
      const round = startRound({ ...options, inputResponses, requestState: state, replica, onReplica });
      cancel = () => round.cancel();
      const result = await round.result;
      const questions = questionsIn(result);
      if (!questions) return result;
      state = questions.requestState;
      if (!ask) return inputRequired({ ...questions, requestState: JSON.stringify({ worker, replica, state }) });
      inputResponses = await answer(questions, ask);
      if (!inputResponses) return CANCELLED;
    }
    return failure("too_many_questions", `${definition.name} was stopped after ${MAX_ROUNDS} rounds of questions.`);
  }

  return { result: run(), cancel: () => cancel() };
}
