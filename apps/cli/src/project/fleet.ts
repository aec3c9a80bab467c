import { resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { restartDelayMs } from "@toolbus/mcp-host";
import { within } from "@toolbus/runtime";
import { stampAll } from "../module/stamps.ts";
import { report, type Session } from "../session.ts";
import type { WorkerSpec } from "../worker-spec.ts";
import { type Replica, startReplica } from "./replica.ts";
import type { ProjectWorker } from "./specs.ts";

/** A replica stops taking calls at once. It is waited for this long, though its last calls may take longer. */
const RETIRE_WAIT_MS = 1000;
/** A replica that has lasted this long starts the backoff afresh. */
const STEADY_MS = 10_000;

/** One worker, through all its versions. */
interface Slot extends ProjectWorker {
  serving?: Replica;
  starting?: Replica;
  /** Why its newest version does not serve. */
  fault?: string;
  /** The files of its newest version, with their stamps as it read them. */
  files: Map<string, string>;
  failures: number;
  restart?: NodeJS.Timeout;
  /** It came as another worker went, and may be that one under a new name. */
  isHeir?: boolean;
}

/** A project's workers, each in a process of its own. A new version serves before the old one leaves. */
export interface Fleet {
  /** Makes these the workers, and replaces those that differ or that `isStale` picks by their files. */
  update(workers: ProjectWorker[], isStale?: (files: ReadonlyMap<string, string>) => boolean): Promise<void>;
  /** Each worker that does not serve its newest version, and why. */
  faults(): { spec: WorkerSpec; text: string }[];
  files(): ReadonlyMap<string, string>[];
  /** From now on, tells the user of each change and fault. */
  narrate(): void;
}

/** A module says which files it loads. A server's own script is only known from its command line. */
function knownFiles(spec: WorkerSpec): string[] {
  if ("module" in spec) return ["package.json"];
  if ("url" in spec.server) return [];
  const { command, args, cwd = "." } = spec.server;
  return [command, ...args].flatMap((word) => (/\.([cm]?[jt]s|py|sh)$/.test(word) ? resolve(cwd, word) : []));
}

export const notStarted = ({ place, spec }: ProjectWorker, why: string): string =>
  `${place}: The worker ${spec.name} did not start. ${why}`;

/** It ends with the session, and restarts any process that dies before then. */
export async function openFleet(session: Session): Promise<Fleet> {
  const place = await session.place();
  const replicas = new Set<Replica>();
  let slots: Slot[] = [];
  /** No longer in the project. They serve until every heir does. */
  let leaving: Slot[] = [];
  let say: typeof report | undefined;
  let isClosed = false;

  function spawn(slot: Slot): Replica {
    const files = stampAll(knownFiles(slot.spec));
    // A version that loops as it loads may never name its files, so until it serves, the last one's count too.
    const suspects = (slot.files = stampAll([...slot.files.keys(), ...files.keys()]));
    const succeeds = leaving.flatMap(({ serving }) => serving?.id() ?? []);
    const replica = startReplica({ spec: slot.spec, place, succeeds }, session.settings, (path, stamp) => {
      for (const each of [files, suspects]) if (!each.has(path)) each.set(path, stamp);
    });
    void replica.started.then((fault) => fault === undefined && slot.files === suspects && (slot.files = files));
    const since = Date.now();
    replicas.add(replica);
    void replica.ended.then((how) => {
      replicas.delete(replica);
      if (slot.serving !== replica) return;
      slot.serving = undefined;
      if (isClosed || !slots.includes(slot)) return;
      report(`${slot.place}: The worker ${slot.spec.name} ${how}, and is started again.`);
      if (Date.now() - since >= STEADY_MS) slot.failures = 0;
      if (!slot.starting) restartLater(slot);
    });
    return replica;
  }

  function restartLater(slot: Slot): void {
    slot.restart = setTimeout(() => void load(slot, true), restartDelayMs(slot.failures++)).unref();
  }

  function stopStarting(slot: Slot): void {
    clearTimeout(slot.restart);
    void slot.starting?.stop();
    slot.starting = undefined;
  }

  async function retire(replica: Replica | undefined): Promise<void> {
    if (replica) await within(RETIRE_WAIT_MS, replica.retire(), undefined);
  }

  async function dismiss(): Promise<void> {
    if (slots.some(({ isHeir }) => isHeir)) return;
    const gone = leaving.splice(0);
    await Promise.all(gone.map(({ serving }) => retire(serving)));
    for (const { spec } of gone) say?.(`Stopped the worker ${spec.name}.`);
  }

  /** A version that is still starting gives way. A fault that is met `again` is not told twice. */
  async function load(slot: Slot, again = false): Promise<void> {
    if (isClosed) return;
    stopStarting(slot);
    const replica = (slot.starting = spawn(slot));
    const fault = await replica.started;
    if (slot.starting !== replica || isClosed) return;
    const { serving: old, fault: earlier } = slot;
    [slot.starting, slot.fault] = [undefined, fault];
    if (fault === undefined) {
      [slot.serving, slot.isHeir] = [replica, false];
      await Promise.all([retire(old), dismiss()]);
      return say?.(`${old ? "Reloaded" : "Started"} the worker ${slot.spec.name}.`);
    }
    void replica.stop();
    if (!old) restartLater(slot);
    const kept = slot.isHeir ? `\nUntil it does, ${leaving.map(({ spec }) => spec.name).join(", ")} still serves.` : "";
    if (!again || fault !== earlier) say?.(notStarted(slot, fault) + (old ? "\nIts last good version serves." : kept));
  }

  session.keep({
    async close() {
      isClosed = true;
      await Promise.all([...replicas].map((replica) => replica.stop()));
    },
  });

  return {
    async update(workers, isStale) {
      const before = slots;
      const known = new Map([...leaving, ...before].map((slot) => [slot.spec.name, slot]));
      leaving = [...known.values()].filter((slot) => !workers.some(({ spec }) => spec.name === slot.spec.name));
      leaving.forEach(stopStarting);
      const due: Slot[] = [];
      slots = workers.map((worker) => {
        const slot = known.get(worker.spec.name) ?? { ...worker, files: new Map(), failures: 0, isHeir: true };
        if (!before.includes(slot) || !isDeepStrictEqual(slot.spec, worker.spec) || isStale?.(slot.files))
          due.push(slot);
        return Object.assign(slot, worker, leaving.length === 0 && { isHeir: false });
      });
      const refused = slots.filter((slot) => slot.fault && !due.includes(slot));
      await Promise.all([...due.map((slot) => load(slot)), dismiss()]);
      // One may have been refused for a tool that another has just given up.
      if (before.length > 0 && due.length > 1) refused.push(...due);
      const still = refused.filter((slot) => slots.includes(slot) && slot.fault && !slot.starting);
      await Promise.all(still.map((slot) => load(slot, true)));
    },
    faults: () => slots.flatMap((slot) => (slot.fault ? { spec: slot.spec, text: notStarted(slot, slot.fault) } : [])),
    files: () => slots.map(({ files }) => files),
    narrate: () => void (say = report),
  };
}
