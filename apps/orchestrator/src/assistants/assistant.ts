import type { Approver } from "@toolbus/agent-client";
import { matchesGlob } from "@toolbus/runtime/glob";
import { z } from "zod";
import { modelName } from "../settings.ts";

export const MAX_ASSISTANTS = 100;
export const DEFAULT_MAX_TURNS = 10;
const MAX_TURNS = 100;
const MAX_PROMPT_CHARS = 20_000;
const MAX_DESCRIPTION_CHARS = 500;
const MAX_PATTERNS = 128;

const text = z.string({ error: ({ input }) => (input === undefined ? "is missing" : "must be text") }).trim();
const atMost = (chars: number): z.ZodString => text.max(chars, `must be at most ${chars} characters`);

const NAME = "must be at most 64 letters, digits, dots, underscores and dashes, and start with a letter or digit";
const PATTERN = "must be one tool's name, as `toolbus tools` lists it, in which * stands for any text";
const TURNS = `must be a whole number from 1 to ${MAX_TURNS}`;

const pattern = z
  .string(PATTERN)
  .trim()
  .regex(/^[A-Za-z_*][\w*-]{0,63}$/, PATTERN);

/** An assistant as people write it, in `toolbus.yaml` or the file that `TOOLBUS_ASSISTANTS` names. */
export const assistantSchema = z.strictObject(
  {
    // It is a path segment and a model id. As no `regex`, since editors differ on Unicode classes.
    name: text
      .refine((name) => /^[\p{L}\p{N}][\p{L}\p{M}\p{N}._-]{0,63}$/u.test(name), NAME)
      .describe("What clients call it."),
    description: atMost(MAX_DESCRIPTION_CHARS)
      .nullish()
      .transform((description) => description ?? "")
      .describe("Shown in /v1/models."),
    prompt: atMost(MAX_PROMPT_CHARS).min(1, "must not be empty").describe("The start of its system prompt."),
    // A blank `tools:` is refused, since it could mean every tool or none.
    tools: z
      .array(pattern, "must be a list, such as [search]. Leave it out for every tool, or write [] for none")
      .max(MAX_PATTERNS, `must name at most ${MAX_PATTERNS} tools`)
      .optional()
      .describe("The tools that it may use. * stands for any text. Without a list it has every tool."),
    model: modelName.optional().describe("In place of TOOLBUS_MODEL: google:ID or openai:ID."),
    maxTurns: z
      .int(TURNS)
      .min(1, TURNS)
      .max(MAX_TURNS, TURNS)
      .optional()
      .describe(`How often the model may think in one run. The default is ${DEFAULT_MAX_TURNS}.`),
    approval: z
      .record(pattern, z.enum(["never", "user", "staff"], "must be never, user or staff"), {
        error: ({ code }) => (code === "invalid_key" ? PATTERN : "must map tools to never, user or staff"),
      })
      .refine((all) => Object.keys(all).length <= MAX_PATTERNS, `must name at most ${MAX_PATTERNS} tools`)
      .optional()
      .describe("Who approves a tool's calls. The default is never for a read-only tool, and user for any other."),
  },
  "must have a name and a prompt",
);

export type Assistant = z.infer<typeof assistantSchema>;

export function mayUse({ tools }: Assistant, tool: string): boolean {
  return tools?.some((each) => matchesGlob(each, tool)) ?? true;
}

/** A tool's own name comes before any pattern, and of two patterns the stricter. Nothing when nobody has to approve. */
export function approverOf({ approval = {} }: Assistant, tool: string, writes: boolean): Approver | undefined {
  const rules = Object.entries(approval).filter(([each]) => matchesGlob(each, tool));
  const own = rules.filter(([each]) => each === tool);
  if (rules.length === 0) return writes ? "user" : undefined;
  const named = new Set((own.length > 0 ? own : rules).map(([, approver]) => approver));
  return (["staff", "user"] as const).find((approver) => named.has(approver));
}
