import { randomInt, randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { GeminiReply, GeminiRequest } from "@toolbus/testkit/fakes/gemini";
import { createParser } from "eventsource-parser";
import { z } from "zod";
import type { Fleet, Role } from "./fleet.ts";

/** Well past a tool's deadline and the longest fault. Whatever takes longer is lost. */
const LIMIT_MS = { call: 60_000, run: 240_000 };
const RETRY_MS = 250;

export interface Caller {
  name: string;
  key: string;
}

export interface CallMade {
  caller: string;
  tool: string;
  id: string;
  /** "ok", an error's code, or "cut" when the bridge went with the connection. */
  outcome: string;
  text: string;
}

const eventSchema = z.looseObject({ type: z.string(), outcome: z.unknown().optional() });
type Event = z.infer<typeof eventSchema>;

export interface RunMade {
  caller: Caller;
  id: string;
  /** In the order in which they were heard, over all connections. */
  events: { id: number; event: Event }[];
  /** "ended", or "refused" when the run was never made. */
  outcome: string;
}

export const isLast = ({ type, outcome }: Event): boolean =>
  type === "RUN_ERROR" || (type === "RUN_FINISHED" && !outcome);

/** A call or a run has a trace of its own id, by which its events are found. */
export const traceIdOf = (id: string): string => id.replaceAll("-", "");
const traceOf = (id: string): Record<string, string> => ({ traceparent: `00-${traceIdOf(id)}-${"1".repeat(16)}-00` });

/** A question is its caller's name and its run's id. The model reads, writes, and then repeats all that it was shown. */
export function plan({ contents }: GeminiRequest): GeminiReply {
  if (contents[0]?.parts[0]?.text?.startsWith("Review.")) return { text: "Reviewed." };
  const asked = contents.findLastIndex(({ role, parts }) => role === "user" && parts[0]?.text);
  const args = { id: contents[asked]?.parts[0]?.text?.split(/\s/)[1] };
  const turn = contents.slice(asked).filter(({ role }) => role === "model").length;
  const names = new Set(JSON.stringify(contents).match(/caller-\w+/g));
  return turn < 2
    ? { calls: [{ name: turn === 0 ? "read" : "write", args }] }
    : { text: `${args.id} for ${[...names].join(" ")}` };
}

/** To any replica of a role, with a body as a POST. */
export function send(
  fleet: Fleet,
  role: Role,
  { key }: Caller,
  path: string,
  body?: object,
  { limitMs = LIMIT_MS.call, headers = {} }: { limitMs?: number; headers?: Record<string, string> } = {},
): Promise<Response> {
  const replicas = fleet.replicas[role];
  return fetch(`${replicas[randomInt(replicas.length)]?.url}${path}`, {
    headers: {
      ...headers,
      authorization: `Bearer ${key}`,
      "content-type": "application/json",
      accept: "application/json, text/event-stream",
    },
    ...(body && { method: "POST", body: JSON.stringify(body) }),
    signal: AbortSignal.timeout(limitMs),
  });
}

/** This is how fetch reports a lost connection. */
const isCut = (error: unknown): boolean => error instanceof TypeError;

export async function makeCall(fleet: Fleet, caller: Caller, tool: string): Promise<CallMade> {
  const id = randomUUID();
  const made = { caller: caller.name, tool, id, text: "" };
  try {
    const response = await send(fleet, "bridge", caller, "", {
      jsonrpc: "2.0",
      id,
      method: "tools/call",
      params: { name: tool, arguments: { id }, _meta: traceOf(id) },
    });
    const body = await response.text();
    const answers = body.match(/^(?:data: )?\{.*/gm) ?? [];
    if (answers.length !== 1 || !body.includes(`"id":`)) return { ...made, outcome: `${answers.length} answers` };
    return {
      ...made,
      outcome: /"code":"?(-?\w+)"?\}/.exec(body)?.[1] ?? (response.ok && body.includes('"result"') ? "ok" : body),
      text: /"text":"(.*?)"/.exec(body)?.[1] ?? "",
    };
  } catch (error) {
    return { ...made, outcome: isCut(error) ? "cut" : "lost" };
  }
}

export async function hear(response: Response, events: RunMade["events"]): Promise<void> {
  const parser = createParser({
    onEvent: ({ id, data }) => events.push({ id: Number(id), event: eventSchema.parse(JSON.parse(data)) }),
  });
  for await (const text of response.body?.pipeThrough(new TextDecoderStream()) ?? []) parser.feed(text);
}

/** Asks, approves the write and listens to the end, going to another replica whenever one fails. */
export async function makeRun(fleet: Fleet, caller: Caller, threadId: string): Promise<RunMade> {
  const run: RunMade = { caller, id: randomUUID(), events: [], outcome: "lost" };
  const ask = (path: string, body?: object): Promise<Response> =>
    send(fleet, "orchestrator", caller, `/v1${path}`, body, { limitMs: LIMIT_MS.run, headers: traceOf(run.id) });
  const messages = [{ role: "user", content: `${caller.name} ${run.id}` }];
  let [isAsked, isKnown] = [false, false];
  for (const giveUpAt = Date.now() + LIMIT_MS.run; Date.now() < giveUpAt; ) {
    const last = run.events.at(-1);
    if (last && isLast(last.event)) return { ...run, outcome: "ended" };
    try {
      if (last?.event.outcome) await (await ask(`/runs/${run.id}/approve`, {})).text();
      const asking = isAsked
        ? ask(`/runs/${run.id}/events?after=${last?.id ?? 0}`)
        : ask("/agents/default", { threadId, runId: run.id, messages });
      isAsked = true;
      const response = await asking;
      isKnown ||= response.ok;
      if (response.status === 404) return { ...run, outcome: isKnown ? "vanished" : "refused" };
      await hear(response, run.events);
    } catch (error) {
      if (!isCut(error)) return run;
    }
    if (run.events.at(-1) === last) await sleep(RETRY_MS);
  }
  return run;
}
