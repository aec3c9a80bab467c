import { newSecret } from "@toolbus/access";
import { SAMPLE_LANE } from "@toolbus/bus";
import { startBridge } from "@toolbus/mcp-bridge";
import type { Assistants, Triggers } from "@toolbus/orchestrator";
import { keepOrchestrator } from "./commands/orchestrator.ts";
import type { Session } from "./session.ts";
import { startWorkers } from "./workers.ts";

export interface Stack {
  nats: string;
  mcpUrl: string;
  orchestratorUrl: string;
  assistants: Assistants;
  triggers: Triggers;
}

/** The workers, the bridge and the orchestrator. */
export async function startStack(session: Session): Promise<Stack> {
  await startWorkers(session);
  return startFront(session);
}

/**
 * A stack for one command: on free loopback ports, and with only the workers that the bus lacks. Where keys are
 * required, `operatorKey` lets that command in. It never leaves this process. One that `readsOnly` works on no run, so
 * it needs no model.
 */
export async function startOwnStack(
  session: Session,
  { readsOnly = false, withWorkers = true } = {},
): Promise<Stack & { operatorKey: string }> {
  const { settings } = session;
  Object.assign(settings, { TOOLBUS_HOST: "127.0.0.1", TOOLBUS_BRIDGE_PORT: 0, TOOLBUS_ORCHESTRATOR_PORT: 0 });
  if (readsOnly) Object.assign(settings, { TOOLBUS_MODEL: "rules", TOOLBUS_FORCE_MODEL: true });
  session.keepToItself();
  if (withWorkers) {
    const live = settings.TOOLBUS_SAMPLE ? [] : (await (await session.connect("cli")).bus.catalogue()).list();
    await startWorkers(
      session,
      live.filter(({ lane }) => lane !== SAMPLE_LANE),
    );
  }
  const operatorKey = newSecret();
  return { ...(await startFront(session, operatorKey, readsOnly)), operatorKey };
}

/** The bridge and the orchestrator. */
export async function startFront(session: Session, operatorKey?: string, readsOnly?: boolean): Promise<Stack> {
  const context = await session.connect("mcp-bridge");
  const { url: mcpUrl } = session.keep(await startBridge({ ...context, operatorKey }));
  const { url, assistants, triggers } = await keepOrchestrator(session, await session.connect("orchestrator"), {
    mcpUrl,
    operatorKey,
    readsOnly,
  });
  return { nats: context.bus.address, mcpUrl, orchestratorUrl: url, assistants, triggers };
}
