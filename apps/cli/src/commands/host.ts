import { checkAddress, type Host, readConfig, type ServerSpec, startHost, workerName } from "@toolbus/mcp-host";
import { messageOf, UserError } from "@toolbus/runtime";
import { type HostingOptions, limitsOf, withOptions } from "../hosting.ts";
import { report, type Session } from "../session.ts";
import { serveWorkerHealth } from "../worker-health.ts";

interface Options extends Omit<HostingOptions, "env"> {
  config?: string;
  url?: string;
  header?: string[];
  name?: string;
  env?: string[];
}

export async function host(session: Session, words: string[], options: Options): Promise<boolean> {
  const { signal } = session;
  const servers = [];
  for (const spec of chooseServers(words, options)) {
    servers.push({ spec, context: await session.connect(workerName(spec)) });
  }

  const hosts: Host[] = [];
  // Together, so that one slow server does not hold up the end of the others.
  session.keep({
    async close() {
      await Promise.all(hosts.map((one) => one.close()));
    },
  });
  await Promise.all(
    servers.map(({ spec, context }) =>
      startHost(context, spec, { ...limitsOf(options), signal }).then(
        (started) => hosts.push(started),
        (error: unknown) => signal.aborted || report(`toolbus: ${messageOf(error)}`),
      ),
    ),
  );
  const first = servers[0]?.context;
  if (!first || hosts.length === 0) return signal.aborted;

  const url = await serveWorkerHealth(session, first, hosts);
  first.telemetry.log.info({ nats: first.bus.address, url, servers: hosts.length }, "The host is ready.");
  await session.stopped;
  return true;
}

function chooseServers([command = "", ...args]: string[], options: Options): ServerSpec[] {
  const { config, url, header = [], name, env = [] } = options;
  const { servers, notes } = config
    ? readConfig(config, process.env)
    : { servers: [url ? readAddress(url, header) : { command, args, env: {} }], notes: [] };
  for (const note of notes) report(note);
  if (name && servers.length > 1) {
    throw new UserError(
      `--name fits one server, and ${config} has ${servers.length}. Give each entry a "worker" instead.`,
    );
  }
  const given = Object.fromEntries(env.map(readVariable));
  return servers.map((spec: ServerSpec) =>
    withOptions({ ...spec, worker: name ?? spec.worker }, { ...options, env: given }),
  );
}

function readAddress(url: string, lines: string[]): ServerSpec {
  const headers = lines.map((line): [string, string] => {
    const [, name, value] = /^([^:]*):(.*)$/s.exec(line) ?? [];
    if (name === undefined || value === undefined) throw new UserError("--header must be 'NAME: VALUE'.");
    return [name.trim(), value.trim()];
  });
  try {
    return checkAddress({ url: url.trim(), headers: Object.fromEntries(headers) });
  } catch (error) {
    throw new UserError(`The server cannot be hosted: ${messageOf(error)}.`, { cause: error });
  }
}

function readVariable(text: string): [string, string] {
  const [name = "", ...parts] = text.split("=");
  const value = parts.length > 0 ? parts.join("=") : process.env[name];
  if (value === undefined) throw new UserError(`--env ${name} passes on your own ${name}, which is not set.`);
  return [name, value];
}
