import type { IncomingHttpHeaders } from "node:http";
import { isFromOrchestrator, type Refusal, refusalOfDirectCall, type StaffRule } from "@toolbus/access";
import { z } from "zod";
import type { Client } from "./request.ts";
import { isSearchTool } from "./search.ts";

/** Looser than any schema that lets a call run. */
const callSchema = z.object({
  method: z.literal("tools/call"),
  params: z.object({ name: z.string(), arguments: z.object({ name: z.string() }).optional().catch(undefined) }),
});

/** Refuses a message or a batch in which a client calls a tool that needs staff's approval, by itself or in `call_tool`. */
export function refusalForStaffTools(
  rules: readonly StaffRule[],
  { caller, searches }: Client,
  headers: IncomingHttpHeaders,
  body: unknown,
): Refusal | undefined {
  if (rules.length === 0 || !caller || isFromOrchestrator(headers)) return undefined;
  return [body]
    .flat()
    .map((message) => {
      const call = callSchema.safeParse(message).data?.params;
      const tool = searches && call && isSearchTool(call.name) ? call.arguments?.name : call?.name;
      return tool === undefined ? undefined : refusalOfDirectCall(rules, caller, tool);
    })
    .find(Boolean);
}
