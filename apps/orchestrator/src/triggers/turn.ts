import type { ServiceContext } from "@toolbus/bus";
import type { Store } from "../runs/store.ts";
import type { OrchestratorSettings } from "../settings.ts";
import type { Cursor } from "./cursor.ts";
import type { Reporter } from "./report.ts";

/** What the replica that holds a trigger works with. */
export interface Turn extends ServiceContext<OrchestratorSettings> {
  store: Store;
  cursor: Cursor;
  report: Reporter;
  /** Rejects while the bridge is away. A run would fail then, and nobody would ask again. */
  requireBridge(this: void): Promise<void>;
  /** Aborts when the trigger is changed or removed, or the replica stops. */
  signal: AbortSignal;
}
