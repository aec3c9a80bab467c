import { setTimeout as sleep } from "node:timers/promises";
import { startFakeWikivoyage } from "@toolbus/places/fakes/wikivoyage";
import { startFakeServer } from "@toolbus/testkit";
import { judge, median, print } from "./figures.ts";
import { interleave, measure, type Measurement } from "./rig/load.ts";
import type { Rig, Target } from "./rig/rig.ts";

/** The attractions worker's default. A fleet gets as many callers as it has room for. */
const CONCURRENCY = 16;
/** Long enough that four replicas wait for the upstream, and not for two cores. */
const DELAY_MS = 1000;
/** A wave is as many calls as a fleet can run at once. */
const FULL = { rounds: 3, waves: 4 };
const QUICK = { rounds: 1, waves: 1 };

const cityOf = (n: number): string => `Town ${n}`;
const sightOf = (n: number): string => `Museum No ${n} of Clocks`;

/** A Wikivoyage of small towns and a geocoder that knows none of them, both slow. Returns their settings. */
async function startSlowUpstream(rig: Rig, cities: number): Promise<Record<string, string>> {
  const pages = Array.from({ length: cities }, (_, n) => ({
    title: cityOf(n),
    html: `<h2>See</h2><ul><li><b>${sightOf(n)}</b></li><li><b>Elm Park</b></li></ul>`,
  }));
  const wikivoyage = rig.keep(await startFakeWikivoyage({ pages, isMirror: true }));
  const { url } = rig.keep(
    await startFakeServer(async ({ url: { pathname, search }, headers }) => {
      await sleep(DELAY_MS);
      if (!pathname.endsWith("/api.php")) return { body: { generationtime_ms: 1 } };
      const reply = await fetch(wikivoyage.url + pathname + search, {
        headers: { "user-agent": headers["user-agent"] ?? "" },
      });
      return { status: reply.status, body: await reply.text() };
    }),
  );
  return { TOOLBUS_WIKIVOYAGE_URL: `${url}/{lang}/w/api.php`, TOOLBUS_GEOCODING_URL: url };
}

/**
 * Whether four attractions workers do four times the work of one when the upstream is the wait.
 *
 * Every call is for a new city, so no cache helps, and the request budgets are lifted. Against the real services, more
 * replicas share one budget.
 */
export async function scrapers(rig: Rig, quick: boolean): Promise<void> {
  const { rounds, waves } = quick ? QUICK : FULL;
  const upstream = await startSlowUpstream(rig, (1 + 4) * CONCURRENCY * (1 + rounds * waves));
  const variables = { ...upstream, TOOLBUS_WIKIVOYAGE_RATE: "1000000", TOOLBUS_GEOCODING_RATE: "1000000" };
  let asked = 0;

  async function fleetOf(size: number): Promise<Target & { size: number; results: Measurement[] }> {
    const replicas = Array.from({ length: size }, () => ({}));
    return { ...(await rig.toolbus({ worker: ["worker", "attractions"], replicas, variables })), size, results: [] };
  }

  function scrape(fleet: Target & { size: number }, times: number): Promise<Measurement> {
    async function call(caller: number): Promise<void> {
      const n = asked++;
      const text = await fleet.client.call(caller, "get_attractions", { city: cityOf(n) });
      if (!text.includes(sightOf(n))) throw new Error(`The guide to ${cityOf(n)} lacks its museum: ${text}`);
    }
    const callers = fleet.size * CONCURRENCY;
    return measure(fleet, { callers, calls: times * callers, call });
  }

  const one = await fleetOf(1);
  const four = await fleetOf(4);
  for (const fleet of [one, four]) await scrape(fleet, 1);
  for (const fleet of interleave([one, four], rounds)) {
    fleet.results.push(await scrape(fleet, waves));
  }

  const rateOf = (results: Measurement[]): number => median(results.map(({ callsPerSecond }) => callsPerSecond));
  print(`${CONCURRENCY} callers for each replica, ${DELAY_MS} ms for each upstream request.`);
  for (const { size, results } of [one, four]) {
    const cores = median(results.map((result) => result.callsPerSecond * result.cpuMicrosecondsPerCall)) / 1e6;
    print(`Fleet of ${size}: ${rateOf(results).toFixed(1)} calls/s, using ${cores.toFixed(2)} cores`);
  }
  judge("Calls a second, 4 replicas against 1", rateOf(four.results) / rateOf(one.results), { atLeast: 3.5 });
}
