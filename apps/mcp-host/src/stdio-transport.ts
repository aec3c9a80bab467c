import { MAX_PAYLOAD_BYTES } from "@toolbus/bus";
import { type Logger, readLines } from "@toolbus/runtime";
import { type Message, readMessage, type Receive, type Transport } from "./peer.ts";
import { spawnTree } from "./process-tree.ts";
import type { Command } from "./server-spec.ts";

/** Well over the bus's limit, so that a result that is too large is reported as that. */
export const MAX_MESSAGE_LENGTH = 4 * MAX_PAYLOAD_BYTES;
const MAX_JUNK_WARNINGS = 10;
const STDERR = { lines: 20, lineLength: 2000 };

/** Starts a child. `lastWords` is kept filled with the end of its stderr. */
export async function stdioTransport(
  command: Command,
  log: Logger,
  lastWords: string[],
  receive: Receive,
): Promise<Transport> {
  const tree = await spawnTree(command);
  const { stdin, stdout, stderr } = tree.child;
  let warnings = 0;

  readLines(stderr, STDERR.lineLength, (line) => {
    if (lastWords.push(line) > STDERR.lines) lastWords.shift();
    log.info({ stream: "stderr" }, line);
  });
  readLines(stdout, MAX_MESSAGE_LENGTH, (line) => {
    const message = readMessage(line) ?? afterJunk(line);
    if (message) receive(message);
    else if (warnings++ < MAX_JUNK_WARNINGS) {
      log.warn({ length: line.length }, "The server printed a line on stdout that is not an MCP message.");
    }
  });

  return {
    send(message) {
      // The calls that arrive together leave in one write.
      if (!stdin.writableCorked) {
        stdin.cork();
        setImmediate(() => stdin.uncork());
      }
      stdin.write(`${JSON.stringify(message)}\n`);
      return undefined;
    },
    ended: tree.ended,
    close: () => tree.end(),
  };
}

/** Text that was printed without a newline sticks to the front of the next message. */
function afterJunk(line: string): Message | undefined {
  return readMessage(line.slice(line.search(/\{\s*"(jsonrpc|id|method|result|error)"/)));
}
