import { judge, print } from "./figures.ts";
import { echoCall, measure } from "./rig/load.ts";
import type { Rig, Service } from "./rig/rig.ts";

const PROBE = new URL("./programs/memory-probe.mjs", import.meta.url);
const CALLERS = 64;
const STEPS = 10;

interface Reading {
  liveMiB: number;
  residentMiB: number;
}

async function read(service: Service, step: number): Promise<Reading> {
  service.child.kill("SIGUSR2");
  const [live, resident] = (await service.printed(new RegExp(`memory ${step}: (.*)\n`))).split(" ");
  return { liveMiB: Number(live) / 2 ** 20, residentMiB: Number(resident) / 2 ** 20 };
}

/**
 * Whether the bridge or the worker keeps anything of a million calls. The first tenth is the warm-up.
 *
 * After each tenth, both collect garbage and report their live memory (heap and buffers) and their resident memory.
 * Growth is from the first reading to the last.
 */
export async function memory(rig: Rig, quick: boolean): Promise<void> {
  const calls = (quick ? 5000 : 1_000_000) / STEPS;
  const stack = await rig.toolbus({ variables: { NODE_OPTIONS: `--import=${PROBE.href}` } });
  const watched = [stack.bridge, ...stack.workers].map((service) => {
    const readings: Reading[] = [];
    return { name: service === stack.bridge ? "bridge" : "worker", service, readings };
  });
  for (let step = 1; step <= STEPS; step++) {
    await measure(stack, { callers: CALLERS, calls, call: echoCall(stack.client) });
    for (const { service, readings } of watched) readings.push(await read(service, step));
  }

  print(`MiB after each ${calls} calls:`);
  for (const { name, readings } of watched) {
    const check = (kind: string, sizes: number[], atMost: number): void => {
      print(`${name}, ${kind}: ${sizes.map((size) => size.toFixed(1)).join(" ")}`);
      judge(`Growth of the ${name}'s ${kind} memory`, Number(sizes.at(-1)) / Number(sizes[0]), { atMost });
    };
    check(
      "live",
      readings.map(({ liveMiB }) => liveMiB),
      1.1,
    );
    check(
      "resident",
      readings.map(({ residentMiB }) => residentMiB),
      1.25,
    );
  }
}
