import type { Bus, Caller, CloudEvent } from "@toolbus/bus";
import type { Telemetry } from "@toolbus/runtime";
import { Counter } from "prom-client";

/** @limit An attribute of an event that starts a run. With a longer or an empty one it is skipped. */
const MAX_LABEL_CHARS = 1024;

/** The triggers that led to an event, first to last. */
export const chainOf = (event: CloudEvent | undefined): string[] => event?.triggers?.split(",") ?? [];

/** Whether an event's attributes can go into a run and a token. A worker in another language stores its own, unchecked. */
export const hasValidLabels = ({
  id,
  source,
  type,
  subject,
  user,
  customer,
  triggers,
  traceparent,
}: CloudEvent): boolean =>
  [id, source, type, subject, user, customer, triggers, traceparent].every(
    (label) => label === undefined || (label !== "" && label.length <= MAX_LABEL_CHARS),
  );

/** A trigger acts as staff, but only on the data of its event's customer. */
export function callerOf(name: string, event: CloudEvent | undefined): Caller {
  return { name: `trigger:${name}`, staff: true, customer: event?.customer, triggers: [...chainOf(event), name] };
}

type Trouble = "skipped" | "throttled" | "failed";

/** What one trigger tells the audit log, the process's log and the metrics. */
export interface Reporter {
  /** Stored once for a run, however often it is told. */
  started(runId: string, event: CloudEvent | undefined): Promise<void>;
  trouble(what: Trouble, details: { reason: string; message: string }, event?: CloudEvent): Promise<void>;
  /** For what is too frequent for an event. */
  count(outcome: "delivered" | "retried"): void;
}

/**
 * @event toolbus.trigger.started Once for each run, with its `runId`. As in a trigger's other events, the subject is
 * its name, and `data.event` has the `source`, `id` and `type` of the cause.
 * @event toolbus.trigger.skipped An event or a tick starts no run. The `reason` is `chain_too_long`, `too_large`,
 * `invalid_event`, `missed` or `overlap`. It may repeat after a crash.
 * @event toolbus.trigger.throttled Once in each minute in which events wait for `perMinute`. It may repeat after a
 * crash.
 * @event toolbus.trigger.failed A webhook has given up an event, for a `reason` such as `HTTP 500`. It may repeat after
 * a crash.
 */
export function createReporters(bus: Bus, { log, metrics }: Telemetry): (trigger: string) => Reporter {
  const outcomes = new Counter({
    name: "toolbus_triggers_total",
    help: "What triggers and webhooks have done with their events and ticks.",
    labelNames: ["trigger", "outcome"],
    registers: [metrics],
  });

  return (trigger) => {
    // Prometheus sees no increase in a series that begins at 1.
    for (const outcome of ["started", "skipped", "throttled", "delivered", "retried", "failed"])
      outcomes.inc({ trigger, outcome }, 0);

    function eventOf(what: string, data: object, cause: CloudEvent | undefined, id?: string): CloudEvent {
      const valid = cause && hasValidLabels(cause) ? cause : undefined;
      return bus.events.create({
        id,
        type: `toolbus.trigger.${what}`,
        subject: trigger,
        caller: callerOf(trigger, valid),
        traceparent: valid?.traceparent,
        data: { ...data, event: valid && { source: valid.source, id: valid.id, type: valid.type } },
      });
    }

    return {
      async started(runId, event) {
        await bus.events.publish(eventOf("started", { runId }, event, `started-${runId}`), { once: true });
        outcomes.inc({ trigger, outcome: "started" });
      },
      async trouble(what, details, event) {
        const level = what === "failed" ? "error" : "warn";
        log[level]({ trigger, reason: details.reason, event: event?.id.slice(0, MAX_LABEL_CHARS) }, details.message);
        outcomes.inc({ trigger, outcome: what });
        // Two triggers could otherwise go on reporting each other's reports.
        const isReport = event?.type.startsWith("toolbus.trigger.") && event.type !== "toolbus.trigger.started";
        if (!isReport) await bus.events.publish(eventOf(what, details, event));
      },
      count: (outcome) => outcomes.inc({ trigger, outcome }),
    };
  };
}
