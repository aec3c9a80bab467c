import { expect, test } from "vitest";
import { searchTools } from "../index.ts";
import { hasChinese } from "../terms.ts";
import { readCatalogue, readQuestions } from "./labelled.fixture.ts";

const tools = readCatalogue();
const languageOf = (text) => (hasChinese(text) ? "zh" : "en");

/** For each language of question and of description, how many found their tool in the first five, and of how many. */
function score(set, wording) {
  const groups = {};
  for (const labelled of readQuestions(set)) {
    const right = tools.find(({ name }) => name === labelled.tool);
    const group = (groups[`${languageOf(labelled.question)} to ${languageOf(right.description)}`] ??= [0, 0]);
    group[0] += Number(searchTools(tools, labelled[wording]).includes(right));
    group[1]++;
  }
  return groups;
}

test("the catalogue has 500 distinct tools, and no tool is asked for twice", () => {
  expect(tools).toHaveLength(500);
  expect(new Set(tools.map(({ name }) => name)).size).toBe(500);
  expect(new Set([...readQuestions("scored"), ...readQuestions("tuning")].map(({ tool }) => tool)).size).toBe(100);
});

test("each tool comes first for its own name", () => {
  expect(tools.filter((tool) => searchTools(tools, tool.name)[0] !== tool)).toEqual([]);
});

// The target is 90% of the scored set in the first five. A model's keywords meet it, and the questions themselves do not.
// The scored questions were written before the search, which was tuned on the others. A large model wrote the keywords,
// seeing only the question and the search tool's definition. It is of the family that wrote the catalogue, so their words
// may agree more than a stranger's would. Small models have not been measured.
test.each([
  ["scored", "question", { "en to en": [12, 17], "en to zh": [2, 8], "zh to en": [5, 17], "zh to zh": [6, 8] }],
  ["scored", "keywords", { "en to en": [17, 17], "en to zh": [8, 8], "zh to en": [17, 17], "zh to zh": [8, 8] }],
  ["tuning", "question", { "en to en": [7, 17], "en to zh": [5, 8], "zh to en": [1, 17], "zh to zh": [6, 8] }],
  ["tuning", "keywords", { "en to en": [17, 17], "en to zh": [8, 8], "zh to en": [16, 17], "zh to zh": [8, 8] }],
])("the %s set, searched by %s, finds as many tools as recorded", (set, wording, recorded) => {
  expect(score(set, wording)).toEqual(recorded);
});
