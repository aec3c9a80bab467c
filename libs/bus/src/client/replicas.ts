import { setTimeout as sleep } from "node:timers/promises";
import { messageOf, parseJson } from "@toolbus/runtime";
import { createInbox, type Msg } from "nats";
import { type Connection, isNoResponders } from "../connection.ts";
import {
  ANNOUNCE_SUBJECT,
  DEFAULT_TIMEOUT_MS,
  type Definition,
  definitionSchema,
  type FeatureList,
  FEATURES_DEFINITION,
  featuresSchema,
  type Info,
  infoSchema,
  MAIN_LANE,
  MAX_TIMEOUT_MS,
  META,
  PROTOCOL_VERSION,
  replicaSubject,
} from "../protocol.ts";

const PING_INTERVAL_MS = 1000;
const DISCOVERY_MS = 150;

export interface Offer {
  definition: Definition;
  subject: string;
  timeoutMs: number;
  /** Its server is not told who calls, so it cannot keep to a customer. */
  hosted?: boolean;
  /** Set on the one endpoint that is no tool. */
  features?: FeatureList;
}

/** One running copy of a worker. */
export interface Replica {
  id: string;
  service: string;
  lane: string;
  /** Empty while it drains. */
  offers: Offer[];
  /** The subject under which it alone can be reached. A minimal worker has none. */
  direct: string | undefined;
  /** The ids of the replicas that give way to it. */
  succeeds: string[];
}

/** Where NATS itself answers "no responders" once the replica's connection has gone. */
export function probeSubject({ direct, service, id }: Replica): string {
  return direct ? `${direct}.probe` : `$SRV.PING.${service}.${id}`;
}

export interface Replicas {
  /** In the order in which they were first seen. */
  all(): Replica[];
  /** Asks every worker to speak up, and waits briefly for the answers. */
  discover(): Promise<void>;
}

/**
 * Follows the workers on the bus through NATS micro discovery, which workers in any language answer. A replica that
 * is silent may only be computing, so it is dropped only when NATS says that its connection has gone.
 */
export function followReplicas(connection: Connection, onChange: () => void): Replicas {
  const { nats, telemetry } = connection;
  const known = new Map<string, Replica & { revision: string | undefined; heard: boolean }>();
  const inbox = createInbox();
  const ask = (subject: string): void => {
    if (connection.connected) nats.publish(subject, undefined, { reply: inbox });
  };

  function readOffers({ name, endpoints = [] }: Info): Offer[] {
    return endpoints.flatMap(({ subject, metadata }) => {
      try {
        const { [META.tool]: tool = "", [META.features]: listed, [META.hosted]: hosted } = metadata ?? {};
        const features = listed === undefined ? undefined : featuresSchema.parse(parseJson(listed));
        const definition = features ? FEATURES_DEFINITION : definitionSchema.parse(parseJson(tool));
        const asked = Number(metadata?.[META.timeoutMs]);
        const timeoutMs = asked > 0 ? Math.min(asked, MAX_TIMEOUT_MS) : DEFAULT_TIMEOUT_MS;
        return [{ definition, subject, timeoutMs, features, hosted: hosted === "1" }];
      } catch (error) {
        telemetry.log.warn({ subject, reason: messageOf(error) }, `Ignoring a malformed tool of ${name}.`);
        return [];
      }
    });
  }

  function receive(message: Msg): void {
    if (isNoResponders(message)) return;
    const info = infoSchema.safeParse(message.json()).data;
    if (info?.metadata?.[META.protocol] !== PROTOCOL_VERSION) return;
    const { name: service, id, metadata } = info;
    const key = `${service}.${id}`;
    const revision = metadata[META.revision];
    const replica = known.get(key);
    if (replica && replica.revision === revision && info.endpoints?.length !== 0) {
      replica.heard = true;
    } else if (!info.endpoints) {
      ask(`$SRV.INFO.${key}`);
    } else {
      const lane = metadata[META.lane] ?? MAIN_LANE;
      const direct = metadata[META.direct] === "1" ? replicaSubject(service, id) : undefined;
      const offers = readOffers(info);
      const current = {
        id,
        service,
        lane,
        direct,
        succeeds: metadata[META.succeeds]?.split(",") ?? [],
        offers,
        revision: offers.length > 0 ? revision : undefined,
        heard: true,
      };
      // Calls in flight hold on to the object, so it is changed in place.
      known.set(key, Object.assign(replica ?? {}, current));
      onChange();
    }
  }
  connection.subscribe(inbox, receive);
  connection.subscribe(ANNOUNCE_SUBJECT, receive);
  connection.subscribe(`${inbox}.>`, (message) => {
    if (isNoResponders(message) && !connection.settling && known.delete(message.subject.slice(inbox.length + 1)))
      onChange();
  });

  const pings = setInterval(() => {
    if (!connection.connected) return;
    for (const [key, replica] of known) {
      if (!replica.heard) connection.publish(probeSubject(replica), "[]", { reply: `${inbox}.${key}` });
      replica.heard = false;
    }
    ask("$SRV.PING");
  }, PING_INTERVAL_MS).unref();
  void nats.closed().then(() => clearInterval(pings));

  async function askAll(): Promise<void> {
    ask("$SRV.INFO");
    await connection.flush();
    await sleep(DISCOVERY_MS);
    // A busy event loop can run the timer before it reads the answers that have arrived.
    await connection.flush();
  }

  let asking: Promise<void> | undefined;
  return {
    all: () => [...known.values()],
    discover: () => (asking ??= askAll().finally(() => (asking = undefined))),
  };
}
