import type { ClientCapabilities, Invocation } from "@toolbus/bus";
import { type Logger, messageOf, UserError, within } from "@toolbus/runtime";
import { z } from "zod";
import { type Calls, type Relayed, trackCalls } from "./calls.ts";
import { type Opener, shakeHands } from "./handshake.ts";
import {
  type Fields,
  type Id,
  inTime,
  LostError,
  type Message,
  METHOD_NOT_FOUND,
  openPeer,
  type Peer,
} from "./peer.ts";
import { type Relay, relayLegacy, relayModern } from "./questions.ts";
import type { Server } from "./revisions.ts";
import { type ServerSpec, titleOf } from "./server-spec.ts";
import { type Subscriptions, subscribeAt } from "./subscriptions.ts";

const LIST_TIMEOUT_MS = 30_000;
/** @limit How long a hosted server has to answer a ping, which follows a call's timeout. Then it is replaced. */
const PING_TIMEOUT_MS = 8000;
/**
 * Keeps a remote server's session and streams open, and finds out when it has gone.
 * @limit How long a remote server may be gone unnoticed, or its lists stale if it keeps no session.
 */
const PING_INTERVAL_MS = 30_000;
const MAX_PAGES = 1000;
/** The caller's own timer may be this far ahead, and then a timeout comes as a cancellation. */
const TIMER_SLACK_MS = 1000;

const pageSchema = z.looseObject({ nextCursor: z.string().nullish() });

/** One run of a server, or one session with a remote one. */
export interface Connection extends Pick<Server, "name" | "capabilities" | "instructions" | "modern"> {
  /** False from the moment that the server has gone. */
  isOpen(): boolean;
  /** Says how the server ended. */
  ended: Promise<string>;
  /** The entries on every page, unchecked. */
  list(method: string, field: string): Promise<unknown[]>;
  /** Gives the server's result, or its questions. */
  relay(relayed: Relayed, invocation: Invocation): Promise<Fields>;
  abandon(state: string): void;
  /** Whether a call waits here for the answer to its question. */
  isAsking(): boolean;
  subscriptions: Subscriptions;
  close(): Promise<void>;
}

export interface ConnectOptions {
  log: Logger;
  /** Gives up on a server that is still starting. */
  signal: AbortSignal;
  /** The questions that its callers may take. */
  capabilities: ClientCapabilities;
  /** A notification that belongs to no call, and the session that it is for, if that is certain. */
  onNotice(this: void, method: string, params: Fields, addressee?: string): void;
}

/** Throws a `UserError`, with a child's last words, when the server does not start. */
export async function connect(spec: ServerSpec, options: ConnectOptions): Promise<Connection> {
  const { log, signal, onNotice } = options;
  const lastWords: string[] = [];
  let opened: Peer | undefined;
  /** Filled in after the handshake. */
  const parts: { calls?: Calls; relay?: Relay } = {};

  function receive({ id, method = "", params: given }: Message, related: Id | undefined): void {
    const params = given ?? {};
    if (id === undefined || id === null) {
      if (method === "notifications/progress") parts.calls?.progress(params);
      else if (method === "notifications/cancelled") parts.relay?.onWithdrawn?.(params.requestId);
      else if (method !== "notifications/message" || !parts.calls?.log(params, related))
        onNotice(method, params, parts.calls?.addresseeOf(params));
    } else if (parts.relay?.onQuestion && (method === "elicitation/create" || method === "sampling/createMessage")) {
      parts.relay.onQuestion({ id, method, params }, related);
    } else {
      void opened?.tell(
        method === "ping" ? { id, result: {} } : { id, error: { code: METHOD_NOT_FOUND, message: "Method not found" } },
      );
    }
  }

  async function open(transport: Opener): Promise<Peer> {
    await opened?.transport.close();
    opened = await openPeer(transport, receive);
    signal.throwIfAborted();
    return opened;
  }

  const giveUp = (): void => void opened?.transport.close();
  signal.addEventListener("abort", giveUp);
  const server = await shakeHands(spec, { open, capabilities: options.capabilities, log, lastWords })
    .catch(async (cause: unknown) => {
      await opened?.transport.close();
      const words = lastWords.length > 0 ? ` Its last output:\n  ${lastWords.join("\n  ")}` : "";
      const failed = "url" in spec ? "cannot be hosted" : "did not start";
      throw new UserError(`The server ${titleOf(spec)} ${failed}: ${messageOf(cause)}.${words}`, { cause });
    })
    .finally(() => signal.removeEventListener("abort", giveUp));

  const { peer, name, modern, capabilities, instructions } = server;
  /** Any answer will do, a refusal too. */
  const ping = (): Promise<boolean> =>
    inTime(server.request(modern ? "server/discover" : "ping", {}), 2 * PING_TIMEOUT_MS).then(Boolean, Boolean);
  const calls = trackCalls(server);
  const relay = modern ? relayModern(calls) : relayLegacy(calls, peer, ping);
  Object.assign(parts, { calls, relay });
  let isHung = false;

  const relist = (): void => onNotice("notifications/tools/list_changed", {});
  if ("url" in spec) {
    // Without a session, a new version of the server could not say that it is one.
    const pings = setInterval(() => {
      void ping();
      if (peer.transport.isSessionless?.()) relist();
    }, PING_INTERVAL_MS).unref();
    void peer.transport.ended.then(() => clearInterval(pings));
  }

  let checking: Promise<void> | undefined;
  async function replaceIfHung(): Promise<void> {
    if (await within(PING_TIMEOUT_MS, ping(), false)) return;
    isHung = true;
    log.warn("A call timed out and the server answers no ping, so it is replaced.");
    await peer.transport.close();
  }

  return {
    name,
    modern,
    capabilities,
    instructions,
    isOpen: () => !isHung && peer.isOpen(),
    ended: peer.transport.ended,
    list: (method, field) => listAll(server, method, field),
    relay: (relayed, invocation) =>
      relay.send(relayed, invocation).catch((error: unknown) => {
        if (Date.now() > invocation.context.deadline - TIMER_SLACK_MS && !(error instanceof LostError)) {
          checking ??= replaceIfHung().finally(() => (checking = undefined));
        }
        throw error;
      }),
    isAsking: () => relay.isAsking?.() ?? false,
    abandon: (state) => relay.abandon?.(state),
    subscriptions: subscribeAt(server, log, relist),
    close: () => peer.transport.close(),
  };
}

/** A server's cursor means nothing to its other replicas, so callers get whole lists. */
async function listAll(server: Server, method: string, field: string): Promise<unknown[]> {
  const pages: unknown[][] = [];
  const cursors = new Set<string>();
  let params: { cursor?: string } = {};
  while (cursors.size < MAX_PAGES) {
    const page = pageSchema.parse(await inTime(server.request(method, params), LIST_TIMEOUT_MS));
    pages.push(z.array(z.unknown()).nullable().parse(page[field]) ?? []);
    if (!page.nextCursor || cursors.has(page.nextCursor)) return pages.flat();
    cursors.add(page.nextCursor);
    params = { cursor: page.nextCursor };
  }
  throw new Error(`the list has over ${MAX_PAGES} pages`);
}
