import { parseJson } from "@toolbus/runtime";
import { formFieldsOf } from "@toolbus/runtime/form";
import { expect, test } from "vitest";
import { fieldLine, fillForm } from "./form.ts";

async function fill(properties, lines, { required = [], message = "Which?" } = {}) {
  const [shown, unread] = [[], [...lines]];
  const reply = await fillForm(
    "book",
    { message, requestedSchema: { type: "object", properties, required } },
    { show: (line) => shown.push(line), read: async (prompt) => (shown.push(prompt), unread.shift()) },
  );
  expect(unread).toEqual([]);
  return { reply, shown };
}

const SIZES = [
  { const: "s", title: "Small" },
  { const: "l", title: "Large, with a lid" },
];

test.each([
  [{ type: "string", default: "Ann" }, "", "Ann"],
  [{ type: "string", default: "Ann" }, "/clear", ""],
  [{ type: "string" }, "", undefined],
  [{ type: "boolean", default: true }, "N", false],
  [{ type: "boolean" }, "是", true],
  [{ type: "string", oneOf: SIZES }, "2", "l"],
  [{ type: "string", oneOf: SIZES }, "small", "s"],
  [{ type: "string", oneOf: SIZES }, "l", "l"],
  [{ type: "string", enum: ["2", "1"] }, "1", "1"],
  [{ type: "array", items: { anyOf: SIZES } }, "2，1", ["s", "l"]],
  [{ type: "array", items: { anyOf: SIZES } }, "Large, with a lid", ["l"]],
  [{ type: "array", items: { anyOf: SIZES }, default: ["s"] }, "", ["s"]],
  [{ type: "array", items: { anyOf: SIZES }, default: ["s"] }, "/clear", []],
])("for %j, typing %j answers %j", async (schema, line, value) => {
  const content = value === undefined ? {} : { a: value };
  expect((await fill({ a: schema }, [line])).reply).toStrictEqual({ action: "accept", content });
});

test("a wrong value is explained and asked for again", async () => {
  const guests = { type: "integer", title: "Guests", description: "With you.", minimum: 1, maximum: 8, default: 2 };
  const { reply, shown } = await fill({ guests }, ["/clear", "two", "9", "8"], { required: ["guests"] });
  expect(reply.content).toEqual({ guests: 8 });
  expect(shown.slice(2)).toEqual([
    "Guests (whole number; 1 to 8; required)",
    "  With you.",
    "  [2] > ",
    "  This is required.",
    "  [2] > ",
    "  Enter a whole number.",
    "  [2] > ",
    "  Enter 8 or less.",
    "  [2] > ",
  ]);
});

test("choices that are numbers are not numbered, so a place in the list chooses nothing", async () => {
  const { reply, shown } = await fill({ a: { type: "string", enum: ["4", "8"] } }, ["1", "8"]);
  expect(shown).toEqual(expect.arrayContaining(["  - 4", "  Choose from the list."]));
  expect(reply.content).toEqual({ a: "8" });
});

test.each([
  [{ a: {}, b: {} }, ["x", "/decline"], { action: "decline" }],
  [{ a: {}, b: {} }, ["x"], undefined],
  [{}, ["y"], { action: "accept", content: {} }],
  [{}, [""], { action: "decline" }],
  [{}, [], undefined],
])("the fields %j with the lines %j give %j", async (properties, lines, reply) => {
  expect((await fill(properties, lines)).reply).toEqual(reply);
});

test("nothing that a terminal would obey is shown", async () => {
  const loud = "a\u001b[2J\u0007\u009b\r\u202e\nb";
  const field = { type: "string", title: loud, description: loud, default: loud, enum: [loud] };
  const properties = { [loud]: field };
  const { reply, shown } = await fill(properties, [""], { message: loud });
  expect([...shown, ...formFieldsOf({ properties }).map(fieldLine)].join("")).not.toMatch(/[\p{Cc}\p{Cf}]/u);
  expect(reply.content).toEqual({ [loud]: loud });
});

test("a long default is shown and taken with every digit", async () => {
  const properties = parseJson('{"id":{"type":"integer","default":7300000000000000123}}');
  const { reply, shown } = await fill(properties, [""]);
  expect([shown.at(-1), JSON.stringify(reply.content), ...formFieldsOf({ properties }).map(fieldLine)]).toEqual([
    "  [7300000000000000123] > ",
    '{"id":7300000000000000123}',
    '"id": whole number; optional; default 7300000000000000123',
  ]);
});
