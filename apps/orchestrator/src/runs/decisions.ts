import { argumentsSchema, type PendingCall, type Question } from "@toolbus/agent-client";
import { ApiError, invalidRequest } from "../errors.ts";
import { bytesOf } from "../graph/log.ts";
import type { RecordOf, Verdict } from "../graph/records.ts";
import { problemsOf } from "./forms.ts";
import { callIdOf, type Run } from "./run.ts";

/**
 * They are stored as one record, which must fit a NATS message.
 * @limit The answers to tools' questions in one request. More get 400.
 */
const MAX_ANSWERS_BYTES = 256 * 1024;

/** Yes or no to a pending call, or the answer to its question. No declines a question, and yes is no answer to one. */
export type Decision = boolean | { content: unknown };

/**
 * @error not_awaiting_approval 409. The reply is late or repeated, or approves where a question waits. It decided
 * nothing.
 */
export const notAwaiting = (message: string): ApiError =>
  new ApiError({ status: 409, code: "not_awaiting_approval", message });

/** For a reply that was meant for an approval, and finds the run at a question. */
export function asksInstead(pending: PendingCall[]): ApiError {
  const ids = pending.map(({ id }) => id).join(", ");
  return notAwaiting(
    `This run awaits no approval, but the answer to a tool's question: ${ids}. Name it to /answer, or to /reject to decline it.`,
  );
}

function contentOf(name: string, question: Question, given: unknown): Record<string, unknown> {
  const content = argumentsSchema.safeParse(given).data;
  if (!content) throw invalidRequest(`The answer to ${name} must be an object with the fields of its form.`);
  const problems = problemsOf(question, content);
  if (problems) throw invalidRequest(`The answer does not fit the form of ${name}: ${problems}.`);
  return content;
}

function notPending(run: Run, id: string): ApiError {
  if (run.questionIds.includes(id)) return notAwaiting("That question has already been answered or declined.");
  if (run.pending.some(({ question }) => question)) return asksInstead(run.pending);
  return invalidRequest(`No call ${id.slice(0, 100)} awaits approval in this run.`);
}

/** What a `decided` record holds of these decisions, by their ids in `pending`. Throws an `ApiError` unless each fits. */
export function checkDecisions(
  run: Run,
  byId: Record<string, Decision>,
  grounds: Pick<Verdict, "staff" | "reason">,
): Pick<RecordOf<"decided">, "decisions" | "answers"> {
  const decisions: RecordOf<"decided">["decisions"] = [];
  const answers: NonNullable<RecordOf<"decided">["answers"]> = [];
  for (const [id, decision] of Object.entries(byId)) {
    const call = run.pending.find((each) => each.id === id);
    if (!call) throw notPending(run, id);
    const { name, question } = call;
    if (question) {
      if (decision === true) throw asksInstead(run.pending);
      answers.push({ id: callIdOf(call), content: decision ? contentOf(name, question, decision.content) : undefined });
    } else if (typeof decision === "boolean") decisions.push({ id, approved: decision, ...grounds });
    else throw invalidRequest(`${name} has asked no question. Approve or reject it.`);
  }
  if (bytesOf(answers) > MAX_ANSWERS_BYTES)
    throw invalidRequest(`The answers of one request may take ${MAX_ANSWERS_BYTES / 1024} KiB.`);
  return { decisions, answers: answers.length > 0 ? answers : undefined };
}
