import { z } from "zod";
import { judge, median, print } from "./figures.ts";
import { type Call, echoCall, interleave, measure } from "./rig/load.ts";
import { cpuMicroseconds } from "./rig/processes.ts";
import type { Rig, Target } from "./rig/rig.ts";

const CALLERS = 64;
const FEW_USERS = 10;
const MARGIN = 1.2;
/** A prime, so that the calls come to every user, and any stretch of them is spread over all. */
const STRIDE = 7919;
const FULL = { users: 100_000, rounds: 20, calls: 2000 };
const QUICK = { users: 1000, rounds: 2, calls: 300 };

const usageSchema = z.array(z.object({ calls: z.number() }));

interface Shop extends Target {
  users: number;
  /** As the next user in turn. */
  call: Call;
  rates: number[];
  /** Throws unless each user and each call so far is in the stored usage. */
  checkUsage(): Promise<void>;
}

async function shopOf(rig: Rig, users: number): Promise<Shop> {
  const stack = await rig.toolbus({ key: ["--for-users"] });
  let made = 0;
  const nextUser = (): string => `customer-${String((made++ * STRIDE) % users).padStart(6, "0")}@example.test`;
  const call = echoCall({ call: (caller, tool, args) => stack.client.call(caller, tool, args, nextUser()) });
  async function checkUsage(): Promise<void> {
    const { stdout } = await stack.machine.run(["usage", "--by", "user", "--json"]);
    const rows = usageSchema.parse(JSON.parse(stdout));
    const calls = rows.reduce((sum, row) => sum + row.calls, 0);
    if (rows.length === users && calls === made) return;
    throw new Error(`${users} users made ${made} calls, but usage has ${rows.length} users and ${calls} calls.`);
  }
  return { ...stack, users, call, rates: [], checkUsage };
}

/** Whether a call gets dearer with the number of a backend's users. No two measured calls are by the same one of the many. */
export async function users(rig: Rig, quick: boolean): Promise<void> {
  const { users: manyUsers, rounds, calls } = quick ? QUICK : FULL;
  const [few, many] = [await shopOf(rig, FEW_USERS), await shopOf(rig, manyUsers)];
  const shops = [few, many];
  // Each of the many calls once, and the few call as often, so that both stacks are equally warm.
  for (const shop of shops) {
    await measure(shop, { callers: CALLERS, calls: manyUsers, call: shop.call });
    await shop.checkUsage();
  }

  // Usage is stored after a round has ended, so the CPU is read around all of them.
  const before = shops.map(({ pids }) => cpuMicroseconds(pids));
  for (const shop of interleave(shops, rounds)) {
    shop.rates.push((await measure(shop, { callers: CALLERS, calls, call: shop.call })).callsPerSecond);
  }
  await Promise.all(shops.map((shop) => shop.checkUsage()));
  const cpu = shops.map(({ pids }, at) => (cpuMicroseconds(pids) - (before[at] ?? Number.NaN)) / (rounds * calls));

  for (const [at, { users: count, rates }] of shops.entries())
    print(`${count} users: ${cpu[at]?.toFixed(0)} µs of CPU a call, ${median(rates).toFixed(0)} calls/s`);
  const [ofFew = Number.NaN, ofMany = Number.NaN] = cpu;
  judge(`CPU a call, ${manyUsers} users against ${FEW_USERS}`, ofMany / ofFew, { atMost: MARGIN });
}
