import { LATEST_PROTOCOL_VERSION } from "@modelcontextprotocol/sdk/types.js";
import type { ClientCapabilities } from "@toolbus/bus";
import { MODERN_VERSION, VERSION } from "@toolbus/runtime";
import { z } from "zod";
import { type Fields, inTime, type Peer, type Sent } from "./peer.ts";

const RESERVED = "io.modelcontextprotocol/";
const CLIENT_INFO = { name: "toolbus-host", version: VERSION };

/** Not roots: a file server takes them in place of the folders that the operator gave it, so a caller could choose its own reach. */
export const withoutRoots = ({ elicitation, sampling }: ClientCapabilities = {}): ClientCapabilities => ({
  elicitation,
  sampling,
});

const feature = z.looseObject({ subscribe: z.boolean().nullish() }).nullish();
const infoSchema = z.object({ name: z.string() }).nullish().catch(undefined);
const greetingSchema = z.object({
  protocolVersion: z.string().optional(),
  supportedVersions: z.array(z.string()).optional(),
  capabilities: z.object({ tools: feature, prompts: feature, resources: feature, logging: feature }).catch({}),
  instructions: z.string().nullish().catch(undefined),
  serverInfo: infoSchema,
  _meta: z.object({ "io.modelcontextprotocol/serverInfo": infoSchema }).nullish(),
});

/** A server after its handshake. */
export interface Server extends Pick<z.infer<typeof greetingSchema>, "capabilities"> {
  peer: Peer;
  /** Whether it speaks revision 2026-07-28. */
  modern: boolean;
  name?: string;
  instructions?: string;
  /** In the server's revision. The last two are for 2026-07-28 alone. */
  request(method: string, params: Fields, capabilities?: ClientCapabilities, headers?: Record<string, string>): Sent;
}

export async function initialize(peer: Peer, takes: ClientCapabilities, timeoutMs: number): Promise<Server> {
  const params = {
    protocolVersion: LATEST_PROTOCOL_VERSION,
    capabilities: withoutRoots(takes),
    clientInfo: CLIENT_INFO,
  };
  const greeting = greetingSchema.parse(await inTime(peer.request("initialize", params), timeoutMs));
  const { protocolVersion = LATEST_PROTOCOL_VERSION, capabilities, instructions, serverInfo } = greeting;
  peer.transport.agreed?.(protocolVersion);
  await peer.tell({ method: "notifications/initialized" });
  // Each caller chooses its own level at the bridge. A server that refuses still has tools to serve.
  if (capabilities.logging) peer.request("logging/setLevel", { level: "debug" }).result.catch(() => undefined);
  const request: Server["request"] = (method, fields) => peer.request(method, fields);
  return {
    peer,
    modern: false,
    name: serverInfo?.name,
    capabilities,
    instructions: instructions ?? undefined,
    request,
  };
}

export async function discover(peer: Peer, timeoutMs: number): Promise<Server> {
  const request: Server["request"] = (method, params, takes, headers = {}) => {
    const _meta = {
      ...Object(params._meta),
      [`${RESERVED}protocolVersion`]: MODERN_VERSION,
      [`${RESERVED}clientInfo`]: CLIENT_INFO,
      [`${RESERVED}clientCapabilities`]: withoutRoots(takes),
      [`${RESERVED}logLevel`]: "debug",
    };
    return peer.request(method, { ...params, _meta }, { ...headers, "mcp-protocol-version": MODERN_VERSION });
  };
  const { supportedVersions, capabilities, instructions, _meta } = greetingSchema.parse(
    await inTime(request("server/discover", {}), timeoutMs),
  );
  if (!supportedVersions?.includes(MODERN_VERSION)) throw new Error(`it does not speak revision ${MODERN_VERSION}`);
  peer.transport.agreed?.(MODERN_VERSION);
  const name = _meta?.["io.modelcontextprotocol/serverInfo"]?.name;
  return { peer, modern: true, name, capabilities, instructions: instructions ?? undefined, request };
}

/** A result of 2026-07-28 without what is the bridge's to state, and in a form that every revision allows. */
export function fromModern({ resultType: _type, cacheScope: _scope, _meta, ...result }: Fields): Fields {
  const meta = Object.entries(Object(_meta)).filter(([key]) => key !== `${RESERVED}serverInfo`);
  const { structuredContent: data } = result;
  const isWrapped = data !== undefined && data?.constructor !== Object;
  return {
    ...result,
    ...(isWrapped && { structuredContent: { result: data } }),
    ...(meta.length > 0 && { _meta: Object.fromEntries(meta) }),
  };
}
