import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { manifests } from "@toolbus/examples";
import { orchestratorSettings } from "@toolbus/orchestrator/settings";
import { settingNames } from "@toolbus/runtime";
import Slugger from "github-slugger";
import { marked, type Tokens } from "marked";
import { describe, expect, it } from "vitest";
import { parse } from "yaml";
import { ROOT } from "./fixtures.ts";

const SCHEMAS = [orchestratorSettings, ...manifests.flatMap(({ settings = [] }) => settings)];
const SETTING_NAMES = [...new Set([...settingNames(), ...settingNames(SCHEMAS)])];
const read = (path) => readFileSync(join(ROOT, path), "utf8");
const sorted = (texts) => texts.toSorted((a, b) => a.localeCompare(b));
const PAGES = readdirSync(join(ROOT, "docs"), { recursive: true, encoding: "utf8" })
  .map((name) => `docs/${name}`)
  .filter((path) => /^docs\/(reference\/)?[^/]+\.md$/.test(path));

function tokensOf(page) {
  const tokens: Tokens.Generic[] = [];
  void marked.walkTokens(marked.lexer(read(page)), (token) => void tokens.push(token));
  return tokens;
}

/** The settings that Compose does not take from `.env`, by the reason. */
const HELD_BACK = {
  "it sets them itself": [
    "NATS_URL",
    "TOOLBUS_HOST",
    "TOOLBUS_WORKER_PORT",
    "TOOLBUS_MCP_URL",
    "TOOLBUS_OPEN",
    "OTEL_EXPORTER_OTLP_ENDPOINT",
  ],
  "it uses them for the published ports": ["TOOLBUS_BRIDGE_PORT", "TOOLBUS_ORCHESTRATOR_PORT"],
  "it runs its own NATS": ["NATS_CREDS", "TOOLBUS_DATA_DIR", "TOOLBUS_STORAGE_REPLICAS"],
  "it runs its own Jaeger": [
    "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT",
    "OTEL_EXPORTER_OTLP_PROTOCOL",
    "OTEL_EXPORTER_OTLP_TRACES_PROTOCOL",
    "OTEL_TRACES_EXPORTER",
    "OTEL_SDK_DISABLED",
  ],
  "only commands read them": ["TOOLBUS_ORCHESTRATOR_URL", "TOOLBUS_API_KEY"],
};

describe("docker-compose.yml", () => {
  const CAPTURE = "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT";
  const { services } = parse(read("docker-compose.yml"), { merge: true });
  const own = Object.keys(services).filter((name) => services[name].image === "toolbus");
  const excepted = Object.values(HELD_BACK).flat();
  const manifestPackages = ["orchestrator", ...manifests.map(({ name }) => name)].map((name) => `@toolbus/${name}`);
  const passes = (service, name) => String(services[service].environment[name]).includes(`\${${name}:-`);

  /** The settings that a package's code names outside doc comments, and that of the libraries it uses. */
  function settingsIn(folder, unused: string[] = []) {
    const source = readdirSync(join(ROOT, folder, "src"), { recursive: true, encoding: "utf8" })
      .filter((path) => /(?<!\.test|\.fixture|\.bench|^settings)\.ts$/.test(path))
      .map((path) => read(join(folder, "src", path)))
      .join("\n")
      .replaceAll(/^ *\/\*\*.*?\*\//gms, "")
      // libs/runtime only relays this setting, as `telemetry.captureContent`. Whoever reads that needs it.
      .replaceAll(CAPTURE, "")
      .replaceAll(".captureContent", `.${CAPTURE}`);
    const libraries = Object.keys(JSON.parse(read(join(folder, "package.json"))).dependencies ?? {})
      .filter((name) => name.startsWith("@toolbus/") && !unused.includes(name))
      .map((name) => name.replace("@toolbus", "libs"));
    const named = SETTING_NAMES.filter((name) => new RegExp(`\\b${name}\\b`).test(source));
    return [...named, ...libraries.flatMap((library) => settingsIn(library))];
  }

  it.each(own)("passes %s the settings that it reads", (service) => {
    // The planner takes only schemas and wording from this library, and fetches nothing.
    const needed = settingsIn(`apps/${service}`, service === "itinerary-worker" ? ["@toolbus/places"] : []);
    if (service === "orchestrator") needed.push(...settingsIn("apps/examples", manifestPackages));
    expect(needed).toContain("NATS_URL");
    expect(needed.filter((name) => !excepted.includes(name) && !passes(service, name))).toEqual([]);
  });

  it("keeps its own services and health checks away from a proxy", () => {
    const servers = Object.keys(services).filter((name) => services[name].ports || name === "nats");
    for (const service of own) {
      expect(services[service].environment.NO_PROXY.split(",")).toEqual(expect.arrayContaining(servers));
    }
    for (const service of ["nats", "jaeger"]) expect(services[service].healthcheck.test.join(" ")).toContain("-Y off");
  });

  it("holds back exactly the settings that it has a reason to", () => {
    const held = SETTING_NAMES.filter((name) => !own.some((service) => passes(service, name)));
    expect(sorted(held)).toEqual(sorted(excepted));
  });
});

describe("links", () => {
  const relativeLinks = (page) =>
    tokensOf(page)
      .filter(({ type, href }) => (type === "link" || type === "image") && !URL.canParse(href))
      .map(({ href }) => href);

  function anchorsOf(page) {
    const slugger = new Slugger();
    return tokensOf(page).flatMap(({ type, text }) => (type === "heading" ? [slugger.slug(text)] : []));
  }

  it.each(["README.md", ...PAGES])("in %s lead somewhere", (page) => {
    const broken = relativeLinks(page).filter((href) => {
      const [path, anchor] = decodeURI(href).split("#");
      const target = path ? join(dirname(page), path) : page;
      return !existsSync(join(ROOT, target)) || (anchor !== undefined && !anchorsOf(target).includes(anchor));
    });
    expect(broken).toEqual([]);
  });

  it("in the README reach every page", () => {
    expect(relativeLinks("README.md")).toEqual(expect.arrayContaining(PAGES));
  });
});

it("the pages that are not generated come to at most 10,000 words", () => {
  const tracked = execFileSync("git", ["ls-files", "-z", "*.md", ":!docs/reference"], { cwd: ROOT, encoding: "utf8" });
  const pages = tracked.split("\0").filter(Boolean);
  expect(pages).toContain("README.md");
  // As `wc -w` counts.
  expect(pages.flatMap((page) => read(page).match(/\S+/g) ?? []).length).toBeLessThanOrEqual(10_000);
});
