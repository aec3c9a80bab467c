import { LongInteger, mapLeaves } from "@toolbus/runtime/json";
import { RunError } from "../errors.ts";
import { isSchema, listOf, propertiesOf, type Schema } from "./schemas.ts";
import type { Turn } from "./turns.ts";

// Gemini's API holds arguments and results as protobuf Structs, whose numbers are doubles. So Google rounds a long
// integer in either direction, however the JSON is read here.

type Fields = Record<string, unknown>;

/** A copy in which each long integer is a string, which reaches the model whole. */
export const withDigitsAsText = (fields: object = {}): Fields =>
  mapLeaves({ ...fields }, (leaf) => (leaf instanceof LongInteger ? leaf.toString() : leaf));

const choicesOf = (schema: Schema): unknown[] => ("const" in schema ? [schema.const] : listOf(schema.enum));
const branchesOf = (schema: unknown): Schema[] =>
  isSchema(schema) ? [schema, ...listOf(schema.anyOf).flatMap(branchesOf)] : [];
const hasLongChoice = (schema: Schema): boolean => choicesOf(schema).some((value) => value instanceof LongInteger);
const textOf = (value: unknown): string => (typeof value === "string" ? value : JSON.stringify(value));
const holdsLong = (value: unknown): boolean =>
  value instanceof LongInteger || (typeof value === "object" && Object.values(value ?? {}).some(holdsLong));

/**
 * A portable schema with no long integer in it. Choices that have one are offered as strings, which Gemini can tell
 * apart, and any other keyword that has one is put in words.
 */
export function withoutLongIntegers(schema: Schema): Schema {
  if (!holdsLong(schema)) return schema;
  const inner = (value: unknown): unknown => (isSchema(value) ? withoutLongIntegers(value) : value);
  const isText = hasLongChoice(schema);
  const replaced = isText
    ? ["type", "enum", "const", "format"]
    : branchesOf(schema).some(hasLongChoice)
      ? ["type"]
      : [];
  const kept: Schema = isText ? { type: "string", enum: choicesOf(schema).map(textOf) } : {};
  const notes: string[] = [];
  for (const [keyword, value] of Object.entries(schema)) {
    if (replaced.includes(keyword)) continue;
    if (keyword === "properties")
      kept.properties = Object.fromEntries(
        Object.entries(propertiesOf(schema)).map(([name, one]) => [name, inner(one)]),
      );
    else if (keyword === "anyOf") kept.anyOf = listOf(value).map(inner);
    else if (keyword === "items" || keyword === "additionalProperties") kept[keyword] = inner(value);
    else if (holdsLong(value)) notes.push(`(${keyword}: ${JSON.stringify(value)})`);
    else kept[keyword] = value;
  }
  return notes.length > 0 ? { ...kept, description: [kept.description, ...notes].filter(Boolean).join(" ") } : kept;
}

/** Turns each choice that was offered as a string back into its value. `schemas` are those that `value` may fit. */
function withChoices(value: unknown, schemas: unknown[]): unknown {
  const branches = schemas.flatMap(branchesOf);
  if (Array.isArray(value))
    return value.map((item) =>
      withChoices(
        item,
        branches.map(({ items }) => items),
      ),
    );
  if (isSchema(value)) return fieldsWithChoices(value, branches);
  const chosen = branches
    .filter(hasLongChoice)
    .flatMap(choicesOf)
    .find((choice) => textOf(choice) === value);
  return chosen === undefined ? value : chosen;
}

function fieldsWithChoices(fields: Fields, branches: Schema[]): Fields {
  const schemasOf = (name: string): unknown[] =>
    branches.map((one) => propertiesOf(one)[name] ?? one.additionalProperties);
  return Object.fromEntries(Object.entries(fields).map(([name, value]) => [name, withChoices(value, schemasOf(name))]));
}

/**
 * A copy of a call's arguments, in which a rounded integer has the digits of the one in the conversation or the tool's
 * portable schema that rounds to it. Throws a `RunError` when several do, since the call might then act on the wrong thing.
 */
export function restoreDigits(args: Fields, schema: Schema, system: string, turns: Turn[]): Fields {
  let known: string[] | undefined;
  return mapLeaves(fieldsWithChoices(args, [schema]), (leaf) => {
    if (typeof leaf !== "number" || Math.abs(leaf) <= Number.MAX_SAFE_INTEGER) return leaf;
    known ??= longIntegersIn(`${system} ${JSON.stringify(schema)}`, turns);
    const [digits, other] = known.filter((one) => Number(one) === Math.abs(leaf));
    if (other) {
      throw new RunError(
        "model_no_answer",
        `Gemini rounds long numbers, so its tool call could mean ${digits} or ${other}, and was not made. Ask in a new thread that names only one, or use another model.`,
      );
    }
    if (!digits || digits === String(Math.abs(leaf))) return leaf;
    return new LongInteger(leaf < 0 ? `-${digits}` : digits);
  });
}

function longIntegersIn(preamble: string, turns: Turn[]): string[] {
  const calls = turns.flatMap((turn) => (turn.role === "model" ? turn.calls : []));
  const said = [
    preamble,
    ...turns.map(({ text }) => text),
    ...calls.map(({ args, result }) => JSON.stringify([args, result])),
  ];
  return [...new Set(said.join(" ").match(/[1-9]\d{15,}/g))];
}
