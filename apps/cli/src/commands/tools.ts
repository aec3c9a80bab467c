import type { Listing } from "@toolbus/bus";
import { joinBus } from "../operator.ts";
import { report, type Session } from "../session.ts";

export async function tools(session: Session, { json }: { json?: boolean }): Promise<boolean> {
  const { bus, isWhole } = await joinBus(session);
  const listings = (await bus.catalogue()).list();
  for (const { conflict } of listings) if (conflict) report(conflict);

  if (json) {
    const all = listings.map(({ definition, service, replicas }) => ({ ...definition, worker: service, replicas }));
    process.stdout.write(`${JSON.stringify(all, null, 2)}\n`);
  } else if (listings.length === 0) {
    report(`No worker is running on ${bus.address}. Start one with \`toolbus worker\`.`);
  } else {
    const width = Math.max(...listings.map(({ definition }) => definition.name.length));
    const workerOf = ({ service, replicas }: Listing): string => `${service} ×${replicas.length}`;
    const workerWidth = Math.max(...listings.map((listing) => workerOf(listing).length));
    for (const listing of listings) {
      const { definition } = listing;
      const [summary] = (definition.description ?? "").split(/(?<=\.)\s|\n/);
      process.stdout.write(`${definition.name.padEnd(width)}  ${workerOf(listing).padEnd(workerWidth)}  ${summary}\n`);
    }
  }
  return isWhole;
}
