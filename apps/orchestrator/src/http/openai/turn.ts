import { randomUUID } from "node:crypto";
import type { Auth, Identity } from "@toolbus/access";
import type { PendingCall } from "@toolbus/agent-client";
import { readTrace } from "@toolbus/runtime";
import type { Context } from "hono";
import { ApiError } from "../../errors.ts";
import { withoutWindowNotices } from "../../graph/context-window.ts";
import { TASK_ASSISTANT } from "../../assistants/index.ts";
import { decideAll, isOwner } from "../../runs/rights.ts";
import type { Run } from "../../runs/run.ts";
import type { Runs } from "../../runs/service.ts";
import { type Env, spend } from "../middleware.ts";
import {
  asksForFields,
  decisionIn,
  pauseIn,
  waitsForStaff,
  withoutReference,
  type Words,
  wordsFor,
} from "./notices.ts";
import { isTaskPrompt, typedIn } from "./open-webui.ts";
import { answerIn } from "./questions.ts";
import { NO_RETRY } from "./reply.ts";
import type { Conversation } from "./request.ts";

/** The reply is in the run's events past `after`. */
interface Turn {
  run: Run;
  after: number;
  words: Words;
  problems?: string;
  stillPending?: PendingCall[];
  /** The request did not set the run going, so hanging up does not cancel it. */
  looksOn?: boolean;
}

async function findOwn(runs: Runs, by: Identity | undefined, runId: string): Promise<Run | undefined> {
  try {
    const run = await runs.get(by, runId);
    return isOwner(by, run) ? run : undefined;
  } catch (error) {
    if (error instanceof ApiError && error.status === 404) return undefined;
    throw error;
  }
}

/** Shows the run's pause again, or else its latest invocation. */
function lookAt(run: Run, words: Words): Turn {
  const turn = { run, after: run.resumeAfter, words, looksOn: true };
  return run.status === "awaiting_approval" ? { ...turn, after: run.resumeAfter - 1, stillPending: run.pending } : turn;
}

/** Acts on the user's last message: it decides what the previous reply left pending, or starts a run. */
export async function takeTurn(
  { runs, auth }: { runs: Runs; auth: Auth },
  c: Context<Env>,
  assistant: string,
  { question, earlier }: Conversation,
): Promise<Turn> {
  const by = c.get("identity");
  const isTask = Boolean(c.req.header("toolbus-task")) || isTaskPrompt(question);
  const previous = earlier.at(-1);
  const pause = !isTask && previous?.role === "assistant" ? pauseIn(previous.content) : undefined;
  const earlierRun = pause && (await findOwn(runs, by, pause.runId));
  const stillWaits = earlierRun?.status === "awaiting_approval" && earlierRun.resumeAfter === pause?.after;
  const paused = stillWaits ? earlierRun : undefined;
  const approved = decisionIn(typedIn(question));
  const wordsOf = async ({ id }: Run): Promise<Words> => wordsFor(typedIn((await runs.view(by, id)).question));

  const withdraws = paused && approved === false;
  if (earlierRun && !withdraws && waitsForStaff(previous?.content ?? ""))
    return lookAt(earlierRun, await wordsOf(earlierRun));

  const [call] = paused?.pending ?? [];
  if (paused && call?.question) {
    const words = await wordsOf(paused);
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
    const words = wordsFor(typedIn(view.question));
    return run.status === "awaiting_approval" ? lookAt(run, words) : { run, after: paused.resumeAfter, words };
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
