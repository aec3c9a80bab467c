import fc from "fast-check";
import { expect, test } from "vitest";
import { MAX_SUMMARY_CHARS, summarise } from "./reply.ts";

test.each([
  ["A hall of clocks from four centuries.", ` Built beside St. Mary's${" and so on".repeat(30)}.`],
  [`${"館內收藏四個世紀的時鐘，".repeat(4)}值得一看。`, "後面還有很多".repeat(40)],
])("a long description ends with its last whole sentence: %s", (opening, rest) => {
  expect(summarise(opening + rest)).toBe(opening);
});

test("a summary is a well-formed opening of its text, within the limit", () => {
  const pieces = fc.array(fc.constantFrom("Word", "word", " ", ". ", "。", "館", "𠮷"), {
    maxLength: 300,
    size: "max",
  });
  fc.assert(
    fc.property(pieces, (parts) => {
      const summary = summarise(parts.join(""));
      expect(summary.length).toBeLessThanOrEqual(MAX_SUMMARY_CHARS);
      expect(summary).not.toMatch(/\p{Surrogate}/u);
      expect(parts.join("").startsWith(summary.replace(/…$/, ""))).toBe(true);
    }),
    { seed: 3 },
  );
});
