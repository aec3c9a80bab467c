import { randomUUID } from "node:crypto";
import { activeTrace, unsampledTrace } from "@toolbus/runtime";
import { CANCELLED } from "../failures.ts";
import { errorOf, type ToolResult } from "../result.ts";
import type { EventStream } from "../store/events.ts";
import type { Caller } from "../tool.ts";
import type { StartedCall } from "./dispatch.ts";

function outcomeOf(result: ToolResult): string {
  return result.resultType === "input_required" ? "input_required" : (errorOf(result)?.code ?? "ok");
}

/**
 * Puts a write in the audit log, without its arguments or result. The first event is stored before the call is sent, so
 * a process that dies in between leaves a start without an end, and never a change that nobody made.
 * @event toolbus.write.started A tool without `readOnlyHint`, the subject, is about to be called. A crash can leave a
 * start without an end.
 * @event toolbus.write.finished That `call` has ended. Its `outcome` is `ok`, `input_required` or an error's code.
 */
export function audited(
  events: EventStream,
  { tool, caller }: { tool: string; caller: Caller | undefined },
  send: () => StartedCall,
): StartedCall {
  const call = randomUUID();
  const about = { subject: tool, caller, traceparent: (activeTrace() ?? unsampledTrace()).traceparent };
  let started: StartedCall | undefined;
  let isCancelled = false;

  async function run(): Promise<ToolResult> {
    await events.record({ ...about, type: "toolbus.write.started", data: { tool, call } });
    const result = isCancelled ? CANCELLED : await (started = send()).result;
    void events.record({ ...about, type: "toolbus.write.finished", data: { tool, call, outcome: outcomeOf(result) } });
    return result;
  }

  return {
    result: run(),
    cancel() {
      isCancelled = true;
      started?.cancel();
    },
  };
}
