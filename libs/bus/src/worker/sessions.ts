import { hash } from "node:crypto";
import { codeOf, messageOf } from "@toolbus/runtime";
import { ErrorCode } from "nats";
import { z } from "zod";
import { replicaSubject, type Reply, SESSION_ENDED_TOPIC, topicSubject } from "../protocol.ts";
import { failure, type ToolResult } from "../result.ts";
import { openBucket } from "../store/bucket.ts";
import type { Job, WorkerContext } from "./job.ts";

/** Longer than any idle time, so that a session that has lost its state can be told. */
const KEEP_MS = 48 * 60 * 60 * 1000;
const REFRESH_MS = 60 * 60 * 1000;
/** A replica that is silent for this long may only be computing, so it keeps its sessions. */
const PROBE_TIMEOUT_MS = 1000;

export interface SessionOptions {
  /** How many this replica holds. One more goes to another replica, or waits as for any full worker. */
  max: number;
  idleMs: number;
  /** Whether it waits for the answer to a question, and so is not idle. */
  isWaiting(this: void, session: string): boolean;
  /** `lostState` is set for one that has been held before, here or elsewhere. */
  onStart(this: void, session: string, lostState: boolean): void;
  onEnd(this: void, session: string): void;
}

export interface Sessions {
  /**
   * Starts the job if its session is this replica's, or can become so. Otherwise it answers `busy`. A job that does not
   * `need` a session runs without one while no replica holds it.
   */
  run(session: string, start: () => Job, need: boolean): Job;
  close(): void;
}

interface Held {
  calls: number;
  storedAt: number;
  idle?: NodeJS.Timeout;
}

const unknown = (error: unknown): Reply => ({
  result: failure("unavailable", `Not run: the session's replica cannot be looked up (${messageOf(error)}).`),
});

/**
 * Replicas agree on each session's owner by compare-and-set, so callers need no table and may come and go.
 * @stored sessions 1 The replica that holds each session of a stateful server. Kept for 2 days.
 */
export async function openSessions(
  { connection, storage, lane }: WorkerContext,
  service: string,
  { max, idleMs, isWaiting, onStart, onEnd }: SessionOptions,
): Promise<Sessions> {
  const { instanceId: replica, log } = connection.telemetry;
  const schema = z.object({ replica: z.string().optional() });
  const owners = await openBucket(storage, { name: "sessions", version: 1, schema, ttlMs: KEEP_MS });
  const keyOf = (session: string): string[] => [lane, service, hash("sha256", session)];
  const held = new Map<string, Held>();
  const claims = new Map<string, Promise<Reply | undefined>>();
  /** Places that are promised to claims on their way. */
  let promised = 0;

  /** Stores whether the session is still held, unless another replica or a new claim has it by then. */
  function store(session: string): void {
    const now = (): z.infer<typeof schema> => (held.has(session) ? { replica } : {});
    owners
      .update(keyOf(session), (stored) => (stored?.replica === replica && !claims.has(session) ? now() : undefined))
      .catch((error: unknown) => log.warn({ err: error }, "A session's owner was not stored."));
  }

  function end(session: string): void {
    clearTimeout(held.get(session)?.idle);
    if (held.delete(session)) onEnd(session);
  }

  function release(session: string): void {
    if (!held.has(session)) return;
    end(session);
    store(session);
  }

  const isGone = (other: string): Promise<boolean> =>
    connection.nats.request(`${replicaSubject(service, other)}.probe`, "[]", { timeout: PROBE_TIMEOUT_MS }).then(
      () => false,
      (error: unknown) => codeOf(error) === ErrorCode.NoResponders && !connection.settling,
    );

  const toOwner = async (owner: string | undefined): Promise<Reply | undefined> =>
    owner && owner !== replica && !(await isGone(owner)) ? { busy: true, session: { owner } } : undefined;

  const lookUp = (session: string): Promise<Reply | undefined> =>
    owners.get(keyOf(session)).then((entry) => toOwner(entry?.value.replica), unknown);

  /** Gives the reply that turns the call away, or nothing once the session is held. */
  async function claim(session: string): Promise<Reply | undefined> {
    for (;;) {
      const entry = await owners.get(keyOf(session));
      const elsewhere = await toOwner(entry?.value.replica);
      if (elsewhere) return elsewhere;
      if (held.size + promised >= max) return { busy: true, session: {} };
      promised++;
      const won = await owners.swap(keyOf(session), { replica }, entry?.revision).finally(() => promised--);
      if (won === undefined) continue;
      held.set(session, { calls: 0, storedAt: Date.now() });
      onStart(session, entry !== undefined);
      return undefined;
    }
  }

  function claimOnce(session: string): Promise<Reply | undefined> {
    const claiming =
      claims.get(session) ??
      claim(session)
        .catch(unknown)
        .finally(() => claims.delete(session));
    claims.set(session, claiming);
    return claiming;
  }

  function rest(session: string, state: Held): void {
    state.idle = setTimeout(() => (isWaiting(session) ? rest(session, state) : release(session)), idleMs);
  }

  function enter(session: string, state: Held, job: Job): Job {
    state.calls++;
    clearTimeout(state.idle);
    if (Date.now() - state.storedAt > REFRESH_MS) {
      state.storedAt = Date.now();
      store(session);
    }
    void job.ended.then(() => {
      if (--state.calls === 0 && held.get(session) === state) rest(session, state);
    });
    return job;
  }

  function run(session: string, start: () => Job, need: boolean): Job {
    const state = held.get(session);
    if (state) return enter(session, state, start());
    let job: Job | undefined;
    let stoppedWith: ToolResult | undefined;
    const answer = (need ? claimOnce(session) : lookUp(session)).then((refusal) => {
      if (refusal) return JSON.stringify({ ...refusal, replica });
      job = need || held.has(session) ? run(session, start, need) : start();
      if (stoppedWith) job.stop(stoppedWith);
      return job.answer;
    });
    return {
      answer,
      ended: answer.then(() => job?.ended),
      stop(result) {
        stoppedWith = result;
        job?.stop(result);
      },
    };
  }

  const endings = connection.subscribe(topicSubject(SESSION_ENDED_TOPIC), (message) => release(message.string()));
  return {
    run,
    close() {
      endings.unsubscribe();
      for (const session of held.keys()) end(session);
    },
  };
}
