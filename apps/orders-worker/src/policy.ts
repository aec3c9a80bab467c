import { stat } from "node:fs/promises";
import { codeOf, type Day, messageOf, UserError } from "@toolbus/runtime";
import { z } from "zod";
import { CALENDARS, loadCalendar, yearOf } from "./holidays.ts";
import { currencyCode, minorUnits } from "./money.ts";

export const PAYERS = ["buyer", "shop"] as const;

export interface Policy {
  /** Counted from the day after delivery. */
  returnDays: number;
  refundWithinDays: number;
  currency: string;
  /** Who pays to send the goods back. */
  returnPostage: (typeof PAYERS)[number];
  refundOriginalPostage: boolean;
  /** In `currency`. */
  returnFeeMinor: number;
  /** A period that would end on such a day runs to the next working day. */
  isRestDay: (day: Day) => boolean;
  knowsHolidaysOf: (year: number) => boolean;
}

const MAX_POLICY_BYTES = 64 * 1024;
/** Fewer days in a year are a shop's own closures, and say nothing of that year's holidays. */
const MIN_CALENDAR_DAYS = 5;
const WEEKDAYS = ["sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday"] as const;

const BUILT_IN = {
  cn: { returnDays: 7, refundWithinDays: 7, currency: "CNY", holidays: "cn", returnPostage: "buyer" },
  tw: { returnDays: 7, refundWithinDays: 15, currency: "TWD", holidays: "tw", returnPostage: "shop" },
};

function oneOf<const Word extends string>(words: readonly Word[]): z.ZodType<Word> {
  const error = `must be one of ${words.join(", ")}`;
  return z.string(error).trim().toLowerCase().pipe(z.enum(words, error));
}

const DAY_COUNT = "must be a whole number of days from 1 to 365";
const AMOUNT = 'must be an amount, such as "8.00"';

const builtInName = oneOf(["cn", "tw"]);
const dayCount = z.number(DAY_COUNT).refine((days) => Number.isInteger(days) && days >= 1 && days <= 365, DAY_COUNT);
const dayList = z.array(z.iso.date("must be a day written as YYYY-MM-DD"), "must be a list of days").default([]);

const fields = z.strictObject({
  extends: builtInName.optional(),
  returnDays: dayCount,
  refundWithinDays: dayCount,
  currency: currencyCode,
  restDays: z
    .array(oneOf(WEEKDAYS), "must be a list of weekdays")
    .refine((days) => WEEKDAYS.some((day) => !days.includes(day)), "must leave at least one working day")
    .default(["saturday", "sunday"]),
  holidays: oneOf(CALENDARS).default("none"),
  extraRestDays: dayList,
  extraWorkingDays: dayList,
  returnPostage: oneOf(PAYERS).default("buyer"),
  refundOriginalPostage: z.boolean("must be true or false").default(true),
  returnFee: z
    .union([z.string(), z.number()], AMOUNT)
    .transform(String)
    .pipe(z.string().regex(/^\d{1,9}(\.\d+)?$/, AMOUNT))
    .default("0"),
});

/** Faults between two fields. Each pair is parsed alone, so that a fault elsewhere does not hide them. */
function conflictsIn(data: unknown): string[] {
  const fee = fields.pick({ returnFee: true, currency: true }).loose().safeParse(data).data;
  const days = fields.pick({ extraRestDays: true, extraWorkingDays: true }).loose().safeParse(data).data;
  const both = days?.extraWorkingDays.filter((day) => days.extraRestDays.includes(day)) ?? [];
  const conflicts = both.map((day) => `extraWorkingDays: ${day} is also in extraRestDays`);
  if (fee && minorUnits(fee.returnFee, fee.currency) === undefined) {
    conflicts.push(`returnFee: has more decimals than ${fee.currency} has`);
  }
  return conflicts;
}

function faultsOf(issue: z.core.$ZodIssue): string[] {
  if (issue.code !== "unrecognized_keys") return [`${z.core.toDotPath(issue.path)}: ${issue.message}`];
  return [`${issue.keys.join(", ")}: unknown; the fields are ${Object.keys(fields.shape).join(", ")}`];
}

async function readJson(path: string): Promise<Record<string, unknown>> {
  try {
    const file = await stat(path);
    if (!file.isFile()) throw new Error("it is not a file");
    if (file.size > MAX_POLICY_BYTES) throw new Error(`it is larger than ${MAX_POLICY_BYTES / 1024} KiB`);
    const { readTextFile } = await import("@toolbus/runtime/text");
    const text = readTextFile(path, { strict: false });
    const object = z.looseObject({}).safeParse(JSON.parse(text)).data;
    if (!object) throw new Error("it does not hold a JSON object");
    return object;
  } catch (cause) {
    const why = codeOf(cause) === "ENOENT" ? "there is no such file" : messageOf(cause);
    throw new UserError(`TOOLBUS_RETURN_POLICY must be cn, tw or a JSON file. Cannot read ${path}: ${why}.`, { cause });
  }
}

async function readRules(setting: string): Promise<z.infer<typeof fields>> {
  const own = builtInName.safeParse(setting).success ? { extends: setting } : await readJson(setting);
  // A misspelt base is one fault: the fields that it would have supplied are not reported as missing too.
  const base = own.extends === undefined ? {} : BUILT_IN[builtInName.catch("cn").parse(own.extends)];
  const merged = { ...base, ...own };
  const { data, error } = fields.safeParse(merged);
  const faults = [...(error?.issues.flatMap(faultsOf) ?? []), ...conflictsIn(merged)];
  if (data && faults.length === 0) return data;
  throw new UserError([`The return policy in ${setting} is wrong:`, ...faults].join("\n  "));
}

/** `setting` is `cn`, `tw` or the path of a JSON file. A wrong file throws one UserError that names every fault. */
export async function loadPolicy(setting: string): Promise<Policy> {
  const rules = await readRules(setting);
  const calendar = await loadCalendar(rules.holidays);
  const restWeekdays = rules.restDays.map((name) => WEEKDAYS.indexOf(name));
  const ownDays = [...new Set([...rules.extraRestDays, ...rules.extraWorkingDays])];
  return {
    returnDays: rules.returnDays,
    refundWithinDays: rules.refundWithinDays,
    currency: rules.currency,
    returnPostage: rules.returnPostage,
    refundOriginalPostage: rules.refundOriginalPostage,
    returnFeeMinor: minorUnits(rules.returnFee, rules.currency) ?? 0,
    knowsHolidaysOf: (year) =>
      calendar.covers(year) || ownDays.filter((day) => yearOf(day) === year).length >= MIN_CALENDAR_DAYS,
    isRestDay(day) {
      if (rules.extraWorkingDays.includes(day)) return false;
      if (rules.extraRestDays.includes(day)) return true;
      return calendar.isOff(day) ?? restWeekdays.includes(new Date(day).getUTCDay());
    },
  };
}
