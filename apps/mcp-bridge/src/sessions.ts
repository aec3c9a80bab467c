import { randomUUID } from "node:crypto";
import type { IncomingHttpHeaders } from "node:http";
import type { RequestId } from "@modelcontextprotocol/server";
import { type Bus, type ClientCapabilities, capabilitiesSchema } from "@toolbus/bus";
import { z } from "zod";

export const SESSION_HEADER = "mcp-session-id";

const CANCEL_TOPIC = "mcp-cancel";
const MAX_ID_LENGTH = 256;
const CAPABILITY_NAMES = ["elicitation", "form", "url", "sampling", "tools", "context", "roots"];

const cancellationSchema = z.object({
  method: z.literal("notifications/cancelled"),
  params: z.object({ requestId: z.union([z.string().max(MAX_ID_LENGTH), z.number()]) }),
});

interface RunningCall {
  session: string;
  id: RequestId;
  cancel(): void;
}

/**
 * Clients of the 2025 revisions cancel by request id, which is unique only per client, and the notice may reach any
 * bridge. A session id tells such clients apart: no bridge keeps a list of them or requires one.
 */
export interface Sessions {
  /** Lets a session cancel its call, until the returned function is called. Does nothing without a session. */
  track(session: string | undefined, id: RequestId, cancel: () => void): (() => void) | undefined;
  /** Tells every bridge of the cancellations in a message or a batch. */
  relayCancellations(session: string, body: unknown): void;
  close(): void;
}

export function sessionOf(headers: IncomingHttpHeaders): string | undefined {
  const session = headers[SESSION_HEADER];
  return typeof session === "string" && session !== "" && session.length <= MAX_ID_LENGTH ? session : undefined;
}

/** The client declares them once, and its next request may reach any bridge. So its session's id carries them. */
export function newSessionId(declared: unknown): string {
  const capabilities = JSON.stringify(capabilitiesSchema.safeParse(declared).data ?? {}, CAPABILITY_NAMES);
  return capabilities === "{}" ? randomUUID() : `${randomUUID()}.${Buffer.from(capabilities).toString("base64url")}`;
}

export function capabilitiesOf(session: string | undefined): ClientCapabilities | undefined {
  if (!session?.includes(".")) return undefined;
  const encoded = session.slice(session.indexOf(".") + 1);
  try {
    return capabilitiesSchema.parse(JSON.parse(Buffer.from(encoded, "base64url").toString()));
  } catch {
    return undefined;
  }
}

export function openSessions(bus: Bus): Sessions {
  // Calls are many and cancellations few, so the cost of a key and a search falls on the latter.
  const running = new Set<RunningCall>();
  return {
    track(session, id, cancel) {
      if (session === undefined) return undefined;
      const call = { session, id, cancel };
      running.add(call);
      return () => void running.delete(call);
    },
    relayCancellations(session, body) {
      for (const message of [body].flat()) {
        const { data } = cancellationSchema.safeParse(message);
        if (data) bus.broadcast(CANCEL_TOPIC, keyOf(session, data.params.requestId));
      }
    },
    close: bus.listen(CANCEL_TOPIC, (key) => {
      for (const call of running) if (keyOf(call.session, call.id) === key) call.cancel();
    }),
  };
}

/** As JSON, the ids 1 and "1" differ. */
function keyOf(session: string, id: RequestId): string {
  return JSON.stringify([session, id]);
}
