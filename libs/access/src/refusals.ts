import { type Caller, type Catalogue, isOffered, isStaffTool, mayCall } from "@toolbus/bus";
import { askable, bearsToken } from "./scopes.ts";

/** Why a request is turned away. Each service puts it in its own error format. It never repeats a key or a token. */
export interface Refusal {
  status: 400 | 401 | 403 | 429 | 503;
  code: string;
  message: string;
  headers?: Record<string, string>;
}

const MAX_QUOTED_LENGTH = 100;

/** @error missing_key 401: the request has no key or token. */
export const MISSING_KEY: Refusal = {
  status: 401,
  code: "missing_key",
  message: "This service needs a key. Send it as Authorization: Bearer KEY.",
  headers: { "www-authenticate": 'Bearer realm="toolbus"' },
};

/** @error invalid_key 401: the key is wrong or revoked. */
export const INVALID_KEY: Refusal = {
  status: 401,
  code: "invalid_key",
  message: "The key is wrong or has been revoked.",
  headers: { "www-authenticate": 'Bearer realm="toolbus", error="invalid_token"' },
};

export const MISSING_KEY_OR_TOKEN: Refusal = {
  ...MISSING_KEY,
  message: "This service needs a key or an access token. Send it as Authorization: Bearer VALUE.",
};

/**
 * @error invalid_token 401: the token has expired, or its signature or a claim is wrong. It must be a JWT signed with
 * RSA, ECDSA or Ed25519, with `iss`, `aud`, `exp` and `sub`. `customer` is text or a whole number, and `scope` or `scp`
 * text with spaces or a list.
 */
export function invalidToken(fault: string): Refusal {
  return { ...INVALID_KEY, code: "invalid_token", message: `The token ${fault}.` };
}

/**
 * @error issuer_unavailable 503: the token's key is not known, and the issuer failed or did not answer for 5 seconds.
 * Keys that were read before go on working.
 */
export const ISSUER_UNAVAILABLE: Refusal = {
  status: 503,
  code: "issuer_unavailable",
  message: "The token cannot be checked while its issuer's keys cannot be read. Try again shortly.",
  headers: { "retry-after": "2" },
};

export const NOT_FOR_USERS: Refusal = {
  status: 403,
  code: "forbidden",
  message: "Only a key that was made with `toolbus keys create NAME --for-users` may send Toolbus-User.",
};

/** @error invalid_user 400: `Toolbus-User` is not 1 to 200 characters on one line, in UTF-8. */
export const INVALID_USER: Refusal = {
  status: 400,
  code: "invalid_user",
  message: "Toolbus-User must be 1 to 200 characters on one line, in UTF-8.",
};

/**
 * @error keys_unavailable 503: keys are required, and NATS failed or did not answer for 5 seconds, or is too full to
 * count a key's `--rate`. A service that was open stays open meanwhile.
 */
export const UNAVAILABLE: Refusal = {
  status: 503,
  code: "keys_unavailable",
  message: "The key cannot be checked while NATS does not answer. Try again shortly.",
  headers: { "retry-after": "1" },
};

/**
 * @error forbidden_host 403: `Host` names neither loopback, `TOOLBUS_HOST` nor one of `TOOLBUS_ALLOWED_HOSTS`.
 * @error forbidden_origin 403: the same for `Origin`.
 */
export function forbiddenAddress(header: "Host" | "Origin"): Refusal {
  const message = `The ${header} header names a host that is not allowed. If it is yours, add it to TOOLBUS_ALLOWED_HOSTS.`;
  return { status: 403, code: header === "Host" ? "forbidden_host" : "forbidden_origin", message };
}

/**
 * `lack` has the scopes that would allow it. A token's bearer is told those, and can ask their issuer for them.
 * @error forbidden 403: beyond the key's lists or the token's scopes, or `Toolbus-User` from a caller who may not send
 * it. For a token, `WWW-Authenticate` names the scopes. A nested call gets a failed result with this code.
 */
export function forbidden(
  verb: string,
  what: string,
  lack?: { caller: Caller | undefined; scope: string | string[] },
): Refusal {
  const deed = `${verb} ${what.slice(0, MAX_QUOTED_LENGTH)}`;
  if (!lack || !bearsToken(lack.caller))
    return { status: 403, code: "forbidden", message: `This key may not ${deed}.` };
  const scope = [lack.scope].flat().map(askable).join(" ");
  const challenge = `Bearer error="insufficient_scope", scope="${scope}"`;
  const message = `This token may not ${deed}. That needs the scope "${scope}".`;
  return { status: 403, code: "forbidden", message, headers: { "www-authenticate": challenge } };
}

/** For a token that lacks a scope for this tool. It names all that the call needs, since a client may ask for no others. */
export function refusalOfScope(caller: Caller | undefined, tool: string, catalogue: Catalogue): Refusal | undefined {
  if (!bearsToken(caller)) return undefined;
  const definition = catalogue.list().find((listing) => listing.definition.name === tool)?.definition;
  if (definition ? isOffered(caller, definition) : mayCall(caller, tool)) return undefined;
  const scope = definition && isStaffTool(definition) ? [`tool:${tool}`, "staff"] : `tool:${tool}`;
  return forbidden("call", tool, { caller, scope });
}

/** @error rate_limited 429: over the key's rate. `Retry-After` gives the seconds to wait. */
export function overRate(perMinute: number, count: number, waitMs: number): Refusal {
  const seconds = Math.max(1, Math.ceil(waitMs / 1000));
  const fix = count > perMinute ? `Send fewer than ${count} in one batch.` : `Try again in ${seconds} s.`;
  const message = `This key is limited to ${perMinute} a minute. ${fix}`;
  return { status: 429, code: "rate_limited", message, headers: { "retry-after": String(seconds) } };
}
