import { messageOf, UserError } from "@toolbus/runtime";
import { z } from "zod";
import type { Bus } from "../bus.ts";
import type { FeatureRequest } from "../client/forward.ts";
import { promptSchema, resourceSchema, templateSchema } from "../protocol.ts";
import { ToolError } from "../result.ts";
import type { Prompt, Resource, ToolContext, WorkerModule, WorkerParts } from "../tool.ts";
import { matchTemplate } from "../uris.ts";
import type { Features } from "./features.ts";
import type { Worker, WorkerOptions } from "./worker.ts";

/** MCP's own limit. */
const MAX_COMPLETIONS = 100;

const method = z.custom((value) => typeof value === "function", "must be a function");
const complete = z.record(z.string(), method).optional();
const distinct = (names: unknown[]): boolean => new Set(names).size === names.length;

/** Users' modules are plain JavaScript, so nothing is taken on trust. Tools are checked as they are compiled. */
const partsSchema = z.strictObject({
  tools: z.array(z.unknown()).optional(),
  instructions: z.string().optional(),
  start: method.optional(),
  prompts: z
    .array(promptSchema.extend({ get: method, complete }))
    .refine((all) => distinct(all.map(({ name }) => name)), "a name is used twice")
    .optional(),
  resources: z
    .array(
      resourceSchema
        .extend({ uri: z.url().optional(), uriTemplate: z.string().optional(), read: method, complete })
        .refine(({ uri, uriTemplate }) => !uri !== !uriTemplate, "needs either uri or uriTemplate"),
    )
    .refine((all) => distinct(all.map(({ uri, uriTemplate }) => uri ?? uriTemplate)), "a URI is used twice")
    .optional(),
});

const contents = z.union([z.looseObject({ text: z.string() }), z.looseObject({ blob: z.base64() })]);
const readSchema = z.looseObject({ contents: z.array(contents.and(z.looseObject({ uri: z.string() }))) });
const message = z.looseObject({ role: z.enum(["user", "assistant"]), content: z.looseObject({ type: z.string() }) });
const messagesSchema = z.looseObject({ messages: z.array(message) });

function checked<T>(schema: z.ZodType<T>, returned: unknown, name: string): T {
  const { data, error } = schema.safeParse(returned);
  if (error) throw new ToolError("invalid_result", `${name} gave a wrong result: ${messageOf(error)}.`);
  return data;
}

const addressOf = (resource: Resource): string => ("uri" in resource ? resource.uri : resource.uriTemplate);
/**
 * @error not_found There is no such route (404), resource or prompt. MCP clients get -32602, even where a hosted server
 * says -32002.
 */
const notFound = (uri: string): ToolError =>
  new ToolError("not_found", `Resource not found: ${uri}`, { details: { uri } });

function locate(resources: readonly Resource[], uri: string): [Resource, Record<string, string | string[]>] {
  const exact = resources.find((one) => "uri" in one && one.uri === uri);
  if (exact) return [exact, {}];
  for (const resource of resources) {
    const variables = "uriTemplate" in resource && matchTemplate(resource.uriTemplate, uri);
    if (variables) return [resource, variables];
  }
  throw notFound(uri);
}

async function read(resources: readonly Resource[], uri: string, context: ToolContext): Promise<object> {
  const [resource, variables] = locate(resources, uri);
  const found = await resource.read(variables, context);
  const { mimeType } = resource;
  if (found === undefined) throw notFound(uri);
  if (typeof found === "string") return { contents: [{ uri, mimeType, text: found }] };
  if (found instanceof Uint8Array)
    return { contents: [{ uri, mimeType, blob: Buffer.from(found).toString("base64") }] };
  return checked(readSchema, found, resource.name);
}

async function get(prompt: Prompt, args: Record<string, string>, context: ToolContext): Promise<object> {
  const missing = prompt.arguments?.flatMap(({ name, required }) => (required && args[name] === undefined ? name : []));
  if (missing?.length)
    throw new ToolError("invalid_arguments", `The prompt ${prompt.name} needs ${missing.join(", ")}.`);
  const given = await prompt.get(args, context);
  if (typeof given !== "string") return checked(messagesSchema, given, prompt.name);
  return { messages: [{ role: "user", content: { type: "text", text: given } }] };
}

function featuresOf({ instructions, prompts = [], resources = [] }: WorkerParts): Features | undefined {
  if (!instructions && prompts.length + resources.length === 0) return undefined;
  // Their functions fall away when they are written as JSON.
  const entries = resources.map(({ complete: _complete, ...entry }) => entry);
  const listed = entries.flatMap((entry) => resourceSchema.safeParse(entry).data ?? []);
  const templates = entries.flatMap((entry) => templateSchema.safeParse(entry).data ?? []);

  function promptNamed(name: string): Prompt {
    const prompt = prompts.find((one) => one.name === name);
    if (!prompt) throw new ToolError("not_found", `Unknown prompt: ${name}.`);
    return prompt;
  }

  async function answer(request: FeatureRequest, context: ToolContext): Promise<object> {
    switch (request.method) {
      case "resources/read":
        return read(resources, request.params.uri, context);
      case "resources/subscribe":
        locate(resources, request.params.uri);
        return {};
      case "prompts/get":
        return get(promptNamed(request.params.name), request.params.arguments ?? {}, context);
      case "completion/complete": {
        const { ref, argument, context: { arguments: others = {} } = {} } = request.params;
        const owner =
          ref.type === "ref/prompt" ? promptNamed(ref.name) : resources.find((one) => addressOf(one) === ref.uri);
        const completer = new Map(Object.entries(owner?.complete ?? {})).get(argument.name);
        const all = checked(
          z.array(z.string()),
          (await completer?.(argument.value, others, context)) ?? [],
          argument.name,
        );
        return {
          completion: {
            values: all.slice(0, MAX_COMPLETIONS),
            total: all.length,
            hasMore: all.length > MAX_COMPLETIONS,
          },
        };
      }
      default:
        return { resources: listed };
    }
  }

  return {
    instructions,
    prompts: prompts.map(({ complete: _complete, ...entry }) => entry),
    resources: resources.length > 0 ? { listed, templates } : undefined,
    answer: async (request, { context }) => ({
      content: [],
      structuredContent: { ...(await answer(request, context)) },
    }),
  };
}

function check(parts: WorkerModule): WorkerModule {
  const { error } = partsSchema.safeParse(parts);
  if (error) throw new UserError(`The worker cannot be served: ${messageOf(error)}.`, { cause: error });
  return parts;
}

interface ModuleOptions extends Pick<WorkerOptions, "name" | "succeeds" | "concurrency"> {
  /** Is given what the module would serve, once its `start` has ended. It may refuse by throwing. */
  beforeServing?(this: void, parts: WorkerParts): Promise<void>;
}

/** Serves a user's module, once it has started, until the bus closes. Throws a `UserError` that names what is wrong with it. */
export async function serveModule(
  bus: Bus,
  module: WorkerModule,
  { beforeServing, ...options }: ModuleOptions,
): Promise<Worker> {
  let parts = check(module);
  let worker: Worker | undefined = undefined;
  await module.start?.({
    update(changed) {
      const next = check({ ...parts, ...changed });
      worker?.update(next.tools ?? [], featuresOf(next));
      parts = next;
    },
    resourceUpdated: (uri) => worker?.notify({ method: "notifications/resources/updated", params: { uri } }),
  });
  await beforeServing?.(parts);
  const first = parts;
  worker = await bus.serve({ ...options, tools: first.tools ?? [], features: featuresOf(first) });
  if (parts !== first) worker.update(parts.tools ?? [], featuresOf(parts));
  return worker;
}
