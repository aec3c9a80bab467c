import { createHmac, randomBytes, timingSafeEqual } from "node:crypto";
import { type InputRequiredResult, ProtocolError, ProtocolErrorCode } from "@modelcontextprotocol/server";
import { type Bus, questionsIn, type ToolResult } from "@toolbus/bus";
import { z } from "zod";
import type { McpRequest } from "./request.ts";
import { wellFormed } from "./well-formed.ts";

/**
 * @limit How long a question's `requestState` lasts in MCP 2026-07-28, for the same key and request. Then it gets
 * -32602.
 */
const VALID_MS = 7 * 24 * 60 * 60 * 1000;

/**
 * In revision 2026-07-28 a client carries a request's state from a question to its answer. Workers trust that state, so
 * it is signed for one key and one request, with a secret that every bridge shares.
 */
export interface RequestStates {
  /** A worker's questions as the client's result. */
  seal(request: McpRequest, questions: ToolResult): Promise<InputRequiredResult>;
  /** The worker's state. Throws a `ProtocolError` for one that is altered, old or another request's. */
  open(request: McpRequest): Promise<string>;
}

/** @stored mcp-secret 1 The secret with which bridges sign a question's state. Kept for good. */
export function openRequestStates(bus: Bus): RequestStates {
  let secret: string | undefined;
  async function readSecret(): Promise<string> {
    const bucket = await bus.bucket({ name: "mcp-secret", version: 1, schema: z.string() });
    return String(
      await bucket.update("request-state", (stored) => (stored ? undefined : randomBytes(32).toString("hex"))),
    );
  }

  async function sign({ client, method, params }: McpRequest, expires: string, state: string): Promise<string> {
    const { name, uri, arguments: args = {} }: Record<string, unknown> = { ...params };
    const signed = JSON.stringify([client.key, method, name ?? uri, args, expires, state]);
    const signature = createHmac("sha256", (secret ??= await readSecret()))
      .update(signed)
      .digest("base64url");
    return `${expires}.${state}.${signature}`;
  }

  return {
    async seal(request, result) {
      const { inputRequests, requestState = "" } = wellFormed(questionsIn(result) ?? {});
      const sealed = await sign(
        request,
        String(Date.now() + VALID_MS),
        Buffer.from(requestState).toString("base64url"),
      );
      // The cast: workers own their questions.
      return { resultType: "input_required", inputRequests, requestState: sealed } as InputRequiredResult;
    },
    async open(request) {
      const { requestState = "" } = request;
      const [expires = "", state = ""] = requestState.split(".");
      const [given, right] = [Buffer.from(requestState), Buffer.from(await sign(request, expires, state))];
      if (given.length === right.length && timingSafeEqual(given, right) && Number(expires) > Date.now()) {
        return Buffer.from(state, "base64url").toString();
      }
      const message = "The requestState has expired, or is not this request's. Start the request again without it.";
      throw new ProtocolError(ProtocolErrorCode.InvalidParams, message, { reason: "invalid_request_state" });
    },
  };
}
