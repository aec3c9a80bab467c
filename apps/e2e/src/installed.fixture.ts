import { spawn } from "node:child_process";
import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { follow, type Running } from "@toolbus/testing";
import { type Machine, runProgram } from "@toolbus/testkit";
import { DESK } from "./desk.fixture.ts";
import { ROOT } from "./fixtures.ts";

export interface Installed {
  /** The temporary folder of what `node` runs. */
  temp: string;
  /** Gives the project this checkout's copy of a package, so that the test needs no registry. */
  add(name: string): void;
  node(args: string[], variables?: Record<string, string>): Running;
}

/** Makes a machine's folder a user's project, with the packed package installed. */
export async function installDesk(machine: Machine): Promise<Installed> {
  const { folder } = machine;
  for (const [name, content] of Object.entries({ ...DESK, "package.json": '{ "type": "module" }' }))
    machine.write(name, content);
  // Without scripts, since `prepack` would delete the dist/ that other tests are running.
  const packed = await runProgram("npm", ["pack", "--ignore-scripts", "--pack-destination", folder], { cwd: ROOT });
  const tarball = join(folder, /^\S+\.tgz$/m.exec(packed)?.[0] ?? "");
  await runProgram("npm", ["install", "--prefix", folder, "--offline", "--no-audit", tarball], { cwd: folder });
  const temp = join(folder, "temp");
  mkdirSync(temp);
  return {
    temp,
    add: (name) => symlinkSync(join(ROOT, "node_modules", name), join(folder, "node_modules", name)),
    node: (args, variables) =>
      follow(
        spawn(process.execPath, args, {
          cwd: folder,
          env: { ...machine.variables, TMPDIR: temp, ...variables },
          detached: true,
        }),
      ),
  };
}
