import { randomUUID } from "node:crypto";
import { activeTrace, digestOf, unsampledTrace } from "@toolbus/runtime";
import { z } from "zod";
import type { Caller, EmitOptions } from "./tool.ts";

/** @limit The `data` of an event that a tool emits, as JSON. With more, `emit` rejects. */
const MAX_DATA_BYTES = 64 * 1024;
const MAX_LABEL_CHARS = 256;
const EVENT_TYPE = /^(?=.{1,128}$)[\w-]+(\.[\w-]+)*$/;
/** Toolbus's own part of the audit log, to which no tool can add. */
const PLATFORM_TYPE = /^toolbus\.(write|approval|key|user|trigger)\./;

/**
 * A CloudEvent in its JSON format. From `caller` on, the attributes are extensions. None of Toolbus's own events holds
 * a secret, chat text, or a call's arguments or result.
 */
export const eventSchema = z.looseObject({
  specversion: z.literal("1.0"),
  id: z.string(),
  /** `/toolbus/` and the service that it happened in. */
  source: z.string(),
  type: z.string(),
  /** What it is about. */
  subject: z.string().optional(),
  time: z.iso.datetime({ offset: true }),
  datacontenttype: z.string().optional(),
  data: z.unknown().optional(),
  /** The key's name, `oidc:SUB`, `trigger:NAME` or `operator`. A key may have that name too, so see `authtype`. */
  caller: z.string(),
  /** `api_key`, `app_user` for a person, or `system` for the operator and triggers. */
  authtype: z.string().optional(),
  /** The person who called. */
  user: z.string().optional(),
  /** Whose data it is about. */
  customer: z.string().optional(),
  /** The caller is staff. */
  staff: z.boolean().optional(),
  /** The triggers that led to it, with commas. */
  triggers: z.string().optional(),
  /** It happened in a process that runs on sample data. */
  sample: z.boolean().optional(),
  /** Its trace. Where no span is exported, that is a fresh id which no backend has. */
  traceid: z.string().optional(),
  /** The same, in W3C's form. */
  traceparent: z.string().optional(),
});

export type CloudEvent = z.infer<typeof eventSchema>;

export interface EventDraft extends EmitOptions {
  type: string;
  data?: unknown;
  /** Nothing for the operator. */
  caller: Caller | undefined;
  /** The default is the active trace. */
  traceparent?: string;
}

/** Stands for a user or a customer in a subject or a key. An e-mail address is the same in any letter case. */
export function personKey(id: string): string {
  return digestOf(id.includes("@") ? id.toLowerCase() : id);
}

/** In the words of CloudEvents' Auth Context extension. */
function authTypeOf(caller: Caller | undefined): string {
  if (!caller || caller.triggers) return "system";
  return caller.user === undefined ? "api_key" : "app_user";
}

/** Stamps a draft with the time and the trace. `service` is the one that it happened in. */
export function createEvent(service: string, draft: EventDraft): CloudEvent {
  const { id = randomUUID(), type, subject, data, caller, customer = caller?.customer } = draft;
  const traceparent = draft.traceparent ?? (activeTrace() ?? unsampledTrace()).traceparent;
  return {
    specversion: "1.0",
    id,
    source: `/toolbus/${encodeURIComponent(service)}`,
    type,
    subject,
    time: new Date().toISOString(),
    caller: caller?.name ?? "operator",
    authtype: authTypeOf(caller),
    user: caller?.user,
    customer,
    staff: caller?.staff,
    triggers: caller?.triggers?.join(","),
    traceid: traceparent?.split("-")[1],
    traceparent,
    ...(data !== undefined && { datacontenttype: "application/json", data }),
  };
}

const label = z.string("must be text").min(1, "must not be empty").max(MAX_LABEL_CHARS, "is too long").optional();

const emittedSchema = z.object({
  type: z
    .string("must be text, such as ticket.closed")
    .regex(EVENT_TYPE, "must be at most 128 letters, digits, underscores and dashes, with dots between words")
    .refine((type) => !PLATFORM_TYPE.test(type), "is one of Toolbus's own"),
  data: z
    .unknown()
    .refine((data) => Buffer.byteLength(JSON.stringify(data) ?? "") <= MAX_DATA_BYTES, "is over 64 KiB of JSON"),
  subject: label,
  id: label,
  customer: label,
});

/** Users' modules are plain JavaScript, so nothing that a tool emits is taken on trust. Throws what is wrong with it. */
export function checkEmitted(emitted: object): Omit<EventDraft, "caller"> {
  const { data, error } = emittedSchema.safeParse(emitted);
  if (data) return data;
  throw new Error(
    `The event cannot be emitted: ${error.issues.map((each) => `its ${each.path.join()} ${each.message}`).join(", ")}.`,
  );
}
