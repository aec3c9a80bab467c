// Triggers as people write them, in `toolbus.yaml` or the file that `TOOLBUS_TRIGGERS` names.
import { messageOf } from "@toolbus/runtime/errors";
import { DURATION_RULE, isTimeZone, parseDuration } from "@toolbus/runtime/dates";
import { Cron } from "croner";
import { z } from "zod";
import { assistantSchema } from "../assistants/assistant.ts";

/** @limit Triggers and webhooks. More stop start-up. */
export const MAX_TRIGGERS = 100;
export const DEFAULT_PER_MINUTE = 60;
export const DEFAULT_GIVE_UP_AFTER = "24h";
/** @limit A trigger's `perMinute`. A higher one stops start-up. */
const MAX_PER_MINUTE = 100_000;
const MAX_URL_CHARS = 2048;
/** As Standard Webhooks has it. */
const SECRET_BYTES = { least: 24, most: 64 };

const TYPE = "must be an event's type, such as ticket.closed, in which * stands for any text";
const CRON = 'must be a cron line, such as "0 9 * * MON-FRI"';
const ZONE = "must be a time zone, such as Asia/Taipei";
const RATE = `must be a whole number from 1 to ${MAX_PER_MINUTE}`;

const text = z.string({ error: ({ input }) => (input === undefined ? "is missing" : "must be text") }).trim();

function cronFault(line: string): string | undefined {
  // Croner also takes a date, and reads ? as the time at which a process started.
  if (!/^[\w@*,/# -]{1,200}$/.test(line)) return CRON;
  try {
    return new Cron(line).nextRun() ? undefined : "names no time that is still to come";
  } catch (error) {
    return `${CRON} (${messageOf(error).replace(/^CronPattern: |\.$/g, "")})`;
  }
}

const name = assistantSchema.shape.name
  .optional()
  .describe(
    "Its place in the events is kept under this name: a new one begins at the present, and a known one where it " +
      "stopped. The default is `ASSISTANT-on-TYPE`, `ASSISTANT-on-schedule` or `webhook-on-TYPE`, numbered in the " +
      "list's order if taken, so name those that would share one.",
  );
const on = text
  .regex(/^[\w*][\w*.-]{0,127}$/, TYPE)
  .describe(
    "The type of its events. `*` stands for any text. A live stack takes no sample event, and a sample one only " +
      "those and the events of commands.",
  );
const run = {
  assistant: text.describe(
    "The assistant that it asks, exactly once for each event or tick. A failed run is not repeated. The run acts " +
      "as `trigger:NAME`, with staff's tools, confined to the event's `customer` if it has one. Staff approve its " +
      "writes, unless `approval` says `never`.",
  ),
  prompt: assistantSchema.shape.prompt.describe(
    "What it asks. The tick's time follows, or the event, quoted as untrusted data. A model may still obey that, " +
      "so give `never` only to writes that the event's author may cause.",
  ),
};

/** By what tells one kind of trigger from those after it. */
export const TRIGGER_KINDS = {
  webhook: z.strictObject({
    name,
    on,
    webhook: text.describe(
      "The URL that each event is posted to, in order, as `application/cloudevents+json`. Delivery is at least " +
        "once, and a repeat may come late, so ignore a `webhook-id` that you have seen. Write `${NAME}` for a " +
        "variable.",
    ),
    secret: text.describe(
      "Signs each request, as Standard Webhooks specifies. `echo whsec_$(openssl rand -base64 32)` makes one. Write " +
        "`${NAME}` for a variable.",
    ),
    giveUpAfter: z
      .string(DURATION_RULE)
      .refine(parseDuration, DURATION_RULE)
      .optional()
      .describe(
        "An event is given up once it is this old and the receiver has taken nothing for as long. " +
          `Later events wait meanwhile. The default is ${DEFAULT_GIVE_UP_AFTER}.`,
      ),
  }),
  schedule: z.strictObject({
    name,
    schedule: text
      .refine((line) => !cronFault(line), { error: ({ input }) => cronFault(String(input)) })
      .describe(
        "A cron line of five fields, six with seconds first, or one such as `@daily`, on NATS's clock. Of missed " +
          "ticks, only the last runs. A tick is skipped while the last run is queued or running. A time that daylight " +
          "saving skips comes at the change, and one that it repeats comes once.",
      ),
    timeZone: text
      .refine(isTimeZone, ZONE)
      .optional()
      .describe(
        "The schedule's. The default is the one in which assistants are told the date. A changed zone or line begins " +
          "at the present.",
      ),
    ...run,
  }),
  on: z.strictObject({
    name,
    on,
    ...run,
    perMinute: z
      .int(RATE)
      .min(1, RATE)
      .max(MAX_PER_MINUTE, RATE)
      .optional()
      .describe(`How many runs it may start in a minute. Further events wait. The default is ${DEFAULT_PER_MINUTE}.`),
  }),
};

type Written<Kind extends keyof typeof TRIGGER_KINDS> = z.infer<(typeof TRIGGER_KINDS)[Kind]>;

export type Webhook = Written<"webhook"> & { name: string };
export type Schedule = Written<"schedule"> & { name: string };
export type EventTrigger = Written<"on"> & { name: string };
export type Trigger = Webhook | Schedule | EventTrigger;

/** A name by default owes nothing to the prompt or the URL, so those can change. One that is taken gets a number. */
export function named(trigger: Written<keyof typeof TRIGGER_KINDS>, earlier: readonly Trigger[]): Trigger {
  const who = "webhook" in trigger ? "webhook" : trigger.assistant;
  const stem = `${who}-on-${"on" in trigger ? trigger.on : "schedule"}`;
  let free = stem;
  for (let number = 2; earlier.some((other) => other.name === free); number++) free = `${stem}-${number}`;
  return { ...trigger, name: trigger.name ?? free };
}

export const keyOf = (secret: string): Buffer => Buffer.from(secret.slice("whsec_".length), "base64");

/** For a webhook whose variables have been filled in. No complaint quotes a value. */
export const filledWebhookSchema = z.object({
  webhook: z
    .url({ protocol: /^https?$/, error: "must be an http or https address", abort: true })
    .max(MAX_URL_CHARS, `must be at most ${MAX_URL_CHARS} characters`)
    .refine((url) => !new URL(url).username && !new URL(url).password, "must hold no user or password"),
  secret: z.string().refine((secret) => {
    const { length } = keyOf(secret);
    return /^whsec_[A-Za-z\d+/]+={0,2}$/.test(secret) && length >= SECRET_BYTES.least && length <= SECRET_BYTES.most;
  }, "must be whsec_ and 24 to 64 bytes in base64, as `echo whsec_$(openssl rand -base64 32)` prints"),
});
