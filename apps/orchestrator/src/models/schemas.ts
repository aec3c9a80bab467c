import { unescape as unescapeUrl } from "node:querystring";
import { LongInteger } from "@toolbus/runtime";

export type Schema = Record<string, unknown>;

/** What every provider takes as it stands. Keywords that hold schemas are rebuilt, and the rest are left out. */
const PLAIN_KEYWORDS = new Set(
  `type title description enum const default examples format nullable pattern minLength maxLength minItems maxItems
   uniqueItems minProperties maxProperties minimum maximum exclusiveMinimum exclusiveMaximum multipleOf`.split(/\s+/),
);

/** llama.cpp writes a grammar rule for each repetition, and gives up at 2,000. */
const MAX_COUNT = 1000;
const MAX_DEPTH = 32;
/** References can double a schema at every level. Past this many subschemas they are no longer followed. */
const MAX_NODES = 2000;
/** A longer pattern tells a model nothing. */
const MAX_NOTE_CHARS = 200;

/** Literals, listed characters, groups and counts below 100. A dot or a negated class could take the closing quote. */
const PATTERN_PIECE = /(?:[\w ,:;@#%&=/<>~!'-]|\\\.|\[[\w .,:;@#%&=/+-]+\]|\))(?:[*+?]|\{\d\d?(?:,\d{0,2})?\})?|[(|]/g;

export const isSchema = (value: unknown): value is Schema =>
  typeof value === "object" && value !== null && !Array.isArray(value) && !(value instanceof LongInteger);
export const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
export const propertiesOf = ({ properties }: Schema): Schema => (isSchema(properties) ? properties : {});

/**
 * A tool's input schema in the part of JSON Schema that Gemini, OpenAI, Ollama and llama.cpp's grammars all take.
 * It may allow more than the original, which the worker still enforces.
 */
export function portableSchema(root: Schema): Schema {
  let nodes = 0;

  /** `within` holds the schemas being adapted, so a reference to one of them is a loop. */
  function adapt(schema: unknown, within: Schema[]): Schema {
    if (!isSchema(schema) || within.length > MAX_DEPTH) return {};
    nodes++;
    const inner = (value: unknown): Schema => adapt(value, [...within, schema]);
    const follow = (target: unknown): Schema =>
      isSchema(target) && (nodes > MAX_NODES || [...within, schema].includes(target))
        ? withItems(plainPart({ type: target.type }))
        : inner(target);
    const parts = [follow(resolve(root, schema.$ref)), ...listOf(schema.allOf).map(inner)];
    const whole = [...parts, { ...plainPart(schema), ...nestedPart(schema, inner) }].reduce(merge);
    // OpenAI refuses a choice at the top, and llama.cpp ignores the properties beside one.
    const flat = within.length === 0 || whole.properties ? withoutChoice(whole) : whole;
    return withItems(withKnownRequired(flat, [schema, ...listOf(schema.allOf), ...parts]));
  }

  const { enum: _enum, const: _const, ...top } = adapt(root, []);
  return { ...top, type: "object", properties: propertiesOf(top) };
}

/** Follows a JSON pointer into the same schema. Any other reference leads nowhere, which allows any value. */
function resolve(root: Schema, reference: unknown): unknown {
  if (typeof reference !== "string" || !/^#(\/|$)/.test(reference)) return undefined;
  const steps = unescapeUrl(reference).split("/").slice(1);
  return steps.reduce<unknown>((at, step) => {
    const key = step.replaceAll("~1", "/").replaceAll("~0", "~");
    return typeof at === "object" && at && Object.hasOwn(at, key) ? Reflect.get(at, key) : undefined;
  }, root);
}

/** A limit that cannot be sent as a keyword is put in words. */
function plainPart(schema: Schema): Schema {
  const plain = Object.entries(schema).filter(([keyword, value]) => PLAIN_KEYWORDS.has(keyword) && value !== undefined);
  const kept = Object.fromEntries(plain.filter(([keyword, value]) => isPortable(keyword, value)));
  const notes = plain
    .filter(
      ([keyword, value]) =>
        !(keyword in kept) && (["string", "number"].includes(typeof value) || value instanceof LongInteger),
    )
    .map(([keyword, value]) => `(${keyword}: ${String(value)})`)
    .filter((note) => note.length <= MAX_NOTE_CHARS);
  const words = typeof kept.description === "string" ? [kept.description, ...notes] : notes;
  return notes.length > 0 ? { ...kept, description: words.join(" ") } : kept;
}

function isPortable(keyword: string, value: unknown): boolean {
  if (keyword === "pattern") return typeof value === "string" && isPortablePattern(value);
  if (/^(min|max)(Length|Items)$/.test(keyword)) return typeof value === "number" && value <= MAX_COUNT;
  if (/(min|max)imum$/i.test(keyword)) return typeof value === "number" && Math.abs(value) <= Number.MAX_SAFE_INTEGER;
  if (keyword === "enum" && listOf(value).length === 0) return false;
  // llama.cpp takes this key for a reference wherever it stands.
  return !JSON.stringify(value).includes('"$ref":');
}

function isPortablePattern(pattern: string): boolean {
  const body = /^\^(.+)\$$/.exec(pattern)?.[1];
  if (!body || body.length > MAX_NOTE_CHARS || body.replace(PATTERN_PIECE, "") !== "") return false;
  // In `^a|b$` each branch has only one anchor.
  let depth = 0;
  return Array.from(body).every((char) => (depth += Number(char === "(") - Number(char === ")")) > 0 || char !== "|");
}

function nestedPart(schema: Schema, inner: (value: unknown) => Schema): Schema {
  const { properties, patternProperties, additionalProperties, prefixItems, items } = schema;
  const allowed = (...values: unknown[]): Schema[] =>
    values
      .flat()
      .filter((value) => value === true || isSchema(value))
      .map(inner);
  const part: Schema = {};
  if (isSchema(properties)) {
    const offered = Object.entries(properties).filter(([name, value]) => value !== false && name !== "$ref");
    part.properties = Object.fromEntries(offered.map(([name, value]) => [name, inner(value)]));
  }
  if (patternProperties || "$ref" in propertiesOf(schema)) part.additionalProperties = true;
  else if (isSchema(additionalProperties)) part.additionalProperties = inner(additionalProperties);
  else if (typeof additionalProperties === "boolean") part.additionalProperties = additionalProperties;

  const kinds = allowed(prefixItems, items);
  if (kinds.length > 0) part.items = prefixItems || Array.isArray(items) ? { anyOf: kinds } : kinds[0];
  const branches = allowed(schema.anyOf ?? schema.oneOf);
  // A branch that has lost all its keywords allows anything.
  if (branches.length > 0 && branches.every((branch) => Object.keys(branch).length > 0)) part.anyOf = branches;
  return part;
}

function merge(a: Schema, b: Schema): Schema {
  if (!a.properties || !b.properties) return { ...a, ...b };
  const properties = Object.entries({ ...propertiesOf(a), ...propertiesOf(b) }).map(([name]) => [
    name,
    [propertiesOf(a)[name], propertiesOf(b)[name]].filter(isSchema).reduce(merge),
  ]);
  return { ...a, ...b, properties: Object.fromEntries(properties) };
}

/** Offers the branches' properties together. */
function withoutChoice({ anyOf, ...schema }: Schema): Schema {
  const choices = new Map<string, unknown[]>();
  for (const [name, one] of [...listOf(anyOf), schema].filter(isSchema).map(propertiesOf).flatMap(Object.entries)) {
    choices.set(name, [...(choices.get(name) ?? []), one]);
  }
  const properties = [...choices].map(([name, all]) => [name, all.length > 1 ? { anyOf: all } : all[0]]);
  return { ...schema, properties: Object.fromEntries(properties) };
}

/** Gemini refuses a required name that is no property. */
function withKnownRequired({ required: _required, ...schema }: Schema, sources: unknown[]): Schema {
  const names = new Set(sources.filter(isSchema).flatMap(({ required }) => listOf(required)));
  const required = Object.keys(propertiesOf(schema)).filter((name) => names.has(name));
  return required.length > 0 ? { ...schema, required } : schema;
}

/** OpenAI refuses an array without a schema for its items. */
function withItems(schema: Schema): Schema {
  return [schema.type].flat().includes("array") && !schema.items ? { ...schema, items: {} } : schema;
}
