// How the command line's values are read. A repeated flag's reader is given the values so far.
import { type Day, DURATION_RULE, parseDuration } from "@toolbus/runtime/dates";
import { parseJson } from "@toolbus/runtime/json";
import { InvalidArgumentError } from "commander";
import { RULES } from "./worker-options.ts";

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
export const name = matching(RULES.name.pattern, `It ${RULES.name.complaint}.`);
export const prefix = matching(RULES.prefix.pattern, `It ${RULES.prefix.complaint}.`);
export const variables = repeated(matching(/^[^=]/, "It must be NAME=VALUE, or NAME to pass on your own value."));
/** Checked later, since Commander's complaint would repeat a secret. */
export const headers = repeated(String);

/** They may also be separated by commas. */
export function names(text: string, earlier: string[] = []): string[] {
  return [...new Set([...earlier, ...text.split(/[\s,]+/).filter(Boolean)])];
}

export function concurrency(text: string): number {
  if (/^[1-9]\d*$/.test(text) && Number(text) <= RULES.count.max) return Number(text);
  throw new InvalidArgumentError(`It ${RULES.count.complaint}.`);
}

export function upTo(most: number): (text: string) => number {
  return (text) => {
    if (/^[1-9]\d*$/.test(text) && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`It must be a whole number from 1 to ${most}.`);
  };
}

/** Not 0.8, which could mean 80%. */
export const percent = (text: string): number => upTo(100)(text.replace(/%$/, ""));

export function rate(text: string): number {
  return Number.parseInt(
    matching(/^\s*\d+(\/min)?\s*$/, "It must be a whole number a minute, such as 60/min.")(text),
    10,
  );
}

export function seconds(text: string): number {
  if (Number(text) > 0 && Number(text) <= RULES.seconds.max) return Number(text);
  throw new InvalidArgumentError(`It ${RULES.seconds.complaint}.`);
}

export function jsonObject(text: string): object {
  try {
    const value = parseJson(text);
    if (typeof value === "object" && value !== null && !Array.isArray(value)) return value;
  } catch {
    // Refused below.
  }
  throw new InvalidArgumentError(`It must be a JSON object, such as '{"name":"value"}'.`);
}

export function durationMs(text: string): number {
  const ms = parseDuration(text);
  if (ms === undefined) throw new InvalidArgumentError(`It ${DURATION_RULE}.`);
  return ms;
}

/** A day in UTC, given as itself or as how long ago it was. */
export function day(text: string): Day {
  const agoMs = parseDuration(text);
  const found = new Date(agoMs === undefined ? text : Date.now() - agoMs).toJSON()?.slice(0, 10);
  if (found && (agoMs !== undefined || found === text)) return found;
  throw new InvalidArgumentError("It must be a day such as 2030-01-31, or a time such as 12h or 7d.");
}

const USAGE_LABELS = ["day", "key", "user", "assistant"] as const;
export type UsageLabel = (typeof USAGE_LABELS)[number];

export function usageLabels(text: string, earlier: UsageLabel[] = []): UsageLabel[] {
  const given = names(text, earlier);
  const labels = given.flatMap((each) => USAGE_LABELS.filter((label) => label === each));
  if (labels.length > 0 && labels.length === given.length) return labels;
  throw new InvalidArgumentError(`It must name some of ${USAGE_LABELS.join(", ")}.`);
}

/** As long as an event's customer may be. */
export const person = (text: string): string =>
  matching(/^\P{Cc}{1,256}$/u, "It must be 1 to 256 characters on one line.")(text.trim());
