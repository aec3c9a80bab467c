import { REVISIONS } from "@toolbus/mcp-host/server-spec";
import { assistantSchema, MAX_ASSISTANTS } from "@toolbus/orchestrator/assistant";
import { MAX_TRIGGERS, TRIGGER_KINDS } from "@toolbus/orchestrator/trigger";
import { z } from "zod";
import { RULES } from "../worker-options.ts";

/** @limit Workers in `toolbus.yaml`. */
const MAX_WORKERS = 100;

const text = z.string("must be text").trim().min(1, "must not be empty");
const word = z.union([z.string(), z.number(), z.boolean()], "must be text").transform(String);
const words = z.record(z.string(), word, "must map names to values");
const flag = z.boolean("must be true or false");
const count = z.int(RULES.count.complaint).min(1, RULES.count.complaint).max(RULES.count.max, RULES.count.complaint);
const seconds = z
  .number(RULES.seconds.complaint)
  .positive(RULES.seconds.complaint)
  .max(RULES.seconds.max, RULES.seconds.complaint);

const concurrency = count.optional().describe("How many calls a replica runs at once. The default is 64.");
const env = words
  .optional()
  .describe("The server's variables. Of yours it gets only HOME, LOGNAME, PATH, SHELL, TERM and USER.");

const hosting = {
  prefix: z
    .string(RULES.prefix.complaint)
    .regex(RULES.prefix.pattern, RULES.prefix.complaint)
    .optional()
    .describe("Goes before each tool's and prompt's name."),
  concurrency,
  timeout: seconds.optional().describe("How many seconds a call may take. The default is 60."),
  questions: flag.optional().describe("false tells the server that its client takes no elicitation and no sampling."),
  revision: z
    .enum(REVISIONS, `must be ${REVISIONS.join(" or ")}`)
    .optional()
    .describe(
      "The revision of MCP to speak to it. By default that is 2025-11-25 where the server speaks both, unless that gives no session over HTTP.",
    ),
  stateful: flag.optional().describe("Gives each MCP session, else each thread, else each caller, a child of its own."),
  maxSessions: count.optional().describe("How many such children a replica runs. The default is 16."),
  idle: seconds.optional().describe("How many seconds such a child lasts without a call. The default is 900."),
};

/** By the key that tells one kind of worker from the others. */
export const WORKER_KINDS = {
  module: z.strictObject({
    module: text.describe(
      "A JavaScript or TypeScript file that exports tools. It reads process.env itself. Types are dropped unchecked, and tsconfig.json is not read, so there are no paths aliases, decorators or JSX. A .ts file is always an ES module.",
    ),
    concurrency,
  }),
  command: z.strictObject({
    command: text.describe("A program that is an MCP server on stdio. No shell is used."),
    args: z
      .array(word, "must be a list, such as [./server.mjs]")
      .optional()
      .describe("Passed as they were typed, like env and headers, so 1.10 stays 1.10."),
    env,
    cwd: text.optional().describe("The folder that it runs in. The default is the project's."),
    ...hosting,
  }),
  url: z.strictObject({
    url: text.describe(
      "A Streamable HTTP or SSE server. While it cannot be reached it is tried again, and the other workers serve.",
    ),
    headers: words
      .optional()
      .describe("Sent with every request, whoever calls. There is no OAuth sign-in, so put a token here."),
    ...hosting,
  }),
  config: z.strictObject({
    config: text.describe(
      "An MCP client's JSON file, as for toolbus host --config. Each server is a worker named KEY-SERVER.",
    ),
    env,
    ...hosting,
  }),
};

const workerSchema = z.union(Object.values(WORKER_KINDS));
export type WorkerEntry = z.infer<typeof workerSchema>;

function workersOf(entry: z.ZodType): z.ZodType {
  const error = ({ code }: { code: string }): string =>
    code === "invalid_key"
      ? `is a name, so it ${RULES.name.complaint}`
      : "must map names to workers, such as desk: { module: ./tools.ts }";
  return z
    .record(z.string().regex(RULES.name.pattern), entry, { error })
    .refine((all) => Object.keys(all).length <= MAX_WORKERS, `must be at most ${MAX_WORKERS}`)
    .nullish()
    .describe(
      "By name, of up to 64 letters, digits, _ and -. Paths are from the project's folder. In texts, ${NAME} is a variable that must be set, ${NAME:-default} one that need not be, and $${ a plain ${. Inside { } or [ ], quote them. A process needs only the variables of the workers that it starts.",
    );
}

/** It leaves each worker and trigger to the schema of its kind, whose complaints are plainer than a union's. */
export const fileSchema = z.strictObject({
  $schema: z.string("must be text").optional(),
  version: z
    .literal(1, "must be 1, the only one that this Toolbus reads")
    .optional()
    .describe("Of this file's format. Beside it, keys that begin with x- are free for YAML's anchors."),
  workers: workersOf(z.unknown()),
  assistants: z
    .array(assistantSchema, "must be a list, with a dash before each name")
    .max(MAX_ASSISTANTS, `must be at most ${MAX_ASSISTANTS}`)
    .nullish()
    .describe(
      "Without any, one called default has every tool. A name or pattern that matches no live tool is a warning, since a worker may join later. The model is told the date in the time zone TZ. A paused run cannot be decided while its assistant is missing.",
    ),
  triggers: z.unknown().optional(),
});

/** For editors. As in Compose, a top-level key that begins with `x-` is free for YAML's anchors. */
export function projectJsonSchema(): object {
  const triggers = z
    .array(z.union(Object.values(TRIGGER_KINDS)))
    .max(MAX_TRIGGERS)
    .nullish()
    .describe(
      "Each starts a run on an event or a schedule, or posts events to a webhook. Only toolbus up and toolbus orchestrator follow them, or need their secrets.",
    );
  const whole = fileSchema.extend({ workers: workersOf(workerSchema), triggers });
  const schema = z.toJSONSchema(whole, { io: "input", target: "draft-7" });
  return { title: "toolbus.yaml", ...schema, patternProperties: { "^x-": {} } };
}
