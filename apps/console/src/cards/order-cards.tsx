import type { JSX } from "preact";
import { say } from "../language.ts";
import { dayText, moneyText } from "./format.ts";
import { Frame } from "./frame.tsx";
import { ORDER_WORDS } from "./order-words.ts";
import { isSomething, refundTerms } from "./refund-sum.ts";
import type { Decision, Order, OrderList, ReturnRequest, Verdict } from "./shapes.ts";
import "./order.css";

const STATUS_TONES = {
  unpaid: "warn",
  paid: "accent",
  shipped: "accent",
  delivered: "ok",
  cancelled: "",
  refunded: "",
};
const VERDICT_TONES = {
  returnable: "ok",
  cancellable: "ok",
  expired: "danger",
  not_delivered: "accent",
  unknown: "warn",
  closed: "",
};

type Row = [name: string, value: string | undefined];

export function itemRows({ items }: Pick<Order, "items">): Row[] {
  return items.map(({ name, quantity }) => [name, `× ${quantity}`]);
}

export function sumRows(result: Verdict): Row[] {
  const { term } = say(ORDER_WORDS);
  return refundTerms(result).map(({ name, money }) => [term[name], `${name === "paid" ? "" : "−"}${moneyText(money)}`]);
}

export function VerdictBadge({ verdict }: { verdict: Verdict["verdict"] }): JSX.Element {
  return <span class={`badge ${VERDICT_TONES[verdict]}`}>{say(ORDER_WORDS).verdict[verdict]}</span>;
}

export function Rows({ look, rows }: { look: "facts" | "items" | "sum"; rows: Row[] }): JSX.Element | null {
  const known = rows.filter(([, value]) => value);
  if (known.length === 0) return null;
  return (
    <dl class={`order-${look}`}>
      {known.map(([name, value]) => (
        <div>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

/** Nothing once the shop's records have overtaken it, as when an accepted return has since been paid. */
function StaffDecision({ decision, state = "open" }: { decision?: Decision; state?: string }): JSX.Element | null {
  if (!decision || (decision.status === "accepted" && state !== "open")) return null;
  const { status, decidedOn, reason } = decision;
  return (
    <>
      {" "}
      <strong>{say(ORDER_WORDS).decided[status](dayText(decidedOn))}</strong> <bdi>{reason}</bdi>
    </>
  );
}

export function EarlierRequest({ request }: { request: Order["existingReturn"] }): JSX.Element | null {
  const words = say(ORDER_WORDS);
  if (!request) return null;
  const { kind, return_id, requestedOn, refund, state = "open" } = request;
  const outcome = state === "open" ? words.stillDue(moneyText(refund)) : words.settled[state];
  return (
    <p class="notice">
      {words.earlier(words.kind[kind], return_id, dayText(requestedOn), outcome)}
      <StaffDecision {...request} />
    </p>
  );
}

function StatusBadge({ status }: Pick<Order, "status">): JSX.Element {
  return <span class={`badge ${STATUS_TONES[status]}`}>{say(ORDER_WORDS).status[status]}</span>;
}

export function OrderListCard({ result: { orders, nextCursor } }: { result: OrderList }): JSX.Element {
  const words = say(ORDER_WORDS);
  const caveats = { example: orders.some(({ example }) => example) };
  return (
    <Frame title={words.orders} subtitle={orders.length > 0 ? words.newestFirst : words.noOrders} caveats={caveats}>
      <ol class="order-list">
        {orders.map((order) => (
          <li key={order.order_id}>
            <p class="result-name">
              <strong>{words.order(order.order_id)}</strong> <StatusBadge status={order.status} />
              <span class="muted">{order.orderedOn && dayText(order.orderedOn)}</span>
            </p>
            <Rows look="sum" rows={[...itemRows(order), [words.total, moneyText(order.total)]]} />
            <EarlierRequest request={order.existingReturn} />
          </li>
        ))}
      </ol>
      {nextCursor && <p class="result-text muted">{words.olderOrders}</p>}
    </Frame>
  );
}

export function OrderCard({ result }: { result: Order }): JSX.Element {
  const words = say(ORDER_WORDS);
  const { order_id, status, total, orderedOn, deliveredOn, existingReturn } = result;
  const badge = <StatusBadge status={status} />;
  return (
    <Frame title={words.order(order_id)} subtitle={words.details} badge={badge} caveats={result}>
      <Rows
        look="facts"
        rows={[
          [words.orderedOn, orderedOn && dayText(orderedOn)],
          [words.deliveredOn, deliveredOn && dayText(deliveredOn)],
        ]}
      />
      <Rows look="sum" rows={[...itemRows(result), [words.total, moneyText(total)]]} />
      <EarlierRequest request={existingReturn} />
    </Frame>
  );
}

export function VerdictCard({ result }: { result: Verdict }): JSX.Element {
  const words = say(ORDER_WORDS);
  const {
    order_id,
    verdict,
    reason,
    deadline,
    deliveredOn,
    refund,
    refundWithinDays,
    existingReturn,
    missingCalendarYear,
  } = result;
  const badge = <VerdictBadge verdict={verdict} />;
  // An earlier request has its own refund, which today's figure would seem to deny or to double.
  const sum = existingReturn ? [] : sumRows(result);
  const due = isSomething(refund) ? moneyText(refund) : words.nothingDue;
  const facts: Row[] = [
    [
      result.deliveredOnSource === "customer" ? words.claimedOn : words.deliveredOn,
      deliveredOn && dayText(deliveredOn),
    ],
    [missingCalendarYear ? words.unsureDeadline : words.deadline, deadline && dayText(deadline)],
    [words.refund, existingReturn || sum.length > 0 ? undefined : due],
  ];
  return (
    <Frame
      title={words.order(order_id)}
      subtitle={result.paid ? words.refundCheck : words.returnCheck}
      badge={badge}
      caveats={result}
    >
      <Rows look="facts" rows={facts} />
      {sum.length > 0 && <Rows look="sum" rows={[...sum, [words.refund, moneyText(refund)]]} />}
      <div class="result-text muted">
        <p>{reason}</p>
        {sum.length > 0 && isSomething(refund) && refundWithinDays !== undefined && (
          <p>{words.within(refundWithinDays)}</p>
        )}
      </div>
      <EarlierRequest request={existingReturn} />
    </Frame>
  );
}

export function RequestCard({ result }: { result: ReturnRequest }): JSX.Element {
  const words = say(ORDER_WORDS);
  const { order_id, return_id, kind, requestedOn, refund, refundWithinDays, alreadyRequested, state = "open" } = result;
  const badge = (
    <span class={`badge ${alreadyRequested ? "accent" : "ok"}`}>
      {alreadyRequested ? words.alreadyRequested : words.recorded}
    </span>
  );
  return (
    <Frame title={words.order(order_id)} subtitle={words.kind[kind]} badge={badge} caveats={result}>
      <Rows
        look="facts"
        rows={[
          [words.reference, return_id],
          [words.requestedOn, dayText(requestedOn)],
          [words.refund, isSomething(refund) ? moneyText(refund) : words.nothingDue],
        ]}
      />
      <div class="result-text muted">
        {isSomething(refund) && <p>{words.within(refundWithinDays)}</p>}
        <p>
          {state === "open" ? words.noMoneyMoved : words.settled[state]}
          <StaffDecision {...result} />
        </p>
      </div>
    </Frame>
  );
}
