import { spawn, spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { freePorts, startNats, TOOLBUS } from "@toolbus/testkit";
import { describe, expect, it, onTestFinished } from "vitest";
import { connectClient, newMachine, using } from "./fixtures.ts";
import { HOSTED_SERVER, isRunning, moduleOf, newProject } from "./project.fixture.ts";

const DESK = {
  "toolbus.yaml": `workers:
  desk: { module: ./tools.mjs }
assistants:
  - { name: helpdesk, prompt: Help., tools: ["ticket_*"] }`,
  "tools.mjs": `console.log("Loading.");\n${moduleOf("ticket_get", '"open"')}`,
};
const workersIn = ({ stdout }) => JSON.parse(stdout).map(({ name, worker }) => `${worker}: ${name}`);

describe("a project", () => {
  it("runs exactly its workers and assistants, with secrets from .env", async () => {
    const machine = newProject({
      "toolbus.yaml": `workers:
  desk: { module: ./tools.mjs }
  notes: { command: node, args: ["\${SERVER}"], prefix: notes }
  listed: { config: ./mcp.json }
assistants:
  - { name: helpdesk, prompt: Help., tools: ["ticket_*", serch] }`,
      "tools.mjs": moduleOf("ticket_get", "process.env.TOKEN"),
      "mcp.json": JSON.stringify({ mcpServers: { one: { command: "node", args: [HOSTED_SERVER] } } }),
      ".env": `SERVER=${HOSTED_SERVER}\nTOKEN=sesame`,
    });
    const up = await machine.up();
    expect(up.output.stderr).toContain('toolbus.yaml:6: Warning: "serch", in the tools of helpdesk, matches none');
    expect(await (await fetch(`${up.url}/v1/info`)).json()).toMatchObject({
      assistants: ["helpdesk"],
      examples: false,
    });
    const client = await connectClient(up.mcpUrl);
    expect((await client.callTool({ name: "ticket_get" })).content[0].text).toBe("sesame");
    const listed = workersIn(await machine.run(["tools", "--json"]));
    expect(listed).toEqual(expect.arrayContaining(["desk: ticket_get", "notes: notes_keep", "listed-one: keep"]));
    expect(new Set(listed.map((line) => line.split(":")[0])).size).toBe(3);
    expect((await up.stop()).code).toBe(0);
  });

  it("starts its workers for one command, whose answer they cannot print into", async () => {
    const machine = newProject(DESK);
    expect(await machine.run(["call", "ticket_get"])).toEqual({ code: 0, stdout: "open\n", stderr: "Loading.\n" });
    const { answer } = JSON.parse((await machine.run(["ask", "--json", "哪张工单还没处理？"])).stdout);
    expect(answer).toContain("尚未设置语言模型");
  });

  it.each(["", "Nowhere/Town"])("answers where TZ is %j", async (TZ) => {
    expect((await newProject(DESK, { TZ }).run(["ask", "What is open?"])).stdout).toContain("No language model is set");
  });

  it("keeps its data to itself, and passes over another folder's stack", async () => {
    const examples = await newMachine().up(["--sample"]);
    const machine = newProject(DESK, { TOOLBUS_DATA_DIR: "", TOOLBUS_ORCHESTRATOR_PORT: new URL(examples.url).port });
    expect((await machine.run(["ask", "What is open?"])).stdout).toContain("No language model is set");
    expect((await machine.run(["keys", "create", "first"])).stderr).toContain(join(machine.folder, ".toolbus"));
    expect(readFileSync(join(machine.folder, ".toolbus/nats/.gitignore"), "utf8")).toBe("*\n");
  });

  it("runs one worker, or all, with only their own secrets", async () => {
    const nats = using(await startNats());
    const yaml = `workers:\n  desk: { module: ./tools.mjs }\n  notes: { command: node, args: ["\${SERVER}"] }`;
    const machine = newProject({ ...DESK, "toolbus.yaml": yaml }, { NATS_URL: nats.url });
    await machine.serve(["worker", "desk"]);
    await machine.serve(["worker", "./tools.mjs"]);
    expect((await machine.run(["worker"])).stderr).toContain("toolbus.yaml:3: workers.notes.args[0] needs SERVER.");
    await machine.serve(["worker"], { SERVER: HOSTED_SERVER });
    const { stdout } = await machine.run(["tools"]);
    expect(stdout).toMatch(/ticket_get +desk ×3/);
    expect(stdout).toMatch(/recall +notes ×1/);
    expect(await machine.run(["worker", "weather"])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("Choose desk, notes, or a module"),
    });
  });

  it.each(["up", "worker"])(
    "under %s, serves while a server at a URL is away, and hosts it once it is back",
    async (command) => {
      const [nats, [port]] = [using(await startNats()), await freePorts(1)];
      const far = `far: { url: "http://127.0.0.1:${port}/mcp", headers: { x-key: open sesame } }`;
      const machine = newProject(
        { ...DESK, "toolbus.yaml": `workers:\n  ${far}\n  desk: { module: ./tools.mjs }` },
        { NATS_URL: nats.url },
      );
      await (await machine.serve([command])).printed(/toolbus.yaml:2: The worker far did not start/);
      expect((await machine.run(["call", "ticket_get"])).stdout).toBe("open\n");
      const server = spawn(process.execPath, [HOSTED_SERVER, "http", String(port)], { stdio: "ignore" });
      onTestFinished(() => void server.kill());
      await expect
        .poll(async () => (await machine.run(["call", "recall"])).stdout, { timeout: 90_000 })
        .toBe("nothing\n");
    },
  );

  it("lists and calls what works beside what does not, and says so", async () => {
    const yaml = `workers:\n  desk: { module: ./tools.mjs }\n  lost: { module: a.ts }\n  shy: { url: "\${SECRET_URL}" }`;
    const machine = newProject({ ...DESK, "toolbus.yaml": yaml });
    const listed = await machine.run(["tools", "--json"]);
    expect([listed.code, workersIn(listed)]).toEqual([1, ["desk: ticket_get"]]);
    expect(listed.stderr).toMatch(/:4: workers.shy.url needs SECRET_URL[^]*:3: The worker lost did not start/);
    expect(await machine.run(["call", "ticket_get"])).toMatchObject({ code: 0, stdout: "open\n" });
  });

  it("is found through TOOLBUS_PROJECT, and is named to a command in a folder below it", async () => {
    const nested = Object.fromEntries(Object.entries(DESK).map(([name, text]) => [`desk/${name}`, text]));
    const machine = newProject({ ...nested, "desk/test/a": "" });
    expect((await machine.run(["call", "ticket_get"], { TOOLBUS_PROJECT: "desk" })).stdout).toBe("open\n");
    expect((await machine.run(["tools"], { TOOLBUS_PROJECT: "dusk" })).stderr).toContain("dusk has none");
    const options = { cwd: join(machine.folder, "desk/test"), env: machine.variables, encoding: "utf8" };
    expect(spawnSync(process.execPath, [TOOLBUS, "keys", "list"], options).stderr).toContain("desk is not used");
  });

  it("starts a worker again whose process dies", async () => {
    const machine = newProject({ ...DESK, "tools.mjs": moduleOf("ticket_get", "args.die ? process.exit(3) : 1") });
    const up = await machine.up();
    const client = await connectClient(up.mcpUrl);
    expect((await client.callTool({ name: "ticket_get", arguments: { die: true } })).isError).toBe(true);
    await up.printed(/The worker desk exited with code 3[^]*Started the worker desk/);
    expect((await client.callTool({ name: "ticket_get" })).content[0].text).toBe("1");
  });

  it("leaves no worker behind when it is killed", async () => {
    const tools = `import { spawn } from "node:child_process";
      const helper = spawn("sleep", ["777"], { stdio: "ignore" });
      ${moduleOf("ticket_get", "[process.pid, helper.pid]")}`;
    const up = await newProject({ ...DESK, "tools.mjs": tools }).up();
    const { content } = await (await connectClient(up.mcpUrl)).callTool({ name: "ticket_get" });
    up.child.kill("SIGKILL");
    await expect.poll(() => content[0].text.split(",").filter(isRunning)).toEqual([]);
  });

  it.each([
    ["a wrong file", { "toolbus.yaml": "workers:\n  desk: { modul: a }" }, "toolbus.yaml:2: workers.desk must have"],
    [
      "a missing module",
      { "toolbus.yaml": "workers:\n\n  desk: { module: a.ts }" },
      "toolbus.yaml:3: The worker desk did not start. There is no file",
    ],
    ["a mistake in JavaScript", { "tools.mjs": "\n\nconst = 1;" }, "tools.mjs:3: "],
    ["a missing package", { "tools.mjs": 'import "absent";' }, "Run npm install."],
    ["a module that exits", { "tools.mjs": "process.exit(4);" }, "Its process exited with code 4."],
    [
      "two workers with one tool",
      { "toolbus.yaml": "workers:\n  a: { module: tools.mjs }\n  b: { module: tools.mjs }" },
      /ticket_get (belongs to the worker|is claimed by)/,
    ],
    [
      "a model with no key",
      { "toolbus.yaml": "assistants: [{ name: a, prompt: b, model: 'google:c' }]" },
      "The assistant a cannot start. Its model is google:c, which needs a key.",
    ],
  ])("does not start with %s", async (_, files, reason) => {
    const { code, stderr } = await newProject({ ...DESK, ...files }).run(["up"]);
    expect(stderr).toMatch(reason);
    expect(code).toBe(1);
  });

  it("lets a key be revoked while its file is wrong", async () => {
    const machine = newProject({ "toolbus.yaml": "[" });
    await machine.run(["keys", "create", "old"]);
    expect((await machine.run(["keys", "revoke", "old"])).code).toBe(0);
  });
});

describe("a TypeScript module", () => {
  const FILES = {
    "package.json": '{ "imports": { "#own/*": "./*" } }',
    "tools.ts": `\ufeffimport { Shape, unit } from "#own/shapes.js";
import { twice } from "./maths";
import sizes from "./sizes.json" with { type: "json" };
import legacy from "./legacy.cjs";
enum Kind { Square = "square" }
class Square { constructor(readonly side: number) {} }
const shape: Shape = new Square(twice(sizes.side));
export default [{ name: "shape", handler: (): string => [Kind.Square, shape.side, unit, legacy].join(" ") }] satisfies object[];`,
    "shapes.ts": 'export interface Shape { side: number }\r\nexport const unit = "公分" as const;',
    "maths/index.ts": "export const twice = <T extends number>(n: T): number => 2 * n;",
    "sizes.json": '{ "side": 2 }',
    "legacy.cjs": 'module.exports = "old";',
  };

  it("runs as people write it, with no build and no project", async () => {
    const machine = newProject(FILES);
    await machine.serve(["worker", "tools.ts"]);
    expect((await machine.run(["call", "shape"])).stdout).toBe("square 4 公分 old\n");
  });

  it.each([
    ["interface A {\n  a: string\n}\nconst a: = 1;", "shapes.ts:4: Unexpected token"],
    [
      'interface A {\n  a: string\n}\nthrow new Error("No database.");\nexport const unit = 1;',
      "shapes.ts:4: No database.",
    ],
  ])("has the line of its fault named", async (source, fault) => {
    const { code, stderr } = await newProject({ ...FILES, "shapes.ts": source }).run(["worker", "tools.ts"]);
    expect([code, stderr]).toEqual([1, expect.stringContaining(fault)]);
  });
});
