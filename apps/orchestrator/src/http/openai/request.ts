import { z } from "zod";
import { invalidRequest } from "../../errors.ts";
import { MAX_QUESTION_CHARS } from "../run-input.ts";

const part = z.object({ type: z.string(), text: z.string().optional() });

const message = z.object({
  role: z.enum(["system", "developer", "user", "assistant", "tool", "function"]),
  content: z
    .union([z.string(), z.array(part)], "must be text or a list of parts")
    .nullish()
    .describe(
      "To a tool's question, answer with the value of its one field, `name: value` lines, or a JSON object. A field " +
        "left out takes its default, and a misfit is asked again. `/decline` declines, as does `reject` unless it is " +
        "a choice. While only staff's calls wait, `reject` withdraws them, and anything else asks how they stand.",
    ),
});

/** The part of OpenAI's request that a run uses. Other fields, the client's tools among them, are ignored. */
export const chatRequestSchema = z.object({
  model: z.string().describe("An assistant's name."),
  messages: z
    .array(message)
    .min(1, "must end with the user's question")
    .describe(
      "The last is the question, in text only. System messages count as the user's words. After a reply that ends " +
        "in `(run …, event N)`, send that reply back unchanged, then `approve`, `yes`, `确认`, `確認` or `同意`, or else " +
        "`reject`, `no` or `取消`. Anything else cancels the waiting run and is a new question.",
    ),
  stream: z
    .boolean()
    .nullish()
    .describe(
      "A stream has a comment every 15 seconds, and a failure as an `error` event. If the model starts again in " +
        "other words, the stream keeps the fragment and says so.",
    ),
  stream_options: z.object({ include_usage: z.boolean().nullish() }).nullish(),
});

type Message = z.infer<typeof message>;

export interface Conversation {
  question: string;
  earlier: { role: "user" | "assistant"; content: string; pinned?: boolean }[];
}

function textOf({ content }: Message): string {
  const texts = Array.isArray(content) ? content.flatMap(({ text }) => text ?? []) : [content ?? ""];
  return texts.join("\n").trim();
}

const isSystem = ({ role }: Message): boolean => role === "system" || role === "developer";

function questionIn(last: Message | undefined): string {
  if (last?.role !== "user") throw invalidRequest("The messages must end with the user's question.");
  const other = Array.isArray(last.content) && last.content.find(({ text }) => text === undefined);
  if (other)
    throw invalidRequest(
      `Only text can be read, and the question has a part without any (${other.type.slice(0, 40)}).`,
    );
  const question = textOf(last);
  if (!question) throw invalidRequest("The question is empty.");
  if (question.length > MAX_QUESTION_CHARS)
    throw invalidRequest(`The question is over ${MAX_QUESTION_CHARS} characters.`);
  return question;
}

/**
 * The last question and what was said before it. Front ends put documents and preferences in system messages, so
 * those are kept, but with no more authority than the user's own words. Throws a 400 when there is no question.
 */
export function readConversation(messages: Message[]): Conversation {
  const turns = messages.filter((each) => !isSystem(each));
  const earlier = [...messages.filter(isSystem), ...turns.slice(0, -1)]
    .filter(({ role }) => role !== "tool" && role !== "function")
    .map((each): Conversation["earlier"][number] => ({
      role: each.role === "assistant" ? "assistant" : "user",
      content: textOf(each),
      ...(isSystem(each) && { pinned: true }),
    }));
  return { question: questionIn(turns.at(-1)), earlier: earlier.filter(({ content }) => content) };
}
