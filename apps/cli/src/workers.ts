import type { Listing, Manifest, ServiceContext } from "@toolbus/bus";
import { manifests } from "@toolbus/examples";
import type { Session } from "./session.ts";

/** As `toolbus worker` takes it. */
export const shortName = ({ name }: Manifest): string => name.replace(/-worker$/, "");

export async function startBuiltIn(
  session: Session,
  manifest: Manifest,
  concurrency: number | undefined = manifest.concurrency,
): Promise<ServiceContext> {
  const { name } = manifest;
  const context = await session.connect(name);
  await context.bus.serve({ name, tools: await manifest.tools(context), concurrency });
  return context;
}

/** Starts each worker of the project, or else of the examples, that is not among the `live` ones. Resolves with whether all serve. */
export async function startWorkers(session: Session, live: Listing[] = [], { partial = false } = {}): Promise<boolean> {
  const running = live.map(({ service }) => service);
  const project = await session.project();
  if (project)
    return (await (await import("./project/start.ts")).startProject(session, project, { running, partial })).isWhole;
  for (const manifest of manifests) if (!running.includes(manifest.name)) await startBuiltIn(session, manifest);
  return true;
}
