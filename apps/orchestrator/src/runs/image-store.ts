import { type Bucket, type ServiceContext, StorageFullError } from "@toolbus/bus";
import { COPIES, type Reservation } from "@toolbus/runtime";
import { z } from "zod";
import type { Images } from "../graph/images.ts";
import type { OrchestratorSettings } from "../settings.ts";

const NAME = "run-images";
/** An image is stored in parts, which fit a NATS message. */
const PART_CHARS = 512 * 1024;
/**
 * @limit Stored parts of images, each up to 512 KiB, of all threads together. The oldest are dropped, and the model is
 * told.
 */
const MAX_PARTS = 512;
const MEMORY_WAIT_MS = 30_000;

/** Images are too large for a run's log, and a run can do without them, so no failure here fails one. */
export interface ImageStore {
  /** For one invocation in the thread with this key. What it holds is counted in `memory`. */
  open(thread: string[], memory: Reservation, signal: AbortSignal): Images;
  /** In base64. Nothing for one that is no longer kept. */
  read(thread: string[], id: string): Promise<string | undefined>;
  erase(thread: string[]): Promise<void>;
}

/**
 * Its bucket is made for the first image.
 * @stored run-images 1 The latest images of tools' results, in parts, for at most as long as their threads.
 */
export function createImageStore({ bus, settings, telemetry }: ServiceContext<OrchestratorSettings>): ImageStore {
  let opened: Bucket<string> | undefined;
  const bucket = async (): Promise<Bucket<string>> =>
    (opened ??= await bus.bucket({ version: 1, name: NAME, schema: z.string(), ttlMs: settings.TOOLBUS_THREAD_TTL }));
  function warn(error: unknown): undefined {
    telemetry.log.warn({ err: error }, "An image was not stored or read.");
  }

  async function write(path: string[], data: string, signal: AbortSignal): Promise<void> {
    const parts = await bucket();
    let revision = 0;
    try {
      for (let at = 0; at * PART_CHARS <= data.length && !signal.aborted; at++)
        revision = await parts.put([...path, String(at)], data.slice(at * PART_CHARS, (at + 1) * PART_CHARS));
    } catch (error) {
      // Runs need the room more.
      if (error instanceof StorageFullError) await parts.clear([]);
      throw error;
    }
    if (revision > MAX_PARTS) await parts.clear([], revision - MAX_PARTS + 1);
  }

  /** The last part is never full, so one that is missing shows. */
  async function read(path: string[]): Promise<string | undefined> {
    const parts = await bucket();
    for (let data = "", at = 0; ; at++) {
      const part = (await parts.get([...path, String(at)]))?.value;
      if (part === undefined) return undefined;
      data += part;
      if (part.length < PART_CHARS) return data;
    }
  }

  function open(thread: string[], memory: Reservation, signal: AbortSignal): Images {
    let held = new Map<string, string>();
    const heldChars = (): number => [...held.values()].reduce((sum, data) => sum + data.length, 0);
    return {
      async keep(images) {
        for (const { id, data } of images) if (data !== undefined) held.set(id, data);
        memory.force(heldChars());
        for (const { id, data } of images)
          if (data !== undefined) await write([...thread, id], data, signal).catch(warn);
      },
      async load(refs) {
        held = new Map([...held].filter(([id]) => refs.some((ref) => ref.id === id)));
        const chars = refs.reduce((sum, { bytes }) => sum + (bytes * 4) / 3, 0);
        const giveUpAt = performance.now() + MEMORY_WAIT_MS;
        if (!(await memory.resizeWhile(chars * COPIES, () => !signal.aborted && performance.now() < giveUpAt))) {
          held.clear();
          memory.force(0);
          return new Map();
        }
        for (const { id } of refs) {
          const data = held.get(id) ?? (await read([...thread, id]).catch(warn));
          if (data !== undefined) held.set(id, data);
        }
        return new Map(held);
      },
      release: () => memory.force(heldChars()),
    };
  }

  return {
    open,
    read: (thread, id) => read([...thread, id]),
    async erase(thread) {
      if (opened || (await bus.hasBucket(NAME))) await (await bucket()).clear(thread);
    },
  };
}
