/* What revision 2026-07-28 of MCP adds to a `tools/call`. Only in that revision can a call outlive its connection. */
import type { JSONRPCMessage, Tool } from "@modelcontextprotocol/sdk/types.js";
import { headerValue, MODERN_VERSION, paramHeaders } from "@toolbus/runtime";

const VERSION_KEY = "io.modelcontextprotocol/protocolVersion";

/** Goes in the request's `_meta`. */
export function envelope(takesQuestions: boolean): Record<string, unknown> {
  return {
    [VERSION_KEY]: MODERN_VERSION,
    "io.modelcontextprotocol/clientCapabilities": takesQuestions ? { elicitation: { form: {} } } : {},
  };
}

/** Nothing for a message without the envelope. */
export function headersOf(message: JSONRPCMessage, tools: readonly Tool[]): Record<string, string> | undefined {
  if (!("method" in message) || !message.params?._meta?.[VERSION_KEY]) return undefined;
  const { name, arguments: args } = message.params;
  const schema = tools.find((tool) => tool.name === name)?.inputSchema;
  const mayAskForHeaders = JSON.stringify(schema ?? {}).includes('"x-mcp-header"');
  return {
    "mcp-protocol-version": MODERN_VERSION,
    "mcp-method": message.method,
    ...(typeof name === "string" && { "mcp-name": headerValue(name) }),
    ...(mayAskForHeaders && paramHeaders(schema, args)),
  };
}
