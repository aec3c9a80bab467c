import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { UserError } from "@toolbus/runtime/errors";

export const PROJECT_FILE = "toolbus.yaml";

/** Whether the working folder describes a stack of its own, in place of the examples. */
export const inProject = (): boolean => existsSync(PROJECT_FILE);

/** Moves to the folder that `TOOLBUS_PROJECT` names, for a client that chooses the working folder itself. */
export function enterProject(): void {
  const folder = process.env.TOOLBUS_PROJECT?.trim();
  // A child process is there already.
  delete process.env.TOOLBUS_PROJECT;
  if (!folder) return;
  if (!existsSync(join(folder, PROJECT_FILE)))
    throw new UserError(`TOOLBUS_PROJECT must name a folder with a ${PROJECT_FILE}, and ${resolve(folder)} has none.`);
  process.chdir(folder);
}

/** The nearest folder, from `path` up, that holds a project. */
export function projectAbove(path: string): string | undefined {
  if (existsSync(join(path, PROJECT_FILE))) return path;
  return dirname(path) === path ? undefined : projectAbove(dirname(path));
}
