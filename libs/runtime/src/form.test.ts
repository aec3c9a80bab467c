import fc from "fast-check";
import { expect, it, onTestFinished, vi } from "vitest";
import { explainProblem, formFieldsOf, readField } from "./form.ts";
import { parseJson } from "./json.ts";

const ID = "7300000000000000123";
const fieldOf = (schema, required = false) =>
  formFieldsOf({ properties: { a: schema }, required: required ? ["a"] : [] })[0];
const text = (more) => ({ type: "string", ...more });
const several = (more) => ({ type: "array", items: { enum: ["x", "y", "z"] }, ...more });
const TITLED = [
  { const: "s", title: "Small" },
  { const: "l", title: "Large" },
];

it.each([
  [text({ enum: ["s", "l"] }), "choice", ["s", "l"]],
  [text({ enum: ["s", "l"], enumNames: ["Small", "Large"] }), "choice", ["Small", "Large"]],
  [text({ oneOf: TITLED }), "choice", ["Small", "Large"]],
  [{ type: "array", items: { enum: ["s", "l"] } }, "choices", ["s", "l"]],
  [{ type: "array", items: { anyOf: TITLED } }, "choices", ["Small", "Large"]],
])("reads the choices of %j", (schema, kind, labels) => {
  const choices = ["s", "l"].map((value, at) => ({ value, label: labels[at] }));
  expect(fieldOf(schema)).toMatchObject({ kind, choices });
});

it.each([
  text({ default: "Ann" }),
  text({ format: "date-time", default: "2030-01-31T09:00:00.5+05:30" }),
  text({ enum: ["", "b"], default: "" }),
  { type: "integer", default: 0 },
  { type: "number", default: 1e-7 },
  { type: "boolean", default: false },
  several({ default: ["x", "z"] }),
])("an untouched field gives the default of %j", (schema) => {
  const field = fieldOf(schema);
  expect(readField(field, field.initial)).toEqual({ value: schema.default });
});

it.each([
  [text({ maxLength: 2 }), "😀😀", "😀😀"],
  [text(), " as typed ", " as typed "],
  [text(), " ", undefined],
  [text({ default: "Ann" }), "", ""],
  [text({ format: "email" }), " ann@example.com ", "ann@example.com"],
  [text({ format: "uri" }), "urn:isbn:1", "urn:isbn:1"],
  [text({ format: "date" }), "2028-02-29", "2028-02-29"],
  [text({ format: "date-time" }), "2030-01-31 09:00z", "2030-01-31T09:00:00Z"],
  [{ type: "number", minimum: -1.5 }, "-1.5", -1.5],
  [several(), ["z", "x", "z"], ["x", "z"]],
  [several({ minItems: 1 }), [], undefined],
  [several({ default: ["x"] }), [], []],
])("for %j, %j gives %j", (schema, entry, value) => {
  expect(readField(fieldOf(schema), entry)).toEqual({ value });
});

it.each([
  [text(), "", "This is required."],
  [text({ minLength: 3 }), "ab", "Enter 3 or more characters."],
  [text({ maxLength: 1 }), "ab", "Enter 1 or fewer characters."],
  [text({ format: "email" }), "ann@", "Enter an email address"],
  [text({ format: "uri" }), "example.com", "Enter a whole address"],
  [text({ format: "date" }), "2030-02-30", "Enter a date,"],
  [text({ format: "date" }), "2030-13-01", "Enter a date,"],
  [text({ format: "date-time" }), "2030-01-31 24:00", "Enter a date and a time"],
  [text({ enum: ["a"] }), "b", "Choose from the list."],
  [{ type: "number" }, "0x10", "Enter a number."],
  [{ type: "number", maximum: 0 }, "0.1", "Enter 0 or less."],
  [{ type: "integer", minimum: 1 }, "0", "Enter 1 or more."],
  [{ type: "integer" }, "1.5", "Enter a whole number"],
  [{ type: "integer", maximum: parseJson(ID) }, "7300000000000000124", `Enter ${ID} or less.`],
  [{ type: "number", minimum: parseJson(ID) }, "7300000000000000000", `Enter ${ID} or more.`],
  [{ type: "boolean" }, "maybe", "Answer yes or no."],
  [several({ minItems: 1 }), [], "Choose at least 1."],
  [several({ maxItems: 1 }), ["x", "y"], "Choose at most 1."],
])("a required %j refuses %j", (schema, entry, words) => {
  expect(explainProblem(readField(fieldOf(schema, true), entry).problem, "en")).toContain(words);
});

it.each([
  ["Asia/Kolkata", "2030-01-31T09:00:00+05:30"],
  ["America/St_Johns", "2030-01-31T09:00:00-03:30"],
])("a time with no offset is on the clock of %s", (zone, value) => {
  vi.stubEnv("TZ", zone);
  onTestFinished(() => void vi.unstubAllEnvs());
  expect(readField(fieldOf(text({ format: "date-time" })), "2030-01-31T09:00")).toEqual({ value });
});

it("a default that is cleared is not left out, to come back as the default", () => {
  expect(readField(fieldOf({ type: "integer", default: 2 }), "").problem).toEqual({ code: "missing" });
  expect(readField(fieldOf(several({ default: ["x"], minItems: 1 })), []).problem).toEqual({
    code: "tooFew",
    limit: 1,
  });
});

it.each([{ type: "integer" }, { type: "number" }, { enum: parseJson(`[7300000000000000122,${ID}]`) }])(
  "%j keeps every digit, typed or as a default",
  (schema) => {
    const field = fieldOf({ ...schema, default: parseJson(ID) });
    expect(field.initial).toBe(ID);
    expect(JSON.stringify(readField(field, ID))).toBe(`{"value":${ID}}`);
  },
);

it("a name that is only required is a field too", () => {
  expect(formFieldsOf({ required: ["a"] })).toMatchObject([{ name: "a", kind: "text", required: true }]);
});

it("makes a field of any schema, and never both takes and refuses an entry", () => {
  const keyword = fc.constantFrom("type", "enum", "enumNames", "oneOf", "items", "default", "title", "format");
  const schema = fc.dictionary(keyword, fc.oneof(fc.jsonValue(), fc.constantFrom("array", "integer", "date-time")));
  fc.assert(
    fc.property(fc.oneof(schema, fc.jsonValue()), fc.string(), (given, entry) => {
      const field = fieldOf(given);
      expect(field.label).toMatch(/\S/);
      expect(Object.keys(readField(field, entry)).length).toBeLessThan(2);
    }),
    { seed: 16 },
  );
});
