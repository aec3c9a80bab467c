import fc from "fast-check";
import { SaxesParser } from "saxes";
import { expect, it } from "vitest";
import { junitReport } from "./junit.ts";

/** Throws on XML that is not well formed. */
function elementsOf(xml) {
  const elements = [];
  const parser = new SaxesParser();
  parser.on("opentag", ({ name, attributes }) => elements.push({ tag: name, ...attributes }));
  parser.write(Buffer.from(xml).toString()).close();
  return elements;
}

const verdict = (status, more) => ({
  file: "a",
  status,
  notes: [],
  trials: [],
  errors: [],
  tried: 1,
  elapsedMs: 5,
  ...more,
});

it("counts failures and errors apart, and keeps a file's name as it is", () => {
  const file = 'a "<b>" &\t雨.json';
  const failed = verdict("failed", { file, trials: [{ differences: ["Different:\n  x"], answer: "" }] });
  expect(elementsOf(junitReport([verdict("passed"), failed, verdict("error", { errors: ["Down."] })]))).toMatchObject([
    { tag: "testsuites", tests: "3", failures: "1", errors: "1" },
    { tag: "testsuite", time: "0.015" },
    { tag: "testcase" },
    { tag: "testcase", name: file },
    { tag: "failure", message: "Different: x" },
    { tag: "testcase" },
    { tag: "error", message: "Down." },
  ]);
});

it("is well formed whatever the texts hold", () => {
  const awkward = fc.constantFrom("]]>", "</failure>", "&#0;", '"', "\0", "\u001b", "\ud800", "\uffff", "\r");
  const text = fc.string({ unit: fc.oneof(awkward, fc.string({ unit: "binary" })) });
  fc.assert(
    fc.property(text, text, text, (file, note, answer) => {
      const failed = verdict("failed", { file, notes: [note], trials: [{ differences: [answer], answer }] });
      expect(elementsOf(junitReport([failed])).map(({ tag }) => tag)).toEqual(
        "testsuites testsuite testcase failure system-out".split(" "),
      );
    }),
    { seed: 17, numRuns: 300 },
  );
});
