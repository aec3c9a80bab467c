import { readdirSync } from "node:fs";
import { createMachine, runProgram } from "@toolbus/testkit";
import { afterAll, beforeAll, expect, it } from "vitest";
import { installDesk } from "./installed.fixture.ts";

const SOURCE = `
import { once } from "node:events";
import { startStack } from "toolbus/testing";
const stack = await startStack({ nats: "testcontainers" });
const run = await stack.ask("Go.", { script: [{ call: "ticket_get", arguments: { id: "T-1" } }, { answer: "Done." }] });
console.log(await run.tree(), stack.output(), "Asked.");
const [word] = await once(process.stdin, "data");
if (String(word) === "close") await stack.close();
`;

const ENDINGS = {
  "closes its stack": ({ child }) => child.stdin.end("close"),
  "forgets to": ({ child }) => child.stdin.end("forget"),
  "is killed": ({ child }) => child.kill("SIGKILL"),
};

let machine, project;
beforeAll(async () => {
  machine = createMachine();
  project = await installDesk(machine);
  project.add("testcontainers");
});
afterAll(() => machine.close());

const containersOn = async (port) =>
  (await runProgram("docker", ["ps", "--format", "{{.Image}} {{.Ports}}"]))
    .split("\n")
    .filter((line) => line.includes(`:${port}->`));

it.each(Object.keys(ENDINGS))("runs a project on a NATS container, and removes it when the test %s", async (ending) => {
  const docker = Object.entries(process.env).filter(([name]) => /^(DOCKER_|TESTCONTAINERS_|HOME$)/.test(name));
  const test = project.node([machine.write("container.js", SOURCE)], Object.fromEntries(docker));
  await test.printed(/Asked\./);
  expect(test.output.stdout).toContain("process toolbus.v1.main.desk.ticket_get (desk)");
  const port = await test.printed(/NATS +\S+:(\d+)\n/);
  expect(await containersOn(port)).toEqual([expect.stringMatching(/^nats:/)]);

  ENDINGS[ending](test);
  expect((await test.exited).code).toBe(ending === "is killed" ? null : 0);
  await expect.poll(() => containersOn(port)).toEqual([]);
  await expect
    .poll(() => [...machine.leftovers(), ...readdirSync(project.temp).filter((name) => name.startsWith("toolbus"))])
    .toEqual([]);
});
