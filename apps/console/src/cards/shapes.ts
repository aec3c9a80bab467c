import * as z from "zod/mini";

// What the cards need of each result. Anyone's tool can take a built-in's name, so nothing is drawn unchecked.

const MAX_ROWS = 1000;

function list<T extends z.ZodMiniType>(row: T): z.ZodMiniArray<T> {
  return z.array(row).check(z.maxLength(MAX_ROWS));
}

const text = z.string();
const note = z.optional(text);
const figure = z.nullable(z.number().check(z.gte(-10_000), z.lte(10_000)));
const date = z.iso.date();
const time = text.check(z.regex(/^([01]\d|2[0-4]):[0-5]\d$/));
const setting = z.enum(["indoor", "outdoor", "mixed", "unknown"]);
const advice = z.enum(["indoor", "outdoor", "mixed"]);
const position = { latitude: z.optional(z.number()), longitude: z.optional(z.number()) };

const source = z.object({ name: text, url: text, license: note, districts: z.optional(list(z.object({ url: text }))) });
const caveats = z.object({
  warnings: z.optional(list(text)),
  stale: z.optional(z.object({ since: text })),
  source: z.optional(source),
  sources: z.optional(list(source)),
  sample: z.optional(z.boolean()),
  example: z.optional(z.boolean()),
});

const hour = z.object({
  date,
  time,
  temperatureC: figure,
  condition: text,
  precipitationChance: figure,
  precipitationMm: figure,
  bad: z.nullable(z.enum(["wet", "hot", "cold"])),
});

export const weatherShape = z.extend(caveats, {
  place: z.object({ name: text, region: note, country: text }),
  current: z.object({ date, time, temperatureC: figure, condition: text }),
  daily: list(z.object({ date, condition: text, minC: figure, maxC: figure, advice, sunrise: note, sunset: note })),
  hourly: list(hour),
  advice,
});

export const guideShape = z.extend(caveats, {
  city: text,
  total: z.number(),
  attractions: list(
    z.object({
      name: text,
      info: text,
      setting,
      ...position,
      address: note,
      hours: note,
      price: note,
      district: note,
      open: z.optional(z.boolean()),
      closed: z.optional(z.boolean()),
      source: z.optional(z.object({ url: text })),
    }),
  ),
});

const travel = z.object({ minutes: z.number(), mode: z.enum(["walk", "ride"]), distanceKm: z.optional(z.number()) });
const MAX_STOPS = 50;

export const planShape = z.extend(caveats, {
  city: text,
  date,
  stops: z
    .array(
      z.object({
        name: text,
        start: time,
        end: time,
        setting,
        reason: text,
        ...position,
        hours: note,
        travel: z.optional(travel),
      }),
    )
    .check(z.maxLength(MAX_STOPS)),
  lunch: z.optional(z.object({ start: time, end: time })),
});

const money = z.object({ amount: text, currency: text });
const decisionStatus = z.enum(["accepted", "declined", "refunded"]);
const decision = z.object({ status: decisionStatus, decidedOn: date, reason: note });
const request = z.object({
  return_id: text,
  kind: z.enum(["return", "cancellation"]),
  requestedOn: date,
  state: z.optional(z.enum(["open", "refunded", "cancelled", "declined"])),
  decision: z.optional(decision),
  refund: money,
});
const subject = z.extend(caveats, {
  order_id: text,
  deliveredOn: z.optional(date),
  existingReturn: z.optional(request),
});

export const orderShape = z.extend(subject, {
  status: z.enum(["unpaid", "paid", "shipped", "delivered", "cancelled", "refunded"]),
  items: list(z.object({ name: text, quantity: z.number() })),
  total: money,
  orderedOn: z.optional(date),
});

export const orderListShape = z.object({ orders: list(orderShape), nextCursor: note });

/** `check_return`, and `calc_refund`, which adds the sum. */
export const verdictShape = z.extend(subject, {
  verdict: z.enum(["returnable", "expired", "not_delivered", "cancellable", "unknown", "closed"]),
  reason: text,
  deadline: z.optional(date),
  deliveredOnSource: note,
  missingCalendarYear: z.optional(z.number()),
  refund: money,
  refundWithinDays: z.optional(z.number()),
  paid: z.optional(money),
  alreadyRefunded: z.optional(money),
  postageWithheld: z.optional(money),
  returnFee: z.optional(money),
});

export const requestShape = z.extend(subject, {
  ...request.shape,
  refundWithinDays: z.number(),
  alreadyRequested: z.boolean(),
});

/** A request as staff see it, from `decide_return` and `list_returns`. */
export const returnDetailsShape = z.extend(subject, {
  ...request.shape,
  state: z.enum(["open", "refunded", "cancelled", "declined", "lapsed", "replaced"]),
  customer: note,
  items: orderShape.shape.items,
  reason: text,
  claimedDeliveryOn: z.optional(date),
  decisions: list(z.extend(decision, { by: text })),
  next: list(decisionStatus),
});

export const returnListShape = z.object({ returns: list(returnDetailsShape), nextCursor: note });

export type Caveats = z.infer<typeof caveats>;
export type Source = z.infer<typeof source>;
export type Setting = z.infer<typeof setting>;
export type Hour = z.infer<typeof hour>;
export type Money = z.infer<typeof money>;
export type Weather = z.infer<typeof weatherShape>;
export type Guide = z.infer<typeof guideShape>;
export type Plan = z.infer<typeof planShape>;
export type Order = z.infer<typeof orderShape>;
export type OrderList = z.infer<typeof orderListShape>;
export type Decision = z.infer<typeof decision>;
export type ReturnDetails = z.infer<typeof returnDetailsShape>;
export type Verdict = z.infer<typeof verdictShape>;
export type ReturnRequest = z.infer<typeof requestShape>;
