import { randomBytes } from "node:crypto";
import { existsSync, lstatSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { messageOf, UserError } from "@toolbus/runtime/errors";
import { VERSION } from "@toolbus/runtime/version";

/** This module is bundled into dist/chunks. */
const PACKAGE = join(import.meta.dirname, "../..");
const TEMPLATE = join(PACKAGE, "dist/template");
/** A folder and not a tarball, so that `npm ci` works on the manifests alone. */
const VENDORED = join("vendor", "toolbus");
/** npm would run a linked folder's scripts, and install its development dependencies. */
const CHECKOUT_FIELDS = ["scripts", "devDependencies", "workspaces", "overrides", "packageManager"];
const MAX_NAME_CHARS = 40;

interface NewFile {
  /** Within the project. */
  path: string;
  content: string | Uint8Array;
  mode?: number;
}

function filesUnder(folder: string): string[] {
  const entries = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  return entries.map(({ parentPath, name }) => relative(folder, join(parentPath, name)));
}

/** Valid for npm and for Compose. Its ending is random, since Compose gives projects of one name the same volumes. */
function nameFor(folder: string): string {
  const words = basename(folder)
    .slice(0, MAX_NAME_CHARS)
    .toLowerCase()
    .match(/[a-z\d]+/g);
  return [...(words ?? ["project"]), randomBytes(3).toString("hex")].join("-");
}

function templateFiles(name: string): NewFile[] {
  return filesUnder(TEMPLATE).map((path) => ({
    // An underscore stands for a dot, since npm packs no .gitignore and our build does not watch dotfiles.
    path: path.replace(/^_/, ".").replace(/\.template$/, ""),
    content: readFileSync(join(TEMPLATE, path), "utf8")
      .replaceAll("project-name", name)
      .replaceAll("toolbus-version", VERSION),
  }));
}

/** The running package. Toolbus is on no registry, so a project that is to work elsewhere must hold it. */
function vendoredFiles(): NewFile[] {
  const fields = Object.entries(JSON.parse(readFileSync(join(PACKAGE, "package.json"), "utf8")));
  const manifest = Object.fromEntries(fields.filter(([field]) => !CHECKOUT_FIELDS.includes(field)));
  const copies = ["LICENSE", ...filesUnder(join(PACKAGE, "dist")).map((path) => join("dist", path))].map((path) => ({
    path: join(VENDORED, path),
    content: readFileSync(join(PACKAGE, path)),
    mode: basename(path) === "toolbus.js" ? 0o777 : 0o666,
  }));
  return [...copies, { path: join(VENDORED, "package.json"), content: `${JSON.stringify(manifest, null, 2)}\n` }];
}

/** What keeps `path` from being made: itself, or something other than a folder above it. */
function obstacleTo(path: string, asFolder = false): string | undefined {
  const above = dirname(path) === path ? undefined : obstacleTo(dirname(path), true);
  if (above || !lstatSync(path, { throwIfNoEntry: false })) return above;
  return asFolder && statSync(path, { throwIfNoEntry: false })?.isDirectory() ? undefined : path;
}

/** Writes all the files, or else removes what it has made. */
function writeAll(dir: string, files: NewFile[]): void {
  const made: string[] = [];
  function makeFolder(path: string): void {
    if (existsSync(path)) return;
    if (dirname(path) !== path) makeFolder(dirname(path));
    mkdirSync(path);
    made.push(path);
  }
  try {
    for (const { path, content, mode } of files) {
      const target = join(dir, path);
      makeFolder(dirname(target));
      // Empty at first, so that a file counts as ours only once it is, and before a full disk can cut it short.
      writeFileSync(target, "", { flag: "wx", mode });
      made.push(target);
      writeFileSync(target, content);
    }
  } catch (error) {
    for (const path of made) rmSync(path, { recursive: true, force: true });
    throw error;
  }
}

function writeProject(dir: string): void {
  const own = templateFiles(nameFor(resolve(dir)));
  const wanted = [...own.map(({ path }) => path), VENDORED].toSorted();
  const obstacles = new Set(wanted.flatMap((path) => obstacleTo(join(dir, path)) ?? []));
  if (obstacles.size > 0) {
    const advice = "Nothing was written. Choose another folder, or move these out of the way:";
    throw new UserError([advice, ...obstacles].join("\n  "));
  }
  writeAll(dir, [...own, ...vendoredFiles()]);
}

/** As one word for a shell's `cd`. */
function quoted(dir: string): string {
  const path = dir.replace(/^-/, "./-");
  return /^[\p{L}\p{N}_./-]+$/u.test(path) ? path : `'${path.replaceAll("'", "'\\''")}'`;
}

/** Writes a new project into `dir`, and prints what to do next. Throws a `UserError`, having written nothing, if it cannot. */
export async function init(dir: string): Promise<void> {
  if (!dir.trim()) throw new UserError("Name a folder, as in `toolbus init helpdesk`, or . for this one.");
  try {
    writeProject(dir);
  } catch (cause) {
    if (cause instanceof UserError) throw cause;
    throw new UserError(`Cannot write a project into ${dir}: ${messageOf(cause)}`, { cause });
  }
  const next = [...(resolve(dir) === resolve() ? [] : [`cd ${quoted(dir)}`]), "npm install", "npm test", "npm start"];
  process.stdout.write(`${[`Wrote a new project into ${resolve(dir)}. Next:`, ...next].join("\n  ")}\n`);
}
