// JSON Schema as other people write it. Nothing here throws or loops, whatever it is given.

import { LongInteger } from "@toolbus/runtime/json";

export type Schema = Record<string, unknown>;

export const isObject = (value: unknown): value is Schema =>
  typeof value === "object" && value !== null && !Array.isArray(value) && !(value instanceof LongInteger);
export const objectOf = (value: unknown): Schema => (isObject(value) ? value : {});
export const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
export const numberOf = (value: unknown): number | undefined => (typeof value === "number" ? value : undefined);

const MAX_PARTS = 100;
const MAX_EXAMPLE = { values: 200, depth: 8, items: 10 };

/** What a reference within `root` points at. */
function targetOf(reference: unknown, root: Schema): unknown {
  if (typeof reference !== "string" || !/^#($|\/)/.test(reference)) return undefined;
  return reference
    .split("/")
    .slice(1)
    .map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~"))
    .reduce<unknown>((at, step) => (Object.hasOwn(Object(at), step) ? Object(at)[step] : undefined), root);
}

const branchesOf = (schema: Schema): unknown[] =>
  listOf(schema.anyOf ?? schema.oneOf).filter((branch) => objectOf(branch).type !== "null");

/**
 * A schema with all that it refers to or must also meet. "X or null", which is how many generators write an optional
 * X, is an X. With `choose`, any other union is its first branch.
 */
function partsOf(schema: unknown, root: Schema, choose: boolean): Schema[] {
  const parts = new Set([objectOf(schema)]);
  for (const part of parts) {
    const branches = branchesOf(part);
    const more = [targetOf(part.$ref, root), ...listOf(part.allOf), (choose || branches.length === 1) && branches[0]];
    for (const next of more.filter(isObject)) if (parts.size < MAX_PARTS) parts.add(next);
  }
  return [...parts];
}

function merged(parts: Schema[]): Schema {
  const entries = parts.toReversed().flatMap((part) => Object.entries(part));
  const whole = Object.fromEntries(entries);
  const types = listOf(whole.type).filter((type) => type !== "null");
  const properties = parts.flatMap((part) => Object.entries(objectOf(part.properties)));
  return {
    ...whole,
    ...(types.length === 1 && { type: types[0] }),
    ...(properties.length > 0 && { properties: Object.fromEntries(properties) }),
    required: parts.flatMap((part) => listOf(part.required)),
  };
}

/** One schema that says what `schema` and its references say together. */
export function flatten(schema: unknown, root: Schema): Schema {
  return merged(partsOf(schema, root, false));
}

const FORMATS = new Map<unknown, string>([
  ["date", "2030-01-31"],
  ["time", "09:00:00Z"],
  ["date-time", "2030-01-31T09:00:00Z"],
  ["email", "name@example.com"],
  ["uri", "https://example.com/"],
  ["uuid", "00000000-0000-4000-8000-000000000000"],
]);

/** The whole number nearest 0 that the bounds allow, or else their middle. */
function numberIn({ minimum, exclusiveMinimum, maximum, exclusiveMaximum }: Schema): number {
  const [from, above] = [numberOf(minimum) ?? -Infinity, numberOf(exclusiveMinimum) ?? -Infinity];
  const [to, under] = [numberOf(maximum) ?? Infinity, numberOf(exclusiveMaximum) ?? Infinity];
  const least = Math.max(Math.ceil(from), Math.floor(above) + 1);
  const most = Math.min(Math.floor(to), Math.ceil(under) - 1);
  return least <= most ? Math.min(Math.max(least, 0), most) : (Math.max(from, above) + Math.min(to, under)) / 2;
}

/** A value of the schema's shape, to be edited. It ends where the schema comes round to itself, or grows too large. */
export function exampleOf(start: unknown, root: Schema): unknown {
  let values = 0;

  function build(raw: unknown, within: Schema[], depth: number): unknown {
    const parts = partsOf(raw, root, true);
    const containers = parts.filter((part) => part.properties ?? part.items ?? part.additionalProperties);
    if (++values > MAX_EXAMPLE.values || depth > MAX_EXAMPLE.depth || containers.some((part) => within.includes(part)))
      return undefined;
    const schema = merged(parts);
    const inner = (child: unknown): unknown => build(child, [...within, ...containers], depth + 1);
    // An empty default shows nothing of the shape.
    const given = [schema.const, listOf(schema.examples)[0], schema.default, listOf(schema.enum)[0]].find(
      (value) => value !== undefined && !["null", "[]", "{}"].includes(JSON.stringify(value)),
    );
    if (given !== undefined) return given;
    const type = listOf(schema.type)[0] ?? schema.type ?? (schema.items ? "array" : schema.properties && "object");
    if (type === "array") {
      const length = Math.min(Math.max(numberOf(schema.minItems) ?? 1, 1), MAX_EXAMPLE.items);
      const tuple = listOf(schema.prefixItems ?? schema.items);
      const items = tuple.length > 0 ? tuple : Array.from({ length }, () => schema.items);
      return items.map(inner).filter((item) => item !== undefined);
    }
    if (type === "object") {
      const named = Object.entries(objectOf(schema.properties));
      const free = isObject(schema.additionalProperties) ? [["name", schema.additionalProperties] as const] : [];
      const entries = (named.length > 0 ? named : free).map(([name, child]) => [name, inner(child)]);
      return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
    }
    if (type === "integer" || type === "number") return numberIn(schema);
    if (type === "boolean") return false;
    return type === "null" ? null : (FORMATS.get(schema.format) ?? "text");
  }

  return build(start, [], 0);
}
