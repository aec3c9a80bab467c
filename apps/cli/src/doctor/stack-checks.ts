import { openKeys } from "@toolbus/access";
import type { Bus } from "@toolbus/bus";
import { manifests } from "@toolbus/examples";
import { askOrchestrator, checkModel, type ModelReport } from "@toolbus/orchestrator";
import { codeOf, sendsProtobuf, type Settings, tracesUrl } from "@toolbus/runtime";
import { agentDefaultsOf } from "../agent-defaults.ts";
import { overreachOf } from "../customer-keys.ts";
import { unmatchedPatterns } from "../project/assistants.ts";
import { findStack } from "../running-stack.ts";
import type { Session } from "../session.ts";
import { shortName, startWorkers } from "../workers.ts";
import { examine, type Finding } from "./finding.ts";

const TRACES_TIMEOUT_MS = 5000;
/** For the built-in tools, a forecast and a list of sights, with room for the answer and a follow-up. */
const MIN_WINDOW_TOKENS = 16_384;

/** NATS, the workers, the keys, the model and the trace endpoint. */
export function checkStack(session: Session): Promise<Finding>[] {
  const { settings } = session;
  const connecting = session.connect("cli");
  return [
    examine("NATS", async () => {
      const { bus } = await connecting;
      await bus.checkStorage();
      return `${bus.address}${settings.NATS_URL ? "" : " (private)"}, with JetStream`;
    }),
    examine("Workers", () =>
      connecting.then(
        ({ bus }) => checkWorkers(bus, session),
        () => ({ note: "Not checked, since NATS cannot be reached." }),
      ),
    ),
    examine("Keys", () =>
      connecting.then(
        ({ bus }) => checkKeys(bus, settings),
        () => ({ note: "Not checked, since NATS cannot be reached." }),
      ),
    ),
    examine("Model", async () => checkAgent(session, (await connecting.catch(() => undefined))?.bus)),
    examine("Traces", () => checkTraces(settings)),
  ];
}

async function checkWorkers(bus: Bus, session: Session): Promise<string | { note: string }> {
  const [project, catalogue] = await Promise.all([session.project(), bus.catalogue()]);
  const listings = [...catalogue.features(), ...catalogue.list()];
  const conflict = listings.find((listing) => listing.conflict)?.conflict;
  if (conflict) throw new Error(conflict);
  const running = new Map(listings.map(({ service, replicas }) => [service, replicas.length]));
  const summary = [...running].map(([service, count]) => `${service} ×${count}`).join(", ");
  const missing = project
    ? Object.entries(project.workers).flatMap(([name, entry]) => ("config" in entry || running.has(name) ? [] : name))
    : manifests.filter(({ name }) => !running.has(name)).map(shortName);
  const warnings = project && missing.length === 0 ? unmatchedPatterns(project, catalogue) : [];
  if (warnings.length > 0) return { note: [summary, ...warnings].join("\n") };
  if (missing.length === 0) return summary || "None is running";

  const fix = `Start ${missing.map((which) => `\`toolbus worker ${which}\``).join(", ")}, or \`toolbus up\`.`;
  if (running.size > 0) return { note: `${summary}. ${fix}` };
  if (session.settings.NATS_URL) throw new Error(`No worker is running. ${fix}`);
  const stack = await findStack(session);
  return {
    note: stack
      ? `The stack at ${stack.url} uses another NATS. List its workers with \`docker compose exec mcp-bridge toolbus tools\`.`
      : "None is running. `ask` and `call` start their own, and `toolbus up` keeps them running.",
  };
}

async function checkKeys(bus: Bus, settings: Settings): Promise<string | { note: string }> {
  const ring = await (await openKeys(bus)).read();
  if (!ring && settings.TOOLBUS_OIDC_ISSUER) return "None was ever created, so only the issuer's tokens get in";
  if (!ring && settings.TOOLBUS_REQUIRE_KEYS)
    return { note: "Keys are required and none exists, so nobody gets in. Run `toolbus keys create NAME`." };
  if (!ring) return "None was ever created, so none is needed";
  const catalogue = await bus.catalogue();
  const warnings = ring.keys.flatMap((key) => overreachOf(key, catalogue) ?? []);
  return warnings.length > 0 ? { note: warnings.join("\n") } : `${ring.keys.length} in use`;
}

/** The model that a question would reach: a running orchestrator's, or else the one that `ask` would start with. */
async function checkAgent(session: Session, bus: Bus | undefined): Promise<string | { note: string }> {
  const { settings, signal } = session;
  const running = bus && (await askOrchestrator(bus, signal));
  if (running?.model === "rules") {
    return {
      note: `${session.inProject ? "The orchestrator has none" : "The orchestrator's rules, which is no language model"}. Restart it with GOOGLE_API_KEY to use Gemini.`,
    };
  }
  if (running) return describeModel(running, `The orchestrator's ${running.model}`);
  let own: Bus | undefined;
  if (bus) {
    session.keepToItself();
    await startWorkers(session, (await bus.catalogue()).list());
    own = (await session.connect("cli")).bus;
  }
  const report = await checkModel({ settings, defaults: await agentDefaultsOf(session), bus: own }, signal);
  if (report.model !== "rules") return describeModel(report, report.model);
  return {
    note: `${session.inProject ? "None" : "rules, which is no language model"}. Set GOOGLE_API_KEY to use Gemini.`,
  };
}

function describeModel({ tools, local }: ModelReport, subject: string): string | { note: string } {
  const answers = `${subject} answers, offered ${tools} tools`;
  const fix = `it cuts what does not fit without a word, so start it with OLLAMA_CONTEXT_LENGTH=${MIN_WINDOW_TOKENS} or more.`;
  if (!local) return answers;
  if (local.ollamaWindow === undefined) return `${answers}. If Ollama serves it: ${fix}`;
  const window = `${answers}. Ollama gives it ${local.ollamaWindow} tokens`;
  return local.ollamaWindow < MIN_WINDOW_TOKENS ? { note: `${window}: ${fix}` } : `${window} (OLLAMA_CONTEXT_LENGTH)`;
}

async function checkTraces(settings: Settings): Promise<string | { note: string }> {
  const url = tracesUrl(settings);
  if (!url) return { note: "Off here. Set OTEL_EXPORTER_OTLP_ENDPOINT to send them, as Compose does." };
  const { origin } = new URL(url);
  const fix = "Start Jaeger, or point OTEL_EXPORTER_OTLP_ENDPOINT at its OTLP/HTTP port, usually 4318.";
  const { ok, status } = await fetch(url, {
    method: "POST",
    // A request with no spans, in either encoding.
    ...(sendsProtobuf(settings)
      ? { headers: { "content-type": "application/x-protobuf" }, body: "" }
      : { headers: { "content-type": "application/json" }, body: JSON.stringify({ resourceSpans: [] }) }),
    signal: AbortSignal.timeout(TRACES_TIMEOUT_MS),
  }).catch((error: unknown) => {
    throw new Error(`${origin} cannot be reached (${codeOf(error) ?? "no answer"}). ${fix}`, { cause: error });
  });
  if (status === 401 || status === 403) return { note: `${origin} answers, and wants OTEL_EXPORTER_OTLP_HEADERS.` };
  if (status === 415)
    throw new Error(`${origin} wants another encoding. Set OTEL_EXPORTER_OTLP_PROTOCOL to http/protobuf or http/json.`);
  if (!ok) throw new Error(`${origin} answered HTTP ${status}. ${fix}`);
  return `${origin} takes spans`;
}
