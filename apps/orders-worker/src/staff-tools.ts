import { type Caller, defineTool, structured, type Tool, ToolError, type ToolResult } from "@toolbus/bus";
import type { z } from "zod";
import { type Case, caseOf, describeCase, detailsOf, nextDecisions, outcomeOf, ownerOf } from "./cases.ts";
import type { Inbox } from "./inbox.ts";
import { minorOf, money } from "./money.ts";
import type { StaffDecision } from "./return-record.ts";
import { decideInput, decideOutput, listReturnsInput, listReturnsOutput } from "./schemas.ts";
import { maySee, type Shop, wrongCursor } from "./shop.ts";
import { dueMinorOf } from "./standing.ts";

async function listReturns(inbox: Inbox, args: z.infer<typeof listReturnsInput>, caller?: Caller): Promise<ToolResult> {
  const { show, limit, cursor } = args;
  const [, list, revision] = /^([a-z]+)-([1-9]\d{0,14})$/.exec(cursor ?? "") ?? [];
  if (cursor !== undefined && list !== show) throw wrongCursor();
  const isVisible = (request: Case): boolean => maySee(caller, ownerOf(request));
  const { cases, next } = await inbox.page({ show, limit, cursor: revision ? Number(revision) : undefined, isVisible });
  const nextCursor = next === undefined ? undefined : `${show}-${next}`;
  const lines = [...cases.map(describeCase), ...(nextCursor ? [`There may be more. (cursor: ${nextCursor})`] : [])];
  const none = show === "all" ? "No return has been requested." : "No return waits for staff.";
  return structured({ returns: cases.map(detailsOf), nextCursor }, lines.join("\n") || none);
}

/**
 * @error decision_refused The decision cannot follow the request's `state` and last `decision`. `next` lists those that
 * can.
 */
function refusal(request: Case, wanted: StaffDecision["status"]): ToolError {
  const { returnId, decisions } = request.record;
  const [last, next] = [decisions?.at(-1), nextDecisions(request)];
  const why =
    last && last.status !== "accepted"
      ? `it was ${last.status} on ${last.decidedOn}`
      : next.length === 0
        ? `it is ${outcomeOf(request)}`
        : `it has ${last ? "been accepted" : "to be accepted first"}`;
  const details = { state: request.state, decision: last?.status, next };
  return new ToolError("decision_refused", `${returnId} cannot be marked ${wanted}: ${why}.`, { details });
}

/** @error return_not_found There is no request with that `return_id`. */
async function recordDecision(
  shop: Shop,
  inbox: Inbox,
  { return_id: id, decision: status, reason }: z.infer<typeof decideInput>,
  caller?: Caller,
): Promise<ToolResult> {
  if (status === "declined" && reason === undefined) {
    throw new ToolError("invalid_arguments", "reason: is required to decline a request. The customer reads it.");
  }
  const returnId = id.toUpperCase();
  const notFound = new ToolError("return_not_found", `There is no request "${id}". list_returns gives their ids.`);
  const stored = await inbox.find(returnId);
  if (!stored) throw notFound;

  let alreadyDecided = false;
  const record = await shop.returns.decide(stored.key, caller, async (current) => {
    const request = await caseOf(shop, current);
    if (current.returnId !== returnId || !maySee(caller, ownerOf(request))) throw notFound;
    alreadyDecided = current.decisions?.some((each) => each.status === status) ?? false;
    if (alreadyDecided) return undefined;
    if (!nextDecisions(request).includes(status)) throw refusal(request, status);
    const { order, state } = request;
    // The customer is promised nothing once the order is cancelled, but this is what staff then pay back.
    const due =
      order && state === "cancelled" ? money(dueMinorOf(current, order, shop.policy), order.currency) : request.due;
    const by = caller?.user ?? caller?.name ?? "operator";
    const refundedMinor = status === "refunded" && order ? order.refundedMinor + minorOf(due) : undefined;
    const decidedAt = new Date().toISOString();
    const refund = status === "declined" ? money(0, due.currency) : due;
    return { decision: { status, decidedAt, decidedOn: shop.today(), by, reason, refundedMinor }, refund };
  });
  if (!record) throw notFound;
  const request = await caseOf(shop, record);
  const opening = alreadyDecided ? `It had been ${status} before, and nothing new was recorded.` : `It is ${status}.`;
  return structured({ ...detailsOf(request), alreadyDecided }, `${opening}\n${describeCase(request)}`);
}

/** The tools with which staff handle returns. */
export function staffTools(shop: Shop, inbox: Inbox): Tool[] {
  return [
    /**
     * A request is pending while a decision can follow, unless the shop's records show its refund. Its `state` follows
     * the order as it is now. `nextCursor` can come with a short or empty page.
     */
    defineTool({
      name: "list_returns",
      title: "List returns",
      description: "Lists the returns and cancellations that wait for staff, or all of them.",
      staff: true,
      inputSchema: listReturnsInput,
      outputSchema: listReturnsOutput,
      annotations: { readOnlyHint: true, openWorldHint: false },
      handler: (args, { caller }) => listReturns(inbox, args, caller),
    }),
    /**
     * An `open` or `replaced` request can be accepted or declined. An accepted one can be marked refunded unless it has
     * lapsed. Of two different decisions at once, one wins. The customer sees the decision, its day and its reason, but
     * not who made it. A declined request bars another.
     */
    defineTool({
      name: "decide_return",
      title: "Decide a return",
      description:
        "Accepts a return or cancellation, declines it with a reason, or marks an accepted one as refunded. The customer is shown the decision, which cannot be taken back. It moves no money.",
      staff: true,
      inputSchema: decideInput,
      outputSchema: decideOutput,
      annotations: { readOnlyHint: false, idempotentHint: true, destructiveHint: true, openWorldHint: false },
      handler: (args, { caller }) => recordDecision(shop, inbox, args, caller),
    }),
  ];
}
