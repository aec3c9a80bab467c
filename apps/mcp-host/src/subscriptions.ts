import { type Logger, messageOf } from "@toolbus/runtime";
import { METHOD_NOT_FOUND, RpcError, type Sent } from "./peer.ts";
import type { Server } from "./revisions.ts";

/** A server ends the stream when it shuts down, and at once when it has nothing to tell. */
const REOPEN_MS = { least: 500, most: 30_000 };

/** What one connection has asked its server to tell it of. */
export interface Subscriptions {
  add(uri: string): void;
  /** For one that a caller's own request has made. */
  note(uri: string): void;
  delete(uri: string): void;
}

/** `onGap` is told when changes to the lists may have been missed. */
export function subscribeAt(server: Server, log: Logger, onGap: () => void): Subscriptions {
  const uris = new Set<string>();
  const warn = (error: unknown): void => log.warn(`The server refused a subscription: ${messageOf(error)}`);
  let listening: Sent | undefined;
  let waitMs = REOPEN_MS.least;

  /** In revision 2026-07-28 one standing request names everything, the lists included. */
  function listen(): void {
    const lists = { toolsListChanged: true, promptsListChanged: true, resourcesListChanged: true };
    const sent = server.request("subscriptions/listen", {
      notifications: { ...lists, resourceSubscriptions: [...uris] },
    });
    const before = listening;
    listening = sent;
    before?.cancel(new Error("It is replaced."));
    const began = Date.now();
    function reopen(error?: unknown): void {
      if (listening !== sent || (error instanceof RpcError && error.error.code === METHOD_NOT_FOUND)) return;
      waitMs = Date.now() - began > REOPEN_MS.most ? REOPEN_MS.least : Math.min(2 * waitMs, REOPEN_MS.most);
      setTimeout(() => {
        if (listening !== sent || !server.peer.isOpen()) return;
        listen();
        onGap();
      }, waitMs).unref();
    }
    sent.result.then(() => reopen(), reopen);
  }

  function tell(method: string, uri: string): void {
    if (!server.capabilities.resources?.subscribe) {
      log.warn("A client listens for updates that the server does not offer in this revision. See --revision.");
    } else if (server.modern) listen();
    else server.request(method, { uri }).result.catch((error: unknown) => server.peer.isOpen() && warn(error));
  }

  if (server.modern) listen();
  return {
    add(uri) {
      if (uris.size < uris.add(uri).size) tell("resources/subscribe", uri);
    },
    note: (uri) => void uris.add(uri),
    delete(uri) {
      if (uris.delete(uri) && server.capabilities.resources?.subscribe) tell("resources/unsubscribe", uri);
    },
  };
}
