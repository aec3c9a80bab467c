import { addDays, isWeekend } from "@toolbus/runtime";
import { expect, test } from "vitest";
import { loadCalendar } from "./holidays.ts";

// The expected days are those of Python's `holidays` 0.105, with which 2028 to 2040 were compared too.
test.each([
  [2026, "01-01 02-16 02-17 02-18 02-19 02-20 02-27 04-03 04-06 05-01 06-19 09-25 09-28 10-09 10-26 12-25"],
  [2027, "01-01 02-04 02-05 02-08 02-09 02-10 03-01 04-05 04-06 04-30 06-09 09-15 09-28 10-11 10-25 12-24 12-31"],
])("knows Taiwan's weekdays off in %i, substitute days included", async (year, expected) => {
  const { isOff } = await loadCalendar("tw");
  const days = Array.from({ length: 365 }, (_, index) => addDays(`${year}-01-01`, index));
  const off = days.filter((day) => isOff(day) && !isWeekend(day));
  expect(off.map((day) => day.slice(5)).join(" ")).toBe(expected);
});

test("tells China's holidays and make-up working days from ordinary days", async () => {
  const { isOff, covers } = await loadCalendar("cn");
  expect(["2026-02-23", "2026-02-28", "2026-03-02"].map(isOff)).toEqual([true, false, undefined]);
  expect([2003, 2004, 2027, 2099].map(covers)).toEqual([false, true, true, false]);
});
