import { setTimeout as sleep } from "node:timers/promises";
import type { Catalogue } from "@toolbus/bus";
import { type Assistants, loadAssistants, type Triggers } from "@toolbus/orchestrator";
import type { OrchestratorSettings } from "@toolbus/orchestrator/settings";
import { messageOf } from "@toolbus/runtime";
import { loadEnvironment } from "../environment.ts";
import { stampAll, stampOf } from "../module/stamps.ts";
import { report } from "../session.ts";
import { assistantsOf, unmatchedPatterns } from "./assistants.ts";
import type { Fleet } from "./fleet.ts";
import { PROJECT_FILE } from "./location.ts";
import { type Project, readProject } from "./read.ts";
import { type ProjectWorker, workersOf } from "./specs.ts";
import { triggersOf } from "./triggers.ts";

/** Polling sees every way that editors save, and works on the mounted folders that send no events. */
const POLL_MS = 100;

type Stamps = ReadonlyMap<string, string>;

interface Watched {
  project: Project;
  workers: ProjectWorker[];
  /** Taken before the project was read. */
  stamps: Stamps;
  fleet: Fleet;
  assistants: Assistants;
  triggers: Triggers;
  settings: OrchestratorSettings;
  catalogue: Catalogue;
}

export const stampsOf = (paths: string[] = []): Stamps => stampAll([PROJECT_FILE, ".env", ...paths]);

/** Each file that differs from its stamp, as it is now. */
const changesIn = (stamps: Stamps): string[] =>
  [...stamps].flatMap(([path, stamp]) => (stampOf(path) === stamp ? [] : `${path} ${stampOf(path)}`));

/**
 * Loads each change to a project's files until `signal` aborts. What is wrong is reported, and replaces nothing. A tool
 * that moves to another module is away from when one drops it until the other has started, and a file that a handler
 * imports with `await import()` is not tried until a call needs it.
 */
export async function watchProject(watched: Watched, signal: AbortSignal): Promise<void> {
  const { fleet, assistants, triggers, settings, catalogue } = watched;
  const file = settings.TOOLBUS_TRIGGERS;
  let { project, workers } = watched;
  const configsOf = ({ workers: entries }: Project): string[] =>
    Object.values(entries).flatMap((entry) => ("config" in entry ? entry.config : []));
  let stamps: Stamps = new Map([...stampsOf(configsOf(project).concat(file ?? [])), ...watched.stamps]);
  let warned = fleet.faults().length > 0 ? [] : unmatchedPatterns(project, catalogue);

  /** Resolves with whether the workers' environment has changed. */
  async function reread(): Promise<boolean> {
    const envBefore = stamps.get(".env");
    stamps = stampsOf([...stamps.keys()]);
    const isNewEnv = stamps.get(".env") !== envBefore;
    try {
      await loadEnvironment();
      const next = readProject();
      stamps = new Map([...stampsOf(configsOf(next)), ...stamps]);
      const nextWorkers = workersOf(next, process.env);
      const own = { assistants: assistantsOf(next) };
      const nextTriggers = triggersOf({ project: next, file }, loadAssistants(settings, own), process.env);
      await assistants.replace(own.assistants);
      await triggers.replace(nextTriggers);
      [project, workers] = [next, nextWorkers];
      report(
        isNewEnv
          ? "Reloaded .env for the workers. Toolbus's own settings need a restart."
          : `Reloaded ${PROJECT_FILE}.`,
      );
    } catch (error) {
      report(`${messageOf(error)}\nThe last good ${PROJECT_FILE} serves.`);
    }
    return isNewEnv;
  }

  async function warn(): Promise<void> {
    if (fleet.faults().length > 0) return;
    await catalogue.refresh();
    const warnings = unmatchedPatterns(project, catalogue);
    for (const warning of warnings) if (!warned.includes(warning)) report(warning);
    warned = warnings;
  }

  for (let last = ""; !signal.aborted; await sleep(POLL_MS)) {
    // A save is loaded once the files have stood still for a poll, so that none is read half written.
    const changes = [stamps, ...fleet.files()].flatMap(changesIn).join("\n");
    const isSettled = changes !== "" && changes === last;
    last = changes;
    if (!isSettled) continue;
    const isNewEnv = changesIn(stamps).length > 0 && (await reread());
    // Not awaited, so that the next save can take the place of a version that hangs.
    fleet
      .update(workers, (files) => isNewEnv || changesIn(files).length > 0)
      .then(warn)
      .catch((error: unknown) => signal.aborted || report(messageOf(error)));
  }
}
