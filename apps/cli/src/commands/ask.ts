import { randomUUID } from "node:crypto";
import { ask as askAgent, succeeded } from "../agent/ask.ts";
import { prompting } from "../agent/keyboard.ts";
import { reachOrchestrator } from "../agent/reach.ts";
import type { Session } from "../session.ts";

export interface AskOptions {
  assistant?: string;
  thread?: string;
  json?: boolean;
}

export async function ask(
  session: Session,
  question: string,
  { assistant, thread = randomUUID(), json = false }: AskOptions,
): Promise<boolean> {
  const orchestrator = await reachOrchestrator(session, question);
  const screen = { json, stdout: process.stdout, stderr: process.stderr };
  const conversing = { orchestrator, screen, ...prompting(session.signal) };
  return succeeded(
    await askAgent({ question, assistant: assistant ?? orchestrator.usual, threadId: thread }, conversing),
  );
}
