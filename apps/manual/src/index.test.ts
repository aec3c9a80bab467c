import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { FOLDER, referencePages } from "./index.ts";
import { prose, render, table } from "./markdown.ts";
import { errors, events, limits, storage } from "./pages/tags.ts";
import { parseSource, ROOT, read } from "./source.ts";

it("the committed pages are what `npm run docs` writes", async () => {
  const pages = await referencePages();
  expect(readdirSync(join(ROOT, FOLDER)).toSorted()).toEqual(Object.keys(pages).toSorted());
  for (const [name, text] of Object.entries(pages))
    expect(read(`${FOLDER}/${name}`), `${name} is stale: run \`npm run docs\``).toBe(text);
});

const sourceOf = (text) => [parseSource("libs/one/src/a.ts", text)];

it.each([
  ["MAX_BYTES = 16 * 2 ** 20", "16 MiB"],
  ["WAIT_MS = 90_000", "90 s"],
  ["KEPT_MS = 24 * 60 * 60 * 1000", "1 day"],
  ["MAX_TOOLS = 5000", "5,000"],
  ["RETRY = { tries: 3, firstMs: 250 }", "`tries` 3, `firstMs` 250 ms"],
])("the limit %s is shown as %s", (declaration, shown) => {
  const page = limits(sourceOf(`/**\n * 理由.\n * @limit Of\n * this.\n */\nexport const ${declaration};`));
  expect(render(page)).toContain(`| Of this. | ${shown} |`);
});

it.each([
  [limits, "/** @limit Some. */\nconst A = size();", "a.ts:2: the manual cannot tell the value of size()"],
  [limits, '/** @limit Some. */\nconst A = "1";', "a.ts:1: A must be a number"],
  [limits, "/** @limit Some. */\nfunction a() {}", "a.ts:1: @limit belongs above"],
  [limits, "/** Why. @limit Some. */\nconst A = 1;", "a.ts: each @limit must begin a line"],
  [errors, '/** @error gone */\nfail("gone");', "a.ts:1: write @error CODE TEXT"],
  [errors, '/** @error gone It left. */\nfail("lost");', "a.ts:1: this file does not have gone"],
  [errors, '/** @error gone A. */\nfail("gone");\n/** @error gone B. */', "a.ts:3: gone is already described at"],
  [events, '/** @event a.b.* Some. */\nemit("a.c.d");', "a.ts:1: this file does not have a.b.*"],
  [storage, "/** @stored keys The keys. */", "a.ts:1: write @stored NAME VERSION TEXT"],
])("a faulty tag is refused with its place (%#)", (page, text, complaint) => {
  expect(() => page(sourceOf(text))).toThrow(complaint);
});

it("a table keeps text from being read as a column or as HTML", () => {
  expect(table(["A", "B"], [[prose("<b> | `<i> | *`"), ""]])).toBe("| A |\n|---|\n| \\<b> \\| `<i> \\| *` |");
});
