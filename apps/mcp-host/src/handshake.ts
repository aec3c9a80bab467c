import type { ClientCapabilities } from "@toolbus/bus";
import { type Logger, messageOf, MODERN_VERSION } from "@toolbus/runtime";
import { StatusError } from "./http.ts";
import { httpTransport } from "./http-transport.ts";
import { type Peer, type Receive, RpcError, type Transport } from "./peer.ts";
import { discover, initialize, type Server } from "./revisions.ts";
import type { ServerSpec } from "./server-spec.ts";
import { sseTransport } from "./sse-transport.ts";
import { stdioTransport } from "./stdio-transport.ts";

/**
 * npx and uvx may have to download the server first.
 * @limit How long a hosted command has to start.
 */
const START_TIMEOUT_MS = 120_000;
const HTTP_TIMEOUT_MS = 30_000;
/** A server that does not know the request may never answer it. */
const PROBE_TIMEOUT_MS = 8000;

export type Opener = (receive: Receive) => Transport | Promise<Transport>;

export interface Handshake {
  /** Closes whatever it opened before. */
  open(this: void, transport: Opener): Promise<Peer>;
  /** What a server of the 2025 revisions is told that its client takes. */
  capabilities: ClientCapabilities;
  log: Logger;
  lastWords: string[];
}

/**
 * Agrees on a transport and a revision. The 2025 revisions come first: some older servers end at a first message that
 * they do not know, and a server that speaks both can ask in mid-call only in those.
 */
export async function shakeHands(spec: ServerSpec, { open, capabilities, log, lastWords }: Handshake): Promise<Server> {
  const isRemote = "url" in spec;
  const timeoutMs = isRemote ? HTTP_TIMEOUT_MS : START_TIMEOUT_MS;
  const peer = await open((receive) =>
    isRemote ? httpTransport(spec, receive) : stdioTransport(spec, log, lastWords, receive),
  );
  if (spec.revision === MODERN_VERSION) return discover(peer, timeoutMs);
  const newer = (): Promise<Server | undefined> =>
    spec.revision ? Promise.resolve(undefined) : discover(peer, PROBE_TIMEOUT_MS).catch(() => undefined);

  try {
    const server = await initialize(peer, capabilities, timeoutMs);
    // Without a session, those revisions have no way to ask or to notify.
    return (peer.transport.isSessionless?.() && (await newer())) || server;
  } catch (error) {
    const isMisplaced = error instanceof StatusError && [400, 404, 405].includes(error.status);
    const server = (isMisplaced || error instanceof RpcError) && (await newer());
    if (server) return server;
    if (!isRemote || !isMisplaced) throw error;
    return initialize(await open((receive) => sseTransport(spec, receive)), capabilities, timeoutMs).catch(
      (again: unknown) => Promise.reject(/HTTP/.test(messageOf(again)) ? error : again),
    );
  }
}
