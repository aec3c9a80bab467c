import type { Telemetry } from "@toolbus/runtime";
import { Counter, Gauge, Histogram } from "prom-client";
import { errorOf, type ToolResult } from "./result.ts";

const LATENCY_BUCKETS_S = [0.001, 0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 10, 60];

const labelNames = ["tool"];

const METRICS = {
  client: {
    calls: { name: "toolbus_client_calls_total", help: "Finished calls by a bridge or a tool.", labelNames },
    inFlight: { name: "toolbus_client_calls_in_flight", help: "Unfinished calls by a bridge or a tool.", labelNames },
    errors: {
      name: "toolbus_client_errors_total",
      help: "Failed calls by a bridge or a tool.",
      labelNames: ["tool", "code"],
    },
    resends: { name: "toolbus_client_resends_total", help: "Calls sent again.", labelNames },
    duration: {
      name: "toolbus_client_call_duration_seconds",
      help: "How long calls took, waits and resends included.",
      labelNames,
      buckets: LATENCY_BUCKETS_S,
    },
  },
  worker: {
    calls: { name: "toolbus_worker_calls_total", help: "Calls that this replica has finished.", labelNames },
    inFlight: { name: "toolbus_worker_calls_in_flight", help: "Calls that this replica is running.", labelNames },
    errors: {
      name: "toolbus_worker_errors_total",
      help: "Calls that failed on this replica.",
      labelNames: ["tool", "code"],
    },
    duration: {
      name: "toolbus_worker_call_duration_seconds",
      help: "How long calls took on this replica.",
      labelNames,
      buckets: LATENCY_BUCKETS_S,
    },
  },
};

/** One tool's figures in this process. Calls add to plain numbers, which Prometheus reads when it scrapes. */
export interface Counters {
  calls: number;
  inFlight: number;
  resends: number;
  totalMs: number;
  /** By code. */
  errors: Map<string, number>;
  /** Counts a call in, and returns the function that counts it out. */
  begin(): (result: ToolResult) => void;
}

export type Meter = (tool: string) => Counters;

/** Codes come from tools, so their number is bounded here. */
const MAX_ERROR_CODES = 32;

const METERS = new WeakMap<Telemetry, Partial<Record<Side, Meter>>>();

type Side = keyof typeof METRICS;

/** A service's figures for the calls that it makes, or for those that it serves. */
export function meterOf(telemetry: Telemetry, side: Side): Meter {
  const meters = METERS.get(telemetry) ?? {};
  METERS.set(telemetry, meters);
  return (meters[side] ??= createMeter(telemetry, side));
}

function createMeter({ metrics }: Telemetry, side: Side): Meter {
  const byTool = new Map<string, Counters>();
  const own = METRICS[side];
  const registers: [] = [];

  function expose(
    metric: Counter | Gauge,
    samples: (tool: string, counters: Counters) => [Record<string, string>, number][],
  ): void {
    const collect = (): void => {
      metric.reset();
      for (const [tool, counters] of byTool)
        for (const [labels, value] of samples(tool, counters)) metric.inc(labels, value);
    };
    metrics.registerMetric(Object.assign(metric, { collect }));
  }
  expose(new Counter({ ...own.calls, registers }), (tool, { calls }) => [[{ tool }, calls]]);
  expose(new Gauge({ ...own.inFlight, registers }), (tool, { inFlight }) => [[{ tool }, inFlight]]);
  expose(new Counter({ ...own.errors, registers }), (tool, { errors }) =>
    [...errors].map(([code, count]) => [{ tool, code }, count]),
  );
  if (side === "client") {
    expose(new Counter({ ...METRICS.client.resends, registers }), (tool, { resends }) => [[{ tool }, resends]]);
  }
  const latency = new Histogram({ ...own.duration, registers });
  metrics.registerMetric(latency);

  function createCounters(tool: string): Counters {
    const labels = { tool };
    const counters: Counters = {
      calls: 0,
      inFlight: 0,
      resends: 0,
      totalMs: 0,
      errors: new Map(),
      begin() {
        const began = performance.now();
        counters.inFlight++;
        return (result) => {
          const ms = performance.now() - began;
          counters.inFlight--;
          counters.calls++;
          counters.totalMs += ms;
          latency.observe(labels, ms / 1000);
          const code = errorOf(result)?.code;
          if (code === undefined) return;
          const label = counters.errors.has(code) || counters.errors.size < MAX_ERROR_CODES ? code : "other";
          counters.errors.set(label, (counters.errors.get(label) ?? 0) + 1);
        };
      },
    };
    byTool.set(tool, counters);
    return counters;
  }

  return (tool) => byTool.get(tool) ?? createCounters(tool);
}
