import { execFile } from "node:child_process";
import { copyFileSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { createMachine, startNats, startSpanReceiver } from "@toolbus/testkit";
import { describe, expect, it } from "vitest";
import { exampleWordsIn } from "./example-words.fixture.ts";
import { newMachine, ROOT, using, VIENNA } from "./fixtures.ts";
import { SHELL } from "./npm.fixture.ts";

const exec = promisify(execFile);

const npm = (cwd, ...args) => exec("npm", [...args, "--no-audit", "--no-fund"], { cwd, env: SHELL });

const TYPED = `
import { defineTool, type Tool, type ToolContext } from "toolbus";
import { z } from "zod";

export const repeat: Tool = defineTool({
  name: "repeat",
  inputSchema: z.object({ text: z.string(), times: z.number().default(2) }),
  handler({ text, times }, context: ToolContext) {
    // @ts-expect-error: unused, and so an error, if the arguments were any.
    text.toFixed();
    context.progress(1, times);
    return text.repeat(times);
  },
});
export const plain = defineTool({ name: "plain", inputSchema: { type: "object" }, handler: ({ id }) => String(id) });
// @ts-expect-error: a number is no result.
defineTool({ name: "wrong", handler: () => 1 });
`;

/** Without scripts, since `prepack` would delete the dist/ that other tests are running. */
async function pack(source, folder) {
  const { stdout } = await npm(source, "pack", "--ignore-scripts", "--pack-destination", folder);
  return join(folder, stdout.trim().split("\n").at(-1));
}

async function installLocally({ folder, write }, ...specs) {
  write("package.json", '{ "type": "module" }');
  await npm(folder, "install", ...specs);
  return join(folder, "node_modules/.bin/toolbus");
}

async function installGlobally({ folder }, ...args) {
  await npm(folder, "install", "--global", "--prefix", join(folder, "global"), ...args);
  return join(folder, "global/bin/toolbus");
}

async function expectAnswer({ folder, variables, leftovers }, binary, more = {}) {
  const { stdout } = await exec(binary, ["ask", "--sample", VIENNA], { cwd: folder, env: { ...variables, ...more } });
  expect(stdout).toContain("藝術史博物館");
  expect(leftovers()).toEqual([]);
}

async function expectLibrary({ folder, write }) {
  copyFileSync(join(ROOT, "docs/examples/tools.mjs"), join(folder, "tools.mjs"));
  write("use.mjs", 'import tools from "./tools.mjs"; console.log(tools[0].handler({ text: "one two" }));');
  expect((await exec(process.execPath, ["use.mjs"], { cwd: folder })).stdout).toBe("2\n");

  write("typed.ts", TYPED);
  const compilerOptions = { strict: true, module: "nodenext", noEmit: true, checkJs: true, types: [] };
  write("tsconfig.json", JSON.stringify({ compilerOptions, files: ["typed.ts", "tools.mjs"] }));
  await expectTypes(folder);
}

async function expectTypes(cwd) {
  const checked = await exec(join(ROOT, "node_modules/.bin/tsc"), ["--noEmit"], { cwd }).catch((error) => error);
  expect(checked).toEqual({ stdout: "", stderr: "" });
}

/** A project that `binary` writes works with `binary` gone, and shows nothing of the examples. */
async function expectProject(installer, binary, ...installArguments) {
  // A relative path, so that the machine runs the project's own Toolbus.
  const project = using(createMachine({}, "node_modules/.bin/toolbus"));
  const { folder, variables } = project;
  await exec(binary, ["init", folder], { cwd: installer.folder });
  for (const name of ["node_modules", "global"]) rmSync(join(installer.folder, name), { recursive: true, force: true });
  const written = readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile() && !entry.parentPath.startsWith(join(folder, "vendor")))
    .map(({ parentPath, name }) => readFileSync(join(parentPath, name), "utf8"));
  expect(written.join()).not.toContain(installer.folder);
  expect(readdirSync(folder)).toEqual(expect.arrayContaining([".gitignore", ".dockerignore", "package-lock.json"]));

  await npm(folder, "install", ...installArguments);
  const env = { ...variables, HOME: SHELL.HOME };
  expect((await exec("npm", ["test"], { cwd: folder, env })).stdout).toMatch(/tests 3\n.*\n. pass 3\n/);
  await expectTypes(folder);

  const { url, output } = await project.up();
  const paths = ["/v1/info", "/v1/models", "/v1/tools", "/openapi.json"];
  const replies = await Promise.all(paths.map(async (path) => (await fetch(url + path)).text()));
  expect(JSON.parse(replies[0])).toMatchObject({ assistants: ["helpdesk"], examples: false });
  expect(JSON.parse(replies[1]).data.map(({ id }) => id)).toEqual(["helpdesk"]);
  expect(JSON.parse(replies[2]).tools.map(({ name }) => name)).toEqual(["ticket_get"]);
  const shown = [...written, ...replies, output.stdout, output.stderr];
  for (const command of ["--help", "worker --help", "ask --help", "tools --json", "doctor"]) {
    const { code, stdout, stderr } = await project.run(command.split(" "), { TOOLBUS_ORCHESTRATOR_URL: url });
    expect(code, stdout + stderr).toBe(0);
    shown.push(stdout, stderr);
  }
  expect(shown.flatMap(exampleWordsIn)).toEqual([]);
}

/** The user's own zod. It is this checkout's, so that the test needs no registry. */
const packZod = ({ folder }) => pack(join(ROOT, "node_modules/zod"), folder);

describe("the tarball", () => {
  it("installs into a project with no dependency, answers, and exports a typed defineTool", async () => {
    const machine = newMachine();
    const tarballs = await Promise.all([pack(ROOT, machine.folder), packZod(machine)]);
    const binary = await installLocally(machine, "--offline", ...tarballs);
    const installed = (path) => readdirSync(join(machine.folder, path)).filter((name) => !name.startsWith("."));
    expect(installed("node_modules")).toEqual(["toolbus", "zod"]);
    expect(installed("node_modules/toolbus")).toEqual(["LICENSE", "README.md", "dist", "package.json"]);
    await expectAnswer(machine, binary);
    await expectLibrary(machine);
  });

  it("installs globally, and answers in one trace", async () => {
    const machine = newMachine();
    const [spans, nats] = [using(await startSpanReceiver()), using(await startNats())];
    const binary = await installGlobally(machine, "--offline", await pack(ROOT, machine.folder));
    await expectAnswer(machine, binary, { NATS_URL: nats.url, ...spans.variables });
    const { traceId } = spans.spans.find(({ name }) => name.startsWith("invoke_agent"));
    expect(spans.tree(traceId).join("\n")).toMatch(
      /^invoke_agent [^]*\n {2}act .*\n {4}execute_tool get_weather .*\n {6}tools\/call get_weather .*\n {8}process /,
    );
  });

  it("writes a project that installs, passes its tests and serves, with nothing of the examples", async () => {
    const machine = newMachine();
    const sources = ["zod", "@types/node", "undici-types"].map((name) => join(ROOT, "node_modules", name));
    const [toolbus, ...others] = await Promise.all([ROOT, ...sources].map((source) => pack(source, machine.folder)));
    await expectProject(
      machine,
      await installGlobally(machine, "--offline", toolbus),
      "--offline",
      "--no-save",
      ...others,
    );
  });
});

// `npm run test:install` runs these. Each installs every dependency and builds, from the last commit.
describe.runIf(import.meta.env.MODE === "install")("a git URL", { timeout: 900_000 }, () => {
  const url = `git+${pathToFileURL(ROOT).href}`.replace(/\/$/, "");

  it("installs into a project, answers, and exports a typed defineTool", async () => {
    const machine = newMachine();
    await expectAnswer(machine, await installLocally(machine, url, await packZod(machine)));
    await expectLibrary(machine);
  });

  it("installs globally, answers, and writes a project that works", async () => {
    const machine = newMachine();
    const binary = await installGlobally(machine, "--install-links", url);
    await expectAnswer(machine, binary);
    await expectProject(machine, binary);
  });
});
