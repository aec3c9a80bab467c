import { connectBus } from "@toolbus/bus";
import { createMachine, testService } from "@toolbus/testkit";
import { z } from "zod";
import { judge, median, print } from "./figures.ts";
import { type Call, interleave, measure } from "./rig/load.ts";
import { pidOf, type Rig } from "./rig/rig.ts";

const CALLERS = 8;
const PAGE = 10;
/** More than a page, so that every answer is as long in either shop. */
const ORDERS_PER_CUSTOMER = 20;
const FULL = { sizes: [20_000, 200_000], warmUp: 500, rounds: 9, calls: 200 };
const QUICK = { sizes: [1000, 10_000], warmUp: 40, rounds: 1, calls: 80 };

const pageSchema = z.object({ orders: z.array(z.object({ order_id: z.string() })).length(PAGE) });

interface Shop {
  orders: number;
  pids: number[];
  call: Call;
  cpu: number[];
  latencyMs: number[];
}

function exportOf(orders: number, customers: number): string {
  const rows = Array.from({ length: orders }, (_, n) => {
    const day = `2026-03-${String((n % 28) + 1).padStart(2, "0")}`;
    return `N${n},delivered,无线耳机 ${n % 977},${100 + (n % 900)}.50,CNY,${day},${day},c${n % customers}`;
  });
  return ["order_id,status,item,total,currency,ordered_at,delivered_at,customer_id", ...rows].join("\n");
}

async function shopOf(rig: Rig, orders: number): Promise<Shop> {
  const customers = orders / ORDERS_PER_CUSTOMER;
  const nats = await rig.nats();
  const machine = rig.keep(createMachine({ NATS_URL: nats.url }));
  const imported = await machine.run(["orders", "import", machine.write("orders.csv", exportOf(orders, customers))]);
  if (imported.code !== 0) throw new Error(imported.stderr);
  const worker = await machine.serve(["worker", "orders"]);
  const bus = rig.keep(await connectBus({ servers: [nats.url], ...(await testService("bench")) }));
  let calls = 0;
  async function call(): Promise<void> {
    const customer = (calls++ * 7919) % customers;
    const result = await bus.call("list_orders", {}, { caller: { name: "bench", customer: `c${customer}` } });
    const listed = pageSchema.parse(result.structuredContent).orders;
    const stray = listed.find(({ order_id }) => Number(order_id.slice(1)) % customers !== customer);
    if (stray) throw new Error(`${stray.order_id} is not an order of c${customer}.`);
  }
  return { orders, pids: [nats.pid, pidOf(worker.child)], call, cpu: [], latencyMs: [] };
}

/** Whether a customer's list gets dearer as the shop grows. */
export async function orders(rig: Rig, quick: boolean): Promise<void> {
  const { sizes, warmUp, rounds, calls } = quick ? QUICK : FULL;
  const [small, large] = await Promise.all(sizes.map((size) => shopOf(rig, size)));
  if (!small || !large) throw new Error("Two sizes are needed.");
  for (const shop of [small, large]) await measure(shop, { callers: CALLERS, calls: warmUp, call: shop.call });
  for (const shop of interleave([small, large], rounds)) {
    const { cpuMicrosecondsPerCall, latenciesMs } = await measure(shop, { callers: 1, calls, call: shop.call });
    shop.cpu.push(cpuMicrosecondsPerCall);
    shop.latencyMs.push(median(latenciesMs));
  }
  for (const shop of [small, large]) {
    const [cpuMs, latencyMs] = [median(shop.cpu) / 1000, median(shop.latencyMs)];
    print(`${shop.orders} orders: a page takes ${latencyMs.toFixed(1)} ms, and ${cpuMs.toFixed(1)} ms of CPU`);
  }
  for (const [name, figure] of Object.entries({ CPU: "cpu", Time: "latencyMs" } as const)) {
    const ratios = large[figure].map((value, round) => value / (small[figure][round] ?? Number.NaN));
    judge(`${name} a page, ${large.orders} orders against ${small.orders}`, median(ratios), { atMost: 1.5 });
  }
}
