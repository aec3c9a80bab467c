import { Counter, Gauge, type Metric, type Registry } from "prom-client";
import { within } from "./within.ts";

/** Well under Prometheus's own ten seconds, so that a scrape during an outage still brings the other metrics. */
const READ_TIMEOUT_MS = 2000;

interface About {
  name: string;
  help: string;
  labelNames?: string[];
}

type Labels = Record<string, string>;
type Read = () => Promise<number>;

/** A service's metric, which several of its parts may ask for. */
function metricOf<M extends Metric>(registry: Registry, about: About, kind: new (about: About) => M): M {
  const known = registry.getSingleMetric(about.name);
  if (known instanceof kind) return known;
  const options = { ...about, registers: [registry] };
  return new kind(options);
}

export const counterOf = (registry: Registry, about: About): Counter => metricOf(registry, about, Counter);

const sources = new WeakMap<Gauge, Map<Labels, Read>>();

/** A figure that is read at each scrape, as from NATS. One that cannot be read is left out, and is never shown as 0. */
export function exposeGauge(registry: Registry, about: About, labels: Labels, read: Read): void {
  const gauge = metricOf<Gauge>(registry, about, Gauge);
  const series = (sources.get(gauge) ?? new Map<Labels, Read>()).set(labels, read);
  sources.set(gauge, series);

  async function sample([own, readOwn]: [Labels, Read]): Promise<void> {
    const value = await within<number | undefined>(READ_TIMEOUT_MS, readOwn(), undefined).catch(() => undefined);
    if (value === undefined) gauge.remove(own);
    else gauge.set(own, value);
  }
  Object.assign(gauge, { collect: () => Promise.all([...series].map(sample)) });
}

const REFUSALS = {
  name: "toolbus_refusals_total",
  help: "Requests that the bridge or the orchestrator turned away, by error code. Absent until the first.",
  labelNames: ["cause"],
};

/** `cause` is one of our own error codes. */
export function countRefusal(registry: Registry, cause: string): void {
  counterOf(registry, REFUSALS).inc({ cause });
}
