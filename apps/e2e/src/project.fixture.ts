import { existsSync, mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import type { Machine } from "@toolbus/testkit";
import { newMachine } from "./fixtures.ts";

export const HOSTED_SERVER: string = fileURLToPath(new URL("hosted-server.fixture.mjs", import.meta.url));

/** A machine whose folder holds these files. */
export function newProject(files: Record<string, string>, variables: Record<string, string> = {}): Machine {
  const machine = newMachine(variables);
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(machine.folder, name)), { recursive: true });
    machine.write(name, content);
  }
  return machine;
}

/** A module whose one tool, a write, answers with the value of this expression. */
export const moduleOf = (name: string, expression: string): string =>
  `export default [{ name: "${name}", handler: async (args) => String(${expression}) }];\n`;

/** A process that has ended has no open files, even while nobody has reaped it. */
export const isRunning = (pid: string): boolean => existsSync(`/proc/${pid}/fd/2`);
