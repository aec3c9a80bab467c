import { structured, type ToolResult } from "@toolbus/bus";
import type { z } from "zod";
import { minorOf, money, written } from "./money.ts";
import { type Order, paidMinorOf } from "./order.ts";
import type { Phrases } from "./phrases.ts";
import type { Policy } from "./policy.ts";
import type { Decision } from "./returns.ts";
import type {
  listOrdersOutput,
  orderOutput,
  refundOutput,
  requestOutput,
  requestSummary,
  returnOutput,
} from "./schemas.ts";
import { type InForce, isInForce, type Standing } from "./standing.ts";

const MAX_LISTED_ITEMS = 5;

export interface Assessment {
  order: Order;
  policy: Policy;
  decision: Decision;
  request: Standing | undefined;
}

function textAbout(order: Order, say: Phrases, sentences: (string | undefined)[]): string {
  const text = say.heading(order.id, sentences.filter(Boolean).join(say.gap));
  return order.example ? `${text}\n${say.example}` : text;
}

/** The customer's reason is for the shop, and who decided is not for the customer, so neither is in any result. */
function requestData({ record, state, due }: InForce): z.infer<typeof requestSummary> {
  const last = record.decisions?.at(-1);
  const decision = last && { status: last.status, decidedOn: last.decidedOn, reason: last.reason };
  return {
    return_id: record.returnId,
    kind: record.kind,
    requestedOn: record.requestedOn,
    state,
    decision,
    refund: due,
  };
}

function requestText({ record, state, due }: Standing, say: Phrases, isNew = false): string {
  const { kind, returnId, requestedOn, refund, refundWithinDays } = record;
  const decision = record.decisions?.at(-1);
  const opening = state !== "open" || decision ? "wasRequested" : isNew ? "recorded" : "alreadyRequested";
  const sentences = [say[opening](say.kind[kind], returnId, requestedOn)];
  if (decision) sentences.push(say.decided[decision.status](decision.decidedOn));
  if (state === "open") {
    if (minorOf(due) < minorOf(refund)) sentences.push(say.partlyRefunded);
    sentences.push(minorOf(due) > 0 ? say.refundDue(written(due), refundWithinDays) : say.noRefund);
  } else if (decision?.status !== "refunded") {
    sentences.push(say.ended[state]);
  }
  if (decision?.reason) sentences.push(say.shopSays(decision.reason));
  return sentences.join(say.gap);
}

export function orderData(order: Order, request?: Standing): z.infer<typeof orderOutput> {
  const { id, example, status, items, orderedOn, deliveredOn } = order;
  const total = money(order.totalMinor, order.currency);
  const existingReturn = isInForce(request) ? requestData(request) : undefined;
  return { order_id: id, example, status, items, total, orderedOn, deliveredOn, existingReturn };
}

function orderText(order: Order, request: Standing | undefined, say: Phrases, maxItems = Infinity): string {
  const { status, items, orderedOn, deliveredOn } = order;
  const lines = items.slice(0, maxItems).map(({ name, quantity }) => `${name} × ${quantity}`);
  const sentences = [
    say.status[status],
    lines.length > 0 && say.items(items.length > maxItems ? [...lines, `… (+${items.length - maxItems})`] : lines),
    say.total(written(money(order.totalMinor, order.currency))),
    orderedOn && say.ordered(orderedOn),
    deliveredOn && say.delivered(deliveredOn),
    request && requestText(request, say),
  ];
  return sentences.filter(Boolean).join(say.gap);
}

export function orderReport(order: Order, request: Standing | undefined, say: Phrases): ToolResult {
  return structured(orderData(order, request), textAbout(order, say, [orderText(order, request, say)]));
}

/** `none` is what to say of an empty page. */
export function listReport(
  page: { order: Order; request: Standing | undefined }[],
  { nextCursor, none }: { nextCursor: string | undefined; none: string },
  say: Phrases,
): ToolResult {
  const data: z.infer<typeof listOrdersOutput> = {
    orders: page.map(({ order, request }) => orderData(order, request)),
    nextCursor,
  };
  const lines = page.map(({ order, request }) =>
    say.heading(order.id, orderText(order, request, say, MAX_LISTED_ITEMS)),
  );
  if (page[0]?.order.example) lines.push(say.examples);
  // A model may be given the text alone.
  if (nextCursor) lines.push(`${say.olderOrders} (cursor: ${nextCursor})`);
  return structured(data, lines.join("\n") || none);
}

function reasonFor({ order, policy, decision, request }: Assessment, say: Phrases): string {
  const { verdict, window, skipped } = decision;
  const sentences = [request?.state === "declined" ? say.declined : say.verdict[verdict]];
  if (verdict !== "closed" && verdict !== "cancellable") sentences.push(say.rule(policy.returnDays));
  if (window) sentences.push(say.delivered(window.deliveredOn), say.deadline(window.deadline));
  if (window?.extended) sentences.push(say.extended);
  if (window?.claimed) sentences.push(say.claimed);
  if (window?.missingCalendarYear) sentences.push(say.noCalendar(window.missingCalendarYear));
  if (verdict === "returnable") sentences.push(say.returnPostage[policy.returnPostage]);
  if (order.outstandingMinor) sentences.push(say.outstanding(written(money(order.outstandingMinor, order.currency))));
  return [...sentences, ...skipped.map((deduction) => say.skipped[deduction])].join(say.gap);
}

function refundData(assessment: Assessment, say: Phrases): z.infer<typeof refundOutput> {
  const { order, policy, decision, request } = assessment;
  const { verdict, window } = decision;
  const refundedMinor = Math.max(order.refundedMinor, request?.record.decisions?.at(-1)?.refundedMinor ?? 0);
  return {
    order_id: order.id,
    example: order.example,
    verdict,
    reason: reasonFor(assessment, say),
    deadline: window?.deadline,
    deliveredOn: window?.deliveredOn,
    deliveredOnSource: window && (window.claimed ? "customer" : "shop"),
    missingCalendarYear: window?.missingCalendarYear,
    returnDays: policy.returnDays,
    returnPostage: policy.returnPostage,
    refund: money(decision.refundMinor, order.currency),
    existingReturn: isInForce(request) ? requestData(request) : undefined,
    refundWithinDays: policy.refundWithinDays,
    paid: money(paidMinorOf(order), order.currency),
    alreadyRefunded: money(refundedMinor, order.currency),
    postageWithheld: money(decision.postageWithheldMinor, order.currency),
    returnFee: money(decision.feeMinor, order.currency),
  };
}

/** One report serves `check_return` and `calc_refund`, so they cannot disagree. `output` picks each tool's fields. */
export function returnReport(
  assessment: Assessment,
  say: Phrases,
  output: typeof returnOutput | typeof refundOutput,
): ToolResult {
  const { refundMinor, postageWithheldMinor, feeMinor } = assessment.decision;
  const data = refundData(assessment, say);
  const sum = {
    refund: written(data.refund),
    paid: written(data.paid),
    refunded: written(data.alreadyRefunded),
    postage: postageWithheldMinor > 0 ? written(data.postageWithheld) : undefined,
    fee: feeMinor > 0 ? written(data.returnFee) : undefined,
  };
  const hasSum = refundMinor + postageWithheldMinor + feeMinor > 0;
  const noRefund = data.verdict === "unknown" ? undefined : say.noRefund;
  const refund = hasSum ? say.refund(sum, data.refundWithinDays) : noRefund;
  const { order, request } = assessment;
  // Once the period is over, "no refund is due" would seem to deny the one already requested.
  const sentences = [data.reason, request && requestText(request, say), isInForce(request) ? undefined : refund];
  return structured(output.parse(data), textAbout(order, say, sentences));
}

export function requestReport(order: Order, request: Standing, isNew: boolean, say: Phrases): ToolResult {
  if (!isInForce(request)) throw new Error(`Order ${order.id} was shipped while its cancellation was being recorded.`);
  const { record } = request;
  const data: z.infer<typeof requestOutput> = {
    order_id: order.id,
    example: order.example,
    ...requestData(request),
    refundWithinDays: record.refundWithinDays,
    alreadyRequested: !isNew,
  };
  const hasSeveral = order.items.length > 1 || order.items.some(({ quantity }) => quantity > 1);
  const terms = [
    hasSeveral ? say.wholeOrder : undefined,
    record.returnPostage && say.returnPostage[record.returnPostage],
    record.claimedDeliveryOn && say.claimed,
    record.decisions ? undefined : say.noMoneyMoved,
  ];
  const sentences = [requestText(request, say, isNew), ...(request.state === "open" ? terms : [])];
  return structured(data, textAbout(order, say, sentences));
}

export function refusalText(assessment: Assessment, say: Phrases): string {
  const { order, request } = assessment;
  return textAbout(order, say, [say.notRecorded, reasonFor(assessment, say), request && requestText(request, say)]);
}
