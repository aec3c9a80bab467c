import { pipeline } from "node:stream/promises";
import type { CloudEvent } from "@toolbus/bus";
import { codeOf, printable } from "@toolbus/runtime";
import { matchesGlob } from "@toolbus/runtime/glob";
import { joinStorage } from "../operator.ts";
import { report, type Session } from "../session.ts";

interface EventsOptions {
  type?: string;
  /** In milliseconds before now. */
  since?: number;
  follow?: boolean;
  json?: boolean;
}

function lineOf({ time, type, subject, caller, user, customer, data, traceid }: CloudEvent): string {
  const by = user === undefined || caller.endsWith(`:${user}`) ? caller : `${caller} for ${user}`;
  const parts = [time, type, subject, `by ${by}`, customer !== user && customer && `customer ${customer}`];
  const more = [JSON.stringify(data), traceid && `trace ${traceid}`];
  // An event's text must not pass for another line of the log.
  return printable([...parts, ...more].filter(Boolean).join("  ")).replace(/[\n\u2028\u2029]/g, " ");
}

export async function events(session: Session, { type = "*", since, follow, json }: EventsOptions): Promise<void> {
  const { bus, where } = await joinStorage(session, "mcp-bridge toolbus events");
  const from = since === undefined ? -Infinity : Date.now() - since;
  let isEmpty = true;

  async function* lines(): AsyncGenerator<string> {
    for await (const { value: event } of follow ? bus.events.follow(0, session.signal) : bus.events.read()) {
      if (session.signal.aborted) return;
      if (!matchesGlob(type, event.type) || Date.parse(event.time) < from) continue;
      isEmpty = false;
      yield `${json ? JSON.stringify(event) : lineOf(event)}\n`;
    }
  }

  await pipeline(lines, process.stdout, { end: false }).catch((error: unknown) => {
    // The reader has left, as `head` does.
    if (codeOf(error) !== "EPIPE") throw error;
  });
  if (isEmpty && !follow) report(`There is no such event in ${where}.`);
}
