import { type Entry, tidyInfo } from "./entry.ts";
import { type Element, findFirst, hasClass, isElement, type Node, textOf, walk } from "./markup.ts";

const FIELD = /(?:^| )(?:listing-(name|alt|address|hours|price|content)|(latitude|longitude|note))(?= |$)/g;
const WRAPPERS = new Set(["a", "b", "strong", "i", "span", "bdi"]);
const FIELD_LABEL =
  /^(?:[\p{Extended_Pictographic}\ufe0f]+|(?:地址|(?:[开開]放|[营營][业業])?[时時][间間]|[价價]格|[门門]票)[:：])\s*/u;
/** How many nodes before a marker's name can hold its pin, and how many after it are read as its description. */
const MAX_PIN_NODES = 6;
const MAX_PROSE_NODES = 40;

type Fields = Map<string, Element>;

export function isListingName(element: Element): boolean {
  return hasClass(element, "listing-name");
}

export function holdsListing(nodes: Node[]): boolean {
  return findFirst(nodes, isListingName) !== undefined;
}

/** Classes are the same across the years, and tags are not. A listing inside this one keeps its fields to itself. */
function fieldsOf(nodes: Node[]): Fields {
  const fields: Fields = new Map();
  walk(nodes, (element) => {
    const classes = element.attribs.class;
    if (!classes) return "enter";
    if (hasClass(element, "vcard")) return "skip";
    const matches = [...classes.matchAll(FIELD)];
    const field = matches.find((match) => match[1])?.[1] ?? matches[0]?.[2] ?? (element.attribs["data-lat"] && "pin");
    if (!field) return "enter";
    if (!fields.has(field)) fields.set(field, element);
    return "skip";
  });
  return fields;
}

/** The nodes that make up a listing, and the last of them. A marker in running text may have no card around it. */
function extentOf(name: Element): { fields: Fields; last: Node } {
  let last: Node = name;
  for (let up = name.parent; up && isElement(up) && !hasClass(up, "listing-content"); up = up.parent) {
    if (hasClass(up, "vcard")) {
      const fields = fieldsOf(up.children);
      if (fields.get("name") === name) return { fields, last: up };
      break;
    }
    if (up === last.parent && WRAPPERS.has(up.name) && up.children.length <= MAX_PIN_NODES) last = up;
  }
  const before = siblings(last, "prev", MAX_PIN_NODES);
  const after = siblings(last, "next", MAX_PROSE_NODES);
  // Coordinates come before a name, so those after it are the next marker's.
  const following = [...fieldsOf(after)].filter(([field]) => !["latitude", "longitude", "pin"].includes(field));
  return { fields: new Map([...following, ...fieldsOf([last, ...before])]), last };
}

/** The neighbours of a node on one side, nearest first, as far as the next listing or block. */
function siblings(node: Node, side: "prev" | "next", limit: number): Node[] {
  const found: Node[] = [];
  for (let next = node[side]; next && found.length < limit; next = next[side]) {
    if (isElement(next) && (/^(?:[uo]l|p|div|table)$/.test(next.name) || holdsListing([next]))) break;
    found.push(next);
  }
  return found;
}

function degrees(text: string | undefined, limit: number): number | undefined {
  return text?.trim() && Math.abs(Number(text)) <= limit ? Number(text) : undefined;
}

function positionOf(fields: Fields): Pick<Entry, "latitude" | "longitude"> {
  const pin = fields.get("pin")?.attribs;
  const latitude = degrees(textOf(fields.get("latitude")?.children ?? []) || pin?.["data-lat"], 90);
  const longitude = degrees(textOf(fields.get("longitude")?.children ?? []) || pin?.["data-lon"], 180);
  if (latitude === undefined || longitude === undefined) return {};
  return latitude === 0 && longitude === 0 ? {} : { latitude, longitude };
}

function linksOf(card: Node): Pick<Entry, "wikidata" | "hasWikipedia" | "pin"> {
  const links: ReturnType<typeof linksOf> = {};
  walk([card], (element) => {
    if (hasClass(element, "listing-content")) return "skip";
    const { href = "", id = "", style = "" } = element.attribs;
    if (/wikipedia\.org\/|\/w:/.test(href)) links.hasWikipedia = true;
    links.wikidata ??= /(?:^|wikidata\.org\/wiki\/|\/d:)(Q\d+)$/.exec(id || href)?.[1];
    if (hasClass(element, "mw-kartographer-maplink")) links.pin ??= /#[\da-f]{6}/i.exec(style)?.[0];
    return "enter";
  });
  return links;
}

/** The listing or map marker that a `.listing-name` element names. */
export function readListing(name: Element): Entry {
  const { fields, last } = extentOf(name);
  const text = (field: string): string => textOf(fields.get(field)?.children ?? []);
  const detail = (field: string): string | undefined => text(field).replace(FIELD_LABEL, "") || undefined;
  // Authors often write the description after the template instead of inside it.
  const info = text("content") || text("note") || textOf(siblings(last, "next", MAX_PROSE_NODES));
  return {
    name: textOf(name.children),
    alt: detail("alt"),
    info: tidyInfo(info),
    ...positionOf(fields),
    address: detail("address"),
    hours: detail("hours"),
    price: detail("price"),
    ...linksOf(last),
  };
}
