import { addDays, type Day, type Language } from "@toolbus/runtime";

/** A day without a year or a week is the next such day for a trip, and the last one for a delivery. */
export type Calendar = { today: Day; direction: 1 | -1; language: Language };
type Reader = (parts: Partial<Record<string, string>>, calendar: Calendar) => Day[];

const COUNTS = "zero one two three four five six seven eight nine ten".split(" ");
export const MONTH_NAMES = "january february march april may june july august september october november december";
const MONTHS = MONTH_NAMES.split(" ");
const WEEKDAYS = "mon tue wed thu fri sat sun".split(" ");
const WEEKDAY = "(?:mon|tues|wednes|thurs|fri|satur|sun)day|mon|tues?|wed|thu(?:rs)?|fri|sat|(?<=on |this )sun";
const NUMBER = `(?:\\d\\d?|[一二两三四五六七八九十]{1,3}|${COUNTS.join("|")})`;
const MONTH = `(?<month>${MONTHS.join("|")}|sept|${MONTHS.map((name) => name.slice(0, 3)).join("|")})\\.?`;
const YEAR = "(?<year>20\\d\\d)";
const WEEK = "个?(?:周|星期|礼拜)";

/** Reads digits, an English word up to ten, or a Chinese numeral below a hundred. */
export function numberIn(text: string): number {
  const [number = ""] = new RegExp(NUMBER).exec(text) ?? [];
  if (/\w/.test(number)) return COUNTS.includes(number) ? COUNTS.indexOf(number) : Number(number);
  const digit = (numeral: string): number => "零一二三四五六七八九".indexOf(numeral.replace("两", "二"));
  const [tens = "", units] = number.split("十");
  return units === undefined ? digit(tens) : (digit(tens) || 1) * 10 + digit(units);
}

const twoDigits = (value: number): string => String(value).padStart(2, "0");
const sinceMonday = (day: Day): number => (new Date(day).getUTCDay() + 6) % 7;
const span = (first: Day, count: number, step = 1): Day[] =>
  Array.from({ length: count }, (_, index) => addDays(first, index * step));

const date: Reader = ({ year, month, day = "" }, { today, direction }) => {
  const number = month && (MONTHS.findIndex((name) => name.startsWith(month)) + 1 || numberIn(month));
  const ending = `${month ? twoDigits(Number(number)) : ""}-${twoDigits(numberIn(day))}`;
  const days = year ? span(`${year}-01-01`, 366) : span(today, 366, direction);
  return days.filter((each) => each.endsWith(ending)).slice(0, 1);
};

/** Chinese puts the month first. In English 3/10 may be either, so it is read only where one order fits. */
const eitherOrder: Reader = ({ year, month, day, mark }, calendar) => {
  // On a trip, 9-17 may be hours.
  if (!year && mark !== "/" && calendar.direction > 0) return [];
  const swapped = calendar.language === "en" && month !== day ? date({ year, month: day, day: month }, calendar) : [];
  const readings = [...date({ year, month, day }, calendar), ...swapped];
  return readings.length === 1 ? readings : [];
};

/** "Next Saturday" is the coming one, but 下週六 is in next week. */
const weekday: Reader = ({ which = "", name = "", week = "" }, { today, direction }) => {
  const index = Math.max(WEEKDAYS.indexOf(name.slice(0, 3)), "一二三四五六日".indexOf(name.replace("天", "日")));
  const weeks = /next|下/.test(week) ? 1 : /last|上/.test(week) ? -1 : 0;
  if (week) return [addDays(today, 7 * weeks + index - sinceMonday(today))];
  const step = { next: 1, last: -1 }[which];
  return span(addDays(today, step ?? 0), 7, step ?? direction).filter((day) => sinceMonday(day) === index);
};

/** The days that are left of a week, from its weekday `from` on. */
function week(weeks: number, from: number): Reader {
  return (_, { today }) =>
    span(addDays(today, 7 * weeks + from - sinceMonday(today)), 7 - from).filter((day) => day >= today);
}

function after(days: number): Reader {
  return ({ count = "1" }, { today }) => [addDays(today, days * numberIn(count))];
}

const coming: Reader = ({ count = "7" }, { today }) => span(today, numberIn(count));

const DAYS: [string, Reader][] = [
  ["today|(?:right )?now|current(?:ly)?|at the moment|今[天日]|现在|目前|等一?下|待会儿?", after(0)],
  ["tomm?orr?ow|tmrw?|明[天日]", after(1)],
  ["(?:the )?day after tomorrow|后天", after(2)],
  ["大后天", after(3)],
  ["yesterday|昨[天日]", after(-1)],
  ["(?:the )?day before yesterday|前天", after(-2)],
  [`(?:in (?=\\w+ day))?(?<count>${NUMBER})(?:(?<=\\bin \\w+) days?| days? from now|天[之以]?后)`, after(1)],
  [`(?<count>${NUMBER})(?: days? ago|天[之以]?前)`, after(-1)],
  [`(?:(?<which>this|next|last) )?(?<name>${WEEKDAY})(?: (?<week>next|last) week)?`, weekday],
  [`(?<week>[这本下上])?${WEEK}(?<name>[一二三四五六日]|天(?!气))`, weekday],
  ["(?:this |(?:at |over )?the )?weekend|(?:这个?|本)?周末", week(0, 5)],
  ["下个?周末", week(1, 5)],
  [`next week|下${WEEK}`, week(1, 0)],
  [`(?:this|the) week|(?:这|本|未来一|一)${WEEK}|(?:the )?(?:next|coming) few days|(?:这|未来|最近)几天`, coming],
  [`(?:(?:the )?next |未来|接下来|这(?=两))(?<count>${NUMBER})(?: days|天)`, coming],
  ["(?<count>[2-9]|1\\d)[- ]day", coming],
  [`${YEAR}[-/.](?<month>\\d\\d?)[-/.](?<day>\\d\\d?)`, date],
  [`(?:(?:${YEAR} ?年 ?)?(?<month>${NUMBER}) ?月 ?)?(?<day>${NUMBER})(?: ?号|(?<=月.{1,4})(?: ?日)?)`, date],
  [`${MONTH} (?:the )?(?<day>\\d\\d?)(?:st|nd|rd|th)?(?:,? ${YEAR})?`, date],
  [`(?:the )?(?<day>\\d\\d?)(?:st|nd|rd|th)? (?:of )?${MONTH}(?:,? ${YEAR})?`, date],
  ["the (?<day>\\d\\d?)(?:st|nd|rd|th)", date],
  [`(?<month>\\d\\d?)(?<mark>[-/.])(?<day>\\d\\d?)(?:[/-]${YEAR})?`, eitherOrder],
  [`(?<day>\\d\\d?)\\.(?<month>\\d\\d?)\\.${YEAR}`, date],
];

const ANY_DAY = DAYS.map(([source]) => source.replace(/\?<\w+>/g, "?:")).join("|");
const RANGE = `(?:from |从)?(${ANY_DAY}) ?(?:to|through|until|till|[-–~到至]) ?(${ANY_DAY})`;
export const DAY_PATTERNS = [...DAYS.map(([source]) => `(?:${source})(?:'s)?`), RANGE];

/** The days that a phrase of `DAY_PATTERNS` names. None if there is no such date, or if it could be either of two. */
export function daysOf(phrase: string, calendar: Calendar): Day[] {
  const ends = new RegExp(`^${RANGE}$`).exec(phrase)?.slice(1) ?? [];
  const [first, last] = ends.map((end) => daysOf(end, calendar));
  if (first?.[0] && last) return span(first[0], 366).filter((day) => last.some((end) => day <= end));
  return DAYS.flatMap(([source, read]) => {
    const match = new RegExp(`^(?:${source})(?:'s)?$`).exec(phrase);
    return match ? read(match.groups ?? {}, calendar) : [];
  });
}

/** Local times, as HH:MM. */
export type Hours = { start?: string; end?: string };
export const isOvernight = ({ start = "00:00", end = "24:00" }: Hours): boolean => end < start;

/** Alone, 一点 means "a little". 晚上12点 and 晚上1点 fall on the next date, so they are not read. */
const CHINESE_CLOCK = `(?!(?<![午上])一点(?![半钟]))${NUMBER}点(?:半|\\d\\d分?|钟)?`;
const HALF = "早上|晚上(?! ?(?:12|十二|[1-4一二两三四])[点:])|[上中下]午|傍晚";
const CLOCK = `(?:(?:${HALF})? ?(?:${CHINESE_CLOCK}|\\d\\d?(?::\\d\\d)? ?[ap]m|\\d\\d?:\\d\\d)|noon)`;
const TO = " ?(?:to|until|till|(?<=between.{2,9})and|[-–~到至]) ?";

export const HOURS = [
  `(?:from |between |从)?${CLOCK}${TO}${CLOCK}`,
  `(?:from |between )?(?:[1-689]|1[0-2])${TO}${CLOCK}|(?:from|between) (?:${CLOCK}|\\d\\d?)${TO}\\d\\d?`,
  `(?:until |till |by |before |(?:end|finish)(?:ing)? (?:at|by) |到)${CLOCK}|${CLOCK}(?:[之以]?前(?:结束)?|结束)`,
  `(?:(?:can we )?start(?:ing)? )?(?:(?:from |at |after |从)?${CLOCK}(?:[之以]?后|开始|出发)?|(?<=start.*)at \\d\\d?)`,
  "(?:in the )?(?:morning|afternoon|evening|night)|[早晚]上|[上下]午|傍晚",
];

/** An hour with no half of the day is the afternoon's if it would not come after `earliest`. */
function clockTime(text: string, earliest = "06:59"): string {
  const hour = text.includes("noon") ? 12 : numberIn(text);
  const [minutes = text.includes("半") ? "30" : "00"] = /(?<=[:点])\d\d/.exec(text) ?? [];
  const at = (value: number): string => `${twoDigits(value)}:${minutes}`;
  if (/am|早|上午/.test(text)) return at(text.includes("am") ? hour % 12 : hour);
  const isAfternoon = /pm|下午|晚/.test(text) || (!/\b0\d:/.test(text) && at(hour) <= earliest);
  return at(isAfternoon && hour < 12 ? hour + 12 : hour);
}

/** The weather's morning and night are longer than a sightseer's. */
export function hoursOf(phrase: string, isWeather: boolean): Hours {
  if (isWeather && /night|^晚上$/.test(phrase)) return { start: "18:00", end: "06:00" };
  if (/morning|^(?:早上|上午)$/.test(phrase)) return { start: isWeather ? "06:00" : "09:00", end: "13:00" };
  if (/afternoon|^下午$/.test(phrase)) return { start: "13:00", end: "18:00" };
  if (/evening|night|^(?:傍晚|晚上)$/.test(phrase)) return { start: "18:00", end: "22:00" };
  const [first = "", second] = phrase.match(new RegExp(`${CLOCK}|\\d\\d?`, "g")) ?? [];
  const start = clockTime(first);
  if (second) return { start, end: clockTime(second, start) };
  return /^(?:until|till|by|before|end|finish|到)|前|结束/.test(phrase) ? { end: start } : { start };
}
