import { ATTR, COPIES, messageOf, type Reservation, type Span } from "@toolbus/runtime";
import type { Msg, MsgHdrs } from "nats";
import { type Connection, isNoResponders } from "../connection.ts";
import {
  CANCELLED,
  noRoomForResult,
  outcomeUnknown,
  overloaded,
  sessionAway,
  sessionsFull,
  timedOut,
  tooLarge,
  unavailable,
} from "../failures.ts";
import type { Counters } from "../metrics.ts";
import {
  CANCEL_SUBJECT,
  FEATURES_ENDPOINT,
  isRepeatable,
  type LogMessage,
  type Progress,
  readMessage,
  type Reply,
  replySchema,
} from "../protocol.ts";
import { failure, resultSchema, type ToolResult } from "../result.ts";
import type { InputRequest } from "../questions.ts";
import type { Payloads } from "../store/payloads.ts";
import type { Caller, ClientCapabilities } from "../tool.ts";
import { type Backlog, createBacklog, type QueuedCall } from "./backlog.ts";
import type { Listing, RoutingTable } from "./catalogue.ts";
import type { Attempt, Inbox } from "./inbox.ts";
import type { Replica } from "./replicas.ts";

/**
 * A call that crashes every worker it reaches is not offered to all of them.
 * @limit Replicas that a read-only or idempotent call may lose. Then it fails as `unavailable`.
 */
const MAX_LOSSES = 3;
const RETRY_MS = 50;
/**
 * @limit How long a read-only tool's stored result waits for memory at the bridge. Then it fails as `overloaded`. A
 * write's waits until its deadline.
 */
const ROOM_WAIT_MS = 10_000;
/**
 * @limit A read-only tool's result that a bridge takes even past its memory budget. A larger one then fails as
 * `overloaded`.
 */
const SMALL_RESULT_BYTES = 64 * 1024;
/**
 * @limit How long a call waits for its worker to exist: a fresh call, and one that has lost its replica or NATS. Then
 * it fails as `unavailable`.
 */
const WORKER_WAIT = { freshMs: 500, restartMs: 10_000 };

export interface CallOptions {
  signal?: AbortSignal;
  /** In milliseconds since the epoch. The tool's own timeout applies if it is sooner. */
  deadline?: number;
  caller?: Caller;
  /** How many tools stand between this call and the first caller. */
  depth?: number;
  /** Is charged with the result, and a large one waits for room in it. */
  memory?: Reservation;
  /** Calls with the same one reach the same child of a stateful server. The default is the caller. */
  session?: string;
  /** For a hosted server: the request's `_meta`. */
  meta?: Record<string, unknown>;
  /** Lets the tool ask questions. Without `ask`, they are the result, and the next call brings the two fields below. */
  capabilities?: ClientCapabilities;
  inputResponses?: Record<string, unknown>;
  requestState?: string;
  /** Answers one question, with MCP's result for it. */
  ask?(this: void, question: InputRequest, signal: AbortSignal): Promise<unknown>;
  /** The replica to try first. */
  replica?: string;
  onProgress?(progress: Progress): void;
  onLog?(message: LogMessage): void;
  /** Told which replica answered. */
  onReplica?(id: string): void;
}

export interface StartedCall {
  result: Promise<ToolResult>;
  cancel(): void;
}

/** All that one call needs. */
interface CallContext {
  connection: Connection;
  inbox: Inbox;
  payloads: Payloads;
  routing: RoutingTable;
  listing: Listing;
  backlogOf(this: void, name: string): Backlog;
  counters: Counters;
  span: Span | undefined;
  headers: MsgHdrs | undefined;
}

/** The fields that every attempt has alike, as JSON to go inside an object. */
function carriedFields(options: CallOptions): string {
  const { caller, depth, session, meta, capabilities, inputResponses, requestState } = options;
  const isPlain = !(caller ?? depth ?? meta ?? capabilities ?? inputResponses ?? requestState);
  if (isPlain) return session === undefined ? "" : `"session":${JSON.stringify(session)},`;
  return `${JSON.stringify({ caller, depth, session, meta, capabilities, inputResponses, requestState }).slice(1, -1)},`;
}

/** Sees one call through full, dead and silent replicas to its one result. Returns the function that cancels it. */
export function dispatch(
  context: CallContext,
  args: unknown,
  options: CallOptions,
  resolve: (result: ToolResult) => void,
): () => void {
  const { connection, inbox, payloads, routing, backlogOf, counters, span, headers } = context;
  let { listing } = context;
  const { definition: tool, service } = listing;
  let json = JSON.stringify(args);
  const carried = carriedFields(options);
  const fits = connection.fits(json, carried);
  // A large call waits for memory, and must not hold up those that need little.
  const line = fits ? service : `${service} large`;
  let backlog = backlogOf(line);
  /** What the tool allowed when the call was last sent. */
  let repeatable = isRepeatable(tool);
  const timeoutMs = Math.max(0, Math.min(listing.timeoutMs, (options.deadline ?? Infinity) - Date.now()));
  const deadline = Date.now() + timeoutMs;
  const countOut = counters.begin();

  const attempts = new Set<Attempt>();
  /** The replicas that were full or gone since the call last waited. */
  const refusing = new Set<string | undefined>();
  let preferred = options.replica;
  let refusal = overloaded;
  let gone: Replica[] | undefined;
  let stored: string | undefined;
  let bytes: number | undefined;
  let queued: QueuedCall | undefined;
  let waitingSince: number | undefined;
  let waitedMs = 0;
  let absentSince: number | undefined;
  let resends = 0;
  let losses = 0;
  let suspected = false;
  let progressed = -Infinity;
  let done = false;

  const timer = setTimeout(
    () => finish(suspected && !repeatable ? outcomeUnknown(tool) : timedOut(tool, repeatable)),
    timeoutMs,
  );

  function finish(result: ToolResult): void {
    if (done) return;
    done = true;
    clearTimeout(timer);
    abandonAttempts();
    if (queued) backlog.leave(queued);
    if (stored) payloads.discard(stored);
    stopWaiting();
    if (waitedMs > 0) span?.setAttribute(ATTR.waitedMs, Math.round(waitedMs));
    countOut(result);
    resolve(result);
  }

  function drop(attempt: Attempt): void {
    attempts.delete(attempt);
    inbox.remove(attempt);
  }

  function abandonAttempts(): void {
    for (const attempt of attempts) {
      drop(attempt);
      connection.publishSoon(CANCEL_SUBJECT, attempt.reply);
    }
  }

  function startWaiting(reason: string): void {
    if (waitedMs === 0 && waitingSince === undefined) span?.addEvent("wait", { [ATTR.reason]: reason });
    waitingSince ??= performance.now();
  }

  function stopWaiting(): void {
    if (waitingSince !== undefined) waitedMs += performance.now() - waitingSince;
    waitingSince = undefined;
  }

  /** A replica that can be reached alone and has not turned this call away, the preferred one if it is such. */
  function pick(wanted?: string): Replica | undefined {
    const able = routing
      .membersOf(listing)
      .filter((one) => one.direct && !refusing.has(one.id) && !inbox.isSilent(one))
      .filter(({ offers }) => offers.some(({ subject }) => subject === listing.subject));
    return able.find(({ id }) => id === wanted) ?? able[Math.floor(Math.random() * able.length)];
  }

  /** The queue group chooses, unless that could be a replica that is known to be silent. */
  function send(target = inbox.anySilent || preferred ? pick(preferred) : undefined): void {
    if (done) return;
    if (!connection.connected) return awaitWorker("NATS cannot be reached", WORKER_WAIT.restartMs);
    stopWaiting();
    if (attempts.size === 0) repeatable = isRepeatable(routing.latest(listing).definition);
    // The version that lost the call allowed a repeat, but one that does not has joined since.
    if (losses > 0 && !repeatable) return finish(outcomeUnknown(tool));
    const attempt: Attempt = {
      reply: inbox.nextReply(),
      repeatable,
      candidates: () => (target ? [target] : routing.membersOf(listing).filter((one) => !gone?.includes(one))),
      onLost: (absent) => recover(attempt, absent),
      onSilent: trySecond,
      onMessage: (message) => receive(attempt, target, message),
    };
    attempts.add(attempt);
    inbox.add(attempt);
    const payload = stored ? `"stored":"${stored}","bytes":${bytes}` : `"arguments":${json}`;
    const body = `{${payload},${carried}"timeoutMs":${Math.max(0, deadline - Date.now())},"repeatable":${repeatable}}`;
    connection.publishSoon(
      target ? `${target.direct}.call.${listing.features ? FEATURES_ENDPOINT : tool.name}` : listing.subject,
      body,
      {
        reply: attempt.reply,
        headers,
      },
    );
  }

  function resend(reason: string, target?: Replica): void {
    counters.resends++;
    span?.addEvent("resend", { [ATTR.reason]: reason }).setAttribute(ATTR.resends, ++resends);
    send(target);
  }

  function recover(attempt: Attempt, absent: Replica | undefined): void {
    if (absent) (gone ??= []).push(absent);
    drop(attempt);
    if (!repeatable) finish(outcomeUnknown(tool));
    else if (++losses >= MAX_LOSSES && attempts.size === 0)
      finish(unavailable(tool, `its worker was lost ${losses} times during the call`));
    else if (attempts.size === 0) {
      suspected = false;
      absentSince = undefined;
      resend("lost");
    }
  }

  /** The first attempt stays, since its replica may only be computing. */
  function trySecond(): void {
    suspected = true;
    refusing.clear();
    const other = repeatable && attempts.size === 1 ? pick() : undefined;
    if (other) resend("silent", other);
  }

  function awaitWorker(why: string, waitMs: number): void {
    absentSince ??= performance.now();
    if (performance.now() - absentSince > waitMs && !connection.settling) return finish(unavailable(tool, why));
    startWaiting("no worker");
    setTimeout(send, RETRY_MS);
  }

  function awaitRoom(): void {
    startWaiting("busy");
    queued ??= {
      since: performance.now(),
      proceed(replica) {
        refusing.clear();
        send(replica === undefined ? undefined : pick(preferred ?? replica));
      },
      refuse: () =>
        finish(losses > 0 ? unavailable(tool, "its worker was lost, and the others are full") : refusal(tool, service)),
    };
    backlog.join(queued);
  }

  /** A call that is turned away for its session must not hold up those of other sessions. */
  function waitAlone(owner: string | undefined): void {
    if (refusal === overloaded) backlog = createBacklog();
    [preferred, refusal] = [owner, owner ? sessionAway : sessionsFull];
  }

  function passOn(attempt: Attempt, from: string | undefined, isFull = false): void {
    drop(attempt);
    refusing.add(from);
    const other = pick(preferred);
    // A replica that holds the call's session, or its question, is waited for.
    const isKept = from !== undefined && from === preferred && isFull;
    if (other && !isKept) send(other);
    else if (attempts.size === 0) awaitRoom();
  }

  function receive(attempt: Attempt, target: Replica | undefined, message: Msg): void {
    if (isNoResponders(message)) {
      if (target) return passOn(attempt, target.id);
      drop(attempt);
      // The tool may have passed to another worker while the call waited.
      const latest = routing.latest(listing);
      if (!latest.conflict && latest.lane === listing.lane) listing = latest;
      return awaitWorker(`no ${service} is running`, losses > 0 ? WORKER_WAIT.restartMs : WORKER_WAIT.freshMs);
    }
    const reply = readMessage(message, replySchema) ?? { result: unreadable("it does not follow the protocol") };
    if (reply.busy) {
      if (reply.session) waitAlone(reply.session.owner);
      return passOn(attempt, reply.replica, true);
    }
    if (reply.log) options.onLog?.(reply.log);
    // MCP asks that progress only rises, and a second attempt starts from nothing.
    if (reply.progress && reply.progress.progress > progressed) {
      progressed = reply.progress.progress;
      options.onProgress?.(reply.progress);
    }
    if (reply.result && !holdResult(message.data.length)) reply.result = noRoomForResult(tool);
    if (reply.result || reply.stored) accept(attempt, reply);
  }

  function unreadable(why: string): ToolResult {
    return failure("invalid_result", `The result of ${tool.name} cannot be read: ${why}.`);
  }

  function accept(attempt: Attempt, { result, stored: name = "", replica }: Reply): void {
    drop(attempt);
    abandonAttempts();
    if (replica) options.onReplica?.(replica);
    backlogOf(line).advance(replica);
    if (result) return finish(result);
    void payloads
      .get(name, admitResult)
      .then((whole) => finish(resultSchema.parse(whole)))
      .catch((error: unknown) => finish(unreadable(messageOf(error))))
      .finally(() => payloads.discard(name));
  }

  /** For a result that is here already. Without room it is dropped, unless it is small or cannot be had again. */
  function holdResult(size: number): boolean {
    const { memory } = options;
    const cost = size * COPIES + (bytes ?? json.length);
    if (memory && size > SMALL_RESULT_BYTES && tool.annotations?.readOnlyHint) return memory.resize(cost);
    memory?.force(cost);
    return true;
  }

  /** The result of a write cannot be had again, so it waits for room until the deadline. */
  async function admitResult(size: number): Promise<void> {
    const { memory } = options;
    const giveUpAt = tool.annotations?.readOnlyHint ? performance.now() + ROOM_WAIT_MS : Infinity;
    // Calls that kept their room while they waited for more could wait for each other.
    memory?.force(0);
    if (!memory || (await memory.resizeWhile(size * COPIES, () => !done && performance.now() < giveUpAt))) return;
    finish(noRoomForResult(tool));
    throw new Error("it was not wanted");
  }

  const begin = (): void => (backlog.length > 0 ? awaitRoom() : send());

  async function beginThroughStore(): Promise<void> {
    const excess = tooLarge(json, `The arguments of ${tool.name}`);
    if (excess) return finish(excess);
    const body = Buffer.from(json);
    [json, bytes] = ["", body.length];
    stored = await payloads.put(body);
    if (done) payloads.discard(stored);
    else begin();
  }

  if (fits) begin();
  else if (!connection.fits("", carried))
    finish(failure("too_large", "The answers and _meta do not fit in a NATS message."));
  else beginThroughStore().catch((error: unknown) => finish(unavailable(tool, messageOf(error))));
  return () => finish(CANCELLED);
}
