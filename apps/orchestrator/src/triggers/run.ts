import { ownerId } from "@toolbus/access";
import type { CloudEvent } from "@toolbus/bus";
import { digestOf, readTrace } from "@toolbus/runtime";
import { startOnce } from "../runs/start.ts";
import { callerOf } from "./report.ts";
import type { EventTrigger, Schedule } from "./trigger.ts";
import type { Turn } from "./turn.ts";

/** The run lies among its person's own, and is erased with them. Only the trigger vouches for it, so they cannot read it. */
function ownerOf(name: string, event: CloudEvent | undefined): string {
  const person = event?.customer ?? (event?.staff ? undefined : event?.user);
  return person === undefined ? `trigger/${name}` : ownerId(person, `trigger ${name}`);
}

/** Starts the one run that a trigger has for this `occasion`, or finishes starting it. Gives its id. */
export async function startRun(
  { settings, store, cursor, report, requireBridge }: Turn,
  { name, assistant }: EventTrigger | Schedule,
  { occasion, question, event }: { occasion: string; question: string; event?: CloudEvent },
): Promise<string> {
  await requireBridge();
  const id = digestOf(`${cursor.state.salt} ${occasion}`);
  const caller = callerOf(name, event);
  const header = {
    id,
    uid: id,
    threadId: id,
    owner: ownerOf(name, event),
    ownerName: caller.name,
    caller,
    trigger: { name, type: event?.type, subject: event?.subject },
    assistant,
    createdAt: new Date(store.now()).toISOString(),
    sample: settings.TOOLBUS_SAMPLE,
  };
  await startOnce(settings, store, { header, question, trace: readTrace((key) => event?.[key]) });
  await report.started(id, event);
  return id;
}
