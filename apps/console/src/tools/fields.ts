import { parseJson, parseNumber } from "@toolbus/runtime/json";
import { exampleOf, flatten, isObject, listOf, numberOf, objectOf, type Schema } from "./schema.ts";

const MAX_LINE_LENGTH = 200;

/** One argument of a tool. Whatever its kind, what is entered is text, and empty text means "not given". */
export interface Field {
  name: string;
  kind: "line" | "lines" | "date" | "integer" | "number" | "choice" | "json";
  required: boolean;
  description?: string;
  /** What is sent unless it is changed: the schema's default, or for required JSON an example. */
  initial: string;
  /** What a box for optional JSON starts with. It is sent only once it is changed or chosen. */
  example?: string;
  /** Each `text` is the value as JSON, which keeps 1 and "1" apart. */
  choices?: { text: string; label: string }[];
  min?: number;
  max?: number;
}

export type Problem = "missing" | "notNumber" | "notInteger" | "notJson" | "notObject";

export type Reading = { args: Record<string, unknown> } | { problem: Problem; name: string };

function choicesOf(schema: Schema): unknown[] {
  if ("const" in schema) return [schema.const];
  return listOf(schema.enum ?? (schema.type === "boolean" ? [true, false] : []));
}

function kindOf(schema: Schema): Field["kind"] {
  if (choicesOf(schema).length > 0) return "choice";
  if (schema.type === "integer" || schema.type === "number") return schema.type;
  if (schema.type !== "string") return "json";
  if (schema.format === "date") return "date";
  const isLong =
    (numberOf(schema.maxLength) ?? 0) > MAX_LINE_LENGTH ||
    (typeof schema.default === "string" && schema.default.includes("\n"));
  return isLong ? "lines" : "line";
}

const labelOf = (value: unknown): string => (typeof value === "string" && value ? value : JSON.stringify(value));

const exampleText = (schema: unknown, root: Schema): string => JSON.stringify(exampleOf(schema, root), null, 2);

function fieldOf(name: string, given: unknown, root: Schema, required: boolean): Field {
  const schema = flatten(given, root);
  const kind = kindOf(schema);
  const field: Field = { name, kind, required, initial: "" };
  if (typeof schema.description === "string") field.description = schema.description;
  if (schema.default !== undefined && schema.default !== null) {
    field.initial =
      schema.type === "string" && kind !== "choice" && typeof schema.default === "string"
        ? schema.default
        : JSON.stringify(schema.default);
  }
  if (kind === "choice")
    return {
      ...field,
      choices: choicesOf(schema).map((value) => ({ text: JSON.stringify(value), label: labelOf(value) })),
    };
  if (kind === "integer" || kind === "number")
    return { ...field, min: numberOf(schema.minimum), max: numberOf(schema.maximum) };
  if (kind !== "json" || !["", "[]", "{}"].includes(field.initial)) return field;
  const example = exampleText(given, root);
  return required ? { ...field, initial: example } : { ...field, initial: "", example };
}

/** The fields of a tool's input schema, or nothing when the schema does not name its arguments. Any schema is safe. */
export function fieldsOf(root: Schema): Field[] | undefined {
  const schema = flatten(root, root);
  const properties = new Map(Object.entries(objectOf(schema.properties)));
  const required = listOf(schema.required).filter((name) => typeof name === "string");
  const names = [...new Set([...properties.keys(), ...required])];
  const takesNothing =
    schema.additionalProperties === false || (isObject(schema.properties) && !schema.additionalProperties);
  if (names.length === 0 && !takesNothing) return undefined;
  return names.map((name) => fieldOf(name, properties.get(name), root, required.includes(name)));
}

function parse({ kind }: Field, text: string): { value: unknown } | { problem: Problem } {
  if (kind === "integer" || kind === "number") {
    const value = parseNumber(text.trim(), kind);
    return value === undefined ? { problem: kind === "integer" ? "notInteger" : "notNumber" } : { value };
  }
  try {
    return { value: kind === "choice" || kind === "json" ? parseJson(text) : text };
  } catch {
    return { problem: "notJson" };
  }
}

/** The arguments that were entered, or the first field at fault. The rest of the schema is the worker's to check. */
export function argumentsOf(fields: Field[], entered: ReadonlyMap<string, string | undefined>): Reading {
  const args: [string, unknown][] = [];
  for (const field of fields) {
    const { name, kind } = field;
    const text = entered.get(name) ?? field.initial;
    if ((kind === "line" || kind === "lines" ? text : text.trim()) === "") {
      if (field.required) return { problem: "missing", name };
      continue;
    }
    const parsed = parse(field, text);
    if ("problem" in parsed) return { ...parsed, name };
    args.push([name, parsed.value]);
  }
  return { args: Object.fromEntries(args) };
}

/** Stands in for the fields of a schema that names none. */
export function wholeFieldOf(root: Schema): Field {
  return { name: "arguments", kind: "json", required: true, initial: exampleText({ type: "object", ...root }, root) };
}

export function wholeArgumentsOf(whole: Field, entered: ReadonlyMap<string, string | undefined>): Reading {
  const reading = argumentsOf([whole], entered);
  if ("problem" in reading) return reading;
  const args = reading.args[whole.name];
  return isObject(args) ? { args } : { problem: "notObject", name: whole.name };
}
