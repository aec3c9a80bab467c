import { connect, type NatsConnection } from "nats";
import { z } from "zod";

const eventSchema = z.object({ type: z.string(), subject: z.string().optional(), traceid: z.string(), id: z.string() });
const recordSchema = z.object({
  type: z.string(),
  header: z.object({ trigger: z.object({ subject: z.string() }).optional() }).optional(),
});

/** What NATS holds, read without the product. */
export interface Stored {
  events: z.infer<typeof eventSchema>[];
  /** Each run that a trigger has started, with its event's subject. */
  triggered: { subject: string; hasEnded: boolean }[];
}

async function messagesIn(connection: NatsConnection, stream: string): Promise<{ subject: string; value: unknown }[]> {
  const messages = [];
  for await (const message of await (await connection.jetstream().consumers.get(stream)).consume()) {
    messages.push({ subject: message.subject, value: message.json() });
    if (message.info.pending === 0) break;
  }
  return messages;
}

export async function readStored(url: string): Promise<Stored> {
  const connection = await connect({ servers: url.split(",") });
  try {
    const events = (await messagesIn(connection, "toolbus-events")).map(({ value }) => eventSchema.parse(value));
    const runs = new Map<string, Stored["triggered"][number]>();
    for (const { subject: log, value } of await messagesIn(connection, "toolbus-run-logs")) {
      for (const { type, header } of z.object({ value: z.array(recordSchema) }).parse(value).value) {
        if (header?.trigger) runs.set(log, { subject: header.trigger.subject, hasEnded: false });
        const run = runs.get(log);
        if (run && ["RUN_FINISHED", "RUN_ERROR"].includes(type)) run.hasEnded = true;
      }
    }
    return { events, triggered: [...runs.values()] };
  } finally {
    await connection.close();
  }
}
