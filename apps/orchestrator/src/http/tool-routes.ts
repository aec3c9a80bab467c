import type { ContentBlock } from "@modelcontextprotocol/sdk/types.js";
import { type Auth, refusalOfDirectCall, refusalOfScope } from "@toolbus/access";
import { argumentsSchema, type Block, type ToolTrial, type ToolView } from "@toolbus/agent-client";
import type { Bus } from "@toolbus/bus";
import { COPIES, type Reservation } from "@toolbus/runtime";
import { type Context, Hono } from "hono";
import type { Assistants } from "../assistants/index.ts";
import { staffRulesOf } from "../assistants/staff-tools.ts";
import { ApiError, refuseAsUnavailable } from "../errors.ts";
import { connectMcp, type McpClient } from "../graph/mcp-client.ts";
import { asksQuestion, isRound } from "../graph/outcomes.ts";
import { type Env, readBody, spend } from "./middleware.ts";

const CALL_TIMEOUT_MS = 600_000;

function blockOf(block: ContentBlock): Block {
  if (block.type === "text") return { type: "text", text: block.text };
  if (block.type === "resource_link") return { type: "text", text: `${block.name}: ${block.uri}` };
  if (block.type !== "resource") {
    const { type, mimeType, data } = block;
    return { type, mimeType, bytes: Buffer.byteLength(data, "base64"), data };
  }
  const { resource } = block;
  if ("text" in resource) return { type: "text", text: resource.text };
  const { uri, mimeType, blob: data } = resource;
  return { type: "resource", uri, mimeType, bytes: Buffer.byteLength(data, "base64"), data };
}

/** Nothing for a result that is all text. The tool has run by now, so lack of memory costs the files and not the reply. */
function contentOf(content: ContentBlock[], memory: Reservation): Block[] | undefined {
  const blocks = content.map(blockOf);
  if (blocks.every(({ type }) => type === "text")) return undefined;
  const chars = blocks.reduce((sum, { text, data }) => sum + (text ?? data ?? "").length, 0);
  return memory.resize(chars * COPIES) ? blocks : blocks.map(({ data: _data, ...block }) => block);
}

interface ToolOptions {
  auth: Auth;
  bus: Bus;
  assistants: Assistants;
  mcpUrl: string;
}

/**
 * The caller's tools, listed and called through MCP as a run would. Only the workers' figures come from the bus.
 * @error unknown_tool No live worker offers the tool, or it is not on the key's list. A direct call gets 404.
 */
export function toolRoutes({ auth, bus, assistants, mcpUrl }: ToolOptions): Hono<Env> {
  const app = new Hono<Env>();

  async function withMcp<T>(c: Context<Env>, work: (mcp: McpClient) => Promise<T>): Promise<T> {
    const token = (): Promise<string | undefined> => auth.delegate(c.get("identity"));
    const options = { mcpUrl, token, waitMs: 0, callTimeoutMs: CALL_TIMEOUT_MS, signal: c.req.raw.signal };
    const mcp = await connectMcp({ ...options, keepsContent: true }).catch(refuseAsUnavailable);
    return work(mcp).finally(() => mcp.close());
  }

  app.get("/tools", async (c) => {
    const [listed, stats, catalogue] = await Promise.all([
      withMcp(c, async ({ tools }) => tools),
      bus.stats(),
      bus.catalogue(),
    ]);
    const listings = new Map(catalogue.list().map((listing) => [listing.definition.name, listing]));
    const tools = listed.map((tool): ToolView => {
      const listing = listings.get(tool.name);
      const replicas = stats
        .filter(({ subject }) => subject === listing?.subject)
        .map(({ subject: _subject, ...replica }) => replica);
      return { ...tool, worker: listing?.service ?? "", replicas };
    });
    return c.json({ tools });
  });

  app.post("/tools/:name", async (c) => {
    const [name, args] = [c.req.param("name"), await readBody(c, argumentsSchema, "set of arguments")];
    const caller = c.get("identity")?.caller;
    const refusal =
      refusalOfScope(caller, name, await bus.catalogue()) ??
      refusalOfDirectCall(staffRulesOf(assistants.list()), caller, name);
    if (refusal) throw new ApiError(refusal);
    await spend(auth, c);
    const trial = await withMcp(c, async (mcp): Promise<ToolTrial> => {
      if (!mcp.tools.some((tool) => tool.name === name)) {
        throw new ApiError({
          status: 404,
          code: "unknown_tool",
          message: "No running worker offers this tool, or this key may not call it.",
        });
      }
      const began = performance.now();
      const reply = await mcp.call(name, args);
      const { errorCode: code, content = [], text, data, replica } = isRound(reply) ? asksQuestion(name) : reply;
      const durationMs = Math.round(performance.now() - began);
      return {
        text,
        data,
        replica,
        content: contentOf(content, c.get("memory")),
        code,
        isError: code !== undefined,
        durationMs,
      };
    });
    return c.json(trial);
  });

  return app;
}
