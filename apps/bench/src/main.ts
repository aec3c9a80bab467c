import { parseArgs } from "node:util";
import { installNats } from "@toolbus/testkit";
import { agent } from "./agent.ts";
import { catalogue } from "./catalogue.ts";
import { echo } from "./echo.ts";
import { faults } from "./faults.ts";
import { print } from "./figures.ts";
import { memory } from "./memory.ts";
import { orders } from "./orders.ts";
import { rerunInNamespace } from "./rig/namespace.ts";
import { installContextForge } from "./rig/peers.ts";
import { createRig, type Rig } from "./rig/rig.ts";
import { scrapers } from "./scrapers.ts";
import { slowReplica } from "./slow-replica.ts";
import { storage } from "./storage.ts";
import { users } from "./users.ts";

type Benchmark = (rig: Rig, quick: boolean) => Promise<void>;

const BENCHMARKS = new Map<string, Benchmark>(
  Object.entries({
    echo,
    scrapers,
    "slow-replica": slowReplica,
    memory,
    catalogue,
    faults,
    agent,
    storage,
    users,
    orders,
  }),
);
const BENCHMARK_LIMIT_MS = 10 * 60_000;

function refuse(reason: string): never {
  process.stderr.write(`${reason}\nUsage: npm run bench -- [${[...BENCHMARKS.keys()].join("|")}]... [--quick]\n`);
  process.exit(2);
}

/** A benchmark that breaks fails the run, and the others still get their turn. */
async function run(name: string, benchmark: Benchmark, quick: boolean): Promise<void> {
  const rig = createRig();
  const abandon = (reason: string): void => {
    print(`FAIL ${name}: abandoned (${reason})`);
    void rig.close().finally(() => process.exit(1));
  };
  const limit = setTimeout(abandon, BENCHMARK_LIMIT_MS, `still running after ${BENCHMARK_LIMIT_MS / 1000} s`);
  process.on("SIGINT", abandon).on("SIGTERM", abandon);
  const began = performance.now();
  print(`\n## ${name}`);
  try {
    await benchmark(rig, quick);
  } catch (error) {
    print(`FAIL ${name}: ${error instanceof Error ? error.stack : String(error)}`);
    process.exitCode = 1;
  }
  await rig.close();
  clearTimeout(limit);
  process.off("SIGINT", abandon).off("SIGTERM", abandon);
  print(`Took ${Math.round((performance.now() - began) / 1000)} s.`);
}

const { values, positionals } = parseArgs({ strict: false });
const quick = values.quick === true;
for (const option of Object.keys(values)) if (option !== "quick") refuse(`There is no option "${option}".`);
const chosen = (positionals.length > 0 ? positionals : [...BENCHMARKS.keys()]).map((name) => ({
  name,
  benchmark: BENCHMARKS.get(name) ?? refuse(`There is no benchmark "${name}".`),
}));
if (process.platform !== "linux") refuse("The benchmarks read /proc, so they need Linux.");

// A first use fetches these, which cannot be done from inside the namespace.
await installNats();
if (chosen.some(({ name }) => name === "echo")) await installContextForge();
if (!(await rerunInNamespace())) {
  if (quick) print("A quick run shows that the benchmarks work. Its figures are too rough to quote.");
  for (const { name, benchmark } of chosen) await run(name, benchmark, quick);
}
