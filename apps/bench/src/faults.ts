import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import type { TestNats } from "@toolbus/testkit";
import { judge, print } from "./figures.ts";
import { type Call, echoCall, measure } from "./rig/load.ts";
import { ECHO_WORKER, type Rig, type Service } from "./rig/rig.ts";

const CALLERS = 64;
const WORK = { BENCH_WORK_MS: "50" };
const OUTAGE_MS = 300;
/** The fault waits a moment for the victim to be this busy. */
const HELD_AT_FAULT = 10;
const LOAD_BEFORE_MS = 700;
/** Longer than any limit, so that new calls meet the fault too, and a frozen worker stays frozen past its limit. */
const LOAD_AFTER_MS = 2500;

/** One call of the load. The times are on `performance.now()`. */
interface Attempt {
  sent: number;
  ended: number;
  failure: string | undefined;
}

interface Scene {
  nats: TestNats;
  victim: Service;
  /** The calls that the victim has begun and not ended. */
  held(): number;
}

interface Fault {
  name: string;
  limitMs: number;
  /** Causes the fault. What it returns counts, once the load is over, the calls that it caught in flight. */
  strike(scene: Scene): Promise<(attempts: Attempt[]) => number>;
}

const signalling =
  (signal: NodeJS.Signals): Fault["strike"] =>
  async (scene) => {
    scene.victim.child.kill(signal);
    return () => scene.held();
  };

const FAULTS: Fault[] = [
  { name: "kill -9", limitMs: 500, strike: signalling("SIGKILL") },
  { name: "SIGSTOP", limitMs: 1500, strike: signalling("SIGSTOP") },
  {
    name: `NATS down for ${OUTAGE_MS} ms`,
    limitMs: 2000,
    async strike({ nats }) {
      const killed = performance.now();
      await nats.stop();
      await sleep(OUTAGE_MS);
      await nats.start();
      return (attempts) => attempts.filter(({ sent, ended }) => sent < killed && ended > killed + OUTAGE_MS).length;
    },
  },
];

/** Keeps every caller calling from before the fault until well after it. */
async function underLoad(call: Call, fault: Fault, scene: Scene): Promise<{ attempts: Attempt[]; caught: number }> {
  const attempts: Attempt[] = [];
  const over = new AbortController();
  let next = 0;
  async function keepCalling(caller: number): Promise<void> {
    // Callers in step could all be between calls at the moment of the fault.
    await sleep(caller);
    while (!over.signal.aborted) {
      const sent = performance.now();
      const failure = await call(caller, next++).then(() => undefined, String);
      attempts.push({ sent, ended: performance.now(), failure });
      // A failure can be instant, and must not turn the load into a flood.
      if (failure) await sleep(50);
    }
  }

  const load = Promise.all(Array.from({ length: CALLERS }, (_, caller) => keepCalling(caller)));
  try {
    await sleep(LOAD_BEFORE_MS);
    for (let tries = 0; tries < 1000 && scene.held() < HELD_AT_FAULT; tries++) await sleep(1);
    const countCaught = await fault.strike(scene);
    await sleep(LOAD_AFTER_MS);
    over.abort();
    await load;
    return { attempts, caught: countCaught(attempts) };
  } finally {
    over.abort();
  }
}

/**
 * What read-only calls suffer when one replica in three dies or freezes, or NATS restarts. The worst round counts.
 *
 * The load never retries. A call is caught if the replica had begun it and never ended it, by its own journal, or if
 * it was sent before NATS was killed and still open when NATS was started again. A failed call is a miss, and so is a
 * round that catches none.
 */
export async function faults(rig: Rig, quick: boolean): Promise<void> {
  const stack = await rig.toolbus({ replicas: [WORK, WORK] });
  const call = echoCall(stack.client, () => "work");
  await measure(stack, { callers: CALLERS, calls: quick ? 200 : 2000, call });

  async function play(fault: Fault): ReturnType<typeof underLoad> {
    const journal = stack.machine.write("journal", "");
    const victim = await stack.machine.serve(ECHO_WORKER, { ...WORK, BENCH_JOURNAL: journal });
    const count = (mark: string): number => readFileSync(journal, "utf8").split(mark).length - 1;
    const outcome = await underLoad(call, fault, { nats: stack.nats, victim, held: () => count("+") - count("-") });
    await victim.stop("SIGKILL");
    return outcome;
  }

  for (const fault of FAULTS) {
    const rounds = [];
    for (let round = 0; round < (quick ? 1 : 3); round++) rounds.push(await play(fault));
    const attempts = rounds.flatMap((round) => round.attempts);
    const caught = rounds.map((round) => round.caught);
    const failures = attempts.flatMap(({ failure }) => failure ?? []);
    const slowestMs = attempts.reduce((slowest, { sent, ended }) => Math.max(slowest, ended - sent), 0);
    print(`${fault.name}: ${attempts.length} calls, of which ${caught.join(" + ")} were caught in flight`);
    if (failures.length > 0) print(`First failure: ${failures[0]}`);
    judge("Fewest calls caught in a round", Math.min(...caught), { atLeast: 1 });
    judge("Failed calls", failures.length, { atMost: 0 });
    judge("Slowest call, in ms", Math.round(slowestMs), { atMost: fault.limitMs });
  }
}
