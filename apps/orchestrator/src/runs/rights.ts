/* Who may do what with a run. No identity is the operator, who counts as staff. */
import { forbidden, type Identity } from "@toolbus/access";
import type { PendingCall } from "@toolbus/agent-client";
import { mayAsk } from "@toolbus/bus";
import { ApiError } from "../errors.ts";
import type { RunHeader } from "../graph/records.ts";
import type { Decision } from "./decisions.ts";
import type { Run } from "./run.ts";

type Ownership = Pick<RunHeader, "owner">;

const refused = (message: string, code = "forbidden"): ApiError => new ApiError({ status: 403, code, message });

/** Only a trigger is staff for one customer, and it makes no request here. */
export const isStaff = (identity: Identity | undefined): boolean =>
  !identity || (identity.caller.staff === true && identity.caller.customer === undefined);

export const isOwner = (identity: Identity | undefined, { owner }: Ownership): boolean => identity?.id === owner;

export const mayReadRun = (identity: Identity | undefined, run: Ownership): boolean =>
  isOwner(identity, run) || isStaff(identity);

/** Every request that starts or resumes an assistant, or looks one up, passes through here. */
export function requireAssistant(identity: Identity | undefined, assistant: string): void {
  const caller = identity?.caller;
  if (!mayAsk(caller, assistant))
    throw new ApiError(forbidden("ask the assistant", assistant, { caller, scope: `assistant:${assistant}` }));
}

export function requireStaff(identity: Identity | undefined): void {
  if (!isStaff(identity))
    throw new ApiError(forbidden("read", "what is for staff", { caller: identity?.caller, scope: "staff" }));
}

export function requireOwner(identity: Identity | undefined, run: Ownership): void {
  if (!isOwner(identity, run))
    throw refused("This run is someone else's. Staff may read it, and decide its calls that wait for staff.");
}

/** A run's owner decides all of it, except that a call which waits for staff they may only withdraw. */
export function mayDecide(
  identity: Identity | undefined,
  run: Ownership,
  { approver }: PendingCall,
  decision: Decision,
): boolean {
  if (approver !== "staff") return isOwner(identity, run);
  return isStaff(identity) || (isOwner(identity, run) && decision === false);
}

/** One decision for each pending call that is the caller's to make. Where none is, for all, so that the refusal says why. */
export function decideAll(identity: Identity | undefined, run: Run, approved: boolean): Record<string, Decision> {
  const own = run.pending.filter((call) => mayDecide(identity, run, call, approved));
  return Object.fromEntries((own.length > 0 ? own : run.pending).map(({ id }) => [id, approved]));
}

/** Throws unless the caller may make each of these decisions, which are by their ids in `pending`. */
export function requireDecider(identity: Identity | undefined, run: Run, byId: Record<string, Decision>): void {
  for (const call of run.pending) {
    const decision = Object.hasOwn(byId, call.id) ? byId[call.id] : undefined;
    if (decision === undefined || mayDecide(identity, run, call, decision)) continue;
    requireOwner(identity, run);
    throw refused(`Only staff may approve ${call.name}. Wait for them, or reject it to withdraw it.`, "staff_only");
  }
  if (isOwner(identity, run)) requireAssistant(identity, run.taskOf ?? run.assistant);
}
