// Runs the official MCP conformance suite through a real bridge and worker: every scenario that each revision requires.
import { execFile } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { createMachine, installNats, type Machine } from "@toolbus/testkit";
import { parse } from "yaml";
import { z } from "zod";

const OLDEST_NODE = 24;
const SUITE_TIMEOUT_MS = 300_000;
const SUITE = fileURLToPath(import.meta.resolve("@modelcontextprotocol/conformance/dist/index.js"));
const WORKER = fileURLToPath(new URL("worker.mjs", import.meta.url));
const REVISIONS = ["2025-11-25", "2026-07-28"];

const checksSchema = z.array(z.object({ id: z.string(), status: z.string(), errorMessage: z.string().optional() }));

/** What the suite prints. Its exit code is not enough, since it lets a warning pass. */
function runSuite(...args: string[]): Promise<string> {
  return new Promise((resolve, reject) => {
    execFile(process.execPath, [SUITE, ...args], { timeout: SUITE_TIMEOUT_MS }, (error, stdout) =>
      error && (error.killed || !stdout) ? reject(error) : resolve(stdout),
    );
  });
}

function requiredBy(revision: string): string[] {
  const file = join(SUITE, "../../requirements", `${revision}.yaml`);
  return z.object({ server: z.array(z.string()).min(1) }).parse(parse(readFileSync(file, "utf8"))).server;
}

/** Why a scenario did not pass, or nothing. A warning counts against it, and so does having checked nothing. */
function faultOf(results: string, scenario: string): string | undefined {
  const folder = readdirSync(results).find((name) => new RegExp(`^server-${scenario}-\\d{4}-`).test(name));
  if (!folder) return "it left no result";
  const checks = checksSchema.parse(JSON.parse(readFileSync(join(results, folder, "checks.json"), "utf8")));
  const bad = checks.find(({ status }) => status !== "SUCCESS" && status !== "INFO");
  if (bad) return `${bad.id}: ${bad.errorMessage ?? bad.status}`;
  return checks.some(({ status }) => status === "SUCCESS") ? undefined : "it checked nothing";
}

async function conforms(machine: Machine): Promise<boolean> {
  await machine.serve(["worker", WORKER]);
  const { url } = await machine.serve(["bridge"]);
  const faults: (string | undefined)[] = [];
  for (const revision of REVISIONS) {
    const results = join(machine.folder, revision);
    await runSuite("server", "--url", url, "--requirements", revision, "--output-dir", results);
    for (const scenario of requiredBy(revision)) {
      const fault = faultOf(results, scenario);
      process.stdout.write(fault ? `FAIL ${revision} ${scenario}: ${fault}\n` : `pass ${revision} ${scenario}\n`);
      faults.push(fault);
    }
  }
  const passed = faults.filter((fault) => !fault).length;
  process.stdout.write(`${passed} of ${faults.length} scenarios pass\n`);
  return passed === faults.length;
}

if (Number.parseInt(process.versions.node, 10) < OLDEST_NODE) {
  process.stderr.write(`The conformance suite needs Node ${OLDEST_NODE}, and this is ${process.version}.\n`);
  process.exitCode = 1;
} else {
  await installNats();
  const machine = createMachine();
  process.exitCode = (await conforms(machine).finally(() => machine.close())) ? 0 : 1;
}
