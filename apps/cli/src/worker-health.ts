import type { ServiceContext } from "@toolbus/bus";
import { serveHttp } from "@toolbus/runtime";
import type { Session } from "./session.ts";

/** Serves the health of a process's workers, and its metrics, and returns their address, if TOOLBUS_WORKER_PORT asks for that. */
export async function serveWorkerHealth(
  session: Session,
  { settings, telemetry }: ServiceContext,
  workers: { unready(): string | undefined }[],
): Promise<string | undefined> {
  const { TOOLBUS_HOST: host, TOOLBUS_WORKER_PORT: port } = settings;
  if (port === undefined) return undefined;
  // Restarting the whole process for one dead server would cut off the others.
  const unready = (): string | undefined => (workers.every((one) => one.unready()) ? workers[0]?.unready() : undefined);
  const options = { host, port, portSetting: "TOOLBUS_WORKER_PORT", metrics: telemetry.metrics, unready };
  return session.keep(await serveHttp(options)).url;
}
