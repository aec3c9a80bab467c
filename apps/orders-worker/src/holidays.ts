import { addDays, type Day, isWeekend } from "@toolbus/runtime";

export const CALENDARS = ["cn", "tw", "none"] as const;

interface HolidayCalendar {
  /** Whether all of the year's holidays are known. */
  covers: (year: number) => boolean;
  /** True on a holiday, false on a weekend day that is worked in exchange for one, and otherwise undefined. */
  isOff: (day: Day) => boolean | undefined;
}

export function yearOf(day: Day): number {
  return Number(day.slice(0, 4));
}

/** Set by statute, so they are known before the State Council publishes the rest of a year. */
const CHINA_FIXED = ["01-01", "05-01", "05-02", "10-01", "10-02", "10-03"];

/**
 * From copies of the State Council's notice 国办发明电〔2026〕10号, which the package does not have: each holiday's first day
 * and length.
 */
const CHINA_2027 = {
  off: { "01-01": 3, "02-05": 9, "04-03": 3, "05-01": 5, "06-09": 1, "09-15": 1, "10-01": 7 },
  worked: ["01-31", "02-14", "05-08", "09-26", "10-09"],
};

async function china(): Promise<HolidayCalendar> {
  // The package's data, not its functions: those are a day out on a machine west of Greenwich.
  const { holidays, workdays } = (await import("chinese-days/dist/chinese-days.json", { with: { type: "json" } }))
    .default;
  const off = new Set(Object.keys(holidays));
  for (const [first, length] of Object.entries(CHINA_2027.off)) {
    for (let day = 0; day < length; day++) off.add(addDays(`2027-${first}`, day));
  }
  const worked = new Set([...Object.keys(workdays), ...CHINA_2027.worked.map((date) => `2027-${date}`)]);
  const covers = (year: number): boolean => off.has(`${year}-10-01`);
  return {
    covers,
    isOff(day) {
      if (worked.has(day)) return false;
      return off.has(day) || (!covers(yearOf(day)) && CHINA_FIXED.includes(day.slice(5))) || undefined;
    },
  };
}

type Lunar = typeof import("lunar-typescript").Lunar;

/** 2026 is the first whole year under 紀念日及節日實施條例, which also ended make-up working days. */
const TAIWAN_YEARS = { first: 2026, last: 2099 };
const TAIWAN_FIXED = ["01-01", "02-28", "05-01", "09-28", "10-10", "10-25", "12-25"];
const THURSDAY = 4;
const SATURDAY = 6;

/** A year's holidays under that act, with the weekday given for each one that falls on a weekend. */
function taiwanHolidays(year: number, lunar: Lunar): Set<Day> {
  const festival = (month: number, day: number): Day => lunar.fromYmd(year, month, day).getSolar().toYmd();
  const weekday = (day: Day): number => new Date(day).getUTCDay();
  const newYear = [-2, -1, 0, 1, 2].map((offset) => addDays(festival(1, 1), offset));
  const tombSweeping = lunar.fromYmd(year, 3, 1).getJieQiTable()["清明"]?.toYmd();
  if (!tombSweeping) throw new Error(`The lunar calendar has no 清明 in ${year}.`);
  const april4 = `${year}-04-04`;
  const childrens = april4 === tombSweeping ? addDays(april4, weekday(april4) === THURSDAY ? 1 : -1) : april4;
  const fixed = TAIWAN_FIXED.map((date) => `${year}-${date}`);

  const days = new Set([...newYear, ...fixed, tombSweeping, childrens, festival(5, 5), festival(8, 15)]);
  for (const day of [...days].filter(isWeekend)) {
    const step = weekday(day) === SATURDAY && !newYear.includes(day) ? -1 : 1;
    let substitute = day;
    while (isWeekend(substitute) || days.has(substitute)) substitute = addDays(substitute, step);
    days.add(substitute);
  }
  return days;
}

// date-holidays 3.39 lacks four of the act's holidays and most substitute days, so only lunar dates come from a library.
async function taiwan(): Promise<HolidayCalendar> {
  const { Lunar } = await import("lunar-typescript");
  const covers = (year: number): boolean => year >= TAIWAN_YEARS.first && year <= TAIWAN_YEARS.last;
  const years = new Map<number, Set<Day>>();
  function has(year: number, day: Day): boolean {
    if (!covers(year)) return false;
    const days = years.get(year) ?? taiwanHolidays(year, Lunar);
    years.set(year, days);
    return days.has(day);
  }
  // A New Year's Day on a Saturday is made up for in the year before.
  return { covers, isOff: (day) => has(yearOf(day), day) || has(yearOf(day) + 1, day) || undefined };
}

/** Loads only the library that the named calendar needs. */
export async function loadCalendar(name: (typeof CALENDARS)[number]): Promise<HolidayCalendar> {
  if (name === "none") return { covers: () => true, isOff: () => undefined };
  return name === "cn" ? china() : taiwan();
}
