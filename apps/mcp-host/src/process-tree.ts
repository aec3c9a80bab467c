import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { statSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { getDefaultEnvironment } from "@modelcontextprotocol/sdk/client/stdio.js";
import { codeOf } from "@toolbus/runtime";
import crossSpawn from "cross-spawn";
import type { Command } from "./server-spec.ts";

/**
 * @limit How long a hosted server has to end after its stdin closes, and again after SIGTERM. Then its process group is
 * killed.
 */
const GRACE_MS = 2000;
const IS_WINDOWS = process.platform === "win32";

/** A child and all that it starts. Under npx or a shell script, the server itself is a grandchild. */
export interface ProcessTree {
  child: ChildProcessWithoutNullStreams;
  /** Says how the child ended, once its output is read and the rest of the tree is killed. */
  ended: Promise<string>;
  /** Closes stdin, then sends SIGTERM, then SIGKILL, as MCP asks. */
  end(): Promise<void>;
}

/** Rejects with the reason when the command cannot be run. */
export async function spawnTree({ command, args, env, cwd }: Command): Promise<ProcessTree> {
  // Node would blame the command.
  if (cwd && !statSync(cwd, { throwIfNoEntry: false })?.isDirectory()) throw new Error(`there is no folder ${cwd}`);
  const options = { cwd, env: { ...getDefaultEnvironment(), ...env }, detached: !IS_WINDOWS, windowsHide: true };
  // cross-spawn runs npx.cmd on Windows. Its types do not know that stdio is piped by default.
  const child = crossSpawn(command, args, options) as ChildProcessWithoutNullStreams;
  await once(child, "spawn").catch((error: unknown) => {
    if (codeOf(error) !== "ENOENT") throw error;
    const hint = /\s/.test(command) ? "Give its arguments separately" : "Check PATH, or give its full path";
    throw new Error(`the command "${command}" was not found. ${hint}`, { cause: error });
  });
  // A broken pipe means that the child is ending, which `ended` reports.
  for (const emitter of [child, child.stdin]) emitter.on("error", () => undefined);

  const pid = Number(child.pid);
  const dismissGuard = IS_WINDOWS ? undefined : guard(pid);
  const closed = new Promise((resolve) => child.once("close", resolve));
  const ended = new Promise<string>((resolve) => {
    child.once("exit", (code, signal) => resolve(signal ? `was ended by ${signal}` : `exited with code ${code}`));
  }).then(async (how) => {
    if (!IS_WINDOWS) signalTree(pid, "SIGKILL");
    await dismissGuard?.();
    // A daemon that left the group may hold the pipes for ever.
    await settles(closed);
    for (const stream of [child.stdout, child.stderr]) stream.destroy();
    return how;
  });

  return {
    child,
    ended,
    async end() {
      child.stdin.end();
      for (const signal of ["SIGTERM", "SIGKILL"] as const) {
        if (await settles(ended)) return;
        signalTree(pid, signal);
      }
      await settles(ended);
    },
  };
}

function settles(promise: Promise<unknown>): Promise<boolean> {
  return Promise.race([promise.then(() => true), sleep(GRACE_MS, false, { ref: false })]);
}

function signalTree(pid: number, signal: NodeJS.Signals): void {
  try {
    if (IS_WINDOWS) crossSpawn.sync("taskkill", ["/pid", String(pid), "/t", "/f"]);
    else process.kill(-pid, signal);
  } catch {
    // The group is already empty.
  }
}

/** A killed host runs no code, but its pipes close. A shell waits for that, and then kills the group. */
function guard(pid: number): () => Promise<unknown> {
  const script = 'read -r _ || kill -s KILL -- "-$0"';
  const shell = spawn("/bin/sh", ["-c", script, String(pid)], {
    stdio: ["pipe", "ignore", "ignore"],
    detached: true,
    env: {},
  });
  // An image without a shell goes unguarded.
  const gone = once(shell, "exit").catch(() => undefined);
  shell.stdin.on("error", () => undefined);
  return () => {
    shell.stdin.end("\n");
    return settles(gone);
  };
}
