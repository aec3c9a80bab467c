import type { PendingCall } from "@toolbus/agent-client";
import { z } from "zod";
import type { Decision } from "../runs/decisions.ts";
import type { ClientHistory } from "../runs/start.ts";

/** @limit A question to an assistant, with any text that a chat front end attaches. A longer one gets 400. */
export const MAX_QUESTION_CHARS = 100_000;

const id = z.string().min(1).max(200);

const text = z.union(
  [
    z.string(),
    z
      .array(z.object({ type: z.literal("text"), text: z.string() }))
      .transform((parts) => parts.map((part) => part.text).join("\n")),
  ],
  "must be text",
);

const question = z.object({
  role: z.literal("user", "must be user, since the last message is the question"),
  content: text.pipe(
    z
      .string()
      .trim()
      .min(1, "must not be empty")
      .max(MAX_QUESTION_CHARS, `must be at most ${MAX_QUESTION_CHARS} characters`),
  ),
});

const message = z.object({ role: z.string(), content: z.unknown().optional() });

/** Only what was said: the prompt and tool results are the server's to supply. */
function textMessage({ role, content }: z.infer<typeof message>): ClientHistory {
  const said = text.safeParse(content).data?.trim();
  return said && (role === "user" || role === "assistant") ? [{ role, content: said }] : [];
}

const answer = z.object({
  interruptId: z.string(),
  status: z.enum(["resolved", "cancelled"]),
  payload: z.unknown().optional(),
});

const approval = z.union([z.literal(true), z.object({ approved: z.literal(true) })]);

/**
 * What an entry of `resume` means for the calls that are pending. Only a plain yes approves. For a client that has to
 * answer every interrupt, no payload leaves a call to the staff that it waits for.
 */
export function decisionOf(
  { interruptId, status, payload }: z.infer<typeof answer>,
  pending: PendingCall[],
): Decision | undefined {
  if (status === "cancelled") return false;
  const call = pending.find((each) => each.id === interruptId);
  if (call?.approver === "staff" && (payload ?? undefined) === undefined) return undefined;
  return call?.question ? { content: payload ?? {} } : approval.safeParse(payload).success;
}

/** A question, or with `resume` the answers to a run's interrupts. */
export type RunInput = { threadId: string; runId: string } & (
  | { question: string; earlier: ClientHistory }
  | { resume: z.infer<typeof answer>[] }
);

/** The part of AG-UI's `RunAgentInput` that a run uses. */
export const runInputSchema = z
  .object({
    threadId: id,
    runId: id,
    messages: z
      .array(message)
      .describe(
        "The last is the question. The server keeps a thread's history, so earlier ones count only in a new thread.",
      ),
    resume: z
      .array(answer)
      .nullish()
      .describe(
        "An entry for each interrupt. `resolved` with the payload `{ approved: true }` approves a call, and with a " +
          "form's content answers a question. `cancelled` rejects or declines. Leave out one that has " +
          "`metadata.approver`, or give it no payload, and follow the run's events once staff have decided.",
      ),
  })
  .transform(({ threadId, runId, messages, resume }, context): RunInput => {
    if (resume?.length) return { threadId, runId, resume };
    if (messages.length === 0) {
      context.addIssue({ code: "custom", message: "must end with the user's question", path: ["messages"] });
      return z.NEVER;
    }
    const last = question.safeParse(messages.at(-1));
    if (last.success) {
      return { threadId, runId, question: last.data.content, earlier: messages.slice(0, -1).flatMap(textMessage) };
    }
    for (const { message: complaint, path } of last.error.issues) {
      context.addIssue({ code: "custom", message: complaint, path: ["messages", messages.length - 1, ...path] });
    }
    return z.NEVER;
  });
