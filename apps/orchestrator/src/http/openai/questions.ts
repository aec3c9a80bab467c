/* A tool's question in a chat, where a form can only be shown and filled in as text. */
import { argumentsSchema, type Question } from "@toolbus/agent-client";
import { parseJson } from "@toolbus/runtime";
import { type FormField, formFieldsOf } from "@toolbus/runtime/form";
import type { Decision } from "../../runs/decisions.ts";
import { problemsOf } from "../../runs/forms.ts";
import { decisionIn, type Pause, referenceTo, type Words } from "./notices.ts";

/** In a code block, a tool's words cannot pass for Markdown. Its fence is longer than any in the text. */
function codeBlock(text: string): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}text\n${text}\n${fence}`;
}

function describe({ name, label, description, kind, choices, required }: FormField, words: Words): string {
  const values = choices.map(({ text, label: title }) => (title === text ? text : `${text} = ${title}`));
  const takes = values.join(kind === "choices" ? ", " : " | ") || (kind === "boolean" ? "yes | no" : kind);
  const traits = required ? takes : `${takes}; ${words.optional}`;
  return [`${name} (${traits})`, label !== name && label, description].filter(Boolean).join(": ");
}

/** With `problems`, it first says why the last answer was not taken. */
export function questionNotice(
  words: Words,
  tool: string,
  question: Question,
  pause: Pause,
  problems?: string,
): string {
  const fields = formFieldsOf(question.requestedSchema);
  const lines = [`${tool}: ${question.message}`, ...fields.map((field) => `- ${describe(field, words)}`)];
  const how = [words.howToAnswer, words.howToFillOne][fields.length] ?? words.howToFill;
  const misfit = problems ? [words.misfit, codeBlock(problems)] : [];
  return [...misfit, words.asks, codeBlock(lines.join("\n")), `${how} ${referenceTo(pause)}`].join("\n\n");
}

const folded = (text: string): string => text.normalize("NFKC").trim().toLowerCase();

const TRUTHS = new Map([
  ...["true", "是"].map((word) => [word, true] as const),
  ...["false", "否"].map((word) => [word, false] as const),
]);

/** Text that is no value of the field's type stays text, which the form then refuses. */
function valueOf({ kind, choices }: FormField, text: string): unknown {
  const chosen = (said: string): unknown =>
    (
      choices.find((choice) => choice.text === said) ??
      choices.find((choice) => [choice.text, choice.label].map(folded).includes(folded(said)))
    )?.value ?? said;
  if (kind === "choices") return text.split(/[,，、]/).map((said) => chosen(said.trim()));
  if (kind === "boolean") return TRUTHS.get(folded(text)) ?? decisionIn(text) ?? text;
  if (kind !== "number" && kind !== "integer") return chosen(text);
  return /^-?(0|[1-9]\d*)(\.\d+)?$/.test(folded(text)) ? jsonIn(`{"n":${folded(text)}}`)?.n : text;
}

function jsonIn(text: string): Record<string, unknown> | undefined {
  try {
    return argumentsSchema.safeParse(parseJson(text)).data;
  } catch {
    return undefined;
  }
}

function contentIn(message: string, fields: FormField[]): Record<string, unknown> {
  const named = (label: string): FormField | undefined =>
    fields.find((field) => [field.name, field.label].map(folded).includes(folded(label)));
  const lines = message
    .split("\n")
    .filter((line) => line.trim())
    .map((line) => {
      const [, label = line, text = ""] = /^(?:- )?([^:：]*)[:：](.*)$/s.exec(line) ?? [];
      return { label: label.trim(), field: named(label), text: text.trim() };
    });
  const [only] = fields;
  if (only && fields.length === 1 && !(lines.length === 1 && lines[0]?.field && lines[0].text))
    return { [only.name]: valueOf(only, message) };
  return Object.fromEntries(
    lines.flatMap(({ label, field, text }) => {
      if (!field) return [[label, text]];
      return text ? [[field.name, valueOf(field, text)]] : [];
    }),
  );
}

/** What a message answers. A form without fields is decided as an approval is, so other words give nothing. */
export function answerIn(
  message: string,
  question: Question,
): { decision: Decision } | { problems: string } | undefined {
  const fields = formFieldsOf(question.requestedSchema);
  const word = decisionIn(message);
  if (fields.length === 0) return word === undefined ? undefined : { decision: word && { content: {} } };
  // "No" is an answer to a single field.
  if (word === false && (fields.length > 1 || !folded(message).startsWith("no"))) return { decision: false };
  const json = jsonIn(message);
  const isForm = json && (fields.length > 1 || Object.keys(json).every((key) => key === fields[0]?.name));
  const content = isForm ? json : word && fields.length > 1 ? {} : contentIn(message.trim(), fields);
  const problems = problemsOf(question, content);
  return problems ? { problems } : { decision: { content } };
}
