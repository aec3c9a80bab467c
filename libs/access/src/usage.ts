import type { ServiceContext } from "@toolbus/bus";

/** What callers have used. */
export interface Usage {
  /** Stores what has been counted. */
  close(): Promise<void>;
}

export async function openUsage(_context: ServiceContext): Promise<Usage> {
  return { close: async () => undefined };
}
