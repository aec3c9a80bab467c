import { createHash } from "node:crypto";
import { UserError, VERSION } from "@toolbus/runtime";
import type { WorkerIdentity } from "../client/catalogue.ts";
import type { Connection } from "../connection.ts";
import type { Counters } from "../metrics.ts";
import { ANNOUNCE_SUBJECT, META, PROTOCOL_VERSION, QUEUE_GROUP } from "../protocol.ts";
import type { Endpoint } from "./endpoint.ts";

/** Room in an announcement for all but the tools. */
const IDENTITY_BYTES = 1024;

export interface Route {
  subject: string;
  endpoint: Endpoint;
  counters: Counters;
  /** The size of its recent results, for which a new call is given room. */
  resultBytes: number;
}

export interface Discovery {
  /**
   * Returns the function that tells every catalogue that this replica serves exactly these routes. Throws a `UserError`,
   * having changed nothing, when they would not fit in a message.
   */
  prepare(routes: Route[]): () => void;
  close(): void;
}

/**
 * Makes a worker a NATS micro service. The client's own services API is not used because it does not await
 * handlers: its stats miss every error and its drain loses replies.
 */
export function createDiscovery(
  connection: Connection,
  { name, succeeds }: WorkerIdentity,
  id: string,
  lane: string,
): Discovery {
  const started = new Date().toISOString();
  let routes: Route[] = [];
  let revision = "";

  const identity = (type: string): object => ({
    type: `io.nats.micro.v1.${type}_response`,
    name,
    id,
    version: VERSION,
    metadata: {
      [META.protocol]: PROTOCOL_VERSION,
      [META.lane]: lane,
      [META.revision]: revision,
      [META.direct]: "1",
      [META.succeeds]: succeeds?.join(",") || undefined,
    },
  });
  const describe = (details: (route: Route) => object, served = routes): object[] =>
    served.map((route) => ({
      name: route.endpoint.definition.name.replace(".", "-"),
      subject: route.subject,
      queue_group: QUEUE_GROUP,
      ...details(route),
    }));
  const endpoints = (served = routes): object[] =>
    describe(
      ({ endpoint: { definition, features, timeoutMs, hosted } }) => ({
        metadata: {
          [features ? META.features : META.tool]: JSON.stringify(features ?? definition),
          [META.timeoutMs]: String(timeoutMs),
          ...(hosted && { [META.hosted]: "1" }),
        },
      }),
      served,
    );

  const answers = {
    PING: () => identity("ping"),
    INFO: () => ({ ...identity("info"), description: "Toolbus worker", endpoints: endpoints() }),
    STATS: () => ({
      ...identity("stats"),
      started,
      endpoints: describe(({ counters: { calls, errors, totalMs, inFlight } }) => ({
        num_requests: calls,
        num_errors: [...errors.values()].reduce((sum, count) => sum + count, 0),
        data: { in_flight: inFlight },
        last_error: "",
        processing_time: Math.round(totalMs * 1e6),
        average_processing_time: Math.round((totalMs * 1e6) / (calls || 1)),
      })),
    }),
  };
  const subscriptions = Object.entries(answers).flatMap(([verb, answer]) =>
    [`$SRV.${verb}`, `$SRV.${verb}.${name}`, `$SRV.${verb}.${name}.${id}`].map((subject) =>
      connection.subscribe(subject, (message) => message.respond(JSON.stringify(answer()))),
    ),
  );

  const publish = (): void => connection.publish(ANNOUNCE_SUBJECT, JSON.stringify(answers.INFO()));
  connection.onReconnect(() => routes.length > 0 && publish());

  return {
    prepare(served) {
      const described = JSON.stringify(endpoints(served));
      const limit = (connection.nats.info?.max_payload ?? Infinity) - IDENTITY_BYTES;
      if (Buffer.byteLength(described) > limit) {
        throw new UserError(`The definitions of ${name}'s tools take over ${limit} bytes. Split them between workers.`);
      }
      return () => {
        routes = served;
        revision = createHash("sha256").update(described).digest("hex").slice(0, 16);
        publish();
      };
    },
    close() {
      routes = [];
      for (const subscription of subscriptions) subscription.unsubscribe();
      publish();
    },
  };
}
