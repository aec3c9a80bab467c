import type { IncomingHttpHeaders } from "node:http";
import type { ServiceContext } from "@toolbus/bus";
import { isLoopback, UserError } from "@toolbus/runtime";
import { createAddressCheck } from "./address.ts";
import { type Cors, createCors } from "./cors.ts";
import { type Authentication, type Identity, identityOfKey, identityOfUser, type Principal } from "./identity.ts";
import { cacheKeys, type KeyIndex, type KeyState } from "./key-cache.ts";
import { hashOf, openKeys, personSchema, type StoredKey } from "./keys.ts";
import { createOidc, type Oidc } from "./oidc.ts";
import { openRates } from "./rate.ts";
import {
  INVALID_KEY,
  INVALID_USER,
  MISSING_KEY,
  MISSING_KEY_OR_TOKEN,
  NOT_FOR_USERS,
  type Refusal,
  UNAVAILABLE,
} from "./refusals.ts";
import { type Claims, isDelegation, readToken, signToken } from "./token.ts";
import { openUsage, type Usage } from "./usage.ts";

const BEARER = /^Bearer +(\S+)$/i;
const USER_HEADER = "toolbus-user";

type Soon<T> = T | Promise<T>;

export interface AuthContext extends ServiceContext {
  /** For services that one command starts for itself: a secret, known only to that process, that admits the operator. */
  operatorKey?: string;
}

/** Decides who may use an HTTP service. Nothing here throws or rejects. */
export interface Auth {
  /** Comes before every check, so that a page can read a refusal too. */
  cors: Cors;
  /** Checks Host and Origin. */
  checkAddress(headers: IncomingHttpHeaders): Refusal | undefined;
  /** Synchronous while keys and token were checked recently. Delegation tokens are refused unless `tokens` is set. */
  authenticate(headers: IncomingHttpHeaders, accept?: { tokens: boolean }): Soon<Authentication>;
  /** Counts requests against the key's rate, across replicas: all of them, or none. */
  spend(identity: Identity | undefined, count?: number): Promise<Refusal | undefined> | undefined;
  /** The bearer value with which to act for someone at the bridge, for 15 minutes or until their key is revoked. */
  delegate(principal: Principal | undefined): Promise<string | undefined>;
  /** Whether a request needs a key or a token. */
  keysRequired(): Promise<boolean>;
  /** Nothing unless the settings name an issuer. */
  oidc?: Oidc;
  usage: Usage;
}

/** A backend's key acts as the user whom it names. Node reads a header's bytes as Latin-1, and a name is UTF-8. */
function actingAs(key: StoredKey, header: string): Authentication {
  if (!key.forUsers) return { refusal: NOT_FOR_USERS };
  const user = personSchema.safeParse(Buffer.from(header, "latin1").toString()).data;
  return user === undefined || user.includes("\ufffd")
    ? { refusal: INVALID_USER }
    : { identity: identityOfUser(key, user) };
}

const bearerIn = ({ authorization = "" }: IncomingHttpHeaders): string | undefined => BEARER.exec(authorization)?.[1];

/** For a request that has been authenticated. */
export const isFromOrchestrator = (headers: IncomingHttpHeaders): boolean => isDelegation(bearerIn(headers) ?? "");

/** No key has a dot. */
const isIssued = (bearer: string): boolean => bearer.includes(".") && !isDelegation(bearer);

/** The run that a token serves has been counted already. */
function delegatedBy(claims: Claims | undefined, keys: KeyIndex | "open"): Identity | undefined {
  if (!claims || "caller" in claims) return claims;
  const key = keys === "open" ? undefined : keys.byId.get(claims.keyId);
  return (
    key && {
      ...(claims.user === undefined ? identityOfKey(key) : identityOfUser(key, claims.user)),
      perMinute: undefined,
    }
  );
}

/** Throws a `UserError` rather than leave a service open to the network by accident. */
export async function openAuth(context: AuthContext): Promise<Auth> {
  const { settings, operatorKey, bus } = context;
  const checkAddress = createAddressCheck(settings);
  const keyStore = await openKeys(bus);
  const [currentKeys, spend, now] = await Promise.all([cacheKeys(context, keyStore), openRates(context), bus.clock()]);
  const oidc = createOidc(settings, context.telemetry.log, now);
  // Early, so that a wrong issuer shows in the log, and an outage finds its keys here. A command's own stack needs none.
  if (!operatorKey) void oidc?.metadata();
  const isOpen = (keys: KeyState): boolean => keys === "open" && !settings.TOOLBUS_REQUIRE_KEYS && !oidc;
  const keysRequired = async (): Promise<boolean> => !isOpen(await currentKeys());
  const operatorHash = operatorKey && hashOf(operatorKey);

  if (!isLoopback(settings.TOOLBUS_HOST) && !settings.TOOLBUS_OPEN && !(await keysRequired())) {
    throw new UserError(
      `TOOLBUS_HOST is ${settings.TOOLBUS_HOST}, which other machines may reach, and no key exists. Run \`toolbus keys create NAME\`, set TOOLBUS_OIDC_ISSUER, or set TOOLBUS_OPEN=1 to serve everyone.`,
    );
  }

  function admitDelegate(keys: KeyIndex | "open", bearer: string): Soon<Authentication> {
    function check(secret: string): Authentication {
      const identity = delegatedBy(readToken(secret, bearer, now()), keys);
      return identity || isOpen(keys) ? { identity } : { refusal: INVALID_KEY };
    }
    if (keys !== "open") return check(keys.signingSecret);
    return keyStore.signingSecret().then(check, () => ({ refusal: UNAVAILABLE }));
  }

  function admit(keys: KeyState, tokens: boolean, bearer?: string, user?: string): Soon<Authentication> {
    if (tokens && bearer && keys !== "unknown" && isDelegation(bearer)) return admitDelegate(keys, bearer);
    // To ignore the header would give all of a backend's users the same threads, and every customer's data.
    const asOperator = user === undefined ? {} : { refusal: NOT_FOR_USERS };
    if (isOpen(keys)) return asOperator;
    if (!bearer) return { refusal: oidc ? MISSING_KEY_OR_TOKEN : MISSING_KEY };
    // Only hashes are compared, so the time taken tells nothing about a key.
    const hash = hashOf(bearer);
    if (hash === operatorHash) return asOperator;
    if (keys === "unknown") return { refusal: UNAVAILABLE };
    const key = keys === "open" ? undefined : keys.byHash.get(hash);
    if (!key) return { refusal: INVALID_KEY };
    return user === undefined ? { identity: identityOfKey(key) } : actingAs(key, user);
  }

  return {
    cors: createCors(settings),
    checkAddress,
    authenticate(headers, accept) {
      const bearer = bearerIn(headers);
      const user = headers[USER_HEADER]?.toString();
      if (oidc && bearer && isIssued(bearer)) {
        if (user === undefined) return oidc.verify(bearer);
        return Promise.resolve(oidc.verify(bearer)).then(({ refusal = NOT_FOR_USERS }) => ({ refusal }));
      }
      const keys = currentKeys();
      const tokens = accept?.tokens ?? false;
      return keys instanceof Promise
        ? keys.then((read) => admit(read, tokens, bearer, user))
        : admit(keys, tokens, bearer, user);
    },
    spend: (identity, count = 1) =>
      identity?.keyId && identity.perMinute && count > 0 ? spend(identity.keyId, identity.perMinute, count) : undefined,
    async delegate(principal) {
      if (!principal) return operatorKey;
      const keys = await currentKeys();
      const secret =
        typeof keys === "object" ? keys.signingSecret : await keyStore.signingSecret().catch(() => undefined);
      return secret && signToken(secret, principal, now());
    },
    keysRequired,
    oidc,
    usage: openUsage(context, now),
  };
}
