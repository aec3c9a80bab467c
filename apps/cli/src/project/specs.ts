import { resolve } from "node:path";
import { checkAddress, readConfig, type ServerSpec } from "@toolbus/mcp-host";
import { messageOf, type UserError } from "@toolbus/runtime";
import { type HostingOptions, limitsOf, withOptions } from "../hosting.ts";
import { asWorkerName } from "../worker-options.ts";
import type { WorkerSpec } from "../worker-spec.ts";
import type { Fault } from "./document.ts";
import { filled, type Variables } from "./placeholders.ts";
import type { Project } from "./read.ts";
import type { WorkerEntry } from "./schema.ts";

/** A worker of a project. An entry with `config` gives one for each of its servers. */
export interface ProjectWorker {
  spec: WorkerSpec;
  /** Its entry's line. */
  place: string;
}

function specsOf(name: string, entry: WorkerEntry, variables: Variables): WorkerSpec[] {
  if ("module" in entry) return [{ name, module: entry.module, concurrency: entry.concurrency }];
  const options: HostingOptions = entry;
  const hosted = (worker: string, server: ServerSpec): WorkerSpec => ({
    name: worker,
    server: withOptions({ key: name, ...server, worker }, options),
    limits: limitsOf(options),
  });
  if ("url" in entry) return [hosted(name, checkAddress({ url: entry.url, headers: entry.headers ?? {} }))];
  if ("command" in entry) {
    const { command, args = [], cwd } = entry;
    return [hosted(name, { command, args, env: {}, cwd: cwd && resolve(cwd) })];
  }
  const { servers } = readConfig(entry.config, variables);
  return servers.map((server) => hosted(server.worker ?? asWorkerName(`${name}-${server.key}`), server));
}

/**
 * The workers of these entries, with their secrets. It is apart from reading the file, so that a process needs only the
 * secrets of the workers that it starts. Throws one `UserError` that names every fault, or else gives it to `onFaults`
 * and leaves those workers out.
 */
export function workersOf(
  project: Project,
  variables: Variables,
  { only, onFaults }: { only?: (name: string) => boolean; onFaults?: (error: UserError) => unknown } = {},
): ProjectWorker[] {
  const faults: Fault[] = [];
  const workers: ProjectWorker[] = [];
  for (const [name, written] of Object.entries(project.workers)) {
    if (only && !only(name)) continue;
    const [path, before] = [["workers", name], faults.length];
    const entry = filled(written, path, variables, faults);
    if (faults.length > before) continue;
    try {
      for (const spec of specsOf(name, entry, variables)) {
        if (workers.some((other) => other.spec.name === spec.name)) throw new Error(`${spec.name} names two workers`);
        workers.push({ spec, place: project.placeOf(path) });
      }
    } catch (error) {
      faults.push({ path, message: `cannot be hosted: ${messageOf(error).replace(/\.$/, "")}` });
    }
  }
  if (faults.length > 0 && !onFaults) throw project.refuse(faults);
  if (faults.length > 0) onFaults?.(project.refuse(faults));
  return workers;
}
