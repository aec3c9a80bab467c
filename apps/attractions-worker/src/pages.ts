import {
  createPages,
  type Edition,
  type FoundPage,
  type GuidePage,
  type Language,
  type Wikivoyage,
} from "@toolbus/places";
import type { Shortfall, Wait } from "@toolbus/upstream";
import { z } from "zod";
import type { Kind } from "./attraction.ts";
import { readPage } from "./listings.ts";

/** Of what `readPage` returns. Copies that were cached in another are not read. */
const FORMAT = 2;
/**
 * @limit How long a Wikivoyage page is reused. In an outage or past the request budget, a copy up to a week old is
 * served as `stale`.
 */
const FRESH_MS = 24 * 60 * 60 * 1000;

const parseReply = z.object({ parse: z.object({ text: z.string(), revid: z.number() }) });

export interface Page extends GuidePage, ReturnType<typeof readPage> {
  revision: number;
  staleSince: string | undefined;
  /** Present when our own budget is why the copy is stale. */
  shortfall: Shortfall | undefined;
}

/** The pages of one city in one edition. Both functions throw a `ToolError` when Wikivoyage fails. */
export interface CityPages {
  /** The pages that up to 50 titles lead to, in the titles' order. Titles without a page are dropped. */
  find(titles: string[], wait: Wait): Promise<FoundPage[]>;
  read(page: GuidePage, wait: Wait): Promise<Page>;
}

export function pageUrl(edition: Edition, title: string): string {
  return `https://${edition}.wikivoyage.org/wiki/${encodeURI(title.replaceAll(" ", "_")).replaceAll("?", "%3F")}`;
}

export function cityPages(wikivoyage: Wikivoyage, city: GuidePage, kind: Kind, language: Language): CityPages {
  const { edition } = city;
  return {
    find: (titles, wait) => createPages(wikivoyage).find(edition, titles, wait),
    async read(page, wait) {
      const { value, staleSince, shortfall } = await wikivoyage.ask(
        edition,
        {
          query: {
            action: "parse",
            pageid: page.id,
            prop: "text|revid",
            disableeditsection: 1,
            disablelimitreport: 1,
            ...(edition === "zh" && { variant: language === "zh-CN" ? "zh-cn" : "zh-tw" }),
          },
          schema: parseReply,
          read: ({ parse }) => ({ ...readPage(parse.text, { kind, title: city.title }), revision: parse.revid }),
          readAs: `${FORMAT} ${kind} ${city.title}`,
          freshMs: FRESH_MS,
        },
        wait,
      );
      return { ...page, ...value, staleSince, shortfall };
    },
  };
}
