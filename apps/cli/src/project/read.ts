import { type Assistant, assistantSchema } from "@toolbus/orchestrator/assistant";
import type { Trigger } from "@toolbus/orchestrator/trigger";
import { type Fault, faultsOf, isRecord, parseYaml, type Places, readSource } from "./document.ts";
import { PROJECT_FILE } from "./location.ts";
import { fileSchema, WORKER_KINDS, type WorkerEntry } from "./schema.ts";
import { readTriggers } from "./triggers.ts";

export interface Project extends Places {
  /** By name, with their placeholders as they were written. */
  workers: Record<string, WorkerEntry>;
  assistants: Assistant[];
  /** With their placeholders too. */
  triggers: Trigger[];
}

const KINDS = Object.keys(WORKER_KINDS).join(", ");

/** `literal` is the same entry with every value as it was typed, so that `1.10` or `007` reaches a server unchanged. */
function readWorker(name: string, entry: unknown, literal: unknown): WorkerEntry | Fault[] {
  const path = ["workers", name];
  const [schema, ...others] = Object.entries(WORKER_KINDS).flatMap(([key, kind]) =>
    isRecord(entry) && key in entry ? kind : [],
  );
  if (!schema || others.length > 0) return [{ path, message: `must have exactly one of ${KINDS}` }];
  const { data, error } = schema.safeParse(entry);
  if (!data) return faultsOf(error, path, () => Object.keys(schema.shape));
  const typed = Object.entries(isRecord(literal) ? literal : {}).filter(([key]) => /^(args|env|headers)$/.test(key));
  return { ...data, ...Object.fromEntries(typed) };
}

function repeatedNames(assistants: unknown): Fault[] {
  const names = Array.isArray(assistants) ? assistants.map((each) => (isRecord(each) ? each.name : undefined)) : [];
  return names.flatMap((name, at) =>
    name !== undefined && names.indexOf(name) < at
      ? { path: ["assistants", at, "name"], message: "is taken by an earlier assistant" }
      : [],
  );
}

/** Throws one `UserError` that names the line of every fault. */
export function parseProject(text: string): Project {
  const { value, literal, placeOf, refuse } = parseYaml(PROJECT_FILE, text);
  const entries = Object.entries(isRecord(value) ? value : {}).filter(([key]) => !key.startsWith("x-"));
  if (entries.length === 0) throw refuse([{ path: [], message: "must have workers or assistants" }]);
  const values = Object.fromEntries(entries);
  const literals = Object(Object(literal).workers);

  const { data, error } = fileSchema.safeParse(values);
  const assistantKeys = Object.keys(assistantSchema.shape);
  const faults = [
    ...faultsOf(error, [], (path) => (path.length === 0 ? ["workers", "assistants", "triggers"] : assistantKeys)),
    ...repeatedNames(values.assistants),
  ];
  const workers: Project["workers"] = {};
  for (const [name, entry] of Object.entries(isRecord(values.workers) ? values.workers : {})) {
    const read = readWorker(name, entry, literals[name]);
    if (Array.isArray(read)) faults.push(...read);
    else workers[name] = read;
  }
  const triggers = readTriggers(values.triggers ?? [], ["triggers"], faults);
  if (!data || faults.length > 0) throw refuse(faults);
  return { workers, assistants: data.assistants ?? [], triggers, placeOf, refuse };
}

/** The project in the working folder. */
export const readProject = (): Project => parseProject(readSource(PROJECT_FILE));
