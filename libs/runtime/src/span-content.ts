import { LongInteger, parseJson } from "./json.ts";

/** @limit A span attribute with users' content. The longest texts in it are cut first and say so, and JSON stays valid. */
const MAX_CHARS = 32_000;
/** Texts are cut no shorter than this to make their whole fit. */
const MIN_TEXT_CHARS = 100;
/** A shorter value, such as `none` or `1`, would be found in ordinary text. */
const MIN_SECRET_CHARS = 8;
const HIDDEN = "[hidden]";

const SECRET_VARIABLE = /(^|_)(API)?(KEY|TOKEN|SECRET|PASS|CREDENTIAL)S?(_|$)|PASSW(OR)?D|_PWD$/i;
/** It says where a secret is, or whose. */
const POINTER_VARIABLE = /_(UR[LI]|ENDPOINT|PATH|FILE|DIR|NAME)$/i;
const SECRET_NAME =
  "(?:(?:api|access|private|secret)[_ -]?keys?|token|secret|passw(?:or)?d|credentials?|密[码碼钥]|金鑰)";
const SECRET_FIELD = new RegExp(`(?:${SECRET_NAME}|authorization|cookie)$`, "i");
/** What stands between a name and its value, in prose, YAML or JSON. */
const ASSIGNS = `["']? ?[:：=] ?["']?`;
/** Most things that are just called a key are no secret, so there the value must look like one. */
const RANDOM_TEXT = String.raw`(?=[\w-]{0,64}\d)[\w-]{16,}`;
const RANDOM_VALUE = new RegExp(`^${RANDOM_TEXT}$`);
const URL_CREDENTIALS = /(?<=:\/\/)[^\s/@]{1,512}(?=@)/g;

/** Keys that are known by their look or by what precedes them, whoever holds them. */
const KEY_SHAPES = [
  /tb[kd]_[\w.-]{40,}/g, // Toolbus's own
  /\b(?:sk-|AIza|gh[pousr]_|xox[abprs]-)[\w-]{16,}/g, // OpenAI and its like, Google, GitHub, Slack
  /(?<![\w-])eyJ[\w-]{8,4096}\.eyJ[\w.-]+/g, // JWTs
  /-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----[^]*?(?:-----END [A-Z ]{0,40}-----|$)/g,
  /(?<=\b(?:Bearer|Authorization: Basic) )[\w.~+/=-]{8,}/gi,
  /(?<=(?:key|token|secret|passw(?:or)?d|signature)=)[^\s&"']+/gi,
  new RegExp(`(?<=${SECRET_NAME}${ASSIGNS})[!#-&(-~]{8,}`, "gi"),
  new RegExp(`(?<=key${ASSIGNS})${RANDOM_TEXT}`, "gi"),
  URL_CREDENTIALS,
];

export type Redact = (text: string) => string;

/** Hides the values of those variables that are named like a secret, and the passwords in those that are addresses. */
export function redactorOf(variables: object): Redact {
  const secrets = Object.entries(variables)
    .flatMap(([name, value]) => {
      if (typeof value !== "string") return [];
      const passwords = (value.match(URL_CREDENTIALS) ?? []).map((pair) => pair.slice(pair.indexOf(":") + 1));
      return SECRET_VARIABLE.test(name) && !POINTER_VARIABLE.test(name) ? [value.trim(), ...passwords] : passwords;
    })
    .filter((secret) => secret.length >= MIN_SECRET_CHARS)
    .flatMap((secret) => [secret, encodeURIComponent(secret), JSON.stringify(secret).slice(1, -1)])
    // One may hold another.
    .toSorted((a, b) => b.length - a.length);
  return (text) => secrets.reduce((rest, secret) => rest.replaceAll(secret, HIDDEN), text);
}

const withoutKeys = (text: string, redact: Redact): string =>
  KEY_SHAPES.reduce((rest, shape) => rest.replace(shape, HIDDEN), redact(text));

function holdsSecret(field: string, value: unknown): boolean {
  if (SECRET_FIELD.test(field)) return Boolean(value) && value !== true;
  return /key$/i.test(field) && typeof value === "string" && RANDOM_VALUE.test(value);
}

function cut(text: string, maxChars: number): string {
  if (text.length <= maxChars) return text;
  const start = text.slice(0, maxChars).replace(/\p{Surrogate}$/u, "");
  return `${start}[… ${text.length - start.length} characters not recorded]`;
}

/** Users' text as a span may hold it. Keys are hidden before it is cut, so that no half of one is left. */
export function spanText(text: string, redact: Redact): string {
  return cut(withoutKeys(text, redact), MAX_CHARS - MIN_TEXT_CHARS);
}

/** The same for data, as JSON. It keeps its shape if cutting its longest texts is enough, and else becomes one string. */
export function spanJson(value: unknown, redact: Redact): string {
  const whole = JSON.stringify(value ?? null, function (this: Record<string, unknown>, field, each: unknown) {
    if (holdsSecret(field, each)) return HIDDEN;
    if (typeof each === "string") return withoutKeys(each, redact);
    if (typeof each !== "object" || each === null || Array.isArray(each) || this[field] instanceof LongInteger)
      return each;
    return Object.fromEntries(Object.entries(each).map(([name, inner]) => [withoutKeys(name, redact), inner]));
  });
  if (whole.length <= MAX_CHARS) return whole;
  const data = parseJson(whole);
  for (let most = MAX_CHARS; most >= MIN_TEXT_CHARS; most = Math.floor(most * 0.7)) {
    const json = JSON.stringify(data, (_field, each: unknown) => (typeof each === "string" ? cut(each, most) : each));
    if (json.length <= MAX_CHARS) return json;
  }
  // As a string, each of its quotes and backslashes takes two characters.
  return JSON.stringify(cut(whole, MAX_CHARS / 2 - MIN_TEXT_CHARS));
}

export interface SpanContent {
  text(text: string): string;
  json(value: unknown): string;
  /** A replacer for `JSON.stringify` that hides this process's own secrets, which no other process could. */
  hideSecrets(this: void, field: string, value: unknown): unknown;
}

export function spanContentOf(variables: object): SpanContent {
  const redact = redactorOf(variables);
  return {
    text: (text) => spanText(text, redact),
    json: (value) => spanJson(value, redact),
    hideSecrets: (_field, value) => (typeof value === "string" ? redact(value) : value),
  };
}
