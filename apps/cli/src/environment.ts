import { statSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { messageOf, type Settings, UserError } from "@toolbus/runtime";
import { parse } from "dotenv";
import { inProject } from "./project/location.ts";

/** A project keeps its runs and keys apart from the examples' and from every other project's. */
const PROJECT_DATA = ".toolbus";

async function readDotEnv(): Promise<Record<string, string>> {
  try {
    // A folder of this name is usually a Python environment.
    if (!statSync(".env", { throwIfNoEntry: false })?.isFile()) return {};
    const { readTextFile } = await import("@toolbus/runtime/text");
    return parse(readTextFile(".env", { strict: false }));
  } catch (error) {
    throw new UserError(`Cannot read .env: ${messageOf(error)}`, { cause: error });
  }
}

/** The variables that came from `.env`. */
let added: string[] = [];

/** Puts `.env`, as it is now, under the real environment. That is changed in place because OpenTelemetry's SDK reads it too. */
export async function loadEnvironment(): Promise<NodeJS.ProcessEnv> {
  const saved = await readDotEnv();
  for (const name of added) delete process.env[name];
  added = Object.keys(saved).filter((name) => saved[name] && !process.env[name]);
  for (const name of added) process.env[name] = saved[name];
  return process.env;
}

export function dataFolder(settings: Settings): string {
  // Neither .env nor an MCP client's configuration goes through a shell, so nothing else would expand a tilde.
  if (settings.TOOLBUS_DATA_DIR) return resolve(settings.TOOLBUS_DATA_DIR.replace(/^~(?=$|[/\\])/, homedir()));
  if (inProject()) return resolve(PROJECT_DATA);
  const usual = process.platform === "darwin" ? "Library/Application Support" : ".local/share";
  return join(process.env.XDG_DATA_HOME || process.env.LOCALAPPDATA || join(homedir(), usual), "toolbus");
}
