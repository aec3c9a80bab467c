import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { connect } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type Check, connectBus, errorOf, type ServiceContext } from "@toolbus/bus";
import { manifests } from "@toolbus/examples";
import { codeOf, type Settings } from "@toolbus/runtime";
import type { Session } from "../session.ts";
import { examine, type Finding } from "./finding.ts";

const CONNECT_TIMEOUT_MS = 5000;
const DEFAULT_PORTS: Record<string, number> = { "http:": 80, "https:": 443, "socks5:": 1080 };

/** Each proxy that is set. While one is down, every outside service seems to be. */
export function checkProxies(settings: Settings): Promise<Finding>[] {
  return (["HTTP_PROXY", "HTTPS_PROXY"] as const).flatMap((name) => {
    const url = settings[name];
    return url ? [examine(name, () => reach(new URL(url)))] : [];
  });
}

async function reach({ protocol, host, hostname, port }: URL): Promise<string> {
  const socket = connect(Number(port || DEFAULT_PORTS[protocol]), hostname.replace(/^\[|]$/g, ""));
  try {
    await once(socket, "connect", { signal: AbortSignal.timeout(CONNECT_TIMEOUT_MS) });
    return `${host} takes connections`;
  } catch (error) {
    const fix = "Correct or unset the variable. In a container, the host's own proxy is at host.docker.internal.";
    throw new Error(`${host} cannot be reached (${codeOf(error) ?? "no answer"}). ${fix}`, { cause: error });
  } finally {
    socket.destroy();
  }
}

const CHECK_TIMEOUT_MS = 30_000;

/**
 * The real tools on a NATS of their own, so that no cached copy can answer for a service. Their request budget is their
 * own too, so they and a busy stack can pass a service's limit together.
 */
async function startScratchWorker(session: Session): Promise<ServiceContext> {
  const folder = await mkdtemp(join(tmpdir(), "toolbus-doctor-"));
  session.keep({ close: () => rm(folder, { recursive: true, force: true }) });
  const base = { settings: { ...session.settings, NATS_CREDS: undefined }, telemetry: await session.telemetry("cli") };
  const bus = session.keep(await connectBus({ servers: [await session.leaseNats(folder)], ...base }));
  const context = { ...base, bus };
  const tools = await Promise.all(manifests.flatMap((manifest) => (manifest.checks ? manifest.tools(context) : [])));
  await bus.serve({ name: "doctor", tools: tools.flat() });
  return context;
}

/** The workers' own checks of the outside services that they use. */
export async function checkServices(session: Session): Promise<Promise<Finding>[]> {
  const { settings, signal } = session;
  if (session.inProject) return [];
  if (settings.TOOLBUS_SAMPLE) {
    return [examine("Services", async () => ({ note: "Not checked, since TOOLBUS_SAMPLE is on." }))];
  }
  const declared = await Promise.all(manifests.flatMap((manifest) => manifest.checks?.(settings) ?? []));
  const starting = startScratchWorker(session);

  async function run(check: Check): ReturnType<Check> {
    const context = await starting;
    const wait = { signal, deadline: Date.now() + CHECK_TIMEOUT_MS };
    async function call(tool: string, args: Record<string, unknown>): Promise<unknown> {
      const result = await context.bus.call(tool, args, wait);
      const error = errorOf(result);
      if (error) throw error;
      return result.structuredContent;
    }
    return check({ ...context, ...wait, call });
  }
  return declared.flatMap(Object.entries<Check>).map(([subject, check]) => examine(subject, () => run(check)));
}
