import type { Approver } from "@toolbus/agent-client";
import { matchesGlob } from "@toolbus/runtime/glob";
import { z } from "zod";
import { modelName } from "../settings.ts";

/** @limit Assistants in one file. More stop start-up. */
export const MAX_ASSISTANTS = 100;
export const DEFAULT_MAX_TURNS = 10;
/** @limit An assistant's `maxTurns`. A run that uses up its turns ends with a `partial` answer. */
const MAX_TURNS = 100;
/** @limit An assistant's or a trigger's prompt. A longer one stops start-up. */
const MAX_PROMPT_CHARS = 20_000;
const MAX_DESCRIPTION_CHARS = 500;
/** @limit Entries in an assistant's `tools`, and in its `approval`. More stop start-up. */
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
      .describe(
        "What clients call it: up to 64 letters, digits, `.`, `_` and `-`. In `TOOLBUS_ASSISTANTS`, a name that is " +
          "taken replaces that assistant.",
      ),
    description: atMost(MAX_DESCRIPTION_CHARS)
      .nullish()
      .transform((description) => description ?? "")
      .describe(`Shown in /v1/models. Up to ${MAX_DESCRIPTION_CHARS} characters.`),
    prompt: atMost(MAX_PROMPT_CHARS)
      .min(1, "must not be empty")
      .describe(
        "The start of its system prompt. Its servers' instructions, shared rules on language, sources and results, " +
          "and the date follow. The `rules` model ignores it.",
      ),
    // A blank `tools:` is refused, since it could mean every tool or none.
    tools: z
      .array(pattern, "must be a list, such as [search]. Leave it out for every tool, or write [] for none")
      .max(MAX_PATTERNS, `must name at most ${MAX_PATTERNS} tools`)
      .optional()
      .describe(
        "The tools that it may use, of those that are live and that the caller may use. `*` stands for any text. " +
          "Without a list it has every tool, and with `[]` none. If their servers have resources, it also gets " +
          "`list_resources` and `read_resource`.",
      ),
    model: modelName
      .optional()
      .describe(
        "`google:ID` or `openai:ID`, in place of `TOOLBUS_MODEL` and with the same keys and servers. " +
          "`TOOLBUS_FORCE_MODEL` overrides it.",
      ),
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
      .describe(
        "Who approves a tool's calls, by name or pattern. A name beats a pattern, and of two patterns the stricter " +
          "wins. Without a rule: `staff` if another assistant says so, else `never` for a read-only tool, else `user`. " +
          "`staff` also bars others' direct and MCP calls, while `user` binds only the agent. Neither binds a tool that " +
          "calls another.",
      ),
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
