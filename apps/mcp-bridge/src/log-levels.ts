import { type Bus, logSchema } from "@toolbus/bus";
import { LRUCache } from "lru-cache";
import { z } from "zod";

const TOPIC = "mcp-log-level";
/**
 * @limit MCP sessions whose log level a bridge remembers. An older one gets every message, as it does from a bridge
 * that started later.
 */
const MAX_SESSIONS = 10_000;

/** From least to most severe. */
const levelSchema = logSchema.shape.level;
const requestSchema = z.object({ method: z.literal("logging/setLevel"), params: z.object({ level: levelSchema }) });

type Level = z.infer<typeof levelSchema>;

/** What clients of the 2025 revisions chose with `logging/setLevel`. Their next call may reach any bridge. */
export interface LogLevels {
  /** Tells every bridge of the choices in a message or a batch. */
  relay(session: string, body: unknown): void;
  wants(session: string | undefined, level: Level): boolean;
  close(): void;
}

export function openLogLevels(bus: Bus): LogLevels {
  const chosen = new LRUCache<string, Level>({ max: MAX_SESSIONS });
  const severity = (level: Level): number => levelSchema.options.indexOf(level);
  return {
    relay(session, body) {
      for (const message of [body].flat()) {
        const { data } = requestSchema.safeParse(message);
        if (data) bus.broadcast(TOPIC, `${data.params.level} ${session}`);
      }
    },
    wants: (session, level) => session === undefined || severity(level) >= severity(chosen.get(session) ?? "debug"),
    close: bus.listen(TOPIC, (text) => {
      const space = text.indexOf(" ");
      const { data: level } = levelSchema.safeParse(text.slice(0, space));
      if (level) chosen.set(text.slice(space + 1), level);
    }),
  };
}
