import { AsyncLocalStorage } from "node:async_hooks";
import { ATTR, failSpan, type MemoryBudget, messageOf, readTrace, type Reservation, type Span } from "@toolbus/runtime";
import type { Msg } from "nats";
import { type Call, UnknownToolError } from "../client/call.ts";
import type { Connection } from "../connection.ts";
import { checkEmitted } from "../event.ts";
import { overloaded, timedOut, tooLarge } from "../failures.ts";
import { argumentsSchema, type Reply, type Request } from "../protocol.ts";
import { errorOf, failure, type ToolResult } from "../result.ts";
import type { EventStream } from "../store/events.ts";
import type { Payloads } from "../store/payloads.ts";
import type { Storage } from "../store/storage.ts";
import type { ToolContext } from "../tool.ts";
import { CANNOT_ASK, createAsker } from "./asker.ts";
import type { Route } from "./discovery.ts";
import { toolFailed } from "./endpoint.ts";

/**
 * @limit How long a stopped handler that ignores its signal keeps its place in `--concurrency`, or its tool's timeout
 * if that is longer.
 */
const ABANDON_AFTER_MS = 30_000;
/** A result's bytes, and its text until that is collected. */
const UPLOAD_COPIES = 2;

const MAKE_SIGNAL = Symbol("makeSignal");
type Unsignalled = Omit<ToolContext, "signal"> & { [MAKE_SIGNAL](): AbortSignal };

/** One getter for every context. V8 keeps a getter of an object's own, and the whole call with it, until a full collection. */
const LAZY_SIGNAL = {
  enumerable: true,
  configurable: true,
  get(this: Unsignalled): AbortSignal {
    return this[MAKE_SIGNAL]();
  },
};

// The cast: the type checker does not follow `defineProperty`.
const withLazySignal = (context: Unsignalled): ToolContext =>
  Object.defineProperty(context, "signal", LAZY_SIGNAL) as Unsignalled & ToolContext;

/** Fails the call whose handler, or a timer or callback of it, is running. */
const failing = new AsyncLocalStorage<(error: unknown) => void>();

/**
 * For an exception that nothing caught: fails the call that caused it, and returns whether there was one. Were the
 * process to end instead, that call would be sent to each of the other replicas in turn.
 */
export function failRunningCall(error: unknown): boolean {
  const fail = failing.getStore();
  fail?.(error);
  return fail !== undefined;
}

export interface WorkerContext {
  connection: Connection;
  lane: string;
  payloads: Payloads;
  call: Call;
  budget: MemoryBudget;
  storage: Storage;
  events: EventStream;
}

/** One call, as a worker runs it. */
export interface Job {
  /** Answers with `result` now, and aborts the handler. */
  stop(result: ToolResult): void;
  /** Gives the body of the final reply. Never rejects. */
  answer: Promise<string>;
  /** Resolves when the handler has ended too, which a stopped one may do long after its answer. */
  ended: Promise<unknown>;
}

export function startJob(
  { connection, payloads, call, events }: WorkerContext,
  route: Route,
  { reply, headers }: Msg,
  request: Request,
  memory: Reservation,
): Job {
  const { telemetry } = connection;
  const { endpoint, subject, counters } = route;
  const tool = endpoint.definition;
  const timeoutMs = Math.min(request.timeoutMs ?? Infinity, endpoint.timeoutMs);
  const deadline = Date.now() + timeoutMs;
  const countOut = counters.begin();

  let running: Span | undefined;
  let stoppedWith: ToolResult | undefined;
  let settle: (result: ToolResult) => void = () => undefined;
  // A signal costs about as much as the rest of a small call, and many handlers never look at theirs.
  let controller: AbortController | undefined;

  let end: () => void;
  const ended = new Promise<void>((resolve) => (end = resolve));

  function stop(result: ToolResult): void {
    if (stoppedWith) return;
    stoppedWith = result;
    settle(result);
    controller?.abort(errorOf(result));
    const abandon = setTimeout(end, Math.max(endpoint.timeoutMs, ABANDON_AFTER_MS)).unref();
    void ended.then(() => clearTimeout(abandon));
  }

  function fail(error: unknown): void {
    telemetry.log.error({ err: error, tool: tool.name }, "A tool threw outside its handler's promise.");
    if (!stoppedWith) telemetry.recordException(running, error);
    stop(toolFailed(tool.name, error));
    end();
  }

  function notify(notice: Reply): void {
    const body = JSON.stringify(notice);
    if (reply && connection.fits(body)) connection.publish(reply, body);
  }

  const { capabilities } = request;
  const asker = capabilities
    ? createAsker(request, (questions) => {
        stop(questions);
        end();
      })
    : CANNOT_ASK;

  const context: ToolContext = withLazySignal({
    deadline,
    caller: request.caller,
    progress: (progress, total, text) => notify({ progress: { progress, total, message: text } }),
    log: (level, data) => notify({ log: { level, data } }),
    call: (other, args) =>
      call(other, args, {
        signal: context.signal,
        deadline,
        caller: request.caller,
        session: request.session,
        depth: (request.depth ?? 0) + 1,
      }).catch((error: unknown) =>
        error instanceof UnknownToolError ? failure("unavailable", error.message) : Promise.reject(error),
      ),
    async emit(type, data, options) {
      const draft = checkEmitted({ ...options, type, data });
      await events.publish(events.create({ ...draft, caller: request.caller }), { once: draft.id !== undefined });
    },
    capabilities: capabilities ?? {},
    elicit: asker.elicit,
    sample: asker.sample,
    listRoots: asker.listRoots,
    [MAKE_SIGNAL]() {
      controller ??= new AbortController();
      if (stoppedWith) controller.abort(errorOf(stoppedWith));
      return controller.signal;
    },
  });

  const invoke = (args: Record<string, unknown> = {}): Promise<ToolResult> =>
    endpoint.invoke(args, { context, request, notify, isStopped: () => stoppedWith !== undefined });

  const invokeStored = (name: string): Promise<ToolResult> =>
    payloads
      .get(name)
      .then((args) => invoke(argumentsSchema.parse(args)))
      .catch((error: unknown) => failure("invalid_request", `The arguments cannot be read: ${messageOf(error)}.`));

  function answerWith(result: ToolResult, span: Span, body: string): string {
    const error = errorOf(result);
    if (error) failSpan(span, error.code);
    countOut(result);
    return body;
  }

  async function run(span: Span): Promise<string> {
    running = span;
    const timer = setTimeout(() => stop(timedOut(tool)), timeoutMs);
    const result = await new Promise<ToolResult>((resolve) => {
      settle = resolve;
      const { stored } = request;
      void failing
        .run(fail, () => (stored ? invokeStored(stored) : invoke(request.arguments)))
        .then((returned) => {
          resolve(returned);
          end();
        });
    });
    clearTimeout(timer);
    settle = () => undefined;
    running = undefined;
    return send(result, span);
  }

  /** Not async, so that a large result is held only as bytes while it is on its way. */
  function send(result: ToolResult, span: Span): string | Promise<string> {
    const replica = telemetry.instanceId;
    const refuse = (refusal: ToolResult): string =>
      answerWith(refusal, span, JSON.stringify({ replica, result: refusal }));
    const unsent = (error: unknown): string =>
      refuse(failure("invalid_result", `The result of ${tool.name} cannot be sent: ${messageOf(error)}.`));
    try {
      // A service that refuses a key often quotes it, and the failure goes on into its caller's spans.
      const json = JSON.stringify(result, result.isError ? telemetry.content?.hideSecrets : undefined);
      route.resultBytes = Math.max(json.length, route.resultBytes / 2);
      if (connection.fits(json)) return answerWith(result, span, `{"replica":"${replica}","result":${json}}`);
      const refusal = tooLarge(json, `The result of ${tool.name}`);
      if (refusal) return refuse(refusal);
      const body = Buffer.from(json);
      // Calls that began together may all turn out large. One that changed nothing waits its turn with the caller.
      if (!memory.resize(body.length * UPLOAD_COPIES) && tool.annotations?.readOnlyHint) {
        return answerWith(overloaded(tool, telemetry.service), span, JSON.stringify({ replica, busy: true }));
      }
      memory.force(body.length * UPLOAD_COPIES);
      return upload(body, { ...result, content: [], structuredContent: undefined }, span).catch(unsent);
    } catch (error) {
      return unsent(error);
    }
  }

  async function upload(body: Buffer, outline: ToolResult, span: Span): Promise<string> {
    return answerWith(
      outline,
      span,
      JSON.stringify({ replica: telemetry.instanceId, stored: await payloads.put(body) }),
    );
  }

  const attributes = {
    [ATTR.messagingSystem]: "nats",
    [ATTR.messagingOperationName]: "process",
    [ATTR.messagingOperationType]: "process",
    [ATTR.messagingDestination]: subject,
    [ATTR.toolName]: tool.name,
  };
  const parent = headers ? readTrace((name) => headers.get(name)) : {};
  return {
    stop,
    ended,
    // A child of the caller's span, not a link to it, so that a run is one tree.
    answer: telemetry.withSpan(`process ${subject}`, { kind: "consumer", attributes, parent, tracesFetch: true }, run),
  };
}
