import { statSync } from "node:fs";

/** Told of a file that a module loads, or looks for in vain, with its stamp from just before that. */
export type FileListener = (path: string, stamp: string) => void;

/** Changes when the file is saved, in place or by a rename, and when it comes or goes. */
export function stampOf(path: string): string {
  try {
    const stats = statSync(path);
    return stats.isDirectory() ? "folder" : `${stats.ino} ${stats.size} ${stats.mtimeMs}`;
  } catch {
    return "absent";
  }
}

export const stampAll = (paths: string[]): Map<string, string> => new Map(paths.map((path) => [path, stampOf(path)]));
