import type { JSX } from "preact";
import type { ZodMiniType } from "zod/mini";
import { info } from "../api.ts";
import { OrderCard, OrderListCard, RequestCard, VerdictCard } from "./order-cards.tsx";
import { PlanCard } from "./plan-card.tsx";
import type { Preview } from "./preview.ts";
import { previewReturn } from "./return-preview.tsx";
import {
  guideShape,
  orderListShape,
  orderShape,
  planShape,
  requestShape,
  verdictShape,
  weatherShape,
} from "./shapes.ts";
import { SightsCard } from "./sights-card.tsx";
import { WeatherCard } from "./weather-card.tsx";

function checked<T>(
  shape: ZodMiniType<T>,
  Card: (props: { result: T }) => JSX.Element,
): (data: unknown) => JSX.Element | null {
  return (data) => {
    const parsed = shape.safeParse(data);
    return parsed.success ? <Card result={parsed.data} /> : null;
  };
}

const CARDS = new Map([
  ["get_weather", checked(weatherShape, WeatherCard)],
  ["get_attractions", checked(guideShape, SightsCard)],
  ["plan_day", checked(planShape, PlanCard)],
  ["lookup_order", checked(orderShape, OrderCard)],
  ["list_orders", checked(orderListShape, OrderListCard)],
  ["check_return", checked(verdictShape, VerdictCard)],
  ["calc_refund", checked(verdictShape, VerdictCard)],
  ["request_return", checked(requestShape, RequestCard)],
]);

interface Props {
  name: string;
  text: string;
  data?: Record<string, unknown> | undefined;
  isError: boolean;
}

/** A built-in tool's card, or null when the data does not fit. It has no hooks, so it may be called to find out which. */
export function ResultView({ name, data, isError }: Props): JSX.Element | null {
  return isError || !info.value.examples ? null : (CARDS.get(name)?.(data) ?? null);
}

/** Never rejects: a view says what it could not find out. */
type Previewer = (args: Record<string, unknown>) => Promise<Preview>;

const PREVIEWERS = new Map<string, Previewer>([["request_return", previewReturn]]);

export function previewerOf(name: string): Previewer | undefined {
  return info.value.examples ? PREVIEWERS.get(name) : undefined;
}
