import { ProtocolError, ProtocolErrorCode } from "@modelcontextprotocol/server";
import type { Bucket, Bus } from "@toolbus/bus";
import { DAY_MS } from "@toolbus/runtime";
import { z } from "zod";
import { busSession, type Client } from "./request.ts";

const TOPIC = "mcp-subscriptions";
/** @limit Resources that one client subscribes to. `subscriptions/listen` acknowledges only those that it takes. */
export const MAX_SUBSCRIPTIONS = 200;
const RETRY_MS = 1000;
/**
 * @stored mcp-subscriptions 1 The resources that each MCP session subscribes to. Kept for 7 days after their last
 * change.
 */
const STORE = { name: "mcp-subscriptions", version: 1, ttlMs: 7 * DAY_MS, maxBytes: 32 * 2 ** 20 };

const urisSchema = z.array(z.string());
const changeSchema = z.object({ session: z.string(), uris: urisSchema, revision: z.number() });

type Change = z.infer<typeof changeSchema>;

/** In the 2025 revisions a client subscribes at any bridge, and its stream may be at another, or come later. */
export interface Subscriptions {
  change(client: Client, uri: string, isWanted: boolean): Promise<void>;
  /** Gives a session's URIs now and after each change, until the returned function is called. */
  follow(session: string, listener: (uris: string[]) => unknown): () => void;
  close(): void;
}

/** Throws a `ProtocolError` for too many. */
export function changed(uris: readonly string[], uri: string, isWanted: boolean): string[] {
  const next = [...uris.filter((other) => other !== uri), ...(isWanted ? [uri] : [])];
  if (next.length <= MAX_SUBSCRIPTIONS) return next;
  throw new ProtocolError(ProtocolErrorCode.InvalidParams, `A client may subscribe to ${MAX_SUBSCRIPTIONS} resources.`);
}

export function openSubscriptions(bus: Bus): Subscriptions {
  let bucket: Bucket<string[]> | undefined;
  const open = async (): Promise<Bucket<string[]>> => (bucket ??= await bus.bucket({ ...STORE, schema: urisSchema }));
  const followers = new Set<(change: Change) => void>();

  async function read(session: string): Promise<Change | undefined> {
    // Most stacks never have a subscription, and need no bucket.
    const entry = bucket || (await bus.hasBucket(STORE.name)) ? await (await open()).get(session) : undefined;
    return entry && { session, uris: entry.value, revision: entry.revision };
  }

  return {
    async change(client, uri, isWanted) {
      const { session, caller } = client;
      if (session === undefined) {
        throw new ProtocolError(
          ProtocolErrorCode.InvalidRequest,
          "Subscriptions need the Mcp-Session-Id from initialize.",
        );
      }
      await (await open()).update(session, (uris = []) => changed(uris, uri, isWanted));
      bus.broadcast(TOPIC, JSON.stringify(await read(session)));
      // Every replica has heard before the client's next request, which may be the one that changes the resource.
      const follower = await bus.follow({ caller, session: busSession(client) }, () => undefined);
      await follower.watch(isWanted ? [uri] : []).finally(() => follower.close());
    },
    follow(session, listener) {
      let latest = 0;
      function hear(change: Change | undefined): void {
        if (change?.session !== session || change.revision <= latest || !followers.has(hear)) return;
        latest = change.revision;
        listener(change.uris);
      }
      const load = (): void =>
        void read(session).then(hear, () => followers.has(hear) && setTimeout(load, RETRY_MS).unref());
      followers.add(hear);
      load();
      return () => void followers.delete(hear);
    },
    close: bus.listen(TOPIC, (text) => {
      const change = changeSchema.parse(JSON.parse(text));
      for (const hear of followers) hear(change);
    }),
  };
}
