// Not jose's createRemoteJWKSet: once its copy is old it refuses every token while the issuer is down, and after a
// failure it asks again for each.
import { type Logger, messageOf } from "@toolbus/runtime";
import { createLocalJWKSet, errors, type JWTVerifyGetKey } from "jose";
import { discover, type IssuerMetadata } from "./discovery.ts";

/**
 * @limit How long a key that the OIDC issuer has withdrawn still works, while the issuer answers. An unknown key is
 * looked for at once.
 */
const TRUST_MS = 5 * 60_000;
/**
 * After a look for a key that the issuer did not have, so that made-up tokens cannot flood it.
 * @limit How long tokens with unknown keys get 401 without a look, after the issuer lacked one.
 */
const QUIET_MS = 10_000;
const RETRY_MS = 2000;

export class IssuerUnavailableError extends Error {
  override name = "IssuerUnavailableError";
}

export interface IssuerCopy {
  metadata: IssuerMetadata;
  findKey: ReturnType<typeof createLocalJWKSet>;
}

/** This process's copy of what the issuer publishes. */
export interface IssuerCache {
  /** The copy, if it can be used without waiting. While the issuer is down that is the last one, however old. */
  peek(): IssuerCopy | undefined;
  /** Nothing until the issuer has first answered. Never rejects. */
  read(): Promise<IssuerCopy | undefined>;
  /** Asks the issuer for a key that the copy lacks. Throws an `IssuerUnavailableError` if it cannot be asked. */
  keyFor: JWTVerifyGetKey;
}

export function cacheIssuer(issuer: string, log: Logger, now: () => number): IssuerCache {
  let copy: IssuerCopy | undefined;
  let renewal: Promise<void> | undefined;
  let triedAt = -Infinity;
  let missedAt = -Infinity;
  let failing = false;

  async function tryDiscovery(): Promise<void> {
    try {
      const { metadata, keySet } = await discover(issuer);
      copy = { metadata, findKey: createLocalJWKSet(keySet) };
      if (failing) log.info("The OIDC issuer answers again.");
      failing = false;
    } catch (error) {
      if (!failing) log.warn(`The OIDC issuer's keys cannot be read. ${messageOf(error)}`);
      failing = true;
    }
    triedAt = now();
    renewal = undefined;
  }

  const renew = (): Promise<void> | undefined =>
    failing && now() - triedAt < RETRY_MS ? undefined : (renewal ??= tryDiscovery());

  function peek(): IssuerCopy | undefined {
    if (failing) void renew();
    return failing || now() - triedAt < TRUST_MS ? copy : undefined;
  }

  async function read(): Promise<IssuerCopy | undefined> {
    if (!peek()) await renew();
    return copy;
  }

  const keyFor: JWTVerifyGetKey = async (header) => {
    const known = await read();
    if (!known) throw new IssuerUnavailableError();
    try {
      return await known.findKey(header);
    } catch (error) {
      if (!(error instanceof errors.JWKSNoMatchingKey) || (!failing && now() - missedAt < QUIET_MS)) throw error;
    }
    await renew();
    if (failing || !copy) throw new IssuerUnavailableError();
    return copy.findKey(header).catch((error: unknown) => {
      missedAt = now();
      throw error;
    });
  };

  return { peek, read, keyFor };
}
