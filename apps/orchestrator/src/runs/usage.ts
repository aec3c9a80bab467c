// Tokens are counted as the model is called, and never from a log, so a run that is resumed or taken over adds none twice.
import type { Usage } from "@toolbus/access";
import { ApiError, RunError } from "../errors.ts";
import { callsIn } from "../graph/history.ts";
import type { RunHeader } from "../graph/records.ts";
import type { Model, ModelRequest } from "../models/model.ts";
import { principalOf } from "./run.ts";
import type { Runs } from "./service.ts";

/** About right for English, and low for Chinese. */
const BYTES_A_TOKEN = 4;

function bytesIn({ system, messages, tools }: ModelRequest): number {
  const said = messages.map((message) => [message.text, callsIn(message)]);
  return Buffer.byteLength(JSON.stringify([system, said, tools]));
}

/** Refuses to start a run for a key that has used its budget. */
export function withinBudgets(runs: Runs, { budgets }: Usage): Runs {
  return {
    ...runs,
    async start(request, signal) {
      const refusal = await budgets.check(request.principal?.keyId);
      if (refusal) throw new ApiError(refusal);
      return runs.start(request, signal);
    },
  };
}

/** Throws a `RunError` if the run's key has used its budget. */
export async function checkBudget({ budgets }: Usage, run: RunHeader): Promise<void> {
  const refusal = await budgets.check(principalOf(run)?.keyId);
  if (refusal) throw new RunError(refusal.code, `The run was stopped. ${refusal.message}`);
}

/**
 * The model, with each of its tries counted for the run's caller. One without a count of tokens is estimated, or a budget
 * would not hold for a model that reports none, nor for a client that cancels each run just before its end.
 */
export function metered(model: Model, usage: Usage, run: RunHeader): Model {
  const { caller, keyId } = principalOf(run) ?? {};
  return {
    ...model,
    async reply(request) {
      let streamedBytes = 0;
      let charged: Promise<void> | undefined;
      const measuring = (listener: (delta: string) => void) => (delta: string) => {
        streamedBytes += Buffer.byteLength(delta);
        listener(delta);
      };
      const onBilled: ModelRequest["onBilled"] = (tokens) => {
        const [inputTokens, outputTokens] = [Math.max(0, tokens?.input ?? 0), Math.max(0, tokens?.output ?? 0)];
        const reported = inputTokens + outputTokens;
        const estimatedTokens = reported > 0 ? 0 : Math.ceil((bytesIn(request) + streamedBytes) / BYTES_A_TOKEN);
        streamedBytes = 0;
        usage.count(caller, run.assistant, { inputTokens, outputTokens, estimatedTokens });
        charged = usage.budgets.charge(keyId, reported + estimatedTokens);
      };
      const listeners = { onText: measuring(request.onText), onThought: measuring(request.onThought), onBilled };
      return model.reply({ ...request, ...listeners }).finally(() => charged);
    },
  };
}
