import { randomUUID } from "node:crypto";
import type { Storage } from "./storage.ts";

const STREAM = { name: "toolbus-clock", subjects: ["toolbus.clock.*"] };
const KEEP_MS = 60_000;
const SYNC_MS = 60_000;
/** A reading that took longer than this says too little. */
const MAX_ROUND_TRIP_MS = 500;

/** Milliseconds since the epoch. */
export type Clock = () => number;

/**
 * The NATS server's time, for whatever replicas compare, since their own clocks may disagree. The oldest server tells
 * it only by stamping a stored message. While it cannot, the last reading stands, or else this machine's time.
 * @stored clock 1 Empty messages, whose stamps tell the server's time. Kept for a minute.
 */
export async function openClock(storage: Storage): Promise<Clock> {
  const { client, connection } = storage;
  const subject = `toolbus.clock.${randomUUID()}`;
  await storage.openStream(STREAM, KEEP_MS);
  const { streams } = await storage.manager();
  let offsetMs = Date.now() - performance.now();
  let isSet = false;

  async function sync(): Promise<void> {
    const sentAt = performance.now();
    const { seq } = await client.publish(subject);
    const tookMs = performance.now() - sentAt;
    const { time } = await streams.getMessage(STREAM.name, { seq });
    if (!isSet || tookMs < MAX_ROUND_TRIP_MS) offsetMs = time.getTime() - (sentAt + tookMs / 2);
    isSet = true;
  }

  const trySync = (): Promise<void> =>
    sync().catch((error: unknown) => connection.telemetry.log.debug({ err: error }, "The clock was not read."));
  await trySync();
  const syncing = setInterval(() => void trySync(), SYNC_MS).unref();
  void connection.nats.closed().then(() => clearInterval(syncing));
  return () => Math.round(performance.now() + offsetMs);
}
