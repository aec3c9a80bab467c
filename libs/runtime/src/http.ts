import { once } from "node:events";
import { createServer, type IncomingMessage, type RequestListener, type ServerResponse } from "node:http";
import type { Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import type { Registry } from "prom-client";
import { codeOf, messageOf, UserError } from "./errors.ts";

/**
 * Compose's `stop_grace_period` is longer.
 * @limit How long running requests and calls get to finish after SIGTERM. Then they are cut.
 */
export const DRAIN_TIMEOUT_MS = 25_000;

/** @limit How long a client may stall in sending a large request, or in reading its answer. Then it is cut off. */
export const STALL_TIMEOUT_MS = 20_000;
const STALL_CHECK_MS = 2000;

/** At shutdown, a kept-alive connection that has been quiet for this long is taken to have no request on its way. */
const LINGER_MS = 1000;

export interface HttpOptions {
  host: string;
  /** 0 takes a free port. */
  port: number;
  /** The variable that sets the port, for the message when it is taken. */
  portSetting: string;
  /** Why the service cannot do its work now, or nothing when it can. Answers `/readyz`. */
  unready(): string | undefined | Promise<string | undefined>;
  /** Answers `/metrics`. */
  metrics: Registry;
  /** Every other route. */
  handler?: RequestListener;
}

export interface HttpService {
  url: string;
  /** Stops intake, lets running requests finish, and cuts what is left after the drain timeout. */
  close(): Promise<void>;
}

/** The address at which this machine reaches a service that listens on `host`. */
export function localUrl(host: string, port: number): string {
  const name = { "0.0.0.0": "127.0.0.1", "::": "::1" }[host] ?? host;
  return `http://${name.includes(":") ? `[${name}]` : name}:${port}`;
}

export function sendJson(response: ServerResponse, status: number, body: unknown): void {
  const text = JSON.stringify(body);
  response.writeHead(status, { "content-type": "application/json", "content-length": Buffer.byteLength(text) });
  response.end(text);
}

/** The path of a request, without its query. */
export function pathOf({ url = "/" }: IncomingMessage): string {
  const query = url.indexOf("?");
  return query < 0 ? url : url.slice(0, query);
}

/** Tells the client not to use this connection again, although Hono and the MCP SDK ask to keep that of a stream. */
function makeLast(response: ServerResponse): void {
  const setHeader = response.setHeader.bind(response);
  setHeader("connection", "close");
  response.setHeader = (name, value) => (name.toLowerCase() === "connection" ? response : setHeader(name, value));
}

/** Serves `handler` with `/healthz`, `/readyz` and `/metrics` in front. Throws a `UserError` when it cannot listen. */
export async function serveHttp(options: HttpOptions): Promise<HttpService> {
  const { host, handler = (_request, response) => sendJson(response, 404, { error: "Not found." }) } = options;

  /**
   * @route /healthz 200 while the process runs. Every service has it, and a worker on `TOOLBUS_WORKER_PORT`.
   * @route /readyz Likewise: 200 when the service can work, else 503 with the reason.
   * @route /metrics Likewise: its metrics, for Prometheus.
   */
  async function answerReadiness(response: ServerResponse): Promise<void> {
    const reason = await options.unready();
    sendJson(response, reason ? 503 : 200, reason ? { status: "unavailable", reason } : { status: "ok" });
  }

  async function answerMetrics(response: ServerResponse): Promise<void> {
    const text = await options.metrics.metrics();
    response.writeHead(200, { "content-type": options.metrics.contentType }).end(text);
  }

  let isClosing = false;
  const server = createServer({ keepAliveTimeout: 65_000 }, (request, response) => {
    if (isClosing) makeLast(response);
    const path = pathOf(request);
    if (path === "/healthz") sendJson(response, 200, { status: "ok" });
    else if (path === "/readyz") answerReadiness(response).catch(() => response.destroy());
    else if (path === "/metrics") answerMetrics(response).catch(() => response.destroy());
    else handler(request, response);
  });
  const sockets = new Set<Socket>();
  server.on("connection", (socket) => sockets.add(socket.on("close", () => sockets.delete(socket))));
  await once(server.listen({ host, port: options.port, backlog: 4096 }), "listening").catch((error: unknown) => {
    throw new UserError(explainListenError(error, options), { cause: error });
  });
  const address = server.address();
  // Node's own timeout notices a slow reader's progress, but costs too much to set on every socket.
  const stallCheck = setInterval(() => {
    for (const socket of sockets) if (socket.writableLength > 0 && !socket.timeout) socket.setTimeout(STALL_TIMEOUT_MS);
  }, STALL_CHECK_MS).unref();

  return {
    url: localUrl(host, typeof address === "object" && address ? address.port : options.port),
    async close() {
      isClosing = true;
      // To close a connection between two requests loses the second, which another replica could have served. So busy
      // clients are told in a response. On loopback there is no other replica, and a command would only end later.
      const lingers = typeof address === "object" && !/^(127\.|::1$)/.test(address?.address ?? "");
      if (lingers) {
        server.keepAliveTimeout = LINGER_MS;
        await sleep(LINGER_MS);
      }
      // A kept-alive connection turns idle only after its last response, so one sweep is not enough.
      const sweep = setInterval(() => {
        if (!lingers) server.closeIdleConnections();
        // Clients open spare connections, which Node does not count as idle until they have been used.
        for (const socket of sockets) if (socket.bytesRead === 0) socket.destroy();
      }, 20);
      const cut = setTimeout(() => server.closeAllConnections(), DRAIN_TIMEOUT_MS);
      await new Promise((resolve) => server.close(resolve));
      clearInterval(sweep);
      clearInterval(stallCheck);
      clearTimeout(cut);
    },
  };
}

function explainListenError(error: unknown, { host, port, portSetting }: HttpOptions): string {
  switch (codeOf(error)) {
    case "EADDRINUSE":
      return `Port ${port} is already in use on ${host}. Stop what holds it, or set ${portSetting} to a free port.`;
    case "EACCES":
      return `This user may not listen on port ${port}. Set ${portSetting} to a port above 1023.`;
    default:
      return `Cannot listen on ${host} (${messageOf(error)}). Set TOOLBUS_HOST to an address of this machine.`;
  }
}
