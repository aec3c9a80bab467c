import { type ClientCapabilities, ToolError } from "@toolbus/bus";
import { type Logger, messageOf } from "@toolbus/runtime";
import type { Connection } from "./connection.ts";

/** The connections of a stateful server, one for each session. One that is lost is replaced by the next call. */
export interface Children {
  start(this: void, session: string, lostState: boolean): void;
  end(this: void, session: string): void;
  /** Throws a `ToolError` when the server does not start. */
  connection(session: string, capabilities: ClientCapabilities): Promise<Connection>;
  /** Whether the session has lost its state since this was last asked. */
  takeLoss(session: string): boolean;
  has(session: string): boolean;
  running(session: string): Connection | undefined;
  all(): Connection[];
  close(): Promise<void>;
}

interface Child {
  stopping: AbortController;
  starting?: Promise<Connection>;
  running?: Connection;
  lostState: boolean;
}

export function createChildren(
  connect: (session: string, signal: AbortSignal, capabilities: ClientCapabilities) => Promise<Connection>,
  log: Logger,
): Children {
  const children = new Map<string, Child>();
  const closing = new Set<Promise<unknown>>();

  async function startChild(session: string, child: Child, capabilities: ClientCapabilities): Promise<Connection> {
    try {
      child.running = await connect(session, child.stopping.signal, capabilities);
      return child.running;
    } catch (error) {
      if (!child.stopping.signal.aborted) log.error(messageOf(error));
      throw new ToolError("unavailable", "Not run: this session's server does not start. The host's log says why.");
    } finally {
      child.starting = undefined;
    }
  }

  function end(session: string): void {
    const child = children.get(session);
    children.delete(session);
    child?.stopping.abort();
    const closed: Promise<unknown> = Promise.resolve(child?.starting ?? child?.running)
      .then((connection) => connection?.close())
      .catch(() => undefined)
      .finally(() => closing.delete(closed));
    closing.add(closed);
  }

  return {
    start: (session, lostState) => void children.set(session, { stopping: new AbortController(), lostState }),
    end,
    async connection(session, capabilities) {
      const child = children.get(session);
      if (!child) throw new ToolError("unavailable", "Not run: the session has ended.");
      if (child.running?.isOpen()) return child.running;
      if (child.running) [child.running, child.lostState] = [undefined, true];
      return (child.starting ??= startChild(session, child, capabilities));
    },
    takeLoss(session) {
      const child = children.get(session);
      const lostState = child?.lostState ?? false;
      if (child) child.lostState = false;
      return lostState;
    },
    has: (session) => children.has(session),
    running: (session) => children.get(session)?.running,
    all: () => [...children.values()].flatMap(({ running }) => running ?? []),
    async close() {
      for (const session of children.keys()) end(session);
      await Promise.all(closing);
    },
  };
}
