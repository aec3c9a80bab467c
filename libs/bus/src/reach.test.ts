import { posix } from "node:path";
import fc from "fast-check";
import { expect, it } from "vitest";
import { mayGetPrompt, mayRead } from "./reach.ts";

it.each([
  [undefined, true],
  [{ name: "all" }, true],
  [{ name: "customer", customer: "C1" }, true],
  [{ name: "some tools", tools: ["a"] }, false],
  [{ name: "others", prompts: ["q"], resources: ["note://b", "note://a/*"] }, false],
  [{ name: "these", tools: ["a"], prompts: ["p"], resources: ["note://a"] }, true],
])("%j reaches a prompt and a resource: %s", (caller, reaches) => {
  expect([mayGetPrompt(caller, "p"), mayRead(caller, "note://a")]).toEqual([reaches, reaches]);
});

it("lets no spelling of a path out from under a key's beginning", () => {
  const caller = { name: "k", resources: ["file:///pub/*"] };
  const piece = fc.constantFrom("a", ".", "..", "/", "\\", "%2e", "%2E", "%2f", "%5C", "%252e", "\t", " ", "?", "#");
  let allowed = 0;
  const property = fc.property(fc.array(piece, { maxLength: 8 }), (pieces) => {
    const uri = `file:///pub/${pieces.join("")}`;
    if (!mayRead(caller, uri)) return;
    allowed++;
    const decoded = decodeURIComponent(decodeURIComponent(uri.slice("file://".length)));
    for (const path of [new URL(uri).pathname, posix.resolve(decoded.replaceAll("\\", "/"))])
      expect(`${path}/`).toMatch(/^\/pub\//);
  });
  fc.assert(property, { seed: 3, numRuns: 5000 });
  expect(allowed).toBeGreaterThan(1000);
  expect(mayRead(caller, "file:///pub/a..b/.env/筆記")).toBe(true);
});
