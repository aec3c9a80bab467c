// Imports generated CSV files of two sizes in turn, and then looks orders up over the bus in each store. Figures are medians.
// It also times the refusal of a huge file, and of a small xlsx that unpacks to a huge one.
import { statSync, truncateSync } from "node:fs";
import { connectBus } from "@toolbus/bus";
import { createMachine, installNats, type Machine, startNats, testService } from "@toolbus/testkit";
import { Zip, ZipDeflate } from "fflate";
import { judge, median, print } from "./figures.ts";

const SIZES = [20_000, 200_000];
const IMPORT_ROUNDS = 3;
const LOOKUPS = 3000;

/** Makes the command report its own peak memory. */
const PEAK_MEMORY =
  "--import=data:text/javascript,process.on(`exit`,()=>console.error(`peak`,process.resourceUsage().maxRSS))";

/** Two line items to an order. */
function exportOf(orders: number): string {
  const rows = Array.from({ length: orders }, (_, n) => {
    const day = `2026-03-${String((n % 28) + 1).padStart(2, "0")}`;
    return `N${n},delivered,无线耳机 ${n % 977},1,${100 + (n % 900)}.50,CNY,${day} 09:15:00,${day} 18:40:00,c${n % 5000}\nN${n},,Case ${n % 31},2,,,,,`;
  });
  return ["order_id,status,item,quantity,total,currency,ordered_at,delivered_at,customer_id", ...rows].join("\n");
}

/** A megabyte or so, holding one sheet of blanks. */
function packedWorkbook(): Buffer {
  const chunks: Uint8Array[] = [];
  const archive = new Zip((_error, chunk) => chunks.push(chunk));
  const sheet = new ZipDeflate("xl/worksheets/sheet1.xml", { level: 1 });
  archive.add(sheet);
  const blanks = Buffer.alloc(2 ** 20, " ");
  for (let left = 1100; left > 0; left--) sheet.push(blanks, left === 1);
  archive.end();
  return Buffer.concat(chunks);
}

async function timeImport(
  machine: Machine,
  file: string,
): Promise<{ ms: number; peakMiB: number; stderr: string; code: number | null }> {
  const began = performance.now();
  const { stderr, code } = await machine.run(["orders", "import", file], { NODE_OPTIONS: PEAK_MEMORY });
  return { ms: performance.now() - began, peakMiB: Number(/peak (\d+)/.exec(stderr)?.[1]) / 1024, stderr, code };
}

await installNats();
const shops = await Promise.all(
  SIZES.map(async (orders) => {
    const nats = await startNats();
    const machine = createMachine({ NATS_URL: nats.url });
    const bus = await connectBus({ servers: [nats.url], ...(await testService("bench")) });
    const samples: Record<"ms" | "peakMiB" | "lookupMs", number[]> = { ms: [], peakMiB: [], lookupMs: [] };
    return { orders, nats, machine, bus, samples, file: machine.write("orders.csv", exportOf(orders)) };
  }),
);

try {
  for (let round = 0; round < IMPORT_ROUNDS; round++) {
    for (const { machine, file, samples } of shops) {
      const { ms, peakMiB, code, stderr } = await timeImport(machine, file);
      if (code !== 0) throw new Error(stderr);
      samples.ms.push(ms);
      samples.peakMiB.push(peakMiB);
    }
  }
  await Promise.all(shops.map(({ machine }) => machine.serve(["worker", "orders"])));
  for (let lookup = 0; lookup < LOOKUPS; lookup++) {
    for (const { bus, orders, samples } of shops) {
      const began = performance.now();
      const result = await bus.call("lookup_order", { order_id: `N${(lookup * 7919) % orders}` });
      if (result.isError) throw new Error(JSON.stringify(result));
      samples.lookupMs.push(performance.now() - began);
    }
  }

  const [small, large] = shops.map(({ orders, file, samples }) => {
    const [ms, peakMiB, lookupMs] = [median(samples.ms), median(samples.peakMiB), median(samples.lookupMs)];
    const fileMiB = statSync(file).size / 2 ** 20;
    print(
      `${orders} orders, ${fileMiB.toFixed(1)} MiB: ${Math.round(ms)} ms, ${Math.round(peakMiB)} MiB at peak, look-up ${lookupMs.toFixed(2)} ms`,
    );
    return { ms, peakMiB, lookupMs, fileMiB };
  });
  const [first] = shops;
  if (!small || !large || !first) throw new Error("Two sizes are needed.");
  const growth = Number((large.fileMiB / small.fileMiB).toFixed(1));
  judge("Growth of time", large.ms / small.ms, { atMost: growth });
  judge("Growth of peak memory", large.peakMiB / small.peakMiB, { atMost: growth });
  judge("Growth of a look-up's time", large.lookupMs / small.lookupMs, { atMost: 1.25 });

  const huge = first.machine.write("huge.csv", "");
  truncateSync(huge, 2 ** 32);
  const bomb = first.machine.write("bomb.xlsx", packedWorkbook());
  for (const [name, file] of Object.entries({ "a 4 GiB file": huge, "an xlsx that unpacks to over 1 GiB": bomb })) {
    const { ms, code, stderr } = await timeImport(first.machine, file);
    if (code !== 1 || !/limit|MiB|GiB/.test(stderr)) throw new Error(`${name} was not refused for its size: ${stderr}`);
    judge(`Refusing ${name}, against the small import's time`, ms / small.ms, { atMost: 1 });
  }
} finally {
  for (const { bus, machine, nats } of shops) {
    await bus.close();
    await machine.close();
    await nats.close();
  }
}
