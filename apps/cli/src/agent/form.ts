import type { Question } from "@toolbus/agent-client";
import { languageOf, printable } from "@toolbus/runtime";
import {
  CLEAR,
  DECLINE,
  entryOf,
  explainProblem,
  type FormField,
  formFieldsOf,
  isNumbered,
  isYes,
  readField,
} from "@toolbus/runtime/form";
import { labelled } from "./terminal.ts";

const KINDS: Record<FormField["kind"], string> = {
  text: "text",
  email: "email address",
  uri: "URL",
  date: "YYYY-MM-DD",
  "date-time": "YYYY-MM-DD HH:MM",
  number: "number",
  integer: "whole number",
  boolean: "y/n",
  choice: "choose one",
  choices: "choose any, with commas",
};

/** As in MCP's elicitation result. */
export type Reply = { action: "accept"; content: Record<string, unknown> } | { action: "decline" };

export interface Prompter {
  show(line: string): void;
  /** The line typed after `prompt`, or nothing when no more will come. */
  read(prompt: string): Promise<string | undefined>;
}

const flat = (text: string): string => printable(text).replace(/\s+/g, " ").trim();

/** Each line is indented, so that a tool's words cannot pass for this command's. */
export function questionLines(asker: string, { message }: Question): string[] {
  const [first, ...rest] = printable(message).trim().split("\n");
  return [labelled("question", `${flat(asker)} asks: ${first}`), ...rest.map((line) => labelled("", line))];
}

function limitsOf({ kind, min, max }: FormField): string | undefined {
  const unit = ["number", "integer", "choices"].includes(kind) ? "" : " characters";
  if (min === undefined) return max === undefined ? undefined : `at most ${max}${unit}`;
  return max === undefined ? `at least ${min}${unit}` : `${min} to ${max}${unit}`;
}

function factsOf(field: FormField): string {
  return [KINDS[field.kind], limitsOf(field), field.required ? "required" : "optional"].filter(Boolean).join("; ");
}

/** A field as it is written in JSON, for someone who will answer with a command. */
export function fieldLine(field: FormField): string {
  const { name, label, description, kind, choices, required } = field;
  const values = choices.map(
    (each) => JSON.stringify(each.value) + (each.label === each.text ? "" : ` (${each.label})`),
  );
  const forms: Partial<typeof KINDS> = {
    boolean: "true or false",
    "date-time": "a time such as 2030-01-31T09:00:00Z",
    choice: `one of ${values.join(", ")}`,
    choices: `a list of ${values.join(", ")}`,
  };
  const initial = field.initial.length > 0 && `default ${JSON.stringify(field.schema.default)}`;
  const facts = [forms[kind] ?? KINDS[kind], limitsOf(field), required ? "required" : "optional", initial];
  const about = [label !== name && label, description].filter(Boolean).join(": ");
  return flat(`${JSON.stringify(name)}: ${facts.filter(Boolean).join("; ")}${about && `. ${about}`}`);
}

function promptOf({ kind, initial, choices }: FormField): string {
  const shown = [initial].flat().map((entry) => choices.find(({ text }) => text === entry)?.label ?? entry);
  const preset = kind === "boolean" && initial ? (initial === "true" ? "y" : "n") : flat(shown.join(", "));
  return preset ? `  [${preset}] > ` : "  > ";
}

function introduce(field: FormField): string[] {
  const mark = (at: number): string => (isNumbered(field) ? `${at + 1}.` : "-");
  return [
    `${flat(field.label)} (${factsOf(field)})`,
    ...(field.description ? [`  ${flat(field.description)}`] : []),
    ...field.choices.map(({ label }, at) => `  ${mark(at)} ${flat(label)}`),
  ];
}

/** Puts a tool's question to the user, a field at a time. It gives nothing if the input ends first. */
export async function fillForm(asker: string, question: Question, prompter: Prompter): Promise<Reply | undefined> {
  const fields = formFieldsOf(question.requestedSchema);
  for (const line of questionLines(asker, question)) prompter.show(line);
  if (fields.length === 0) {
    const line = await prompter.read("Accept? [y/N] ");
    if (line === undefined) return undefined;
    return isYes(line) ? { action: "accept", content: {} } : { action: "decline" };
  }

  prompter.show(`Enter takes a [default], ${CLEAR} empties it, and ${DECLINE} declines the question.`);
  const content: [string, unknown][] = [];
  for (const field of fields) {
    for (const line of introduce(field)) prompter.show(line);
    for (;;) {
      const line = await prompter.read(promptOf(field));
      if (line === undefined) return undefined;
      if (line.trim() === DECLINE) return { action: "decline" };
      const { value, problem } = readField(field, entryOf(field, line));
      if (value !== undefined) content.push([field.name, value]);
      if (!problem) break;
      prompter.show(`  ${explainProblem(problem, languageOf(question.message))}`);
    }
  }
  return { action: "accept", content: Object.fromEntries(content) };
}
