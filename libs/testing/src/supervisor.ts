// A program that stands between a test and `toolbus up`. When its stdin ends, it stops the stack and removes its data.
// That also happens to a test that is killed, which could do neither.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

/** What `up` is sent, and how long it then has. A second SIGTERM makes it give up the calls that it is waiting for. */
const ESCALATION = [
  ["SIGTERM", 3000],
  ["SIGTERM", 30_000],
  ["SIGKILL", 5000],
] as const;
const NATS_STOP_TIMEOUT_MS = 30_000;
const DOCKER_TIMEOUT_MS = 30_000;

const [binary = "", folder = "", container] = process.argv.slice(2);
const up = spawn(process.execPath, [binary, "up"], { stdio: ["ignore", "pipe", "pipe"], windowsHide: true });
for (const name of ["stdout", "stderr"] as const) {
  process[name].on("error", () => undefined);
  up[name].on("data", (chunk: Buffer) => process[name].write(chunk));
}
// The workers share its stderr, so this waits for them too.
const closed = once(up, "close").then(() => true);
const told = text(process.stdin).catch(() => "");
const signalled = new Promise((resolve) => {
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(name, resolve);
});

const cause = await Promise.race([told, signalled, once(up, "exit")]);
for (const [signal, waitMs] of ESCALATION) {
  up.kill(signal);
  if (await Promise.race([closed, sleep(waitMs, false)])) break;
}
// The private NATS outlives a stack that was cut short, and writes its files as it stops.
const deadline = Date.now() + NATS_STOP_TIMEOUT_MS;
while (existsSync(join(folder, "nats/server.json")) && Date.now() < deadline) await sleep(25);
await rm(folder, { recursive: true, force: true, maxRetries: 5 });
// A test that is still there says so, and removes its own container. Testcontainers' reaper may be turned off.
if (container && cause === "") {
  await new Promise((done) => execFile("docker", ["rm", "-fv", container], { timeout: DOCKER_TIMEOUT_MS }, done));
}
await new Promise((done) => process.stderr.write("", done));
process.exit();
