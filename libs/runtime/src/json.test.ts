import fc from "fast-check";
import { expect, it } from "vitest";
import { LongInteger, parseJson, parseNumber } from "./json.ts";

it("writes back every digit of any integer, wherever it stands", () => {
  fc.assert(
    fc.property(fc.bigInt({ min: -(10n ** 40n), max: 10n ** 40n }), fc.string({ unit: "grapheme" }), (id, words) => {
      const text = `{"a":${JSON.stringify(words)},"id":${id},"in":[${id},{"deep":${id}}],"as":"${id}"}`;
      expect(JSON.stringify(parseJson(text))).toBe(text);
    }),
    { seed: 1 },
  );
});

it("reads as JSON.parse does all that a number holds", () => {
  const text = '[9007199254740992, 0.30000000000000004, 1234567890123456.5, 1e30, ":7300000000000000123"]';
  expect(parseJson(text)).toStrictEqual(JSON.parse(text));
});

it("gives a long integer that prints whole and still computes", () => {
  const [id] = parseJson("[ 7300000000000000123 ]");
  expect(id).toBeInstanceOf(LongInteger);
  expect([`${id}`, id > 7e18]).toEqual(["7300000000000000123", true]);
});

it("keeps the digits of an integer that stands alone", () => {
  expect(JSON.stringify(parseJson(" -7300000000000000123"))).toBe("-7300000000000000123");
});

it.each([
  ["+007300000000000000123", "integer", "7300000000000000123"],
  ["-7300000000000000123.0", "number", "-7300000000000000123"],
  ["1e3", "integer", "1000"],
  [".5", "number", "0.5"],
  ["1e30", "number", "1e+30"],
  ["1e30", "integer", undefined],
  ["7300000000000000123.5", "integer", undefined],
  ["0x10", "number", undefined],
])("reads %s, typed as an %s, as %s", (text, kind, json) => {
  expect(JSON.stringify(parseNumber(text, kind))).toBe(json);
});
