import { Cron } from "croner";
import fc from "fast-check";
import { expect, test } from "vitest";
import { openCursors } from "./cursor.ts";
import { ticksBetween } from "./on-schedule.ts";
import { startScene } from "./triggers.fixture.ts";

const YEARLY = { name: "report", schedule: "0 0 1 7 *", timeZone: "Asia/Taipei", assistant: "default", prompt: "Go." };
const KEY = ["main", "schedule", "report"];
const YEAR_MS = 365.25 * 86_400_000;

/** Every tick that a replica which is always up would take, looking once a minute. */
function ticksOf(line, from, hours) {
  const cron = new Cron(line, { timezone: "America/New_York" });
  const ticks = [];
  for (
    let [time, now] = [Date.parse(from), Date.parse(from)];
    now < Date.parse(from) + hours * 3_600_000;
    now += 60_000
  ) {
    const { last } = ticksBetween(cron, time, now) ?? {};
    if (last) ticks.push(new Date((time = last)).toISOString().slice(11, 16));
  }
  return ticks;
}

test.each([
  ["a time that daylight saving skips comes at the change", "30 2 * * *", "2026-03-08T05:00Z", ["07:00"]],
  ["a time that it repeats comes once", "30 1 * * *", "2026-11-01T04:00Z", ["05:30"]],
  ["an hourly tick stays hourly", "30 * * * *", "2026-11-01T04:00Z", ["04:30", "05:30", "06:30", "07:30"]],
])("%s", (_title, line, from, ticks) => expect(ticksOf(line, from, 4)).toEqual(ticks));

test("the first and the last tick of a span are those that counting through it finds", () => {
  const lines = fc.constantFrom("0 */5 * * *", "30 1,2 * * *", "0 9 * * MON-FRI", "15 * * * *", "@monthly");
  const starts = fc.constantFrom(Date.parse("2026-03-06"), Date.parse("2026-10-30"));
  fc.assert(
    fc.property(lines, starts, fc.nat(2e8), fc.nat(2e8), (line, start, offset, length) => {
      const cron = new Cron(line, { timezone: "America/New_York" });
      const [after, all] = [start + offset, []];
      for (let tick = new Date(after); (tick = cron.nextRun(tick)) <= after + length; ) all.push(tick.getTime());
      expect(ticksBetween(cron, after, after + length)).toEqual(all[0] && { first: all[0], last: all.at(-1) });
    }),
    { seed: 18, numRuns: 60 },
  );
});

/** A scene in which the yearly trigger last ran some years ago. */
async function afterYears(years) {
  const scene = await startScene();
  const cursors = await openCursors(scene.bus);
  const time = Date.now() - years * YEAR_MS;
  await cursors.put(KEY, { salt: "s", after: 0, time, schedule: `${YEARLY.schedule} Asia/Taipei` });
  return { ...scene, cursors };
}

test("of the ticks that were missed, the last starts a run and the others are reported", async () => {
  const { replica, runs, events, gemini } = await afterYears(3);
  await Promise.all([replica([YEARLY]), replica([YEARLY])]);
  await expect.poll(runs).toMatchObject([{ status: "done", trigger: { name: "report" }, owner: "trigger/report" }]);
  expect(gemini.requests[0].contents[0].parts[0].text).toMatch(/^Go\.\n\n\(\d{4}-07-01 00:00:00 Asia\/Taipei\)$/);
  expect(await events("toolbus.trigger.skipped")).toMatchObject([{ data: { reason: "missed" } }]);
});

// Its claim, its tick, the thread, the log, the index, the job and the event.
test.each([2, 4, 7])("a tick starts one run when its replica dies after write %i", async (fatal) => {
  const { replica, runs, gemini, cursors } = await afterYears(1);
  let [writes, died] = [0, false];
  await replica([YEARLY], { afterWrite: (bus) => ++writes === fatal && bus.close().then(() => (died = true)) });
  await expect.poll(() => died).toBe(true);
  await replica([YEARLY]);
  await expect.poll(async () => (await cursors.get(KEY)).value.isDue).toBe(false);
  await expect.poll(runs).toMatchObject([{ status: "done" }]);
  expect(gemini.requests).toHaveLength(1);
});

test("a changed schedule begins at the present", async () => {
  const { replica, cursors } = await afterYears(3);
  await replica([{ ...YEARLY, schedule: "0 0 2 7 *" }]);
  const state = async () => (await cursors.get(KEY)).value;
  await expect.poll(state).toMatchObject({ schedule: "0 0 2 7 * Asia/Taipei" });
  expect(ticksBetween(new Cron("0 0 2 7 *"), (await state()).time, Date.now())).toBeUndefined();
});

test("a tick is skipped while the last one's run is at work", async () => {
  let answer;
  const answered = new Promise((resolve) => (answer = resolve));
  const { replica, runs, events } = await startScene(() => answered);
  await replica([{ ...YEARLY, schedule: "* * * * * *" }]);
  await expect
    .poll(async () => (await events("toolbus.trigger.skipped")).map(({ data }) => data.reason))
    .toContain("overlap");
  expect(await runs()).toHaveLength(1);
  answer({ text: "Done." });
  await expect.poll(async () => (await runs()).length).toBeGreaterThan(1);
});
