import { matchesGlob } from "@toolbus/runtime/glob";
import { type Definition, STAFF_KEY } from "./protocol.ts";
import type { Caller } from "./tool.ts";

// What a caller reaches. The operator, who is no `Caller`, reaches everything.

/** `.` or `..` as a step of a path, however a server may come to read it. */
const DOT_SEGMENT = /(^|[/\\]|%(25)*(2f|5c))(\.|%(25)*2e){1,2}($|[/\\?#;\s]|%(25)*(2f|5c|00))|\p{Cc}/iu;

/** A key that is kept to some tools has only the prompts and resources that it names too. */
const allows = (caller: Caller | undefined, list: string[] | undefined, fits: (entry: string) => boolean): boolean =>
  list ? list.some(fits) : caller?.tools === undefined;

const isAmong = (patterns: string[] | undefined, name: string): boolean =>
  patterns === undefined || patterns.some((each) => each === name || (each.includes("*") && matchesGlob(each, name)));

/** By the name alone. `isOffered` also knows which tools are for staff. */
export function mayCall(caller: Caller | undefined, tool: string): boolean {
  return isAmong(caller?.tools, tool);
}

/**
 * A backend whose key names one such tool needs no key that reads every run. A name does nothing for a person, since an
 * issuer that grants `tool:*` may grant any narrower scope that they ask for.
 */
function mayActAsStaff({ staff, user, customer, tools }: Caller, tool: string): boolean {
  return staff === true || ((user ?? customer) === undefined && tools?.includes(tool) === true);
}

export const isStaffTool = ({ _meta }: Definition): boolean => Object(_meta)[STAFF_KEY] === true;

export function isOffered(caller: Caller | undefined, tool: Definition): boolean {
  return !caller || (mayCall(caller, tool.name) && (!isStaffTool(tool) || mayActAsStaff(caller, tool.name)));
}

export function mayAsk(caller: Caller | undefined, assistant: string): boolean {
  return isAmong(caller?.assistants, assistant);
}

export function mayGetPrompt(caller: Caller | undefined, prompt: string): boolean {
  return allows(caller, caller?.prompts, (entry) => entry === prompt);
}

/** Also for a template, which a key reaches when it reaches all that the template stands for. */
export function mayRead(caller: Caller | undefined, uri: string): boolean {
  const begins = (start: string): boolean => uri.startsWith(start) && (start === "" || !DOT_SEGMENT.test(uri));
  return allows(caller, caller?.resources, (entry) =>
    entry.endsWith("*") ? begins(entry.slice(0, -1)) : entry === uri,
  );
}

export function mayReadAny(caller: Caller | undefined): boolean {
  return allows(caller, caller?.resources, () => true);
}
