import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { expect, it } from "vitest";
import { newMachine } from "./fixtures.ts";

const inDocs = (path) => fileURLToPath(new URL(`../../../docs/${path}`, import.meta.url));
const read = (path) => readFileSync(inDocs(path), "utf8");

it("serves a tool of ten lines, and checks its arguments", async () => {
  expect(read("examples/tools.mjs").trimEnd().split("\n").length).toBeLessThanOrEqual(10);
  const machine = newMachine();
  await machine.serve(["worker", inDocs("examples/tools.mjs")]);
  const count = (text) => machine.run(["call", "count_words", JSON.stringify({ text })]);
  expect(await count("one two three")).toMatchObject({ code: 0, stdout: "3\n" });
  const { code, stdout, stderr } = await count(3);
  expect(code).toBe(1);
  expect(stdout + stderr).toContain("Wrong arguments for count_words");
});
