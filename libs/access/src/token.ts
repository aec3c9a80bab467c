import { createHmac, timingSafeEqual } from "node:crypto";
import { callerSchema } from "@toolbus/bus";
import { z } from "zod";
import type { Principal } from "./identity.ts";

// A delegation token lets the orchestrator act for a run's owner at the bridge.

const LIFETIME_MS = 15 * 60_000;
const TOKEN = /^tbd_([\w-]+)\.(\d{1,15})\.([\w-]{43})$/;
const KEY_ID = /^[\da-f]+$/;

/** A key's rights are looked up at each use, so that they end with it. Anyone else's are in the token. */
const claimsSchema = z.union([
  z.object({ keyId: z.string(), user: z.string().optional() }),
  z.object({ id: z.string(), caller: callerSchema }),
]);

export type Claims = z.infer<typeof claimsSchema>;

function signatureOf(secret: string, payload: string, expiresAt: number | string): string {
  return createHmac("sha256", secret).update(`${payload}.${expiresAt}`).digest("base64url");
}

/** A key that acts for itself is named by its bare id, which a bridge of any release can read. */
function payloadOf({ id, keyId, caller }: Principal): string {
  if (keyId === id) return id;
  const claims: Claims = keyId === undefined ? { id, caller } : { keyId, user: caller.user };
  return Buffer.from(JSON.stringify(claims)).toString("base64url");
}

export const isDelegation = (bearer: string): boolean => TOKEN.test(bearer);

export function signToken(secret: string, principal: Principal, now: number): string {
  const [payload, expiresAt] = [payloadOf(principal), now + LIFETIME_MS];
  return `tbd_${payload}.${expiresAt}.${signatureOf(secret, payload, expiresAt)}`;
}

/** Whom a genuine, current token stands for. */
export function readToken(secret: string, token: string, now: number): Claims | undefined {
  const [, payload, expiresAt, signature] = TOKEN.exec(token) ?? [];
  if (!payload || !expiresAt || !signature || Number(expiresAt) <= now) return undefined;
  if (!timingSafeEqual(Buffer.from(signature), Buffer.from(signatureOf(secret, payload, expiresAt)))) return undefined;
  if (KEY_ID.test(payload)) return { keyId: payload };
  return claimsSchema.safeParse(JSON.parse(Buffer.from(payload, "base64url").toString())).data;
}
