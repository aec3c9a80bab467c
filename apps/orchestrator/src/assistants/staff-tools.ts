import { isUnderStaff, type StaffRule, storeStaffRules } from "@toolbus/access";
import type { Approver } from "@toolbus/agent-client";
import type { Bus } from "@toolbus/bus";
import { matchesGlob } from "@toolbus/runtime/glob";
import { type Assistant, approverOf } from "./assistant.ts";
import type { Assistants } from "./index.ts";

export function staffRulesOf(assistants: readonly Assistant[]): StaffRule[] {
  return assistants.flatMap(({ tools = ["*"], approval = {} }) => {
    const names = Object.keys(approval);
    const staff = names.filter((name) => approval[name] === "staff");
    const except = names.filter((name) => approval[name] !== "staff" && !name.includes("*"));
    return staff.length > 0 ? [{ tools, staff, except }] : [];
  });
}

/** `approverOf`, except that a tool for which the assistant has no rule is for staff if any other assistant says so. */
export function approverAmong(
  all: readonly Assistant[],
  assistant: Assistant,
  tool: string,
  writes: boolean,
): Approver | undefined {
  const hasRule = Object.keys(assistant.approval ?? {}).some((pattern) => matchesGlob(pattern, tool));
  return !hasRule && isUnderStaff(staffRulesOf(all), tool) ? "staff" : approverOf(assistant, tool, writes);
}

/** Tells the bridges these assistants' rules, now and at each change. One command's own stack does not speak for the fleet. */
export async function shareStaffRules(bus: Bus, assistants: Assistants): Promise<Assistants> {
  if (bus.transient) return assistants;
  const share = (): Promise<void> => storeStaffRules(bus, staffRulesOf(assistants.list()));
  await share();
  return { ...assistants, replace: (next) => assistants.replace(next).then(share) };
}
