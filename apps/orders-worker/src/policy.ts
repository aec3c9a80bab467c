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

/** @limit A return policy's file. A larger one stops the worker. */
const MAX_POLICY_BYTES = 64 * 1024;
/** Fewer days in a year are a shop's own closures, and say nothing of that year's holidays. */
const MIN_CALENDAR_DAYS = 5;
const WEEKDAYS = ["sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday"] as const;

/** 消费者权益保护法 art. 25, and 消費者保護法 arts. 19 and 19-2. Goods that they exempt are not told apart. */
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

/**
 * A return policy's file: JSON in UTF-8, or UTF-16 with a byte order mark. A wrong one stops the worker, with every
 * wrong field named.
 */
export const policySchema = z.strictObject({
  extends: builtInName
    .optional()
    .describe(
      "`cn` or `tw`, which supplies the fields left out. `cn` (消费者权益保护法 art. 25): 7 days to return, 7 to refund, the buyer pays postage, CNY. `tw` (消費者保護法 arts. 19 and 19-2): 7 and 15 days, the shop pays, TWD. Each has its own holidays.",
    ),
  returnDays: dayCount.describe(
    "The return period, 1 to 365 days. Day 1 is the day after delivery, in the shop's time zone. A last day that is a rest day moves to the next working day.",
  ),
  refundWithinDays: dayCount.describe("The time to pay a refund, 1 to 365 days."),
  currency: currencyCode.describe("The fee's currency, and that of an order that names none."),
  restDays: z
    .array(oneOf(WEEKDAYS), "must be a list of weekdays")
    .refine((days) => WEEKDAYS.some((day) => !days.includes(day)), "must leave at least one working day")
    .default(["saturday", "sunday"])
    .describe("Weekday names, never all seven. Counting Saturday is our reading of the law, in the customer's favour."),
  holidays: oneOf(CALENDARS)
    .default("none")
    .describe(
      "`cn`, `tw` or `none`. China's are from [chinese-days](https://github.com/vsme/chinese-days) for 2004 to 2026 and from copies of 国办发明电〔2026〕10号 for 2027; other years have only the fixed ones. Taiwan's, from 2026, follow 紀念日及節日實施條例, with lunar dates from [lunar-typescript](https://github.com/6tail/lunar-typescript).",
    ),
  extraRestDays: dayList.describe(
    "Days as `YYYY-MM-DD`, such as typhoon days. They outrank the week and the holidays. Five or more of a year, here and in `extraWorkingDays`, count as its calendar and end `missingCalendarYear`, so list a whole year at once.",
  ),
  extraWorkingDays: dayList.describe("Days as `YYYY-MM-DD` that are worked, whatever the week and the holidays say."),
  returnPostage: oneOf(PAYERS).default("buyer").describe("Who pays to send goods back: `buyer` or `shop`."),
  refundOriginalPostage: z
    .boolean("must be true or false")
    .default(true)
    .describe("`false` keeps the postage that was paid with a returned order."),
  returnFee: z
    .union([z.string(), z.number()], AMOUNT)
    .transform(String)
    .pipe(z.string().regex(/^\d{1,9}(\.\d+)?$/, AMOUNT))
    .default("0")
    .describe("A flat amount taken from a return's refund, unless the order is in another currency."),
});

/** Faults between two fields. Each pair is parsed alone, so that a fault elsewhere does not hide them. */
function conflictsIn(data: unknown): string[] {
  const fee = policySchema.pick({ returnFee: true, currency: true }).loose().safeParse(data).data;
  const days = policySchema.pick({ extraRestDays: true, extraWorkingDays: true }).loose().safeParse(data).data;
  const both = days?.extraWorkingDays.filter((day) => days.extraRestDays.includes(day)) ?? [];
  const conflicts = both.map((day) => `extraWorkingDays: ${day} is also in extraRestDays`);
  if (fee && minorUnits(fee.returnFee, fee.currency) === undefined) {
    conflicts.push(`returnFee: has more decimals than ${fee.currency} has`);
  }
  return conflicts;
}

function faultsOf(issue: z.core.$ZodIssue): string[] {
  if (issue.code !== "unrecognized_keys") return [`${z.core.toDotPath(issue.path)}: ${issue.message}`];
  return [`${issue.keys.join(", ")}: unknown; the fields are ${Object.keys(policySchema.shape).join(", ")}`];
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

async function readRules(setting: string): Promise<z.infer<typeof policySchema>> {
  const own = builtInName.safeParse(setting).success ? { extends: setting } : await readJson(setting);
  // A misspelt base is one fault: the fields that it would have supplied are not reported as missing too.
  const base = own.extends === undefined ? {} : BUILT_IN[builtInName.catch("cn").parse(own.extends)];
  const merged = { ...base, ...own };
  const { data, error } = policySchema.safeParse(merged);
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
