import { type ToolContext, ToolError } from "@toolbus/bus";
import { type FoundPage, type GuidePage, WIKIVOYAGE_RESERVE } from "@toolbus/places";
import type { Wait } from "@toolbus/upstream";
import type { CityPages, Page } from "./pages.ts";

/** @limit District pages read for a city, the most linked first. The rest are named in `partial`. */
export const MAX_DISTRICTS = 25;
/** The most titles that the API takes in one query. */
const TITLES_AT_ONCE = 50;
/** The most requests that Wikimedia allows a client at once. */
const PAGES_AT_ONCE = 3;
const MAX_LOOK_UPS = 4;
const MAX_OTHER_NAMES = 3;
/**
 * Well within the minute that MCP clients wait by default.
 * @limit Time to read a city's districts. Those left are named in `partial`.
 */
const TIMEOUT_MS = 40_000;
/** Kept back from the call's deadline, to rank and send what was read. */
const REPLY_MS = 1000;
/** A city's page with fewer sights is no answer without a district. */
const FEW_SIGHTS = 5;

export interface Districts {
  pages: Page[];
  failed: { title: string; error: ToolError }[];
  /** Titles that were not asked for, because of the limits above. */
  skipped: string[];
}

/** Makes an outside failure a value. Bugs and a caller who gave up still throw. */
export async function orFailure<T>(work: Promise<T>, { signal }: ToolContext): Promise<T | ToolError> {
  try {
    return await work;
  } catch (error) {
    if (error instanceof ToolError && !signal.aborted) return error;
    throw error;
  }
}

/** The wait of requests that an answer can do without. */
export function spareWait({ signal, deadline }: ToolContext): Wait {
  return { signal, deadline: Math.min(deadline - REPLY_MS, Date.now() + TIMEOUT_MS), reserve: WIKIVOYAGE_RESERVE };
}

async function mapFewAtOnce<T, R>(items: T[], work: (item: T) => Promise<R>): Promise<R[]> {
  const results: R[] = [];
  const queue = items.entries();
  const drain = async (): Promise<void> => {
    for (const [index, item] of queue) results[index] = await work(item);
  };
  await Promise.all(Array.from({ length: PAGES_AT_ONCE }, drain));
  return results;
}

function parentOf(title: string): string {
  return title.slice(0, Math.max(0, title.indexOf("/")));
}

/** Those of the found pages that lie below the city under any of its names. */
async function belowCity(city: CityPages, main: Page, found: FoundPage[], wait: Wait): Promise<GuidePage[]> {
  const names = new Set([main.title, ...(found.find(({ id }) => id === main.id)?.askedAs ?? [])]);
  const settled = new Set(["", ...names, ...found.flatMap(({ askedAs }) => askedAs)]);
  const others = [...new Set(found.map(({ title }) => parentOf(title)))].filter((name) => !settled.has(name));
  for (const name of others.slice(0, MAX_OTHER_NAMES)) {
    const [page] = await city.find([name], wait);
    if (page?.id === main.id) names.add(name);
  }
  return found.filter(({ title }) => names.has(parentOf(title)));
}

/**
 * Reads the district pages that `main` links, the most promising first, then those that they link, and accounts for
 * each one left out. Unless the reading `isNeeded` for an answer, every request is a `spare` one.
 */
export async function readDistricts(
  city: CityPages,
  main: Page,
  context: ToolContext,
  spare: Wait,
  isNeeded: boolean,
): Promise<Districts> {
  // The best district of a thin page may take from the reserve, and that of an empty one waits for its turn.
  const { length: sights } = main.sights;
  const urgent = sights >= FEW_SIGHTS || !isNeeded ? spare : { ...spare, reserve: sights > 0 ? 0 : undefined };
  const districts: Districts = { pages: [], failed: [], skipped: [] };
  const seen = new Set([main.title]);
  const chosen = new Set<number>();
  let done = 0;

  const unseen = (): string[] =>
    [...new Set([main, ...districts.pages].flatMap((page) => page.districts))].filter((title) => !seen.has(title));

  /** Redirects can lead several titles to one page, or back to the city's own. */
  function choose({ id, title }: GuidePage): boolean {
    seen.add(title);
    if (id === main.id || chosen.has(id)) return false;
    if (chosen.size < MAX_DISTRICTS) return Boolean(chosen.add(id));
    if (!districts.skipped.includes(title)) districts.skipped.push(title);
    return false;
  }

  async function read(page: GuidePage): Promise<Page[]> {
    const outcome = await orFailure(city.read(page, page.id === [...chosen][0] ? urgent : spare), context);
    context.progress(++done, chosen.size, page.title);
    if (!(outcome instanceof ToolError)) return [outcome];
    districts.failed.push({ title: page.title, error: outcome });
    return [];
  }

  async function readAll(pages: GuidePage[]): Promise<void> {
    districts.pages.push(...(await mapFewAtOnce(pages.filter(choose), read)).flat());
  }

  /** Nothing when the look-up of these titles fails, which is noted. */
  async function orNone<T>(titles: string[], lookUp: Promise<T[]>): Promise<T[]> {
    const found = await orFailure(lookUp, context);
    if (!(found instanceof ToolError)) return found;
    districts.failed.push(...titles.map((title) => ({ title, error: found })));
    return [];
  }

  // The city's own look-up has often listed its districts already, so that only redirects and leads need another.
  const listed = new Map(main.subpages?.map((page) => [page.title, page]));
  let { leads } = main;
  for (let lookUps = 0; lookUps < MAX_LOOK_UPS && chosen.size < MAX_DISTRICTS; lookUps++) {
    const titles = unseen().slice(0, TITLES_AT_ONCE);
    const unlisted = titles.filter((title) => !listed.has(title));
    const cityNames = [...new Set(leads.map(parentOf))].filter(Boolean).slice(0, MAX_OTHER_NAMES);
    const tried = leads.slice(0, Math.max(0, TITLES_AT_ONCE - unlisted.length - cityNames.length));
    if (titles.length + tried.length === 0) break;
    leads = leads.slice(tried.length);
    for (const title of titles) seen.add(title);

    const wait = chosen.size === 0 && unlisted.length === titles.length ? urgent : spare;
    const asked = [...unlisted, ...tried];
    const found = await orNone(asked, city.find([...asked, ...cityNames], wait));
    const pageOf = (title: string): GuidePage | undefined =>
      listed.get(title) ?? found.find(({ askedAs }) => askedAs.includes(title));
    await readAll(titles.flatMap((title) => pageOf(title) ?? []));
    const others = found.filter(({ id }) => !chosen.has(id));
    await readAll(await orNone(tried, belowCity(city, main, others, wait)));
    // With every page below the city chosen, the districts' own links can only be redirects. In Chinese, they may
    // also lie below its name in the other script.
    const isWhole = listed.size > 0 && [...listed.values()].every(({ id }) => chosen.has(id));
    const aliases = isWhole && main.edition === "en" ? unseen().filter((title) => !main.districts.includes(title)) : [];
    for (const title of aliases) seen.add(title);
  }
  districts.skipped.push(...unseen());
  return districts;
}
