import { parseJson } from "@toolbus/runtime/json";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { argumentsOf, fieldsOf, wholeArgumentsOf, wholeFieldOf } from "./fields.ts";

const SEEDED = { seed: 8, numRuns: 200 };
const fieldFor = (schema) => fieldsOf({ properties: { x: schema } })[0];
const read = (schema, text) => argumentsOf([fieldFor(schema)], new Map([["x", text]]));

describe("fieldsOf", () => {
  it.each([
    [{ type: "string" }, "line"],
    [{ type: "string", maxLength: 1000 }, "lines"],
    [{ type: "string", default: "a\nb" }, "lines"],
    [{ type: "string", format: "date" }, "date"],
    [{ type: "integer" }, "integer"],
    [{ type: ["number", "null"] }, "number"],
    [{ anyOf: [{ type: "string" }, { type: "null" }] }, "line"],
    [{ type: "boolean" }, "choice"],
    [{ type: "string", enum: ["a"] }, "choice"],
    [{ const: 0 }, "choice"],
    [{ type: ["string", "number"] }, "json"],
    [{ type: "array" }, "json"],
    [{ $ref: "#/$defs/x" }, "json"],
    [true, "json"],
  ])("enters %j as %s", (schema, kind) => {
    expect(fieldFor(schema).kind).toBe(kind);
  });

  it("keeps order, descriptions, defaults, bounds and required marks", () => {
    const properties = {
      days: { type: "integer", default: 3, minimum: 1, maximum: 16 },
      city: { type: "string", description: "A city." },
    };
    expect(fieldsOf({ properties, required: ["city", "undeclared"] })).toEqual([
      { name: "days", kind: "integer", required: false, initial: "3", min: 1, max: 16 },
      { name: "city", kind: "line", required: true, initial: "", description: "A city." },
      { name: "undeclared", kind: "json", required: true, initial: '"text"' },
    ]);
  });

  it("follows references to the kind of a field, and to the fields themselves", () => {
    const $defs = {
      size: { enum: ["S", "M"] },
      input: { properties: { size: { allOf: [{ $ref: "#/$defs/size" }] } } },
    };
    expect(fieldsOf({ $ref: "#/$defs/input", $defs })).toMatchObject([{ name: "size", kind: "choice" }]);
  });

  it("shows an example in place of an empty default, which it leaves to the tool", () => {
    const field = fieldFor({ type: "array", items: { type: "integer" }, default: [] });
    expect([JSON.parse(field.example), argumentsOf([field], new Map())]).toEqual([[0], { args: {} }]);
  });

  it("tells a tool without arguments from one that does not name them", () => {
    expect(fieldsOf({ type: "object", properties: {} })).toEqual([]);
    expect(fieldsOf({ type: "object", additionalProperties: false })).toEqual([]);
    expect(fieldsOf({ type: "object" })).toBeUndefined();
    expect(fieldsOf({ type: "object", properties: {}, additionalProperties: { type: "string" } })).toBeUndefined();
  });

  it("makes a field of any schema, however wrong", () => {
    const keyword = fc.constantFrom(
      "type",
      "enum",
      "const",
      "anyOf",
      "oneOf",
      "default",
      "description",
      "minimum",
      "maxLength",
    );
    const schema = fc.dictionary(keyword, fc.oneof(fc.jsonValue(), fc.constantFrom("string", "integer", "boolean")));
    fc.assert(
      fc.property(schema, (one) => typeof fieldFor(one).initial === "string"),
      SEEDED,
    );
  });
});

describe("argumentsOf", () => {
  it.each([
    [{ type: "string" }, " 007 ", " 007 "],
    [{ type: "string", format: "date" }, "2026-02-28", "2026-02-28"],
    [{ type: "integer" }, "0", 0],
    [{ type: "number" }, "-1.5e2", -150],
    [{ type: "boolean" }, "false", false],
    [{ type: "array" }, '["a", 1]', ["a", 1]],
  ])("reads %j from %j", (schema, text, x) => {
    expect(read(schema, text)).toEqual({ args: { x } });
  });

  it("gives each choice its own type", () => {
    const schema = { enum: [1, "1", "", null] };
    expect(fieldFor(schema).choices.map(({ text }) => read(schema, text).args.x)).toEqual(schema.enum);
  });

  it.each(["string", "integer", "number", "boolean", "object"])(
    "leaves out an empty optional %s, and misses a required one",
    (type) => {
      expect(read({ type }, "")).toStrictEqual({ args: {} });
      expect(argumentsOf(fieldsOf({ properties: { x: { type } }, required: ["x"] }), new Map([["x", ""]]))).toEqual({
        problem: "missing",
        name: "x",
      });
    },
  );

  it.each([
    ["integer", "1.5", "notInteger"],
    ["integer", "1e30", "notInteger"],
    ["number", "1e999", "notNumber"],
    ["object", "{a: 1}", "notJson"],
  ])("refuses the %s %s", (type, text, problem) => {
    expect(read({ type }, text)).toEqual({ problem, name: "x" });
  });

  it.each([
    ['{"type":"integer"}', "9007199254740993"],
    ['{"type":"number"}', "-7300000000000000123"],
    ['{"type":"object"}', '{"ids":[7300000000000000123]}'],
    ["{}", "7300000000000000123"],
    ['{"enum":[7300000000000000123]}', "7300000000000000123"],
  ])("for %s sends every digit of %s, typed or as a default", (json, text) => {
    const preset = fieldFor({ ...parseJson(json), default: parseJson(text) });
    for (const reading of [read(parseJson(json), text), argumentsOf([preset], new Map())])
      expect(JSON.stringify(reading)).toBe(`{"args":{"x":${text}}}`);
  });

  it("sends an untouched default as it was, under any name", () => {
    const typed = (type, values) => values.map((value) => ({ type, default: value }));
    const schemas = fc.oneof(
      typed("string", fc.string({ minLength: 1 })),
      typed("integer", fc.integer()),
      typed("boolean", fc.boolean()),
      typed("array", fc.array(fc.string(), { minLength: 1 })),
    );
    fc.assert(
      fc.property(fc.oneof(fc.string(), fc.constant("__proto__")), schemas, (name, schema) => {
        const { args } = argumentsOf(fieldsOf({ properties: { [name]: schema } }), new Map());
        expect(Object.entries(args)).toEqual([[name, schema.default]]);
      }),
      SEEDED,
    );
  });

  it("takes only an object as the whole of the arguments", () => {
    const whole = wholeFieldOf({ type: "object" });
    expect(wholeArgumentsOf(whole, new Map())).toEqual({ args: {} });
    expect(wholeArgumentsOf(whole, new Map([["arguments", '{"a":1}']]))).toEqual({ args: { a: 1 } });
    for (const text of ["[]", "7300000000000000123"])
      expect(wholeArgumentsOf(whole, new Map([["arguments", text]]))).toMatchObject({ problem: "notObject" });
  });
});
