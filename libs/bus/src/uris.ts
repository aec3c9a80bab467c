import { UriTemplate } from "@modelcontextprotocol/sdk/shared/uriTemplate.js";

/** Matching a template takes more than linear time. */
export const MAX_URI_LENGTH = 4096;

/** The variables with which an RFC 6570 template gives `uri`, or nothing when it cannot. */
export function matchTemplate(template: string, uri: string): Record<string, string | string[]> | undefined {
  try {
    const found = new UriTemplate(template).match(uri);
    const decode = (value: string | string[]): string | string[] =>
      Array.isArray(value) ? value.map(decodeURIComponent) : decodeURIComponent(value);
    return found ? Object.fromEntries(Object.entries(found).map(([name, value]) => [name, decode(value)])) : undefined;
  } catch {
    return undefined;
  }
}
