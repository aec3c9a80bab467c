import { once } from "node:events";
import { createServer, type IncomingMessage, type RequestListener, type ServerResponse } from "node:http";
import type { Registry } from "prom-client";
import { DRAIN_TIMEOUT_MS, trackConnections } from "./connections.ts";
import { codeOf, messageOf, UserError } from "./errors.ts";

/** @limit At shutdown, how long after its last request a kept-alive connection may bring one more. Not on loopback. */
const LINGER_MS = 3000;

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
  /** Stops intake, lets running requests finish, and cuts what is left after the drain timeout, or `timeoutMs`. */
  close(timeoutMs?: number): Promise<void>;
}

/** The address at which this machine reaches a service that listens on `host`. */
export function localUrl(host: string, port: number): string {
  const name = { "0.0.0.0": "127.0.0.1", "::": "::1" }[host] ?? host;
  return `http://${name.includes(":") ? `[${name}]` : name}:${port}`;
}

/** Takes a name or an address, IPv6 with or without its brackets. */
export const isLoopback = (host: string): boolean => /^(?:localhost|127(?:\.\d{1,3}){3}|::1|\[::1\])$/i.test(host);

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

  const server = createServer({ keepAliveTimeout: 65_000 }, (request, response) => {
    const path = pathOf(request);
    if (path === "/healthz") sendJson(response, 200, { status: "ok" });
    else if (path === "/readyz") answerReadiness(response).catch(() => response.destroy());
    else if (path === "/metrics") answerMetrics(response).catch(() => response.destroy());
    else handler(request, response);
  });
  const connections = trackConnections(server);
  await once(server.listen({ host, port: options.port, backlog: 4096 }), "listening").catch((error: unknown) => {
    throw new UserError(explainListenError(error, options), { cause: error });
  });
  const address = server.address();

  return {
    url: localUrl(host, typeof address === "object" && address ? address.port : options.port),
    // On loopback no other replica shares the address, and a command would only end later.
    close: (timeoutMs = DRAIN_TIMEOUT_MS) => connections.drain(isLoopback(host) ? 0 : LINGER_MS, timeoutMs),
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
