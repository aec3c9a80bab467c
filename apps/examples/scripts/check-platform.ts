// Fails if the platform's source names an example's tool, service or setting.
import { readdirSync, readFileSync } from "node:fs";
import { settingNames } from "@toolbus/runtime";
import { manifests } from "../src/index.ts";

const EXAMPLES = [
  ...manifests.map(({ name }) => `apps/${name}/`),
  "apps/examples/",
  "libs/places/",
  "libs/opening-hours/",
];
/** The console's cards, and the packages that only test, measure or document. The CLI's wiring names none. */
const EXEMPT = ["apps/console/src/cards/", "apps/e2e/", "apps/bench/", "apps/manual/"];
const OUTSIDE_SERVICES = ["Wikivoyage", "Wikimedia", "Open-Meteo", "AccuWeather"];

const list = (folder: string, recursive = false): string[] =>
  readdirSync(folder, { recursive, encoding: "utf8" }).map((name) => `${folder}/${name}`);
const sources = [...list("apps"), ...list("libs")]
  .flatMap((folder) => list(`${folder}/src`, true))
  .filter((path) => /(?<!\.test|\.fixture)\.(tsx?|mjs|css|html)$/.test(path));
const isIn = (folders: string[], path: string): boolean => folders.some((folder) => path.startsWith(folder));
const read = (path: string): string => readFileSync(path, "utf8");

const tools = sources
  .filter((path) => isIn(EXAMPLES, path))
  .flatMap((path) => read(path).match(/(?<=defineTool\(\{\s+name: ")\w+/g) ?? []);
if (tools.length < manifests.length) throw new Error("The examples' tools were not found.");
const common = settingNames();
const settings = settingNames(manifests.flatMap((each) => each.settings ?? [])).filter(
  (name) => !common.includes(name),
);
const forbidden = new RegExp(
  [...tools, ...manifests.map(({ name }) => name), ...settings, ...OUTSIDE_SERVICES].join("|"),
  "gi",
);

for (const path of sources.filter((each) => !isIn([...EXAMPLES, ...EXEMPT], each))) {
  for (const name of new Set(read(path).match(forbidden))) {
    process.stderr.write(`${path} names ${name}, which belongs to an example.\n`);
    process.exitCode = 1;
  }
}
