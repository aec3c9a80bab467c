import { promisify } from "node:util";
import { gunzip, gzip } from "node:zlib";
import type { ServiceContext } from "@toolbus/bus";
import { messageOf } from "@toolbus/runtime";
import { z } from "zod";

/** How long a copy is kept for the day when its service is down. */
export const KEEP_MS = 7 * 24 * 60 * 60 * 1000;
/** @limit The cache of outside services' replies. A reply that does not fit is not cached. */
const MAX_BYTES = 128 * 1024 * 1024;

export interface Copy {
  value: unknown;
  fetchedAt: number;
}

/** What outside services have said, shared by all replicas. */
export interface Cache {
  get(key: string): Promise<Copy | undefined>;
  /** A copy that does not fit is logged and dropped. */
  put(key: string, value: unknown): Promise<void>;
}

/** @stored cache 1 Parsed replies of outside services, and never a failure. Kept for 7 days. */
export async function openCache({ bus, telemetry }: ServiceContext): Promise<Cache> {
  const schema = z.object({ fetchedAt: z.number(), gzip: z.string() });
  const bucket = await bus.bucket({ name: "cache", version: 1, schema, ttlMs: KEEP_MS, maxBytes: MAX_BYTES });
  return {
    async get(key) {
      const stored = (await bucket.get(key))?.value;
      if (!stored) return undefined;
      const json = await promisify(gunzip)(Buffer.from(stored.gzip, "base64"));
      return { value: JSON.parse(json.toString()).value, fetchedAt: stored.fetchedAt };
    },
    async put(key, value) {
      // Wrapped, since a bare `undefined` is not JSON.
      const packed = await promisify(gzip)(JSON.stringify({ value }));
      await bucket.put(key, { fetchedAt: Date.now(), gzip: packed.toString("base64") }).catch((error: unknown) => {
        telemetry.log.warn(`A reply could not be cached: ${messageOf(error)}`);
      });
    },
  };
}
