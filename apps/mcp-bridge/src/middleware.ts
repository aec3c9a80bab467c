import type { IncomingMessage, ServerResponse } from "node:http";
import {
  type Auth,
  type Authentication,
  forbidden,
  type Identity,
  isFromOrchestrator,
  type Refusal,
  refusalOfDirectCall,
  refusalOfScope,
  type StaffRule,
} from "@toolbus/access";
import { type Catalogue, mayCall, mayGetPrompt, mayRead } from "@toolbus/bus";
import { countRefusal, pathOf, sendJson, type Telemetry } from "@toolbus/runtime";
import { z } from "zod";
import { METADATA_PATHS, protectResource } from "./protected-resource.ts";
import type { Client } from "./request.ts";
import { CALL_TOOL, isSearchTool } from "./search.ts";
import { capabilitiesOf, sessionOf } from "./sessions.ts";

/** In JSON-RPC's range for a server's own errors. The HTTP status and `data.code` say which it is. */
const REFUSED = -32_000;
/** @route /mcp The bridge's MCP endpoint, over Streamable HTTP. `?tools=search` lists a search tool in place of every tool. */
const PATHS = ["/mcp", "/mcp/"];
const WITH_TOKENS = { tokens: true };
/** The longest that a timer can wait. */
const MAX_DELAY_MS = 2 ** 31 - 1;

/** Looser than any schema that lets a call run, so that none goes unchecked or uncounted. */
const callSchema = z.object({
  method: z.enum(["tools/call", "prompts/get", "resources/read", "resources/subscribe"]),
  id: z.union([z.string(), z.number()]).nullable().catch(null),
  params: z.object({ name: z.unknown().optional(), uri: z.unknown().optional(), arguments: z.unknown().optional() }),
});

type Call = z.infer<typeof callSchema>;

/** What says which tools are for staff, and which need their approval. */
interface Policy {
  catalogue: Catalogue;
  staffRules(): readonly StaffRule[];
}

/** The orchestrator sees to approvals itself. */
function refusalOfTool({ caller, isDelegate }: Client, tool: string, policy: Policy): Refusal | undefined {
  return (
    refusalOfScope(caller, tool, policy.catalogue) ??
    (isDelegate ? undefined : refusalOfDirectCall(policy.staffRules(), caller, tool))
  );
}

/** The bus holds every request to its caller's lists as well. Staff's approval is held to here alone. */
function refusalOfCall(client: Client, { method, params }: Call, policy: Policy): Refusal | undefined {
  const [{ caller, searches }, { name, uri }] = [client, params];
  const lack = { caller, scope: "tool:*" };
  if (method.startsWith("resources/"))
    return typeof uri !== "string" || mayRead(caller, uri) ? undefined : forbidden("read", uri, lack);
  if (typeof name !== "string") return undefined;
  if (method === "prompts/get") return mayGetPrompt(caller, name) ? undefined : forbidden("get the prompt", name, lack);
  if (!(searches && isSearchTool(name)))
    return refusalOfTool(client, name, policy) ?? (mayCall(caller, name) ? undefined : forbidden("call", name));
  const inner: unknown = name === CALL_TOOL.name && Object(params.arguments).name;
  return typeof inner === "string" ? refusalOfTool(client, inner, policy) : undefined;
}

/** Each check either answers with a refusal or calls `next`. Callbacks, because the usual call must cost no promise. */
export interface Middleware {
  /** Says who sent a request, before its body is read. */
  authenticate(request: IncomingMessage, response: ServerResponse, next: (client: Client) => void): void;
  /** Holds the calls in a message or a batch to the key's reach and rate. One refusal stops them all. */
  authorize(client: Client, request: IncomingMessage, response: ServerResponse, body: unknown, next: () => void): void;
  /** For a standing stream, which may outlast its key. Ends it if it has. */
  recheck(request: IncomingMessage, response: ServerResponse, next: () => void): void;
  /** Cuts a standing stream when its token expires, even a silent one. The client then comes back with a new token. */
  cutAtExpiry(request: IncomingMessage, response: ServerResponse): void;
  refuse(response: ServerResponse, refusal: Refusal): void;
}

function clientOf(request: IncomingMessage, identity: Identity | undefined): Client {
  const session = sessionOf(request.headers);
  return {
    transport: "tcp",
    key: identity?.id,
    caller: identity?.caller,
    isDelegate: isFromOrchestrator(request.headers),
    // A client chooses what session it names, so a session reaches no further than its key.
    session: session && identity ? `${identity.id}:${session}` : session,
    capabilities: capabilitiesOf(session),
    searches: request.url !== "/mcp" && /[?&]tools=search(&|$)/.test(request.url ?? ""),
  };
}

type Soon<T> = T | Promise<T>;

/** Goes on at once with what is already known. */
function when<T>(value: Soon<T>, response: ServerResponse, proceed: (value: T) => void): void {
  if (value instanceof Promise) value.then(proceed).catch(() => response.destroy());
  else proceed(value);
}

export function createMiddleware(auth: Auth, policy: Policy, { metrics }: Telemetry): Middleware {
  const { oidc } = auth;
  const resource = oidc && protectResource(auth, oidc);

  function refuse(response: ServerResponse, refusal: Refusal, id: string | number | null = null): void {
    const { status, code, message, headers = {} } = resource?.challenge(response.req.headers, refusal) ?? refusal;
    countRefusal(metrics, code);
    for (const [name, value] of Object.entries(headers)) response.setHeader(name, value);
    sendJson(response, status, { jsonrpc: "2.0", id, error: { code: REFUSED, message, data: { code } } });
  }

  function refusalOf({ identity, refusal }: Authentication, client: Client, calls: Call[]): Soon<Refusal | undefined> {
    if (refusal) return refusal;
    return calls.map((call) => refusalOfCall(client, call, policy)).find(Boolean) ?? auth.spend(identity, calls.length);
  }

  return {
    refuse,
    authenticate(request, response, next) {
      if (auth.cors(request, response) === "preflight") return void response.writeHead(204).end();
      const stranger = auth.checkAddress(request.headers);
      if (stranger) return refuse(response, stranger);
      const path = pathOf(request);
      if (resource && request.method === "GET" && METADATA_PATHS.includes(path))
        return when(resource.metadata(request.headers), response, (metadata) => sendJson(response, 200, metadata));
      if (!PATHS.includes(path)) return sendJson(response, 404, { error: "Not found. The MCP endpoint is /mcp." });

      when(auth.authenticate(request.headers, WITH_TOKENS), response, ({ identity, refusal }) => {
        if (refusal) refuse(response, refusal);
        else if (!response.destroyed) next(clientOf(request, identity));
      });
    },
    recheck: (request, response, next) =>
      when(auth.authenticate(request.headers, WITH_TOKENS), response, ({ refusal }) =>
        refusal ? response.destroy() : next(),
      ),
    cutAtExpiry(request, response) {
      if (!oidc) return;
      when(auth.authenticate(request.headers, WITH_TOKENS), response, ({ identity, refusal }) => {
        if (refusal) return void response.destroy();
        if (identity?.expiresAt === undefined || response.destroyed) return;
        const timer = setTimeout(() => response.destroy(), Math.min(oidc.msLeft(identity), MAX_DELAY_MS));
        response.on("close", () => clearTimeout(timer));
      });
    },
    authorize(client, request, response, body, next) {
      if (!client.caller) return next();
      const calls = (Array.isArray(body) ? body : [body])
        .map((message) => callSchema.safeParse(message).data)
        .filter((call) => call !== undefined);
      // Asked again, since a slow body may have outlasted the key.
      when(auth.authenticate(request.headers, WITH_TOKENS), response, (authentication) =>
        when(refusalOf(authentication, client, calls), response, (refusal) => {
          if (refusal) refuse(response, refusal, Array.isArray(body) ? null : calls[0]?.id);
          else if (!response.destroyed) next();
        }),
      );
    },
  };
}
