import { setTimeout as sleep } from "node:timers/promises";
import { headerValue, MODERN_VERSION } from "@toolbus/runtime";
import { isEventStream, readEvents, readText, send, StatusError } from "./http.ts";
import { type Id, LostError, type Message, readMessage, type Receive, type Transport } from "./peer.ts";
import type { Address } from "./server-spec.ts";

const REOPEN_MS = 1000;
const CLOSE_TIMEOUT_MS = 2000;

/** Streamable HTTP, in the 2025 revisions and in 2026-07-28. */
export function httpTransport(address: Address, receive: Receive): Transport {
  const url = new URL(address.url);
  const open = new Map<unknown, AbortController>();
  let session: string | undefined;
  let version: string | undefined;
  let isOver = false;
  let settle: (how: string) => void;
  const ended = new Promise<string>((resolve) => (settle = resolve));

  /** In the next turn, so that the request which found it out fails with its own reason first. */
  function end(how: string): void {
    isOver = true;
    setImmediate(() => {
      settle(how);
      for (const controller of open.values()) controller.abort();
    });
  }

  async function request(init: RequestInit, more: Record<string, string>): Promise<Response> {
    if (isOver) throw new LostError("it is disconnected", false);
    const headers = new Headers(address.headers);
    const own = { "mcp-session-id": session, "mcp-protocol-version": version, ...more };
    for (const [name, value] of Object.entries(own)) if (value !== undefined) headers.set(name, value);
    return send(url, { ...init, headers }).catch((error: unknown) => {
      if (version && error instanceof LostError && !error.mayHaveRun) end(error.message.replace(/^it /, ""));
      throw error;
    });
  }

  const openStream = (signal: AbortSignal, after?: string): Promise<Response> =>
    request({ signal }, { accept: "text/event-stream", ...(after && { "last-event-id": after }) });

  /** A server may close a stream early, and let the client come back for the rest. */
  async function readAnswer(first: Response, id: Id, signal: AbortSignal): Promise<void> {
    const stream: { isAnswered?: boolean; lastId?: string; retryMs: number } = { retryMs: REOPEN_MS };
    for (let response = first; response.ok; response = await openStream(signal, stream.lastId)) {
      await readEvents(
        response,
        (event) => {
          stream.lastId = event.id ?? stream.lastId;
          const message = readMessage(event.data);
          if (!message) return;
          stream.isAnswered ||= message.method === undefined;
          receive(message, id);
        },
        (ms) => (stream.retryMs = ms),
      ).catch((error: unknown) => (error instanceof LostError ? undefined : Promise.reject(error)));
      if (stream.isAnswered) return;
      if (!stream.lastId) break;
      await sleep(stream.retryMs, undefined, { signal });
    }
    throw new LostError("it ended its reply without an answer", true);
  }

  async function post(message: Message, headers: Record<string, string>, signal: AbortSignal): Promise<void> {
    const { id, method, params } = message;
    const name = params?.name ?? params?.uri;
    const response = await request(
      { method: "POST", body: JSON.stringify(message), signal },
      {
        accept: "application/json, text/event-stream",
        "content-type": "application/json",
        ...(headers["mcp-protocol-version"] && { "mcp-method": method }),
        ...(headers["mcp-protocol-version"] && typeof name === "string" && { "mcp-name": headerValue(name) }),
        ...headers,
      },
    );
    if (method === "initialize") session = response.headers.get("mcp-session-id") ?? undefined;
    if (method === undefined || id === undefined || id === null) return response.body?.cancel();
    if (response.ok && isEventStream(response)) {
      // Whatever goes wrong in coming back, the server has had the request.
      return readAnswer(response, id, signal).catch((error: unknown) =>
        Promise.reject(error instanceof LostError ? new LostError(error.message, true) : error),
      );
    }
    const text = await readText(response);
    // MCP says 404 for a session that is gone. Servers that follow the SDK's examples say 400.
    if (session && (response.status === 404 || (response.status === 400 && /session/i.test(text)))) {
      end("forgot the session");
      throw new LostError("it forgot the session", false);
    }
    const answer = readMessage(text);
    const isRefusal = answer?.error && (answer.id === id || response.status === 400);
    if (answer && (response.ok || isRefusal)) return receive(answer, id);
    throw response.ok ? new Error("it answered with something other than MCP") : new StatusError(response.status);
  }

  /** The stream for what belongs to no request, which a server need not have. */
  async function listen(signal: AbortSignal): Promise<void> {
    let lastId: string | undefined;
    for (; !isOver; await sleep(REOPEN_MS, undefined, { signal })) {
      const response = await openStream(signal, lastId).catch(() => undefined);
      if (!response) continue;
      if (!response.ok || !isEventStream(response)) {
        await response.body?.cancel();
        if (response.status < 500) return;
        continue;
      }
      await readEvents(response, (event) => {
        lastId = event.id ?? lastId;
        const message = readMessage(event.data);
        if (message) receive(message);
      }).catch(() => undefined);
    }
  }

  function abortable(key: unknown, work: (signal: AbortSignal) => Promise<void>): Promise<void> {
    const controller = new AbortController();
    open.set(key, controller);
    return work(controller.signal).finally(() => open.delete(key));
  }

  return {
    send(message, headers = {}) {
      const isRequest = message.method !== undefined && message.id !== undefined;
      // There, hanging up is the cancellation, and nothing else is ever told.
      if (version === MODERN_VERSION && !isRequest) return undefined;
      return abortable(isRequest ? message.id : message, async (signal) => {
        await post(message, headers, signal);
        if (message.method === "notifications/initialized") abortable(listen, listen).catch(() => undefined);
      });
    },
    relates: true,
    hangUp: (id) => open.get(id)?.abort(),
    isSessionless: () => session === undefined,
    agreed: (agreed) => void (version = agreed),
    ended,
    async close() {
      const signal = AbortSignal.timeout(CLOSE_TIMEOUT_MS);
      if (session)
        await request({ method: "DELETE", signal }, {})
          .then(readText)
          .catch(() => undefined);
      end("was disconnected");
      await ended;
    },
  };
}
