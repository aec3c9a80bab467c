import { execFile } from "node:child_process";
import { randomBytes } from "node:crypto";
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { createMachine, freePorts, TOOLBUS } from "@toolbus/testkit";
import { afterAll, beforeAll, expect, it } from "vitest";
import { connectClient } from "./fixtures.ts";
import { edgesOf, readTrace } from "./jaeger.fixture.ts";

const exec = promisify(execFile);

const SECRET_TOOL = `export default [{ name: "secret", handler: () => process.env.DESK_SECRET + " " + process.getuid() }];`;

/** As for `toolbus up` on the host. None of it may lead the containers astray. */
const HOST_SETTINGS = `
NATS_URL=nats://127.0.0.1:9
NATS_CREDS=/no/such.creds
TOOLBUS_STORAGE_REPLICAS=3
TOOLBUS_HOST=127.0.0.1
TOOLBUS_WORKER_PORT=9
TOOLBUS_MCP_URL=http://127.0.0.1:9/mcp
TOOLBUS_ORCHESTRATOR_URL=http://127.0.0.1:9
OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=http://127.0.0.1:9/v1/traces
OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf
HTTP_PROXY=http://127.0.0.1:9
`;

let machine, mcpUrl, consoleUrl, jaegerUrl;

async function compose(args) {
  const { stdout } = await exec("docker", ["compose", ...args.split(" ")], { cwd: machine.folder });
  return stdout;
}

beforeAll(async () => {
  machine = createMachine();
  await exec(TOOLBUS, ["init", machine.folder]);
  const [bridge, orchestrator, jaeger] = await freePorts(3);
  [mcpUrl, consoleUrl, jaegerUrl] = [`${bridge}/mcp`, orchestrator, jaeger].map((end) => `http://127.0.0.1:${end}`);
  const ports = `TOOLBUS_BRIDGE_PORT=${bridge}\nTOOLBUS_ORCHESTRATOR_PORT=${orchestrator}\nJAEGER_PORT=${jaeger}`;
  machine.write(".env", `DESK_SECRET=swordfish\n${ports}${HOST_SETTINGS}`);
  machine.write("secret.mjs", SECRET_TOOL);
  appendFileSync(join(machine.folder, "toolbus.yaml"), "  added: { module: ./secret.mjs }\n");
  await compose("up --detach --build --wait --scale workers=3");
});

afterAll(async () => {
  await compose("down --volumes --rmi local --timeout 0").finally(() => machine.close());
});

it("has each of three replicas serve a call, and Jaeger holds the trace", async () => {
  const client = await connectClient(mcpUrl);
  const traceId = randomBytes(16).toString("hex");
  const _meta = { traceparent: `00-${traceId}-${randomBytes(8).toString("hex")}-01` };
  for (let call = 0; call < 60; call++) {
    const { content } = await client.callTool({ name: "ticket_get", arguments: { id: "T-1" }, _meta });
    expect(content[0].text).toContain("T-1 is open");
  }
  const served = async () => (await readTrace(jaegerUrl, traceId)).filter(({ service }) => service === "desk");
  await expect.poll(async () => new Set((await served()).map(({ tags }) => tags["service.instance.id"])).size).toBe(3);
  await expect
    .poll(async () => edgesOf(await served()))
    .toContain("tools/call ticket_get > process toolbus.v1.main.desk.ticket_get (desk)");
});

it("runs the project's assistant, and links to the run's trace", async () => {
  const info = await (await fetch(`${consoleUrl}/v1/info`)).json();
  expect(info).toMatchObject({ assistants: ["helpdesk"], examples: false });
  const { traceId, traceUrl } = JSON.parse(await compose("exec -T workers toolbus ask --json Hello"));
  expect(traceUrl).toBe(`${jaegerUrl.replace("127.0.0.1", "localhost")}/trace/${traceId}`);
  await expect
    .poll(async () => edgesOf(await readTrace(jaegerUrl, traceId)))
    .toContain("invoke_agent helpdesk > think (orchestrator)");
});

it("runs a worker that only toolbus.yaml names, not as root, and with a .env that is not in the image", async () => {
  const client = await connectClient(mcpUrl);
  expect((await client.callTool({ name: "secret" })).content[0].text).toBe("swordfish 1000");
  const files = (await compose("exec -T workers ls -A")).split("\n");
  expect(files).toContain("secret.mjs");
  expect(files).not.toContain(".env");
});

it("needs no .env, and publishes its ports on loopback only", async () => {
  await machine.run(["init", "bare"]);
  const { services } = JSON.parse(await compose("--project-directory bare config --format json"));
  const ports = Object.values(services).flatMap((service) => service.ports ?? []);
  expect(ports.map(({ host_ip, published }) => `${host_ip}:${published}`)).toEqual([
    "127.0.0.1:16686",
    "127.0.0.1:8700",
    "127.0.0.1:8701",
  ]);
});
