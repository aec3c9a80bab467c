import { randomUUID } from "node:crypto";
import { expect, it, onTestFinished } from "vitest";
import { newMachine } from "./fixtures.ts";
import { blocksOf, runBlocks } from "./guide.fixture.ts";
import { SHELL } from "./npm.fixture.ts";

it("the commands that try Toolbus work as printed", { timeout: 900_000 }, async () => {
  const { variables } = newMachine({ TOOLBUS_BRIDGE_PORT: "", TOOLBUS_ORCHESTRATOR_PORT: "" });
  const env = {
    ...SHELL,
    ...variables,
    PATH: [variables.PATH.split(":")[0], SHELL.PATH].join(":"),
    // Apart from a stack of the developer's own, and its volumes.
    COMPOSE_PROJECT_NAME: randomUUID(),
  };
  onTestFinished(async () => {
    await runBlocks(["docker compose down --volumes"], env);
  });
  const { stdout, stderr } = await runBlocks(blocksOf("try.md"), env);
  expect(stdout).toMatch(/Vienna[^]*订单 ORD00\d[^]*Kyoto[^]*Vienna[^]*\d\d:\d\d[^]*get_attractions.*\b3\b/);
  expect(stderr).toMatch(/:16686\/trace\/[\da-f]{32}/);
});
