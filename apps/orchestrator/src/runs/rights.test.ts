import { expect, test } from "vitest";
import { mayDecide, mayReadRun } from "./rights.ts";

const RUN = { owner: "bob", caller: { name: "shop", customer: "Bob@example.com" } };
const caller = (id, more) => ({ id, caller: { name: id, ...more } });

test.each([
  ["the owner", caller("bob"), "read, approve user's, reject staff's"],
  ["the owner who is staff", caller("bob", { staff: true }), "read, approve user's, approve staff's, reject staff's"],
  ["the operator", undefined, "read, approve staff's, reject staff's"],
  ["staff", caller("ann", { staff: true }), "read, approve staff's, reject staff's"],
  ["staff who are confined to a customer", caller("dee", { staff: true, customer: "eve" }), ""],
  ["another caller of the same customer", caller("al", { customer: "Bob@example.com" }), ""],
])("what %s may do with a run", (_who, identity, expected) => {
  const rights = {
    read: mayReadRun(identity, RUN),
    "approve user's": mayDecide(identity, RUN, {}, true),
    "approve staff's": mayDecide(identity, RUN, { approver: "staff" }, true),
    "reject staff's": mayDecide(identity, RUN, { approver: "staff" }, false),
  };
  expect(
    Object.keys(rights)
      .filter((right) => rights[right])
      .join(", "),
  ).toBe(expected);
});
