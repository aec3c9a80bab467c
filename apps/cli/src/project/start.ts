import type { Catalogue } from "@toolbus/bus";
import { messageOf, UserError } from "@toolbus/runtime";
import { report, type Session } from "../session.ts";
import { isRemote } from "../worker-spec.ts";
import { unmatchedPatterns } from "./assistants.ts";
import { type Fleet, openFleet } from "./fleet.ts";
import type { Project } from "./read.ts";
import { type ProjectWorker, workersOf } from "./specs.ts";

export interface Started {
  workers: ProjectWorker[];
  fleet: Fleet;
  catalogue: Catalogue;
  /** Whether every worker serves. */
  isWhole: boolean;
}

/**
 * Starts each of a project's workers that is not among the `running` ones. A server at a URL may be away, so it is reported
 * and tried again. Any other that does not start is a `UserError`, unless the caller can do with a `partial` project.
 */
export async function startProject(
  session: Session,
  project: Project,
  { running = [], partial = false }: { running?: string[]; partial?: boolean },
): Promise<Started> {
  const isMissing = (name: string): boolean => !running.includes(name);
  const faults: string[] = [];
  const onFaults = partial ? (error: UserError): unknown => faults.push(messageOf(error)) : undefined;
  const workers = workersOf(project, process.env, { only: isMissing, onFaults }).filter(({ spec }) =>
    isMissing(spec.name),
  );
  const fleet = await openFleet(session);
  const [{ bus }] = await Promise.all([session.connect("cli"), Promise.race([fleet.update(workers), session.stopped])]);
  const catalogue = await bus.catalogue();
  // Workers that start together cannot see each other's names.
  const isOurs = (service: string): boolean => workers.some(({ spec }) => spec.name === service);
  const conflicts = catalogue.list().flatMap(({ conflict, service }) => (conflict && isOurs(service) ? conflict : []));
  faults.push(...fleet.faults().map(({ text }) => text), ...conflicts);
  const isBroken = conflicts.length > 0 || fleet.faults().some(({ spec }) => !isRemote(spec));
  if (isBroken && !partial) throw new UserError(faults.join("\n"));
  // A broken worker's tools are missing, which needs no second word.
  const lines = faults.length > 0 ? faults : unmatchedPatterns(project, catalogue);
  if (!session.signal.aborted) lines.forEach(report);
  fleet.narrate();
  return { workers, fleet, catalogue, isWhole: faults.length === 0 };
}
