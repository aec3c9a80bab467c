import { startBridge, startStdioBridge } from "@toolbus/mcp-bridge";
import { UserError } from "@toolbus/runtime";
import type { Session } from "../session.ts";
import { startWorkers } from "../workers.ts";

export async function bridge(
  session: Session,
  { stdio, toolSearch }: { stdio?: boolean; toolSearch?: boolean },
): Promise<void> {
  if (stdio) return overStdio(session, toolSearch);
  if (toolSearch)
    throw new UserError("--tool-search goes with --stdio. Over HTTP, a client adds ?tools=search to the URL.");
  const context = await session.connect("mcp-bridge");
  const { url } = session.keep(await startBridge(context));
  context.telemetry.log.info({ url }, "The MCP bridge is ready.");
  await session.stopped;
}

async function overStdio(session: Session, searches?: boolean): Promise<void> {
  if (!session.settings.NATS_URL) {
    session.keepToItself();
    await startWorkers(session);
  }
  const context = await session.connect("mcp-bridge");
  const { ended } = session.keep(await startStdioBridge(context, process.stdin, process.stdout, { searches }));
  await Promise.race([session.stopped, ended]);
}
