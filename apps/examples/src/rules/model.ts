import { isDeepStrictEqual } from "node:util";
import type { Call, Decision, Observation, RulesInput } from "@toolbus/orchestrator";
import { addDays, DAY_MS, type Day, hasHan, type Language } from "@toolbus/runtime";
import { z } from "zod";
import { readConversation } from "./conversation.ts";
import { daysOf, isOvernight } from "./days.ts";
import type { OrderRequest } from "./orders.ts";
import { PHRASES } from "./phrases.ts";
import { orderEventIn, type OrderEvent } from "./review.ts";
import type { TravelRequest } from "./travel.ts";
import { Unread } from "./words.ts";

/** One part of a question either needs a call or has a paragraph of the answer. */
type Step = Call | string;
type Turn = RulesInput & { today: Day; language: Language; say: (typeof PHRASES)[Language] };

const MAX_SUBJECTS = 10;
const MAX_FORECAST_DAYS = 16;

const dated = z.object({ date: z.string() });
const forecastSchema = z.object({
  place: z.object({ name: z.string() }),
  current: dated,
  daily: z.array(dated.extend({ advice: z.string() })),
  hourly: z.array(dated.extend({ time: z.string(), condition: z.string(), temperatureC: z.number().nullable() })),
});
const noSightsSchema = z.object({ total: z.literal(0) });
const openSchema = z.object({ verdict: z.enum(["returnable", "cancellable"]), existingReturn: z.null().optional() });
const checkedSchema = openSchema.extend({
  existingReturn: z.object({ return_id: z.string() }),
  deliveredOnSource: z.string().optional(),
});
const pagedSchema = z.object({ nextCursor: z.string() });

function resultOf(turn: Turn, call: Call): Observation | undefined {
  return turn.observations.find(({ name, args }) => name === call.name && isDeepStrictEqual(args, call.args));
}

/** Only the order tools and the sample data word their errors in Chinese, so the rest go by their code. */
function failure(
  { say, language }: Turn,
  { text, args, ...result }: Observation,
  subject = String(args.city ?? args.order_id),
): string {
  const code = String(result.code);
  const offered = /Ask for one of these: (.+)\.$/m.exec(text)?.[1]?.split("; ") ?? [];
  const list = offered.map((label, index) => `(${index + 1}) ${label}`);
  const cause = language === "en" || /^\p{Script=Han}/u.test(text) ? [text] : [];
  if (code === "ambiguous_city") return [say.whichOne(subject), ...list].join("\n");
  if (code === "unknown_city") return [say.notPlace(subject), ...(list.length > 0 ? list : cause)].join("\n");
  if (/order|delivery|return/.test(code)) return text;
  const failed = (remedy: string): string => [say.failed(subject, code), ...cause, remedy].join("\n");
  if (code === "invalid_arguments" && result.name === "plan_day") return failed(say.invalid);
  if (/timeout|overloaded|rate_limited/.test(code)) return failed(say.busy);
  return failed(code.startsWith("upstream") ? say.upstream : say.down);
}

/** The call while it is still to be made, and afterwards what it gave. */
function report(turn: Turn, call: Call): Step {
  const result = resultOf(turn, call);
  if (result) return result.failed ? failure(turn, result) : result.text;
  return turn.tools.has(call.name) ? call : turn.say.missingTool(call.name);
}

function datesOf({ language }: Turn, { days, daysLater }: TravelRequest, today: Day): Day[] {
  const dates = days.flatMap((phrase) => daysOf(phrase, { today, direction: 1, language }));
  return [...new Set(dates)].map((date) => addDays(date, daysLater)).toSorted();
}

/** A geocoder finds some place for many a word, so one in lower case must be that place's own name. */
function isMistaken(city: string, name: string): boolean {
  const stem = name.replace(/ City$/, "");
  const order = city.slice(0, stem.length).localeCompare(stem, "en", { sensitivity: "base", ignorePunctuation: true });
  return /^\p{Ll}/u.test(city) && !hasHan(name) && order !== 0;
}

/** The forecast's text without the days that were not asked about, and with the hours that were. */
function weatherText({ say, language }: Turn, { hours }: TravelRequest, weather: Observation, dates: Day[]): string {
  const { current, daily, hourly } = forecastSchema.parse(weather.data);
  const covered = dates.filter((date) => daily.some((day) => day.date === date));
  const missed = dates.filter((date) => !covered.includes(date)).join(", ");
  const notes = missed ? [say.beyondForecast(missed)] : [];
  if (!covered[0]) return notes.join("");
  const [place, now, ...lines] = weather.text.split("\n");
  const { start = "00:00", end = hours.start ? "24:00" : "00:00" } = hours;
  const days = covered.flatMap((day) => {
    const [from, until] = [day + start.slice(0, 2), addDays(day, Number(isOvernight(hours))) + end];
    const asked = hourly
      .filter(({ date, time }) => date + time >= from && date + time < until)
      .map(({ time, condition, temperatureC }) => `- ${time} ${condition} ${temperatureC ?? "?"}°C`);
    if (asked.length === 0 && end !== start) asked.push(say.beyondForecast(`${day} ${start}–${end}`));
    return [lines.find((line) => line.startsWith(day)), ...asked];
  });
  const credits = lines.filter((line) => !daily.some(({ date }) => line.startsWith(date)));
  const weekday = new Date(covered[0]).toLocaleDateString(language, { weekday: "long", timeZone: "UTC" });
  const heading = covered.length === 1 ? `${covered[0]} ${weekday} · ${place}` : place;
  return [heading, ...(covered[0] === current.date ? [now] : []), ...days, ...notes, ...credits].join("\n");
}

/** Bad weather rules out the outdoor sights, unless no others are left. Good weather rules out nothing. */
function sightsSteps(turn: Turn, request: TravelRequest, city: string, date?: Day, advice?: string): Step[] {
  const { limit, offset, setting = advice === "indoor" ? advice : undefined } = request;
  const args = { city, ...(date && { date }), limit, ...(offset > 0 && { offset }), language: turn.language };
  const filtered = { name: "get_attractions", args: { ...args, ...(setting && { setting }) } };
  const isForWeather = setting !== request.setting;
  const isWidened = isForWeather && noSightsSchema.safeParse(resultOf(turn, filtered)?.data).success;
  const call = isWidened ? { ...filtered, args } : filtered;
  const result = resultOf(turn, call);
  if (result?.failed !== false) return [report(turn, call)];
  const list = offset > 0 && !/^\d+\. /m.test(result.text) ? turn.say.noMore : result.text;
  if (!date) return [turn.say.noWeather, list];
  return isForWeather ? [isWidened ? turn.say.noIndoor : turn.say.indoors, list] : [list];
}

function travelSteps(turn: Turn, request: TravelRequest, city: string): Step[] {
  const { say, language } = turn;
  const { topic, hours, asksWeather } = request;
  const plan = (when: object): Step => report(turn, { name: "plan_day", args: { city, ...when, ...hours, language } });
  if (datesOf(turn, request, turn.today).length > { weather: 366, sights: 2, plan: 1 }[topic]) return [say.whichDay];
  // Days count from the place's own date, which only the forecast tells. It is within a day of the shop's.
  const ahead = [-1, 0, 1]
    .map((days) => addDays(turn.today, days))
    .flatMap((today) => datesOf(turn, request, today).map((date) => (Date.parse(date) - Date.parse(today)) / DAY_MS));
  if (!asksWeather && topic === "plan" && /^\P{Ll}/u.test(city) && !ahead.some(Boolean)) return [plan({})];

  const days = Math.min(MAX_FORECAST_DAYS, Math.max(0, ...ahead) + (isOvernight(hours) ? 2 : 1));
  const call = { name: "get_weather", args: { city, days, language } };
  const weather = resultOf(turn, call);
  const { place, current, daily } = forecastSchema.safeParse(weather?.data).data ?? {};
  if (!weather || !place || !current || !daily) {
    const isDown = weather ? !String(weather.code).endsWith("_city") : !turn.tools.has(call.name);
    return isDown && topic === "sights" ? sightsSteps(turn, request, city) : [report(turn, call)];
  }
  if (isMistaken(city, place.name)) return [say.notPlace(city)];
  const dates = datesOf(turn, request, current.date);
  const forecast = topic === "weather" || asksWeather ? [weatherText(turn, request, weather, dates)] : [];
  if (topic !== "sights") return [...forecast, ...(topic === "plan" ? dates.map((date) => plan({ date })) : [])];
  return dates.flatMap((date) => [
    weatherText(turn, request, weather, [date]),
    ...sightsSteps(turn, request, city, date, daily.find((day) => day.date === date)?.advice),
  ]);
}

function orderSteps(turn: Turn, { tools, deliveredOn, demand, asksWhen }: OrderRequest, id: string): Step[] {
  const order = { order_id: id, language: turn.language };
  const delivered = { ...order, ...(deliveredOn && { delivered_on: deliveredOn }) };
  const calls = tools.map((name) => ({ name, args: name === "lookup_order" ? order : delivered }));
  const checks = [...calls.map((call) => report(turn, call)), ...(asksWhen ? [turn.say.noEstimate] : [])];
  const isReturnable = calls.some((call) => openSchema.safeParse(resultOf(turn, call)?.data).success);
  if (!demand) return isReturnable ? [...checks, turn.say.howToReturn(id)] : checks;
  const call = { name: "request_return", args: { ...delivered, reason: demand } };
  const result = resultOf(turn, call);
  if (result?.code === "rejected") return [turn.say.returnRejected(id)];
  if (result?.code === "timeout" || result?.code === "outcome_unknown") return [turn.say.returnUnconfirmed(id)];
  return [...(result || turn.tools.has(call.name) ? [] : checks), report(turn, call)];
}

/** A caller who is no customer is told so, and can still ask by number. */
function listSteps(turn: Turn, { asksWhen, asksOlder }: OrderRequest): Step[] {
  const { say, language, questions } = turn;
  const cursor = asksOlder ? /\(cursor: ([\w-]+)\)$/m.exec(questions.at(-1)?.follows ?? "")?.[1] : undefined;
  const call = { name: "list_orders", args: { language, ...(cursor && { cursor }) } };
  const result = resultOf(turn, call);
  if (!result) return [call];
  if (result.code === "forbidden" || result.code === "customer_required") return [say.cannotList, say.whichOrder];
  if (result.failed) return [failure(turn, result, say.listExample)];
  const hasMore = pagedSchema.safeParse(result.data).success;
  return [result.text, ...(hasMore ? [say.howToSeeOlder] : []), ...(asksWhen ? [say.noEstimate] : [])];
}

/** It only reads, whatever the event or the trigger's prompt says. */
function reviewSteps(turn: Turn, { returnId, orderId }: OrderEvent): Step[] {
  const { say, language, tools } = turn;
  if (orderId === undefined) return [say.unknownEvent];
  const wanted = returnId === undefined ? ["lookup_order"] : ["check_return", "lookup_order"];
  const call = {
    name: wanted.find((name) => tools.has(name)) ?? "lookup_order",
    args: { order_id: orderId, language },
  };
  if (returnId === undefined) return [report(turn, call)];
  const checked = checkedSchema.safeParse(resultOf(turn, call)?.data).data;
  const isSound = checked?.existingReturn.return_id === returnId && checked.deliveredOnSource !== "customer";
  return [say.review(returnId), report(turn, call), isSound ? say.reviewSound : say.reviewDoubtful];
}

function stepsOf(turn: Turn, request: TravelRequest | OrderRequest): Step[] {
  const isOrder = "ids" in request;
  const subjects = isOrder ? request.ids : request.cities;
  // The list tells where each return and refund stands too.
  const asksStatus = isOrder && !request.demand && request.tools.includes("lookup_order");
  if (subjects.length === 0 && asksStatus && turn.tools.has("list_orders")) return listSteps(turn, request);
  if (subjects.length === 0) return [isOrder ? turn.say.whichOrder : turn.say.whichCity];
  if (subjects.length > MAX_SUBJECTS) return [turn.say.tooMany(MAX_SUBJECTS)];
  return subjects.flatMap((each) => (isOrder ? orderSteps(turn, request, each) : travelSteps(turn, request, each)));
}

function help({ say, tools }: Turn, unread: Unread | undefined): Step[] {
  const travel = tools.has("get_weather") ? say.travelExamples : [];
  const list = tools.has("list_orders") ? [say.listExample] : [];
  const examples = tools.has("lookup_order") ? [...travel, ...list, ...say.orderExamples] : travel;
  const abilities = examples.length > 0 ? [[say.tryAsking, ...examples].join("\n- ")] : [];
  return unread ? [say.notUnderstood(unread.message), ...abilities] : abilities;
}

/**
 * A model that needs no key: the next calls, or the answer once none is left to make. `today` is the shop's date.
 * It answers only when it knows every word. Otherwise it calls no tool, quotes the rest and lists what it can do, so it
 * declines conditions, comparisons, named sights and items, and most typos. Places are on no list: the tools decide
 * whether a name is one, at the cost of a look-up.
 */
export function rules(input: RulesInput, today: Day): Decision {
  const event = orderEventIn(input.questions.at(-1)?.text ?? "");
  const { language, request } = event ? { ...event, request: undefined } : readConversation(input.questions, today);
  const turn = { ...input, today, language, say: PHRASES[language] };
  const isAnswerable = request && !(request instanceof Unread);
  const steps = event ? reviewSteps(turn, event) : isAnswerable ? stepsOf(turn, request) : help(turn, request);
  if (steps.every((step) => typeof step === "string")) return { answer: [...steps, turn.say.noModel].join("\n\n") };
  return { calls: steps.filter((step) => typeof step !== "string") };
}
