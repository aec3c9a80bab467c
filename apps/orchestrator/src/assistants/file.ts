import { UserError, whyUnreadable } from "@toolbus/runtime";
import { readTextFile } from "@toolbus/runtime/text";
import { parse } from "yaml";
import { z } from "zod";
import { type Assistant, assistantSchema, MAX_ASSISTANTS } from "./assistant.ts";

const entries = z.array(z.unknown()).min(1).max(MAX_ASSISTANTS);
const file = z.union([entries, z.object({ assistants: entries }).transform(({ assistants }) => assistants)]);

function readEntries(path: string): unknown[] {
  try {
    // JSON is YAML too. The parser takes no lone CR for a line break, although YAML does.
    const source = readTextFile(path).replaceAll(/\r\n?/g, "\n");
    const list = file.safeParse(parse(source, { merge: true, logLevel: "error" })).data;
    if (list) return list;
    throw new Error(`it must hold a list of 1 to ${MAX_ASSISTANTS} assistants, alone or under the key "assistants"`);
  } catch (cause) {
    const why = whyUnreadable(cause, { MULTIPLE_DOCS: "it holds several YAML documents, not one list" }).trimEnd();
    throw new UserError(`TOOLBUS_ASSISTANTS must name a JSON or YAML file. Cannot read ${path}: ${why}`, { cause });
  }
}

function describe(issue: z.core.$ZodIssue): string[] {
  if (issue.code !== "unrecognized_keys") return [`${z.core.toDotPath(issue.path) || "it"} ${issue.message}`];
  return issue.keys.map(
    (key) => `${JSON.stringify(key)} is not one of ${Object.keys(assistantSchema.shape).join(", ")}`,
  );
}

/** The assistants in a JSON or YAML file. Throws one `UserError` that names every wrong field. */
export function readAssistants(path: string): Assistant[] {
  const list = readEntries(path);
  const names = list.map((entry) => z.object({ name: assistantSchema.shape.name }).safeParse(entry).data?.name);
  const results = list.map((entry) => assistantSchema.safeParse(entry));
  const faults = results.flatMap(({ error }, index) => {
    const name = names[index];
    const first = name ? names.indexOf(name) : index;
    const repeated = first < index ? [`name is taken by assistant ${first + 1}`] : [];
    const label = `assistant ${index + 1}${name ? ` (${name})` : ""}`;
    return [...repeated, ...(error?.issues.flatMap(describe) ?? [])].map((fault) => `${label}: ${fault}.`);
  });
  if (faults.length > 0) throw new UserError([`Fix these in ${path} (TOOLBUS_ASSISTANTS):`, ...faults].join("\n  "));
  return results.flatMap(({ data }) => data ?? []);
}
