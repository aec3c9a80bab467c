import { ToolSchema } from "@modelcontextprotocol/sdk/types.js";
import { AjvJsonSchemaValidator } from "@modelcontextprotocol/sdk/validation/ajv";
import { type Definition, type Features, promptSchema, resourceSchema, templateSchema } from "@toolbus/bus";
import { messageOf } from "@toolbus/runtime";
import { rounded } from "@toolbus/runtime/json";
import { z } from "zod";
import type { Connection } from "./connection.ts";
import { METHOD_NOT_FOUND, RpcError } from "./peer.ts";

/** All that a server offers, under its own names and as it wrote them. */
export interface Offered extends Pick<Features, "instructions" | "prompts" | "resources"> {
  tools: Definition[];
  /** It is another Toolbus, or this very one. */
  isBridge?: boolean;
}

export const NOTHING: Offered = { tools: [], prompts: [] };

type Skip = (sentence: string) => void;

/** Hand-written servers send null for an absent field. */
export function withoutNulls(entry: unknown): Record<string, unknown> {
  return Object.fromEntries(Object.entries(Object(entry)).filter(([, value]) => value !== null));
}

/** As clients on the SDK judge it. A new one each time, since it keeps every schema. */
const compile = (schema: object): ((value: unknown) => { valid: boolean }) =>
  new AjvJsonSchemaValidator().getValidator(Object(rounded(schema)));

/** Whether the arguments break the tool's schema. One that cannot be compiled refuses nothing. */
export function checkOf({ inputSchema }: Definition): (args: unknown) => boolean {
  let validate: ReturnType<typeof compile> | undefined;
  return (args) => {
    try {
      return !(validate ??= compile(inputSchema))(rounded(args)).valid;
    } catch {
      return false;
    }
  };
}

function toDefinition(entry: unknown, modern: boolean): Definition {
  const { inputSchema, outputSchema, ...rest } = withoutNulls(entry);
  // Only 2026-07-28 lets a result be something other than an object. Such a result is wrapped, and goes without its schema.
  const keepsOutput = outputSchema !== undefined && !(modern && Object(outputSchema).type !== "object");
  // They also send `{}` or nothing as the schema of no arguments.
  const tool = {
    ...rest,
    inputSchema: { type: "object", ...Object(inputSchema) },
    ...(keepsOutput && { outputSchema }),
  };
  const checked = ToolSchema.parse(tool);
  if (checked.outputSchema) compile(checked.outputSchema);
  // The cast: the SDK's copy has lost the fields that it does not know.
  return tool as Definition;
}

/** One entry that a client refuses would cost it the whole list, other workers' entries included. */
function readEntries<T>(
  kind: string,
  entries: unknown[],
  read: (entry: unknown) => T,
  idOf: (entry: T) => string,
  skip: Skip,
): T[] {
  const kept = new Map<string, T>();
  for (const [at, entry] of entries.entries()) {
    try {
      const one = read(entry);
      if (kept.has(idOf(one))) throw new Error("it is listed twice");
      kept.set(idOf(one), one);
    } catch (error) {
      const name = z.object({ name: z.string() }).safeParse(entry).data?.name ?? `number ${at + 1}`;
      skip(`${kind} ${name} cannot be served: ${messageOf(error)}.`);
    }
  }
  return [...kept.values()];
}

export async function listResources(connection: Connection, skip: Skip): Promise<{ uri: string }[]> {
  const entries = await connection.list("resources/list", "resources").catch(noneIfUnknown);
  return readEntries(
    "Resource",
    entries,
    (entry) => resourceSchema.parse(withoutNulls(entry)),
    ({ uri }) => uri,
    skip,
  );
}

function noneIfUnknown(error: unknown): [] {
  if (error instanceof RpcError && error.error.code === METHOD_NOT_FOUND) return [];
  throw error;
}

function readPrompt(entry: unknown): Features["prompts"][number] {
  const prompt = withoutNulls(entry);
  return promptSchema.parse(
    Array.isArray(prompt.arguments) ? { ...prompt, arguments: prompt.arguments.map(withoutNulls) } : prompt,
  );
}

/** Rejects when the tools cannot be listed. `skip` is told about whatever else is left out. */
export async function readOffered(connection: Connection, skip: Skip): Promise<Offered> {
  const { capabilities, instructions, modern } = connection;
  const hasOthers = capabilities.prompts ?? capabilities.resources;
  const listed = await connection
    .list("tools/list", "tools")
    .catch((error: unknown) =>
      hasOthers && !capabilities.tools && error instanceof RpcError ? [] : Promise.reject(error),
    );
  const tools = readEntries(
    "Tool",
    listed,
    (entry) => toDefinition(entry, modern),
    ({ name }) => name,
    skip,
  );
  // A bridge to this very bus would list its own resources without end.
  if (connection.name === "toolbus") return { ...NOTHING, tools, isBridge: true };

  const unlisted =
    (what: string) =>
    (error: unknown): [] => {
      skip(`The list of ${what} cannot be read: ${messageOf(error)}.`);
      return [];
    };
  const list = (method: string, field: string): Promise<unknown[]> =>
    connection.list(method, field).catch(noneIfUnknown).catch(unlisted(field));
  const [prompts, resources, templates] = await Promise.all([
    capabilities.prompts ? list("prompts/list", "prompts") : [],
    capabilities.resources ? listResources(connection, skip).catch(unlisted("resources")) : [],
    capabilities.resources ? list("resources/templates/list", "resourceTemplates") : [],
  ]);
  const readTemplate = (entry: unknown): z.infer<typeof templateSchema> => templateSchema.parse(withoutNulls(entry));
  return {
    tools,
    instructions,
    prompts: readEntries("Prompt", prompts, readPrompt, ({ name }) => name, skip),
    resources: capabilities.resources
      ? {
          listed: resources,
          templates: readEntries("Template", templates, readTemplate, ({ uriTemplate }) => uriTemplate, skip),
        }
      : undefined,
  };
}
