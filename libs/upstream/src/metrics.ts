import { activeSpan, ATTR, counterOf, exposeGauge, type Telemetry } from "@toolbus/runtime";
import type { Service } from "./failures.ts";

const LOOKUPS = {
  name: "toolbus_upstream_cache_lookups_total",
  help: "Looks into the shared cache. It had a fresh copy (hit), an old one (stale), or none (miss).",
  labelNames: ["upstream", "result"],
};
const LIMIT = {
  name: "toolbus_upstream_budget_limit",
  help: "Requests that all replicas together may send in a minute.",
  labelNames: ["upstream"],
};
const REMAINING = {
  name: "toolbus_upstream_budget_remaining",
  help: "Requests that all replicas together may still send in this minute, and 0 during a pause. A budget of 150 or more is spread evenly, so it falls only by the requests that wait.",
  labelNames: ["upstream"],
};

const RESULTS = ["hit", "stale", "miss"] as const;

/** Exposes a service's budget, and returns the function that notes a look into the cache, on the active span too. */
export function meterUpstream(
  { metrics }: Telemetry,
  { name: upstream, ratePerMinute }: Service,
  remaining: () => Promise<number>,
): (result: (typeof RESULTS)[number]) => void {
  exposeGauge(metrics, LIMIT, { upstream }, async () => ratePerMinute);
  exposeGauge(metrics, REMAINING, { upstream }, remaining);
  const lookups = counterOf(metrics, LOOKUPS);
  for (const result of RESULTS) lookups.inc({ upstream, result }, 0);
  return (result) => {
    lookups.inc({ upstream, result });
    if (result === "hit") activeSpan()?.addEvent("cache_hit", { [ATTR.upstream]: upstream });
  };
}
