import { execFileSync } from "node:child_process";
import { DockerComposeEnvironment, Wait } from "testcontainers";
import { afterAll, beforeAll, expect, it } from "vitest";
import { connectClient, newMachine, ROOT, VIENNA } from "./fixtures.ts";
import { keepCalling } from "./fleet.fixture.ts";

const BRIDGES = ["http://127.0.0.1:8700/mcp", "http://127.0.0.1:8702/mcp"];

const FILES = ["docker-compose.yml", "deploy/compose.cluster.yml"];

let stack;

beforeAll(async () => {
  stack = await new DockerComposeEnvironment(ROOT, FILES)
    .withBuild()
    .withEnvironment({ TOOLBUS_SAMPLE: "1", TOOLBUS_MODEL: "rules" })
    .withClientOptions({ commandOptions: ["--wait"] })
    .withDefaultWaitStrategy(Wait.forHealthCheck())
    .up();
});

afterAll(() => stack?.down({ removeVolumes: true }));

it("keeps serving an imported order from both bridges when its leading node is killed", async () => {
  const importArguments = [
    "exec",
    "-i",
    stack.getContainer("orders-worker-1").getId(),
    "toolbus",
    "orders",
    "import",
    "-",
  ];
  const input = "order_id,status,item,total\nA1,paid,Mug,5.00\n";
  expect(execFileSync("docker", importArguments, { input, encoding: "utf8", stdio: "pipe" })).toContain("1 new");

  const report = await stack
    .getContainer("nats-1")
    .exec(["wget", "-qO-", "http://127.0.0.1:8222/jsz?streams=true&config=true"]);
  const streams = JSON.parse(report.stdout).account_details.flatMap((account) => account.stream_detail ?? []);
  expect(new Set(streams.map(({ config }) => config.num_replicas))).toEqual(new Set([3]));
  const { leader } = streams.find(({ name }) => name.includes("orders")).cluster;

  const clients = await Promise.all(BRIDGES.map((url) => connectClient(url)));
  const lookUp = async (caller) => {
    const result = await clients[caller % 2].callTool({ name: "lookup_order", arguments: { order_id: "A1" } });
    return result.structuredContent?.order_id ?? result.content[0].text;
  };
  const finish = keepCalling(lookUp);
  await stack.getContainer(leader === "nats-1" ? leader : `${leader}-1`).stop({ timeout: 0, remove: false });
  const after = [await lookUp(0), await lookUp(1)];
  expect(new Set([...after, ...(await finish())])).toEqual(new Set(["A1"]));

  const { stdout } = await newMachine({ TOOLBUS_ORCHESTRATOR_PORT: "8701" }).run([
    "ask",
    "--assistant",
    "travel",
    VIENNA,
  ]);
  expect(stdout).toContain("藝術史博物館");
});
