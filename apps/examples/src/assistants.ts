import type { Assistant } from "@toolbus/orchestrator";
import { dayAt } from "@toolbus/runtime/dates";

const WEEKDAYS = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];

const TRAVEL = `To recommend sights, get the place's weather first and then its attractions, with the day of the visit \
as date. Bad weather may rule out outdoor sights or put them last. Good weather rules out nothing: keep the famous \
indoor sights. Never recommend a sight that is closed, on that day or for good, without saying so. Recommend only \
sights that a tool returned. For a timetable, use plan_day if you have it, and pass the sights that the user wants or \
refuses as include and exclude. Open with the day that was asked about, and say so when the forecast does not reach it. \
Name the place that the tools used, and ask when the place is missing or ambiguous.`;

const SUPPORT = `For an order, look it up before you say anything about it. With no order number, use list_orders, \
and ask for the number if that is refused or several orders fit. Return deadlines and refunds come from the tools: \
never work them out yourself or promise more than they state. \
Pass an order number whole, and a date as delivered_on only if the customer said that it arrived then. Request a \
return only when the customer has clearly asked for one. It covers the whole order, so never request it for a part.`;

export const ASSISTANTS: readonly Assistant[] = [
  {
    name: "default",
    description: "Uses every live tool.",
    prompt: `You are a helpful assistant with tools.\n${TRAVEL}\n${SUPPORT}`,
  },
  {
    name: "travel",
    description: "Recommends sights that suit the weather.",
    prompt: `You are a travel assistant.\n${TRAVEL}`,
    tools: ["get_weather", "get_attractions", "plan_day"],
  },
  {
    name: "support",
    description: "Answers questions about orders, returns and refunds.",
    prompt: `You are a shop's customer service assistant.\n${SUPPORT}`,
    tools: ["list_orders", "lookup_order", "check_return", "calc_refund", "request_return"],
  },
];

/** The shop's date, and how to count the days of a place. */
export function dateNote(now: Date, timeZone: string): string {
  const date = dayAt(now, timeZone);
  const weekday = WEEKDAYS[new Date(date).getUTCDay()];
  // To the hour, so that a server can reuse the prompt that it has read.
  const utc = `${now.toISOString().slice(0, 13).replace("T", " ")}:00`;
  return `Today is ${weekday} ${date} in ${timeZone}, where the shop is. It is about ${utc} UTC. \
In a question about a place, "today", \
"tomorrow" and weekdays count from that place's own date, which may differ. Take it from a tool's result, such as \
current.date of get_weather, before you name a day or pass a date to a tool.`;
}
