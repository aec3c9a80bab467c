import { text } from "node:stream/consumers";
import { readableJson } from "@toolbus/agent-client";
import fc from "fast-check";
import { expect, it } from "vitest";
import { streamJson } from "./json-stream.ts";

async function* streamOf(items) {
  yield* items;
}

it("writes what readableJson would of the same arrays", async () => {
  const name = fc.string({ unit: "binary" });
  const groups = fc.array(fc.tuple(name, fc.array(fc.jsonValue({ stringUnit: "binary" }))));
  await fc.assert(
    fc.asyncProperty(groups, async (all) => {
      const documentOf = (list) => ({
        absent: undefined,
        groups: list(all.map(([key, items]) => ({ [key]: list(items) }))),
      });
      expect(await text(streamJson(documentOf(streamOf)))).toBe(readableJson(documentOf((items) => items)));
    }),
    { seed: 1 },
  );
});
