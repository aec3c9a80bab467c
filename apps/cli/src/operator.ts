import { type Bus, type CommandContext, SAMPLE_LANE, type ServiceContext } from "@toolbus/bus";
import { UserError } from "@toolbus/runtime";
import { dataFolder } from "./environment.ts";
import { findStack } from "./running-stack.ts";
import { report, type Session } from "./session.ts";
import { startWorkers } from "./workers.ts";

/**
 * The bus as `tools` and `call` see it. On the private NATS they run the workers that are missing. On the
 * user's own they show the fleet as it is, unless sample data was asked for.
 */
export async function joinBus(session: Session, wanted?: string): Promise<{ bus: Bus; isWhole: boolean }> {
  const { settings } = session;
  session.keepToItself();
  const { bus } = await session.connect("cli");
  if (settings.NATS_URL && !settings.TOOLBUS_SAMPLE) return { bus, isWhole: true };

  const catalogue = await bus.catalogue();
  const usable = catalogue.list().filter(({ lane }) => !settings.TOOLBUS_SAMPLE || lane === SAMPLE_LANE);
  if (usable.some(({ definition }) => definition.name === wanted)) return { bus, isWhole: true };
  const isWhole = await startWorkers(session, usable, { partial: true });
  await catalogue.refresh();
  return { bus, isWhole };
}

/**
 * The bus for a command that reads or writes stored data, with the words for where that is. It refuses to fall back on a
 * private NATS that the running stack would never see, and then names `inCompose`, the same command for that stack.
 */
export async function joinStorage(session: Session, inCompose: string): Promise<ServiceContext & { where: string }> {
  const { settings, privateNatsId } = session;
  const stack = privateNatsId ? await findStack(session) : undefined;
  if (stack && stack.privateNatsId !== privateNatsId) {
    throw new UserError(
      `The stack at ${stack.url} uses another NATS than this command would. Set NATS_URL to that one, or run:\n  docker compose exec ${inCompose}`,
    );
  }
  const context = await session.connect("cli");
  const where = privateNatsId ? `the private NATS in ${dataFolder(settings)}` : `NATS at ${context.bus.address}`;
  return { ...context, where };
}

/** What a manifest's command gets of this process. */
export function commandContext(session: Session): CommandContext {
  return {
    settings: session.settings,
    signal: session.signal,
    report,
    print: (line) => void process.stdout.write(`${line}\n`),
    stdin: () => process.stdin,
    openStorage: (inCompose) => joinStorage(session, inCompose),
  };
}
