// What a client of MCP's revision 2026-07-28 repeats in HTTP headers.
import { z } from "zod";
import { isContainer, LongInteger } from "./json.ts";

export const MODERN_VERSION = "2026-07-28";

const HEADER_NAME = /^[\w!#$%&'*+.^`|~-]+$/;

const propertySchema = z.object({
  "x-mcp-header": z.string().optional(),
  properties: z.record(z.string(), z.unknown()).optional(),
});

export function headerValue(text: string): string {
  return /^(?!=\?)[!-~]([ -~]*[!-~])?$/.test(text) ? text : `=?base64?${Buffer.from(text).toString("base64")}?=`;
}

/** A schema may ask for an argument to be repeated in a header, and a server then refuses a call without it. */
export function paramHeaders(schema: unknown, value: unknown): Record<string, string> {
  const { "x-mcp-header": name, properties = {} } = propertySchema.safeParse(schema).data ?? {};
  if (
    typeof value === "string" ||
    typeof value === "number" ||
    typeof value === "boolean" ||
    value instanceof LongInteger
  ) {
    return name && HEADER_NAME.test(name) ? { [`mcp-param-${name}`]: headerValue(value.toString()) } : {};
  }
  const inner = isContainer(value) ? Object.entries(value).filter(([key]) => Object.hasOwn(properties, key)) : [];
  return Object.assign({}, ...inner.map(([key, item]) => paramHeaders(properties[key], item)));
}
