/* A tool's question in a chat, where a form can only be shown and filled in as text. */
import { argumentsSchema, type Question } from "@toolbus/agent-client";
import { parseJson } from "@toolbus/runtime";
import {
  chosenBy,
  DECLINE,
  entryOf,
  explainProblem,
  folded,
  type FormField,
  formFieldsOf,
  isNumbered,
  readField,
} from "@toolbus/runtime/form";
import type { Decision } from "../../runs/decisions.ts";
import { problemsOf } from "../../runs/forms.ts";
import { decisionIn, type Pause, referenceTo, withoutStop, type Words } from "./notices.ts";

const QUOTED_CHARS = 100;
const DECLINES = ["reject", "cancel", "decline", "取消", "拒绝", "拒絕"];

/** In a code block, a tool's words cannot pass for Markdown. Its fence is longer than any in the text. */
function codeBlock(text: string): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}text\n${text}\n${fence}`;
}

function takes(field: FormField): string {
  const { kind, choices } = field;
  if (kind === "boolean") return "yes | no";
  if (kind === "date") return "YYYY-MM-DD";
  // A chat does not say where its user is.
  if (kind === "date-time") return `YYYY-MM-DD HH:MM, ${new Intl.DateTimeFormat().resolvedOptions().timeZone}`;
  const values = choices.map(
    ({ text, label }, at) => (isNumbered(field) ? `${at + 1}. ` : "") + (label === text ? text : `${text} = ${label}`),
  );
  return values.join(kind === "choices" ? ", " : " | ") || kind;
}

function describe(field: FormField, words: Words): string {
  const { name, label, description, kind, required, initial } = field;
  const preset = kind === "boolean" ? (initial === "true" ? "yes" : "no") : [initial].flat().join(", ");
  const traits = [takes(field), !required && words.optional, initial.length > 0 && `${words.default} ${preset}`];
  return [`${name} (${traits.filter(Boolean).join("; ")})`, label !== name && label, description]
    .filter(Boolean)
    .join(": ");
}

/** Whether a message that is only this word is a choice of the form's one field. */
const isChoice = ([only, other]: FormField[], word: string): boolean =>
  only !== undefined && !other && chosenBy(only, word) !== undefined;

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
  const howToFillOne = DECLINES.some((word) => isChoice(fields, word)) ? words.howToChoose : words.howToFillOne;
  const how = [words.howToAnswer, howToFillOne][fields.length] ?? words.howToFill;
  const defaults = fields.some(({ initial }) => initial.length > 0) ? `${words.howToDefault} ` : "";
  const misfit = problems ? [words.misfit, codeBlock(problems)] : [];
  return [...misfit, words.asks, codeBlock(lines.join("\n")), `${defaults}${how} ${referenceTo(pause)}`].join("\n\n");
}

function jsonIn(text: string): Record<string, unknown> | undefined {
  try {
    return argumentsSchema.safeParse(parseJson(text)).data;
  } catch {
    return undefined;
  }
}

/** What a message gives for each field that it names, and the lines that name none. */
function linesIn(message: string, fields: FormField[]): { given: Map<FormField, string>; strays: string[] } {
  const lines = message
    .split("\n")
    .filter((line) => line.trim())
    .map((line) => {
      const [, label = "", text = ""] = /^(?:- )?([^:：]*)[:：](.*)$/s.exec(line) ?? [];
      const field =
        fields.find((each) => each.name === label.trim()) ??
        fields.find((each) => label && [each.name, each.label].map(folded).includes(folded(label)));
      return { line, field, text: text.trim() };
    });
  const [only, other] = fields;
  if (only && !other && (isChoice(fields, message) || !(lines.length === 1 && lines[0]?.field)))
    return { given: new Map([[only, message]]), strays: [] };
  return {
    given: new Map(lines.flatMap(({ field, text }) => (field ? [[field, text]] : []))),
    strays: lines.flatMap(({ field, line }) => (field ? [] : line.trim())),
  };
}

/** In a chat, a word may end as a sentence does, and those that decide an approval are a yes or a no too. */
function typedFor(field: FormField, text: string): string {
  if (field.kind === "boolean") return String(decisionIn(text) ?? (withoutStop(text) || text));
  return chosenBy(field, text) === undefined && chosenBy(field, withoutStop(text)) ? withoutStop(text) : text;
}

type Reading = { content: Record<string, unknown> } | { problems: string };

/** A field that is not given is read as an empty line is at a prompt. */
function readLines(message: string, fields: FormField[], words: Words): Reading {
  const {
    given,
    strays: [stray],
  } = linesIn(message, fields);
  const readings = fields.map((field) => ({
    name: field.name,
    ...readField(field, entryOf(field, typedFor(field, given.get(field) ?? ""))),
  }));
  const problems = [
    ...(stray ? [`${words.noField} ${stray.slice(0, QUOTED_CHARS)}`] : []),
    ...readings.flatMap(({ name, problem }) => (problem ? `${name}: ${explainProblem(problem, words.language)}` : [])),
  ];
  if (problems.length > 0) return { problems: problems.join("\n") };
  return {
    content: Object.fromEntries(readings.flatMap(({ name, value }) => (value === undefined ? [] : [[name, value]]))),
  };
}

/** What a message answers. A form without fields is decided as an approval is, so other words give nothing. */
export function answerIn(
  message: string,
  question: Question,
  words: Words,
): { decision: Decision } | { problems: string } | undefined {
  const fields = formFieldsOf(question.requestedSchema);
  const [word, approves] = [folded(withoutStop(message)), decisionIn(message)];
  if (word === DECLINE || (DECLINES.includes(word) && !isChoice(fields, word))) return { decision: false };
  // "No" is an answer to a single field.
  if (approves === false && fields.length !== 1) return { decision: false };
  if (fields.length === 0) return approves ? { decision: { content: {} } } : undefined;
  const json = jsonIn(message);
  const isForm = json && (fields.length > 1 || Object.keys(json).every((key) => key === fields[0]?.name));
  const reading = isForm
    ? { content: json }
    : readLines(approves && fields.length > 1 ? "" : message.trim(), fields, words);
  if ("problems" in reading) return reading;
  const problems = problemsOf(question, reading.content);
  return problems ? { problems } : { decision: reading };
}
