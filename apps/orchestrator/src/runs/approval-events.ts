/* The audit log's view of a run's approvals. It follows from the run's log, so any replica can publish it, and again. */
import { type PendingCall, pendingIn } from "@toolbus/agent-client";
import { type Caller, type CloudEvent, createEvent } from "@toolbus/bus";
import { isEvent, type LogRecord } from "../graph/records.ts";
import { CANCELLED, principalOf, type Run } from "./run.ts";

/**
 * The events of the pauses from the run's event number `from` on, in order. None holds arguments or a reason.
 * @event toolbus.approval.requested A call waits for its user or for staff. The subject is the run's id, and `data` has
 * `runId`, `assistant`, `callId`, `tool` and `approver`.
 * @event toolbus.approval.decided The same, with the `decision`: `approved`, `rejected` or `withdrawn`. Each is stored
 * once, even if a replica dies.
 */
export function approvalEvents(run: Run, records: readonly LogRecord[], from: number): CloudEvent[] {
  const owner = principalOf(run)?.caller;
  const events: CloudEvent[] = [];
  const open = new Map<string, PendingCall & { place: string }>();
  let number = 0;

  function add(id: string, caller: Caller | undefined, at: number | undefined, decision?: string): void {
    const call = open.get(id);
    if (!call) return;
    const verb = decision ? "decided" : "requested";
    const event = createEvent("orchestrator", {
      id: `${run.uid}-${call.place}-${verb}`,
      type: `toolbus.approval.${verb}`,
      subject: run.id,
      caller,
      customer: owner?.customer,
      traceparent: run.trace.traceparent,
      data: {
        runId: run.id,
        assistant: run.assistant,
        callId: id,
        tool: call.name,
        approver: call.approver ?? "user",
        decision,
      },
    });
    // Whoever decides, the triggers that led to the run must not take its events.
    const ofRun = { triggers: owner?.triggers?.join(","), sample: run.sample || undefined };
    events.push({ ...event, ...ofRun, ...(at !== undefined && { time: new Date(at).toISOString() }) });
    if (decision) open.delete(id);
  }

  for (const record of records) {
    if (isEvent(record)) number++;
    if (number < from) continue;
    if (record.type === "RUN_FINISHED") {
      for (const [at, call] of pendingIn(record).entries()) {
        if (call.question) continue;
        open.set(call.id, { ...call, place: `${number}-${at}` });
        add(call.id, owner, record.timestamp);
      }
    } else if (record.type === "decided") {
      for (const { id, approved, staff } of record.decisions) {
        const no = open.get(id)?.approver === "staff" && !staff ? "withdrawn" : "rejected";
        add(id, record.caller ?? (staff ? undefined : owner), record.timestamp, approved ? "approved" : no);
      }
    } else if (record.type === "RUN_ERROR" && record.code === CANCELLED.code) {
      for (const id of open.keys()) add(id, owner, record.timestamp, "withdrawn");
    }
  }
  return events;
}
