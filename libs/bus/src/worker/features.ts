import { hash } from "node:crypto";
import type { Telemetry } from "@toolbus/runtime";
import type { FeatureRequest } from "../client/forward.ts";
import { DEFAULT_TIMEOUT_MS, type FeatureList, FEATURES_DEFINITION } from "../protocol.ts";
import type { ToolResult } from "../result.ts";
import { type Endpoint, type Invocation, resultOfThrow } from "./endpoint.ts";

/** How much of an announcement the URIs may take. The rest are found by their scheme. */
const MAX_URI_CHARS = 64 * 1024;

/** What a worker serves besides tools. */
export interface Features {
  instructions?: string;
  prompts: NonNullable<FeatureList["prompts"]>;
  /** Nothing for a worker that is never asked for a resource. */
  resources?: { listed: { uri: string }[]; templates: NonNullable<FeatureList["resources"]>["templates"] };
  hosted?: boolean;
  timeoutMs?: number;
  /** Gives MCP's result as `structuredContent`. Prompts and templates are listed from the announcement instead. */
  answer(request: FeatureRequest, invocation: Invocation): Promise<ToolResult>;
}

function announce({ listed, templates }: NonNullable<Features["resources"]>): FeatureList["resources"] {
  let room = MAX_URI_CHARS;
  const uris = listed.map(({ uri }) => uri).filter((uri) => (room -= uri.length) >= 0);
  return { uris, templates, digest: hash("sha256", JSON.stringify(listed), "base64url") };
}

export function compileFeatures(features: Features, telemetry: Telemetry): Endpoint {
  const { instructions, prompts, resources, hosted, timeoutMs = DEFAULT_TIMEOUT_MS } = features;
  return {
    definition: FEATURES_DEFINITION,
    features: { instructions, prompts, resources: resources && announce(resources) },
    hosted,
    timeoutMs,
    invoke: (args, invocation) =>
      features
        // The cast: the bridge has held the request to MCP's schema, and whatever else throws here fails its call.
        .answer(args as FeatureRequest, invocation)
        .catch((error: unknown) => resultOfThrow(String(args.method), error, invocation, telemetry)),
  };
}
