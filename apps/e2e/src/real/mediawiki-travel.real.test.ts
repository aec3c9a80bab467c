import { join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { createMachine } from "@toolbus/testkit";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { ANY_REGION, daylightAt, FORECAST_DAYS, startForecasts, week } from "../travel-accuracy/forecasts.ts";
import { weekdayOf } from "../travel-accuracy/hours.ts";
import { readLabels } from "../travel-accuracy/labels.ts";
import { checkPlan, openPeriodsOf } from "../travel-accuracy/plan-checker.ts";
import { loadRenderedPages } from "../travel-accuracy/saved-pages.ts";
import { scoreFound, scoreHours, scoreLandmarks, scoreSettings, surplus } from "../travel-accuracy/scores.ts";
import { startMediaWiki } from "./parts/mediawiki.ts";

/** A folder of other pages, as the wiki loads them, with their `labels.yaml`. They are judged instead. */
const OTHER_PAGES = process.env.TEST_TRAVEL_PAGES;
const labels = (name) => readLabels(new URL(`../travel-accuracy/${name}.yaml`, import.meta.url));
const SCORED = OTHER_PAGES ? readLabels(join(OTHER_PAGES, "labels.yaml")) : labels("scored");
const CITIES = OTHER_PAGES ? SCORED : [...SCORED, ...labels("planned")];

const CALLS_AT_ONCE = 6;

const client = new Client({ name: "test", version: "1.0.0" });
const started = [];
let guides;

async function call(name, { title, language }, more) {
  const result = await client.callTool({ name, arguments: { city: title, language, ...more } });
  if (result.isError) throw new Error(`${name} failed for ${title} ${JSON.stringify(more)}: ${result.content[0].text}`);
  return result.structuredContent;
}

const sightsOf = async (city, date) =>
  (await call("get_attractions", city, { country: ANY_REGION, limit: 200, date })).attractions;

async function mapConcurrently(items, work) {
  const results = [];
  const queue = items.entries();
  const drain = async () => {
    for (const [index, item] of queue) results[index] = await work(item);
  };
  await Promise.all(Array.from({ length: CALLS_AT_ONCE }, drain));
  return results;
}

beforeAll(async () => {
  const wiki = await startMediaWiki();
  started.push(wiki);
  await (OTHER_PAGES ? wiki.load(OTHER_PAGES) : loadRenderedPages(wiki, CITIES));
  const forecasts = await startForecasts(CITIES);
  const machine = createMachine({
    TOOLBUS_OPEN_METEO_URL: forecasts.url,
    TOOLBUS_GEOCODING_URL: forecasts.url,
    TOOLBUS_WIKIVOYAGE_URL: wiki.url,
  });
  started.push(forecasts, machine);
  await client.connect(new StreamableHTTPClientTransport(new URL((await machine.up()).mcpUrl)));
  started.push(client);

  // In turn, since the wiki's database can refuse one of two parses at once.
  guides = [];
  for (const city of CITIES) guides.push({ city, sights: await sightsOf(city) });
});

afterAll(async () => {
  for (const part of started.toReversed()) await part.close();
});

const scored = () => guides.filter(({ city }) => SCORED.includes(city));

/** Prints a score with its misses, and gives its share. */
async function share(annotate, { right, total, misses }) {
  await annotate([`${right} of ${total} (${(right / total).toFixed(3)})`, ...misses].join("\n  "));
  return right / total;
}

/**
 * Sights, landmarks, settings and hours were model-labelled before any output was seen. Hours are checked on each day
 * of a week in July and one in December. The rules have since been fitted to the twelve pages of scored.yaml, so expect
 * the first column on a new page. It pools 27 pages, each scored before any rule was fitted to it.
 *
 *                               Unseen pages   Scored pages
 *   Sights found                518 of 519     173 of 174
 *   Landmarks in the first ten  85 of 101      33 of 41
 *   Setting, English            309 of 342     142 of 145
 *   Setting, Chinese            178 of 183     42 of 42
 *   Hours read on all 14 days   154 of 166     33 of 35
 *   Hours wrong on some day     6 of 166       0 of 35
 *
 * Most wrong settings were a bare proper name, a ruin, or a building named like a landscape, and most wrong hours mixed
 * seasons with days. About 4% more entries came back than were labelled, such as an area or a second name. The other
 * fifteen pages were copies of their See sections, some abridged, and are not in the repository: 成都, 厦门, 南京, 高雄,
 * Rhodes, Uji, Roppongi, Rattanakosin, Downtown Los Angeles, Funchal, Heraklion, Inverness, Reykjavík, Catania and
 * Palma. No rendered Chinese page was available, so those are wikitext under stand-in templates.
 */
describe("On labelled pages, get_attractions", () => {
  it("finds 0.98 of the sights", async ({ annotate }) => {
    const found = await share(annotate, scoreFound(scored()));
    const others = surplus(scored());
    await annotate([`${others.length} more were returned`, ...others].join("\n  "));
    expect(found).toBeGreaterThanOrEqual(0.98);
  });

  it("has 80% of the landmarks in the first ten", async ({ annotate }) => {
    expect(await share(annotate, scoreLandmarks(scored()))).toBeGreaterThanOrEqual(0.8);
  });

  it.for([...new Set(SCORED.map(({ language }) => language.slice(0, 2)))])(
    "tells indoor from outdoor for 0.93 of the sights in %s",
    async (edition, { annotate }) => {
      const inEdition = scored().filter(({ city }) => city.language.startsWith(edition));
      expect(await share(annotate, scoreSettings(inEdition))).toBeGreaterThanOrEqual(0.93);
    },
  );

  it("reads 90% of the hours, and none wrongly", async ({ annotate }) => {
    const dates = ["summer", "winter"].flatMap((season) => week(season, 1).map((date) => ({ season, date })));
    const dated = await mapConcurrently(SCORED, async (city) => {
      const days = [];
      for (const day of dates) days.push({ ...day, sights: await sightsOf(city, day.date) });
      return { city, days };
    });
    const { read, wrong } = scoreHours(dated);
    const answered = await share(annotate, read);
    await annotate([`${wrong.length} read wrongly`, ...wrong].join("\n  "));
    expect.soft(wrong.length, "hours read wrongly").toBe(0);
    expect(answered).toBeGreaterThanOrEqual(0.9);
  });
});

/** One line for each city's fault, however many plans have it. */
function summarise(checked) {
  const lines = new Map();
  for (const { city, day, faults } of checked) {
    for (const { rule, subject, detail } of faults) {
      const key = `${rule}: ${city.title}: ${subject}`;
      const { count = 0, example = `${day.weather} ${weekdayOf(day.date)}, ${detail}` } = lines.get(key) ?? {};
      lines.set(key, { count: count + 1, example });
    }
  }
  return [...lines].map(([key, { count, example }]) => `${key} in ${count} (${example})`).toSorted();
}

/**
 * 36 cities, seven weekdays, five kinds of weather and two seasons make 2,520 plans, checked against model-labelled
 * hours. Most saved pages are old, so only 27% of the stops have known hours and 20% coordinates.
 */
describe("In every saved city, on every weekday and in every weather, plan_day", () => {
  it.for([
    ["by its default hours in July", "summer", {}],
    ["until 22:00 in December", "winter", { end: "22:00" }],
  ])("gives a day that a person could follow %s", async ([, season, hours], { annotate }) => {
    const days = FORECAST_DAYS.filter((day) => day.season === season);
    const questions = days.flatMap((day) => CITIES.map((city) => ({ city, day })));
    const checked = await mapConcurrently(questions, async ({ city, day }) => {
      const plan = await call("plan_day", city, { country: day.region, date: day.date, ...hours });
      // A plan that was made without its forecast would say nothing about that weather.
      expect(
        plan.sources.map(({ name }) => name),
        city.title,
      ).toContainEqual(expect.stringContaining("Open-Meteo"));
      const facts = {
        sights: city.sights,
        season,
        daylight: daylightAt(city.place.latitude, season),
        asked: { start: "09:00", end: "18:00", ...hours },
      };
      const stops = plan.stops.map((stop) => ({ ...stop, city, known: openPeriodsOf(stop, day.date, facts) }));
      return { city, day, stops, faults: checkPlan(plan, facts) };
    });

    const stops = checked.flatMap((plan) => plan.stops);
    const unchecked = stops.filter((stop) => stop.hours && !stop.known);
    const failed = checked.filter(({ faults }) => faults.length > 0);
    const empty = checked.filter((plan) => plan.stops.length === 0);
    await annotate(
      `${checked.length - failed.length} of ${checked.length} plans pass, and ${empty.length} of those are empty.\n` +
        `Of ${stops.length} stops, ${stops.filter(({ known }) => known).length} were checked against their hours, ` +
        `and ${stops.filter(({ latitude }) => latitude !== undefined).length} have coordinates.`,
    );
    const names = new Set(unchecked.map(({ city, name }) => `${city.title}: ${name}`));
    await annotate([`${unchecked.length} stops have hours that could not be checked`, ...names].join("\n  "));
    if (failed.length > 0) await annotate(summarise(failed).join("\n"));
    expect.soft(failed.length, "plans with a fault").toBe(0);

    // An empty plan breaks no rule, and is right where a small town's few sights are shut.
    const roomy = new Set(guides.filter(({ sights }) => sights.length >= 5).map(({ city }) => city));
    const needless = empty.filter(({ city, day }) => roomy.has(city) && day.weather === "fair");
    expect(needless.map(({ city, day }) => `${city.title} ${day.date}`)).toEqual([]);
  });
});
