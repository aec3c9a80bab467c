/* What revision 2026-07-28 of MCP adds to a `tools/call`. Only in that revision can a call outlive its connection. */
import type { JSONRPCMessage, Tool } from "@modelcontextprotocol/sdk/types.js";
import { z } from "zod";

const VERSION = "2026-07-28";
const VERSION_KEY = "io.modelcontextprotocol/protocolVersion";

/** Goes in the request's `_meta`. */
export function envelope(takesQuestions: boolean): Record<string, unknown> {
  return {
    [VERSION_KEY]: VERSION,
    "io.modelcontextprotocol/clientCapabilities": takesQuestions ? { elicitation: { form: {} } } : {},
  };
}

const object = z.record(z.string(), z.unknown());
const propertySchema = z.object({ "x-mcp-header": z.string().optional(), properties: object.optional() });

function headerValue(text: string): string {
  const isPlain = /^[!-~]([ -~]*[!-~])?$/.test(text) && !text.startsWith("=?");
  return isPlain ? text : `=?base64?${Buffer.from(text).toString("base64")}?=`;
}

/** A schema may ask for an argument to be repeated in a header, and a server then refuses a call without it. */
function argumentHeaders(schema: unknown, value: unknown): [string, string][] {
  const { "x-mcp-header": name, properties = {} } = propertySchema.safeParse(schema).data ?? {};
  if (typeof value === "string" || typeof value === "number" || typeof value === "boolean")
    return name && /^[\w!#$%&'*+.^`|~-]+$/.test(name) ? [[`mcp-param-${name}`, headerValue(String(value))]] : [];
  return Object.entries(object.safeParse(value).data ?? {}).flatMap(([key, inner]) =>
    Object.hasOwn(properties, key) ? argumentHeaders(properties[key], inner) : [],
  );
}

/** Nothing for a message without the envelope. */
export function headersOf(message: JSONRPCMessage, tools: readonly Tool[]): Record<string, string> | undefined {
  if (!("method" in message) || !message.params?._meta?.[VERSION_KEY]) return undefined;
  const { name, arguments: args } = message.params;
  const schema = tools.find((tool) => tool.name === name)?.inputSchema;
  const mayAskForHeaders = JSON.stringify(schema ?? {}).includes('"x-mcp-header"');
  return {
    "mcp-protocol-version": VERSION,
    "mcp-method": message.method,
    ...(typeof name === "string" && { "mcp-name": headerValue(name) }),
    ...(mayAskForHeaders && Object.fromEntries(argumentHeaders(schema, args))),
  };
}
