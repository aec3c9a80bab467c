import type { Server, ServerResponse } from "node:http";
import { Server as TcpServer, type Socket } from "node:net";

/**
 * Compose's `stop_grace_period` is longer.
 * @limit How long running requests and calls get to finish after SIGTERM. Then they are cut.
 */
export const DRAIN_TIMEOUT_MS = 25_000;

/** @limit How long a client may stall in sending a large request, or in reading its answer. Then it is cut off. */
export const STALL_TIMEOUT_MS = 20_000;
const STALL_CHECK_MS = 2000;
const SWEEP_MS = 20;

export interface Connections {
  /**
   * Takes no new connection, and ends each one after its next response, or once it has been idle for `lingerMs`. To close
   * it sooner would lose a request that is on its way, which another replica could have served. What is left after
   * `timeoutMs` is cut.
   */
  drain(lingerMs: number, timeoutMs: number): Promise<void>;
}

/** Tells the client not to use this connection again, although Hono and the MCP SDK ask to keep that of a stream. */
function makeLast(response: ServerResponse): void {
  const setHeader = response.setHeader.bind(response);
  setHeader("connection", "close");
  response.setHeader = (name, value) => (name.toLowerCase() === "connection" ? response : setHeader(name, value));
}

/** Cuts off the clients of `server` that stop reading, and lets the others leave in order. */
export function trackConnections(server: Server): Connections {
  const open = new Map<Socket, { requests: number; usedAt: number }>();
  server.on("connection", (socket) => {
    open.set(socket, { requests: 0, usedAt: performance.now() });
    socket.on("close", () => open.delete(socket));
  });
  server.prependListener("request", ({ socket }, response) => {
    const use = open.get(socket);
    if (!use) return;
    use.requests++;
    response.on("finish", () => {
      use.requests--;
      use.usedAt = performance.now();
    });
  });
  // Node's own timeout notices a slow reader's progress, but costs too much to set on every socket.
  const stallCheck = setInterval(() => {
    for (const socket of open.keys())
      if (socket.writableLength > 0 && !socket.timeout) socket.setTimeout(STALL_TIMEOUT_MS);
  }, STALL_CHECK_MS).unref();

  return {
    async drain(lingerMs, timeoutMs) {
      server.prependListener("request", (_request, response) => makeLast(response));
      const closeIdle = (): void => {
        for (const [socket, { requests, usedAt }] of open)
          if (requests === 0 && performance.now() - usedAt >= lingerMs) socket.destroy();
      };
      // A timer runs before the sockets are read, and would miss a request that has arrived.
      const sweep = setInterval(() => setImmediate(closeIdle), SWEEP_MS);
      const cut = setTimeout(() => server.closeAllConnections(), timeoutMs);
      // An HTTP server's own `close` would end every idle connection at once.
      await new Promise((resolve) => TcpServer.prototype.close.call(server, resolve));
      server.close();
      for (const timer of [sweep, cut, stallCheck]) clearTimeout(timer);
    },
  };
}
