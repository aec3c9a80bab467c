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
  ["15:00, 9:30, 09:30, 13:00, 18:00, 00:30", "下午3點，9点30分，上午9点半，中午1:00，傍晚6:00，凌晨12:30"],
  ["14:00-16:00, and 9:00 to 17:00", "2:00-4:00 PM, and 9–5 pm"],
  ["14:00-16:00，19:00-21:00", "下午2:00-4:00，晚上7到9点"],
  ["Ticket 7 has 12,000 views.", "Ticket #7 有1.2万次浏览。"],
  ["From 39元 to 49元, in 3 to 5 days.", "39元-49元，3天-5天。"],
  ["Between $5 and $10.", "$5-$10"],
  ["The balance is -39.00 EUR.", "Balance: -€39"],
  ["20% off for 14 days, until March 2026.", "A 14-day offer of 20 percent, 到2026年3月。"],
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
  ["签收后 7 天内", "签收后 14 天内", "7 天", "14 天"],
  ["You have 7 days.", "You have some days.", "7 days", "nothing"],
  ["Open until 17:00.", "Open until 17:30.", "17:00", "17:30"],
  ["Ticket 7300000000000000123.", "Ticket 7300000000000000124.", "7300000000000000123", "7300000000000000124"],
  ["Version 1.2.3 is out.", "Version 1.2.4 is out.", "1.2.3", "1.2.4"],
  ["Today 8°C, then 8°C and 13°C.", "Today 8°C, then 13°C and 13°C.", "8°C", "13°C"],
  ["You get 30 EUR.", "You get 39 EUR within 30 days.", "30 EUR", "39 EUR"],
  ["退款30元", "退款39元，30天内到账", "30元", "39元"],
  ["Total: 1 CNY", "Mug × 1. Total: 299.00 CNY", "1 CNY", "299.00 CNY"],
  ["Balance -€39.00", "Balance €39.00", "-€39.00", "€39.00"],
  ["余额-39元", "余额39元", "-39元", "39元"],
  ["余额为-39", "余额为39", "-39", "39"],
  ["Change: **-5**", "Change: **5**", "-5", "5"],
  ["Expires March 2026", "Expires April 2026", "March", "April"],
  ["上午9点", "下午9点", "上午9点", "下午9点"],
  ["5 million users", "5 billion users", "5 million", "5 billion"],
  ["3万元", "3亿元", "3万元", "3亿元"],
  ["It takes 14 days.", "It takes 14 weeks.", "14 days", "14 weeks"],
  ["Due 03/04/2026", "Due 04/03/2026", "03/04/2026", "04/03/2026"],
])("fails %j against %j", (expected, got, wanted, instead) => {
  expect(compare(expected, got)).toEqual([`Figures in the answer: expected ${wanted}, got ${instead}`]);
});

it("fails an added amount only if no tool gave it", () => {
  const got = "The refund is $39, less a fee of $5.";
  expect(compare("$39", got, [{ fee: 5 }])).toEqual([]);
  expect(compare("$39", got)).toEqual(["Figures in the answer that neither the case nor a tool gave: $5"]);
});

it("finds what must be said in any case and format, but not inside another number", () => {
  const answer =
    "You’ll get a **Refund** of ¥1,299.00 (in 114 days), by March 17. 這是示例訂單 ORD001，14天内减 20 %。";
  const said = ["you'll get a refund", 1299, "2026-03-17", "(in 114", "示例", "ORD001", "14天", "20%"];
  const unsaid = ["14 days", "in 11", 299, "$1299", "2026-03-18", "exchange", "a.refund", "fund", "ORD00", "114 CNY"];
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
