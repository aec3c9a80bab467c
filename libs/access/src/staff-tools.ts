/*
 * A tool that any assistant puts under staff approval is not for others to call directly, or the approval could be
 * walked round. The bridge knows no assistants, so the orchestrator stores their rules for it.
 */
import { isDeepStrictEqual } from "node:util";
import { type Bucket, type Bus, type Caller, mayCall, type ServiceContext } from "@toolbus/bus";
import { matchesGlob } from "@toolbus/runtime/glob";
import { z } from "zod";
import type { Refusal } from "./refusals.ts";

const NAME = "staff-tools";
/** The bound on how long a change goes unseen if its notice is lost. */
const REREAD_MS = 5000;

/** Of one assistant: the patterns of its tools, those under staff approval, and the names that have another rule. */
const ruleSchema = z.object({ tools: z.array(z.string()), staff: z.array(z.string()), except: z.array(z.string()) });

export type StaffRule = z.infer<typeof ruleSchema>;

export function isUnderStaff(rules: readonly StaffRule[], tool: string): boolean {
  const fits = (pattern: string): boolean => matchesGlob(pattern, tool);
  return rules.some(({ tools, staff, except }) => staff.some(fits) && tools.some(fits) && !except.includes(tool));
}

/**
 * Why a caller may not call this tool outside a run, if that is for want of staff's approval.
 * @error staff_only 403: only staff may approve that call, and nobody else may make it outside a run.
 */
export function refusalOfDirectCall(
  rules: readonly StaffRule[],
  caller: Caller | undefined,
  tool: string,
): Refusal | undefined {
  if (!caller || caller.staff || !mayCall(caller, tool) || !isUnderStaff(rules, tool)) return undefined;
  const message = `Staff must approve each call of ${tool.slice(0, 100)}. Ask an assistant, which puts it to them.`;
  return { status: 403, code: "staff_only", message };
}

/** @stored staff-tools 1 Which tools the assistants put under staff approval, for bridges to read. Kept for good. */
const openRules = (bus: Bus): Promise<Bucket<StaffRule[]>> =>
  bus.bucket({ version: 1, name: NAME, schema: z.array(ruleSchema) });

/** They replace those of any other orchestrator, and hold while none is running. */
export async function storeStaffRules(bus: Bus, rules: StaffRule[]): Promise<void> {
  const bucket = await openRules(bus);
  await bucket.update("rules", (stored = []) => (isDeepStrictEqual(stored, rules) ? undefined : rules));
  bus.broadcast(NAME, "");
}

/** This process's copy of the stored rules. It keeps the last that it has read while NATS is away. */
export async function watchStaffRules({
  bus,
  telemetry,
}: ServiceContext): Promise<{ current(): readonly StaffRule[]; close(): void }> {
  const bucket = await openRules(bus);
  let rules: StaffRule[] = [];
  const read = async (): Promise<void> => void (rules = (await bucket.get("rules"))?.value ?? rules);
  const reread = (): void =>
    void read().catch((error: unknown) => telemetry.log.debug({ err: error }, "The staff's tools were not read."));

  const stopListening = bus.listen(NAME, reread);
  await read();
  const timer = setInterval(reread, REREAD_MS).unref();
  return {
    current: () => rules,
    close() {
      clearInterval(timer);
      stopListening();
    },
  };
}
