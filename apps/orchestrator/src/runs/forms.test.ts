import { parseJson } from "@toolbus/runtime";
import { expect, test } from "vitest";
import { problemsOf } from "./forms.ts";

const [LOW, ID, HIGH] = [122, 123, 124].map((end) => `7300000000000000${end}`);

test.each([
  ['{"type":"integer"}', undefined],
  [`{"type":"number","minimum":${ID},"maximum":${ID}}`, undefined],
  [`{"type":"integer","maximum":${LOW}}`, `a must be <= ${LOW}`],
  [`{"type":"integer","minimum":${HIGH}}`, `a must be >= ${HIGH}`],
  [`{"oneOf":[{"const":${LOW}},{"const":${ID}}]}`, undefined],
  [`{"enum":[${LOW},${HIGH}]}`, `a must be one of ${LOW}, ${HIGH}`],
  ['{"enum":[7300000000000000000]}', "a must be one of 7300000000000000000"],
  ['{"type":"string"}', "a must be string"],
])("a long integer is held to %s by all of its digits", (schema, problems) => {
  const question = { message: "?", requestedSchema: parseJson(`{"properties":{"a":${schema}}}`) };
  expect(problemsOf(question, parseJson(`{"a":${ID}}`))).toBe(problems);
});
