import { expect, onTestFinished, test, vi } from "vitest";
import { asksForFields, wordsFor } from "./notices.ts";
import { answerIn, questionNotice } from "./questions.ts";

const EN = wordsFor("Hello");
const form = (properties, required = []) => ({ message: "Which?", requestedSchema: { properties, required } });
const noticeOf = (question) => questionNotice(EN, "book", question, { runId: "r", after: 1 });
const VERDICT = { type: "string", enum: ["approve", "reject"] };
const BOOKING = form(
  {
    name: { type: "string", pattern: "^\\D+$" },
    guests: { type: "integer", default: 2 },
    outside: { type: "boolean", default: false },
  },
  ["name", "guests"],
);

test.each([
  [VERDICT, "reject", "reject"],
  [VERDICT, "Reject.", "reject"],
  [VERDICT, "2", "reject"],
  [{ oneOf: [{ const: "c", title: "取消" }] }, "取消", "c"],
  [{ enum: ["it: this", "this"] }, "it: this", "it: this"],
  [{ type: "string" }, "it: cancel", "cancel"],
  [{ type: "string" }, "Done.", "Done."],
  [{ type: "string", default: "Ann" }, "it:", "Ann"],
  [{ type: "boolean" }, "y", true],
  [{ type: "boolean" }, "确认", true],
  [{ type: "boolean" }, "n", false],
  [{ type: "boolean" }, "不。", false],
  [{ type: "integer" }, "１２", 12],
])("for the one field %j, %j answers %j", (it, message, value) => {
  expect(answerIn(message, form({ it }), EN)).toEqual({ decision: { content: { it: value } } });
});

test.each(["reject", "Cancel.", "decline", "/decline", "取消", "拒絕"])("%s declines any form of text", (message) => {
  for (const question of [form({}), form({ it: { type: "string" } }), BOOKING])
    expect(answerIn(message, question, EN)).toEqual({ decision: false });
});

test("where reject is a choice, the reply names another way to decline", () => {
  const notice = noticeOf(form({ it: VERDICT }));
  expect([notice, asksForFields(notice)]).toEqual([expect.stringContaining("**/decline** to decline"), true]);
  expect(answerIn("/decline", form({ it: VERDICT }), EN)).toEqual({ decision: false });
});

test("defaults are shown, and taken for the fields that are left out", () => {
  expect(noticeOf(BOOKING)).toContain("- guests (integer; default 2)\n- outside (yes | no; optional; default no)");
  expect(answerIn("name: Ann", BOOKING, EN)).toEqual({
    decision: { content: { name: "Ann", guests: 2, outside: false } },
  });
});

test("a time without an offset is in the zone that the form names", () => {
  vi.stubEnv("TZ", "Asia/Taipei");
  onTestFinished(() => void vi.unstubAllEnvs());
  const question = form({ at: { type: "string", format: "date-time" } });
  expect(noticeOf(question)).toContain("at (YYYY-MM-DD HH:MM, Asia/Taipei;");
  expect(answerIn("2030-01-31 09:00", question, EN)).toEqual({
    decision: { content: { at: "2030-01-31T09:00:00+08:00" } },
  });
});

test("a long integer keeps every digit", () => {
  const answer = answerIn("7300000000000000123", form({ id: { type: "integer" } }), EN);
  expect(JSON.stringify(answer)).toBe('{"decision":{"content":{"id":7300000000000000123}}}');
});

test.each([
  ["guests: two", wordsFor("訂位給我們"), "name: 這是必填欄位。\nguests: 請輸入整數。"],
  ["name: Ann\ngests: 3", EN, "This line names no field: gests: 3"],
  ["name: R2", EN, expect.stringContaining("name must match pattern")],
])("%j is not sent, and the reply says why", (message, words, problems) => {
  expect(answerIn(message, BOOKING, words)).toEqual({ problems });
});
