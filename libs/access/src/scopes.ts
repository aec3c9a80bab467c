import type { Caller } from "@toolbus/bus";

// A token's scopes are `tool:NAME`, `assistant:NAME` and `staff`. Any other is the issuer's own business.

/** No key's name has a colon. */
export const TOKEN_PREFIX = "oidc:";

/** What RFC 6749 allows in a scope, all of which may stand between a header's quotes. */
const SCOPE = /^[!#-[\]-~]{1,200}$/;

export const bearsToken = (caller: Caller | undefined): boolean => caller?.name.startsWith(TOKEN_PREFIX) ?? false;

/** `tool:*` leaves no list of tools, and so also allows every prompt and resource. Any narrower scope allows none. */
export function reachOf(scopes: string[]): Pick<Caller, "tools" | "assistants" | "staff"> {
  function namesAfter(prefix: string): string[] | undefined {
    const names = new Set(scopes.flatMap((scope) => (scope.startsWith(prefix) && scope.slice(prefix.length)) || []));
    return names.has("*") ? undefined : [...names];
  }
  return {
    tools: namesAfter("tool:"),
    assistants: namesAfter("assistant:"),
    staff: scopes.includes("staff") || undefined,
  };
}

/** The scope to ask the issuer for. A name that no scope can hold is reached by the wildcard. */
export const askable = (scope: string): string => (SCOPE.test(scope) ? scope : `${scope.split(":", 1)[0]}:*`);
