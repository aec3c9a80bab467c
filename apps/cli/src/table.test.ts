import { expect, it } from "vitest";
import { table } from "./table.ts";

it("lines up Chinese and numbers, and spells out what a terminal would obey", () => {
  const rows = [
    ["USER", "CALLS"],
    ["王小明", 1],
    ["\u202ea\nb", 1234567],
  ];
  expect(table(rows).split("\n")).toEqual([
    "USER              CALLS",
    "王小明                1",
    "\\u{202e}a\\nb  1,234,567",
    "",
  ]);
});
