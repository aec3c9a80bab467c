import type { Connection } from "../connection.ts";
import {
  type Notice,
  NOTICE_SUBJECT,
  noticeSchema,
  readMessage,
  sessionOf,
  WATCH_RENEWAL_MS,
  watchSubject,
} from "../protocol.ts";
import { mayRead } from "../reach.ts";
import type { RoutingTable } from "./catalogue.ts";
import type { CallOptions } from "./dispatch.ts";
import { ownersOf } from "./forward.ts";

export type NoticeListener = (notice: Pick<Notice, "method" | "params">) => void;

export interface Follower {
  /** From now on the client hears of updates to exactly these resources. Resolves once their workers have been told. */
  watch(uris: readonly string[]): Promise<void>;
  close(): void;
}

export type Follow = (client: Pick<CallOptions, "caller" | "session">, listener: NoticeListener) => Follower;

interface Following {
  client: Parameters<Follow>[0];
  listener: NoticeListener;
  uris: readonly string[];
}

/** MCP lets an update name a part of the resource that was subscribed to. */
const covers = (watched: string, uri: string): boolean =>
  uri === watched || uri.startsWith(watched.endsWith("/") ? watched : `${watched}/`);

/**
 * Workers keep no list of subscribers, which would have to survive each bridge and each replica. Whoever holds a
 * client's stream repeats what it watches, and hears every worker's notices.
 */
export function openNotices(connection: Connection, routing: RoutingTable): Follow {
  const all = new Set<Following>();

  function renew({ client, uris }: Following): void {
    for (const uri of uris) {
      const body = JSON.stringify({ uri, session: sessionOf(client) });
      for (const { service } of ownersOf(uri, routing.features())) connection.publishSoon(watchSubject(service), body);
    }
  }

  function concerns({ session, method, params }: Notice, { client, uris }: Following): boolean {
    if (session !== undefined && session !== sessionOf(client)) return false;
    if (method !== "notifications/resources/updated") return session !== undefined;
    const uri = String(params?.uri);
    return uris.some((watched) => covers(watched, uri)) && mayRead(client.caller, uri);
  }

  connection.subscribe(NOTICE_SUBJECT, (message) => {
    const notice = readMessage(message, noticeSchema);
    if (!notice) return;
    for (const one of all) if (concerns(notice, one)) one.listener({ method: notice.method, params: notice.params });
  });
  routing.onChange((list) => {
    for (const { listener } of all) listener({ method: `notifications/${list}/list_changed` });
  });
  const renewAll = (): void => all.forEach(renew);
  routing.onReplicas(renewAll);
  const renewals = setInterval(renewAll, WATCH_RENEWAL_MS).unref();
  void connection.nats.closed().then(() => clearInterval(renewals));

  return (client, listener) => {
    const following: Following = { client, listener, uris: [] };
    all.add(following);
    return {
      watch(uris) {
        following.uris = uris.filter((uri) => mayRead(client.caller, uri));
        renew(following);
        return connection.flush();
      },
      close: () => void all.delete(following),
    };
  };
}
