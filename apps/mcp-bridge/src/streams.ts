import type { IncomingMessage, ServerResponse } from "node:http";
import {
  createMcpHandler,
  type McpHttpHandler,
  Server,
  SUPPORTED_PROTOCOL_VERSIONS,
} from "@modelcontextprotocol/server";
import { type Follower, logSchema, MAX_URI_LENGTH, mayRead, type NoticeListener } from "@toolbus/bus";
import { z } from "zod";
import type { HttpBridge } from "./bridge.ts";
import { isOver, keepAlive, letRest, sendNotice, stream } from "./event-stream.ts";
import type { Middleware } from "./middleware.ts";
import { busSession, type Client } from "./request.ts";
import { CAPABILITIES, SERVER_INFO } from "./server.ts";
import { MAX_SUBSCRIPTIONS } from "./subscriptions.ts";
import { wellFormed } from "./well-formed.ts";

/**
 * @limit Standing streams of each kind at one bridge. A client beyond it can still list and call. Streams end at
 * shutdown and are not replayed, so list again after reconnecting.
 */
const MAX_STREAMS = 4096;

const listenSchema = z.object({
  method: z.literal("subscriptions/listen"),
  params: z.looseObject({
    notifications: z.looseObject({ resourceSubscriptions: z.array(z.string()) }),
    _meta: z.looseObject({}).optional(),
  }),
});

interface Listen {
  incoming: IncomingMessage;
  response: ServerResponse;
  request: Request;
  body: object;
}

/** The standing HTTP streams on which clients hear of changes. Any bridge can hold any client's. */
export interface Streams {
  /** Holds a GET of the 2025 revisions open. Returns false, having sent nothing, for one that it does not take. */
  hold(client: Client, request: IncomingMessage, response: ServerResponse): boolean;
  /** Answers `subscriptions/listen`, of revision 2026-07-28. */
  listen(client: Client, listen: Listen): Promise<Response>;
  /** Ends every stream, since none would end by itself. */
  close(): Promise<void>;
}

export function isListenRequest(body: unknown): body is object {
  return typeof body === "object" && body !== null && "method" in body && body.method === "subscriptions/listen";
}

/** Keeps a `subscriptions/listen` to the resources that will be watched, which its acknowledgement then names. */
export function narrowListen<T extends object>(
  { caller }: Client,
  message: T,
): { message: T; uris: string[]; meta?: Record<string, unknown> } {
  const { params } = listenSchema.safeParse(message).data ?? {};
  if (!params) return { message, uris: [] };
  const uris = params.notifications.resourceSubscriptions
    .filter((uri) => uri.length <= MAX_URI_LENGTH && mayRead(caller, uri))
    .slice(0, MAX_SUBSCRIPTIONS);
  const notifications = { ...params.notifications, resourceSubscriptions: uris };
  return { message: { ...message, params: { ...params, notifications } }, uris, meta: params._meta };
}

export function openStreams({ bus, logLevels, subscriptions }: HttpBridge, middleware: Middleware): Streams {
  const held = new Set<ServerResponse>();
  // Apart from the handler of calls, because closing a handler also cuts the calls that it is running.
  const listening = new Set<McpHttpHandler>();
  let closed = false;

  async function follow(
    { caller }: Client,
    session: string | undefined,
    { incoming, response }: Pick<Listen, "incoming" | "response">,
    listener: NoticeListener,
  ): Promise<Follower> {
    middleware.cutAtExpiry(incoming, response);
    const follower = await bus.follow({ caller, session }, (notice) =>
      middleware.recheck(incoming, response, () => listener(wellFormed(notice))),
    );
    if (isOver(response)) follower.close();
    response.on("close", () => follower.close());
    return follower;
  }

  return {
    hold(client, incoming, response) {
      if (closed || held.size >= MAX_STREAMS || isOver(response) || !asksForStream(incoming)) return false;
      const following = follow(client, busSession(client), { incoming, response }, (notice) => {
        const level = logSchema.safeParse(notice.params).data?.level;
        if (!level || logLevels.wants(client.session, level)) sendNotice(response, notice);
      });
      const { session } = client;
      const unfollow = session && subscriptions.follow(session, async (uris) => (await following).watch(uris));
      keepAlive(response);
      held.add(response);
      response.on("close", () => {
        letRest(response);
        held.delete(response);
        if (unfollow) unfollow();
      });
      stream(response, ": open\n\n");
      return true;
    },
    async listen(client, listen) {
      if (closed) return new Response(null, { status: 503 });
      const maxSubscriptions = listening.size < MAX_STREAMS ? 1 : 0;
      const handler = createMcpHandler(() => new Server(SERVER_INFO, { capabilities: CAPABILITIES }), {
        maxSubscriptions,
      });
      if (!isOver(listen.response)) listening.add(handler);
      listen.response.on("close", () => listening.delete(handler));
      const { notify } = handler;
      const { message, uris, meta } = narrowListen(client, listen.body);
      const follower = await follow(client, busSession(client, meta), listen, ({ method, params }) => {
        if (method === "notifications/tools/list_changed") notify.toolsChanged();
        else if (method === "notifications/prompts/list_changed") notify.promptsChanged();
        else if (method === "notifications/resources/list_changed") notify.resourcesChanged();
        else if (method === "notifications/resources/updated") notify.resourceUpdated(String(params?.uri));
      });
      await follower.watch(uris);
      return closed ? new Response(null, { status: 503 }) : handler.fetch(listen.request, { parsedBody: message });
    },
    async close() {
      closed = true;
      for (const response of held) response.end();
      await Promise.all([...listening].map((handler) => handler.close()));
    },
  };
}

function asksForStream({ method, headers }: IncomingMessage): boolean {
  const version = headers["mcp-protocol-version"];
  return (
    method === "GET" &&
    (headers.accept ?? "").includes("text/event-stream") &&
    (version === undefined || SUPPORTED_PROTOCOL_VERSIONS.includes(String(version)))
  );
}
