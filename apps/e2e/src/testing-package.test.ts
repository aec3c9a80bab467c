import { mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { createMachine } from "@toolbus/testkit";
import { afterAll, beforeAll, expect, it } from "vitest";
import { installDesk } from "./installed.fixture.ts";

const EXAMPLE = readFileSync(new URL("../../../docs/examples/desk.test.js", import.meta.url), "utf8");
const START = 'import { startStack } from "toolbus/testing";';

const TYPED = `
import { type Run, type Span, startStack, type Turn } from "toolbus/testing";

const stack = await startStack({ project: ".", env: { TOKEN: "t" }, nats: "testcontainers" });
const script: Turn[] = [{ call: "a" }, { calls: [{ call: "a", arguments: { id: 1 } }] }, ({ system }) => ({ answer: system })];
const run: Run = await (await stack.ask("Go.", { script })).approve();
export const parent: Span | undefined = (await run.spans())[0]?.parent;
export const text: string = (await stack.call("a")).text;
// @ts-expect-error: no such turn.
await stack.ask("Go.", { script: [{ say: "Hello." }] });
`;

/** The real one would look for this machine's engine. */
const WITHOUT_DOCKER = `
const start = () => Promise.reject(new Error("Could not find a working container runtime strategy"));
const container = new Proxy({}, { get: (_, name) => (name === "start" ? start : () => container) });
exports.GenericContainer = function () { return container; };
exports.Wait = container;
`;

let machine, project;
beforeAll(async () => {
  machine = createMachine();
  project = await installDesk(machine);
});
afterAll(() => machine.close());

const run = (name, source, variables?) => project.node([machine.write(name, source)], variables);
const leftovers = () => [
  ...machine.leftovers(),
  ...readdirSync(project.temp).filter((name) => name.startsWith("toolbus")),
];

it("runs the manual's example under node --test", async () => {
  const { code, stdout } = await project.node(["--test", "--test-reporter=tap", machine.write("desk.test.js", EXAMPLE)])
    .exited;
  expect([code, stdout]).toEqual([0, expect.stringContaining("# pass 3")]);
  expect(leftovers()).toEqual([]);
});

it("runs the manual's example under Vitest", async () => {
  project.add("vitest");
  const line = /import .* from "vitest";/.exec(EXAMPLE)[0];
  const file = machine.write("desk.spec.js", EXAMPLE.replace(/import .* from "node:test";/, line));
  const { stdout, stderr } = await project.node(["node_modules/vitest/vitest.mjs", "run", "--reporter=json", file])
    .exited;
  expect(JSON.parse(stdout), stderr).toMatchObject({ success: true, numPassedTests: 3 });
  expect(leftovers()).toEqual([]);
});

it("has types that stand alone", async () => {
  project.add("typescript");
  const compilerOptions = {
    strict: true,
    module: "nodenext",
    target: "es2022",
    lib: ["es2022"],
    noEmit: true,
    types: [],
  };
  machine.write("tsconfig.json", JSON.stringify({ compilerOptions, files: [machine.write("typed.ts", TYPED)] }));
  expect(await project.node(["node_modules/typescript/bin/tsc"]).exited).toEqual({ code: 0, stdout: "", stderr: "" });
});

it("is one small file that imports only Node's modules, and none of them a test runner", () => {
  const source = readFileSync(join(machine.folder, "node_modules/toolbus/dist/testing.js"), "utf8");
  const imported = source.match(/(?<=^import .* from ")[^"]+/gm);
  expect(imported.filter((name) => !/^node:(?!test)/.test(name))).toEqual([]);
  expect(source.length).toBeLessThan(120_000);
});

it("lets a process that forgets close() end, and then cleans up", async () => {
  const source = `${START} const stack = await startStack();
    console.log(await (await stack.ask("Go.", { script: [{ answer: "Done." }] })).tree());`;
  expect(await run("forgets.js", source).exited).toMatchObject({ code: 0, stdout: expect.stringContaining("think") });
  await expect.poll(leftovers).toEqual([]);
});

it("cleans up after a process that is killed with its whole group", async () => {
  const test = run("killed.js", `${START} await startStack(); console.log("Started."); process.stdin.resume();`);
  await test.printed(/Started/);
  expect(leftovers()).toEqual(
    expect.arrayContaining([expect.stringContaining("nats-server"), expect.stringMatching(/^toolbus-test-/)]),
  );
  process.kill(-test.child.pid, "SIGKILL");
  await expect.poll(leftovers).toEqual([]);
});

it("says what to do when Testcontainers is absent, or finds no Docker", async () => {
  const source = `${START} await startStack({ nats: "testcontainers" }).catch(({ message }) => console.log(message));`;
  const complaint = async () => (await run("container.js", source).exited).stdout;
  expect(await complaint()).toContain("Run `npm install --save-dev testcontainers`");

  mkdirSync(join(machine.folder, "node_modules/testcontainers"));
  machine.write("node_modules/testcontainers/index.js", WITHOUT_DOCKER);
  expect(await complaint()).toMatch(/Check that Docker is running.*Could not find a working container runtime/);
});
