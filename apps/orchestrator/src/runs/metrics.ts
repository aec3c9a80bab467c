import { exposeGauge, type Telemetry } from "@toolbus/runtime";
import { Counter, Histogram } from "prom-client";
import type { Assistants } from "../assistants/index.ts";
import { durationOf, hasEnded, type Run } from "./run.ts";
import type { Store } from "./store.ts";

const SECONDS = [0.01, 0.05, 0.25, 1, 2.5, 5, 10, 20, 40, 80, 160, 320, 640];

export interface RunMeter {
  /** A replica has taken a run from the queue. */
  taken(waitedMs: number): void;
  /** A run has ended, or paused for approval. */
  rested(run: Run): void;
}

export function meterRuns({ metrics }: Telemetry, store: Store, assistants: Assistants): RunMeter {
  const registers = [metrics];
  const rests = new Counter({
    name: "toolbus_runs_total",
    help: "Runs that have ended, or paused for approval.",
    labelNames: ["assistant", "status"],
    registers,
  });
  const duration = new Histogram({
    name: "gen_ai_invoke_agent_duration_seconds",
    help: "From a question to the end of its run, without the waits for approval.",
    labelNames: ["gen_ai_agent_name", "gen_ai_request_model", "error_type"],
    buckets: SECONDS,
    registers,
  });
  const wait = new Histogram({
    name: "toolbus_run_queue_wait_seconds",
    help: "How long runs waited for a replica.",
    buckets: SECONDS,
    registers,
  });
  const depth = { name: "toolbus_run_queue_depth", help: "Runs that wait for a replica, in the whole fleet." };
  exposeGauge(metrics, depth, {}, () => store.jobs.depth());
  const pending = { name: "toolbus_approvals_pending", help: "Runs that wait for approval, in the whole fleet." };
  exposeGauge(metrics, pending, {}, async () => (await store.paused.keys([])).length);

  // Prometheus sees no increase in a series that begins at 1.
  for (const { name: assistant } of assistants.list())
    for (const status of ["done", "failed", "cancelled", "awaiting_approval"]) rests.inc({ assistant, status }, 0);

  return {
    taken: (waitedMs) => wait.observe(waitedMs / 1000),
    rested(run) {
      const { assistant, status, error } = run;
      rests.inc({ assistant, status });
      const ms = durationOf(run, store.now());
      if (!hasEnded(run) || ms === undefined) return;
      const labels = {
        gen_ai_agent_name: assistant,
        gen_ai_request_model: assistants.modelOf(run.taskOf ?? assistant).id,
      };
      duration.observe({ ...labels, ...(error && { error_type: error.code }) }, ms / 1000);
    },
  };
}
