import * as z from "zod/mini";
import type { Span } from "./api.d.ts";
import { startFakeServer } from "./fake-server.ts";

export type ReceivedSpan = Omit<Span, "parent"> & { parentSpanId?: string };

export interface SpanReceiver {
  /** Settings that send a service's spans here. */
  variables: Record<string, string>;
  spans: ReceivedSpan[];
  /** One trace's spans, in the order of their start. */
  trace(traceId: string): ReceivedSpan[];
  /** One trace as indented `name (service)` lines. It leaves out `queue`, which depends on load. */
  tree(traceId: string): string[];
  close(): Promise<void>;
}

function plain(value: Record<string, unknown>): unknown {
  if ("intValue" in value) return Number(value.intValue);
  if (!("arrayValue" in value)) return Object.values(value)[0];
  return z.object({ values: z.optional(z.array(anyValue)) }).parse(value.arrayValue).values ?? [];
}

const anyValue = z.pipe(z.record(z.string(), z.unknown()), z.transform(plain));

const attributes = z.pipe(
  z.prefault(z.array(z.object({ key: z.string(), value: anyValue })), []),
  z.transform((pairs) => Object.fromEntries(pairs.map(({ key, value }) => [key, value]))),
);

const span = z.object({
  traceId: z.string(),
  spanId: z.string(),
  parentSpanId: z.optional(z.string()),
  name: z.string(),
  startTimeUnixNano: z.coerce.bigint(),
  endTimeUnixNano: z.coerce.bigint(),
  status: z.object({ code: z.number() }),
  attributes,
  events: z.prefault(z.array(z.object({ name: z.string(), attributes })), []),
});

const exportRequest = z.object({
  resourceSpans: z.array(
    z.object({ resource: z.object({ attributes }), scopeSpans: z.array(z.object({ spans: z.array(span) })) }),
  ),
});

/** An OTLP/HTTP endpoint that keeps what it is sent. */
export async function startSpanReceiver(): Promise<SpanReceiver> {
  const spans: ReceivedSpan[] = [];
  const server = await startFakeServer(
    ({ body }) => {
      for (const { resource, scopeSpans } of exportRequest.parse(JSON.parse(body)).resourceSpans) {
        const service = String(resource.attributes["service.name"]);
        const instanceId = String(resource.attributes["service.instance.id"]);
        for (const one of scopeSpans.flatMap((scope) => scope.spans)) {
          const { startTimeUnixNano: start, endTimeUnixNano: end, ...rest } = one;
          const times = { startMs: Number(start / 1000n) / 1000, durationMs: Number(end - start) / 1e6 };
          spans.push({ ...rest, ...times, service, instanceId, failed: one.status.code === 2 });
        }
      }
      return { body: {} };
    },
    { unref: true },
  );

  // Start times are whole milliseconds, so spans that tie keep the order in which they ended.
  const trace = (traceId: string): ReceivedSpan[] =>
    spans.filter((one) => one.traceId === traceId).sort((a, b) => a.startMs - b.startMs);

  function tree(traceId: string): string[] {
    const all = trace(traceId).filter(({ name }) => name !== "queue");
    const draw = (parent: ReceivedSpan): string[] => [
      `${parent.name} (${parent.service})`,
      ...all.filter((one) => one.parentSpanId === parent.spanId).flatMap((one) => draw(one).map((line) => `  ${line}`)),
    ];
    return all.filter((one) => !all.some(({ spanId }) => spanId === one.parentSpanId)).flatMap(draw);
  }

  return {
    variables: { OTEL_EXPORTER_OTLP_ENDPOINT: server.url, OTEL_BSP_SCHEDULE_DELAY: "50" },
    spans,
    trace,
    tree,
    close: () => server.close(),
  };
}
