import fc from "fast-check";
import { expect, it } from "vitest";
import { answerDifferences } from "./answers.ts";

const compare = (answer, got, sources = []) => answerDifferences({ answer }, got, sources);

it.each([
  ["The refund is 1,299.00 CNY, by 2026-03-17.", "By March 17 you get **¥1299** back."],
  ["3月17日前可退 39 元，气温 8°C ~ 13°C。", "气温在8到13度之间；2026年3月17日之前，可退款３９.００元。"],
  ["You have 7 days. Again: 7 days.", "There are 7 days left."],
  ["1. Museum (09:00-17:30)\n2. Park", "The park, and the museum from 9 am to 5:30 p.m."],
  ["開放到 17:00。", "下午5:00關門。"],
  ["Order ORD-001 (#1001): see https://example.org/7", "Your order is on its way."],
  ["It costs $39.", "It costs 39 in all, for 2 items."],
  ["Ticket 7300000000000000123 is open.", "Open: 7300000000000000123."],
])("passes %j reworded as %j", (expected, got) => {
  expect(compare(expected, got)).toEqual([]);
});

it.each([
  ["The refund is 39.00 CNY.", "The refund is 39.40 CNY.", "39.00 CNY", "39.40 CNY"],
  ["It costs $39.", "It costs €39.", "$39", "€39"],
  ["It is 4.4°C.", "It is 4°C.", "4.4°C", "4°C"],
  ["最低 -3°C", "最低 3°C", "-3°C", "3°C"],
  ["The balance moved by -3 points.", "The balance moved by 3 points.", "-3", "3"],
  ["By 2026-03-17.", "By 17 March 2027.", "2026-03-17", "17 March 2027"],
  ["签收后 7 天内", "签收后 14 天内", "7", "14"],
  ["You have 7 days.", "You have some days.", "7", "nothing"],
  ["Open until 17:00.", "Open until 17:30.", "17:00", "17:30"],
  ["Ticket 7300000000000000123.", "Ticket 7300000000000000124.", "7300000000000000123", "7300000000000000124"],
  ["Version 1.2.3 is out.", "Version 1.2.4 is out.", "1.2.3", "1.2.4"],
  ["Today 8°C, then 8°C and 13°C.", "Today 8°C, then 13°C and 13°C.", "8°C", "13°C"],
])("fails %j against %j", (expected, got, wanted, instead) => {
  expect(compare(expected, got)).toEqual([`Figures in the answer: expected ${wanted}, got ${instead}`]);
});

it("fails an added amount only if no tool gave it", () => {
  const got = "The refund is $39, less a fee of $5.";
  expect(compare("$39", got, [{ fee: 5 }])).toEqual([]);
  expect(compare("$39", got)).toEqual(["Figures in the answer that neither the case nor a tool gave: $5"]);
});

it("finds what must be said in any case and format, but not inside another number", () => {
  const answer = "You’ll get a **Refund** of ¥1,299.00 (in 114 days), by March 17. 這是示例訂單。";
  const said = ["you'll get a refund", 1299, "2026-03-17", "(in 114", "示例"];
  const unsaid = ["14 days", "in 11", 299, "$1299", "2026-03-18", "exchange", "a.refund"];
  expect(answerDifferences({ mustSay: [...said, ...unsaid] }, answer, [])).toEqual(
    unsaid.map((each) => `The answer does not say ${JSON.stringify(each)}`),
  );
});

it("passes any text against itself", () => {
  const piece = fc.oneof(fc.nat(3000).map(String), fc.constantFrom(..."-.,:/ \n$°元月日度a".split(""), "pm", "March "));
  const text = fc.array(piece, { maxLength: 25, size: "max" }).map((pieces) => pieces.join(""));
  fc.assert(
    fc.property(text, (answer) => compare(answer, answer).length === 0),
    { seed: 17, numRuns: 2000 },
  );
});

it("passes figures in any order, and fails when one is edited, even into another of them", () => {
  const forms = [(n) => `$${n}.50`, (n) => `${n}°C`, (n) => `${n} items`, (n) => `5月${n}日`, (n) => `${n}:15`];
  const figure = fc.tuple(fc.constantFrom(...forms), fc.integer({ min: 1, max: 4 }));
  fc.assert(
    fc.property(fc.array(figure, { minLength: 1 }), fc.integer({ min: 1, max: 3 }), ([[form, n], ...rest], step) => {
      const text = (all) => all.map(([write, value]) => `we have ${write(value)}`).join("; ");
      const answer = text([...rest, [form, n]].toReversed());
      expect(compare(text([[form, n], ...rest]), answer)).toEqual([]);
      expect(compare(text([[form, n + step], ...rest]), answer)).not.toEqual([]);
    }),
    { seed: 17, numRuns: 1000 },
  );
});
