import { existsSync } from "node:fs";
import { createRequire, register } from "node:module";
import { relative, resolve, sep } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { MessageChannel, type MessagePort, receiveMessageOnPort } from "node:worker_threads";
import type { WorkerModule } from "@toolbus/bus";
import { messageOf, UserError } from "@toolbus/runtime";
import { inProject } from "../project/location.ts";
import { type FileListener, stampOf } from "./stamps.ts";
import { transpile } from "./typescript.ts";

/** This module is bundled into dist/chunks. */
const HOOKS = new URL("../hooks.js", import.meta.url);

let hooks: MessagePort | undefined;

function registerHooks(): MessagePort {
  const { port1, port2 } = new MessageChannel();
  register(HOOKS, { data: port2, transferList: [port2] });
  process.setSourceMapsEnabled(true);
  return port1;
}

/** Node keeps the place of a syntax error to itself, and a stack is mostly its own frames. */
async function explain(error: unknown, files: string[]): Promise<string> {
  if (error instanceof SyntaxError) {
    for (const file of files.filter((each) => /\.m?js$/.test(each) && existsSync(each))) {
      const mistake = await transpile(file).then(() => undefined, messageOf);
      if (mistake) return mistake;
    }
  }
  const stack = error instanceof Error ? (error.stack ?? "") : "";
  const place = [...stack.matchAll(/(file:\/\/\S+?|(?:\/|\w:\\)[^():\n]+):(\d+)/g)]
    .map(([, file = "", line]) => ({ file: file.startsWith("file:") ? fileURLToPath(file) : file, line }))
    .find(({ file }) => files.includes(file));
  const hint = messageOf(error).startsWith("Cannot find package") ? ". Run npm install." : "";
  if (error instanceof SyntaxError && !place)
    return `${error.message}. Node ${process.versions.node} may lack some syntax, such as a decorator or \`using\`.`;
  return `${place ? `${relative(".", place.file)}:${place.line}: ` : ""}${messageOf(error)}${hint}`;
}

/** Imports a user's JavaScript or TypeScript. Throws a `UserError` when it cannot be loaded, or exports no worker. */
export async function loadModule(path: string, onFile?: FileListener): Promise<WorkerModule> {
  const files: string[] = [];
  function hear([file, stamp]: [string, string]): void {
    files.push(file);
    onFile?.(file, stamp);
  }
  hear([resolve(path), stampOf(path)]);
  if (!existsSync(path)) throw new UserError(`There is no file ${resolve(path)}.`);
  // The hooks cost a thread, which a lone JavaScript module is spared.
  const port = /\.m?ts$/.test(path) || inProject() ? (hooks ??= registerHooks()) : undefined;
  if (onFile) port?.on("message", hear).unref();
  function hearAll(): void {
    for (let told; (told = port && receiveMessageOnPort(port)); ) hear(told.message);
  }

  // Node 24 runs a module before it delivers the hooks' messages, and the module may exit.
  process.on("exit", hearAll);
  const [loaded] = await Promise.allSettled<{ default?: unknown }>([import(pathToFileURL(resolve(path)).href)]);
  process.off("exit", hearAll);
  hearAll();
  // The hooks do not see what CommonJS requires.
  for (const file of Object.keys(createRequire(import.meta.url).cache))
    if (!files.includes(file) && !file.includes(`${sep}node_modules${sep}`)) hear([file, stampOf(file)]);
  if (loaded?.status !== "fulfilled")
    throw new UserError(`${path} cannot be loaded: ${await explain(loaded?.reason, files)}`, { cause: loaded?.reason });

  const { default: exported } = loaded.value;
  const given: WorkerModule = Array.isArray(exported) ? { tools: exported } : Object(exported);
  if (!given.start && ![given.tools, given.resources, given.prompts, given.instructions].some((part) => part?.length)) {
    throw new UserError(
      `${path} must export an array of tools: export default [{ name, inputSchema, handler }]. For more, export default { tools, resources, prompts }.`,
    );
  }
  return given;
}
