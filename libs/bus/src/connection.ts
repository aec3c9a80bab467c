import { readFile } from "node:fs/promises";
import { unescape } from "node:querystring";
import { checkServerIdentity, type PeerCertificate } from "node:tls";
import { codeOf, messageOf, type Settings, type Telemetry, UserError, within } from "@toolbus/runtime";
import {
  connect,
  type ConnectionOptions,
  credsAuthenticator,
  Events,
  type Msg,
  type NatsConnection,
  type PublishOptions,
  type Subscription,
} from "nats";

const CONNECT_TIMEOUT_MS = 5000;
const FLUSH_TIMEOUT_MS = 2000;
/**
 * @limit How long workers have to return after a restart of NATS, before they count as dead. After the loss of a
 * cluster's node they have 5 seconds more.
 */
const SETTLING_MS = 2000;
/** A dead node's workers may try its address again, which costs a whole timeout when its host has gone too. */
const FAILOVER_MS = CONNECT_TIMEOUT_MS + SETTLING_MS;
/** Room in a message for its headers, of which trace baggage is the largest. */
const HEADER_BYTES = 32 * 1024;

/** One NATS connection, made safe to use from callbacks. */
export interface Connection {
  readonly nats: NatsConnection;
  readonly telemetry: Telemetry;
  readonly address: string;
  readonly connected: boolean;
  /** Whether NATS has only just come back or lost a node, so that an absent worker may not have reconnected yet. */
  readonly settling: boolean;
  /** Rejects if the client gives up on the connection, or its state can no longer be followed. */
  readonly lost: Promise<never>;
  /** Whether a text, with `more` beside it, can be the body of one message. */
  fits(text: string, more?: string): boolean;
  /** Sends what `publishSoon` holds first, so that order is kept. Does nothing once the connection is closed. */
  publish(subject: string, body: string, options?: PublishOptions): void;
  /** Publishes at the end of this turn of the event loop, so that the calls of many sockets leave in one write. */
  publishSoon(subject: string, body: string, options?: PublishOptions): void;
  /** A throw in `onMessage` is logged. Unguarded, it would stop the connection from ever reading again. */
  subscribe(subject: string, onMessage: (message: Msg) => void, queue?: string): Subscription;
  /** Waits until the server has seen everything sent so far, or until it is plain that it will not. */
  flush(): Promise<void>;
  onReconnect(listener: () => void): void;
  close(): Promise<void>;
}

export function isNoResponders(message: Msg): boolean {
  return message.headers?.code === 503 && message.data.length === 0;
}

export async function openConnection(servers: string[], settings: Settings, telemetry: Telemetry): Promise<Connection> {
  const urls = servers.map((server) => new URL(server.includes("://") ? server : `nats://${server}`));
  const address = urls.map((url) => `${url.protocol}//${url.host}`).join(",");
  const nats = await connect({
    servers: urls.map((url) => url.host),
    name: `${telemetry.service}-${telemetry.instanceId}`,
    ...(await credentials(urls, settings)),
    ...(urls.some((url) => url.protocol === "tls:") && { tls: tlsOptions(urls) }),
    timeout: CONNECT_TIMEOUT_MS,
    maxReconnectAttempts: -1,
    reconnectTimeWait: 100,
    reconnectJitter: 50,
    reconnectJitterTLS: 100,
    ignoreAuthErrorAbort: true,
    pingInterval: 10_000,
    noAsyncTraces: true,
  }).catch((error: unknown) => {
    throw new UserError(explainConnectError(error, address), { cause: error });
  });

  const { log } = telemetry;
  const reconnectListeners: (() => void)[] = [];
  let connected = true;
  let nodes = nats.info?.connect_urls ?? [];
  let settledAt = -Infinity;

  async function followStatus(): Promise<void> {
    for await (const { type, data } of nats.status()) {
      if (type === Events.Disconnect) {
        connected = false;
        log.warn(`Lost NATS at ${address}; reconnecting.`);
      } else if (type === Events.Reconnect) {
        connected = true;
        settledAt = Math.max(settledAt, performance.now() + SETTLING_MS);
        log.info(`Reconnected to NATS at ${address}.`);
        for (const listener of reconnectListeners) listener();
      } else if (type === Events.Update) {
        const current = nats.info?.connect_urls ?? [];
        if (nodes.some((node) => !current.includes(node))) settledAt = performance.now() + FAILOVER_MS;
        nodes = current;
      } else if (type === Events.Error) {
        log.error({ reason: data }, "NATS reported an error.");
      }
    }
  }
  const lost = new Promise<never>((_resolve, reject) => {
    const fail = (error: unknown): void =>
      reject(new UserError(`The connection to NATS at ${address} has ended (${messageOf(error)}).`, { cause: error }));
    followStatus().catch(fail);
    void nats.closed().then((error) => error && fail(error));
  });
  // Whoever owns the process decides what follows.
  lost.catch(() => undefined);

  const send: Connection["publish"] = (subject, body, options) => {
    // A pooled buffer is much cheaper than the client's own TextEncoder.
    if (!nats.isClosed()) nats.publish(subject, Buffer.from(body), options);
  };

  const outbox: Parameters<Connection["publish"]>[] = [];
  function emptyOutbox(): void {
    for (const message of outbox.splice(0)) {
      try {
        send(...message);
      } catch (error) {
        log.error({ err: error, subject: message[0] }, "A message could not be sent.");
      }
    }
  }

  async function flush(): Promise<void> {
    emptyOutbox();
    if (!connected || nats.isClosed()) return;
    await within(FLUSH_TIMEOUT_MS, nats.flush(), undefined).catch(() => undefined);
  }

  return {
    nats,
    telemetry,
    address,
    lost,
    get connected() {
      return connected && !nats.isClosed();
    },
    get settling() {
      return performance.now() < settledAt;
    },
    fits(text, more = "") {
      const limit = nats.info?.max_payload ?? Infinity;
      const room = Math.max(limit / 2, limit - HEADER_BYTES);
      return (text.length + more.length) * 3 <= room || Buffer.byteLength(text) + Buffer.byteLength(more) <= room;
    },
    publish(...message) {
      emptyOutbox();
      send(...message);
    },
    publishSoon(...message) {
      if (outbox.push(message) === 1) setImmediate(emptyOutbox);
    },
    subscribe: (subject, onMessage, queue) =>
      nats.subscribe(subject, {
        queue,
        callback(error, message) {
          try {
            if (error) throw error;
            onMessage(message);
          } catch (fault) {
            log.error({ err: fault, subject }, "A message could not be handled.");
          }
        },
      }),
    flush,
    onReconnect: (listener) => void reconnectListeners.push(listener),
    async close() {
      await flush();
      await nats.close();
    },
  };
}

/** The client ignores credentials in an address, so they are taken out here. A user alone is a token. */
async function credentials(urls: URL[], { NATS_CREDS }: Settings): Promise<ConnectionOptions> {
  if (NATS_CREDS) {
    const creds = await readFile(NATS_CREDS).catch((error: unknown) => {
      throw new UserError(`NATS_CREDS must name a readable .creds file: ${messageOf(error)}`);
    });
    return { authenticator: credsAuthenticator(creds) };
  }
  const url = urls.find(({ username }) => username);
  if (!url) return {};
  const [user, pass] = [unescape(url.username), unescape(url.password)];
  return pass ? { user, pass } : { token: user };
}

/** The client would check an IP address's certificate against "localhost". It passes these options on to Node. */
function tlsOptions(urls: URL[]): object {
  const hosts = urls.map(({ hostname }) => hostname.replace(/^\[|\]$/g, ""));
  return {
    checkServerIdentity(_name: string, certificate: PeerCertificate): Error | undefined {
      const errors = hosts.map((host) => checkServerIdentity(host, certificate));
      return errors.every(Boolean) ? errors[0] : undefined;
    },
  };
}

function explainConnectError(error: unknown, address: string): string {
  const code = codeOf(error) ?? messageOf(error);
  if (code === "SERVER_OPT_NA") return `NATS at ${address} does not offer TLS. Give it a certificate, or use nats://.`;
  if (/CERT|SIGNATURE/.test(code)) {
    const fix = "It must be current and name that host. For a private CA, set NODE_EXTRA_CA_CERTS.";
    return `The certificate of NATS at ${address} is not trusted (${code}). ${fix}`;
  }
  return /AUTH|CREDS/.test(code)
    ? `NATS at ${address} refused the credentials. Check the user and password in NATS_URL, or NATS_CREDS.`
    : `Cannot reach NATS at ${address} (${code}). Start it, or unset NATS_URL to use a private server.`;
}
