import { randomUUID } from "node:crypto";
import { type JSONRPCMessage, ProtocolError, ProtocolErrorCode } from "@modelcontextprotocol/server";
import type { Bus, InputRequest } from "@toolbus/bus";
import { parseJson } from "@toolbus/runtime";
import { z } from "zod";
import type { Client } from "./request.ts";

const TOPIC = "mcp-answer";
/** @limit How long a client of MCP's 2025 revisions has to answer a question. Then the tool is told that it did not. */
export const ANSWER_TIMEOUT_MS = 30 * 60 * 1000;
/**
 * An answer goes to every bridge in one message.
 * @limit Such an answer, over HTTP.
 */
const MAX_ANSWER_BYTES = 900 * 1024;

const answerSchema = z.object({
  id: z.string().max(64),
  method: z.undefined().optional(),
  result: z.looseObject({}).optional(),
  error: z.object({ code: z.int(), message: z.string() }).optional(),
});
const relayedSchema = answerSchema.extend({ session: z.string() });

/** Clients of the 2025 revisions are asked on their request's stream, and post the answer to any bridge. */
export interface Questions {
  /** Rejects with the client's own error, or when it takes too long. */
  ask(
    client: Client,
    question: InputRequest,
    send: (message: JSONRPCMessage) => void,
    signal: AbortSignal,
  ): Promise<unknown>;
  /** Tells every bridge of the answers in a message or a batch. */
  relayAnswers(session: string, body: unknown): void;
  close(): void;
}

/** Those revisions want an id on a question that sends the user to a page. */
export function forOlderClient({ method, params }: InputRequest): InputRequest {
  return { method, params: params?.mode === "url" ? { elicitationId: randomUUID(), ...params } : params };
}

export function openQuestions(bus: Bus): Questions {
  const waiting = new Map<string, (answer: z.infer<typeof relayedSchema>) => void>();
  return {
    ask(client, question, send, signal) {
      const id = randomUUID();
      let timer: NodeJS.Timeout | undefined;
      return new Promise((resolve, reject) => {
        function giveUp(reason: string): void {
          if (waiting.has(id))
            send({ jsonrpc: "2.0", method: "notifications/cancelled", params: { requestId: id, reason } });
          reject(new Error(reason));
        }
        timer = setTimeout(giveUp, ANSWER_TIMEOUT_MS, `No answer came within ${ANSWER_TIMEOUT_MS / 60_000} minutes.`);
        signal.addEventListener("abort", () => giveUp("The request was cancelled."));
        waiting.set(id, ({ session, result, error }) => {
          if (session !== client.session) return;
          if (error) reject(new ProtocolError(error.code, error.message));
          else resolve(result ?? {});
        });
        send({ jsonrpc: "2.0", id, ...forOlderClient(question) });
      }).finally(() => {
        clearTimeout(timer);
        waiting.delete(id);
      });
    },
    relayAnswers(session, body) {
      for (const message of [body].flat()) {
        const { data } = answerSchema.safeParse(message);
        if (!data) continue;
        const text = JSON.stringify({ ...data, session });
        const error = {
          code: ProtocolErrorCode.InvalidRequest,
          message: `The answer is over ${MAX_ANSWER_BYTES / 1024} KiB.`,
        };
        bus.broadcast(
          TOPIC,
          Buffer.byteLength(text) <= MAX_ANSWER_BYTES ? text : JSON.stringify({ id: data.id, session, error }),
        );
      }
    },
    close: bus.listen(TOPIC, (text) => {
      const answer = relayedSchema.parse(parseJson(text));
      waiting.get(answer.id)?.(answer);
    }),
  };
}
