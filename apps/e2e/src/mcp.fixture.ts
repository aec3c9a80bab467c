import { createRequire } from "node:module";
import * as v2 from "@modelcontextprotocol/client";
import { StdioClientTransport as StdioTransport2 } from "@modelcontextprotocol/client/stdio";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { type Machine, startNats } from "@toolbus/testkit";
import { z } from "zod";
import { newMachine, using } from "./fixtures.ts";

export const NODE: string = process.execPath;
export const LEGACY = "2025-11-25";
export const MODERN = "2026-07-28";

const resolve = createRequire(import.meta.url).resolve;

export const referenceServer = (name: string): string => resolve(`@modelcontextprotocol/server-${name}/dist/index.js`);

export const onNats = async (variables: Record<string, string> = {}): Promise<Machine> =>
  newMachine({ NATS_URL: using(await startNats()).url, ...variables });

export const twoBridges = (machine: Machine): Promise<string[]> =>
  Promise.all([1, 2].map(async () => (await machine.serve(["bridge"])).url));

// oxlint-disable-next-line typescript/no-explicit-any -- tests look into replies of every form
type Json = any;

export interface Caller {
  /** Gives the result, or `{ error }`. */
  send(method: string, params?: object): Promise<Json>;
  /** The text of a tool's result. */
  say(name: string, args?: object, _meta?: object): Promise<string>;
  /** The notifications so far. */
  heard: { method: string; params?: Json }[];
  /** Subscribes in the revision's own way. Returns the function that ends it. */
  subscribe(uri: string): Promise<() => Promise<unknown>>;
  /** Ends the session. */
  leave(): Promise<void>;
}

interface CallerOptions {
  revision?: string;
  key?: string;
  /** Without it, the client takes no questions. */
  answer?(this: void, question: { method: string; params: Json }): Json;
}

type Command = { command: string; args: string[]; env?: Record<string, string>; cwd?: string };

/** An official client. Given several addresses, each of its HTTP requests goes to the next, as behind a load balancer. */
export async function connectCaller(to: string[] | Command, options: CallerOptions = {}): Promise<Caller> {
  const { revision = LEGACY, key, answer } = options;
  const capabilities = answer ? { elicitation: { form: {}, url: {} }, sampling: {} } : {};
  const info = { name: "test", version: "1" };
  const modern = revision === MODERN;
  const client: Json = modern
    ? new v2.Client(info, { capabilities, versionNegotiation: { mode: { pin: MODERN } } })
    : new Client(info, { capabilities });
  const heard: Caller["heard"] = [];
  client.fallbackNotificationHandler = async ({ method, params }: Json) => void heard.push({ method, params });
  const asked = async ({ method, params }: Json): Promise<Json> => answer?.({ method, params });
  if (answer && modern)
    for (const method of ["elicitation/create", "sampling/createMessage"]) client.setRequestHandler(method, asked);
  else if (answer) client.fallbackRequestHandler = asked;

  let transport: Json;
  if (Array.isArray(to)) {
    let count = 0;
    transport = new (modern ? v2.StreamableHTTPClientTransport : StreamableHTTPClientTransport)(new URL(to[0] ?? ""), {
      fetch: (_url: unknown, init?: RequestInit) => fetch(to[count++ % to.length] ?? "", init),
      requestInit: { headers: key ? { authorization: `Bearer ${key}` } : {} },
    });
  } else transport = new (modern ? StdioTransport2 : StdioClientTransport)({ ...to, stderr: "ignore" });
  await client.connect(transport);
  using(client);

  const send: Caller["send"] = async (method, params) =>
    method === "instructions"
      ? client.getInstructions()
      : client
          .request({ method, params }, z.looseObject({}))
          .catch(({ code, message, data }: Json) => ({ error: { code, message, data } }));
  return {
    send,
    heard,
    async say(name, args = {}, _meta) {
      const { content, error } = await send("tools/call", { name, arguments: args, _meta });
      return error?.message ?? content.map(({ text }: Json) => text).join("\n");
    },
    async subscribe(uri) {
      const listening = modern && (await client.listen({ resourceSubscriptions: [uri] }));
      if (!listening) await client.subscribeResource({ uri });
      return () => (listening ? listening.close() : client.unsubscribeResource({ uri }));
    },
    leave: () => transport.terminateSession(),
  };
}

/** One request as text, and the text of all that answers it. */
export async function post(url: string, body: string, headers: Record<string, string> = {}): Promise<string> {
  const all = { "content-type": "application/json", accept: "application/json, text/event-stream", ...headers };
  return (await fetch(url, { method: "POST", headers: all, body })).text();
}
