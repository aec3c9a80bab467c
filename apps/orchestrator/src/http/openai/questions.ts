/* A tool's question in a chat, where a form can only be shown and filled in as text. */
import { argumentsSchema, type Question } from "@toolbus/agent-client";
import { parseJson } from "@toolbus/runtime";
import type { Decision } from "../../runs/decisions.ts";
import { type Field, fieldsOf, problemsOf } from "../../runs/forms.ts";
import { decisionIn, type Pause, referenceTo, type Words } from "./notices.ts";

/** In a code block, a tool's words cannot pass for Markdown. Its fence is longer than any in the text. */
function codeBlock(text: string): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}text\n${text}\n${fence}`;
}

function describe({ name, title, description, type, format, choices, required }: Field, words: Words): string {
  const values = choices?.map(({ value, title: label }) => (label ? `${value} = ${label}` : value));
  const kind = values?.join(type === "array" ? ", " : " | ") ?? (type === "boolean" ? "yes | no" : (format ?? type));
  const traits = [kind, !required && words.optional].filter(Boolean).join("; ");
  return [traits ? `${name} (${traits})` : name, title, description].filter(Boolean).join(": ");
}

/** With `problems`, it first says why the last answer was not taken. */
export function questionNotice(
  words: Words,
  tool: string,
  question: Question,
  pause: Pause,
  problems?: string,
): string {
  const fields = fieldsOf(question);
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
function valueOf({ type, choices }: Field, text: string): unknown {
  const chosen = (said: string): string =>
    (
      choices?.find(({ value }) => value === said) ??
      choices?.find(({ value, title = value }) => [folded(value), folded(title)].includes(folded(said)))
    )?.value ?? said;
  if (type === "array") return text.split(/[,，、]/).map((said) => chosen(said.trim()));
  if (type === "boolean") return TRUTHS.get(folded(text)) ?? decisionIn(text) ?? text;
  if (type !== "number" && type !== "integer") return chosen(text);
  return /^-?(0|[1-9]\d*)(\.\d+)?$/.test(folded(text)) ? jsonIn(`{"n":${folded(text)}}`)?.n : text;
}

function jsonIn(text: string): Record<string, unknown> | undefined {
  try {
    return argumentsSchema.safeParse(parseJson(text)).data;
  } catch {
    return undefined;
  }
}

function contentIn(message: string, fields: Field[]): Record<string, unknown> {
  const named = (label: string): Field | undefined =>
    fields.find(({ name, title = name }) => [folded(name), folded(title)].includes(folded(label)));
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

/** What a message answers. Nothing for a form without fields, which is decided as an approval is. */
export function answerIn(
  message: string,
  question: Question,
): { decision: Decision } | { problems: string } | undefined {
  const fields = fieldsOf(question);
  if (fields.length === 0) return undefined;
  const word = decisionIn(message);
  // "No" is an answer to a single field.
  if (word === false && (fields.length > 1 || !folded(message).startsWith("no"))) return { decision: false };
  const json = jsonIn(message);
  const isForm = json && (fields.length > 1 || Object.keys(json).every((key) => key === fields[0]?.name));
  const content = isForm ? json : word && fields.length > 1 ? {} : contentIn(message.trim(), fields);
  const problems = problemsOf(question, content);
  return problems ? { problems } : { decision: { content } };
}
