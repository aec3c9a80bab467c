// A JSON Schema as a table of fields.
import { z } from "zod";
import { type Blocks, code, number, prose, table } from "./markdown.ts";

/** The keywords that the manual shows. */
export interface Schema {
  $ref?: string;
  type?: string | string[];
  format?: string;
  const?: unknown;
  enum?: unknown[];
  default?: unknown;
  description?: string;
  minimum?: number;
  maximum?: number;
  anyOf?: Schema[];
  oneOf?: Schema[];
  items?: Schema;
  properties?: Record<string, Schema>;
  required?: string[];
  additionalProperties?: Schema | boolean;
}

export interface Field {
  /** Such as `stops[].name`. */
  path: string;
  optional: boolean;
  schema: Schema;
}

// zod's type also allows `true` for a schema and a list for `items`, which it writes only for what is not used here.
export const asSchema = (json: unknown): Schema => json as Schema;

export function schemaOf(schema: unknown, io: "input" | "output" = "input"): Schema {
  return asSchema(schema instanceof z.ZodType ? z.toJSONSchema(schema, { io, unrepresentable: "any" }) : schema);
}

const variantsOf = (schema: Schema): Schema[] => (schema.anyOf ?? schema.oneOf)?.flatMap(variantsOf) ?? [schema];

const literal = (value: unknown): string => code(typeof value === "string" && value ? value : JSON.stringify(value));

/** zod gives every integer the bounds of a safe one. */
export function rangeOf({ minimum = -Infinity, maximum = Infinity }: Schema): string {
  const [least, most] = [minimum, maximum].map((bound) => Math.abs(bound) < Number.MAX_SAFE_INTEGER && number(bound));
  return least && most ? `${least}–${most}` : least ? `≥${least}` : most ? `≤${most}` : "";
}

export function typeOf(schema: Schema): string {
  const names = variantsOf(schema).flatMap((each) => {
    if (each.$ref) return code(each.$ref.replace(/.*\//, ""));
    if (each.enum ?? "const" in each) return (each.enum ?? [each.const]).map(literal);
    if (each.items)
      return typeOf(each.items)
        .replace(/^.*,.*$/, "($&)")
        .concat("[]");
    return [each.format ?? each.type ?? "any"].flat().map((name) => `${name} ${rangeOf(each)}`.trim());
  });
  return [...new Set(names)].join(", ");
}

/** Every field, each followed by those within it. `NAME` stands for any key of a map. */
export function fieldsOf(schema: Schema, parent = ""): Field[] {
  const within = (name: string): string => (parent ? `${parent}.${name}` : name);
  return variantsOf(schema).flatMap(({ items, properties = {}, required, additionalProperties: rest }) => [
    ...(items ? fieldsOf(items, `${parent}[]`) : []),
    ...Object.entries(properties).flatMap(([name, field]) => [
      { path: within(name), optional: !required?.includes(name), schema: field },
      ...fieldsOf(field, within(name)),
    ]),
    ...(typeof rest === "object" ? fieldsOf(rest, within("NAME")) : []),
  ]);
}

/** The names alone, as in `city, stops[] { name, hours? }`. */
export function outlineOf({ properties = {}, required }: Schema): string {
  return Object.entries(properties)
    .map(([name, field]) => {
      const inner = outlineOf(field.items ?? field);
      return `${name}${field.items ? "[]" : ""}${required?.includes(name) ? "" : "?"}${inner && ` {${inner}}`}`;
    })
    .join(", ");
}

const nameOf = ({ path, optional }: Field): string => code(optional ? `${path}?` : path);

const typeAndDefault = ({ schema }: Field): string =>
  `${typeOf(schema)}${schema.default === undefined ? "" : `; default ${literal(schema.default)}`}`;

/** A row for each field that has a description, and one line for the rest. */
export function fieldBlocks(fields: Field[], header = "Field"): Blocks {
  const explained = fields.filter(({ schema }) => schema.description);
  const plain = fields.filter(({ schema }) => !schema.description);
  const list = plain.map((field) => `${nameOf(field)} (${typeAndDefault(field)})`).join(", ");
  return [
    table(
      [header, "Type", "Meaning"],
      explained.map((field) => [nameOf(field), typeAndDefault(field), prose(field.schema.description)]),
    ),
    list && `${explained.length > 0 ? "Also" : `${header}s:`} ${list}.`,
  ];
}
