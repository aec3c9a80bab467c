import { execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { parse } from "yaml";
import { newMachine, ROOT } from "./fixtures.ts";
import { SHELL } from "./npm.fixture.ts";

const read = (...path) => readFileSync(join(...path), "utf8");
const readJson = (...path) => JSON.parse(read(...path));
const runIn = (cwd, program, ...args) => execFileSync(program, args, { cwd, env: SHELL, encoding: "utf8" });

async function newProject(dir = "desk", machine = newMachine()) {
  const { code, stdout, stderr } = await machine.run(["init", "--", dir]);
  expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
  return { machine, stdout, project: join(machine.folder, dir) };
}

it("writes a project beside what a folder already holds, and says what to run", async () => {
  const machine = newMachine();
  for (const folder of [".git", "test", "vendor"]) mkdirSync(join(machine.folder, folder));
  machine.write("test/mine.test.js", "mine");
  const { stdout, project } = await newProject(".", machine);
  expect(stdout).toMatch(/Next:\n {2}npm install\n {2}npm test\n {2}npm start\n$/);
  expect(readdirSync(project).toSorted().join(" ")).toBe(
    ".dockerignore .env.example .git .gitignore Dockerfile README.md docker-compose.yml package-lock.json package.json test toolbus.yaml tools.ts tsconfig.json vendor",
  );
  expect(readdirSync(join(project, "test"))).toEqual(["desk.test.js", "mine.test.js"]);
});

it.each([
  ["teams/it/Help Desk", /^help-desk-[\da-f]{6}$/],
  ["服務台", /^project-[\da-f]{6}$/],
  ["-Bob's $HOME_", /^bob-s-home-[\da-f]{6}$/],
  ["a".repeat(250), /^a{40}-[\da-f]{6}$/],
])("makes a folder of any name (%#), with a valid name and a cd that leads there", async (dir, name) => {
  const { machine, stdout, project } = await newProject(dir);
  expect(readJson(project, "package.json").name).toMatch(name);
  expect(parse(read(project, "docker-compose.yml")).name).toMatch(name);
  const [cd] = /cd .*/.exec(stdout);
  expect(runIn(machine.folder, "sh", "-c", `${cd} && ls tools.ts`)).toBe("tools.ts\n");
});

it("gives folders of one name different Compose projects", async () => {
  const [first, second] = await Promise.all([newProject(), newProject()]);
  const nameOf = ({ project }) => parse(read(project, "docker-compose.yml")).name;
  expect(nameOf(first)).not.toBe(nameOf(second));
});

it("names all that is in the way, and writes nothing", async () => {
  const machine = newMachine();
  mkdirSync(join(machine.folder, "vendor/toolbus"), { recursive: true });
  symlinkSync("nowhere", join(machine.folder, "tools.ts"));
  for (const file of ["README.md", ".gitignore", "test"]) machine.write(file, "mine");
  const before = readdirSync(machine.folder, { recursive: true });

  const { code, stdout, stderr } = await machine.run(["init", "."]);
  expect({ code, stdout }).toEqual({ code: 1, stdout: "" });
  expect(stderr).toMatch(
    /Nothing was written.*\n {2}.gitignore\n {2}README.md\n {2}test\n {2}tools.ts\n {2}vendor.toolbus\n$/,
  );
  expect(readdirSync(machine.folder, { recursive: true })).toEqual(before);
  expect(read(machine.folder, "README.md")).toBe("mine");
});

it.each([
  ["notes", /out of the way:\n {2}notes\n$/],
  ["notes/desk", /out of the way:\n {2}notes\n$/],
  ["", /Name a folder/],
  [`new/${"a".repeat(300)}`, /^toolbus: Cannot write a project into new.*ENAMETOOLONG.*\n$/],
])("refuses what cannot be a folder (%#), and leaves nothing behind", async (dir, message) => {
  const machine = newMachine();
  machine.write("notes", "mine");
  const { code, stderr } = await machine.run(["init", dir]);
  expect(stderr).toMatch(message);
  expect(code).toBe(1);
  expect(readdirSync(machine.folder)).toEqual(["notes"]);
});

it("takes back what it wrote when the disk refuses a file", () => {
  const { folder } = newMachine();
  writeFileSync(join(folder, "notes"), "mine");
  const limited = `ulimit -f 64 && "$0" "$1" init . 2>&1; echo $?`;
  expect(runIn(folder, "sh", "-c", limited, process.execPath, join(ROOT, "dist/toolbus.js"))).toMatch(/EFBIG.*\n1\n$/);
  expect(readdirSync(folder)).toEqual(["notes"]);
});

it("copies Toolbus with no script or dependency, under a lock file that npm leaves as it is", async () => {
  const { project } = await newProject();
  const fields = Object.keys(readJson(project, "vendor/toolbus/package.json"));
  expect(fields.filter((field) => /^(scripts|workspaces|(dev)?dependencies)$/i.test(field))).toEqual([]);
  const lock = read(project, "package-lock.json");
  runIn(project, "npm", "install", "--package-lock-only", "--offline", "--omit-lockfile-registry-resolved");
  expect(read(project, "package-lock.json")).toBe(lock);

  // An image is built from a cache that this checkout's lock file has filled.
  const zodOf = (folder) => readJson(folder, "package-lock.json").packages["node_modules/zod"];
  expect(zodOf(project)).toEqual(zodOf(ROOT));
});

it("commits all of Toolbus and no secret, and a clone's npx runs that copy before any install", async () => {
  const { machine, project } = await newProject();
  machine.write(".gitignore", "dist/\nvendor/\n");
  writeFileSync(join(project, ".env"), "GOOGLE_API_KEY=secret");
  runIn(machine.folder, "git", "init", "--quiet");
  runIn(machine.folder, "git", "add", "desk");
  runIn(machine.folder, "git", "checkout-index", "--all", "--prefix=clone/");
  rmSync(project, { recursive: true });

  const clone = join(machine.folder, "clone/desk");
  expect(existsSync(join(clone, ".env"))).toBe(false);
  const cache = join(machine.folder, "empty-cache");
  expect(runIn(clone, "npx", "--offline", "--cache", cache, "toolbus", "--help")).toContain("Usage: toolbus");
});

it("upgrades its copy of Toolbus by the README's commands", async () => {
  const { machine, project } = await newProject();
  const newer = join(machine.folder, "newer");
  cpSync(join(project, "vendor/toolbus"), newer, { recursive: true });
  writeFileSync(join(newer, "package.json"), JSON.stringify({ ...readJson(newer, "package.json"), version: "99.0.0" }));

  const [, commands] = /## Upgrading[^]*```sh\n([^`]*)/.exec(read(project, "README.md"));
  const local = commands
    .replace("/path/to/newer/toolbus", "../newer/dist/toolbus.js")
    .replace("npm install", "$& --package-lock-only --offline");
  runIn(project, "sh", "-ec", local);
  expect(readJson(project, "package-lock.json").packages["vendor/toolbus"].version).toBe("99.0.0");
});
