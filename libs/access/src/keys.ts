import { hash, randomBytes } from "node:crypto";
import { type Bus, StorageFullError } from "@toolbus/bus";
import { UserError } from "@toolbus/runtime";
import { z } from "zod";

// All keys are one stored value, the ring. Full storage takes no write but still erases, so each key has a marker too,
// and works only while that exists.

/** @limit Keys that work. One more is refused. */
const MAX_KEYS = 1000;
/** @limit All keys together, with their lists. One more is refused. */
const MAX_RING_BYTES = 900 * 1024;
const MAX_RATE = 1_000_000;
const MAX_DAILY_TOKENS = 10 ** 12;
const RING = "ring";
const SECRET = "signing-secret";
const MARKERS = "markers";
const CHANGE_TOPIC = "keys-changed";

const RATE_RULE = `A rate is a whole number from 1 to ${MAX_RATE} a minute, such as 60/min.`;
const CUSTOMER_RULE = "A customer is 1 to 200 characters on one line.";
const BUDGET_RULE = "A daily budget is a whole number of tokens, from 1 to a trillion.";

/** The id of a user or a customer. */
export const personSchema = z
  .string()
  .trim()
  .regex(/^\P{Cc}{1,200}$/u, CUSTOMER_RULE);

/** What a key is called and what it may do. A limit that is absent does not apply. */
const limitsSchema = z.object({
  name: z
    .string()
    .regex(/^[\p{L}\p{N}][\p{L}\p{M}\p{N}_.@-]{0,63}$/u, "A name is up to 64 letters, digits and . _ @ - marks."),
  tools: z
    .array(z.string().regex(/^[\w.-]{1,128}$/, "Give tools by their exact names, with commas and no wildcards."))
    .min(1, "Name at least one tool.")
    .optional(),
  prompts: z
    .array(z.string().regex(/^[^\p{Cc}*]{1,128}$/u, "Give prompts by their exact names, with commas and no wildcards."))
    .min(1, "Name at least one prompt.")
    .optional(),
  resources: z
    .array(
      z
        .string()
        .max(4096)
        .regex(
          /^(\*|[a-z][a-z\d+.-]*:[^\p{Cc}*]*\*?)$/iu,
          "Give each resource as a URI, or as the beginning of one followed by *.",
        ),
    )
    .min(1, "Name at least one resource.")
    .optional(),
  perMinute: z.int(RATE_RULE).min(1, RATE_RULE).max(MAX_RATE, RATE_RULE).optional(),
  assistants: z
    .array(
      z.string().regex(/^[^\p{Cc}*]{1,64}$/u, "Give assistants by their exact names, with commas and no wildcards."),
    )
    .min(1, "Name at least one assistant.")
    .optional(),
  dailyTokens: z.int(BUDGET_RULE).min(1, BUDGET_RULE).max(MAX_DAILY_TOKENS, BUDGET_RULE).optional(),
  customer: personSchema.optional(),
  /** It may act as any user and customer, whom it names in a header. */
  forUsers: z.boolean().optional(),
  staff: z.boolean().optional(),
});

export const grantSchema = limitsSchema.refine(
  ({ customer, forUsers, staff }) => customer === undefined || !(forUsers || staff),
  "A key for one customer cannot also be for staff or for other users.",
);

const keySchema = limitsSchema.extend({ id: z.string(), hash: z.string(), createdAt: z.string() });
const ringSchema = z.object({
  signingSecret: z.string(),
  keys: z.array(keySchema.extend({ marked: z.boolean().optional() })),
});

export type Grant = z.infer<typeof grantSchema>;
export type StoredKey = z.infer<typeof keySchema>;
export type Ring = { signingSecret: string; keys: StoredKey[] };
type RingKeys = z.infer<typeof ringSchema>["keys"];

export interface Keys {
  /** Nothing until the first key is created. From then on there is a ring, even an empty one. */
  read(): Promise<Ring | undefined>;
  /** Returns the key itself, which is stored nowhere. Throws a `UserError` when the name is taken. */
  create(grant: Grant): Promise<string>;
  /** Throws a `UserError` when there is no such key. */
  revoke(name: string): Promise<void>;
  /** The ring's, which it takes over from the time before there were keys. */
  signingSecret(): Promise<string>;
  /** Gives a marker to each key that was made without one. */
  upgrade(): Promise<void>;
  /** A hint that `read` has news. It is lost if NATS is away. */
  onChange(listener: () => void): void;
}

export function newSecret(): string {
  return `tbk_${randomBytes(32).toString("base64url")}`;
}

/** A key is 256 random bits, so a salt or a slow hash would add nothing. */
export function hashOf(secret: string): string {
  return hash("sha256", secret);
}

/**
 * @stored keys 1 Keys' SHA-256 hashes and limits, a marker for each, and the secret that signs the orchestrator's
 * tokens. Kept for good.
 * @event toolbus.key.created A key was made. The subject is its name.
 * @event toolbus.key.revoked A key was revoked. The subject is its name.
 */
export async function openKeys(bus: Bus): Promise<Keys> {
  const bucket = await bus.bucket({ name: "keys", version: 1, schema: ringSchema });
  const markers = await bus.bucket({ name: "keys", version: 1, schema: z.literal(true) });
  const secrets = await bus.bucket({ name: "keys", version: 1, schema: z.string() });

  async function signingSecret(): Promise<string> {
    const ring = (await bucket.get(RING))?.value;
    return ring?.signingSecret ?? String(await secrets.update(SECRET, (known) => (known ? undefined : newSecret())));
  }

  /** A marker is written before its key, so it must be read after it. */
  async function working(keys: RingKeys): Promise<RingKeys> {
    const marked = new Set((await markers.keys([MARKERS])).map(([, id]) => id));
    return keys.filter((key) => !key.marked || marked.has(key.id));
  }

  async function change(next: (keys: RingKeys) => RingKeys): Promise<void> {
    await bucket.update(RING, async (ring) => ({
      signingSecret: ring?.signingSecret ?? (await signingSecret()),
      keys: next(await working(ring?.keys ?? [])),
    }));
    bus.broadcast(CHANGE_TOPIC, "");
  }

  /** A revocation must work on full storage too. Only the operator makes and revokes keys. */
  function record(type: string, { id, name, customer, forUsers, staff }: StoredKey): Promise<void> {
    return bus.events.record({ type, subject: name, caller: undefined, customer, data: { id, name, forUsers, staff } });
  }

  async function stored(): Promise<z.infer<typeof ringSchema> | undefined> {
    const ring = (await bucket.get(RING))?.value;
    return ring && { ...ring, keys: await working(ring.keys) };
  }

  return {
    async read() {
      const ring = await stored();
      return ring && { ...ring, keys: ring.keys.map(({ marked: _marked, ...key }) => key) };
    },
    signingSecret,
    async upgrade() {
      const ids = (await stored())?.keys.flatMap(({ id, marked }) => (marked ? [] : id)) ?? [];
      if (ids.length === 0) return;
      for (const id of ids) await markers.put([MARKERS, id], true);
      await change((keys) => keys.map((key) => (ids.includes(key.id) ? { ...key, marked: true } : key)));
    },
    async create(grant) {
      const secret = newSecret();
      // A name can be used again after a revocation. The id cannot, so the new key inherits nothing.
      const id = randomBytes(12).toString("hex");
      const key = keySchema.parse({ ...grant, id, hash: hashOf(secret), createdAt: new Date().toISOString() });
      await markers.put([MARKERS, id], true);
      await change((keys) => {
        if (keys.some(({ name }) => name === key.name)) {
          throw new UserError(`A key named ${key.name} already exists. Revoke it first, or choose another name.`);
        }
        const all = [...keys, { ...key, marked: true }];
        if (all.length <= MAX_KEYS && Buffer.byteLength(JSON.stringify(all)) <= MAX_RING_BYTES) return all;
        throw new UserError(`The limit is ${MAX_KEYS} keys and ${MAX_RING_BYTES / 1024} KiB. Revoke a key first.`);
      }).catch(async (error: unknown) => {
        if (error instanceof UserError) await markers.erase([MARKERS, id]);
        throw error;
      });
      await record("toolbus.key.created", key);
      return secret;
    },
    async revoke(name) {
      const key = (await stored())?.keys.find((each) => each.name === name);
      // The name is not repeated, in case the key itself was given by mistake.
      if (!key) throw new UserError("No key has that name. `toolbus keys list` shows the names.");
      await markers.erase([MARKERS, key.id]);
      await change((keys) => keys.filter(({ id }) => id !== key.id)).catch((error: unknown) => {
        if (!(key.marked && error instanceof StorageFullError)) throw error;
        bus.broadcast(CHANGE_TOPIC, "");
      });
      await record("toolbus.key.revoked", key);
    },
    onChange: (listener) => void bus.listen(CHANGE_TOPIC, listener),
  };
}
