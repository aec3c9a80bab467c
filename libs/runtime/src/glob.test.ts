import fc from "fast-check";
import { expect, it } from "vitest";
import { matchesGlob } from "./glob.ts";

it("agrees with a regular expression", () => {
  const over = (...units) => fc.string({ unit: fc.constantFrom(...units), maxLength: 7 });
  fc.assert(
    fc.property(over("a", "b", "*"), over("a", "b"), (pattern, name) => {
      expect(matchesGlob(pattern, name)).toBe(new RegExp(`^${pattern.replaceAll("*", ".*")}$`).test(name));
    }),
    { seed: 17, numRuns: 2000 },
  );
});

it("gives no other character a meaning", () => {
  expect(["a.c", "a?c", "[a]bc"].filter((pattern) => matchesGlob(pattern, "abc"))).toEqual([]);
});
