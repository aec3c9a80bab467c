import { homedir } from "node:os";
import { basename, dirname, resolve, sep } from "node:path";
import { parseEnv } from "node:util";
import { messageOf, UserError } from "@toolbus/runtime";
import { readTextFile } from "@toolbus/runtime/text";
// The package's main file is UMD, whose requires a bundler cannot follow.
import { parse, type ParseError, printParseErrorCode } from "jsonc-parser/lib/esm/main.js";
import { z } from "zod";
import { checkAddress, REVISIONS, type ServerSpec } from "./server-spec.ts";

type Variables = Record<string, string | undefined>;

const word = z.union([z.string(), z.number(), z.boolean()], "must be text").transform(String);
const entries = z.record(z.string(), z.unknown()).optional();

/** Claude Desktop and Cursor, VS Code's mcp.json, and VS Code's settings.json. */
const fileSchema = z.object({ mcpServers: entries, servers: entries, mcp: z.object({ servers: entries }).optional() });

const disabledSchema = z.union([z.object({ disabled: z.literal(true) }), z.object({ enabled: z.literal(false) })]);
const flag = z.boolean("must be true or false").nullish();
const address = z.string("must be a URL").nullish();

/** Cursor and VS Code say `url`, Windsurf `serverUrl`, and Gemini's CLI `httpUrl`. */
const entrySchema = z.object({
  command: z.unknown().optional(),
  url: address,
  serverUrl: address,
  httpUrl: address,
  headers: z.record(z.string(), word.nullable()).nullish(),
  disabled: flag,
  prefix: z.string().optional(),
  worker: z.string().optional(),
  stateful: flag,
  questions: flag,
  revision: z.enum(REVISIONS).optional(),
});

const commandSchema = z.object({
  command: z.string("must name a program").trim().min(1, "must name a program"),
  args: z.array(word, "must be a list").nullish(),
  env: z.record(z.string(), word.nullable()).nullish(),
  envFile: z.string().nullish(),
  cwd: z.string().nullish(),
});

export interface Config {
  servers: ServerSpec[];
  /** A sentence for each entry that is left out. */
  notes: string[];
}

/** Reads an MCP client's configuration. Throws a `UserError` for a wrong one, or one with no server to start. */
export function readConfig(path: string, variables: Variables): Config {
  const file = fileSchema.safeParse(readJson(path)).data;
  const listed = Object.entries({ ...file?.mcp?.servers, ...file?.servers, ...file?.mcpServers });
  const home = dirname(resolve(path));
  const folder = /^\.(vscode|cursor)$/.test(basename(home)) ? dirname(home) : home;

  const config: Config = { servers: [], notes: [] };
  for (const [key, entry] of listed) {
    if (disabledSchema.safeParse(entry).success) config.notes.push(`"${key}" is skipped: it is disabled.`);
    else {
      try {
        config.servers.push({ key, ...toSpec(entry, folder, variables) });
      } catch (error) {
        throw new UserError(`In ${path}, "${key}" is wrong: ${messageOf(error)}.`, { cause: error });
      }
    }
  }
  if (config.servers.length > 0) return config;
  const example = 'It needs {"mcpServers": {"NAME": {"command": "…", "args": []}}}.';
  throw new UserError(`${path} has no server to start. ${config.notes.join(" ") || example}`);
}

function readText(path: string): string {
  try {
    return readTextFile(path);
  } catch (error) {
    throw new UserError(`Cannot read ${path}: ${messageOf(error)}`, { cause: error });
  }
}

function readJson(path: string): unknown {
  const text = readText(path);
  const errors: ParseError[] = [];
  const value: unknown = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const [first] = errors;
  if (!first) return value;
  // The line is not quoted, since it may hold a token.
  const line = text.slice(0, first.offset).split(/\r\n?|\n/).length;
  const problem = printParseErrorCode(first.error).replace(/\B(?=[A-Z])/g, " ");
  throw new UserError(`${path} is not valid JSON: ${problem.toLowerCase()} on line ${line}.`);
}

function toSpec(raw: unknown, folder: string, variables: Variables): ServerSpec {
  const { prefix, worker, stateful, questions, revision, ...entry } = entrySchema.parse(raw);
  const own = { prefix, worker, revision, stateful: stateful ?? undefined, questions: questions ?? undefined };
  const known = { ...variables, workspaceFolder: folder, userHome: homedir(), pathSeparator: sep };
  const fill = (text: string): string => fillIn(text, known);
  const filled = (pairs?: Record<string, string | null> | null): Record<string, string> =>
    Object.fromEntries(
      Object.entries(pairs ?? {}).flatMap(([name, value]) => (value === null ? [] : [[name, fill(value)]])),
    );
  const url = entry.url ?? entry.serverUrl ?? entry.httpUrl;
  if (url && !entry.command)
    return { ...checkAddress({ url: fill(url).trim(), headers: filled(entry.headers) }), ...own };

  const { command, args, env, envFile, cwd } = commandSchema.parse(raw);
  const toPath = (text: string): string => fill(text).replace(/^~(?=$|[/\\])/, homedir());
  const saved = envFile ? parseEnv(readText(resolve(folder, toPath(envFile)))) : {};
  return {
    command: toPath(command),
    args: (args ?? []).map(fill),
    env: { ...Object(saved), ...filled(env) },
    cwd: cwd ? resolve(folder, toPath(cwd)) : undefined,
    ...own,
  };
}

/** An unknown `${NAME}` stays as it is, since it may be meant for a shell. */
function fillIn(text: string, known: Variables): string {
  const placeholder = /\$\{(?:(env|input):)?([\w.-]+)(?::-([^}]*))?\}/g;
  return text.replace(placeholder, (whole, kind: string | undefined, name: string, fallback: string | undefined) => {
    if (kind === "input") throw new Error(`${whole} asks an editor for a value; use \${env:NAME} instead`);
    const set = Object.hasOwn(known, name) ? known[name] : undefined;
    const value = set || (fallback ?? set);
    if (value === undefined && kind) throw new Error(`${whole} is used, but ${name} is not set`);
    return value ?? whole;
  });
}
