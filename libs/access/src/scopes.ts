import type { Caller } from "@toolbus/bus";

// A token's scopes are `tool:NAME`, `assistant:NAME` and `staff`. Any other is the issuer's own business.

/** No key's name has a colon. */
export const TOKEN_PREFIX = "oidc:";

/** What RFC 6749 allows in a scope, all of which may stand between a header's quotes. */
const SCOPE = /^[!#-[\]-~]{1,200}$/;
/** Proxies keep a response's headers to a few KB. */
const MAX_CHALLENGE_LENGTH = 1000;

type Reach = Pick<Caller, "tools" | "assistants" | "staff">;

export const bearsToken = (caller: Caller | undefined): caller is Caller =>
  caller?.name.startsWith(TOKEN_PREFIX) ?? false;

export function reachOf(scopes: string[]): Reach {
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

/**
 * What to ask the issuer for next. It has the scopes that the caller holds too, since some clients ask for these alone.
 * A name that no scope can hold is reached by the wildcard.
 */
export function scopesToAsk(needed: string, { tools = ["*"], assistants = ["*"], staff }: Reach): string {
  const first = SCOPE.test(needed) ? needed : `${needed.slice(0, needed.indexOf(":"))}:*`;
  const held = [
    ...tools.map((name) => `tool:${name}`),
    ...assistants.map((name) => `assistant:${name}`),
    ...(staff ? ["staff"] : []),
  ];
  const all = [...new Set([first, ...held.filter((scope) => SCOPE.test(scope))])].join(" ");
  return all.length > MAX_CHALLENGE_LENGTH ? first : all;
}
