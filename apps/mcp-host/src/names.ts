import { createHash } from "node:crypto";
import type { Command, ServerSpec } from "./server-spec.ts";

const MAX_NAME_LENGTH = 64;
const DIGEST_LENGTH = 8;

/** Words of a command line that say how a server is run, not which one it is. */
const PLUMBING =
  /^(node|npx|npm|pnpm|bunx?|deno|tsx|uvx?|pipx|python\d*|docker|cmd|c|sh|run|exec|dlx|dist|build|src|index|main|)$/;

/** `text`, cut to leave room for a digest of `identity`. */
function withDigest(text: string, separator: string, identity: unknown): string {
  const digest = createHash("sha256").update(JSON.stringify(identity)).digest("hex").slice(0, DIGEST_LENGTH);
  return `${text.slice(0, MAX_NAME_LENGTH - DIGEST_LENGTH - 1)}${separator}${digest}`;
}

function labelOf({ command, args }: Command): string | undefined {
  return [command, ...args]
    .filter((word) => /^[^-=][^=]*$/.test(word) && !word.includes("://"))
    .map((word) => word.split(/[/\\]/).map((step) => step.replace(/[.@].*/s, "")))
    .find((steps, at) => at > 0 || !PLUMBING.test(steps.at(-1) ?? ""))
    ?.findLast((step) => !PLUMBING.test(step));
}

/**
 * The same for servers that are started alike, and only for those. Two copies of one program that serve different
 * folders or accounts must not share a queue, or each call would go to either.
 */
export function workerName(spec: ServerSpec): string {
  if (spec.worker !== undefined) return spec.worker;
  const label =
    (spec.key ?? ("url" in spec ? new URL(spec.url).hostname : labelOf(spec)))?.match(/\w+/g)?.join("-") ?? "mcp";
  const sorted = (pairs: object): unknown[] => Object.entries(pairs).sort(([a], [b]) => (a < b ? -1 : 1));
  const server =
    "url" in spec ? [spec.url, sorted(spec.headers)] : [spec.command, spec.args, sorted(spec.env), spec.cwd];
  return withDigest(label, "-", [...server, spec.prefix, ...(spec.stateful ? ["stateful"] : [])]);
}

export function withPrefix(name: string, prefix = ""): string {
  return /[^_-]$/.test(prefix) ? `${prefix}_${name}` : prefix + name;
}

/** Maps a server's tool names to distinct ones that the bus and every model accept, whatever their order. */
export function safeNames(names: string[], prefix = ""): Map<string, string> {
  const start = withPrefix("", prefix);
  const plain = (name: string): string => `${start}${name}`.replace(/[^\w-]+/g, "_").replace(/^(?![A-Za-z_])/, "_");
  const claims = new Map<string, number>();
  for (const name of new Set(names)) claims.set(plain(name), (claims.get(plain(name)) ?? 0) + 1);

  return new Map(
    names.map((name) => {
      const safe = plain(name);
      const isOwn = safe === start + name || (claims.get(safe) === 1 && /^[ -~]+$/.test(name));
      return [name, isOwn && safe.length <= MAX_NAME_LENGTH ? safe : withDigest(safe, "_", name)];
    }),
  );
}
