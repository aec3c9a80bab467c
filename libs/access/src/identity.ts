import { type Caller, personKey } from "@toolbus/bus";
import { digestOf } from "@toolbus/runtime";
import type { StoredKey } from "./keys.ts";
import type { Refusal } from "./refusals.ts";

/** Whom a run acts for. It holds no secret, so it is stored with the run. */
export interface Principal {
  /** Owns threads and sessions. Stable, and never anyone else's. */
  id: string;
  /** The key on which its rights depend. Nothing for a token or a trigger. */
  keyId?: string;
  caller: Caller;
}

/** Who sent a request: a key, a backend's user, or the bearer of a token. */
export interface Identity extends Principal {
  /** Nothing when these requests are not counted. */
  perMinute?: number;
  dailyTokens?: number;
  /** When the token that it came from stops being accepted. */
  expiresAt?: number;
}

/** With neither field, the service is open or the operator calls. */
export type Authentication = { identity?: Identity; refusal?: undefined } | { identity?: undefined; refusal: Refusal };

/** What the id of each of a person's identities begins with, in steps that are parted by slashes. */
export const ownersOf = (person: string): string => `user/${personKey(person)}`;

/** One name may be two people's, so the id also depends on who vouches for it: a key, an issuer or a trigger. */
export function ownerId(person: string, vouchedBy: string): string {
  return `${ownersOf(person)}/${digestOf(JSON.stringify([vouchedBy, person]))}`;
}

export function identityOfKey(key: StoredKey): Identity {
  const { id, name, customer, staff, tools, assistants, prompts, resources, perMinute, dailyTokens } = key;
  const caller = { name, customer, staff, tools, assistants, prompts, resources };
  return { id, keyId: id, caller, perMinute, dailyTokens };
}

/** A backend's user. They go by the key's name and not its id, so that their threads outlast a change of its secret. */
export function identityOfUser(key: StoredKey, user: string): Identity {
  const { caller, ...limits } = identityOfKey(key);
  return {
    ...limits,
    id: ownerId(user, `key ${key.name}`),
    caller: { ...caller, user, customer: user, staff: undefined },
  };
}
