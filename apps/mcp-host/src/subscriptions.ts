import { type Logger, messageOf } from "@toolbus/runtime";
import { LostError, type Sent } from "./peer.ts";
import type { Server } from "./revisions.ts";

const REOPEN_MS = 1000;

/** What one connection has asked its server to tell it of. */
export interface Subscriptions {
  add(uri: string): void;
  /** For one that a caller's own request has made. */
  note(uri: string): void;
  delete(uri: string): void;
}

export function subscribeAt(server: Server, log: Logger): Subscriptions {
  const uris = new Set<string>();
  const warn = (error: unknown): void => log.warn(`The server refused a subscription: ${messageOf(error)}`);
  let listening: Sent | undefined;

  /** In revision 2026-07-28 one standing request names everything, the lists included. */
  function listen(): void {
    const lists = { toolsListChanged: true, promptsListChanged: true, resourcesListChanged: true };
    const sent = server.request("subscriptions/listen", {
      notifications: { ...lists, resourceSubscriptions: [...uris] },
    });
    const before = listening;
    listening = sent;
    before?.cancel(new Error("It is replaced."));
    sent.result.catch((error: unknown) => {
      // A stream that the server ends, or refuses, has nothing to tell. One that is cut is opened again.
      if (error instanceof LostError)
        setTimeout(() => listening === sent && server.peer.isOpen() && listen(), REOPEN_MS).unref();
    });
  }

  function tell(method: string, uri: string): void {
    if (!server.capabilities.resources?.subscribe) return;
    if (server.modern) listen();
    else server.request(method, { uri }).result.catch((error: unknown) => server.peer.isOpen() && warn(error));
  }

  if (server.modern) listen();
  return {
    add(uri) {
      if (uris.size < uris.add(uri).size) tell("resources/subscribe", uri);
    },
    note: (uri) => void uris.add(uri),
    delete(uri) {
      if (uris.delete(uri)) tell("resources/unsubscribe", uri);
    },
  };
}
