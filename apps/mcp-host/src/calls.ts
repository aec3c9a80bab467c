import { type Invocation, logSchema, progressSchema, sessionOf } from "@toolbus/bus";
import { activeTrace } from "@toolbus/runtime";
import { LRUCache } from "lru-cache";
import { z } from "zod";
import { type Fields, type Id, RpcError, type Sent } from "./peer.ts";
import type { Server } from "./revisions.ts";

/** How many sessions that were sent to a page are remembered. */
const MAX_VISITORS = 1000;

const pageSchema = z.object({ elicitationId: z.string() });
const pagesSchema = z.object({ elicitations: z.array(z.unknown()) });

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
  /** Remembers whom a question, or an error's list of them, has sent to a page. */
  notePage(elicitation: unknown, session: string): void;
  /** The session that was sent to the page which a notification names, or else the only one that has ever called. */
  addresseeOf(params: Fields): string | undefined;
}

export function trackCalls(server: Server): Calls {
  /** By progress token. */
  const running = new Map<unknown, Call>();
  const sessions = new Set<string>();
  const callers = new Set<string>();
  /** By elicitation id. */
  const visitors = new LRUCache<string, string>({ max: MAX_VISITORS });
  let count = 0;

  function notePage(elicitation: unknown, session: string): void {
    const id = pageSchema.safeParse(elicitation).data?.elicitationId;
    if (id) visitors.set(id, session);
  }

  return {
    notePage,
    start({ method, params, headers }, invocation) {
      const { request } = invocation;
      const progressToken = ++count;
      const _meta = { ...request.meta, ...activeTrace(), progressToken };
      const call = { ...server.request(method, { ...params, _meta }, request.capabilities, headers), invocation };
      const forget = (): void => void running.delete(progressToken);
      if (sessions.size < 2) sessions.add(sessionOf(request));
      if (callers.size < 2) callers.add(JSON.stringify([request.caller?.name, request.caller?.user]));
      running.set(progressToken, call);
      call.result.then(forget, (error: unknown) => {
        forget();
        const pages = error instanceof RpcError ? pagesSchema.safeParse(error.error.data).data?.elicitations : [];
        for (const page of pages ?? []) notePage(page, sessionOf(request));
      });
      return call;
    },
    progress(params) {
      const { data: progress } = progressSchema.safeParse(params);
      if (progress) running.get(params.progressToken)?.invocation?.notify({ progress });
    },
    // Only Streamable HTTP says which call a log message belongs to. One may come after its call, so with several
    // callers even the only running call could be reading another's.
    log(params, within) {
      const { data: log } = logSchema.safeParse(params);
      const calls = [...running.values()].filter(({ id }) => (within ?? id) === id);
      const { invocation } = (calls.length === 1 && (within !== undefined || callers.size === 1) && calls[0]) || {};
      if (log) invocation?.notify({ log: { ...log, logger: log.logger ?? "" } });
      return invocation !== undefined;
    },
    addresseeOf: ({ elicitationId }) =>
      visitors.get(String(elicitationId)) ?? (sessions.size === 1 ? [...sessions][0] : undefined),
  };
}

/** A call's result. It is cancelled at the server when its caller gives up. */
export function resultOf(call: Call, { context: { signal } }: Invocation): Promise<Fields> {
  if (signal.aborted) call.cancel(signal.reason);
  signal.addEventListener("abort", () => call.cancel(signal.reason));
  return call.result;
}
