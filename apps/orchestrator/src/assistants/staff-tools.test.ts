import { isUnderStaff } from "@toolbus/access";
import fc from "fast-check";
import { expect, test } from "vitest";
import { approverOf, mayUse } from "./assistant.ts";
import { approverAmong, staffRulesOf } from "./staff-tools.ts";

test("the bridge's rules name exactly the tools that some assistant puts to staff", () => {
  const tool = fc.constantFrom("a_get", "a_pay", "b_pay", "constructor");
  const pattern = fc.oneof(tool, fc.constantFrom("*", "a_*", "*_pay"));
  const assistant = fc.record(
    { tools: fc.array(pattern), approval: fc.dictionary(pattern, fc.constantFrom("never", "user", "staff")) },
    { requiredKeys: [] },
  );
  fc.assert(
    fc.property(fc.array(assistant, { maxLength: 3 }), tool, (all, name) => {
      const expected = all.some((each) => mayUse(each, name) && approverOf(each, name, true) === "staff");
      expect(isUnderStaff(staffRulesOf(all), name)).toBe(expected);
    }),
    { seed: 18, numRuns: 500 },
  );
});

test.each([
  [undefined, "staff"],
  [{ other: "never" }, "staff"],
  [{ pay: "user" }, "user"],
  [{ "p*": "never" }, undefined],
])("beside an assistant that puts a tool to staff, one with the rules %j puts it to %s", (approval, approver) => {
  expect(approverAmong([{ approval: { pay: "staff" } }, { approval }], { approval }, "pay", true)).toBe(approver);
});
