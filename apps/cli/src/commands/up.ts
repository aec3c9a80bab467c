import { existsSync } from "node:fs";
import { tracesUrl, UserError } from "@toolbus/runtime";
import { PROJECT_FILE } from "../project/location.ts";
import { report, type Session } from "../session.ts";
import { type Stack, startFront, startStack } from "../stack.ts";

function announce({ settings, inProject }: Session, stack: Stack, watching = false): void {
  const { assistants } = stack;
  const traces = tracesUrl(settings);
  const model = assistants.modelOf().name;
  const others = assistants.list().flatMap(({ name }) => {
    const own = assistants.modelOf(name).name;
    return own === model ? [] : `; ${name} has ${own}`;
  });
  const keyless = `${inProject ? "none" : model} (set GOOGLE_API_KEY to use Gemini)`;
  const lines = [
    `Toolbus is ready${settings.TOOLBUS_SAMPLE ? ", on sample data" : ""}${watching ? ", and loads what you save" : ""}. Press Ctrl-C to stop it.`,
    `  Console ${stack.orchestratorUrl}/`,
    `  Agent   ${stack.orchestratorUrl}`,
    `  MCP     ${stack.mcpUrl}`,
    `  NATS    ${stack.nats}${settings.NATS_URL ? "" : " (private)"}`,
    `  Model   ${model === "rules" ? keyless : model}${others.join("")}`,
    `  Traces  ${traces ? (settings.TOOLBUS_JAEGER_URL ?? new URL(traces).origin) : "off (set OTEL_EXPORTER_OTLP_ENDPOINT to send them)"}`,
  ];
  process.stdout.write(`${lines.join("\n")}\n`);
}

async function upAndWatch(session: Session): Promise<void> {
  const [{ startProject }, { stampsOf, watchProject }] = await Promise.all([
    import("../project/start.ts"),
    import("../project/watch.ts"),
  ]);
  const stamps = stampsOf();
  const project = await session.project();
  if (!project) throw new UserError(`--watch needs a ${PROJECT_FILE} in this folder. \`toolbus init DIR\` writes one.`);
  const started = await startProject(session, project, { partial: true });
  const stack = await startFront(session);
  announce(session, stack, true);
  await watchProject({ ...started, ...stack, project, stamps, settings: session.settings }, session.signal);
}

export async function up(session: Session, { watch }: { watch?: boolean }): Promise<void> {
  if (!session.inProject && existsSync("toolbus.yml"))
    report(`toolbus.yml is not read. A project's file is ${PROJECT_FILE}.`);
  if (watch) return upAndWatch(session);
  announce(session, await startStack(session));
  await session.stopped;
}
