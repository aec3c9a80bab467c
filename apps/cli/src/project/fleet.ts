import { isDeepStrictEqual } from "node:util";
import { resolve } from "node:path";
import { restartDelayMs } from "@toolbus/mcp-host";
import { within } from "@toolbus/runtime";
import { stampOf } from "../module/stamps.ts";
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
  /** On the bus. It outlasts a new name, since two workers cannot hand a tool over without a gap. */
  readonly busName: string;
  serving?: Replica;
  starting?: Replica;
  /** Why its newest version does not serve. */
  fault?: string;
  /** The files of its newest version, with their stamps as it read them. */
  files: Map<string, string>;
  failures: number;
  restart?: NodeJS.Timeout;
}

/** A project's workers, each in a process of its own. A new version serves before the old one leaves. */
export interface Fleet {
  /** Makes these the workers, and replaces those that differ or that `isStale` picks by their files. */
  update(workers: ProjectWorker[], isStale?: (files: ReadonlyMap<string, string>) => boolean): Promise<void>;
  /** Why each worker that has a fault does not serve its newest version. */
  faults(): string[];
  files(): ReadonlyMap<string, string>[];
  /** From now on, tells the user of each change and fault. */
  narrate(): void;
}

/** What a worker runs, whatever it is called and however it is tuned. */
function programOf(spec: WorkerSpec): unknown {
  if ("module" in spec) return resolve(spec.module);
  return "url" in spec.server ? spec.server.url : [spec.server.command, spec.server.args];
}

/** A module says which files it loads. A server's own script is only known from its command line. */
function knownFiles(spec: WorkerSpec): string[] {
  if ("module" in spec) return ["package.json"];
  if ("url" in spec.server) return [];
  const { command, args, cwd = "." } = spec.server;
  return [command, ...args].flatMap((word) => (/\.([cm]?[jt]s|py|sh)$/.test(word) ? resolve(cwd, word) : []));
}

const faultOf = ({ place, spec, fault }: Slot): string => `${place}: The worker ${spec.name} did not start. ${fault}`;

/** It ends with the session, and restarts any process that dies before then. */
export async function openFleet(session: Session): Promise<Fleet> {
  const place = await session.place();
  const replicas = new Set<Replica>();
  let slots: Slot[] = [];
  let say: typeof report | undefined;
  let isClosed = false;

  function spawn(slot: Slot): Replica {
    const { spec, busName: name } = slot;
    const named = "server" in spec ? { ...spec, name, server: { ...spec.server, worker: name } } : { ...spec, name };
    const files = (slot.files = new Map(knownFiles(spec).map((path) => [path, stampOf(path)])));
    const replica = startReplica({ spec: named, place }, session.settings.TOOLBUS_LOG_LEVEL, (path, stamp) => {
      if (!files.has(path)) files.set(path, stamp);
    });
    const since = Date.now();
    replicas.add(replica);
    void replica.ended.then((how) => {
      replicas.delete(replica);
      if (slot.serving !== replica || isClosed) return;
      report(`${slot.place}: The worker ${spec.name} ${how}, and is started again.`);
      slot.serving = undefined;
      if (Date.now() - since >= STEADY_MS) slot.failures = 0;
      if (!slot.starting) restartLater(slot);
    });
    return replica;
  }

  function restartLater(slot: Slot): void {
    slot.restart = setTimeout(() => void load(slot, true), restartDelayMs(slot.failures++)).unref();
  }

  async function retire(replica: Replica | undefined): Promise<void> {
    replica?.retire();
    if (replica) await within(RETIRE_WAIT_MS, replica.ended, undefined);
  }

  /** A version that is still starting gives way. A fault that is met `again` is not told twice. */
  async function load(slot: Slot, again = false): Promise<void> {
    if (isClosed) return;
    clearTimeout(slot.restart);
    void slot.starting?.stop();
    const replica = (slot.starting = spawn(slot));
    const fault = await replica.started;
    if (slot.starting !== replica || isClosed) return;
    const { serving: old, fault: earlier } = slot;
    [slot.starting, slot.fault] = [undefined, fault];
    if (fault === undefined) {
      slot.serving = replica;
      await retire(old);
      return say?.(`${old ? "Reloaded" : "Started"} the worker ${slot.spec.name}.`);
    }
    void replica.stop();
    if (!old) restartLater(slot);
    if (!again || fault !== earlier) say?.(`${faultOf(slot)}${old ? "\nIts last good version serves." : ""}`);
  }

  async function remove(slot: Slot): Promise<void> {
    const { serving, starting, restart } = slot;
    [slot.serving, slot.starting] = [undefined, undefined];
    clearTimeout(restart);
    void starting?.stop();
    await retire(serving);
    say?.(`Stopped the worker ${slot.spec.name}.`);
  }

  function slotFor(worker: ProjectWorker, unnamed: Slot[]): Slot {
    const { spec } = worker;
    const at = unnamed.findIndex((slot) => isDeepStrictEqual(programOf(slot.spec), programOf(spec)));
    const [renamed] = at < 0 ? [] : unnamed.splice(at, 1);
    if (renamed) say?.(`The worker ${spec.name} stays ${renamed.busName} on the bus until Toolbus is restarted.`);
    return renamed ?? { ...worker, busName: spec.name, files: new Map(), failures: 0 };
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
      const unnamed = before.filter((slot) => !workers.some(({ spec }) => spec.name === slot.spec.name));
      const due: Slot[] = [];
      slots = workers.map((worker) => {
        const slot = before.find(({ spec }) => spec.name === worker.spec.name) ?? slotFor(worker, unnamed);
        if (!before.includes(slot) || !isDeepStrictEqual(slot.spec, worker.spec) || isStale?.(slot.files)) {
          slot.files = new Map();
          due.push(slot);
        }
        return Object.assign(slot, worker);
      });
      await Promise.all(unnamed.map(remove));
      await Promise.all(due.filter((slot) => slots.includes(slot)).map((slot) => load(slot)));
      if (before.length === 0 || unnamed.length + due.length === 0) return;
      // One may have been refused for a tool that another has just given up.
      const refused = slots.filter((slot) => slot.fault && !slot.starting && !isDeepStrictEqual(due, [slot]));
      await Promise.all(refused.map((slot) => load(slot, true)));
    },
    faults: () => slots.flatMap((slot) => (slot.fault ? faultOf(slot) : [])),
    files: () => slots.map(({ files }) => files),
    narrate: () => void (say = report),
  };
}
