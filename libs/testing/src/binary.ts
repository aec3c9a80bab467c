import type { ChildProcessWithoutNullStreams } from "node:child_process";
import { fileURLToPath } from "node:url";

/** A file of the build. This module is itself bundled there, but Toolbus's own tests run its source. */
export function built(name: string): string {
  const { url } = import.meta;
  return fileURLToPath(new URL(url.endsWith(".ts") ? `../../../dist/${name}` : name, url));
}

export interface Outcome {
  code: number | null;
  stdout: string;
  stderr: string;
}

export interface Running {
  child: ChildProcessWithoutNullStreams;
  /** What it has printed so far. */
  output: Outcome;
  exited: Promise<Outcome>;
  /** Resolves with the pattern's first group once it is printed, and rejects if the process ends first. */
  printed(this: void, pattern: RegExp): Promise<string>;
  stop(signal?: NodeJS.Signals): Promise<Outcome>;
}

/** Follows a child's output. */
export function follow(child: ChildProcessWithoutNullStreams): Running {
  const output: Outcome = { code: null, stdout: "", stderr: "" };
  const watchers = new Set<() => void>();
  for (const name of ["stdout", "stderr"] as const) {
    child[name].setEncoding("utf8").on("data", (text: string) => {
      output[name] += text;
      for (const check of watchers) check();
    });
  }
  const exited = new Promise<Outcome>((resolve) =>
    child.on("close", (code) => resolve(Object.assign(output, { code }))),
  );
  return {
    child,
    output,
    exited,
    printed: (pattern) =>
      new Promise((resolve, reject) => {
        const check = (): void => {
          const match = pattern.exec(output.stdout) ?? pattern.exec(output.stderr);
          if (match && watchers.delete(check)) resolve(match[1] ?? match[0]);
        };
        watchers.add(check);
        check();
        void exited.then(() => reject(new Error(`Ended without printing ${pattern}:\n${output.stderr}`)));
      }),
    stop(signal = "SIGTERM") {
      child.kill(signal);
      return exited;
    },
  };
}

/** Where `toolbus up` listens, once it is ready. */
export async function addressesOf({ printed }: Running): Promise<{ url: string; mcpUrl: string }> {
  return { mcpUrl: await printed(/^ +MCP +(\S+)\n/m), url: await printed(/^ +Agent +(\S+)\n/m) };
}
