// How the command line's values are read. A repeated flag's reader is given the values so far.
import { parseJson } from "@toolbus/runtime/json";
import { InvalidArgumentError } from "commander";

const MAX_TIMEOUT_SECONDS = 24 * 60 * 60;

function matching(pattern: RegExp, complaint: string): (text: string) => string {
  return (text) => {
    if (pattern.test(text)) return text;
    throw new InvalidArgumentError(complaint);
  };
}

function repeated(read: (text: string) => string): (text: string, earlier?: string[]) => string[] {
  return (text, earlier = []) => [...earlier, read(text)];
}

export const id = matching(/\S/, "The id is empty.");
export const ids = repeated(id);
export const question = repeated(matching(/\S/, "The question is empty."));
export const name = matching(/^[\w-]{1,64}$/, "It must be at most 64 letters, digits, underscores and dashes.");
export const prefix = matching(
  /^[A-Za-z_][\w-]{0,31}$/,
  "It must be a letter, then at most 31 letters, digits, _ and -.",
);
export const variables = repeated(matching(/^[^=]/, "It must be NAME=VALUE, or NAME to pass on your own value."));
/** Checked later, since Commander's complaint would repeat a secret. */
export const headers = repeated(String);

/** They may also be separated by commas. */
export function names(text: string, earlier: string[] = []): string[] {
  return [...new Set([...earlier, ...text.split(/[\s,]+/).filter(Boolean)])];
}

export function concurrency(text: string): number {
  return Number(matching(/^[1-9]\d{0,4}$/, "It must be a whole number from 1 to 99999.")(text));
}

export function rate(text: string): number {
  return Number.parseInt(
    matching(/^\s*\d+(\/min)?\s*$/, "It must be a whole number a minute, such as 60/min.")(text),
    10,
  );
}

export function seconds(text: string): number {
  if (Number(text) > 0 && Number(text) <= MAX_TIMEOUT_SECONDS) return Number(text);
  throw new InvalidArgumentError(`It must be a number of seconds, at most ${MAX_TIMEOUT_SECONDS}.`);
}

export function jsonObject(text: string): object {
  try {
    const value = parseJson(text);
    if (typeof value === "object" && value !== null && !Array.isArray(value)) return value;
  } catch {
    // Refused below.
  }
  throw new InvalidArgumentError(`It must be a JSON object, such as '{"city":"Vienna"}'.`);
}
