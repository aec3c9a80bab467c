import type { Assistant } from "@toolbus/orchestrator/assistant";
import { filledWebhookSchema, MAX_TRIGGERS, named, type Trigger, TRIGGER_KINDS } from "@toolbus/orchestrator/trigger";
import { type Fault, faultsOf, isRecord, parseYaml, type Path, type Places, readSource } from "./document.ts";
import { filled, type Variables } from "./placeholders.ts";

/** Triggers as they were written, at `path` in a file. */
interface Written extends Places {
  triggers: Trigger[];
  path: Path;
}

/** The triggers of a list. What is wrong with it is added to `faults`. */
export function readTriggers(list: unknown, under: Path, faults: Fault[]): Trigger[] {
  if (!Array.isArray(list) || list.length > MAX_TRIGGERS) {
    faults.push({ path: under, message: `must be a list of at most ${MAX_TRIGGERS}, with a dash before each trigger` });
    return [];
  }
  const triggers: Trigger[] = [];
  for (const [at, entry] of list.entries()) {
    const path = [...under, at];
    const schema = Object.entries(TRIGGER_KINDS).find(([key]) => isRecord(entry) && key in entry)?.[1];
    if (!schema) {
      faults.push({ path, message: "must have on or schedule" });
      continue;
    }
    const { data, error } = schema.safeParse(entry);
    faults.push(...faultsOf(error, path, () => Object.keys(schema.shape)));
    if (!data) continue;
    const trigger = named(data, triggers);
    if (triggers.some(({ name }) => name === trigger.name))
      faults.push({ path, message: `needs a name of its own, since an earlier trigger is called ${trigger.name}` });
    triggers.push(trigger);
  }
  return triggers;
}

function readTriggerFile(file: string): Written {
  const { value, ...places } = parseYaml(file, readSource(file, `${file} (TOOLBUS_TRIGGERS)`));
  const [list, path] = isRecord(value) && "triggers" in value ? [value.triggers, ["triggers"]] : [value, []];
  const faults: Fault[] = [];
  const triggers = readTriggers(list ?? [], path, faults);
  if (faults.length > 0) throw places.refuse(faults);
  return { ...places, triggers, path };
}

function resolve(written: Written, assistants: readonly Assistant[], variables: Variables): Trigger[] {
  const faults: Fault[] = [];
  const names = assistants.map(({ name }) => name);
  const triggers = written.triggers.map((trigger, at) => {
    const [path, before] = [[...written.path, at], faults.length];
    if ("assistant" in trigger) {
      if (!names.includes(trigger.assistant))
        faults.push({ path: [...path, "assistant"], message: `is not one of ${names.join(", ")}` });
      return trigger;
    }
    const webhook = filled(trigger, path, variables, faults);
    if (faults.length === before)
      faults.push(...faultsOf(filledWebhookSchema.safeParse(webhook).error, path, () => []));
    return webhook;
  });
  if (faults.length > 0) throw written.refuse(faults);
  return triggers;
}

/**
 * A project's triggers and those in `file`, which replace any of the same name, with their secrets. It is apart from
 * reading the project, so that only an orchestrator needs those. Throws a `UserError` that names each fault's line.
 */
export function triggersOf(
  { project, file }: { project?: Omit<Written, "path">; file?: string },
  assistants: readonly Assistant[],
  variables: Variables,
): Trigger[] {
  const sources = [...(project ? [{ ...project, path: ["triggers"] }] : []), ...(file ? [readTriggerFile(file)] : [])];
  const all = sources.flatMap((written) => resolve(written, assistants, variables));
  return [...new Map(all.map((trigger) => [trigger.name, trigger])).values()];
}
