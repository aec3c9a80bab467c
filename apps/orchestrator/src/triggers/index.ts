import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import type { Bucket, ServiceContext } from "@toolbus/bus";
import { messageOf, within } from "@toolbus/runtime";
import { localTimeZone } from "@toolbus/runtime/dates";
import type { AgentDefaults } from "../assistants/index.ts";
import type { Store } from "../runs/store.ts";
import type { OrchestratorSettings } from "../settings.ts";
import { createLease, CursorLostError, type CursorState, openCursors } from "./cursor.ts";
import { runOnEvents } from "./on-event.ts";
import { runOnSchedule } from "./on-schedule.ts";
import { createReporters } from "./report.ts";
import type { Trigger } from "./trigger.ts";
import type { Turn } from "./turn.ts";
import { deliverEvents } from "./webhook.ts";

/** How often a trigger is looked at by the replica that holds it, and by one that does not or that has failed. */
const POLL_MS = { holding: 200, waiting: 1000 };
/** How long a step that waits for NATS may hold up a reload or a shutdown. Another replica can do it again. */
const STOP_WAIT_MS = 2000;

export interface Triggers {
  /** Resolves once each new one has its place in the events. One that keeps its name keeps its place. */
  replace(this: void, triggers: readonly Trigger[]): Promise<void>;
  close(): Promise<void>;
}

interface TriggerOptions extends ServiceContext<OrchestratorSettings> {
  store: Store;
  defaults: Pick<AgentDefaults, "timeZone">;
  bridgeAbsence(this: void): Promise<string | undefined>;
}

/** Each trigger goes its own way, on whichever replica of this lane holds it, so none holds up another. */
export function createTriggers(options: TriggerOptions): Triggers {
  const { bus, telemetry, store, defaults, bridgeAbsence } = options;
  const reporterOf = createReporters(bus, telemetry);
  const running = new Map<Trigger, () => Promise<void>>();
  let cursors: Bucket<CursorState> | undefined;

  async function requireBridge(): Promise<void> {
    const absence = await bridgeAbsence();
    if (absence) throw new Error(absence);
  }

  function advance(turn: Turn, trigger: Trigger): Promise<void> {
    if ("webhook" in trigger) return deliverEvents(turn, trigger);
    if ("on" in trigger) return runOnEvents(turn, trigger);
    return runOnSchedule(turn, { ...trigger, timeZone: trigger.timeZone ?? defaults.timeZone ?? localTimeZone() });
  }

  async function start(trigger: Trigger, bucket: Bucket<CursorState>): Promise<void> {
    const { name } = trigger;
    const kind = "webhook" in trigger ? "webhook" : "on" in trigger ? "event" : "schedule";
    const lease = createLease(bus, bucket, [bus.lane, kind, name], store.now);
    const stopping = new AbortController();
    const { signal } = stopping;
    const parts = { ...options, report: reporterOf(name), requireBridge, signal };
    let lastFault = "";

    function complain(error: unknown): false {
      if (signal.aborted || error instanceof CursorLostError || messageOf(error) === lastFault) return false;
      lastFault = messageOf(error);
      telemetry.log.warn({ trigger: name }, `A trigger waits, and loses nothing: ${lastFault}`);
      return false;
    }

    async function takeTurn(): Promise<boolean> {
      const cursor = await lease.take();
      if (cursor) await advance({ ...parts, cursor }, trigger);
      lastFault = "";
      return cursor !== undefined;
    }

    async function work(): Promise<void> {
      while (!signal.aborted) {
        const holds = await takeTurn().catch(complain);
        await sleep(POLL_MS[holds ? "holding" : "waiting"], undefined, { signal }).catch(() => undefined);
      }
    }

    const placed = lease.take().catch(complain);
    const working = placed.then(work);
    running.set(trigger, async () => {
      running.delete(trigger);
      stopping.abort();
      await within(STOP_WAIT_MS, working, undefined);
      lease.release();
    });
    await placed;
  }

  async function replace(triggers: readonly Trigger[]): Promise<void> {
    const isAmong = (all: Iterable<Trigger>, one: Trigger): boolean =>
      [...all].some((each) => isDeepStrictEqual(each, one));
    const added = triggers.filter((trigger) => !isAmong(running.keys(), trigger));
    const bucket = added.length > 0 ? (cursors ??= await openCursors(bus)) : undefined;
    await Promise.all([...running].flatMap(([trigger, stop]) => (isAmong(triggers, trigger) ? [] : stop())));
    if (bucket) await Promise.all(added.map((trigger) => start(trigger, bucket)));
  }

  return { replace, close: () => replace([]) };
}
