import { parse } from "yaml";
import { z } from "zod";
import { described, unique } from "../faults.ts";
import { type Blocks, code, codes, link, type Page, prose, table } from "../markdown.ts";
import {
  constantsOf,
  docOf,
  evaluate,
  parseSource,
  placeOf,
  propertiesOf,
  read,
  sourcesWith,
  visit,
} from "../source.ts";

const ALERTS = "deploy/prometheus/alerts.yml";
const ATTRIBUTES = "libs/runtime/src/attributes.ts";

/** Any object literal with a `name` and a `help` declares a metric. */
function metricTable(): string {
  const found: { name: string; place: string; cells: string[] }[] = [];
  for (const source of sourcesWith(/\bhelp:/)) {
    visit(source, {
      ObjectExpression(object) {
        const { name, help, labelNames, buckets } = Object.fromEntries(
          propertiesOf(object).map((each) => [each.name, each.value]),
        );
        if (!name || !help) return;
        const metric = String(evaluate(source, name));
        const kind = buckets ? "histogram" : metric.endsWith("_total") ? "counter" : "gauge";
        const labels = labelNames ? z.array(z.string()).parse(evaluate(source, labelNames)) : [];
        const cells = [code(metric), kind, codes(labels), prose(String(evaluate(source, help)))];
        found.push({ name: metric, place: placeOf(source, object), cells });
      },
    });
  }
  const sorted = unique(found).toSorted((a, b) => (a.name < b.name ? -1 : 1));
  return table(
    ["Metric", "Type", "Labels", "Meaning"],
    sorted.map(({ cells }) => cells),
  );
}

const ruleSchema = z.object({
  alert: z.string(),
  for: z.string(),
  labels: z.object({ severity: z.string() }),
  annotations: z.object({ summary: z.string(), description: z.string().optional() }),
});

function alertTable(): string {
  const { groups } = z.object({ groups: z.array(z.object({ rules: z.array(ruleSchema) })) }).parse(parse(read(ALERTS)));
  const rows = groups
    .flatMap(({ rules }) => rules)
    .map(({ alert, for: lasting, labels, annotations }) => {
      const text = `${annotations.summary} ${described(`${ALERTS}: ${alert}`, annotations.description)}`;
      return [code(alert), labels.severity, lasting, prose(text.replace(/\{\{ \$labels\.(\w+) \}\}/g, "`$1`"))];
    });
  return table(["Alert", "Severity", "After", "Meaning"], rows);
}

/** Toolbus's own attributes need a comment. OpenTelemetry's have one only where there is something to add. */
function attributeBlocks(): Blocks {
  const source = parseSource(ATTRIBUTES);
  const attributes = constantsOf(source)
    .flatMap(({ value }) => propertiesOf(value))
    .map(({ value, property }) => {
      const [name, text] = [String(evaluate(source, value)), docOf(source, property)];
      return { name, text: name.startsWith("toolbus.") ? described(placeOf(source, property), text) : text };
    });
  return [
    "“With content” means with `OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT`.",
    table(
      ["Attribute", "Meaning"],
      attributes.filter(({ text }) => text).map(({ name, text }) => [code(name), prose(text)]),
    ),
    `As OpenTelemetry defines them: ${codes(attributes.filter(({ text }) => !text).map(({ name }) => name))}.`,
  ];
}

export function metrics(): Page {
  return {
    title: "Metrics, alerts and spans",
    from: `each metric's declaration, ${link("alerts.yml", ALERTS)} and ${link("attributes.ts", ATTRIBUTES)}`,
    body: [
      "## Metrics",
      "No label holds a user's text or an id. Every replica reports the fleet's gauges and budgets alike, so take " +
        "their `max`, not their sum. They are left out while NATS cannot give them.",
      metricTable(),
      "## Alerts",
      alertTable(),
      "## Span attributes",
      attributeBlocks(),
    ],
  };
}
