import type { CloudEvent } from "@toolbus/bus";
import { digestOf } from "@toolbus/runtime";
import { matchesGlob } from "@toolbus/runtime/glob";
import type { CursorState } from "./cursor.ts";
import { chainOf } from "./report.ts";
import type { Turn } from "./turn.ts";

/** How many of others' events a trigger passes before it stores its place. */
const CHECKPOINT_EVERY = 1000;

/** Keys and orders are shared by sample stacks and live ones, and most commands have no `--sample`. */
const COMMAND_SOURCE = "/toolbus/cli";

/** Gives what else changes as the cursor passes the event, or "wait" to be given it again. */
type Handler = (event: CloudEvent, revision: number) => Promise<Partial<CursorState> | "wait">;

/** The same for an event that was stored twice. Two customers' tickets may have one number. */
export const identityOf = ({ source, id, user, customer }: CloudEvent): string =>
  digestOf(JSON.stringify([source, id, user, customer]));

/** A stream that was deleted numbers its events from 1 again. A node that only lags still has the old ones. */
async function isNewStream({ bus, cursor }: Turn): Promise<boolean> {
  for await (const { value: first } of bus.events.read()) return Date.parse(first.time) > cursor.state.time;
  return false;
}

/** Hands over a trigger's events in order, from its cursor to the stream's end. Those that it has led to are not among them. */
export async function walkEvents(turn: Turn, trigger: { name: string; on: string }, handle: Handler): Promise<void> {
  const { bus, settings, cursor, report, signal } = turn;
  const last = await bus.events.lastRevision();
  if (last === cursor.state.after) return;
  if (last < cursor.state.after && (await isNewStream(turn))) await cursor.save({ after: 0, retry: undefined });

  const isOurs = ({ sample = false, source }: CloudEvent): boolean =>
    settings.TOOLBUS_SAMPLE ? sample || source === COMMAND_SOURCE : !sample;
  const isWanted = (event: CloudEvent): boolean =>
    matchesGlob(trigger.on, event.type) && isOurs(event) && !chainOf(event).includes(trigger.name);

  /** JSON can be read to a greater depth than it can be written. */
  async function skipIfTooDeep(error: unknown, event: CloudEvent): Promise<object> {
    if (!(error instanceof RangeError)) throw error;
    const message = "An event is skipped, since its data is nested too deeply.";
    await report.trouble("skipped", { reason: "invalid_event", message }, event);
    return {};
  }

  let { after, time } = cursor.state;
  for await (const { value: event, revision } of bus.events.read({ after })) {
    if (signal.aborted) break;
    const change = isWanted(event)
      ? await handle(event, revision).catch((error: unknown) => skipIfTooDeep(error, event))
      : undefined;
    if (change === "wait") break;
    [after, time] = [revision, Date.parse(event.time)];
    if (change || after - cursor.state.after >= CHECKPOINT_EVERY) await cursor.save({ ...change, after, time });
  }
  if (after > cursor.state.after) await cursor.save({ after, time });
}
