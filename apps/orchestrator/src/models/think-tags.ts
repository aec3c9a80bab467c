const OPEN = "<think>";
const CLOSE = "</think>";

interface ThinkSplitter {
  push(delta: string): void;
  /** Gives out what was held back as the possible start of a tag. */
  end(): void;
}

/**
 * Parts a leading `<think>` block from the answer, wherever the stream splits it. A later tag is ordinary text.
 * Where a chat template opens the block itself, the thinking stays in the answer: that needs the server's reasoning
 * parser.
 */
export function splitThinking(onThought: (delta: string) => void, onText: (delta: string) => void): ThinkSplitter {
  let state: "start" | "thought" | "gap" | "text" = "start";
  let held = "";
  const take = (length: number): string => {
    const taken = held.slice(0, length);
    held = held.slice(length);
    return taken;
  };
  return {
    push(delta) {
      held += delta;
      if (state === "start") {
        const start = held.trimStart();
        if (start.startsWith(OPEN)) [state, held] = ["thought", start.slice(OPEN.length)];
        else if (!OPEN.startsWith(start)) state = "text";
      }
      if (state === "thought") {
        const close = held.indexOf(CLOSE);
        onThought(take(close >= 0 ? close : startOfPartialClose(held)));
        if (close >= 0) [state, held] = ["gap", held.slice(CLOSE.length)];
      }
      if (state === "gap") {
        held = held.trimStart();
        if (held) state = "text";
      }
      if (state === "text") onText(take(held.length));
    },
    end: () => (state === "thought" ? onThought : onText)(take(held.length)),
  };
}

function startOfPartialClose(text: string): number {
  const at = text.lastIndexOf("<");
  return at >= 0 && CLOSE.startsWith(text.slice(at)) ? at : text.length;
}
