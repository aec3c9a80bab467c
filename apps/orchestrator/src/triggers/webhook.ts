import { createHmac } from "node:crypto";
import type { CloudEvent } from "@toolbus/bus";
import { codeOf, VERSION } from "@toolbus/runtime";
import { parseDuration } from "@toolbus/runtime/dates";
import { DEFAULT_GIVE_UP_AFTER, keyOf, type Webhook } from "./trigger.ts";
import type { Turn } from "./turn.ts";
import { identityOf, walkEvents } from "./walk.ts";

/** @limit A webhook's wait for a 2xx. Without one, the event is sent again. No redirect is followed. */
const TIMEOUT_MS = 15_000;
/** @limit The wait before a webhook sends an event again, which doubles each time and outlasts a restart. */
const BACKOFF_MS = { first: 1000, most: 300_000 };

/** Posts a structured CloudEvent, signed by Standard Webhooks. Gives why it was not taken, in words that quote no URL. */
async function post({ webhook, secret }: Webhook, event: CloudEvent, turn: Turn): Promise<string | undefined> {
  const [id, timestamp] = [`msg_${identityOf(event)}`, Math.floor(turn.store.now() / 1000)];
  const body = JSON.stringify(event);
  const signature = createHmac("sha256", keyOf(secret)).update(`${id}.${timestamp}.${body}`).digest("base64");
  const deadline = AbortSignal.timeout(TIMEOUT_MS);
  try {
    const response = await fetch(webhook, {
      method: "POST",
      headers: {
        "content-type": "application/cloudevents+json; charset=utf-8",
        "user-agent": `toolbus/${VERSION}`,
        "webhook-id": id,
        "webhook-timestamp": String(timestamp),
        "webhook-signature": `v1,${signature}`,
      },
      body,
      redirect: "manual",
      signal: AbortSignal.any([deadline, turn.signal]),
    });
    await response.body?.cancel().catch(() => undefined);
    return response.ok ? undefined : `HTTP ${response.status}`;
  } catch (error) {
    turn.signal.throwIfAborted();
    return deadline.aborted ? `no answer in ${TIMEOUT_MS / 1000} seconds` : (codeOf(error) ?? "no connection");
  }
}

/** Posts each event that has come, and none before the one before it has been taken or given up. */
export async function deliverEvents(turn: Turn, webhook: Webhook): Promise<void> {
  const { store, cursor, report, telemetry } = turn;
  const { name: trigger, giveUpAfter = DEFAULT_GIVE_UP_AFTER } = webhook;
  if (store.now() < (cursor.state.retry?.at ?? 0)) return;

  await walkEvents(turn, webhook, async (event, revision) => {
    const reason = await post(webhook, event, turn);
    if (reason === undefined) {
      report.count("delivered");
      return { downSince: undefined, retry: undefined };
    }

    const now = store.now();
    const { downSince = now, retry } = cursor.state;
    // Time that an event has waited behind others counts, or a dead receiver's backlog would grow for ever.
    const first = { since: Math.max(downSince, Math.min(now, Date.parse(event.time))), tries: 0 };
    const { since, tries } = retry?.revision === revision ? retry : first;
    const giveUpAt = since + (parseDuration(giveUpAfter) ?? 0);
    if (now >= giveUpAt) {
      const message = `A webhook has given up an event after ${giveUpAfter} (${reason}).`;
      await report.trouble("failed", { reason, message }, event);
      return { retry: undefined };
    }

    const at = Math.min(giveUpAt, now + Math.min(BACKOFF_MS.most, BACKOFF_MS.first * 2 ** tries));
    telemetry.log.warn({ trigger, reason, tries: tries + 1 }, "A webhook's event was not taken, and is tried again.");
    report.count("retried");
    await cursor.save({ downSince, retry: { revision, since, tries: tries + 1, at } });
    return "wait";
  });
}
