import type { IncomingHttpHeaders } from "node:http";
import { isContainer } from "@toolbus/runtime/json";

// What hand-written clients send, and the SDK would refuse.

const BOTH = "application/json, text/event-stream";

/** A client that accepts anything accepts the two types that MCP asks it to name. */
export function acceptAnything(headers: IncomingHttpHeaders): void {
  if (headers.accept?.includes("*/*") ?? true) headers.accept = BOTH;
}

/** Takes null for `params`, or for one of them, as leaving it out. It changes the message, or each of a batch. */
export function dropNulls(message: unknown): void {
  if (Array.isArray(message)) return message.forEach(dropNulls);
  if (!isContainer(message)) return;
  const { params } = message;
  if (params === null) delete message.params;
  else if (isContainer(params)) for (const key in params) if (params[key] === null) delete params[key];
}
