import { readFileSync } from "node:fs";
import { freePorts, runProgram } from "@toolbus/testkit";
import { describe, expect, it } from "vitest";
import { parse } from "yaml";
import { newMachine } from "../fixtures.ts";
import { optional } from "./parts/optional.ts";
import { installPromtool } from "./parts/promtool.ts";
import { inRepository } from "./parts/server.ts";

const promtool = optional(installPromtool);
const read = (path) => readFileSync(inRepository(path), "utf8");
const readYaml = (path) => parse(read(path), { merge: true });
const rules = readYaml("deploy/prometheus/alerts.yml").groups.flatMap((group) => group.rules);
const alertNames = new Set(rules.map(({ alert }) => alert));
/** The names in the first column of the page's tables. */
const documented = (pattern) =>
  new Set(
    read("docs/reference/metrics.md")
      .match(/(?<=^\| `)\w+(?=`)/gm)
      ?.filter((name) => pattern.test(name)),
  );

/** What is left of an expression without its strings, labels, ranges, functions and operators. */
const metricsIn = (expression) =>
  expression
    .replaceAll(
      /"[^"]*"|\{[^}]*\}|\[[^\]]*\]|\w+ by \([^)]*\)|\bon \([^)]*\)|\w+\(|offset \w+|\b(and|or|unless)\b/g,
      " ",
    )
    .match(/[a-z]\w*/g);

/** The type of each metric that the services expose, by its name. */
async function exposedMetrics() {
  const [port] = await freePorts(1);
  const machine = newMachine({ TOOLBUS_MODEL: "rules" });
  await machine.serve(["worker", "attractions"], { TOOLBUS_WORKER_PORT: String(port) });
  const bridge = await machine.serve(["bridge"]);
  const orchestrator = await machine.serve(["orchestrator"], { TOOLBUS_MCP_URL: bridge.url });
  // Refusals are exposed from the first one.
  await fetch(bridge.url, { method: "POST", headers: { origin: "http://other.invalid" } });
  const scrape = async (url) => (await fetch(new URL("/metrics", url))).text();
  const pages = await Promise.all([`http://127.0.0.1:${port}`, bridge.url, orchestrator.url].map(scrape));
  return new Map([...pages.join("\n").matchAll(/^# TYPE (\w+) (\w+)/gm)].map(([, name, type]) => [name, type]));
}

describe("The alert rules", () => {
  it("pass promtool's tests, in a configuration that it accepts", { timeout: 3_600_000 }, async (context) => {
    const program = await promtool(context);
    const run = (command) => runProgram(program, command.split(" "), { cwd: inRepository("deploy/prometheus") });
    expect(await run("check config prometheus.yml")).toContain(`${rules.length} rules found`);
    expect(await run("test rules alerts.test.yml")).toContain("SUCCESS");
    await context.annotate((await run("--version")).split(" (")[0]);
  });

  it("each have a case that fires, and a row in the manual", () => {
    const cases = readYaml("deploy/prometheus/alerts.test.yml").tests.flatMap((test) => test.alert_rule_test);
    expect(new Set(cases.filter((each) => each.exp_alerts).map(({ alertname }) => alertname))).toEqual(alertNames);
    expect(documented(/^Toolbus/)).toEqual(alertNames);
  });

  it("name only metrics that the services expose, all of which the manual lists", async () => {
    const exposed = await exposedMetrics();
    const series = [...exposed].flatMap(([name, type]) =>
      type === "histogram" ? ["bucket", "count", "sum"].map((part) => `${name}_${part}`) : [name],
    );
    const others = new Set(rules.flatMap(({ expr }) => metricsIn(expr)).filter((name) => !series.includes(name)));
    // These two are Prometheus's own.
    expect(others).toEqual(new Set(["up", "prometheus_sd_discovered_targets"]));
    expect(documented(/^[a-z]+_/)).toEqual(new Set(exposed.keys()));
  });
});
