import { type Caller, defineTool, type Tool, ToolError, type ToolResult } from "@toolbus/bus";
import type { z } from "zod";
import { EXAMPLE_CUSTOMER } from "./examples.ts";
import { money } from "./money.ts";
import { narrowingField } from "./narrowing.ts";
import { identityAt, idKey, type Order, positionOf } from "./order.ts";
import { PHRASES } from "./phrases.ts";
import { type Assessment, listReport, orderReport, refusalText, requestReport, returnReport } from "./reports.ts";
import type { ReturnTerms } from "./return-record.ts";
import { decideReturn } from "./returns.ts";
import { isSameCustomer } from "./sale.ts";
import {
  listOrdersInput,
  listOrdersOutput,
  orderInput,
  orderOutput,
  refundOutput,
  requestInput,
  requestOutput,
  returnInput,
  returnOutput,
} from "./schemas.ts";
import { maySee, type Shop, wrongCursor } from "./shop.ts";
import { decisionUnder, isInForce, type Standing, standingOf } from "./standing.ts";

const MAX_FIELD_CHARS = 100;

/**
 * Another customer's order reads exactly like one that does not exist.
 * @error order_not_found There is no such order, or it is another customer's. From `upsert_order`: a new order lacks
 * `status` or `total`.
 * @error ambiguous_order Several orders fit the number. Pass one of `candidates` exactly.
 */
async function findOrder(
  shop: Shop,
  { order_id: id, language }: z.infer<typeof orderInput>,
  caller?: Caller,
): Promise<Order> {
  const fits = (await shop.orders.find(idKey(id))).filter((order) => maySee(caller, order));
  const order = fits.length === 1 ? fits[0] : fits.find((each) => each.id === id.trim());
  if (order) return order;
  if (fits.length === 0) throw new ToolError("order_not_found", PHRASES[language].notFound(id));
  const candidates = fits.map((each) => each.id);
  throw new ToolError("ambiguous_order", PHRASES[language].ambiguous(candidates), { details: { candidates } });
}

async function findRequest(shop: Shop, order: Order): Promise<Standing | undefined> {
  const record = await shop.returns.find(order);
  return record && standingOf(record, order, shop.policy);
}

/**
 * The three tools that speak of a return all start here, so the same arguments give them the same terms.
 * @error invalid_delivery_date `delivered_on` is in the future or before the order.
 */
async function assess(shop: Shop, args: z.infer<typeof returnInput>, caller?: Caller): Promise<Assessment> {
  const { order_id: _id, reason: _reason, language, delivered_on, ...unknown } = args;
  const order = await findOrder(shop, args, caller);
  const field = narrowingField(unknown, order)?.slice(0, MAX_FIELD_CHARS);
  if (field) throw new ToolError("invalid_arguments", PHRASES[language].wholeOrdersOnly(field), { details: { field } });

  const request = await findRequest(shop, order);
  const today = shop.today();
  const existing = isInForce(request) ? request : undefined;
  const offer = decideReturn(order, shop.policy, today, existing?.record.claimedDeliveryOn ?? delivered_on);
  const decision = existing ? decisionUnder(existing, offer, order, shop.policy) : offer;
  const day = decision.window?.claimed ? decision.window.deliveredOn : undefined;
  if (!existing && day && (day > today || day < (order.orderedOn ?? day))) {
    throw new ToolError("invalid_delivery_date", PHRASES[language].impossibleDelivery(day, today));
  }
  return { order, policy: shop.policy, decision, request };
}

/** @error return_refused The order's `verdict` is neither `returnable` nor `cancellable`. */
async function requestReturn(shop: Shop, args: z.infer<typeof requestInput>, caller?: Caller): Promise<ToolResult> {
  const say = PHRASES[args.language];
  const assessment = await assess(shop, args, caller);
  const { order, policy, decision, request } = assessment;
  if (isInForce(request)) return requestReport(order, request, false, say);

  const { verdict, window } = decision;
  if (verdict !== "returnable" && verdict !== "cancellable") {
    const details = { verdict, deadline: window?.deadline };
    throw new ToolError("return_refused", refusalText(assessment, say), { details });
  }
  const terms: ReturnTerms = {
    kind: verdict === "returnable" ? "return" : "cancellation",
    reason: args.reason,
    requestedOn: shop.today(),
    refund: money(decision.refundMinor, order.currency),
    refundWithinDays: policy.refundWithinDays,
    returnPostage: verdict === "returnable" ? policy.returnPostage : undefined,
    claimedDeliveryOn: window?.claimed ? window.deliveredOn : undefined,
  };
  const { record, isNew } = await shop.returns.add(order, terms, request?.record, caller);
  return requestReport(order, standingOf(record, order, policy), isNew, say);
}

/** @error customer_required Staff or the operator called `list_orders` without `customer`. */
async function customerOf(shop: Shop, args: z.infer<typeof listOrdersInput>, caller?: Caller): Promise<string> {
  const { customer, language } = args;
  const say = PHRASES[language];
  if (caller?.customer !== undefined) {
    if (customer === undefined || isSameCustomer(customer, caller.customer)) return caller.customer;
    throw new ToolError("forbidden", say.ownOrdersOnly);
  }
  if (caller && !caller.staff) throw new ToolError("forbidden", say.notACustomer);
  if (customer !== undefined) return customer;
  if (await shop.orders.exist()) throw new ToolError("customer_required", say.whichCustomer);
  return EXAMPLE_CUSTOMER;
}

async function listOrders(shop: Shop, args: z.infer<typeof listOrdersInput>, caller?: Caller): Promise<ToolResult> {
  const { cursor, limit, language } = args;
  const say = PHRASES[language];
  const customer = await customerOf(shop, args, caller);
  const before = cursor && Buffer.from(cursor, "base64url").toString();
  if (before !== undefined && identityAt(before) === undefined) throw wrongCursor();
  const orders = await shop.orders.list(customer, limit + 1, before);
  const last = orders.length > limit ? orders[limit - 1] : undefined;
  const page = await Promise.all(
    orders.slice(0, limit).map(async (order) => ({ order, request: await findRequest(shop, order) })),
  );
  const nextCursor = last && Buffer.from(positionOf(last)).toString("base64url");
  return listReport(page, { nextCursor, none: cursor ? say.noMoreOrders : say.noOrders }, say);
}

/** The tools for customers. */
export function shopTools(shop: Shop): Tool[] {
  const annotations = { readOnlyHint: true, openWorldHint: false };
  return [
    /**
     * A customer gets their own orders. Staff and the operator name a `customer`, and anyone else is `forbidden`. An
     * e-mail address matches in any letter case. The example orders belong to the customer `example`. Undated orders
     * come last.
     * Orders that an earlier release stored are indexed by the first call, which waits for that.
     */
    defineTool({
      name: "list_orders",
      title: "List orders",
      description:
        "Lists the signed-in customer's own orders, newest first, each with its status and any return. It needs no order number.",
      inputSchema: listOrdersInput,
      outputSchema: listOrdersOutput,
      annotations,
      handler: (args, { caller }) => listOrders(shop, args, caller),
    }),
    /**
     * The number matches in any letter case, with or without `#`. A customer finds only their own orders; staff, the
     * operator and a key for no customer find any; other users only the examples. Dates are in the shop's time zone.
     */
    defineTool({
      name: "lookup_order",
      title: "Look up an order",
      description: "Gives an order's status, items, total and dates.",
      inputSchema: orderInput,
      outputSchema: orderOutput,
      annotations,
      async handler(args, { caller }) {
        const order = await findOrder(shop, args, caller);
        return orderReport(order, await findRequest(shop, order), PHRASES[args.language]);
      },
    }),
    /**
     * The verdict is `cancellable` before shipping, `not_delivered` in transit, `unknown` until a delivery date is
     * given, then `returnable` or `expired`. It is `closed` once the order is cancelled or refunded, or its request has
     * ended. An unknown argument that may ask for part of an order, such as `sku`, is refused, as by `calc_refund` and
     * `request_return`.
     */
    defineTool({
      name: "check_return",
      title: "Check a return",
      description:
        "Says whether a whole order can be returned or cancelled today, by when, why, and for how much. It starts no return.",
      inputSchema: returnInput,
      outputSchema: returnOutput,
      annotations,
      handler: async (args, { caller }) =>
        returnReport(await assess(shop, args, caller), PHRASES[args.language], returnOutput),
    }),
    /**
     * `refund` is `paid` less `alreadyRefunded`, `postageWithheld` and `returnFee`. The last two never apply to a
     * cancellation or take it below zero, and one that cannot be worked out is left out, as the verdict says. Return
     * postage is no part of the sum. Under an existing request, `refund` is what is still due, even after the deadline.
     */
    defineTool({
      name: "calc_refund",
      title: "Calculate a refund",
      description:
        "Gives the refund for returning or cancelling a whole order today, and how it adds up. It pays nothing.",
      inputSchema: returnInput,
      outputSchema: refundOutput,
      annotations,
      handler: async (args, { caller }) =>
        returnReport(await assess(shop, args, caller), PHRASES[args.language], refundOutput),
    }),
    /**
     * A request cannot be changed or withdrawn, and leaves the order as it is. It outlives a re-import, but never
     * passes to another sale with the same number. A cancellation lapses if the order ships, and a return can then be
     * requested. An assistant's run asks for approval first; any other MCP client has to ask for itself.
     */
    defineTool({
      name: "request_return",
      title: "Request a return",
      description:
        "Records the customer's request to return a whole order, or to cancel one that has not shipped, if the policy allows it. Call it only when the customer asks for that. It cannot return only some of the items. An order gets one request, and a repeat gives the first. It moves no money.",
      inputSchema: requestInput,
      outputSchema: requestOutput,
      annotations: { readOnlyHint: false, idempotentHint: true, destructiveHint: false, openWorldHint: false },
      handler: (args, { caller }) => requestReturn(shop, args, caller),
    }),
  ];
}
