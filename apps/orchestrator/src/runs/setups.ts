import { type Tool, ToolSchema } from "@modelcontextprotocol/sdk/types.js";
import type { Bucket, ServiceContext } from "@toolbus/bus";
import { digestOf } from "@toolbus/runtime";
import { localTimeZone } from "@toolbus/runtime/dates";
import { z } from "zod";
import type { Assistant } from "../assistants/assistant.ts";
import type { AgentDefaults } from "../assistants/index.ts";
import { type McpClient, serverSchema } from "../graph/mcp-client.ts";
import { isCallable } from "../graph/toolbox.ts";
import type { OrchestratorSettings } from "../settings.ts";

const NAME = "run-setups";
/**
 * It fits a NATS message.
 * @limit An assistant with its tools' definitions, as stored for exports. A larger one still runs, but its runs are
 * exported with the live definitions.
 */
const MAX_BYTES = 960 * 1024;
const MAX_REWRITE_MS = 60_000;
const MAX_REMEMBERED = 1000;

const setupSchema = z.object({
  assistant: z.object({
    name: z.string(),
    prompt: z.string(),
    tools: z.array(z.string()).optional(),
    model: z.string().optional(),
    maxTurns: z.number().optional(),
  }),
  timeZone: z.string(),
  tools: z.array(z.custom<Tool>((tool) => ToolSchema.safeParse(tool).success)),
  servers: z.array(serverSchema),
});

/** What a model is given beside the conversation. It holds nothing that a user said, so many runs share one. */
export type Setup = z.infer<typeof setupSchema>;

/** A run can do without its setup being stored, so no failure to store one fails it. */
export interface Setups {
  /** Gives the digest to read it by, or nothing if it could not be stored. */
  keep(setup: Setup): Promise<string | undefined>;
  read(digest: string): Promise<Setup | undefined>;
}

/** `mcp` has only the tools that the assistant and the key may use. */
export function setupOf(
  { name, prompt, tools: patterns, model, maxTurns }: Assistant,
  { timeZone = localTimeZone() }: AgentDefaults,
  mcp: Pick<McpClient, "tools" | "servers">,
): Setup {
  const tools = mcp.tools.filter(isCallable).map((tool) => ({
    name: tool.name,
    description: tool.description,
    inputSchema: tool.inputSchema,
    annotations: tool.annotations,
  }));
  const names = new Set(tools.map((tool) => tool.name));
  const servers = mcp.servers
    .map((server) => ({ ...server, tools: server.tools.filter((tool) => names.has(tool)) }))
    .filter((server) => !patterns || server.tools.length > 0);
  return { assistant: { name, prompt, tools: patterns, model, maxTurns }, timeZone, tools, servers };
}

/**
 * Its bucket is made for the first run. One that is in use is written again now and then, so that it outlasts its runs.
 * @stored run-setups 1 Each distinct assistant with its tools' definitions, for exports, until `TOOLBUS_THREAD_TTL`
 * after its last use.
 */
export function createSetups({ bus, settings, telemetry }: ServiceContext<OrchestratorSettings>): Setups {
  const rewriteMs = Math.min(MAX_REWRITE_MS, settings.TOOLBUS_THREAD_TTL);
  const ttlMs = settings.TOOLBUS_THREAD_TTL + rewriteMs;
  let opened: Bucket<Setup> | undefined;
  const bucket = async (): Promise<Bucket<Setup>> =>
    (opened ??= await bus.bucket({ version: 1, name: NAME, schema: setupSchema, ttlMs }));
  const written = new Map<string, { at: number; digest: Promise<string | undefined> }>();

  async function write(digest: string, setup: Setup): Promise<string | undefined> {
    try {
      await (await bucket()).put(digest, setup);
      return digest;
    } catch (error) {
      written.delete(digest);
      telemetry.log.warn({ err: error }, "A run's assistant and tools were not stored for its export.");
      return undefined;
    }
  }

  return {
    async keep(setup) {
      const json = Buffer.from(JSON.stringify(setup));
      if (json.length > MAX_BYTES) return undefined;
      const digest = digestOf(json);
      const last = written.get(digest);
      if (last && performance.now() - last.at < rewriteMs) return last.digest;
      if (written.size >= MAX_REMEMBERED) written.clear();
      const writing = write(digest, setup);
      written.set(digest, { at: performance.now(), digest: writing });
      return writing;
    },
    read: async (digest) => (await (await bucket()).get(digest))?.value,
  };
}
