import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { DockerComposeEnvironment, Wait } from "testcontainers";
import { afterAll, beforeAll, expect, it } from "vitest";
import { connectClient, newMachine, ROOT, VIENNA } from "./fixtures.ts";
import { edgesOf, readTrace } from "./jaeger.fixture.ts";
import { askLongQuestions, callAtOnce, LARGEST } from "./pressure.fixture.ts";

const JAEGER = "http://127.0.0.1:16686";
/** Nothing inside the stack may depend on it. */
const DEAD_PROXY = { HTTP_PROXY: "http://127.0.0.1:9", HTTPS_PROXY: "http://127.0.0.1:9" };

let stack;

beforeAll(async () => {
  stack = await new DockerComposeEnvironment(ROOT, "docker-compose.yml")
    .withBuild()
    .withEnvironment({ TOOLBUS_SAMPLE: "1", TOOLBUS_MODEL: "rules", ...DEAD_PROXY })
    .withClientOptions({ commandOptions: ["--scale", "attractions-worker=3", "--wait"] })
    .withDefaultWaitStrategy(Wait.forHealthCheck())
    .up();
});

afterAll(() => stack?.down({ removeVolumes: true }));

it("answers a question, and Jaeger holds its trace as one tree", async () => {
  const machine = newMachine({ TOOLBUS_ORCHESTRATOR_PORT: "8701" });
  const { stdout, stderr } = await machine.run(["ask", "--json", "--assistant", "travel", VIENNA]);
  const { answer, traceId } = JSON.parse(stdout);
  expect(answer).toContain("藝術史博物館");
  expect(stderr).toContain(`:16686/trace/${traceId}`);

  await expect
    .poll(async () => edgesOf(await readTrace(JAEGER, traceId)))
    .toEqual(
      expect.arrayContaining([
        "invoke_agent travel > think (orchestrator)",
        "invoke_agent travel > act (orchestrator)",
        "invoke_agent travel > observe (orchestrator)",
        "act > execute_tool get_weather (orchestrator)",
        "execute_tool get_weather > tools/call get_weather (mcp-bridge)",
        "tools/call get_weather > process toolbus.v1.sample.weather-worker.get_weather (weather-worker)",
        "tools/call get_attractions > process toolbus.v1.sample.attractions-worker.get_attractions (attractions-worker)",
      ]),
    );
});

it("has each of three scrapers serve a call", async () => {
  const client = await connectClient("http://127.0.0.1:8700/mcp");
  const traceId = randomBytes(16).toString("hex");
  const _meta = { traceparent: `00-${traceId}-${randomBytes(8).toString("hex")}-01` };
  for (let call = 0; call < 60; call++) {
    const result = await client.callTool({ name: "get_attractions", arguments: { city: "Kyoto" }, _meta });
    expect(result.structuredContent.total).toBeGreaterThan(0);
  }
  const scrapers = async () =>
    (await readTrace(JAEGER, traceId)).filter(({ service }) => service === "attractions-worker");
  await expect
    .poll(async () => new Set((await scrapers()).map(({ tags }) => tags["service.instance.id"])).size)
    .toBe(3);
});

it("imports a file from the host, and keeps it across a restart", async () => {
  const name = stack.getContainer("orders-worker-1").getLabels()["com.docker.compose.project"];
  const compose = (args, input?) =>
    execFileSync("docker", ["compose", "-p", name, ...args.split(" ")], { input, encoding: "utf8" });
  const file = "order_id,status,item,total\nA1,paid,Mug,5.00\n";
  expect(compose("exec -T orders-worker toolbus orders import -", file)).toContain(
    "into NATS at nats://nats:4222: 1 new",
  );
  compose("restart nats orders-worker");
  const client = await connectClient("http://127.0.0.1:8700/mcp");
  const lookUp = () => client.callTool({ name: "lookup_order", arguments: { order_id: "a1" } });
  await expect.poll(async () => (await lookUp()).structuredContent?.order_id, { timeout: 60_000 }).toBe("A1");
});

it("runs its services as a user other than root", async () => {
  const { output } = await stack.getContainer("orders-worker-1").exec(["id", "-u"]);
  expect(output.trim()).toBe("1000");
});

it("answers or refuses the longest questions and the largest calls, and no container dies", async () => {
  const outcomes = [
    await askLongQuestions("http://127.0.0.1:8701", 230),
    await callAtOnce("http://127.0.0.1:8700/mcp", 12, "get_weather", { city: "Vienna", padding: "x".repeat(LARGEST) }),
  ];
  expect(outcomes.map(({ answered, overloaded: _refused, ...others }) => [answered > 0, others])).toEqual([
    [true, {}],
    [true, {}],
  ]);
  const ids = ["orchestrator-1", "mcp-bridge-1", "weather-worker-1"].map((name) => stack.getContainer(name).getId());
  const format = "{{.HostConfig.Memory}} {{.RestartCount}} {{.State.OOMKilled}}";
  expect(execFileSync("docker", ["inspect", "--format", format, ...ids], { encoding: "utf8" })).toBe(
    `${512 * 2 ** 20} 0 false\n`.repeat(3),
  );
});
