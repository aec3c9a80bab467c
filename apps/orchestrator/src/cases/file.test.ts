import { readableJson } from "@toolbus/agent-client";
import { parseJson } from "@toolbus/runtime";
import fc from "fast-check";
import { expect, it } from "vitest";
import { parseCase } from "./file.ts";

const YAML = `version: 1
at: 2026-03-17T09:30:00+08:00
messages:
  - { role: user, content: Close it. }
calls:
  - name: close
    arguments: { id: 7300000000000000123, day: 2026-03-18, count: 2 }
    result: { text: Closed. }
assistant: { name: desk }
`;

it("reads YAML, with every digit of an integer and a date as text", () => {
  const { calls, timeZone } = parseCase(YAML, "a.yaml");
  expect(JSON.stringify(calls[0].arguments)).toBe('{"id":7300000000000000123,"day":"2026-03-18","count":2}');
  expect(timeZone).toBe("UTC");
});

it("takes a time as people write it", () => {
  const written = YAML.replace("2026-03-17T09:30:00+08:00", "2026-03-17 09:30 +0800");
  expect(parseCase(written, "a.yaml").at).toBe("2026-03-17T09:30:00+08:00");
});

it.each([
  ["    arguments:", "    args:", "a.yaml:7: calls[0].args is not one of name, arguments, ignore, result."],
  ["{ text: Closed. }", "{ text: 5 }", "a.yaml:8: calls[0].result.text must be text."],
  ["    result: { text: Closed. }\n", "", "a.yaml:6: calls[0].result is missing."],
  ["+08:00", "", "a.yaml:2: at must be a time with its offset, such as 2026-03-17T09:30:00Z."],
  ["messages:", "timeZone: Mars\nmessages:", "a.yaml:3: timeZone must be a time zone, such as Europe/Vienna."],
  ["role: user", "role: assistant", "a.yaml:4: messages must end with the user's question."],
  [
    "version: 1",
    "version: 2\nnew: field",
    "a.yaml:1: version must be the number 1. A later one needs a later Toolbus.",
  ],
  ["assistant:", "calls: []\nassistant:", "a.yaml:9: This is neither JSON nor YAML. Map keys must be unique."],
  ["assistant:", "---\nassistant:", "a.yaml:9: A file holds one case, and a second begins here."],
  [YAML, "", "a.yaml:1: The case must be an object."],
])("refuses %j as %j, with its line", (from, to, message) => {
  expect(() => parseCase(YAML.replace(from, to), "a.yaml")).toThrow(expect.objectContaining({ message }));
});

it("names the line of a comma that is missing from JSON", () => {
  expect(() => parseCase('{\n  "version": 1,\n  "at": "x"\n  "calls": []\n}', "a.json")).toThrow(/^a\.json:[34]: /);
});

it("reads back whatever an export writes, which holds nothing that a terminal would obey", () => {
  const text = fc.string({
    unit: fc.oneof(fc.string({ unit: "binary" }), fc.constantFrom("\u009b", "\ud800", "\u202e")),
  });
  const value = fc.oneof(fc.jsonValue({ stringUnit: "binary" }), text, fc.bigInt().map(String).map(parseJson));
  const base = parseCase(YAML, "a.yaml");
  fc.assert(
    fc.property(fc.array(value), (values) => {
      const written = readableJson({ ...base, calls: [{ ...base.calls[0], arguments: { values } }] });
      expect(written).not.toMatch(/(?!\n)[\p{Cc}\p{Cf}]/u);
      expect(JSON.stringify(parseCase(written, "a.json").calls[0].arguments)).toBe(JSON.stringify({ values }));
    }),
    { seed: 17, numRuns: 500 },
  );
});
