import { type Invocation, logSchema, progressSchema, sessionOf } from "@toolbus/bus";
import { activeTrace } from "@toolbus/runtime";
import type { Fields, Id, Sent } from "./peer.ts";
import type { Server } from "./revisions.ts";

/** A caller's request, as it goes to the server. */
export interface Relayed {
  method: string;
  params: Fields;
  headers?: Record<string, string>;
  /** Whether it may be sent twice. */
  isRepeatable: boolean;
}

/** A request that the server has not answered yet. */
export interface Call extends Sent {
  /** Nothing between a question and its answer. */
  invocation?: Invocation;
}

/** The requests that are with one server, and the way back for their progress and logs. */
export interface Calls {
  start(relayed: Relayed, invocation: Invocation): Call;
  progress(params: Fields): void;
  /** Returns false when the message cannot be anybody's for certain. */
  log(params: Fields, within: Id | undefined): boolean;
  /** The one session that has ever called, to which all that the server says can be told. */
  soleSession(): string | undefined;
}

export function trackCalls(server: Server): Calls {
  /** By progress token. */
  const running = new Map<unknown, Call>();
  const sessions = new Set<string>();
  let count = 0;

  return {
    start({ method, params, headers }, invocation) {
      const { request } = invocation;
      const progressToken = ++count;
      const _meta = { ...request.meta, ...activeTrace(), progressToken };
      const call = { ...server.request(method, { ...params, _meta }, request.capabilities, headers), invocation };
      const forget = (): void => void running.delete(progressToken);
      if (sessions.size < 2) sessions.add(sessionOf(request));
      running.set(progressToken, call);
      call.result.then(forget, forget);
      return call;
    },
    progress(params) {
      const { data: progress } = progressSchema.safeParse(params);
      if (progress) running.get(params.progressToken)?.invocation?.notify({ progress });
    },
    // Only Streamable HTTP says which call a log message belongs to, and one caller must not read another's.
    log(params, within) {
      const { data: log } = logSchema.safeParse(params);
      const calls = [...running.values()].filter(({ id }) => (within ?? id) === id);
      const { invocation } = (calls.length === 1 && calls[0]) || {};
      if (log) invocation?.notify({ log: { ...log, logger: log.logger ?? "" } });
      return invocation !== undefined;
    },
    soleSession: () => (sessions.size === 1 ? [...sessions][0] : undefined),
  };
}

/** A call's result. It is cancelled at the server when its caller gives up. */
export function resultOf(call: Call, { context: { signal } }: Invocation): Promise<Fields> {
  if (signal.aborted) call.cancel(signal.reason);
  signal.addEventListener("abort", () => call.cancel(signal.reason));
  return call.result;
}
