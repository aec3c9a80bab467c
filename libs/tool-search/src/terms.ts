import { Converter, type ConverterFunction } from "opencc-js/t2cn";
import { stemmer } from "stemmer";

/** Questions are full of these and descriptions are not, so by rarity alone they would count the most. */
const FUNCTION_WORDS = new Set(
  `a an the this that these those i me my we us our you your he him his she her it its they them their
   am is are was were be been do does did have has had can could will would shall should may might must
   what which who whom when where why how there here and or but if so as than then of to for from with at by in on into
   about any some please s t m d ll re ve
   的 了 着 吗 呢 吧 啊 呀 么 我 你 您 他 她 它 们 这 那 哪 把 被 是 和 与 或 并 及 在 个 些 帮 请 给 一`.split(/\s+/),
);

const RUNS = /\p{Script=Han}+|[^\P{L}\p{Script=Han}](?:[^\P{L}\p{Script=Han}]|[\p{M}\p{N}])*|\p{N}+/gu;
/** As in `getUser` and `HTTPServer`, but not in `URLs`. */
const CAMEL_JOINT = /(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})/;

export const hasChinese = (text: string): boolean => /\p{Script=Han}/u.test(text);

let converters: { characters: ConverterFunction; vocabulary: ConverterFunction } | undefined;

/** Gives a run of this text in Simplified characters, and in the mainland's words too: 檔案 is 档案 and 文件. */
function simplifierFor(text: string): (run: string) => string[] {
  if (!hasChinese(text)) return (run) => [run];
  const { characters, vocabulary } = (converters ??= {
    characters: Converter({ from: "tw", to: "cn" }),
    vocabulary: Converter({ from: "twp", to: "cn" }),
  });
  // Simplified text must keep its words: Taiwan's 文件 is the mainland's 文档.
  return characters(text) === text ? (run) => [run] : (run) => [characters(run), vocabulary(run)];
}

/** Chinese has no spaces, and a segmenter cuts a question and a description differently. Pairs match either way. */
function charactersAndPairs(run: string): string[] {
  const characters = Array.from(run);
  return characters.flatMap((character, at) => (at > 0 ? [characters[at - 1] + character, character] : character));
}

/** The terms by which a text is indexed or searched: stems of words, and Chinese characters alone and in pairs. */
export function termsOf(text: string): string[] {
  const normal = text.normalize("NFKC");
  const simplified = simplifierFor(normal);
  const terms: string[] = [];
  for (const run of normal.match(RUNS) ?? []) {
    if (hasChinese(run)) {
      const grams = new Set(simplified(run).flatMap(charactersAndPairs));
      terms.push(...[...grams].filter((gram) => !FUNCTION_WORDS.has(gram)));
      continue;
    }
    // The whole stays beside its parts, so that `GitHub` finds `github`.
    for (const word of new Set([run, ...run.split(CAMEL_JOINT)])) {
      const lower = word.toLowerCase();
      if (!FUNCTION_WORDS.has(lower)) terms.push(stemmer(lower));
    }
  }
  return terms;
}
