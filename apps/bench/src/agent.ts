import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import type { Machine } from "@toolbus/testkit";
import { judge, median, print } from "./figures.ts";
import { answerTo, type InstantModel, startInstantModel } from "./rig/instant-model.ts";
import { interleave, measure } from "./rig/load.ts";
import { pidOf, type Rig, type Service } from "./rig/rig.ts";

const BARE_AGENT = fileURLToPath(new URL("programs/bare-agent.mjs", import.meta.url));
const API_KEY = "bench-key";
const CALLERS = 16;
const AT_ONCE = 200;
const RUN_LIMIT_MS = 60_000;
const START_LIMIT_MS = 30_000;
const FULL = { warmUp: 300, rounds: 5, runs: 200, loneRuns: 40, kills: 3 };
const QUICK = { warmUp: 16, rounds: 1, runs: 32, loneRuns: 5, kills: 1 };

interface Entrant {
  name: string;
  url: string;
  pids: number[];
  /** One figure for each round. */
  p50Ms: number[];
  rate: number[];
  cpuMs: number[];
}

const enter = (name: string, url: string, pids: number[]): Entrant => ({
  name,
  url,
  pids,
  p50Ms: [],
  rate: [],
  cpuMs: [],
});

/** A run's id is also its thread's, and its question. */
function ask(url: string, id: string): Promise<Response> {
  return fetch(`${url}/v1/agents/default`, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ threadId: id, runId: id, messages: [{ id, role: "user", content: id }] }),
    signal: AbortSignal.timeout(RUN_LIMIT_MS),
  });
}

async function checkAnswer(response: Response, id: string): Promise<void> {
  const body = await response.text();
  const last = [...body.matchAll(/^data: (.*)$/gm)].at(-1)?.[1] ?? "{}";
  if (JSON.parse(last).result?.answer === answerTo(id)) return;
  throw new Error(`Run ${id} got HTTP ${response.status}: ${body.slice(-400)}`);
}

async function run(url: string): Promise<void> {
  const id = randomUUID();
  await checkAnswer(await ask(url, id), id);
}

async function startBareAgent(rig: Rig, machine: Machine, model: InstantModel): Promise<Entrant> {
  const portFile = machine.write("port", "");
  const pid = rig.node([BARE_AGENT, model.url, API_KEY, portFile]);
  for (const giveUpAt = Date.now() + START_LIMIT_MS; Date.now() < giveUpAt; await sleep(50)) {
    const port = readFileSync(portFile, "utf8");
    if (port) return enter("Bare LangGraph", `http://127.0.0.1:${port}`, [pid]);
  }
  throw new Error(`The bare agent did not listen within ${START_LIMIT_MS / 1000} s.`);
}

async function compare(
  toolbus: Entrant,
  bare: Entrant,
  { warmUp, rounds, runs, loneRuns }: typeof FULL,
): Promise<void> {
  const entrants = [toolbus, bare];
  for (const one of entrants) await measure(one, { callers: CALLERS, calls: warmUp, call: () => run(one.url) });
  for (const one of interleave(entrants, rounds)) {
    const call = (): Promise<void> => run(one.url);
    const busy = await measure(one, { callers: CALLERS, calls: runs, call });
    const lone = await measure(one, { callers: 1, calls: loneRuns, call });
    one.rate.push(busy.callsPerSecond);
    one.cpuMs.push(busy.cpuMicrosecondsPerCall / 1000);
    one.p50Ms.push(median(lone.latenciesMs));
  }
  for (const { name, p50Ms, rate, cpuMs } of entrants) {
    print(
      `${name.padEnd(16)} p50 ${median(p50Ms).toFixed(1)} ms at 1 caller; at ${CALLERS}, ${median(rate).toFixed(0)} runs/s and ${median(cpuMs).toFixed(1)} ms of CPU a run`,
    );
  }
  const overhead = (figure: "p50Ms" | "cpuMs"): string => {
    const [ours, theirs] = [median(toolbus[figure]), median(bare[figure])];
    return `${(ours - theirs).toFixed(1)} ms (${(ours / theirs).toFixed(2)}×)`;
  };
  print(`Overhead a run: ${overhead("p50Ms")} of time, ${overhead("cpuMs")} of CPU`);
  judge("CPU a run, against bare LangGraph", median(toolbus.cpuMs) / median(bare.cpuMs), { atMost: 2 });
}

async function crowd(url: string): Promise<void> {
  const began = performance.now();
  const outcomes = await Promise.allSettled(Array.from({ length: AT_ONCE }, () => run(url)));
  const lost = outcomes.filter((outcome) => outcome.status === "rejected");
  print(`${AT_ONCE} runs at once took ${((performance.now() - began) / 1000).toFixed(1)} s`);
  if (lost[0]) print(`First failure: ${lost[0].reason}`);
  judge("Runs lost or answered wrongly", lost.length, { atMost: 0 });
}

/** Kills `victim` in a run's last think. The seconds are to the run's answer, so they include that think's repeat. */
async function takeOver(
  machine: Machine,
  model: InstantModel,
  victim: Service,
  variables: Record<string, string>,
): Promise<{ survivor: Service; seconds: number }> {
  const id = randomUUID();
  const stalled = model.stallLastTurn();
  await (await ask(victim.url, id)).body?.cancel();
  await stalled;
  const survivor = await machine.serve(["orchestrator"], variables);
  const killed = performance.now();
  await victim.stop("SIGKILL");
  const signal = AbortSignal.timeout(RUN_LIMIT_MS);
  await checkAnswer(await fetch(`${survivor.url}/v1/runs/${id}/events`, { signal }), id);
  return { survivor, seconds: (performance.now() - killed) / 1000 };
}

/**
 * A three-turn run with an instant model: its cost beside a bare LangGraph agent's, in a crowd, and after a crash.
 *
 * The model calls an echo tool twice and answers with both results, so the figures are the cost of everything but the
 * model. Toolbus is charged with an orchestrator, a bridge, a worker and NATS. Most of the wait after a crash is the
 * silence after which NATS gives the job to another replica.
 */
export async function agent(rig: Rig, quick: boolean): Promise<void> {
  const sizes = quick ? QUICK : FULL;
  const model = await startInstantModel(rig);
  const { machine, bridge, pids } = await rig.toolbus();
  const variables = { GOOGLE_API_KEY: API_KEY, TOOLBUS_GEMINI_URL: model.url, TOOLBUS_MCP_URL: bridge.url };
  let replica = await machine.serve(["orchestrator"], variables);
  const toolbus = enter("Toolbus", replica.url, [...pids, pidOf(replica.child)]);
  await compare(toolbus, await startBareAgent(rig, machine, model), sizes);
  await crowd(replica.url);

  const waits: number[] = [];
  for (let kill = 0; kill < sizes.kills; kill++) {
    const { survivor, seconds } = await takeOver(machine, model, replica, variables);
    replica = survivor;
    waits.push(seconds);
  }
  judge("Longest time from kill -9 to the answer, in s", Math.max(...waits), { atMost: 15 });
}
