import { randomUUID } from "node:crypto";
import type { Auth, Identity } from "@toolbus/access";
import { readTrace } from "@toolbus/runtime";
import type { Context } from "hono";
import { ApiError } from "../../errors.ts";
import { withoutWindowNotices } from "../../graph/context-window.ts";
import { TASK_ASSISTANT } from "../../assistants/index.ts";
import { decideAll, isOwner } from "../../runs/rights.ts";
import type { Run } from "../../runs/run.ts";
import type { Runs } from "../../runs/service.ts";
import { type Env, spend } from "../middleware.ts";
import { asksForFields, decisionIn, type Pause, pauseIn, withoutReference, type Words, wordsFor } from "./notices.ts";
import { isTaskPrompt, typedIn } from "./open-webui.ts";
import { answerIn } from "./questions.ts";
import { NO_RETRY } from "./reply.ts";
import type { Conversation } from "./request.ts";

/** The run, if it is this key's and still waits where the client last saw it. */
async function findPaused(runs: Runs, by: Identity | undefined, pause: Pause): Promise<Run | undefined> {
  try {
    const run = await runs.get(by, pause.runId);
    return isOwner(by, run) && run.status === "awaiting_approval" && run.resumeAfter === pause.after ? run : undefined;
  } catch (error) {
    if (error instanceof ApiError && error.status === 404) return undefined;
    throw error;
  }
}

/**
 * Acts on the user's last message: it decides what the previous reply left pending, or starts a run. The reply is in
 * the run's events past `after`.
 */
export async function takeTurn(
  { runs, auth }: { runs: Runs; auth: Auth },
  c: Context<Env>,
  assistant: string,
  { question, earlier }: Conversation,
): Promise<{ run: Run; after: number; words: Words; problems?: string }> {
  const by = c.get("identity");
  const isTask = Boolean(c.req.header("toolbus-task")) || isTaskPrompt(question);
  const previous = earlier.at(-1);
  const pause = !isTask && previous?.role === "assistant" ? pauseIn(previous.content) : undefined;
  const paused = pause && (await findPaused(runs, by, pause));
  const approved = decisionIn(typedIn(question));

  const [call] = paused?.pending ?? [];
  if (paused && call?.question) {
    const words = wordsFor(typedIn((await runs.view(by, paused.id)).question));
    const answer = answerIn(typedIn(question), call.question, words);
    // An error would leave a chat without the reference, so the pause's own event is read again.
    if (answer && "problems" in answer) return { run: paused, after: paused.resumeAfter - 1, words, ...answer };
    if (answer)
      return {
        run: (await runs.decide(paused, { [call.id]: answer.decision }, { by })).run,
        after: paused.resumeAfter,
        words,
      };
  }

  if (pause && !paused && (approved !== undefined || asksForFields(previous?.content ?? ""))) {
    const message = "That request was already answered, has expired or is another key's. Nothing more was done.";
    throw new ApiError({ status: 409, code: "not_awaiting_approval", message, headers: NO_RETRY });
  }
  if (paused && approved !== undefined) {
    const { run, view } = await runs.decide(paused, decideAll(by, paused, approved), { by });
    return { run, after: paused.resumeAfter, words: wordsFor(typedIn(view.question)) };
  }

  await spend(auth, c);
  const run = await runs.start(
    {
      principal: c.get("identity"),
      ...(isTask ? { assistant: TASK_ASSISTANT.name, taskOf: assistant } : { assistant }),
      threadId: randomUUID(),
      unlisted: true,
      question: isTask ? withoutReference(question) : question,
      earlier: earlier.map((said) => ({ ...said, content: withoutWindowNotices(withoutReference(said.content)) })),
      trace: readTrace((name) => c.req.header(name)),
    },
    c.get("closed"),
  );
  // Only now, so that a question which is refused withdraws nothing.
  if (paused) await runs.cancel(paused);
  return { run, after: 0, words: wordsFor(typedIn(question)) };
}
