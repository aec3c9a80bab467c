import { readFile } from "node:fs/promises";
import { join } from "node:path";

type Variables = Record<string, string | undefined>;

/**
 * Toolbus's settings, which could lead a test to a real model, NATS, collector or data folder. A tool that reads
 * `OPENAI_BASE_URL` finds the scripted model there.
 */
const SETTING = /\b(?:(?:TOOLBUS|OTEL)_\w+|NATS_(?:URL|CREDS)|(?:OPENAI|GOOGLE|GEMINI)_API_KEY|OPENAI_BASE_URL)\b/gi;

/** `.env` fills a variable that is empty, but not this one, which as a setting still counts as unset. */
const BLANK = " ";

/** The user's environment, with no setting of Toolbus's from there or from `.env`, under each of `layers` in turn. */
export async function environmentOf(project: string, ...layers: Variables[]): Promise<Variables> {
  // Only names are wanted, so dropping the zeros is enough to read UTF-16.
  const saved = (await readFile(join(project, ".env"), "latin1").catch(() => "")).replaceAll("\0", "");
  const ignored = [...Object.keys(process.env), saved].join("\n").match(SETTING) ?? [];
  const variables = { ...process.env };
  for (const name of ignored) variables[name] = BLANK;
  for (const [name, value] of layers.flatMap((layer) => Object.entries(layer))) {
    if (value !== undefined) variables[name] = value || BLANK;
  }
  return variables;
}
