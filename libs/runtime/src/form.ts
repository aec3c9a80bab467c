// MCP's form elicitation, for the console, the terminal and a chat alike. A page imports it, so it must stay free of Node.
import { LongInteger, parseNumber } from "./json.ts";
import type { Language } from "./language.ts";

const FORMATS = ["email", "uri", "date", "date-time"] as const;

/** A `bigint` where a number would round, so that it still compares exactly. */
type Size = number | bigint;

export interface Choice {
  value: unknown;
  /** The value as it is entered. */
  text: string;
  label: string;
}

/** What a person has entered: text, or for `choices` the `text` of each that is chosen. Empty means "not given". */
export type Entry = string | string[];

export interface FormField {
  name: string;
  /** Its title, or else its name. */
  label: string;
  description?: string;
  kind: "text" | (typeof FORMATS)[number] | "number" | "integer" | "boolean" | "choice" | "choices";
  required: boolean;
  /** The schema's default. */
  initial: Entry;
  choices: Choice[];
  /** Of a number's value, a text's length, or how many are chosen. */
  min?: Size;
  max?: Size;
  /** As the tool wrote it. */
  schema: Record<string, unknown>;
}

export type FieldProblem =
  | { code: "missing" | "number" | "integer" | "boolean" | "choice" | (typeof FORMATS)[number] }
  | { code: "tooSmall" | "tooLarge" | "tooShort" | "tooLong" | "tooFew" | "tooMany"; limit: Size };

/** With neither, the field is left out of the answer. */
export interface FieldReading {
  value?: unknown;
  problem?: FieldProblem;
}

type Schema = Record<string, unknown>;

const objectOf = (value: unknown): Schema => (typeof value === "object" ? { ...value } : {});
const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
const wordsOf = (value: unknown): string | undefined => (typeof value === "string" && value.trim() ? value : undefined);
const textOf = (value: unknown): string => (typeof value === "string" ? value : (JSON.stringify(value) ?? ""));

function sizeOf(value: unknown): Size | undefined {
  if (typeof value !== "number" && !(value instanceof LongInteger)) return undefined;
  return /^-?\d{16,}$/.test(value.toString()) ? BigInt(value.toString()) : Number(value);
}

/** An empty text would read as no choice at all. */
const choiceText = (value: unknown): string => textOf(value) || '""';

function choicesOf({ enum: values, enumNames, oneOf, anyOf }: Schema): Choice[] {
  const titled = [
    ...listOf(values).map((value, at) => ({ const: value, title: listOf(enumNames)[at] })),
    ...listOf(oneOf ?? anyOf).map(objectOf),
  ];
  return titled.flatMap(({ const: value, title }) =>
    value === undefined ? [] : { value, text: choiceText(value), label: wordsOf(title) ?? choiceText(value) },
  );
}

function kindOf({ type, format }: Schema, choices: Choice[]): FormField["kind"] {
  if (type === "array") return "choices";
  if (choices.length > 0) return "choice";
  if (type === "number" || type === "integer" || type === "boolean") return type;
  return FORMATS.find((each) => each === format) ?? "text";
}

function initialOf(given: unknown, kind: FormField["kind"], choices: Choice[]): Entry {
  const defaults = [given].flat().map((value) => JSON.stringify(value));
  const chosen = choices.filter(({ value }) => defaults.includes(JSON.stringify(value))).map(({ text }) => text);
  if (kind === "choices") return chosen;
  return kind === "choice" ? (chosen[0] ?? "") : textOf(given ?? "");
}

/** The fields of a question's `requestedSchema`, in its order. Any schema is safe. */
export function formFieldsOf({ properties, required }: Schema): FormField[] {
  const described = new Map(Object.entries(objectOf(properties)));
  const needed = listOf(required).filter((name) => typeof name === "string");
  return [...new Set([...described.keys(), ...needed])].map((name) => {
    const schema = objectOf(described.get(name));
    const choices = choicesOf(schema.type === "array" ? objectOf(schema.items) : schema);
    const kind = kindOf(schema, choices);
    return {
      name,
      label: wordsOf(schema.title) ?? name,
      description: wordsOf(schema.description),
      kind,
      required: needed.includes(name),
      initial: initialOf(schema.default, kind, choices),
      choices,
      min: sizeOf(schema.minimum ?? schema.minLength ?? schema.minItems),
      max: sizeOf(schema.maximum ?? schema.maxLength ?? schema.maxItems),
      schema,
    };
  });
}

const DATE_TIME = /^(\d{4}-\d\d-\d\d)[T ]((?:[01]\d|2[0-3]):[0-5]\d)(:[0-5]\d(?:\.\d+)?)?(Z|[+-]\d\d:\d\d)?$/i;

/** `Date` alone would take the 30th of February for a day in March. */
const isDay = (text: string): boolean => /^\d{4}-\d\d-\d\d$/.test(text) && new Date(text).toJSON()?.startsWith(text);

/** RFC 3339. A time with no offset is on this machine's clock, and keeps that clock's offset. */
function dateTimeOf(text: string): string | undefined {
  const [, day = "", time, seconds = ":00", offset] = DATE_TIME.exec(text) ?? [];
  if (!isDay(day)) return undefined;
  const local = `${day}T${time}${seconds}`;
  const east = -new Date(local).getTimezoneOffset();
  const own = `${east < 0 ? "-" : "+"}${new Date(Math.abs(east) * 60_000).toISOString().slice(11, 16)}`;
  return local + (offset?.toUpperCase() ?? own);
}

/** The value that a text stands for, or nothing if it is not of the kind. */
const PARSERS = {
  number: (text: string) => parseNumber(text, "number"),
  integer: (text: string) => parseNumber(text, "integer"),
  boolean: (text: string) => [true, false].find((value) => String(value) === text),
  email: (text: string) => (/^[^\s@]+@[^\s@.]+(?:\.[^\s@.]+)+$/.test(text) ? text : undefined),
  uri: (text: string) => (URL.canParse(text) && !/\s/.test(text) ? text : undefined),
  date: (text: string) => (isDay(text) ? text : undefined),
  "date-time": dateTimeOf,
};

function measure(
  value: unknown,
): [size: Size, under: "tooSmall" | "tooShort" | "tooFew", over: "tooLarge" | "tooLong" | "tooMany"] {
  const size = sizeOf(value);
  if (size !== undefined) return [size, "tooSmall", "tooLarge"];
  if (Array.isArray(value)) return [value.length, "tooFew", "tooMany"];
  return [Array.from(String(value)).length, "tooShort", "tooLong"];
}

function bounded({ min = -Infinity, max = Infinity }: FormField, value: unknown): FieldReading {
  const [size, under, over] = measure(value);
  if (size < min) return { problem: { code: under, limit: min } };
  return size > max ? { problem: { code: over, limit: max } } : { value };
}

/** A tool may take a field that is left out for its default, which is not what someone who cleared it meant. */
const mayBeLeftOut = ({ required, initial }: FormField): boolean => !required && initial.length === 0;

function readChoices(field: FormField, texts: string[]): FieldReading {
  const chosen = field.choices.filter(({ text }) => texts.includes(text)).map(({ value }) => value);
  if (texts.some((text) => !field.choices.some((choice) => choice.text === text)))
    return { problem: { code: "choice" } };
  if (field.kind === "choice") return { value: chosen[0] };
  return chosen.length === 0 && mayBeLeftOut(field) ? {} : bounded(field, chosen);
}

/** The value of what was entered, or what is wrong with it. Whoever asked still has the last word. */
export function readField(field: FormField, entry: Entry): FieldReading {
  const { kind, required } = field;
  if (kind === "choices" || typeof entry !== "string") return readChoices(field, [entry].flat().filter(Boolean));
  if (!entry.trim() && !field.choices.some(({ text }) => text === entry)) {
    if (mayBeLeftOut(field)) return {};
    return kind === "text" && !required ? bounded(field, "") : { problem: { code: "missing" } };
  }
  if (kind === "choice") return readChoices(field, [entry]);
  if (kind === "text") return bounded(field, entry);
  const value = PARSERS[kind](entry.trim());
  return value === undefined ? { problem: { code: kind } } : bounded(field, value);
}

export const CLEAR = "/clear";
export const DECLINE = "/decline";
const YES = /^(y|yes|true|是|好)$/i;
const NO = /^(n|no|false|否|不)$/i;

const flat = (text: string): string => text.replace(/\s+/g, " ").trim();

/** Equal for words that differ only in case, spacing or the width of their characters. */
export const folded = (text: string): string => flat(text.normalize("NFKC")).toLowerCase();

export const isYes = (line: string): boolean => YES.test(folded(line));

/** Whether its choices are shown with numbers. Where a choice is itself a number, that would be ambiguous. */
export const isNumbered = ({ choices }: FormField): boolean =>
  !choices.some(({ text, label }) => [text, label].some((each) => /^\d+$/.test(folded(each))));

/** The `text` of the choice that a word names, by its label, its value or its number. */
export function chosenBy(field: FormField, word: string): string | undefined {
  const { choices } = field;
  const plain = folded(word);
  const named =
    choices.find(({ label }) => flat(label) === word) ??
    choices.find(({ text }) => text === word) ??
    choices.find(({ text, label }) => [text, label].map(folded).includes(plain));
  return (named ?? (isNumbered(field) && /^\d+$/.test(plain) ? choices[Number(plain) - 1] : undefined))?.text;
}

/** What a typed line enters. An empty one takes the default. */
export function entryOf(field: FormField, line: string): Entry {
  const { kind, initial } = field;
  const typed = line.trim();
  if (typed === "") return initial;
  if (typed === CLEAR) return "";
  if (kind === "boolean") return isYes(typed) ? "true" : folded(typed).replace(NO, "false");
  if (kind === "choice") return chosenBy(field, typed) ?? typed;
  if (["number", "integer", "date", "date-time"].includes(kind)) return typed.normalize("NFKC");
  if (kind !== "choices") return typed;
  const words = chosenBy(field, typed) === undefined ? typed.split(/[,，、]/) : [typed];
  return words.map((word) => chosenBy(field, word.trim()) ?? word.trim());
}

const PROBLEMS: Record<FieldProblem["code"], Record<Language, string>> = {
  missing: { en: "This is required.", "zh-TW": "這是必填欄位。", "zh-CN": "这是必填项。" },
  number: { en: "Enter a number.", "zh-TW": "請輸入數字。", "zh-CN": "请输入数字。" },
  integer: { en: "Enter a whole number.", "zh-TW": "請輸入整數。", "zh-CN": "请输入整数。" },
  boolean: { en: "Answer yes or no.", "zh-TW": "請回答是或否。", "zh-CN": "请回答是或否。" },
  choice: { en: "Choose from the list.", "zh-TW": "請從清單中選擇。", "zh-CN": "请从列表中选择。" },
  email: {
    en: "Enter an email address, such as name@example.com.",
    "zh-TW": "請輸入電子郵件地址，例如 name@example.com。",
    "zh-CN": "请输入电子邮件地址，例如 name@example.com。",
  },
  uri: {
    en: "Enter a whole address, such as https://example.com/.",
    "zh-TW": "請輸入完整的網址，例如 https://example.com/。",
    "zh-CN": "请输入完整的网址，例如 https://example.com/。",
  },
  date: {
    en: "Enter a date, such as 2030-01-31.",
    "zh-TW": "請輸入日期，例如 2030-01-31。",
    "zh-CN": "请输入日期，例如 2030-01-31。",
  },
  "date-time": {
    en: "Enter a date and a time, such as 2030-01-31 09:00.",
    "zh-TW": "請輸入日期和時間，例如 2030-01-31 09:00。",
    "zh-CN": "请输入日期和时间，例如 2030-01-31 09:00。",
  },
  tooSmall: { en: "Enter # or more.", "zh-TW": "不能小於 #。", "zh-CN": "不能小于 #。" },
  tooLarge: { en: "Enter # or less.", "zh-TW": "不能大於 #。", "zh-CN": "不能大于 #。" },
  tooShort: { en: "Enter # or more characters.", "zh-TW": "請至少輸入 # 個字元。", "zh-CN": "请至少输入 # 个字符。" },
  tooLong: {
    en: "Enter # or fewer characters.",
    "zh-TW": "最多只能輸入 # 個字元。",
    "zh-CN": "最多只能输入 # 个字符。",
  },
  tooFew: { en: "Choose at least #.", "zh-TW": "請至少選擇 # 項。", "zh-CN": "请至少选择 # 项。" },
  tooMany: { en: "Choose at most #.", "zh-TW": "最多只能選擇 # 項。", "zh-CN": "最多只能选择 # 项。" },
};

export function explainProblem(problem: FieldProblem, language: Language): string {
  return PROBLEMS[problem.code][language].replace("#", "limit" in problem ? String(problem.limit) : "");
}
