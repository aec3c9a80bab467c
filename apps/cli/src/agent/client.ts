import { randomUUID } from "node:crypto";
import {
  type Me,
  meSchema,
  type RunEvent,
  runEventSchema,
  runSummarySchema,
  type RunView,
  runViewSchema,
} from "@toolbus/agent-client";
import { codeOf, parseJson, printable, UserError } from "@toolbus/runtime";
import { EventSourceParserStream } from "eventsource-parser/stream";
import { z } from "zod";
import { RequestFailure } from "./explain.ts";

/** The orchestrator sends a heartbeat every 15 s, so this much silence means that it is gone. */
const SILENCE_TIMEOUT_MS = 45_000;
const REQUEST_TIMEOUT_MS = 15_000;

export interface Orchestrator {
  url: string;
  apiKey?: string;
  sample: boolean;
}

export interface Question {
  question: string;
  assistant: string;
  threadId: string;
}

/** The first is empty, and says that the stream is open. A kind that this version does not know has only its `id`. */
export interface StreamEvent {
  id?: number;
  event?: RunEvent;
}

/** The orchestrator said no, and would say so again. */
export class Refusal extends RequestFailure {}

const refusalSchema = z.object({ error: z.object({ code: z.string().default(""), message: z.string() }) });

async function refusalOf(response: Response, origin: string): Promise<UserError> {
  const { status } = response;
  const said = refusalSchema.safeParse(await response.json().catch(() => undefined)).data?.error;
  if (status === 401 && said?.code !== "invalid_token")
    return new Refusal("invalid_key", `The orchestrator at ${origin} needs a valid key. Set TOOLBUS_API_KEY.`);
  if (said?.message)
    return new (status < 500 && status !== 429 ? Refusal : RequestFailure)(said.code, printable(said.message));
  return new RequestFailure(
    "unreachable",
    `${origin} did not answer as a Toolbus orchestrator (HTTP ${status}). Check TOOLBUS_ORCHESTRATOR_URL.`,
  );
}

async function send(
  { url, apiKey }: Orchestrator,
  request: { path: string; accept: string; body?: object; signal: AbortSignal },
): Promise<Response> {
  const { path, accept, body, signal } = request;
  const { origin } = new URL(url);
  const response = await fetch(url + path, {
    headers: { accept, "content-type": "application/json", ...(apiKey && { authorization: `Bearer ${apiKey}` }) },
    ...(body && { method: "POST", body: JSON.stringify(body) }),
    signal,
  }).catch((cause: unknown) => {
    const reason = signal.aborted ? "no answer" : (codeOf(cause) ?? "the request failed");
    throw new RequestFailure(
      "unreachable",
      `Cannot reach the orchestrator at ${origin} (${reason}). Start it with \`toolbus up\`, or correct TOOLBUS_ORCHESTRATOR_URL.`,
      { cause },
    );
  });
  if (response.ok && response.headers.get("content-type")?.startsWith(accept)) return response;
  throw await refusalOf(response, origin);
}

const endingSchema = z.object({ type: z.enum(["RUN_FINISHED", "RUN_ERROR"]) });

/** Any event may be skipped but the last, without which the run would seem to go on. */
function eventOf(json: unknown): RunEvent | undefined {
  const event = runEventSchema.safeParse(json).data;
  if (event || !endingSchema.safeParse(json).success) return event;
  const message = "This command cannot read how the run stopped. Upgrade it to the orchestrator's version.";
  throw new Refusal("connection_lost", message);
}

/** Throws a `UserError` when the stream cannot be opened, or its end cannot be read. A lost connection just ends it. */
async function* stream(to: Orchestrator, path: string, signal: AbortSignal, body?: object): AsyncIterable<StreamEvent> {
  const silence = new AbortController();
  const timer = setTimeout(() => silence.abort(), SILENCE_TIMEOUT_MS);
  try {
    const either = AbortSignal.any([signal, silence.signal]);
    const response = await send(to, { path, accept: "text/event-stream", body, signal: either });
    yield {};
    const messages = response.body
      ?.pipeThrough(new TextDecoderStream())
      .pipeThrough(new EventSourceParserStream({ onComment: () => timer.refresh() }));
    for await (const { id, data } of messages ?? []) {
      timer.refresh();
      yield { id: Number(id) || undefined, event: eventOf(parseJson(data)) };
    }
  } catch (error) {
    if (error instanceof UserError && !signal.aborted) throw error;
  } finally {
    clearTimeout(timer);
  }
}

/** `what` names the reply in the complaint that it is something else. */
async function fetchJson<T>(
  to: Orchestrator,
  request: { path: string; body?: object },
  schema: z.ZodType<T>,
  what: string,
): Promise<T> {
  const signal = AbortSignal.timeout(REQUEST_TIMEOUT_MS);
  const response = await send(to, { ...request, accept: "application/json", signal });
  const reply = schema.safeParse(
    await response
      .text()
      .then(parseJson)
      .catch(() => undefined),
  );
  if (reply.success) return reply.data;
  throw new UserError(`The orchestrator's reply is not ${what}. Check that it is the same version as this command.`);
}

function view(to: Orchestrator, path: string, body?: object): Promise<RunView> {
  return fetchJson(to, { path, body }, runViewSchema, "a run");
}

const runPath = (id: string): string => `/v1/runs/${encodeURIComponent(id)}`;

export function startRun(
  to: Orchestrator,
  runId: string,
  asked: Question,
  signal: AbortSignal,
): AsyncIterable<StreamEvent> {
  const messages = [{ id: randomUUID(), role: "user", content: asked.question }];
  const path = `/v1/agents/${encodeURIComponent(asked.assistant)}`;
  return stream(to, path, signal, { threadId: asked.threadId, runId, messages });
}

export function readRun(to: Orchestrator, id: string, after: number, signal: AbortSignal): AsyncIterable<StreamEvent> {
  return stream(to, `${runPath(id)}/events?after=${after}`, signal);
}

export function getRun(to: Orchestrator, id: string): Promise<RunView> {
  return view(to, runPath(id));
}

const pageSchema = z.object({ runs: z.array(runSummarySchema), nextCursor: z.string().optional() });

export function listRuns(
  to: Orchestrator,
  { limit, status, cursor }: { limit: number; status?: string; cursor?: string },
): Promise<z.infer<typeof pageSchema>> {
  const query = new URLSearchParams({ limit: String(limit), ...(status && { status }), ...(cursor && { cursor }) });
  return fetchJson(to, { path: `/v1/run-summaries?${query.toString()}` }, pageSchema, "a list of runs");
}

const aboutCaseSchema = z.object({
  notes: z.array(z.string()).default([]),
  source: z.object({ live: z.boolean().default(false) }),
});

/** `json` is the case as it came. It `isLive` when its definitions are today's, and not the run's. */
export async function getCase(
  to: Orchestrator,
  id: string,
): Promise<{ json: unknown; notes: string[]; isLive: boolean }> {
  const isCase = z.unknown().refine((json) => aboutCaseSchema.safeParse(json).success);
  const json = await fetchJson(to, { path: `${runPath(id)}/export` }, isCase, "a case");
  const { notes, source } = aboutCaseSchema.parse(json);
  return { json, notes, isLive: source.live };
}

export function cancelRun(to: Orchestrator, id: string): Promise<RunView> {
  return view(to, `${runPath(id)}/cancel`, {});
}

/** Those that the key may ask. */
export async function listAssistants(to: Orchestrator): Promise<string[]> {
  const schema = z.object({ assistants: z.array(z.string()) });
  return (await fetchJson(to, { path: "/v1/info" }, schema, "a description of a stack")).assistants;
}

export function getMe(to: Orchestrator): Promise<Me> {
  return fetchJson(to, { path: "/v1/me" }, meSchema, "a caller");
}

/** `calls` are ids in the run's `pending`. The default is all that are the caller's to decide. */
export function decideRun(
  to: Orchestrator,
  id: string,
  approved: boolean,
  calls?: string[],
  reason?: string,
): Promise<RunView> {
  return view(to, `${runPath(id)}/${approved ? "approve" : "reject"}`, { calls, reason });
}

export function answerRun(to: Orchestrator, id: string, call: string, content: object): Promise<RunView> {
  return view(to, `${runPath(id)}/answer`, { call, content });
}
