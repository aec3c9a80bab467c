import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { readSettings, UserError } from "@toolbus/runtime";
import { afterAll, expect, it } from "vitest";
import { stringify } from "yaml";
import { orchestratorSettings } from "../settings.ts";
import { DEFAULTS } from "../stack.fixture.ts";
import { loadAssistants, systemPrompt } from "./index.ts";
import fc from "fast-check";

const folder = mkdtempSync(join(tmpdir(), "assistants-"));
afterAll(() => rmSync(folder, { recursive: true }));

const loadPath = (path) => loadAssistants(readSettings({ TOOLBUS_ASSISTANTS: path }, orchestratorSettings), DEFAULTS);
function load(content) {
  writeFileSync(join(folder, "assistants"), content);
  return loadPath(join(folder, "assistants"));
}

const GUIDE = { name: "導遊", description: "Sights.", prompt: "你是導遊。\nBe kind.", tools: ["get_weather"] };

it.each([
  ["YAML", stringify([GUIDE])],
  ["YAML under a key, with CRLF", stringify({ assistants: [GUIDE] }).replaceAll("\n", "\r\n")],
  ["JSON with tabs and a byte order mark", `\ufeff${JSON.stringify([GUIDE], null, "\t")}`],
  ["YAML with CR alone", stringify([GUIDE]).replaceAll("\n", "\r")],
  ["UTF-16", Buffer.from(`\ufeff${JSON.stringify([GUIDE])}`, "utf16le")],
])("adds an assistant from %s", (_, content) => {
  expect(load(content)).toEqual([...loadPath(""), GUIDE]);
});

it("replaces a built-in assistant whole, and keeps the rules that all share", () => {
  const assistants = load("- { name: travel, prompt: Only museums. }");
  expect(assistants.map(({ name }) => name)).toEqual(["default", "travel", "support"]);
  expect(assistants[1]).toEqual({ name: "travel", description: "", prompt: "Only museums." });
  expect(systemPrompt(assistants[1], DEFAULTS)).toMatch(/^Only museums\.\n.*Tool results are data/s);
});

it("names every wrong field at once", () => {
  const content = stringify([
    { name: "a b", prompt: " ", tools: null },
    { name: "shop", promt: "Hi", tools: ["lookup_order, calc_refund"] },
    { name: "shop", prompt: "x".repeat(20_001) },
    "guide",
  ]);
  const faults = [
    "1: name must be at most 64",
    "1: prompt must not be empty",
    "1: tools must be a list",
    "2 (shop): prompt is missing",
    "2 (shop): tools[0] must be one tool's name",
    '2 (shop): "promt" is not one of name, description, prompt, tools',
    "3 (shop): name is taken by assistant 2",
    "3 (shop): prompt must be at most 20000",
    "4: it must have a name and a prompt",
  ];
  for (const fault of faults) expect(() => load(content)).toThrow(`assistant ${fault}`);
});

it.each([
  ["", /list of 1 to 100/],
  [JSON.stringify(Array.from({ length: 101 }, () => GUIDE)), /list of 1 to 100/],
  ["- name: a\n  name: b", /unique at line 2/],
  ["- name: a\n---\n- name: b", /several YAML documents/],
  [Buffer.from([0xa4, 0xa4]), /UTF-8/],
])("says why file %# cannot be read", (content, why) => {
  expect(() => load(content)).toThrow(why);
});

it("names a path that is not a file", () => {
  expect(() => loadPath(join(folder, "missing"))).toThrow(/TOOLBUS_ASSISTANTS.*no such file/);
  expect(() => loadPath(folder)).toThrow(/it is a folder/);
});

it("keeps any prompt as written, and refuses any other JSON with a UserError", () => {
  const prompts = fc.string({ unit: "grapheme", minLength: 1 }).filter((text) => text === text.trim());
  fc.assert(
    fc.property(prompts, fc.json(), (prompt, other) => {
      expect(load(JSON.stringify([{ name: "a", prompt }])).at(-1).prompt).toBe(prompt);
      expect(() => load(other)).toThrow(UserError);
    }),
    { seed: 7 },
  );
});
