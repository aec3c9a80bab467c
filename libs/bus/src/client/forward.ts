import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { type FeatureList, resourceSchema } from "../protocol.ts";
import { mayGetPrompt, mayRead, mayReadAny } from "../reach.ts";
import { failure, textOf, type ToolResult } from "../result.ts";
import { matchTemplate, MAX_URI_LENGTH } from "../uris.ts";
import type { CallListed } from "./call.ts";
import type { FeatureListing, RoutingTable } from "./catalogue.ts";
import type { CallOptions } from "./dispatch.ts";
import { ticketIn } from "./rounds.ts";

/**
 * One stuck worker must not cost a client the resources of the others.
 * @limit How long a worker has to list its resources. One that is slower, or fails, is named in the result's
 * `_meta["toolbus/missing"]`.
 */
const LIST_TIMEOUT_MS = 8000;
const QUOTED_LENGTH = 200;

type Reference = { type: "ref/prompt"; name: string } | { type: "ref/resource"; uri: string };

/** An MCP request that is no tool call, without its `_meta`. */
export type FeatureRequest =
  | { method: "prompts/list" | "resources/list" | "resources/templates/list"; params?: undefined }
  | { method: "prompts/get"; params: { name: string; arguments?: Record<string, string> } }
  | { method: "resources/read" | "resources/subscribe"; params: { uri: string } }
  | {
      method: "completion/complete";
      params: {
        ref: Reference;
        argument: { name: string; value: string };
        context?: { arguments?: Record<string, string> };
      };
    };

export interface ForwardOptions extends CallOptions {
  /** Leaves out every other worker. */
  worker?: string;
}

const schemeOf = (uri: string): string => uri.split(":", 1).join("");

/** How strongly a worker claims a URI. A server may have resources that it never lists, such as those it links to. */
function claimOn(uri: string, { uris, templates }: NonNullable<FeatureList["resources"]>): number {
  const patterns = templates.map(({ uriTemplate }) => uriTemplate);
  if (uris.includes(uri) || patterns.includes(uri)) return 3;
  if (patterns.some((pattern) => matchTemplate(pattern, uri))) return 2;
  return Number([...uris, ...patterns].some((other) => schemeOf(other) === schemeOf(uri)));
}

/** The workers with the strongest claim on a resource. */
export function ownersOf(uri: string, workers: FeatureListing[]): FeatureListing[] {
  const claims = workers.map(({ features: { resources } }) => (resources ? claimOn(uri, resources) : -1));
  return workers.filter((_, at) => claims[at] === Math.max(0, ...claims));
}

const success = (structuredContent: Record<string, unknown>): ToolResult => ({ content: [], structuredContent });
/** Two workers may list the same thing, and clients key their lists. */
const distinct = <T>(entries: T[], idOf: (entry: T) => string): T[] => [
  ...new Map(entries.map((entry) => [idOf(entry), entry])).values(),
];
const listSchema = z.object({ resources: z.array(z.unknown()) });

export async function forward(
  routing: RoutingTable,
  callListed: CallListed,
  request: FeatureRequest,
  options: ForwardOptions,
): Promise<ToolResult> {
  const { caller } = options;
  const only = ticketIn(options)?.worker ?? options.worker;
  const workers = (): FeatureListing[] => routing.features().filter(({ service }) => (only ?? service) === service);
  const send = (listing: FeatureListing, deadline = options.deadline): Promise<ToolResult> => {
    const named = { ...listing, definition: { ...listing.definition, name: request.method } };
    return callListed(routing, named, request, { ...options, deadline });
  };

  async function listResources(): Promise<ToolResult> {
    const asked = mayReadAny(caller) ? workers().filter(({ features }) => features.resources) : [];
    const results = await Promise.all(asked.map((one) => send(one, Date.now() + LIST_TIMEOUT_MS)));
    const [first] = results;
    if (first && results.every(({ isError }) => isError)) return first;
    const resources = results
      .flatMap(({ structuredContent }) => listSchema.safeParse(structuredContent).data?.resources ?? [])
      .flatMap((entry) => resourceSchema.safeParse(entry).data ?? [])
      .filter(({ uri }) => mayRead(caller, uri));
    const missing = results.flatMap((result, at) =>
      result.isError ? { worker: asked[at]?.service, reason: textOf(result) } : [],
    );
    return success({
      resources: distinct(resources, ({ uri }) => uri),
      ...(missing.length > 0 && { _meta: { "toolbus/missing": missing } }),
    });
  }

  /** A name that is not known yet may belong to a worker that has only just started. */
  async function find(choose: () => FeatureListing[]): Promise<FeatureListing[]> {
    if (choose().length === 0) await routing.refresh();
    return choose();
  }

  async function toPrompt(name: string): Promise<ToolResult> {
    const quoted = name.slice(0, QUOTED_LENGTH);
    if (!mayGetPrompt(caller, name)) return failure("forbidden", `This key may not get the prompt ${quoted}.`);
    const owners = await find(() =>
      workers().filter(({ features }) => features.prompts?.some((one) => one.name === name)),
    );
    const [owner] = owners;
    if (!owner) return failure("not_found", `Unknown prompt: ${quoted}. No running worker offers it.`);
    return owners.length > 1 ? conflict(`The prompt ${quoted}`, owners) : send(owner);
  }

  /** Several workers may claim one URI, as file servers do. They are all asked, and must not disagree. */
  async function toResource(uri: string): Promise<ToolResult> {
    if (uri.length > MAX_URI_LENGTH)
      return failure("invalid_arguments", `A URI may have ${MAX_URI_LENGTH} characters.`);
    const quoted = uri.slice(0, QUOTED_LENGTH);
    if (!mayRead(caller, uri)) return failure("forbidden", `This key may not read ${quoted}.`);
    const owners = await find(() => ownersOf(uri, workers()));
    const results = await Promise.all(owners.map((owner) => send(owner)));
    const [found, ...more] = results.filter(({ isError }) => !isError);
    if (found && more.some((other) => !isDeepStrictEqual(other.structuredContent, found.structuredContent))) {
      return conflict(
        `The resource ${quoted}`,
        owners.filter((_, at) => !results[at]?.isError),
      );
    }
    return found ?? results[0] ?? failure("not_found", `Resource not found: ${quoted}`, { uri });
  }

  switch (request.method) {
    case "prompts/list": {
      const prompts = workers().flatMap(({ features }) => features.prompts ?? []);
      return success({
        prompts: distinct(prompts, ({ name }) => name).filter(({ name }) => mayGetPrompt(caller, name)),
      });
    }
    case "resources/templates/list": {
      const templates = workers().flatMap(({ features }) => features.resources?.templates ?? []);
      return success({
        resourceTemplates: distinct(templates, ({ uriTemplate }) => uriTemplate).filter(({ uriTemplate }) =>
          mayRead(caller, uriTemplate),
        ),
      });
    }
    case "resources/list":
      return listResources();
    case "prompts/get":
      return toPrompt(request.params.name);
    case "completion/complete": {
      const { ref } = request.params;
      return ref.type === "ref/prompt" ? toPrompt(ref.name) : toResource(ref.uri);
    }
    default:
      return toResource(request.params.uri);
  }
}

function conflict(what: string, owners: FeatureListing[]): ToolResult {
  const names = owners.map(({ service }) => service).join(" and ");
  return failure(
    "conflict",
    `${what} is claimed by different workers: ${names}. Stop one, or name one in _meta["toolbus/worker"].`,
  );
}
