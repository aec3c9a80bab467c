import { useSignal } from "@preact/signals";
import type { ToolTrial } from "@toolbus/agent-client";
import type { JSX } from "preact";
import { useCallback, useRef } from "preact/hooks";
import { ApiFailure, getJson } from "../api.ts";
import { Problem } from "../chat/problem.tsx";
import { Reviews } from "../inbox/reviews.tsx";
import { Section } from "../inbox/section.tsx";
import { say } from "../language.ts";
import { dayText, moneyText } from "./format.ts";
import { Frame } from "./frame.tsx";
import { itemRows, Rows } from "./order-cards.tsx";
import { ORDER_WORDS } from "./order-words.ts";
import { RETURNS_WORDS } from "./returns-words.ts";
import { type Decision, type ReturnDetails, returnDetailsShape, returnListShape } from "./shapes.ts";

const LISTS = ["pending", "all"] as const;
const MAX_REASON_CHARS = 1000;
const TONES: Record<string, string> = { open: "warn", accepted: "accent", refunded: "ok", declined: "danger" };

/** A tool's data. Its failure is thrown, as a request's is. */
async function callTool(name: string, body: object, signal?: AbortSignal): Promise<unknown> {
  const { isError, code = "", text, data } = await getJson<ToolTrial>(`/v1/tools/${name}`, { body, signal });
  if (isError) throw new ApiFailure(200, code, text);
  return data;
}

interface DecidingProps {
  request: ReturnDetails;
  onDecided: (now: ReturnDetails) => void;
}

function Deciding({ request: { return_id, next }, onDecided }: DecidingProps): JSX.Element {
  const words = say(RETURNS_WORDS);
  const field = useRef<HTMLInputElement>(null);
  const isSending = useSignal(false);
  const failure = useSignal<unknown>(undefined);

  async function decide(decision: Decision["status"], { detail: clicks }: MouseEvent): Promise<void> {
    // The second half of a double click would land on the next step, which has taken this one's place.
    if (isSending.value || clicks > 1 || (decision === "declined" && !field.current?.reportValidity())) return;
    isSending.value = true;
    failure.value = undefined;
    try {
      const reason = field.current?.value.trim() || undefined;
      onDecided(returnDetailsShape.parse(await callTool("decide_return", { return_id, decision, reason })));
    } catch (error) {
      failure.value = error;
    }
    isSending.value = false;
  }

  return (
    <>
      {next.includes("declined") && (
        <label class="reason">
          {words.reason}
          <input ref={field} dir="auto" required pattern=".*\S.*" maxLength={MAX_REASON_CHARS} />
        </label>
      )}
      {next.includes("refunded") && <p class="result-text muted">{words.movesNoMoney}</p>}
      {failure.value !== undefined && <Problem title="notDecided" cause={failure.value} />}
      <div class="approval-buttons">
        {next.map((decision) => (
          <button
            key={decision}
            class={decision === "declined" ? "button" : "button primary"}
            type="button"
            aria-disabled={isSending}
            onClick={(event) => void decide(decision, event)}
          >
            {words.decide[decision]}
          </button>
        ))}
      </div>
    </>
  );
}

/** It stays in its place once decided, and shows what it has become. */
function Request({ listed }: { listed: ReturnDetails }): JSX.Element {
  const [words, orderWords] = [say(RETURNS_WORDS), say(ORDER_WORDS)];
  const entry = useRef<HTMLElement>(null);
  const latest = useSignal(listed);
  const request = latest.value;
  const { return_id, order_id, kind, state, decisions, claimedDeliveryOn } = request;
  const standing = state === "open" ? (decisions.at(-1)?.status ?? state) : state;
  const badge = (
    <span class={`badge ${TONES[standing] ?? ""}`} role="status">
      {words.standing[standing]}
    </span>
  );

  function show(now: ReturnDetails): void {
    latest.value = now;
    entry.current?.focus();
  }

  return (
    <article ref={entry} class="inbox-entry" aria-label={return_id} tabIndex={-1}>
      <Frame title={orderWords.order(order_id)} subtitle={orderWords.kind[kind]} badge={badge} caveats={request}>
        <Rows
          look="facts"
          rows={[
            [orderWords.reference, return_id],
            [words.customer, request.customer],
            [orderWords.requestedOn, dayText(request.requestedOn)],
            [orderWords.claimedOn, claimedDeliveryOn && dayText(claimedDeliveryOn)],
          ]}
        />
        <p class="inbox-quote" dir="auto">
          {request.reason}
        </p>
        <Rows look="sum" rows={[...itemRows(request), [words.due, moneyText(request.refund)]]} />
        <Reviews subject={return_id} />
        {decisions.map(({ status, decidedOn, by, reason }) => (
          <p key={status} class="result-text">
            <strong>{orderWords.decided[status](dayText(decidedOn))}</strong> <bdi>{reason}</bdi>{" "}
            <bdi class="badge">{by}</bdi>
          </p>
        ))}
        {request.next.length > 0 && <Deciding key={decisions.length} request={request} onDecided={show} />}
      </Frame>
    </article>
  );
}

/**
 * The shop's part of the inbox, which works through `list_returns` and `decide_return`.
 * A token needs the scopes of both, beside `staff`.
 */
export function ReturnsSection(): JSX.Element {
  const words = say(RETURNS_WORDS);
  const chosen = useSignal<(typeof LISTS)[number]>("pending");
  const show = chosen.value;
  const readPage = useCallback(
    async (cursor: string | undefined, signal: AbortSignal) => {
      const { returns, nextCursor } = returnListShape.parse(await callTool("list_returns", { show, cursor }, signal));
      return { items: returns, nextCursor };
    },
    [show],
  );
  const choice = (
    <select
      aria-label={words.show}
      value={show}
      onChange={(event) => (chosen.value = LISTS[event.currentTarget.selectedIndex] ?? show)}
    >
      {LISTS.map((each) => (
        <option key={each} value={each}>
          {words.lists[each]}
        </option>
      ))}
    </select>
  );
  return (
    <Section title={words.returns} empty={words.none[show]} controls={choice} readPage={readPage}>
      {(request) => <Request key={request.return_id} listed={request} />}
    </Section>
  );
}
