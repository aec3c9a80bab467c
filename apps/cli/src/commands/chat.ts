import { randomUUID } from "node:crypto";
import { type Language, languageOf, UserError } from "@toolbus/runtime";
import { ask, succeeded } from "../agent/ask.ts";
import { onTerminal, openKeyboard } from "../agent/keyboard.ts";
import { reachOrchestrator } from "../agent/reach.ts";
import { report, type Session } from "../session.ts";
import type { AskOptions } from "./ask.ts";

/** On a terminal a failed answer is only reported. With piped lines it also fails the command. */
export async function chat(
  session: Session,
  { assistant, thread: threadId = randomUUID(), json = false }: AskOptions,
): Promise<boolean> {
  const orchestrator = await reachOrchestrator(session);
  const screen = { json, stdout: process.stdout, stderr: process.stderr };
  const terminal = onTerminal();
  let interrupt = new AbortController();
  const keyboard = openKeyboard(session.signal, () => interrupt.abort());
  const prompts = terminal ? { confirm: keyboard.confirm, fill: keyboard.fill } : {};
  let allAnswered = true;
  let language: Language | undefined;

  if (terminal) report("Ctrl-C cancels an answer, and Ctrl-D leaves.");
  try {
    for (let line = await keyboard.read(); line !== undefined; line = await keyboard.read()) {
      const question = line.trim();
      if (!question) continue;
      language = languageOf(question, language);
      interrupt = new AbortController();
      const signal = AbortSignal.any([session.signal, interrupt.signal]);
      try {
        const conversing = { orchestrator, screen, signal, language, ...prompts };
        const outcome = await ask({ question, assistant: assistant ?? orchestrator.usual, threadId }, conversing);
        allAnswered &&= succeeded(outcome);
      } catch (error) {
        if (!terminal || !(error instanceof UserError)) throw error;
        report(error.message);
      }
    }
  } finally {
    keyboard.close();
  }
  return terminal || allAnswered;
}
