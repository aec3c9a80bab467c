import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { statSync } from "node:fs";
import type { Socket } from "node:net";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import type { Run, Stack, StackOptions } from "./api.d.ts";
import { addressesOf, built, follow, type Running } from "./binary.ts";
import { clientOf, type Wait } from "./client.ts";
import { startNatsContainer } from "./container.ts";
import { environmentOf } from "./environment.ts";
import { type Script, startScriptedModel } from "./model.ts";
import { startRun } from "./run.ts";
import { startSpanReceiver } from "./span-receiver.ts";

/** A first start may have to fetch nats-server. */
const TIMEOUT_MS = 120_000;
/** More than all the supervisor's own deadlines. */
const STOP_TIMEOUT_MS = 90_000;
const MAX_QUOTED_CHARS = 4000;

const SETTINGS = {
  TOOLBUS_BRIDGE_PORT: "0",
  TOOLBUS_ORCHESTRATOR_PORT: "0",
  TOOLBUS_LOG_LEVEL: "warn",
  TOOLBUS_FORCE_MODEL: "1",
};

/** Its timer is also what keeps the process alive, since nothing else of a stack does. */
async function within<T>(timeoutMs: number, late: () => string, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const controller = new AbortController();
  const expired = new Promise<never>((_resolve, reject) => {
    const timer = setTimeout(() => reject(new Error(late())), timeoutMs);
    controller.signal.addEventListener("abort", () => clearTimeout(timer));
  });
  return Promise.race([work(controller.signal), expired]).finally(() => controller.abort());
}

/** Detached, so that it outlives whatever kills the test's process group. */
function supervise(cwd: string, env: NodeJS.ProcessEnv, folder: string, container = ""): Running {
  const args = [built("supervisor.js"), built("toolbus.js"), folder, container];
  const child = spawn(process.execPath, args, { cwd, env, detached: true, windowsHide: true });
  child.stdin.on("error", () => undefined);
  // The cast: a child's pipes are sockets.
  for (const handle of [child, ...([child.stdin, child.stdout, child.stderr] as Socket[])]) handle.unref();
  const running = follow(child);
  child.on("error", ({ message }) => (running.output.stderr += message));
  return running;
}

/** What `toolbus/testing` exports. Its contract is in api.d.ts. */
export async function startStack(options: StackOptions = {}): Promise<Stack> {
  const { env = {}, nats = "private", timeoutMs = TIMEOUT_MS } = options;
  const project = resolve(options.project ?? ".");
  if (!statSync(project, { throwIfNoEntry: false })?.isDirectory())
    throw new Error(`The project ${project} is no folder.`);
  if (!["private", "testcontainers"].includes(nats)) throw new Error('nats must be "private" or "testcontainers".');

  const container = nats === "testcontainers" ? await startNatsContainer(timeoutMs) : undefined;
  const [receiver, model] = await Promise.all([
    startSpanReceiver(),
    env.TOOLBUS_MODEL ? undefined : startScriptedModel(),
  ]);
  const folder = join(tmpdir(), `toolbus-test-${randomUUID()}`);
  const own = {
    ...SETTINGS,
    ...receiver.variables,
    ...model?.variables,
    TOOLBUS_DATA_DIR: folder,
    NATS_URL: container?.url,
  };
  const up = supervise(project, await environmentOf(project, own, env), folder, container?.id);
  const lastWords = (): string => `\n${up.output.stderr.slice(-MAX_QUOTED_CHARS)}`.trimEnd();
  const late = (what: string): string => `Waited ${timeoutMs} ms for ${what}, which is timeoutMs.${lastWords()}`;

  let closing: Promise<void> | undefined;
  async function stop(): Promise<void> {
    up.child.stdin.end("close");
    try {
      await within(
        STOP_TIMEOUT_MS,
        () => `Toolbus did not stop.${lastWords()}`,
        () => up.exited,
      );
    } finally {
      await Promise.all([receiver.close(), model?.close(), container?.close()]);
    }
  }
  const close = (): Promise<void> => (closing ??= stop());

  const addresses = await within(
    timeoutMs,
    () => late("Toolbus to start"),
    () => addressesOf(up).catch(() => Promise.reject(new Error(`Toolbus did not start.\n${up.output.stderr.trim()}`))),
  ).catch((error: unknown) => close().then(() => Promise.reject(error)));

  const wait: Wait = async (what, work) => {
    if (closing) throw new Error("The stack is closed.");
    if (up.child.exitCode !== null) throw new Error(`Toolbus has stopped.${lastWords()}`);
    return within(
      timeoutMs,
      () => late(what),
      (signal) => work(clientOf(addresses, signal)),
    );
  };

  async function usualAssistant(): Promise<string> {
    const { assistants } = await wait("the assistants", (client) => client.json<{ assistants: string[] }>("/info"));
    return assistants.includes("default") ? "default" : (assistants[0] ?? "default");
  }

  return {
    ...addresses,
    call: (name, args = {}) => wait(`the call to ${name}`, (client) => client.call({ name, arguments: args })),
    async ask(question, { assistant: named, thread = randomUUID(), script: turns } = {}) {
      if (turns && !model) throw new Error("A script cannot be played, since env sets TOOLBUS_MODEL.");
      const assistant = named ?? (await usualAssistant());
      const start = (script?: Script): Promise<Run> =>
        startRun({ question, assistant, thread, script, receiver, wait });
      return model ? model.play(question, turns ?? [], start) : start();
    },
    output: () => up.output.stdout + up.output.stderr,
    close,
  };
}
