import type { Readable } from "node:stream";

/** Calls `onLine` for each line that is not blank. One that reaches `maxLength` characters is given at once, cut there. */
export function readLines(stream: Readable, maxLength: number, onLine: (line: string) => void): void {
  /** Nothing while the rest of a cut line goes by. */
  let pending: string | undefined = "";
  function flush(next: string | undefined): void {
    const line = pending;
    pending = next;
    if (line?.trim()) onLine(line.length < maxLength ? line.trim() : line);
  }
  stream.setEncoding("utf8").on("end", () => flush(""));
  stream.on("data", (chunk: string) => {
    for (const [at, piece] of chunk.split("\n").entries()) {
      if (at > 0) flush("");
      if (pending === undefined) continue;
      pending += piece.slice(0, maxLength - pending.length);
      if (pending.length === maxLength) flush(undefined);
    }
  });
}
