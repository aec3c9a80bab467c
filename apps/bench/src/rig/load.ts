import type { McpClient } from "./client.ts";
import { cpuMicroseconds } from "./processes.ts";
import type { Target } from "./rig.ts";

/** Makes the load's `n`th call, and rejects unless the reply is the right one. */
export type Call = (caller: number, n: number) => Promise<unknown>;

interface Load {
  callers: number;
  calls: number;
  call: Call;
}

export interface Measurement {
  callsPerSecond: number;
  cpuMicrosecondsPerCall: number;
  latenciesMs: number[];
}

/** Calls the echo tool, or its like, with a text that no other call of the load has. */
export function echoCall(client: Pick<McpClient, "call">, toolOf: (n: number) => string = () => "echo"): Call {
  return async (caller, n) => {
    const text = `call ${n}`;
    const reply = await client.call(caller, toolOf(n), { text });
    if (reply !== text) throw new Error(`"${text}" came back as "${reply}".`);
  };
}

/** Each caller sends its next call as soon as its last is answered. The first failure ends the load and is thrown. */
export async function measure({ pids }: Pick<Target, "pids">, { callers, calls, call }: Load): Promise<Measurement> {
  const latenciesMs: number[] = [];
  let next = 0;
  async function keepCalling(caller: number): Promise<void> {
    while (next < calls) {
      const sent = performance.now();
      await call(caller, next++);
      latenciesMs.push(performance.now() - sent);
    }
  }

  const cpuBefore = cpuMicroseconds(pids);
  const began = performance.now();
  await Promise.all(Array.from({ length: callers }, (_, caller) => keepCalling(caller))).finally(() => {
    next = calls;
  });
  const callsPerSecond = (calls * 1000) / (performance.now() - began);
  return { callsPerSecond, cpuMicrosecondsPerCall: (cpuMicroseconds(pids) - cpuBefore) / calls, latenciesMs };
}

/** Every entrant once in each round. The order turns, so that none always goes first. */
export function interleave<T>(entrants: T[], rounds: number): T[] {
  return Array.from({ length: rounds }, (_, round) => round % entrants.length).flatMap((first) => [
    ...entrants.slice(first),
    ...entrants.slice(0, first),
  ]);
}
