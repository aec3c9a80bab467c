import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { type Machine, TOOLBUS } from "@toolbus/testkit";
import { expect, onTestFinished } from "vitest";

export const hasScript: boolean = spawnSync("script", ["--version"], { encoding: "utf8" }).stdout?.includes(
  "util-linux",
);

interface Terminal {
  exited: Promise<unknown>;
  type(keys: string): void;
  /** Waits for text that comes after all that it has seen before, and returns what lay between. */
  see(text: string): Promise<string>;
}

/** The binary on a pseudo-terminal. */
export function onTerminal(machine: Machine, args: string[]): Terminal {
  const command = [process.execPath, TOOLBUS, ...args].map((word) => `'${word}'`).join(" ");
  const child = spawn("script", ["-qefc", `exec ${command}`, "/dev/null"], {
    cwd: machine.folder,
    env: machine.variables,
  });
  const exited = once(child, "close").then(([code]: unknown[]) => code);
  onTestFinished(() => void child.kill());
  let unread = "";
  child.stdout.setEncoding("utf8").on("data", (text: string) => (unread += text));
  return {
    exited,
    type: (keys) => void child.stdin.write(keys),
    async see(text) {
      await expect.poll(() => unread, { timeout: 30_000 }).toContain(text);
      const passed = unread.slice(0, unread.indexOf(text));
      unread = unread.slice(passed.length + text.length);
      return passed;
    },
  };
}
