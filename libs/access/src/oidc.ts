import type { Logger, Settings } from "@toolbus/runtime";
import { errors, jwtVerify, type JWTVerifyOptions } from "jose";
import { z } from "zod";
import { type IssuerMetadata, withoutSlash } from "./discovery.ts";
import { type Authentication, type Identity, ownerId } from "./identity.ts";
import { cacheIssuer, type IssuerCopy, IssuerUnavailableError } from "./issuer-cache.ts";
import { hashOf, personSchema } from "./keys.ts";
import { invalidToken, ISSUER_UNAVAILABLE, type Refusal } from "./refusals.ts";
import { reachOf, TOKEN_PREFIX } from "./scopes.ts";

/** With a shared secret, whoever can check a token could also make one. */
const ALGORITHMS = "RS256 RS384 RS512 PS256 PS384 PS512 ES256 ES384 ES512 EdDSA Ed25519".split(" ");
/** @limit Tolerance for a token's `exp` and `nbf`, by NATS's clock. */
const CLOCK_TOLERANCE_SECONDS = 5;
/**
 * Node reads 16 KiB of headers in all.
 * @limit Characters in an access token. A longer one gets 401.
 */
const MAX_TOKEN_LENGTH = 12 * 1024;
const MAX_REMEMBERED = 10_000;

const scopesSchema = z.union([z.string().transform((text) => text.split(" ")), z.array(z.string())]).default([]);

const claimsSchema = z.object({
  exp: z.number(),
  // Not trimmed, which could make one person of two.
  sub: z.string().regex(/^[^\p{Cc}\p{Cs}]{1,255}$/u),
  customer: z.union([personSchema, z.int().nonnegative().transform(String)]).optional(),
  scope: scopesSchema,
  scp: scopesSchema,
});

const SCOPES_RULE = "must be text or a list of texts";
const CLAIM_RULES: Record<string, string> = {
  iss: "is not TOOLBUS_OIDC_ISSUER",
  aud: "does not name this service's TOOLBUS_OIDC_AUDIENCE",
  nbf: "must be a time that has come",
  sub: "must be 1 to 255 characters on one line",
  customer: "must be a whole number, or 1 to 200 characters on one line",
  scope: SCOPES_RULE,
  scp: SCOPES_RULE,
};

const EXPIRED = invalidToken("has expired. Sign in again");

const wrongClaim = (claim: string): Refusal =>
  invalidToken(`is refused: its ${claim} claim ${CLAIM_RULES[claim] ?? "must be a time"}`);

/** The error itself goes nowhere, since it holds the token's claims. */
function refusalFor(error: unknown): Refusal {
  if (error instanceof IssuerUnavailableError) return ISSUER_UNAVAILABLE;
  if (error instanceof errors.JWTExpired) return EXPIRED;
  if (error instanceof errors.JWTClaimValidationFailed) return wrongClaim(error.claim);
  if (error instanceof z.ZodError) return wrongClaim(String(error.issues[0]?.path[0]));
  return invalidToken("is not a JWT that one of the issuer's published keys has signed");
}

function identityOf(issuer: string, { exp, sub, customer, scope, scp }: z.infer<typeof claimsSchema>): Identity {
  const reach = reachOf([...scope, ...scp]);
  return {
    id: ownerId(sub, `issuer ${issuer}`),
    caller: { name: TOKEN_PREFIX + sub, user: sub, customer: reach.staff ? undefined : customer, ...reach },
    expiresAt: (exp + CLOCK_TOLERANCE_SECONDS) * 1000,
  };
}

/** The company's issuer. Nothing here throws or rejects. */
export interface Oidc {
  audience: string;
  /** What a client should ask for when it signs in. */
  scopes: string[];
  /** What it publishes. Until it has first answered, only its name as the settings have it. */
  metadata(): Promise<Pick<IssuerMetadata, "issuer" | "token_endpoint">>;
  /** Synchronous for a token that was verified recently. */
  verify(token: string): Authentication | Promise<Authentication>;
  /** How much longer a token that gave this identity is accepted. */
  msLeft(identity: Identity): number;
}

/** Nothing unless the settings name an issuer. */
export function createOidc(settings: Settings, log: Logger, now: () => number): Oidc | undefined {
  const { TOOLBUS_OIDC_ISSUER: given, TOOLBUS_OIDC_AUDIENCE: audience, TOOLBUS_OIDC_SCOPES: scopes } = settings;
  if (!given || !audience) return undefined;
  const issuer = withoutSlash(given);
  const cache = cacheIssuer(issuer, log, now);
  const rules: JWTVerifyOptions = {
    issuer: [issuer, `${issuer}/`],
    audience,
    algorithms: ALGORITHMS,
    clockTolerance: CLOCK_TOLERANCE_SECONDS,
  };
  /** By hash, oldest first. Each is good only with the copy that it was checked against, since a key may be withdrawn. */
  const verified = new Map<string, { identity: Identity; copy: IssuerCopy | undefined }>();
  const msLeft = ({ expiresAt = Infinity }: Identity): number => expiresAt - now();

  async function check(token: string, hash: string): Promise<Authentication> {
    const copy = cache.peek();
    try {
      const { payload } = await jwtVerify(token, cache.keyFor, { ...rules, currentDate: new Date(now()) });
      const identity = identityOf(issuer, claimsSchema.parse(payload));
      if (verified.size >= MAX_REMEMBERED) verified.delete(verified.keys().next().value ?? "");
      verified.set(hash, { identity, copy });
      return { identity };
    } catch (error) {
      return { refusal: refusalFor(error) };
    }
  }

  return {
    audience,
    scopes,
    msLeft,
    metadata: async () => (await cache.read())?.metadata ?? { issuer: given },
    verify(token) {
      if (token.length > MAX_TOKEN_LENGTH) return { refusal: invalidToken(`is over ${MAX_TOKEN_LENGTH / 1024} KiB`) };
      const hash = hashOf(token);
      const known = verified.get(hash);
      if (!known?.copy || known.copy !== cache.peek()) return check(token, hash);
      return msLeft(known.identity) > 0 ? { identity: known.identity } : { refusal: EXPIRED };
    },
  };
}
