import { UriTemplate } from "@modelcontextprotocol/sdk/shared/uriTemplate.js";

/**
 * Matching a template takes more than linear time.
 * @limit Characters in a resource's URI. A longer one is refused.
 */
export const MAX_URI_LENGTH = 4096;

type Variables = Record<string, string | string[]>;

const decode = (value: string | string[]): string | string[] =>
  Array.isArray(value) ? value.map(decodeURIComponent) : decodeURIComponent(value);

/** The variables with which an RFC 6570 template gives `uri`, or nothing when it cannot. */
export function matchTemplate(template: string, uri: string): Variables | undefined {
  // The SDK wants every variable of a query, in its order.
  const [, start = template, names] = /^(.*)\{\?([^}]*)}$/s.exec(template) ?? [];
  const at = names === undefined || !uri.includes("?") ? uri.length : uri.indexOf("?");
  const query = [...new URLSearchParams(uri.slice(at))].filter(([name]) => names?.split(",").includes(name));
  try {
    const found = new UriTemplate(start).match(uri.slice(0, at));
    return found
      ? Object.fromEntries([...Object.entries(found).map(([name, value]) => [name, decode(value)]), ...query])
      : undefined;
  } catch {
    return undefined;
  }
}
