import type { RulesInput } from "@toolbus/orchestrator";
import { type Day, hasHan, type Language, scriptOf } from "@toolbus/runtime";
import { numberIn } from "./days.ts";
import { ORDER_TOPICS, type OrderRequest, readOrder } from "./orders.ts";
import { PHRASES } from "./phrases.ts";
import { readTravel, TRAVEL_TOPICS, type TravelRequest } from "./travel.ts";
import { decline, except, has, only, Unread, type Word, wordsOf } from "./words.ts";

/**
 * Bounds the time that reading takes.
 * @limit Messages over which the `rules` model keeps a topic. It forgets earlier ones.
 */
const MAX_MESSAGES = 40;
const ORDINALS = ["first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth"];
const PADDING = /^(?:i meant? )?(?:the )?(?:one )?(?:in )?(?:the )?|(?: one|的?那[個个]|的)?(?:,? please)?[.!。]?$/gi;

/** The place that a reply picks from the namesakes that an answer lists: by number, by area or by its full name. */
function chosen(reply: string, offered: string[]): string | undefined {
  const [name] = offered[0]?.split(", ") ?? [];
  const choice = reply.normalize("NFKC").trim().replace(PADDING, "");
  const folded = choice.toLowerCase();
  if (!name || !choice) return undefined;
  if (/^(?:\d(?:st|nd|rd|th)?|第.[個个]?)$/.test(folded)) return offered[numberIn(folded) - 1];
  if (ORDINALS.includes(folded)) return offered[ORDINALS.indexOf(folded)];
  const partsOf = (label: string): string[] => label.toLowerCase().split(/[州省]?, /);
  const [fitting, another] = offered.filter((label) => partsOf(label).includes(folded));
  if (fitting && !another) return fitting;
  // The tools read postal abbreviations, and ask again about an area that holds several.
  if (!/^(?!OK|NO)[A-Z]{2}$/.test(choice) && except(wordsOf(choice), "unknown", "pause").length > 0) return undefined;
  return folded.startsWith(name.toLowerCase()) ? choice : `${name}, ${choice}`;
}

/** The language of the words that ask, so that a name or an id in another script changes nothing. */
function languageOf(words: Word[], previous: Language, script: Language): Language {
  const asking = except(words, "id", "unknown", "polite").filter(({ text }) => /\p{L}/u.test(text));
  if (asking.length > 0) return asking.some(({ text }) => hasHan(text)) ? script : "en";
  return words.some(({ text }) => hasHan(text)) ? script : previous;
}

/** What a message asks for. Small talk has no request. */
type Reading = { language: Language; request: TravelRequest | OrderRequest | Unread | undefined };

/** Reads the last of a user's messages. The earlier ones supply what it leaves out. `today` is the shop's date. */
export function readConversation(questions: RulesInput["questions"], today: Day): Reading {
  let request: Reading["request"];
  let topic: { travel?: TravelRequest; order?: OrderRequest; isOrder?: boolean } = {};
  let offered: string[] = [];
  let [language, script]: [Language, Language] = ["en", "zh-TW"];
  for (const { text, follows } of questions.slice(-MAX_MESSAGES)) {
    // A name that the tools did not know leaves the city open.
    if (topic.travel?.cities.some((name) => follows.includes(PHRASES[language].notPlace(name))))
      topic.travel.cities = [];
    // After a question about an order that is known, 20260310 is a date.
    const words = wordsOf(topic.order?.ids[0] ? text.replace(/^(20\d\d)([01]\d)([0-3]\d)$/, "$1-$2-$3") : text);
    script = scriptOf(words.map((word) => word.text).join("")) ?? script;
    language = languageOf(words, language, script);
    offered = follows.match(/(?<=^\(\d\) ).+/gm) ?? offered;
    const city = chosen(text.slice(0, 200), offered);
    const isTravel = has(words, ...TRAVEL_TOPICS);
    const isOrder = isTravel ? has(words, "return", "refund", "order") : has(words, ...ORDER_TOPICS) || topic.isOrder;
    const listed = isTravel || isOrder ? "" : (follows.match(/^(?:\d+\.|- \S+–\S+) [^(:：]+/gm) ?? []).join();
    try {
      // A name from the sights just listed is no new city.
      decline(only(words, "unknown").filter((word) => listed.includes(word.text)));
      if (city && topic.travel) request = topic.travel = { ...topic.travel, cities: [city] };
      else if (except(words, "polite", "pause", "question").length === 0) request = undefined;
      else if (isOrder) request = topic.order = readOrder(text, words, { today, direction: -1, language }, topic.order);
      else request = topic.travel = readTravel(words, { today, direction: 1, language }, topic.travel);
      if (request) [topic.isOrder, offered] = ["ids" in request, []];
    } catch (error) {
      if (!(error instanceof Unread)) throw error;
      request = error;
      // After a declined message that may have named a place or an order, "it" and "there" are no longer known.
      const mayName = has(words, "unknown") && has(words, ...TRAVEL_TOPICS, ...ORDER_TOPICS, "at", "followUp");
      if (mayName || has(words, "id")) topic = {};
      if (topic.order) topic.order.demand = undefined;
    }
  }
  return { language, request };
}
