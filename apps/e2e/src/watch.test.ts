import { readFileSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { startFakeGemini } from "@toolbus/testkit/fakes/gemini";
import { expect, it } from "vitest";
import { connectClient, newMachine, using } from "./fixtures.ts";
import { HOSTED_SERVER, isRunning, moduleOf, newProject } from "./project.fixture.ts";

const YAML = "workers:\n  desk: { module: ./tools.ts }\n";

async function watch(files, variables = {}) {
  const machine = newProject({ "toolbus.yaml": YAML, ...files }, variables);
  const up = await machine.up(["--watch"]);
  const client = await connectClient(up.mcpUrl);
  const call = async (name = "version", args = {}) =>
    (await client.callTool({ name, arguments: args })).content[0].text;

  /** Saves a file, and gives what is printed from then until `pattern` is. */
  async function save(name, content, pattern = /Reloaded the worker/) {
    const from = up.output.stderr.length;
    if (content === undefined) rmSync(join(machine.folder, name));
    else machine.write(name, content);
    await expect.poll(() => up.output.stderr.slice(from)).toMatch(pattern);
    return up.output.stderr.slice(from);
  }

  /** Eight callers, each with one call after another. The function that it returns stops them. */
  function load(name) {
    let isOver = false;
    const results = [];
    const callers = Array.from({ length: 8 }, async (_, caller) => {
      for (let n = 0; !isOver; n++) {
        const id = `${caller}-${n}`;
        // The SDK's client keeps a listener for each request.
        const response = await fetch(up.mcpUrl, {
          method: "POST",
          headers: { "content-type": "application/json", accept: "application/json, text/event-stream" },
          body: JSON.stringify({ jsonrpc: "2.0", id, method: "tools/call", params: { name, arguments: { id } } }),
        });
        results.push({ id, ...((await response.json()).result ?? { isError: true }) });
      }
    });
    return async () => {
      isOver = true;
      await Promise.all(callers);
      expect(results.filter(({ isError }) => isError)).toEqual([]);
      return results;
    };
  }
  return { machine, up, call, save, load };
}

it("loses no call, and repeats none, through twenty saves under load", async () => {
  const source = (version) => `import { appendFile } from "node:fs/promises";
    import { setTimeout } from "node:timers/promises";
    const handler = async ({ id }: { id?: string }) => {
      if (id) await appendFile("done.txt", id + "\\n");
      return setTimeout(20, "${version}");
    };
    export default [{ name: "version", handler }];`;
  const { machine, call, save, load } = await watch({ "tools.ts": source(0) });
  const stop = load("version");
  for (let version = 1; version <= 20; version++) {
    if (version % 5 === 0) await save("tools.ts", "export default [", /last good version serves/);
    await save("tools.ts", source(version));
    expect(await call()).toBe(String(version));
  }
  const results = await stop();
  const done = readFileSync(join(machine.folder, "done.txt"), "utf8").trimEnd().split("\n");
  expect([done.length, new Set(done)]).toEqual([results.length, new Set(results.map(({ id }) => id))]);
  expect(new Set(results.map(({ content }) => content[0].text)).size).toBeGreaterThanOrEqual(20);
});

it.each([
  ["exported", moduleOf("version", "await hold()")],
  [
    "added after its start",
    `export default { start: ({ update }) => void setTimeout(1000).then(() => update({ tools: [{ name: "version", handler: hold }] })) };`,
  ],
])("lets a call end on the version that took it, of a tool that was %s", async (_, exports) => {
  const held = `import { existsSync } from "node:fs";
    import { setTimeout } from "node:timers/promises";
    async function hold() {
      console.log("Holding.");
      while (!existsSync("go")) await setTimeout(10);
      return "old";
    }\n`;
  const { machine, up, call, save } = await watch({ "tools.ts": held + exports });
  await expect.poll(async () => (await (await fetch(`${up.url}/v1/tools`)).json()).tools).toHaveLength(1);
  const slow = call();
  await up.printed(/Holding/);
  await save("tools.ts", moduleOf("version", '"new"'));
  expect(await call()).toBe("new");
  machine.write("go", "");
  expect(await slow).toBe("old");
});

it("serves the last good version through every kind of fault, and follows a module's imports", async () => {
  const good = `import { word } from "./word.ts";\n${moduleOf("version", "word")}`;
  const { machine, call, save } = await watch({ "tools.ts": good, "word.ts": 'export const word = "one";' });
  for (const [source, fault] of [
    ["export const word: = 1;", "word.ts:1: Unexpected token"],
    ['\nthrow new Error("No database.");\nexport const word = 1;', "word.ts:2: No database."],
    ["export const word = process.exit(7);", "exited with code 7"],
    [undefined, "Cannot find module"],
    ['export { word } from "./later.ts";', "Cannot find module"],
  ]) {
    expect(await save("word.ts", source, /last good version serves/)).toContain(fault);
    expect(await call()).toBe("one");
  }
  await save("later.ts", 'export const word = "two";');
  expect(await call()).toBe("two");

  await save("later.ts", 'console.log("Stuck.");\nexport const word = await new Promise(() => {});', /Stuck/);
  renameSync(machine.write("later.tmp", 'export const word = "three";'), join(machine.folder, "later.ts"));
  await expect.poll(call).toBe("three");

  machine.write("new.ts", "export const word = process.exit(8);");
  await save("later.ts", 'export { word } from "./new.ts";', /exited with code 8/);
  const looping = `import { existsSync } from "node:fs";
    console.log("Looping.");
    while (!existsSync("go"));
    export const word = 1;`;
  await save("new.ts", looping, /Looping/);
  await save("new.ts", 'export const word = "three";').finally(() => machine.write("go", ""));
  expect(await save("tools.ts", moduleOf("no good", 1), /last good version serves/)).toContain("no good");
  expect(await call()).toBe("three");
});

it("gives a version no call until its start has ended, and none at all if that fails", async () => {
  const source = (opening) => `import { setTimeout } from "node:timers/promises";
    let store;
    export default {
      tools: [{ name: "version", handler: () => store.word }],
      start: async () => (store = await setTimeout(300).then(() => ${opening})),
    };`;
  const { call, save, load } = await watch({ "tools.ts": source('({ word: "one" })') });
  const stop = load("version");
  await save("tools.ts", source('Promise.reject(new Error("No database."))'), /No database[^]*last good version/);
  await save("tools.ts", source('({ word: "two" })'));
  expect(await call()).toBe("two");
  await stop();
});

it("ends an old version that is stuck, and the programs that each version has started", async () => {
  const source = (version) => `import { spawn } from "node:child_process";
    const helper = spawn("sleep", ["777"], { stdio: "ignore" });
    const handler = ({ spin }) => { while (spin); return [process.pid, helper.pid, ${version}].join(); };
    export default [{ name: "version", timeoutMs: 2000, handler }];`;
  const { up, call, save } = await watch({ "tools.ts": source(1) });
  const pids = async () => (await call()).split(",").slice(0, 2);
  const first = await pids();
  await call("version", { spin: true });
  await save("tools.ts", source(2));
  await expect.poll(() => first.filter(isRunning)).toEqual([]);
  const second = await pids();
  expect(second.filter(isRunning)).toEqual(second);
  await up.stop();
  await expect.poll(() => second.filter(isRunning)).toEqual([]);
});

it("follows a link that is pointed elsewhere", async () => {
  const word = (text) => `export const word = "${text}";`;
  const files = { "tools.ts": moduleOf("version", 0), "a.ts": word("a"), "b.ts": word("b") };
  const { machine, call, save } = await watch(files);
  const link = (target) => {
    symlinkSync(target, join(machine.folder, "link"));
    renameSync(join(machine.folder, "link"), join(machine.folder, "word.ts"));
  };
  link("a.ts");
  await save("tools.ts", `import { word } from "./word";\n${moduleOf("version", "word")}`);
  link("b.ts");
  await expect.poll(call).toBe("b");
});

it("keeps a run waiting while its assistant is away", async () => {
  const gemini = using(await startFakeGemini([{ calls: [{ name: "version", args: {} }] }, { text: "Done." }]));
  const yaml = (name) => `${YAML}assistants: [{ name: ${name}, prompt: Help. }]`;
  const { machine, up, save } = await watch(
    { "toolbus.yaml": yaml("a"), "tools.ts": moduleOf("version", 1) },
    gemini.variables,
  );
  const run = (...args) => machine.run(args, { TOOLBUS_ORCHESTRATOR_URL: up.url });
  const { runId } = JSON.parse((await run("ask", "--json", "Write.")).stdout);
  await save("toolbus.yaml", yaml("b"), /Reloaded toolbus.yaml/);
  expect(await run("approve", runId)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("no assistant called a"),
  });
  await save("toolbus.yaml", yaml("a"), /Reloaded toolbus.yaml/);
  expect((await run("approve", runId)).stdout).toBe("Done.\n");
});

it("waits for a module that is broken from the start", async () => {
  const { up, call, save } = await watch({ "tools.ts": "export default [" });
  expect(up.output.stderr).toContain("toolbus.yaml:2: The worker desk did not start.");
  await save("tools.ts", moduleOf("version", 1), /Started the worker desk/);
  expect(await call()).toBe("1");
});

it("loads changed workers from toolbus.yaml and .env under load, and keeps the last good file", async () => {
  const notes = (more) => `  notes: { command: node, args: [${HOSTED_SERVER}]${more} }\n`;
  const { call, save, load } = await watch({ "tools.ts": moduleOf("version", "process.env.WORD") });
  const stop = load("version");
  await save("toolbus.yaml", YAML + notes(""), /Started the worker notes/);
  const stopNotes = load("recall");
  await save("toolbus.yaml", YAML + notes(", timeout: 30"), /Reloaded the worker notes/);
  await save("toolbus.yaml", YAML + notes("").replace("notes", "other"), /Started the worker other/);
  await stopNotes();
  expect(await save("toolbus.yaml", `${YAML}  other: {}`, /last good toolbus.yaml serves/)).toContain("toolbus.yaml:3");
  await save("toolbus.yaml", "", /last good toolbus.yaml serves/);
  expect(await call("recall")).toBe("nothing");
  await save("toolbus.yaml", YAML, /Stopped the worker other/);
  expect(await call("recall")).toContain("unavailable");
  const twin = `${YAML}  twin: { module: ./tools.ts }`;
  expect(await save("toolbus.yaml", twin, /did not start/)).toContain("The tool version belongs to the worker desk.");
  const renamed = (module) => `workers:\n  renamed: { module: ${module} }`;
  await save("toolbus.yaml", renamed("./tols.ts"), /did not start[^]*desk.* still serves/);
  await save("toolbus.yaml", renamed("./tools.ts"), /Stopped the worker desk[^]*Started the worker renamed/);
  await save("toolbus.yaml", YAML, /Stopped the worker renamed[^]*Started the worker desk/);
  await save(".env", "WORD=one");
  await save(".env", "WORD=two");
  expect(await call()).toBe("two");
  await stop();
});

it("gives the next run a changed assistant", async () => {
  const gemini = using(await startFakeGemini([{ text: "One." }, { text: "Two." }, { text: "Three." }]));
  const yaml = (assistant) => `${YAML}assistants:\n  - { ${assistant} }`;
  const files = { "toolbus.yaml": yaml("name: a, prompt: First."), "tools.ts": moduleOf("version", 1) };
  const { machine, up, save } = await watch(files, gemini.variables);
  const ask = () => machine.run(["ask", "Hi"], { TOOLBUS_ORCHESTRATOR_URL: up.url });
  await ask();
  await save("toolbus.yaml", yaml("name: b, prompt: Second., tools: [verson]"), /"verson", in the tools of b/);
  await ask();
  await save("toolbus.yaml", yaml("name: c, prompt: Third., maxTurns: 0"), /last good/);
  await ask();
  const prompts = gemini.requests.map(({ systemInstruction }) => systemInstruction.parts[0].text.split("\n")[0]);
  expect(prompts).toEqual(["First.", "Second.", "Second."]);
  expect(up.output.stderr).not.toContain("Reloaded the worker");
});

it("needs a project", async () => {
  const { code, stderr } = await newMachine().run(["up", "--watch"]);
  expect([code, stderr]).toEqual([1, expect.stringContaining("--watch needs a toolbus.yaml")]);
});
