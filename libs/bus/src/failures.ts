import { type Definition, isRepeatable, MAX_PAYLOAD_BYTES } from "./protocol.ts";
import { mayCall } from "./reach.ts";
import { failure, type ToolResult } from "./result.ts";
import type { Caller } from "./tool.ts";

// What the bus itself tells a caller.

const CHECK_FIRST = "It may or may not have taken effect, so check before calling it again.";

/** @error cancelled The caller gave up. */
export const CANCELLED: ToolResult = failure("cancelled", "The call was cancelled.");

/** For a caller to whom the tool is not offered. */
export function forbidden(caller: Caller | undefined, { name }: Definition): ToolResult {
  return failure("forbidden", mayCall(caller, name) ? `${name} is for staff.` : `This key may not call ${name}.`);
}

/** @error timeout The call's deadline passed. A write may have taken effect. */
export function timedOut(tool: Definition, repeatable: boolean = isRepeatable(tool)): ToolResult {
  return failure("timeout", `${tool.name} did not finish in time.${repeatable ? "" : ` ${CHECK_FIRST}`}`);
}

/**
 * @error outcome_unknown Contact was lost with the replica that held a write. It is never sent twice, so check whether
 * it took effect.
 */
export function outcomeUnknown({ name }: Definition): ToolResult {
  return failure(
    "outcome_unknown",
    `The outcome of ${name} is unknown: contact with its worker was lost. ${CHECK_FIRST}`,
  );
}

/** @error unavailable No replica serves the tool, a repeatable call lost its replica three times, or NATS is away or being restored (HTTP 503). */
export function unavailable({ name }: Definition, why: string): ToolResult {
  return failure("unavailable", `${name} is unavailable: ${why}.`);
}

/**
 * @error overloaded Every replica is full, or a service has no memory to spare (HTTP 503, with `Retry-After`). Nothing
 * was changed.
 */
export function overloaded({ name }: Definition, service: string): ToolResult {
  return failure(
    "overloaded",
    `${name} is overloaded and was not run. Try again shortly, or add replicas of ${service}.`,
  );
}

export function sessionsFull({ name }: Definition, service: string): ToolResult {
  const fix = "Try again once one has ended, add replicas, or raise --max-sessions.";
  return failure("overloaded", `${name} was not run: ${service} holds as many sessions as it may. ${fix}`);
}

export function sessionAway(tool: Definition, service: string): ToolResult {
  return unavailable(tool, `the replica of ${service} that holds this session takes no calls now`);
}

export function noRoomForResult({ name }: Definition): ToolResult {
  return failure("overloaded", `There is no memory to spare for the result of ${name}. Try again shortly.`);
}

/**
 * Nothing when `json` is within the limit.
 * @error too_large A request, arguments or a result are over their size limit.
 */
export function tooLarge(json: string, what: string): ToolResult | undefined {
  if (Buffer.byteLength(json) <= MAX_PAYLOAD_BYTES) return undefined;
  return failure("too_large", `${what} would be over the limit of ${MAX_PAYLOAD_BYTES / 2 ** 20} MiB.`);
}
