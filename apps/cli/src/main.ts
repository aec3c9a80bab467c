#!/usr/bin/env node
import { CommanderError } from "commander";
import { createProgram } from "./program.ts";
import { enterProject } from "./project/location.ts";

// A reader that leaves early, as `head` does, is no reason to crash.
for (const stream of [process.stdout, process.stderr]) stream.on("error", () => undefined);

try {
  enterProject();
  await createProgram().parseAsync();
} catch (error) {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? 0 : 2;
  } else {
    // By name, since importing the class would load the runtime for a mere --help.
    const explained = error instanceof Error && error.name === "UserError";
    const text = error instanceof Error ? (explained ? error.message : error.stack) : String(error);
    process.stderr.write(`toolbus: ${text}\n`);
    process.exitCode = 1;
  }
}

// A user's module may hold timers or sockets for ever, so the process is ended once its output has gone.
await Promise.all([process.stdout, process.stderr].map((stream) => new Promise((done) => stream.write("", done))));
process.exit();
