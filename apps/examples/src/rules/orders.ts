import { type Day, hasHan } from "@toolbus/runtime";
import { type Calendar, daysOf } from "./days.ts";
import { decline, except, has, type Meaning, only, type Word } from "./words.ts";

export interface OrderRequest {
  tools: string[];
  ids: string[];
  deliveredOn: Day | undefined;
  /** The words in which the user asked for the orders to be returned or cancelled, if they did. */
  demand?: string | undefined;
  asksWhen?: boolean;
  /** Asks for the orders that come after those just listed. */
  asksOlder?: boolean;
}

const ASKS: Meaning[] = ["status", "eta", "return", "returnable", "refund", "amount"];
export const ORDER_TOPICS: Meaning[] = [...ASKS, "id", "order", "orders", "olderOrders", "arrived"];
const PLAIN: Meaning[] = ["id", "order", "day", "it", "and", "pause", "polite"];
/** All that a request to return may hold. Any other word makes it a question. */
const IN_DEMAND: Meaning[] = [...PLAIN, "return", "wish", "canYou", "reason", "arrived", "bought"];

function isDemand(words: Word[]): boolean {
  const verb = words.findIndex(({ meaning }) => meaning === "return");
  const allowed: Meaning[] = has(words, "canYou") ? [...IN_DEMAND, "question"] : IN_DEMAND;
  if (verb < 0 || except(words, ...allowed).length > 0) return false;
  const opening = except(words.slice(0, verb), "polite", "reason").slice(-1);
  const isImperative = except(opening, "pause", "and").length === 0 && has(words.slice(verb), "id", "order", "it");
  const isUrged = has(words, "reason") || words.some(({ folded }) => /^[请吧]$/.test(folded));
  return isImperative || isUrged || has(words.slice(0, verb), "wish", "canYou");
}

/** The verb that a date belongs to, which in Chinese follows it: "arrived on 3 May", 5月3日收到. */
function eventOf(words: Word[], day: Word): Meaning | undefined {
  const near = except(words, "it", "id", "order", "polite").filter(({ text }) => text !== ":");
  const [before, after] = [near[near.indexOf(day) - 1], near[near.indexOf(day) + 1]];
  const leads = before && (!hasHan(before.text) || /日期|时间|于/.test(before.folded)) ? [before] : [];
  return only(after && hasHan(after.text) ? [...leads, after] : leads, "arrived", "bought")[0]?.meaning;
}

/** Ids must be one list of one shape: "my PS5, ORD002" names one order, and "1234 5678" may be one id. */
function isStray(words: Word[], last: Word, id: Word): boolean {
  const between = words.slice(words.indexOf(last) + 1, words.indexOf(id));
  const isAlike = last.folded.replace(/\d.*/, "") === id.folded.replace(/\d.*/, "");
  const isList = except(between, "and", "pause", "order").every((word) => word.meaning === "return" && isDemand(words));
  return last.text !== id.text && !(isAlike && isList && (between.length > 0 || /^\D/.test(id.text)));
}

/** Reads the words of a message about orders, or throws `Unread`. `earlier` supplies what it leaves out. */
export function readOrder(text: string, words: Word[], calendar: Calendar, earlier?: OrderRequest): OrderRequest {
  const named = only(words, "id");
  decline(except(words, ...IN_DEMAND, ...ORDER_TOPICS, "aboutOrders", "filler", "of", "question", "followUp"));
  decline(named.slice(1).filter((id, index) => isStray(words, named[index] ?? id, id)));
  const all = named.length > 0 ? [] : only(words, "orders", "olderOrders");
  if (all.length > 0) {
    // The list cannot be narrowed to a day, and only one order at a time is returned.
    decline(only(words, "day", "return", "returnable", "refund", "reason"));
    const [asksWhen, asksOlder] = [has(words, "eta"), has(all, "olderOrders")];
    return { tools: ["lookup_order"], ids: [], deliveredOn: undefined, asksWhen, asksOlder };
  }
  const ids = named.length > 0 ? [...new Set(named.map((id) => id.text))] : (earlier?.ids ?? []);
  const same = ids.join() === earlier?.ids.join() || earlier?.ids.length === 0 ? earlier : undefined;
  const wasReturn = same?.tools.some((tool) => tool !== "lookup_order");
  const isReturn = has(words, "return", "returnable", "reason");
  const isRefund = has(words, "refund") || (has(words, "amount") && (isReturn || wasReturn));
  // The refund's report holds all of the check's.
  const report = isRefund ? ["calc_refund"] : isReturn ? ["check_return"] : [];
  const tools = has(words, "status", "eta") ? ["lookup_order", ...report] : report;

  // A bare date answers the tools' question. They ask for a delivery date, and use one, only where the shop has none.
  const isReply = except(words, ...PLAIN, "arrived").every(({ folded }) => /^(?:it'?s|is|was|i|是|大概)$/.test(folded));
  const isDateReply = isReply && wasReturn && !has(words, "and");
  const days = only(words, "day").filter((day) => eventOf(words, day) !== "bought");
  const deliveries = days.filter((day) => isDateReply || eventOf(words, day) === "arrived");
  const [date = "", another] = deliveries.flatMap(({ folded }) => daysOf(folded, calendar));
  decline(days.filter((day) => !deliveries.includes(day) && daysOf(day.folded, calendar).join() !== calendar.today));
  if (!date || date > calendar.today || another || deliveries.length > 1 || ids.length > 1) decline(deliveries);
  if (tools.length === 0 && !date && !has(words, ...ORDER_TOPICS)) decline(words);

  const deliveredOn = ((tools.length > 0 || isReply) && date) || same?.deliveredOn;
  if (isDemand(words)) {
    // "Cancel it" after a request takes that request back, which no tool does.
    if (earlier?.demand && named.length === 0) decline(words.filter(({ folded }) => /cancel|取消/.test(folded)));
    return { tools, ids: named.length === 0 && ids.length > 1 ? [] : ids, deliveredOn, demand: text };
  }
  if (tools.length > 0) return { tools, ids, deliveredOn, asksWhen: has(words, "eta") };
  if (same && isReply && (same.ids.length === 0 || date)) return { ...same, ids, deliveredOn };
  const repeats = earlier && named.length > 0 && except(words, ...PLAIN, "followUp", "question").length === 0;
  return { tools: repeats ? earlier.tools : ["lookup_order"], ids, deliveredOn };
}
