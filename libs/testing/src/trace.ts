import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { ToolView } from "@toolbus/agent-client";
import type { Span } from "./api.d.ts";
import { type Client, Refusal } from "./client.ts";
import type { SpanReceiver } from "./span-receiver.ts";

const POLL_MS = 10;

/** Makes the bridge end one span, in a trace of its own. */
async function markBridge(client: Client): Promise<string> {
  const traceId = randomBytes(16).toString("hex");
  const traceparent = `00-${traceId}-${randomBytes(8).toString("hex")}-01`;
  await client.call({ name: "toolbus/testing", _meta: { traceparent } }).catch((error: unknown) => {
    if (!(error instanceof Refusal)) throw error;
  });
  return traceId;
}

/** A busy replica is left out of the list, so it is asked for until every tool has one. */
async function countedTools(client: Client): Promise<ToolView[]> {
  for (;;) {
    const { tools } = await client.json<{ tools: ToolView[] }>("/tools");
    if (tools.every(({ replicas }) => replicas.length > 0)) return tools;
  }
}

/**
 * Resolves once a resting run's spans have all arrived. Each service sends its spans in the order of their end, so it
 * is enough to see the last of each: the orchestrator's for each of the run's `invocations`, one that the bridge is
 * made to end now, and a worker's for each call that it has counted. A tool's call to another is found only that way.
 */
export async function awaitTrace(
  client: Client,
  receiver: SpanReceiver,
  traceId: string,
  invocations: number,
): Promise<void> {
  const [mark, tools] = await Promise.all([markBridge(client), countedTools(client)]);
  const count = (isOne: (span: Span) => boolean): number => receiver.spans.filter(isOne).length;
  const isComplete = (): boolean =>
    count((span) => span.traceId === traceId && span.name.startsWith("invoke_agent ")) >= invocations &&
    count((span) => span.traceId === mark) > 0 &&
    tools.every(({ name, replicas }) =>
      replicas.every(
        ({ id, calls }) =>
          count((span) => span.instanceId === id && span.attributes["gen_ai.tool.name"] === name) >= calls,
      ),
    );
  while (!isComplete()) await sleep(POLL_MS, undefined, { signal: client.signal });
}

/** A trace's spans, each linked to its parent. */
export function spansOf(receiver: SpanReceiver, traceId: string): Span[] {
  const received = receiver.trace(traceId);
  const spans = new Map<string | undefined, Span>(
    received.map(({ parentSpanId: _id, ...span }) => [span.spanId, span]),
  );
  for (const { spanId, parentSpanId } of received) {
    const span = spans.get(spanId);
    if (span) span.parent = spans.get(parentSpanId);
  }
  return [...spans.values()];
}
