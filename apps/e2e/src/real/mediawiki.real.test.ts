import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { gunzipSync } from "node:zlib";
import { startFakeOpenMeteo } from "@toolbus/places/fakes/open-meteo";
import { createMachine, sharedPath, startFakeServer } from "@toolbus/testkit";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { connectClient, newMachine, using } from "../fixtures.ts";
import { type MediaWiki, startMediaWiki } from "./parts/mediawiki.ts";

const city = (name, chineseName, country_code, latitude, longitude, population) => ({
  name,
  chineseName,
  country_code,
  latitude,
  longitude,
  population,
});

const PLACES = [
  city("Kyoto", "京都市", "JP", 35.02, 135.75, 1_400_000),
  city("Seattle", "西雅圖", "US", 47.61, -122.33, 740_000),
  city("Shanghai", "上海", "CN", 31.22, 121.46, 22_000_000),
  city("Taipei", "台北市", "TW", 25.05, 121.53, 2_600_000),
  city("Elmton", "榆鎮", "GB", 53.26, -1.25, 500),
];

/** Added to the saved pages, by edition and title. */
const PAGES = {
  "en/Miyako": "#REDIRECT [[Kyoto]]",
  "en/Newport": "__DISAMBIG__\n* [[Newport (Oregon)]]\n* [[Newport (Wales)]]",
  "zh/姑苏": "#REDIRECT [[苏州]]",
};

const KYOTO = "https://en.wikivoyage.org/wiki/Kyoto";

let wiki: MediaWiki;
/** The titles of the city's page and its districts. */
let seattle: string[];

beforeAll(async () => {
  wiki = await startMediaWiki();
  const saved = Object.entries(
    JSON.parse(gunzipSync(readFileSync(sharedPath("wikivoyage/more-pages.json.gz"))).toString()),
  ).filter(([title]) => title.startsWith("Seattle"));
  seattle = saved.map(([title]) => title);
  const rendered = saved.map(([title, { html }]) => [`en/${encodeURIComponent(title)}`, `<html>${html}</html>`]);

  const scratch = createMachine();
  for (const edition of ["en", "zh"]) mkdirSync(join(scratch.folder, edition));
  for (const [path, text] of [...Object.entries(PAGES), ...rendered]) scratch.write(`${path}.wikitext`, text);
  await wiki.load(scratch.folder).finally(() => scratch.close());
});
afterAll(() => wiki?.close());

/** The whole stack with an empty cache and its default budget, behind a proxy that notes each request to the wiki. */
async function startStack(variables = { TOOLBUS_CONTACT: "ops@example.com" }) {
  const { origin } = new URL(wiki.url);
  const requests = [];
  const proxy = using(
    await startFakeServer(async ({ url, headers }) => {
      const request = { at: Date.now(), ...Object.fromEntries(url.searchParams) };
      requests.push(request);
      const reply = await fetch(origin + url.pathname + url.search, {
        headers: { "user-agent": headers["user-agent"] },
      });
      const body = await reply.text();
      const { error, warnings } = JSON.parse(body);
      Object.assign(request, { error: error?.code, warnings });
      return { status: reply.status, body };
    }),
  );
  const machine = newMachine({
    ...using(await startFakeOpenMeteo({ places: PLACES })).variables,
    TOOLBUS_WIKIVOYAGE_URL: wiki.url.replace(origin, proxy.url),
    TOOLBUS_WIKIVOYAGE_RATE: "",
    ...variables,
  });
  const client = await connectClient((await machine.up()).mcpUrl);
  const call = (name, args) => client.callTool({ name, arguments: args });
  return {
    machine,
    requests,
    call,
    guide: async (args) => (await call("get_attractions", { limit: 200, ...args })).structuredContent,
    /** The wiki's database can refuse one of two parses at once, which is then sent again. */
    answered: () => requests.filter(({ error }) => !error?.startsWith("internal_api_error_")),
  };
}

const names = ({ attractions }) => attractions.map(({ name }) => name);
const actions = (requests) => requests.map(({ action }) => action);

describe("MediaWiki", () => {
  it("fills the thin guide to 京都 from Kyoto's in four requests, in either script", async () => {
    const { guide, requests } = await startStack();
    expect(await guide({ city: "京都" })).toMatchObject({
      total: 11,
      attractions: expect.arrayContaining([
        expect.objectContaining({ name: "京都鐵道博物館", setting: "indoor", hours: expect.stringContaining("17:30") }),
        expect.objectContaining({ name: "Kinkaku-ji", source: expect.objectContaining({ url: KYOTO }) }),
      ]),
      warnings: [expect.stringContaining("英文版")],
      source: { language: "zh", districts: [{ url: KYOTO }] },
    });
    expect(actions(requests)).toEqual(["query", "parse", "query", "parse"]);
    expect(names(await guide({ city: "京都", language: "zh-CN" }))).toContain("京都铁道博物馆");
    expect(names(await guide({ city: "京都", language: "en" }))).toContain("Kinkaku-ji");
    expect(names(await guide({ city: "Kyoto", language: "zh-TW" }))).toContain("二條城");
    expect(requests.filter(({ error, warnings }) => error ?? warnings)).toEqual([]);
  });

  it("finds a page in the other script, through a redirect, and through both", async () => {
    const { guide, requests } = await startStack();
    const titles = { 蘇州: "苏州", 台北: "臺北", 姑蘇: "苏州", miyako: "Kyoto" };
    for (const [asked, title] of Object.entries(titles)) {
      const before = requests.length;
      expect(await guide({ city: asked }), asked).toMatchObject({ city: title, warnings: [] });
      expect(
        actions(requests.slice(before)).filter((action) => action === "query"),
        asked,
        // Kyoto's guide is thin, so the Chinese one is looked up too.
      ).toHaveLength(title === "Kyoto" ? 2 : 1);
    }
  });

  it("reads Chinese districts whose titles are in another script than their links or their city", async () => {
    const { guide, answered } = await startStack();
    const shanghai = await guide({ city: "上海" });
    expect(names(shanghai)).toEqual(expect.arrayContaining(["金茂大廈", "世紀公園", "人民廣場"]));
    expect(shanghai.warnings).toEqual([]);
    expect(actions(answered())).toEqual(["query", "parse", "parse", "parse"]);
    expect((await guide({ city: "三亚" })).attractions).toContainEqual(expect.objectContaining({ district: "崖州" }));
  });

  it("finds sights that are filed under other headings, and lists one with two names once", async () => {
    const { guide } = await startStack();
    const { attractions } = await guide({ city: "苏州", date: "2027-03-01" });
    expect(attractions).toContainEqual(expect.objectContaining({ name: "苏州博物馆", open: false }));
    expect(names(await guide({ city: "苏州", kind: "do" }))).toContain("苏州博物馆");
    expect(names(await guide({ city: "上海/浦東" }))).toEqual(expect.arrayContaining(["上海科技館", "上海海洋水族館"]));
    expect(names(await guide({ city: "三亚" })).filter((name) => /南山文化|大小洞天/.test(name))).toHaveLength(2);
  });

  it("declines a missing page, an illegal title and a name with several meanings", async () => {
    const { call, requests } = await startStack();
    const failure = async (name) => (await call("get_attractions", { city: name }))._meta["toolbus/error"];
    for (const name of [
      "Elmton",
      "榆鎮",
      "Atlantis",
      "Talk:Kyoto",
      "w:Kyoto",
      "../Kyoto",
      "100%41",
      "榆".repeat(100),
    ]) {
      expect(await failure(name), name).toMatchObject({ code: "unknown_city" });
    }
    expect(await failure("Newport")).toMatchObject({
      code: "ambiguous_city",
      candidates: ["Newport, Oregon", "Newport, Wales"],
    });
    expect(actions(requests)).not.toContain("parse");
  });

  // Seattle as saved in 2014. On two shared cores, with the wiki on loopback and an empty cache, a contact got 89
  // sights from 14 requests in 4.8 s. Without one it was 63 from 7 in 2.3 s, and the rest from 7 more a minute later.
  it("gives all of Seattle to a client with a contact, with one parse for each page", async ({ annotate }) => {
    const { guide, requests, answered } = await startStack();
    const askedAt = Date.now();
    const whole = await guide({ city: "Seattle" });
    await annotate(`${whole.total} sights from ${requests.length} requests in ${Date.now() - askedAt} ms`);
    expect(whole.warnings).toEqual([]);
    expect(whole.source.districts).toHaveLength(11);
    expect(names(whole)).toEqual(
      expect.arrayContaining(["Fremont Troll", "Museum of Flight", "Alki Point Lighthouse"]),
    );
    expect(actions(answered())).toEqual(["query", "parse", "query", ...Array(11).fill("parse")]);
  });

  it("gives the best of Seattle without a contact, then the rest, in ten requests a minute", async ({ annotate }) => {
    const { guide, call, requests } = await startStack({});
    const askedAt = Date.now();
    let result = await guide({ city: "Seattle" });
    await annotate(`${result.total} sights from ${requests.length} requests in ${Date.now() - askedAt} ms`);
    expect(names(result).slice(0, 10)).toEqual(expect.arrayContaining(["Space Needle", "Pike Place Market"]));
    expect(result.warnings.join(" ")).toMatch(/partial.*TOOLBUS_CONTACT/);
    expect(seattle).toEqual(expect.arrayContaining(result.partial.missing));
    const plan = await call("plan_day", { city: "Seattle" });
    expect(plan.content[0].text).toMatch(/partial.*TOOLBUS_CONTACT/s);

    // A parse that had to be sent again can leave a district for a third call.
    for (let calls = 1; calls < 3 && result.partial; calls++) {
      await sleep(result.partial.retryAfterMs);
      result = await guide({ city: "Seattle" });
      await annotate(`${result.total} sights after ${requests.length} requests in all`);
    }
    expect([result.warnings, result.source.districts.length]).toEqual([[], 11]);
    expect(requests.filter(({ at }, index) => at - requests[index - 10]?.at < 60_000)).toEqual([]);
  });

  it("answers 幫我依今天天氣推薦京都景點 with the wiki's sights and its credit", async () => {
    const { machine } = await startStack({});
    const { code, stdout } = await machine.run(["ask", "--json", "幫我依今天天氣推薦京都景點"]);
    expect([code, JSON.parse(stdout).answer]).toEqual([0, expect.stringMatching(/京都塔|二條城/)]);
    expect(JSON.parse(stdout).answer).toContain("CC BY-SA 4.0");
  });
});
