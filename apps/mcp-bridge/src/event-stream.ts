import type { ServerResponse } from "node:http";

/** As in the SDK. Proxies and HTTP clients give up on a response that stays silent. */
const KEEP_ALIVE_TICKS = 15;
const TICK_MS = 1000;
/** Notices are dropped while a client is this far behind in reading them. A result never is. */
const MAX_BACKLOG_BYTES = 4 * 1024 * 1024;

const STREAM_HEADERS = {
  "content-type": "text/event-stream",
  "cache-control": "no-cache, no-transform",
  "x-accel-buffering": "no",
};

/** Writes to a response, which the first write turns into an event stream. Does nothing once it is over. */
export function stream(response: ServerResponse, text: string): void {
  if (isOver(response)) return;
  if (!response.headersSent) response.writeHead(200, STREAM_HEADERS);
  response.write(text);
}

export function sendNotice(response: ServerResponse, notice: object): void {
  if (response.writableLength < MAX_BACKLOG_BYTES) stream(response, eventOf({ jsonrpc: "2.0", ...notice }));
}

/** With the ticks that each has been through. One timer serves all, since most calls end long before their first. */
const alive = new Map<ServerResponse, number>();
let ticker: NodeJS.Timeout | undefined;

function tick(): void {
  for (const [response, ticks] of alive) {
    alive.set(response, ticks + 1);
    if ((ticks + 1) % KEEP_ALIVE_TICKS === 0) stream(response, ": keepalive\n\n");
  }
}

/** Sends a comment now and then, until `letRest`. */
export function keepAlive(response: ServerResponse): void {
  ticker ??= setInterval(tick, TICK_MS).unref();
  alive.set(response, 0);
}

export function letRest(response: ServerResponse): void {
  alive.delete(response);
}

export function isOver(response: ServerResponse): boolean {
  return response.writableEnded || response.destroyed;
}

export function eventOf(message: object): string {
  return `event: message\ndata: ${JSON.stringify(message)}\n\n`;
}
