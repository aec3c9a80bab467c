import { execFileSync, spawn } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { addressesOf, built, follow, type Outcome, type Running } from "@toolbus/testing";
import { installedNats } from "./nats-binary.ts";
import { TEST_VARIABLES } from "./service.ts";

/** The built binary. `npm test` builds it first. */
export const TOOLBUS: string = built("toolbus.js");

/** A keeper whose command died before it took its lease waits ten seconds for it. */
const NATS_STOP_TIMEOUT_MS = 30_000;

type Variables = Record<string, string>;

/** A user's machine: an empty working and data folder, and no way to the outside. */
export interface Machine {
  folder: string;
  variables: Variables;
  /** Writes a file into the folder and returns its path. */
  write(name: string, content: string | Uint8Array): string;
  spawn(args: string[], variables?: Variables): Running;
  run(args: string[], variables?: Variables): Promise<Outcome>;
  /** Starts a service and waits until it is ready. `url` is where it listens, if it does. */
  serve(args: string[], variables?: Variables): Promise<Running & { url: string }>;
  /** Starts the whole stack. */
  up(args?: string[], variables?: Variables): Promise<Running & { url: string; mcpUrl: string }>;
  /** The command lines of the processes that still work in the folder. */
  leftovers(): string[];
  close(): Promise<void>;
}

function processesIn(folder: string): string[] {
  return execFileSync("ps", ["-A", "-ww", "-o", "args="], { encoding: "utf8" })
    .split("\n")
    .filter((line) => line.includes(folder));
}

async function vacated(folder: string): Promise<void> {
  const deadline = Date.now() + NATS_STOP_TIMEOUT_MS;
  for (let left = processesIn(folder); left.length > 0; left = processesIn(folder)) {
    if (Date.now() > deadline) throw new Error(`Still running after the test:\n${left.join("\n")}`);
    await sleep(100);
  }
}

export function createMachine(base: Variables = {}, binary: string = TOOLBUS): Machine {
  const nats = installedNats();
  const folder = mkdtempSync(join(tmpdir(), "toolbus-"));
  const started: Running[] = [];
  const variables = {
    PATH: [dirname(nats.binary), process.env.PATH].join(delimiter),
    XDG_CACHE_HOME: nats.cacheHome,
    ...TEST_VARIABLES,
    TOOLBUS_LOG_LEVEL: "",
    TOOLBUS_DATA_DIR: join(folder, "data"),
    ...base,
  };

  const start: Machine["spawn"] = (args, more) => {
    const running = follow(spawn(process.execPath, [binary, ...args], { cwd: folder, env: { ...variables, ...more } }));
    started.push(running);
    return running;
  };

  return {
    folder,
    variables,
    write(name, content) {
      writeFileSync(join(folder, name), content);
      return join(folder, name);
    },
    spawn: start,
    run: (args, more) => start(args, more).exited,
    async serve(args, more) {
      const running = start(args, more);
      const line = await running.printed(/^.* is ready\..*$/m);
      return { ...running, url: /"url":"(.*?)"/.exec(line)?.[1] ?? "" };
    },
    async up(args = [], more) {
      const running = start(["up", ...args], more);
      return { ...running, ...(await addressesOf(running)) };
    },
    leftovers: () => processesIn(folder),
    async close() {
      await Promise.all(started.map((running) => running.stop("SIGKILL")));
      // The private NATS outlives its last command, and writes its files as it stops.
      await vacated(join(folder, "data"));
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
