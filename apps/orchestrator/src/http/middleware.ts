import type { HttpBindings } from "@hono/node-server";
import type { Auth, Identity } from "@toolbus/access";
import { COPIES, type JsonBody, type MemoryBudget, NO_ROOM, readJsonBody, type Reservation } from "@toolbus/runtime";
import type { Context, MiddlewareHandler } from "hono";
import type { z } from "zod";
import { ApiError, invalidRequest } from "../errors.ts";

/**
 * Chat clients send the whole conversation with each question, tool results included.
 * @limit A request to the orchestrator. A larger one gets 413 `too_large`.
 */
const MAX_BODY_BYTES = 8 * 2 ** 20;

const STREAM_BYTES = 32 * 1024;
/** Keeps proxies and clients from giving up on a stream while a slow tool runs. */
export const HEARTBEAT_MS = 15_000;

export interface Env {
  Bindings: HttpBindings;
  Variables: {
    /** No identity means that keys are off. */
    identity: Identity | undefined;
    memory: Reservation;
    /** Aborts when the response has ended, or its client has gone. */
    closed: AbortSignal;
  };
}

const overloaded = (): ApiError =>
  new ApiError({ status: 503, code: "overloaded", message: NO_ROOM, headers: { "retry-after": "1" } });

/** Lets in the pages that the operator named, and refuses a foreign Host or Origin. */
export function checkAddress(auth: Auth): MiddlewareHandler<Env> {
  return async (c, next) => {
    if (auth.cors(c.env.incoming, c.env.outgoing) === "preflight") return c.body(null, 204);
    const refusal = auth.checkAddress(c.env.incoming.headers);
    if (refusal) throw new ApiError(refusal);
    return next();
  };
}

export function authenticate(auth: Auth): MiddlewareHandler<Env> {
  return async (c, next) => {
    const authentication = await auth.authenticate(c.env.incoming.headers);
    if (authentication.refusal) throw new ApiError(authentication.refusal);
    c.set("identity", authentication.identity);
    return next();
  };
}

/** Gives a request its part of the budget. A stream that stays open keeps little of it. */
export function admit(budget: MemoryBudget): MiddlewareHandler<Env> {
  return async (c, next) => {
    const memory = budget.reserve();
    const closing = new AbortController();
    const { outgoing } = c.env;
    function close(): void {
      memory.release();
      closing.abort("closed");
    }
    if (outgoing.closed) close();
    else outgoing.on("close", close);
    c.set("closed", closing.signal);
    c.set("memory", memory);
    await next();
    if (c.res.headers.get("content-type") === "text/event-stream") memory.force(STREAM_BYTES);
  };
}

/** Returns a function that adds to what a reply is being made of. */
export function countInto(c: Context<Env>): (bytes: number) => void {
  let total = 0;
  return (bytes) => {
    if (!c.get("memory").resize((total += bytes) * COPIES)) throw overloaded();
  };
}

/** Counts one run against the caller's rate. */
export async function spend(auth: Auth, c: Context<Env>): Promise<void> {
  const refusal = await auth.spend(c.get("identity"));
  if (refusal) throw new ApiError(refusal);
}

/** The request's JSON, within the limits on size and nesting. `what` names it in a refusal. */
export async function readBody<T>(c: Context<Env>, schema: z.ZodType<T>, what: string): Promise<T> {
  // A page on another site can post other types without the browser asking first.
  if (!/^application\/json\s*(;|$)/i.test(c.req.header("content-type") ?? "")) {
    throw new ApiError({
      status: 415,
      code: "invalid_request",
      message: "Send the request with Content-Type: application/json.",
    });
  }
  const body = await new Promise<JsonBody>((resolve) =>
    readJsonBody(c.env.incoming, MAX_BODY_BYTES, c.get("memory"), resolve),
  );
  if (body.fault === "too_large") {
    const message = `The request is over ${MAX_BODY_BYTES / 2 ** 20} MiB. Send only the latest messages.`;
    throw new ApiError({ status: 413, code: "too_large", message });
  }
  if (body.fault === "overloaded") throw overloaded();
  if (body.fault) throw invalidRequest(body.message);
  const input = schema.safeParse(body.value);
  if (input.success) return input.data;
  const problems = input.error.issues.slice(0, 5).map(({ path, message }) => `${path.join(".") || "body"}: ${message}`);
  throw invalidRequest(`The request is not a valid ${what}. ${problems.join("; ")}.`);
}
