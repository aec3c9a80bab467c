import type { Catalogue } from "@toolbus/bus";
import { UserError } from "@toolbus/runtime";
import { report, type Session } from "../session.ts";
import { unmatchedPatterns } from "./assistants.ts";
import { type Fleet, openFleet } from "./fleet.ts";
import type { Project } from "./read.ts";
import { type ProjectWorker, workersOf } from "./specs.ts";

export interface Started {
  workers: ProjectWorker[];
  fleet: Fleet;
  catalogue: Catalogue;
}

/**
 * Starts each of a project's workers that is not among the `running` ones. A worker that does not start is a `UserError`,
 * unless the caller `waits` for it to be mended.
 */
export async function startProject(
  session: Session,
  project: Project,
  { running = [], waits = false }: { running?: string[]; waits?: boolean },
): Promise<Started> {
  const isMissing = (name: string): boolean => !running.includes(name);
  const workers = workersOf(project, process.env, isMissing).filter(({ spec }) => isMissing(spec.name));
  const fleet = await openFleet(session);
  const [{ bus }] = await Promise.all([session.connect("cli"), Promise.race([fleet.update(workers), session.stopped])]);
  const catalogue = await bus.catalogue();
  // Workers that start together cannot see each other's names.
  const isOurs = (service: string): boolean => workers.some(({ spec }) => spec.name === service);
  const conflicts = catalogue.list().flatMap(({ conflict, service }) => (conflict && isOurs(service) ? conflict : []));
  const faults = [...fleet.faults(), ...conflicts];
  if (faults.length > 0 && !waits) throw new UserError(faults.join("\n"));
  // A broken worker's tools are missing, which needs no second word.
  const lines = faults.length > 0 ? faults : unmatchedPatterns(project, catalogue);
  if (!session.signal.aborted) lines.forEach(report);
  fleet.narrate();
  return { workers, fleet, catalogue };
}
