import { argumentsSchema, type PendingCall, type Question } from "@toolbus/agent-client";
import { invalidRequest } from "../errors.ts";
import { bytesOf } from "../graph/log.ts";
import type { RecordOf } from "../graph/records.ts";
import { problemsOf } from "./forms.ts";

/** They are stored as one record, which must fit a NATS message. */
const MAX_ANSWERS_BYTES = 256 * 1024;

/** Yes or no to a pending call, or the answer to its question. To a question, yes is an empty form and no declines. */
export type Decision = boolean | { content: unknown };

function contentOf(name: string, question: Question, decision: Decision): Record<string, unknown> | undefined {
  if (decision === false) return undefined;
  const content = decision === true ? {} : argumentsSchema.safeParse(decision.content).data;
  if (!content) throw invalidRequest(`The answer to ${name} must be an object with the fields of its form.`);
  const problems = problemsOf(question, content);
  if (!problems) return content;
  throw invalidRequest(
    decision === true
      ? `${name} asks a question, so it needs an answer and not an approval: ${problems}. Post the answer to /answer, or reject it.`
      : `The answer does not fit the form of ${name}: ${problems}.`,
  );
}

/** What a `decided` record holds of these decisions, by call id. Throws an `ApiError` unless each fits its call. */
export function checkDecisions(
  pending: PendingCall[],
  byId: Record<string, Decision>,
): Pick<RecordOf<"decided">, "decisions" | "answers"> {
  const decisions: RecordOf<"decided">["decisions"] = [];
  const answers: NonNullable<RecordOf<"decided">["answers"]> = [];
  for (const [id, decision] of Object.entries(byId)) {
    const call = pending.find((each) => each.id === id);
    if (!call) throw invalidRequest(`No call ${id.slice(0, 100)} awaits approval in this run.`);
    if (call.question) answers.push({ id, content: contentOf(call.name, call.question, decision) });
    else if (typeof decision === "boolean") decisions.push({ id, approved: decision });
    else throw invalidRequest(`${call.name} has asked no question. Approve or reject it.`);
  }
  if (bytesOf(answers) > MAX_ANSWERS_BYTES)
    throw invalidRequest(`The answers of one request may take ${MAX_ANSWERS_BYTES / 1024} KiB.`);
  return { decisions, answers: answers.length > 0 ? answers : undefined };
}
