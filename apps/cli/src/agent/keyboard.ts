import { createInterface } from "node:readline/promises";
import type { PendingCall, Question } from "@toolbus/agent-client";
import { fillForm, type Reply } from "./form.ts";
import { labelled, wholeCall } from "./terminal.ts";

/** Piped input is read no further ahead than this. */
const MAX_WAITING_LINES = 1024;

/** Whether there is a person to ask. */
export function onTerminal(): boolean {
  return process.stdin.isTTY && process.stderr.isTTY;
}

/** Each gives nothing after Ctrl-D, or when `signal` aborts. */
export interface Prompts {
  /** Anything but a yes rejects. */
  confirm: (call: PendingCall, signal: AbortSignal) => Promise<boolean | undefined>;
  fill: (asker: string, question: Question, signal: AbortSignal) => Promise<Reply | undefined>;
}

interface Keyboard extends Prompts {
  /** The next line, or nothing at the end of the input. */
  read(): Promise<string | undefined>;
  close(): void;
}

/**
 * Standard input, a line at a time, until `signal` aborts. While it is open on a terminal, Ctrl-C is a key and no
 * signal: it clears the line and goes to `onInterrupt`.
 */
export function openKeyboard(signal: AbortSignal, onInterrupt: () => void): Keyboard {
  const terminal = onTerminal();
  const output = terminal ? process.stderr : undefined;
  const input = createInterface({ input: process.stdin, output, terminal, signal, prompt: "" });
  const show = (line: string): void => void output?.write(`${line}\n`);
  let waiting: string[] = [];
  let isClosed = false;
  let wake: (() => void) | undefined;

  input.on("line", (line) => {
    if (waiting.push(line) > MAX_WAITING_LINES) input.pause();
    wake?.();
  });
  input.on("close", () => {
    isClosed = true;
    wake?.();
  });

  function clearLine(): void {
    input.write(null, { ctrl: true, name: "e" });
    input.write(null, { ctrl: true, name: "u" });
  }
  input.on("SIGINT", () => {
    clearLine();
    onInterrupt();
  });

  async function read(prompt: string, stop: AbortSignal): Promise<string | undefined> {
    if (waiting.length === 0 && !isClosed && !stop.aborted) {
      input.setPrompt(prompt);
      if (terminal) input.prompt(true);
      else input.resume();
      const awake = new Promise<void>((resolve) => (wake = resolve));
      const onAbort = (): void => wake?.();
      stop.addEventListener("abort", onAbort);
      await awake;
      stop.removeEventListener("abort", onAbort);
      input.setPrompt("");
      if (waiting.length === 0) show("");
    }
    return stop.aborted ? undefined : waiting.shift();
  }

  /** What was typed before a call was shown is no answer to it, and what is left over afterwards is no question. */
  async function aside<T>(prompt: () => Promise<T>): Promise<T | undefined> {
    if (isClosed) return undefined;
    const earlier = waiting.splice(0);
    clearLine();
    try {
      return await prompt();
    } finally {
      waiting = earlier;
    }
  }

  return {
    read: () => read("> ", signal),
    confirm: (call, cancelled) =>
      aside(async () => {
        show(labelled("pending", wholeCall(call)));
        const answer = await read("Approve? [y/N] ", cancelled);
        return answer === undefined ? undefined : /^(y|yes|是|好)$/i.test(answer.trim());
      }),
    fill: (asker, question, cancelled) =>
      aside(() => fillForm(asker, question, { show, read: (prompt) => read(prompt, cancelled) })),
    close: () => input.close(),
  };
}

/** For a command that reads the keyboard only to prompt. Its `signal` also aborts on Ctrl-C at a prompt. */
export function prompting(stopped: AbortSignal): Partial<Prompts> & { signal: AbortSignal } {
  if (!onTerminal()) return { signal: stopped };
  const interrupt = new AbortController();
  function withKeyboard<T>(prompt: (keyboard: Keyboard) => Promise<T>): Promise<T> {
    const keyboard = openKeyboard(stopped, () => interrupt.abort());
    return prompt(keyboard).finally(() => keyboard.close());
  }
  return {
    signal: AbortSignal.any([stopped, interrupt.signal]),
    confirm: (call, signal) => withKeyboard((keyboard) => keyboard.confirm(call, signal)),
    fill: (asker, question, signal) => withKeyboard((keyboard) => keyboard.fill(asker, question, signal)),
  };
}
