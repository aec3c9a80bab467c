import { beforeEach, expect, test } from "vitest";
import { info } from "../api.ts";
import { ResultView } from "./index.tsx";

const plan = { city: "Vienna", date: "2026-05-01", stops: [] };
const view = (name: string, data?: Record<string, unknown>, isError = false) =>
  ResultView({ name, text: "", data, isError });

beforeEach(() => {
  const before = info.value;
  info.value = { ...before, examples: true };
  return () => void (info.value = before);
});

test("has a card only for a built-in tool's successful result", () => {
  expect(view("plan_day", plan)).not.toBeNull();
  expect(view("plan_day", plan, true)).toBeNull();
  expect(view("constructor", plan)).toBeNull();
});

test.each([undefined, {}, { ...plan, date: "2026-02-30" }, { ...plan, stops: [null] }, { ...plan, warnings: "late" }])(
  "has no card when a tool of the same name gives %j",
  (data) => {
    expect(view("plan_day", data)).toBeNull();
  },
);
