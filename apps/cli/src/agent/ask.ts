import { randomUUID } from "node:crypto";
import type { Language, PendingCall, RunView } from "@toolbus/agent-client";
import { languageOf, printable, UserError } from "@toolbus/runtime";
import { answerRun, cancelRun, decideRun, getMe, getRun, type Question, Refusal, startRun } from "./client.ts";
import { type Ending, type Outcome, printOutcome, show } from "./ending.ts";
import { explaining } from "./explain.ts";
import { type Follower, type Following, followRun } from "./follow.ts";
import type { Prompts } from "./keyboard.ts";

/** With no prompts, or no reply to one, the run is left waiting. */
interface Conversing extends Following, Partial<Prompts> {
  /** The `toolCallId` of the only call whose questions to prompt for. */
  only?: string;
  /** The caller is staff, in another's run. */
  isOthers?: boolean;
}

/** The pending calls that the caller can only wait for. */
async function upToOthers(pending: PendingCall[] = [], { orchestrator, isOthers }: Conversing): Promise<PendingCall[]> {
  if (isOthers) return pending.filter(({ approver }) => !approver);
  const calls = pending.filter(({ approver }) => approver);
  return calls.length === 0 || (await getMe(orchestrator)).staff ? [] : calls;
}

/** Asks for a call's approval, and sends the decision. It gives nothing if there was none. */
async function promptApproval(runId: string, call: PendingCall, conversing: Conversing): Promise<RunView | undefined> {
  const { orchestrator, signal, confirm } = conversing;
  const approved = await confirm?.(call, signal);
  return approved === undefined || signal.aborted ? undefined : decideRun(orchestrator, runId, approved, [call.id]);
}

/** Puts a call's question until the orchestrator takes the reply. It gives nothing if there was none. */
async function promptAnswer(
  runId: string,
  { id, name, question }: Required<Omit<PendingCall, "toolCallId" | "approver">>,
  { orchestrator, screen, signal, fill }: Conversing,
): Promise<RunView | undefined> {
  for (;;) {
    const reply = await fill?.(name, question, signal);
    if (!reply || signal.aborted) return undefined;
    try {
      return await (reply.action === "decline"
        ? decideRun(orchestrator, runId, false, [id])
        : answerRun(orchestrator, runId, id, reply.content));
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      if (error.code === "not_awaiting_approval") {
        show(screen, "This question was settled elsewhere in the meantime, so your reply was not taken.");
        return getRun(orchestrator, runId);
      }
      if (error.code !== "invalid_request") throw error;
      show(screen, error.message);
    }
  }
}

/** Puts each pending call to the user, and follows the run on, until it ends or a call stays undecided. */
async function settle(runId: string, follower: Follower, first: Ending, conversing: Conversing): Promise<Ending> {
  const { orchestrator, signal, confirm, fill, only } = conversing;
  let ending = first;
  while (confirm ?? fill) {
    const { pending = [] } = ending;
    const waiting = await upToOthers(pending, conversing);
    const call = pending.find((each) => !waiting.includes(each) && (only === undefined || each.toolCallId === only));
    if (!call) break;
    const { question } = call;
    const run = await (question
      ? promptAnswer(runId, { ...call, question }, conversing)
      : promptApproval(runId, call, conversing));
    if (!run && signal.aborted) {
      await cancelRun(orchestrator, runId);
      return { status: "cancelled" };
    }
    if (!run) break;
    ending = stillWaiting(run, follower) ?? (await follower.invocation());
  }
  return ending;
}

/** A quick run may already be waiting on new calls, so its status alone does not say whether it has gone on. */
function stillWaiting({ status, pending, resumeAfter }: RunView, follower: Follower): Ending | undefined {
  return status === "awaiting_approval" && resumeAfter <= follower.lastId() ? { status, pending } : undefined;
}

async function finish(
  run: { runId: string; threadId: string },
  follower: Follower,
  first: Ending,
  conversing: Conversing,
): Promise<Outcome> {
  const outcome = { ...(await settle(run.runId, follower, first, conversing)), ...follower.seen(), ...run };
  const { screen, orchestrator, language } = conversing;
  const waiting = await upToOthers(outcome.pending, conversing);
  printOutcome(screen, outcome, { sample: orchestrator.sample, language, waiting });
  return outcome;
}

/** Without a `language`, the question's own is used. */
type Options = Omit<Conversing, "language"> & { language?: Language };

/**
 * Asks one question, with the steps live on stderr and the answer on stdout. A run that fails is reported here; a
 * server that is unreachable or refuses the run throws a `UserError`.
 */
export function ask(question: Question, options: Options): Promise<Outcome> {
  const conversing = { language: languageOf(question.question), ...options };
  const runId = randomUUID();
  const follower = followRun(runId, conversing);
  return explaining(conversing.language, async () => {
    const ending = await follower.invocation((stop) => startRun(conversing.orchestrator, runId, question, stop));
    return finish({ runId, threadId: question.threadId }, follower, ending, conversing);
  });
}

/** Shows the rest of a waiting run as `ask` would, after `send` if there is something to send. */
function resume(run: RunView, options: Options, send?: () => Promise<RunView>): Promise<Outcome> {
  const conversing = { language: languageOf(run.question), ...options };
  const follower = followRun(run.id, conversing);
  return explaining(conversing.language, async () => {
    await follower.catchUp(run.resumeAfter);
    // An interrupted command must not go on to approve.
    const now = conversing.signal.aborted ? undefined : ((await send?.()) ?? run);
    const ending = (now && stillWaiting(now, follower)) ?? (await follower.invocation());
    return finish({ runId: run.id, threadId: run.threadId }, follower, ending, conversing);
  });
}

/** Decides those of a run's pending calls that are the caller's to decide, or only `calls`, and shows the rest of it. */
export async function decide(
  run: RunView,
  { approved, calls, reason }: { approved: boolean; calls?: string[]; reason?: string },
  options: Options,
): Promise<Outcome> {
  if (approved && run.pending.some(({ question }) => question))
    throw new UserError(
      "This run awaits no approval. A tool asks a question: use `toolbus answer` or `toolbus reject`.",
    );
  // Where a pause is for both its user and staff, only the orchestrator knows which calls are whose.
  const isMixed = new Set(run.pending.map(({ approver }) => approver)).size > 1;
  const ids = calls ?? (isMixed ? undefined : run.pending.map(({ id }) => id));
  const me = run.pending.some(({ approver }) => approver) ? await getMe(options.orchestrator) : undefined;
  const isOthers = me && (me.name !== run.caller || me.user !== run.user);
  return resume(run, { ...options, isOthers }, () => decideRun(options.orchestrator, run.id, approved, ids, reason));
}

/** Answers a run's question with `content`, or else through the prompts, and shows the rest of it. */
export async function answer(
  run: RunView,
  { call, content }: { call?: string; content?: object },
  options: Options,
): Promise<Outcome> {
  const asking = run.pending.filter(({ question }) => question).map(({ id }) => id);
  const [first] = asking;
  if (first === undefined)
    throw new UserError("This run asks no question. It awaits `toolbus approve` or `toolbus reject`.");
  if (call === undefined ? content && asking.length > 1 : !asking.includes(call)) {
    throw new UserError(`Give --call the id of a question that is open: ${printable(asking.join(", "))}.`);
  }
  if (!content) return resume(run, { ...options, only: run.pending.find(({ id }) => id === call)?.toolCallId });
  return resume(run, options, () => answerRun(options.orchestrator, run.id, call ?? first, content));
}

/** Whether a command that ended this way succeeded. */
export function succeeded({ status }: Outcome): boolean {
  return status === "done" || status === "awaiting_approval";
}
