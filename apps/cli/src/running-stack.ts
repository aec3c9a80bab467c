import { localUrl } from "@toolbus/runtime";
import { z } from "zod";
import type { Session } from "./session.ts";

const PROBE_TIMEOUT_MS = 5000;

const infoSchema = z.object({
  service: z.literal("orchestrator"),
  sample: z.boolean(),
  assistants: z.array(z.string()).default([]),
  examples: z.boolean().default(true),
  privateNatsId: z.string().optional(),
});

/** The stack that answers at the orchestrator's address, if one does. A project passes over one that is plainly not its own. */
export async function findStack({
  settings,
  inProject,
  privateNatsId,
}: Session): Promise<(z.infer<typeof infoSchema> & { url: string }) | undefined> {
  const url = settings.TOOLBUS_ORCHESTRATOR_URL ?? localUrl(settings.TOOLBUS_HOST, settings.TOOLBUS_ORCHESTRATOR_PORT);
  try {
    const response = await fetch(`${url}/v1/info`, { signal: AbortSignal.timeout(PROBE_TIMEOUT_MS) });
    const info = infoSchema.parse(await response.json());
    const isAnothers = info.examples || (info.privateNatsId ?? privateNatsId) !== privateNatsId;
    return inProject && isAnothers && !settings.TOOLBUS_ORCHESTRATOR_URL ? undefined : { ...info, url };
  } catch {
    return undefined;
  }
}
