// The bridge as an OAuth protected resource (RFC 9728), which is how an MCP client finds out where to sign in.
import type { IncomingHttpHeaders } from "node:http";
import type { Auth, Oidc, Refusal } from "@toolbus/access";

/**
 * @route /.well-known/oauth-protected-resource With an OIDC issuer, the bridge tells MCP clients where to sign in: here,
 * and with `/mcp` added.
 */
const WELL_KNOWN = "/.well-known/oauth-protected-resource";
/** An audience that is the bridge's own address, and fit to be quoted in a header. */
const ENDPOINT = /^(https?:\/\/[!#-[\]-~]+)\/mcp$/;

export const METADATA_PATHS: string[] = [`${WELL_KNOWN}/mcp`, WELL_KNOWN];

export interface ProtectedResource {
  metadata(headers: IncomingHttpHeaders): Promise<object>;
  /** Adds to a refusal's challenge, if it has one, where to sign in and what to ask for. */
  challenge(headers: IncomingHttpHeaders, refusal: Refusal): Refusal;
}

/** Each proxy on the way adds its own. */
const firstOf = (header: string | string[] | undefined): string | undefined => header?.toString().split(",")[0]?.trim();

/** For requests that have passed the check of their Host. */
export function protectResource(auth: Auth, oidc: Oidc): ProtectedResource {
  const publicBase = ENDPOINT.exec(oidc.audience)?.[1];
  const scopes = oidc.scopes.filter((scope) => !scope.startsWith("assistant:"));

  /** What comes before `/mcp` in the address that the client uses. */
  function baseOf(headers: IncomingHttpHeaders): string {
    if (publicBase) return publicBase;
    const forwarded = firstOf(headers["x-forwarded-host"]);
    const host = forwarded && !auth.checkAddress({ host: forwarded }) ? forwarded : headers.host;
    return `${firstOf(headers["x-forwarded-proto"]) === "https" ? "https" : "http"}://${host}`;
  }

  return {
    metadata: async (headers) => ({
      resource: `${baseOf(headers)}/mcp`,
      resource_name: "Toolbus",
      authorization_servers: [(await oidc.metadata()).issuer],
      scopes_supported: scopes,
      bearer_methods_supported: ["header"],
    }),
    challenge(headers, refusal) {
      const begun = refusal.headers?.["www-authenticate"];
      if (!begun) return refusal;
      const scope = refusal.status === 401 && scopes.length > 0 ? `, scope="${scopes.join(" ")}"` : "";
      const challenge = `${begun}${scope}, resource_metadata="${baseOf(headers)}${WELL_KNOWN}/mcp"`;
      return { ...refusal, headers: { ...refusal.headers, "www-authenticate": challenge } };
    },
  };
}
