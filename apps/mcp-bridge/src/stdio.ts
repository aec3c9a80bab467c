import { randomUUID } from "node:crypto";
import { PassThrough, type Readable, type Writable } from "node:stream";
import { type JSONRPCMessage, parseJSONRPCMessage, type Server } from "@modelcontextprotocol/server";
import { StdioServerTransport, serveStdio } from "@modelcontextprotocol/server/stdio";
import { openUsage } from "@toolbus/access";
import { logSchema, SESSION_ENDED_TOPIC, type ServiceContext } from "@toolbus/bus";
import { parseJson, readLines } from "@toolbus/runtime";
import { z } from "zod";
import { dropNulls } from "./leniency.ts";
import { ANSWER_TIMEOUT_MS, forOlderClient } from "./questions.ts";
import { busSession, type Client } from "./request.ts";
import { openRequestStates } from "./request-state.ts";
import { type ClientConnection, clientLeft, createServer, MAX_MESSAGE_BYTES } from "./server.ts";
import { narrowListen } from "./streams.ts";
import { changed } from "./subscriptions.ts";
import { wellFormed } from "./well-formed.ts";

export interface StdioBridge {
  /** Resolves when the client has closed either stream, or has sent a line over the limit. */
  ended: Promise<void>;
  close(): Promise<void>;
}

/** Serves one MCP client over a pair of streams. With `searches`, it gets a search tool in place of the list. */
export async function startStdioBridge(
  context: ServiceContext,
  input: Readable,
  output: Writable,
  { searches }: { searches?: boolean } = {},
): Promise<StdioBridge> {
  const { bus, telemetry } = context;
  const usage = openUsage(context);
  const bridge = { ...context, catalogue: await bus.catalogue(), states: openRequestStates(bus), usage };
  const client: Client = { transport: "pipe", session: randomUUID(), searches };
  const session = busSession(client);
  let server: Server | undefined;

  const follower = await bus.follow({ session }, (notice) => {
    const { method, params } = wellFormed(notice);
    const log = method === "notifications/message" ? logSchema.safeParse(params).data : undefined;
    // Revision 2026-07-28 has log messages only within a request.
    if (!log) server?.notification({ method, params }).catch(clientLeft);
    else if (server?.getClientCapabilities()) server.sendLoggingMessage(log).catch(clientLeft);
  });
  let subscribed: string[] = [];
  /** The URIs of each `subscriptions/listen`, by its id. */
  const listens = new Map<unknown, string[]>();
  const watch = (): Promise<void> => follower.watch([...subscribed, ...[...listens.values()].flat()]);

  const connection: ClientConnection = {
    capabilities: (connected) => connected.getClientCapabilities(),
    ask: (question, exchange, _server, signal) =>
      exchange.send(forOlderClient(question), z.looseObject({}), { signal, timeout: ANSWER_TIMEOUT_MS }),
    // The SDK knows the one client's level.
    wantsLog: () => true,
    subscribe(uri, isWanted) {
      subscribed = changed(subscribed, uri, isWanted);
      return watch();
    },
  };

  /** The SDK answers `subscriptions/listen` by itself, and does not tell a server what is listened to. */
  function read(line: string): JSONRPCMessage {
    const value = parseJson(line);
    dropNulls(value);
    const { message, uris } = narrowListen(client, parseJSONRPCMessage(value));
    const isCancellation = "method" in message && message.method === "notifications/cancelled";
    if (uris.length > 0 && "id" in message) listens.set(message.id, uris);
    if (uris.length > 0 || (isCancellation && listens.delete(message.params?.requestId))) void watch();
    return message;
  }

  // The SDK's transport only writes here, since its reader would round long integers.
  const transport = new StdioServerTransport(new PassThrough(), output);
  const serving = serveStdio(() => (server = createServer(bridge, client, connection)), {
    transport,
    onerror: (error) => telemetry.log.warn(`MCP over stdio: ${error.message}`),
  });
  const ended = new Promise<void>((resolve) => {
    const closeServer = transport.onclose;
    transport.onclose = () => {
      closeServer?.();
      input.pause();
      follower.close();
      bus.broadcast(SESSION_ENDED_TOPIC, session ?? "");
      resolve();
    };
  });
  const end = (): void => void transport.close();
  readLines(input, MAX_MESSAGE_BYTES + 1, (line) => {
    if (Buffer.byteLength(line) > MAX_MESSAGE_BYTES) {
      telemetry.log.warn(`MCP over stdio: a message is over the maximum size of ${MAX_MESSAGE_BYTES} bytes.`);
      return end();
    }
    try {
      transport.onmessage?.(read(line));
    } catch (error) {
      telemetry.log.warn(
        `MCP over stdio: a line is no MCP message (${error instanceof SyntaxError ? "not JSON" : "not JSON-RPC"}).`,
      );
    }
  });
  input.on("end", end).on("close", end).on("error", end);
  if (input.readableEnded || input.destroyed) setImmediate(end);
  return { ended, close: () => serving.close().finally(() => usage.close()) };
}
