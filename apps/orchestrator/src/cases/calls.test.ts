import { parseJson } from "@toolbus/runtime";
import fc from "fast-check";
import { expect, it } from "vitest";
import { callDifferences, createAnswerer } from "./calls.ts";

const call = (name, args, more = {}) => ({ name, arguments: args, result: { text: "" }, ...more });

it("names each field that differs, and each call that is missing or extra", () => {
  const expected = [call("a", { to: { city: "Wien" }, days: 2, tags: ["x"] }), call("b", { id: 1 })];
  const made = [call("c", {}), call("a", { to: { city: "Graz" }, tags: ["x", "y"], days: "2", more: null })];
  expect(callDifferences(expected, made)).toEqual([
    "Extra call: c {}",
    [
      "Different call: a (calls[0])",
      '  to.city: expected "Wien", got "Graz"',
      '  days: expected 2, got "2"',
      '  tags.1: expected nothing, got "y"',
      "  more: expected nothing, got null",
    ].join("\n"),
    'Missing call: b {"id":1} (calls[1])',
  ]);
});

it("tells long integers apart by their last digit, and a list from an object", () => {
  const differences = (a, b) => callDifferences([call("a", parseJson(a))], [call("a", parseJson(b))]);
  expect(differences('{"id":7300000000000000123}', '{"id":7300000000000000123}')).toEqual([]);
  expect(differences('{"id":7300000000000000123}', '{"id":7300000000000000124}')[0]).toContain(
    "id: expected 7300000000000000123, got 7300000000000000124",
  );
  expect(differences('{"x":[]}', '{"x":{}}')[0]).toContain("x: expected [], got {}");
});

it("shows two long values where they part", () => {
  const [a, b] = ["cat", "dog"].map((word) => call("a", { note: `${"x".repeat(900)}${word}${"y".repeat(900)}` }));
  expect(callDifferences([a], [b])[0]).toMatch(/expected …x{40}caty+…, got …x{40}dogy+…$/);
});

it("passes over what is ignored, be it different, absent or added, and over nothing else", () => {
  const expected = [call("a", { id: 1, note: "x", items: [{ n: 1, why: "x" }] }, { ignore: ["note", "items.*.why"] })];
  expect(callDifferences(expected, [call("a", { id: 1, items: [{ n: 1, why: "y" }] })])).toEqual([]);
  expect(callDifferences(expected, [call("a", { id: 1, note: {}, items: [{ n: 2 }] })])).toEqual([
    "Different call: a (calls[0])\n  items.0.n: expected 1, got 2",
  ]);
});

it("leaves the call that ignores for the one that needs it", () => {
  const expected = [call("a", { note: "?" }, { ignore: ["note"] }), call("a", { note: "x" })];
  expect(callDifferences(expected, [call("a", { note: "x" }), call("a", { note: "y" })])).toEqual([]);
});

it("answers identical calls in order, and a wrong one without using up the right one's result", () => {
  const [first, second] = ["1", "2"].map((text) => call("next", { list: "l" }, { result: { text } }));
  const answer = createAnswerer([first, second]);
  const made = [call("next", { list: "m" }), first, first, first, call("next", { list: "m" }), call("other", {})];
  expect(made.map((each) => answer(each)?.result.text)).toEqual(["1", "1", "2", "2", undefined, undefined]);
});

it("passes any order of calls and keys, and fails when one call is dropped, repeated or changed", () => {
  const args = fc.dictionary(fc.constantFrom("a", "b", "c"), fc.jsonValue({ maxDepth: 2 }), { noNullPrototype: true });
  const calls = fc.array(fc.tuple(fc.constantFrom("x", "y"), args), { minLength: 1, maxLength: 6 });
  const shuffled = calls.chain((all) =>
    fc.tuple(fc.constant(all), fc.shuffledSubarray(all, { minLength: all.length })),
  );
  fc.assert(
    fc.property(shuffled, ([all, mixed]) => {
      const expected = all.map(([name, each]) => call(name, each));
      const [one, ...rest] = mixed.map(([name, each]) =>
        call(name, Object.fromEntries(Object.entries(each).reverse())),
      );
      const kinds = (made) => callDifferences(expected, made).map((text) => text.split(" ")[0]);
      expect(kinds([one, ...rest])).toEqual([]);
      expect(kinds(rest)).toEqual(["Missing"]);
      expect(kinds([one, ...rest, { ...one }])).toEqual(["Extra"]);
      expect(kinds([call(one.name, { ...one.arguments, z: 1 }), ...rest])).toEqual(["Different"]);
    }),
    { seed: 17 },
  );
});
