import { hasHan } from "@toolbus/runtime";
import { namesAPlace } from "../setting.ts";
import type { Entry } from "./entry.ts";
import { parse } from "./markup.ts";
import { entriesIn } from "./part.ts";
import { type Part, partsApart } from "./sections.ts";

const SIGHT = /\b(?:museum|aquarium|zoo|botanic(?:al)? gardens?|cathedral|castle|palace)$|^mus[ée]e /i;
/** One goes to these for a show, a game or a bath, or on certain days. */
const VENUE =
  /[劇剧戲戏影][院場场]|影城$|音[樂乐][廳厅]|[體体]育|球|游泳|滑雪|健身|[會会]展|中心$|[酒飯饭書书]店|酒吧|[溫温]泉|商[場场城]|[會会]所|茶[館馆樓楼]|[節节祭賽赛]|^[爬登逛看遊游坐乘騎骑泡]|[學学][院校]/;

/** Chinese guides put all kinds of sight among the activities. English ones keep parks and theatres there on purpose. */
function isSightName({ name }: Entry, { heading }: Part): boolean {
  return hasHan(heading) ? namesAPlace(name) && !VENUE.test(name) : SIGHT.test(name);
}

/** The colour of most of the entries' map pins. */
function pinOf(entries: Entry[]): string | undefined {
  const counts = new Map<string, number>();
  for (const { pin } of entries) if (pin) counts.set(pin, (counts.get(pin) ?? 0) + 1);
  return [...counts].toSorted(([, a], [, b]) => b - a)[0]?.[0];
}

/**
 * The sights that a page files outside its See section, whose entries are `seen`. Rendered listings do not say their
 * type, but each type has a colour of pin. Without a pin, the name must be a sight's.
 * A listing without coordinates has no pin, so it is missed under a heading such as Buy.
 */
export function straysOn(parts: Part[], seen: Entry[]): Entry[] {
  const pin = pinOf(seen);
  return partsApart(parts).flatMap(({ part, isLeisure }) => {
    if (!isLeisure && !(pin && part.html.includes(pin))) return [];
    return entriesIn(parse(part.html)).filter(
      (entry) => (pin && entry.pin === pin) || (isLeisure && isSightName(entry, part)),
    );
  });
}
