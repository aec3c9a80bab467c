import { activeSpan, messageOf, type Telemetry, UserError } from "@toolbus/runtime";
import { rounded } from "@toolbus/runtime/json";
import { z } from "zod";
import { CANCELLED, forbidden } from "../failures.ts";
import {
  DEFAULT_TIMEOUT_MS,
  type Definition,
  definitionSchema,
  type FeatureList,
  MAX_TIMEOUT_MS,
  type Reply,
  type Request,
  STAFF_KEY,
  TOOL_NAME,
} from "../protocol.ts";
import { isOffered } from "../reach.ts";
import { failure, resultSchema, ToolError, type ToolResult } from "../result.ts";
import type { Tool, ToolContext } from "../tool.ts";
import { checkWithoutBlanks } from "./blanks.ts";
import { unrounded, withoutBigInts } from "./long-integers.ts";
import { type CompiledSchema, compileSchema } from "./schema.ts";

/** One call, as its endpoint sees it. */
export interface Invocation {
  context: ToolContext;
  request: Request;
  notify(this: void, notice: Pick<Reply, "log" | "progress">): void;
  isStopped(this: void): boolean;
}

/** A tool of another server, which judges its own arguments and results. */
export interface RelayedTool {
  definition: Definition;
  timeoutMs?: number;
  relay(args: Record<string, unknown>, invocation: Invocation): Promise<ToolResult>;
}

/** A tool whose definition has been checked, ready to be served. */
export interface Endpoint {
  definition: Definition;
  timeoutMs: number;
  hosted?: boolean;
  features?: FeatureList;
  /** Checks the arguments, runs the handler and checks what it returns. Never rejects. */
  invoke(args: Record<string, unknown>, invocation: Invocation): Promise<ToolResult>;
}

const timeoutError = `must be a number of milliseconds, at most ${MAX_TIMEOUT_MS}`;

/** Users' modules are plain JavaScript, so nothing about a tool is taken on trust. */
const toolSchema = z.object(
  {
    name: z
      .string("is missing")
      .regex(TOOL_NAME, "must be at most 64 letters, digits, underscores and dashes, and start with a letter"),
    timeoutMs: z.number(timeoutError).positive(timeoutError).max(MAX_TIMEOUT_MS, timeoutError).optional(),
    staff: z.boolean("must be true or false").optional(),
    handler: z.custom((value) => typeof value === "function", "must be a function"),
  },
  "must be an object with a name and a handler",
);

/** Throws a `UserError` that names the tool and what is wrong with it. */
export function compileTools(tools: readonly (Tool | RelayedTool)[], telemetry: Telemetry): Endpoint[] {
  const names = new Set<string>();
  return tools.map((tool, index) => {
    try {
      const endpoint = isRelayed(tool) ? compileRelay(tool, telemetry) : compileTool(tool, telemetry);
      if (names.has(endpoint.definition.name)) throw new Error("its name is used twice");
      names.add(endpoint.definition.name);
      return endpoint;
    } catch (error) {
      const label = z.object({ name: z.string() }).safeParse(tool).data?.name ?? `number ${index + 1}`;
      throw new UserError(`Tool ${label} cannot be served: ${messageOf(error)}.`, { cause: error });
    }
  });
}

/** @error tool_failed The handler threw. The text has the error's message. */
export const toolFailed = (name: string, error: unknown): ToolResult =>
  failure("tool_failed", `${name} failed: ${messageOf(error)}`);

/** What a handler threw, as its call's result. */
export function resultOfThrow(
  name: string,
  error: unknown,
  { isStopped }: Invocation,
  telemetry: Telemetry,
): ToolResult {
  if (!isStopped()) telemetry.recordException(activeSpan(), error);
  if (error instanceof ToolError) return failure(error.code, error.message, error.details);
  if (!isStopped()) telemetry.log.error({ err: error, tool: name }, "A tool threw.");
  return toolFailed(name, error);
}

const isRelayed = (tool: Tool | RelayedTool): tool is RelayedTool => "relay" in Object(tool) && !("handler" in tool);

function compileRelay(tool: RelayedTool, telemetry: Telemetry): Endpoint {
  const { definition, timeoutMs = DEFAULT_TIMEOUT_MS } = tool;
  return {
    definition: definitionSchema.parse(definition),
    timeoutMs,
    hosted: true,
    invoke: (args, invocation) =>
      tool
        .relay(args, invocation)
        .catch((error: unknown) => resultOfThrow(definition.name, error, invocation, telemetry)),
  };
}

/**
 * @error invalid_arguments The arguments break the tool's schema, or a hosted server refused them, even with the
 * JSON-RPC error -32602.
 * @error invalid_result A result breaks the tool's `outputSchema` or the protocol, or cannot be sent.
 */
function compileTool(tool: Tool, telemetry: Telemetry): Endpoint {
  const { name, staff, timeoutMs = DEFAULT_TIMEOUT_MS } = toolSchema.parse(tool);
  const { title, description, annotations, icons, _meta } = tool;
  const input = compileSchema(tool.inputSchema ?? { type: "object", properties: {} }, "input");
  const output = tool.outputSchema && compileSchema(tool.outputSchema, "output");
  const definition = {
    name,
    title,
    description,
    inputSchema: input.json,
    outputSchema: output?.json,
    annotations,
    icons,
    _meta: staff ? { ..._meta, [STAFF_KEY]: true } : _meta,
  };
  const listed = definitionSchema.parse(definition);

  return {
    definition: listed,
    timeoutMs,
    async invoke(args, invocation) {
      // Callers check this too, unless they were written before a tool could be for staff.
      if (staff && !isOffered(invocation.request.caller, listed)) return forbidden(invocation.request.caller, listed);
      try {
        const plain = rounded(args);
        // A JSON Schema's check writes its defaults into the value.
        const checked = await checkWithoutBlanks(input, tool.rawArguments ? structuredClone(plain) : plain);
        if (checked.problems !== undefined) {
          return failure("invalid_arguments", `Wrong arguments for ${name}: ${checked.problems}.`);
        }
        // A worker that thaws reads a call and its cancellation together.
        if (invocation.isStopped()) return CANCELLED;
        const given = tool.rawArguments
          ? args
          : plain === args
            ? checked.value
            : unrounded(checked.value, args, input.json);
        const result = toResult(name, await tool.handler(given, invocation.context));
        return output && !result.isError ? await checkOutput(name, result, output) : result;
      } catch (error) {
        return resultOfThrow(name, error, invocation, telemetry);
      }
    },
  };
}

const returnedSchema = resultSchema
  .partial({ content: true })
  .refine(({ content, structuredContent }) => content ?? structuredContent);

function toResult(name: string, returned: unknown): ToolResult {
  const result: ToolResult =
    typeof returned === "string" ? { content: [{ type: "text", text: returned }] } : parse(name, returned);
  if (result.isError) {
    // Clients check structured content against the output schema even on a failure, which would hide its sentence.
    const { structuredContent: _dropped, ...rest } = result;
    return { ...rest, _meta: { ...failure("tool_error", "")._meta, ...rest._meta } };
  }
  return result;
}

async function checkOutput(name: string, result: ToolResult, output: CompiledSchema): Promise<ToolResult> {
  const { problems } = await output.check(rounded(result.structuredContent));
  if (problems) throw new ToolError("invalid_result", `${name} broke its output schema: ${problems}.`);
  return result;
}

function parse(name: string, returned: unknown): ToolResult {
  const { data } = returnedSchema.safeParse(withoutBigInts(returned));
  if (!data) {
    throw new ToolError(
      "invalid_result",
      `${name} must return a string, or a result with content or structuredContent.`,
    );
  }
  // Questions come only from the context.
  const { resultType: _type, ...result } = data;
  return { ...result, content: data.content ?? [{ type: "text", text: JSON.stringify(data.structuredContent) }] };
}
