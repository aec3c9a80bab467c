import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";

export interface FakeRequest {
  method: string;
  url: URL;
  headers: IncomingHttpHeaders;
  body: string;
}

export interface FakeReply {
  status?: number;
  headers?: Record<string, string>;
  /** A string is sent as it is, anything else as JSON. */
  body?: unknown;
}

/** Returns the reply, or nothing after answering through `response` by itself. */
export type FakeHandler = (
  request: FakeRequest,
  response: ServerResponse,
) => FakeReply | undefined | Promise<FakeReply | undefined>;

export interface FakeServer {
  /** The origin, such as `http://127.0.0.1:40123`. */
  url: string;
  /** Every request so far, in order. */
  requests: FakeRequest[];
  close(): Promise<void>;
}

/** An HTTP server on a free loopback port, standing in for an outside service. With `unref`, it lets the process end. */
export async function startFakeServer(
  handler: FakeHandler,
  { unref = false }: { unref?: boolean } = {},
): Promise<FakeServer> {
  const requests: FakeRequest[] = [];
  const server = createServer((incoming, response) => {
    const answer = async (): Promise<void> => {
      const { method = "GET", url: path = "/", headers } = incoming;
      const request = { method, url: new URL(path, url), headers, body: await text(incoming) };
      requests.push(request);
      const reply = await handler(request, response);
      if (!reply) return;
      response.writeHead(reply.status ?? 200, { "content-type": "application/json", ...reply.headers });
      response.end(typeof reply.body === "string" ? reply.body : JSON.stringify(reply.body));
    };
    answer().catch((error: unknown) =>
      response.headersSent ? response.destroy() : response.writeHead(500).end(String(error)),
    );
  });
  if (unref) server.unref().on("connection", (socket) => socket.unref());
  await once(server.listen(0, "127.0.0.1"), "listening");
  // A TCP server's address is never a pipe's name.
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return {
    url,
    requests,
    async close() {
      server.closeAllConnections();
      await new Promise((resolve) => server.close(resolve));
    },
  };
}
