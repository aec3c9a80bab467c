import type { IncomingHttpHeaders } from "node:http";
import type { Caller, ServiceContext } from "@toolbus/bus";
import { UserError } from "@toolbus/runtime";
import { createAddressCheck, isLoopback } from "./address.ts";
import { type Cors, createCors } from "./cors.ts";
import { cacheKeys, type KeyState } from "./key-cache.ts";
import { hashOf, type StoredKey } from "./keys.ts";
import { openRates } from "./rate.ts";
import { INVALID_KEY, MISSING_KEY, type Refusal, UNAVAILABLE } from "./refusals.ts";
import { readToken, signToken } from "./token.ts";

const BEARER = /^Bearer +(\S+)$/i;

export interface AuthContext extends ServiceContext {
  /** For services that one command starts for itself: a secret, known only to that process, that admits the operator. */
  operatorKey?: string;
}

export interface Identity {
  /** Stable, and never used for another key. It says nothing of the secret. */
  id: string;
  caller: Caller;
  /** Nothing when these requests are not counted. */
  perMinute?: number;
}

/** With neither field, the service is open or the operator calls. */
export type Authentication = { identity?: Identity; refusal?: undefined } | { identity?: undefined; refusal: Refusal };

/** Decides who may use an HTTP service. Nothing here throws or rejects. */
export interface Auth {
  /** Comes before every check, so that a page can read a refusal too. */
  cors: Cors;
  /** Checks Host and Origin. */
  checkAddress(headers: IncomingHttpHeaders): Refusal | undefined;
  /** Synchronous while the keys were read recently. Delegation tokens are refused unless `tokens` is set. */
  authenticate(headers: IncomingHttpHeaders, accept?: { tokens: boolean }): Authentication | Promise<Authentication>;
  /** Counts requests against the key's rate, across replicas: all of them, or none. */
  spend(identity: Identity | undefined, count?: number): Promise<Refusal | undefined> | undefined;
  /** The bearer value with which to act for a key at the bridge, for 15 minutes or until the key is revoked. */
  delegate(id: string | undefined): Promise<string | undefined>;
  keysRequired(): Promise<boolean>;
}

function identityOf({ id, name, customer, tools, prompts, resources }: StoredKey, perMinute?: number): Identity {
  return { id, caller: { name, customer, tools, prompts, resources }, perMinute };
}

/** Throws a `UserError` rather than leave a service open to the network by accident. */
export async function openAuth(context: AuthContext): Promise<Auth> {
  const { settings, operatorKey } = context;
  const checkAddress = createAddressCheck(settings);
  const [currentKeys, spend, now] = await Promise.all([cacheKeys(context), openRates(context), context.bus.clock()]);
  const keysRequired = async (): Promise<boolean> => (await currentKeys()) !== "open";
  const operatorHash = operatorKey && hashOf(operatorKey);

  if (!isLoopback(settings.TOOLBUS_HOST) && !settings.TOOLBUS_OPEN && !(await keysRequired())) {
    throw new UserError(
      `TOOLBUS_HOST is ${settings.TOOLBUS_HOST}, which other machines may reach, and no key exists. Run \`toolbus keys create NAME\`, or set TOOLBUS_OPEN=1 to serve everyone.`,
    );
  }

  function admit(keys: KeyState, { authorization = "" }: IncomingHttpHeaders, tokens: boolean): Authentication {
    if (keys === "open") return {};
    const bearer = BEARER.exec(authorization)?.[1];
    if (!bearer) return { refusal: MISSING_KEY };
    // Only hashes are compared, so the time taken tells nothing about a key.
    const hash = hashOf(bearer);
    if (hash === operatorHash) return {};
    if (keys === "unknown") return { refusal: UNAVAILABLE };
    const key = keys.byHash.get(hash);
    if (key) return { identity: identityOf(key, key.perMinute) };
    const delegator = tokens && keys.byId.get(readToken(keys.signingSecret, bearer, now()) ?? "");
    // The run that a token serves has been counted already.
    return delegator ? { identity: identityOf(delegator) } : { refusal: INVALID_KEY };
  }

  return {
    cors: createCors(settings),
    checkAddress,
    authenticate(headers, accept) {
      const keys = currentKeys();
      const tokens = accept?.tokens ?? false;
      return keys instanceof Promise ? keys.then((read) => admit(read, headers, tokens)) : admit(keys, headers, tokens);
    },
    spend: (identity, count = 1) =>
      identity?.perMinute && count > 0 ? spend(identity.id, identity.perMinute, count) : undefined,
    async delegate(id) {
      if (id === undefined) return operatorKey;
      const keys = await currentKeys();
      return typeof keys === "string" ? undefined : signToken(keys.signingSecret, id, now());
    },
    keysRequired,
  };
}
