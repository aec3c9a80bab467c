import type { Telemetry } from "@toolbus/runtime";
import { exponentialBuckets, Histogram } from "prom-client";
import type { Model, ModelReply } from "../models/model.ts";

const LABELS = ["gen_ai_operation_name", "gen_ai_provider_name", "gen_ai_request_model", "gen_ai_agent_name"];
const SECONDS = exponentialBuckets(0.01, 2, 14);

/** Counts one turn of the model, with all its tries: its reply, or the code of its failure. */
export type ModelMeter = (elapsedMs: number, outcome: ModelReply | string) => void;

/** The names and the buckets are those of OpenTelemetry's GenAI conventions. Gives a meter for each assistant. */
export function meterModels({ metrics }: Telemetry): (assistant: string, model: Model) => ModelMeter {
  const registers = [metrics];
  const duration = new Histogram({
    name: "gen_ai_client_operation_duration_seconds",
    help: "A turn of the model, with its retries.",
    labelNames: [...LABELS, "error_type"],
    buckets: SECONDS,
    registers,
  });
  const firstChunk = new Histogram({
    name: "gen_ai_client_operation_time_to_first_chunk_seconds",
    help: "From the request that the model answered to the start of its reply.",
    labelNames: LABELS,
    buckets: SECONDS,
    registers,
  });
  const usage = new Histogram({
    name: "gen_ai_client_token_usage",
    help: "The input or output tokens of a turn. Its _sum is the total.",
    labelNames: [...LABELS, "gen_ai_token_type"],
    buckets: exponentialBuckets(1, 4, 11),
    registers,
  });

  return (assistant, model) => (elapsedMs, outcome) => {
    const labels = {
      gen_ai_operation_name: "generate_content",
      gen_ai_provider_name: model.provider,
      gen_ai_request_model: model.id,
      gen_ai_agent_name: assistant,
    };
    if (typeof outcome === "string") return duration.observe({ ...labels, error_type: outcome }, elapsedMs / 1000);
    const { firstChunkMs, tokens } = outcome;
    duration.observe(labels, elapsedMs / 1000);
    if (firstChunkMs !== undefined) firstChunk.observe(labels, firstChunkMs / 1000);
    if (!tokens) return;
    for (const type of ["input", "output"] as const)
      usage.observe({ ...labels, gen_ai_token_type: type }, tokens[type]);
  };
}
