import { Cron } from "croner";
import { isActive } from "../runs/run.ts";
import { startRun } from "./run.ts";
import type { Schedule } from "./trigger.ts";
import type { Turn } from "./turn.ts";

/** The first and the last tick after one time and up to another. It halves the span, so a long one costs little more. */
export function ticksBetween(cron: Cron, after: number, until: number): { first: number; last: number } | undefined {
  const next = (time: number): number => cron.nextRun(new Date(time))?.getTime() ?? Infinity;
  const first = next(after);
  if (first > until) return undefined;
  let last = first;
  for (let end = until; next(last) <= until; ) {
    const middle = Math.floor((last + end) / 2);
    if (next(middle) <= until) last = next(middle);
    else end = middle;
  }
  return { first, last };
}

/** Starts a run for the latest tick that has come. The cursor takes the tick first, so a later replica finishes that one. */
export async function runOnSchedule(turn: Turn, trigger: Schedule & { timeZone: string }): Promise<void> {
  const { store, cursor, report } = turn;
  const { schedule: line, timeZone, prompt } = trigger;
  const iso = (time: number): string => new Date(time).toISOString();

  async function takeTick(): Promise<void> {
    const { time, lastRun } = cursor.state;
    const schedule = `${line} ${timeZone}`;
    if (cursor.state.schedule !== schedule) return cursor.save({ schedule, time: store.now() });
    const ticks = ticksBetween(new Cron(line, { timezone: timeZone }), time, store.now());
    if (!ticks) return;
    const before = lastRun === undefined ? undefined : (await store.load(lastRun))?.run;
    const overlaps = before !== undefined && isActive(before);
    if (ticks.first < ticks.last) {
      const message = `The ticks from ${iso(ticks.first)} to before ${iso(ticks.last)} were missed, and start no run.`;
      await report.trouble("skipped", { reason: "missed", message });
    }
    if (overlaps) {
      const message = `The tick of ${iso(ticks.last)} starts no run, since run ${lastRun} is still at work.`;
      await report.trouble("skipped", { reason: "overlap", message });
    }
    await cursor.save({ time: ticks.last, isDue: !overlaps });
  }

  if (!cursor.state.isDue) await takeTick();
  if (!cursor.state.isDue) return;
  const { time } = cursor.state;
  // Swedish dates are ISO's.
  const question = `${prompt}\n\n(${new Date(time).toLocaleString("sv", { timeZone })} ${timeZone})`;
  await cursor.save({ isDue: false, lastRun: await startRun(turn, trigger, { occasion: iso(time), question }) });
}
