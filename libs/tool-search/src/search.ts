import { createHash } from "node:crypto";
import MiniSearch, { type SearchOptions } from "minisearch";
import { type Document, documentsOf, type Searchable } from "./documents.ts";
import { hasChinese, termsOf } from "./terms.ts";

/** @limit A query of `search_tools`. The rest is not read. */
const MAX_QUERY_CHARS = 500;
/** Callers with different keys see different lists. */
const MAX_INDEXES = 4;
/** So `repo` finds `repository`. */
const MIN_PREFIX_CHARS = 4;

const OPTIONS: SearchOptions = {
  tokenize: (query) => [...new Set(termsOf(query))],
  boost: { name: 2, parameters: 0.3 },
  // A Chinese word of two characters is three terms, which together count as one English word does.
  boostTerm: (term) => (hasChinese(term) ? 0.25 * Array.from(term).length : 1),
  prefix: (term) => term.length >= MIN_PREFIX_CHARS,
  bm25: { k: 1.2, b: 0.7, d: 0 },
};

/** By the digest of their documents, least recently used first. */
const indexes = new Map<string, MiniSearch<Document>>();

/**
 * The tools that best fit `query`, best first, after any that it names. One that shares no term with it is never given.
 * The first search of a list builds its index, which later searches of an equal list reuse.
 */
export function searchTools<T extends Searchable>(tools: readonly T[], query: string, limit = 5): T[] {
  const text = query.slice(0, MAX_QUERY_CHARS);
  const ranked = indexOf(tools)
    .search(text, OPTIONS)
    // MiniSearch multiplies a score by the number of terms matched, which would favour Chinese, with its many terms.
    .map(({ id, score, queryTerms }) => ({ id, score: score / Math.sqrt(queryTerms.length) }))
    .toSorted((a, b) => b.score - a.score)
    .flatMap(({ id }) => tools[id] ?? []);
  return [...new Set([...namedIn(text, tools), ...ranked])].slice(0, Math.max(0, limit));
}

/** A name that is a plain word, such as `search`, counts only as the whole query. */
function namedIn<T extends Searchable>(query: string, tools: readonly T[]): T[] {
  const compounds = (query.match(/\w+(?:[.-]+\w+)*/g) ?? []).filter((word) => /[_.-]|[a-z][A-Z]/.test(word));
  const names = new Set([query.trim(), ...compounds].map((name) => name.toLowerCase()));
  return tools.filter(({ name }) => names.has(name.toLowerCase()));
}

/**
 * Building blocks the process. In one run on two shared 2.6 GHz Xeon cores with Node 20, the first search, the median
 * of the next 50, and the heap were:
 * - the accuracy test's 500 tools: 0.1 s with loading OpenCC's tables, 2 ms, 7 MiB;
 * - ten copies of those: 0.3 s, 11 ms, 7 MiB;
 * - 5,000 with long descriptions: 1.1 s, 19 ms, 16 MiB, and in Chinese 2.5 s, 21 ms, 33 MiB.
 */
function indexOf(tools: readonly Searchable[]): MiniSearch<Document> {
  const documents = documentsOf(tools);
  const digest = createHash("sha256").update(JSON.stringify(documents)).digest("base64");
  let index = indexes.get(digest);
  if (!index) {
    index = new MiniSearch({ fields: ["name", "description", "parameters"], tokenize: termsOf });
    index.addAll(documents);
  }
  indexes.delete(digest);
  indexes.set(digest, index);
  for (const old of [...indexes.keys()].slice(0, -MAX_INDEXES)) indexes.delete(old);
  return index;
}
