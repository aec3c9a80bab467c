export const REVISIONS = ["2025-11-25", "2026-07-28"] as const;

/** How to start a stdio server. */
export interface Command {
  command: string;
  args: string[];
  /** All that the child gets, besides the SDK's safe defaults. */
  env: Record<string, string>;
  cwd?: string;
}

/** Where a Streamable HTTP or SSE server is. */
export interface Address {
  url: string;
  headers: Record<string, string>;
}

/** One MCP server, and how to serve it. */
export type ServerSpec = (Command | Address) & {
  /** Its key in a config file. */
  key?: string;
  /** The worker's name, when the user chose one. */
  worker?: string;
  /** Goes before the name of each tool and prompt. */
  prefix?: string;
  /** Each session gets a connection of its own. */
  stateful?: boolean;
  /** False tells a server of the 2025 revisions that its client takes no elicitation and no sampling. */
  questions?: boolean;
  /** For a server that speaks both, when the host's own choice does not suit it. */
  revision?: (typeof REVISIONS)[number];
};

/** For messages. A URL's path and query may hold a token. */
export function titleOf(spec: ServerSpec): string {
  return spec.key ?? ("url" in spec ? new URL(spec.url).origin : spec.command);
}

/** Throws the reason why `fetch` would refuse it, without repeating it. */
export function checkAddress(address: Address): Address {
  const url = URL.canParse(address.url) ? new URL(address.url) : undefined;
  if (!url || !/^https?:$/.test(url.protocol)) throw new Error("the URL must begin with http:// or https://");
  if (url.username || url.password) throw new Error("give the URL's user and password in an Authorization header");
  for (const [name, value] of Object.entries(address.headers)) {
    if (!/^[\w!#$%&'*+.^`|~-]+$/.test(name)) throw new Error("a header's name must be letters, digits and dashes");
    if (!/^[\t -~]*$/.test(value)) throw new Error(`the header ${name} must be one line of ASCII`);
  }
  return address;
}
