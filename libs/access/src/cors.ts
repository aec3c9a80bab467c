import type { IncomingMessage, ServerResponse } from "node:http";
import type { Settings } from "@toolbus/runtime";
import { type Address, addressInSetting, addressOf } from "./address.ts";

/** What MCP and OpenAI clients read, beyond the headers that a browser always shows. */
const EXPOSED = "mcp-session-id, mcp-protocol-version, www-authenticate, retry-after, x-request-id, x-should-retry";
const METHODS = "GET, POST, DELETE";
const PREFLIGHT_MAX_AGE_SECONDS = 600;

/** Sets a response's CORS headers. After "preflight", the caller answers 204 and does nothing else. */
export type Cors = (
  request: Pick<IncomingMessage, "method" | "headers">,
  response: Pick<ServerResponse, "setHeader">,
) => "preflight" | undefined;

/** An entry with a scheme is one whole origin. Without one, what it leaves out may be anything. */
function covers({ scheme, name, port }: Address, origin: Address): boolean {
  if (name !== origin.name) return false;
  if (scheme !== undefined) return scheme === origin.scheme && port === origin.port;
  return port === undefined || port === origin.port;
}

/** CORS for the pages that the operator named. Loopback passes the address check unnamed, but gets nothing here. */
export function createCors(settings: Pick<Settings, "TOOLBUS_ALLOWED_HOSTS">): Cors {
  const entries = settings.TOOLBUS_ALLOWED_HOSTS.flatMap((entry) => addressInSetting(entry) ?? []);

  return ({ method, headers }, response) => {
    if (headers.origin === undefined) return undefined;
    response.setHeader("vary", "Origin");
    const origin = addressOf(headers.origin);
    if (!origin?.scheme || !entries.some((entry) => covers(entry, origin))) return undefined;

    response.setHeader("access-control-allow-origin", headers.origin);
    response.setHeader("access-control-expose-headers", EXPOSED);
    if (method !== "OPTIONS" || !headers["access-control-request-method"]) return undefined;

    response.setHeader("vary", "Origin, Access-Control-Request-Headers");
    response.setHeader("access-control-allow-methods", METHODS);
    response.setHeader("access-control-max-age", PREFLIGHT_MAX_AGE_SECONDS);
    // No list would do: a tool's schema names its Mcp-Param-* headers, and `*` does not stand for Authorization.
    const wanted = headers["access-control-request-headers"];
    if (wanted) response.setHeader("access-control-allow-headers", wanted);
    return "preflight";
  };
}
