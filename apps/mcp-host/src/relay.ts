import { setTimeout as sleep } from "node:timers/promises";
import {
  type Definition,
  errorOf,
  failure,
  type FeatureRequest,
  type Invocation,
  isRepeatable,
  questionsIn,
  type RelayedTool,
  textOf,
  ToolError,
  type ToolResult,
} from "@toolbus/bus";
import { paramHeaders } from "@toolbus/runtime";
import { z } from "zod";
import type { Connection } from "./connection.ts";
import { checkOf, listResources, withoutNulls } from "./definitions.ts";
import { type Fields, LostError, RpcError } from "./peer.ts";

/**
 * The call itself may be what crashes the server.
 * @limit Crashes of a hosted server during one read-only or idempotent call. Then it fails as `unavailable`.
 */
const MAX_CRASHES = 3;
const RETRY_MS = 50;
const INVALID_PARAMS = -32_602;
/** How the SDKs for TypeScript and Python word a refusal of arguments. */
const REFUSES_ARGUMENTS = /^MCP error -32602(?!: Output)|^Input validation error|\d+ validation errors? for /;

/** Where a call goes. */
export interface Source {
  /** Nothing when the server has just failed to start. */
  connection(invocation: Invocation): Promise<Connection | undefined>;
  /** Whether the caller has yet to be told that its session's state is gone. */
  takeLoss(invocation: Invocation): boolean;
}

/** Only a repeatable request is ever sent twice. */
async function forward(
  source: Source,
  { name, repeatable }: { name: string; repeatable: boolean },
  invocation: Invocation,
  send: (connection: Connection) => Promise<Fields>,
): Promise<Fields> {
  // The wait for a connection rejects at the deadline.
  for (let crashes = 0; crashes < MAX_CRASHES; ) {
    const connection = await source.connection(invocation);
    if (!connection) {
      if (repeatable) continue;
      throw new ToolError("unavailable", `${name} is unavailable and was not run: its server does not start.`);
    }
    try {
      return await send(connection);
    } catch (error) {
      if (!(error instanceof LostError)) throw error;
      if (error.mayHaveRun && !repeatable) {
        throw new ToolError(
          "outcome_unknown",
          `The outcome of ${name} is unknown: its server stopped during the call. It may or may not have taken effect, so check before calling it again.`,
        );
      }
      crashes++;
      await sleep(RETRY_MS, undefined, { signal: invocation.context.signal });
    }
  }
  throw new ToolError(
    "unavailable",
    `${name} is unavailable: its server stopped ${MAX_CRASHES} times during the call.`,
  );
}

function tellLoss(source: Source, invocation: Invocation, result: ToolResult): ToolResult {
  if (questionsIn(result) || !source.takeLoss(invocation)) return result;
  invocation.context.log("warning", "This session's server was started afresh, so its earlier state is gone.");
  return { ...result, _meta: { ...result._meta, "toolbus/restarted": true } };
}

/** The server's JSON-RPC error, which the bridge gives its client as that again. */
function refusal(error: unknown, code: string): ToolResult {
  if (!(error instanceof RpcError)) throw error;
  return failure(code, error.message, { rpc: error.error });
}

const resultSchema = z.looseObject({
  content: z.array(z.looseObject({ type: z.string() })).nullish(),
  structuredContent: z.record(z.string(), z.unknown()).nullish(),
  isError: z.boolean().nullish(),
  _meta: z.record(z.string(), z.unknown()).nullish(),
});

function toResult(fields: Fields): ToolResult {
  const { content, structuredContent, isError, _meta, ...rest } = resultSchema.parse(fields);
  return {
    ...rest,
    content:
      content?.map((block) =>
        Object.values(block).includes(null) ? { ...withoutNulls(block), type: block.type } : block,
      ) ?? (structuredContent ? [{ type: "text", text: JSON.stringify(structuredContent) }] : []),
    ...(structuredContent && { structuredContent }),
    ...(typeof isError === "boolean" && { isError }),
    ...(_meta && { _meta }),
  };
}

/** A server's tool under its name on the bus. The server is the only judge of its arguments. */
export function relayTool(
  source: Source,
  original: Definition,
  name: string,
  timeoutMs: number | undefined,
): RelayedTool {
  const repeatable = isRepeatable(original);
  const breaksSchema = checkOf(original);

  /** Gives a failure the code that a program can act on. */
  function coded(result: ToolResult, args: unknown): ToolResult {
    if (errorOf(result)?.code !== "tool_error") return result;
    const code =
      REFUSES_ARGUMENTS.test(textOf(result).slice(0, 200)) || breaksSchema(args) ? "invalid_arguments" : "tool_error";
    return { ...result, _meta: { ...result._meta, ...failure(code, "")._meta } };
  }

  async function relay(args: Fields, invocation: Invocation): Promise<ToolResult> {
    const request = {
      method: "tools/call",
      params: { name: original.name, arguments: args },
      isRepeatable: repeatable,
    };
    try {
      const result = await forward(source, { name, repeatable }, invocation, (connection) =>
        connection.relay(
          connection.modern ? { ...request, headers: paramHeaders(original.inputSchema, args) } : request,
          invocation,
        ),
      );
      return coded(toResult(result), args);
    } catch (error) {
      // MCP wants wrong arguments in a result, where a model reads of them.
      if (error instanceof RpcError && error.error.code === INVALID_PARAMS)
        return failure("invalid_arguments", error.message, { data: error.error.data });
      return refusal(error, "tool_failed");
    }
  }

  return {
    definition: { ...original, name },
    timeoutMs,
    relay: async (args, invocation) => tellLoss(source, invocation, await relay(args, invocation)),
  };
}

/** Answers requests for a server's resources and prompts. `originals` has the prompts' own names, by those on the bus. */
export function relayFeatures(
  source: Source,
  originals: ReadonlyMap<string, string>,
  skip: (sentence: string) => void,
): (request: FeatureRequest, invocation: Invocation) => Promise<ToolResult> {
  const restore = <T extends { name: string }>(named: T): T => ({
    ...named,
    name: originals.get(named.name) ?? named.name,
  });

  function paramsOf({ method, params }: FeatureRequest): Fields {
    if (method === "prompts/get") return restore(params);
    if (method === "completion/complete" && params.ref.type === "ref/prompt")
      return { ...params, ref: restore(params.ref) };
    return params ?? {};
  }

  async function send(request: FeatureRequest, invocation: Invocation, connection: Connection): Promise<Fields> {
    const { method } = request;
    if (method === "resources/list") return { resources: await listResources(connection, skip) };
    if (method === "resources/subscribe" && connection.modern) return {};
    const result = await connection.relay({ method, params: paramsOf(request), isRepeatable: true }, invocation);
    if (method === "resources/subscribe") connection.subscriptions.note(request.params.uri);
    return result;
  }

  return (request, invocation) =>
    forward(source, { name: request.method, repeatable: true }, invocation, (connection) =>
      send(request, invocation, connection),
    ).then(
      (result) => {
        if (questionsIn(result)) return toResult(result);
        const answer = { content: [], structuredContent: result };
        return request.method === "resources/read" ? tellLoss(source, invocation, answer) : answer;
      },
      (error: unknown) => refusal(error, "refused"),
    );
}
