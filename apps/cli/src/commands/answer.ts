import { UserError } from "@toolbus/runtime";
import { answer as answerRun, succeeded } from "../agent/ask.ts";
import { onTerminal, prompting } from "../agent/keyboard.ts";
import { reachRun } from "../agent/reach.ts";
import type { Session } from "../session.ts";

interface AnswerOptions {
  call?: string;
  json?: boolean;
}

/** Without `content`, it prompts. */
export async function answer(
  session: Session,
  runId: string,
  content: object | undefined,
  { call, json = false }: AnswerOptions,
): Promise<boolean> {
  if (!content && !onTerminal()) {
    throw new UserError(
      `With no terminal to prompt on, give the answer as a JSON object: toolbus answer RUN '{"name":"value"}'`,
    );
  }
  const { orchestrator, run } = await reachRun(session, runId, "answer");
  const screen = { json, stdout: process.stdout, stderr: process.stderr };
  const prompts = content ? { signal: session.signal } : prompting(session.signal);
  return succeeded(await answerRun(run, { call, content }, { orchestrator, screen, ...prompts }));
}
