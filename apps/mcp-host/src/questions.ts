import { hash, randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { cannotAsk, inputRequired, type Invocation, questionsIn, refusalIn, sessionOf, ToolError } from "@toolbus/bus";
import { LRUCache } from "lru-cache";
import { type Candidate, createAttribution, type Question } from "./attribution.ts";
import { type Call, type Calls, type Relayed, resultOf } from "./calls.ts";
import { type Fields, type Id, METHOD_NOT_FOUND, type Peer } from "./peer.ts";
import { fromModern, withoutRoots } from "./revisions.ts";

/**
 * @limit Calls that wait for an answer in a hosted server of MCP's 2025 revisions, and for how long. Most servers give
 * up much sooner.
 * @error question_expired A hosted server no longer waits for this answer. A read-only or idempotent call is sent again
 * with the answer instead.
 */
const PARKED = { max: 1000, ttlMs: 60 * 60 * 1000 };
/** Questions that are asked together come within this. */
const GATHER_MS = 10;
const PACE_MS = 250;

/** Relays requests to a server, and brings its questions into the bus's form: a result, and another round. */
export interface Relay {
  send(relayed: Relayed, invocation: Invocation): Promise<Fields>;
  onQuestion?(question: Question, within: Id | undefined): void;
  /** The server no longer waits for the answer to its request of this id. */
  onWithdrawn?(id: unknown): void;
  /** The caller no longer means to answer. */
  abandon?(state: string): void;
  isAsking?(): boolean;
}

/** Revision 2026-07-28 has that form already. */
export function relayModern(calls: Calls): Relay {
  async function send(
    relayed: Relayed,
    invocation: Invocation,
    requestState = invocation.request.requestState,
  ): Promise<Fields> {
    const { capabilities, inputResponses } = invocation.request;
    const refusal = Object.values(inputResponses ?? {})
      .map(refusalIn)
      .find(Boolean);
    if (refusal) throw new ToolError("unanswered", `The client did not answer: ${refusal.message}`);
    const params = { ...relayed.params, inputResponses, requestState };
    const result = await resultOf(calls.start({ ...relayed, params }, invocation), invocation);
    const questions = questionsIn(result);
    if (!questions) return fromModern(result);
    const unable = Object.values(questions.inputRequests ?? {})
      .map((question) => cannotAsk(question, withoutRoots(capabilities)))
      .find(Boolean);
    if (unable) throw unable;
    if (capabilities) return inputRequired(questions);
    await sleep(PACE_MS, undefined, { signal: invocation.context.signal });
    return send(relayed, invocation, questions.requestState);
  }
  return { send };
}

interface Conversation extends Candidate {
  call: Call;
  /** The questions that have no answer yet, by their keys. */
  open: Map<string, Question>;
  /** Those that came with the round, and have not been used. */
  answers: Map<string, unknown>;
  onAsked?(this: void): void;
}

/** In the 2025 revisions a server waits for its answer in mid-call, so the call is parked here until the next round. */
export function relayLegacy(calls: Calls, peer: Peer, ping: () => Promise<unknown>): Relay {
  const conversations = new Map<Id, Conversation>();
  const attribution = createAttribution(refuse, ping);
  const parked = new LRUCache<string, Conversation>({
    max: PARKED.max,
    ttl: PARKED.ttlMs,
    ttlAutopurge: true,
    dispose: (conversation, _state, reason) => reason !== "delete" && drop(conversation, new Error("No answer came.")),
  });
  void peer.transport.ended.then(() => parked.clear());

  function refuse({ id }: Question, message: string): void {
    void peer.tell({ id, error: { code: METHOD_NOT_FOUND, message } });
  }

  function drop(conversation: Conversation, reason: unknown): void {
    attribution.remove(conversation, "cancelled");
    conversation.call.cancel(reason);
    for (const question of conversation.open.values()) refuse(question, "The call was cancelled.");
    conversation.open.clear();
  }

  function deliver({ open, answers }: Conversation): void {
    for (const [key, { id }] of open) {
      const answer = answers.get(key);
      if (!answers.delete(key)) continue;
      open.delete(key);
      const error = refusalIn(answer);
      void peer.tell(error ? { id, error } : { id, result: Object(answer) });
    }
  }

  function begin(relayed: Relayed, invocation: Invocation, subject: string): Conversation {
    const { capabilities } = invocation.request;
    const conversation: Conversation = {
      subject,
      session: sessionOf(invocation.request),
      call: calls.start(relayed, invocation),
      open: new Map(),
      answers: new Map(),
      canAnswer: (question) => !cannotAsk(question, capabilities),
      take(question) {
        const unable = cannotAsk(question, capabilities);
        if (unable) return refuse(question, unable.message);
        // Made from the question, so that a call that is sent again finds its answer under the same key.
        const { _meta, ...asked } = question.params ?? {};
        let key = `question-${hash("sha256", JSON.stringify([question.method, asked])).slice(0, 16)}`;
        while (conversation.open.has(key)) key += "+";
        conversation.open.set(key, question);
        calls.notePage(question.params, conversation.session);
        deliver(conversation);
        if (conversation.open.size > 0) conversation.onAsked?.();
      },
    };
    const { id, result } = conversation.call;
    const forget = (): void => {
      conversations.delete(id);
      conversation.open.clear();
      attribution.remove(conversation, "ended");
    };
    conversations.set(id, conversation);
    result.then(forget, forget);
    return conversation;
  }

  /** Until the server's result, or its next questions. */
  function round(conversation: Conversation, invocation: Invocation): Promise<Fields> {
    const { call, open } = conversation;
    const { signal } = invocation.context;
    const cancel = (): void => drop(conversation, signal.reason);
    let gathering: NodeJS.Timeout | undefined;
    call.invocation = invocation;
    conversation.answers = new Map(Object.entries(invocation.request.inputResponses ?? {}));
    if (conversations.has(call.id)) attribution.add(conversation);
    deliver(conversation);
    signal.addEventListener("abort", cancel);
    if (signal.aborted) cancel();

    return new Promise<Fields>((resolve, reject) => {
      function park(): void {
        gathering = undefined;
        if (open.size === 0) return;
        const requestState = randomUUID();
        const asked = [...open].map(([key, { method, params }]) => [key, { method, params }]);
        attribution.remove(conversation, "asked");
        conversation.answers.clear();
        parked.set(requestState, conversation);
        resolve(inputRequired({ inputRequests: Object.fromEntries(asked), requestState }));
      }
      conversation.onAsked = () => void (gathering ??= setTimeout(park, GATHER_MS));
      if (open.size > 0) conversation.onAsked();
      call.result.then(resolve, reject);
    }).finally(() => {
      clearTimeout(gathering);
      signal.removeEventListener("abort", cancel);
      [call.invocation, conversation.onAsked] = [undefined, undefined];
    });
  }

  function resume(state: string | undefined): Conversation | undefined {
    const conversation = state === undefined ? undefined : parked.get(state);
    if (conversation) parked.delete(state ?? "");
    return conversation;
  }

  return {
    async send(relayed, invocation) {
      const { requestState, capabilities } = invocation.request;
      const { signal } = invocation.context;
      const subject = `${relayed.method} ${typeof relayed.params.name === "string" ? relayed.params.name : ""}`;
      // Streamable HTTP says whose a question is, so there only a tool that has failed to say takes turns.
      const mayBeAsked = !peer.transport.relates && Boolean(capabilities?.elicitation ?? capabilities?.sampling);
      const waiting = attribution.turn(subject, mayBeAsked);
      const endTurn = waiting && (await waiting);
      const resumed = resume(requestState);
      if (!resumed && (signal.aborted || (requestState !== undefined && !relayed.isRepeatable))) {
        endTurn?.();
        signal.throwIfAborted();
        throw new ToolError(
          "question_expired",
          "The server no longer waits for this answer, and did not get it. Check what it did before it asked, and call again.",
        );
      }
      return round(resumed ?? begin(relayed, invocation, subject), invocation).finally(endTurn);
    },
    onQuestion(question, within) {
      const conversation = within === undefined ? undefined : conversations.get(within);
      if (conversation) conversation.take(question);
      else if (within === undefined) attribution.assign(question);
      else refuse(question, "The call has ended.");
    },
    onWithdrawn(id) {
      attribution.withdraw(id);
      for (const conversation of conversations.values()) {
        for (const [key, question] of conversation.open) {
          // It runs again, so the next question may be its own.
          if (question.id === id && conversation.open.delete(key)) attribution.add(conversation);
        }
      }
    },
    isAsking: () => [...parked.values()].some(({ open }) => open.size > 0),
    abandon(state) {
      const conversation = resume(state);
      if (conversation) drop(conversation, new Error("The call was cancelled."));
    },
  };
}
