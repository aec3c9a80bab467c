/* A test case, as a run is exported and as a person edits it. */
import { isTimeZone } from "@toolbus/runtime/dates";
import { z } from "zod";
import { assistantSchema } from "../assistants/assistant.ts";

export const CASE_VERSION = 1;
/**
 * What `readTextFile` takes.
 * @limit An evaluation case's file. A larger one is refused.
 */
export const MAX_CASE_BYTES = 4 * 2 ** 20;
/**
 * A run of 100 turns with 32 calls each.
 * @limit Calls in an evaluation case. More are refused.
 */
const MAX_CALLS = 3200;

const must = (what: string): { error: (issue: { input?: unknown }) => string } => ({
  error: ({ input }) => (input === undefined ? "is missing" : `must be ${what}`),
});

const text = z.string(must("text"));
const words = text.refine((value) => value.trim() !== "", "must not be empty");
const flag = z.boolean(must("true or false"));
const object = z.record(z.string(), z.unknown(), must("an object"));
const list = <T extends z.ZodType>(item: T): z.ZodArray<T> => z.array(item, must("a list"));
const fields = <T extends z.ZodRawShape>(shape: T): z.ZodObject<T, z.core.$strict> =>
  z.strictObject(shape, {
    error: (issue) =>
      issue.code === "unrecognized_keys"
        ? `is not one of ${Object.keys(shape).join(", ")}`
        : must("an object").error(issue),
  });

/** People also write `2026-03-17 09:30 +0800`. */
function asIsoTime(written: unknown): unknown {
  const parts = /^(\S{10})[T ](\d\d:\d\d)(:[\d.]+)? ?(?:Z|([+-]\d\d):?(\d\d))$/.exec(String(written));
  if (!parts) return written;
  const [, day, time, seconds = ":00", hours, minutes] = parts;
  return `${day}T${time}${seconds}${hours ? `${hours}:${minutes}` : "Z"}`;
}

const callSchema = fields({
  name: words,
  arguments: object.default({}),
  ignore: list(words)
    .optional()
    .describe("Arguments that may have any value or be absent, such as `note` or `items.*.note`."),
  result: fields({
    error: words.optional().describe("The code of a call that failed, such as `rejected`."),
    text,
    data: object.optional(),
  }).describe("What the model is given for the call. No tool runs, and nothing awaits approval."),
});

const messageSchema = fields({
  role: z.enum(["user", "assistant"], must("user or assistant")),
  content: text.default(""),
  calls: list(callSchema).optional().describe("An assistant's earlier calls, which are shown and not compared."),
  pinned: flag.optional().describe("A chat client's system message."),
  unanswered: flag.optional().describe("A question whose run failed or was cancelled."),
}).refine(({ role, calls }) => role === "assistant" || !calls, {
  path: ["calls"],
  error: "belongs in an assistant's message. The calls that are expected go at the top level",
});

const toolSchema = z.looseObject(
  {
    name: words,
    description: text.optional(),
    inputSchema: z
      .looseObject({ type: z.literal("object", must('"object"')) }, must("an object"))
      .default({ type: "object" }),
  },
  must("an object"),
);

const { prompt, tools, model, maxTurns } = assistantSchema.shape;

export const caseSchema = fields({
  version: z.literal(CASE_VERSION, must(`the number ${CASE_VERSION}. A later one needs a later Toolbus`)),
  notes: list(text)
    .optional()
    .describe("What the export could not carry, such as images or a prompt that the caller may not see."),
  source: fields({
    run: text.optional(),
    model: text.optional(),
    live: flag.optional().describe("The assistant and the tools are those of the export's time, not of the run's."),
  })
    .optional()
    .describe("The run and the model that it came from."),
  at: z
    .preprocess(
      asIsoTime,
      z.iso.datetime({ offset: true, ...must("a time with its offset, such as 2026-03-17T09:30:00Z") }),
    )
    .describe("The moment that the model is told, so that tomorrow stays the same day."),
  timeZone: text
    .refine(isTimeZone, "must be a time zone, such as Europe/Vienna")
    .default("UTC")
    .describe("The zone in which that moment is told."),
  messages: list(messageSchema)
    .refine((all) => all.at(-1)?.role === "user" && all.at(-1)?.content.trim(), "must end with the user's question")
    .describe("The conversation, up to the question."),
  answer: text
    .optional()
    .describe(
      "Only its figures count, in any format: amounts, dates, temperatures, times and other numbers. The model's " +
        "answer must have each, and no amount, date or temperature that the case lacks. A rounded figure differs, and " +
        "swapped ones go unnoticed. Numbers in words, weekdays and the digits of ids and URLs are not read, so put " +
        "those in `mustSay`.",
    ),
  mustSay: list(z.union([words, z.number()], must("a word, a phrase or a figure")))
    .optional()
    .describe("Whole words that the answer must have, in any case, and lone figures, in any format."),
  calls: list(callSchema)
    .max(MAX_CALLS, `must be at most ${MAX_CALLS}`)
    .describe(
      "The expected calls, matched by name and arguments, however they are ordered. A missing, extra or different one fails. A " +
        "search for tools is done again, and not compared.",
    ),
  assistant: fields({ name: words, prompt: prompt.optional(), tools, model, maxTurns }).describe(
    "The assistant as it was in the run. If the working folder has one of that name, that is used instead.",
  ),
  tools: list(toolSchema)
    .default([])
    .describe("The definitions that the model gets, in place of those of today's workers."),
  servers: list(
    fields({
      name: words,
      instructions: text.optional(),
      tools: list(text).default([]),
      resources: flag.default(false),
    }),
  )
    .optional()
    .describe("Those tools' servers, with their instructions."),
});

export type Case = z.infer<typeof caseSchema>;
export type CaseCall = z.infer<typeof callSchema>;
export type CaseMessage = z.infer<typeof messageSchema>;
