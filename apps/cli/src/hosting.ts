import type { HostOptions, ServerSpec } from "@toolbus/mcp-host";

/** How to host a server, as the options of `toolbus host` and the keys of `toolbus.yaml` both say it. */
export interface HostingOptions extends Pick<ServerSpec, "prefix" | "stateful" | "questions" | "revision"> {
  env?: Record<string, string>;
  concurrency?: number;
  /** In seconds. */
  timeout?: number;
  maxSessions?: number;
  /** In seconds. */
  idle?: number;
}

export type HostLimits = Omit<HostOptions, "signal" | "succeeds">;

export function limitsOf({ concurrency, timeout, maxSessions, idle }: Omit<HostingOptions, "env">): HostLimits {
  return { concurrency, timeoutMs: timeout && Math.ceil(timeout * 1000), maxSessions, idleMs: idle && idle * 1000 };
}

/** What a server's own entry in a config file says comes first, but for `env`. */
export function withOptions(
  spec: ServerSpec,
  { prefix, stateful, questions, revision, env }: HostingOptions,
): ServerSpec {
  return {
    ...spec,
    prefix: spec.prefix ?? prefix,
    stateful: spec.stateful ?? stateful,
    questions: spec.questions ?? questions,
    revision: spec.revision ?? revision,
    ...("env" in spec && { env: { ...spec.env, ...env } }),
  };
}
