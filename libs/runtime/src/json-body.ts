import type { IncomingMessage } from "node:http";
import { STALL_TIMEOUT_MS } from "./connections.ts";
import { parseJson } from "./json.ts";
import { COPIES, type Reservation } from "./memory.ts";

/** @limit How long an HTTP request waits, unread, for memory. Then it gets 503 `overloaded`. */
const ROOM_WAIT_MS = 2000;
/** What a request costs besides its body: its socket, and the objects that serve it. */
const REQUEST_BYTES = 16 * 1024;
const SMALL_BODY_BYTES = 64 * 1024;
/**
 * Far beyond real data, and far short of what overflows the stack of `JSON.stringify` or a validator.
 * @limit Levels of nesting in an HTTP body. A deeper one is refused.
 */
const MAX_NESTING = 64;

/** A request's JSON, or why it was refused, with the HTTP status and the sentence to answer with. */
export type JsonBody =
  | { fault?: undefined; value: unknown }
  | { fault: "too_large" | "too_deep" | "malformed" | "overloaded"; status: 400 | 413 | 503; message: string };

export const NO_ROOM = "The service has no memory to spare for this request, and did nothing. Try again shortly.";
const OVERLOADED: JsonBody = { fault: "overloaded", status: 503, message: NO_ROOM };

/**
 * Reads a request's body as JSON once `memory` has room for it, and calls `done` once, or never if the client hangs up
 * first. The rest of a refused body is dropped as it comes, within Node's request timeout, because a client that is cut
 * off while sending never sees the refusal.
 */
export function readJsonBody(
  request: IncomingMessage,
  maxBytes: number,
  memory: Reservation,
  done: (body: JsonBody) => void,
): void {
  const declared = Number(request.headers["content-length"] ?? 0);
  const mayBeLarge = declared > SMALL_BODY_BYTES || request.headers["transfer-encoding"] !== undefined;
  const costOf = (bytes: number): number => REQUEST_BYTES + bytes * COPIES;
  const chunks: Buffer[] = [];
  let size = 0;

  function collect(chunk: Buffer): void {
    size += chunk.length;
    if (size > maxBytes) refuse(tooLarge(maxBytes));
    else if (size > declared && !memory.resize(costOf(size))) refuse(OVERLOADED);
    else chunks.push(chunk);
  }
  function finish(): void {
    const bytes = (chunks.length === 1 && chunks[0]) || Buffer.concat(chunks, size);
    // A long call should not hold its body twice.
    chunks.length = 0;
    if (mayBeLarge) request.socket.setTimeout(0);
    done(parse(bytes));
  }
  function refuse(refusal: JsonBody): void {
    chunks.length = 0;
    memory.release();
    request.off("data", collect).off("end", finish).resume();
    done(refusal);
  }
  function read(): void {
    // A client that stops sending must not keep the room from others.
    if (mayBeLarge) request.socket.setTimeout(STALL_TIMEOUT_MS);
    request.on("data", collect).on("end", finish);
  }

  if (declared > maxBytes) return refuse(tooLarge(maxBytes));
  if (memory.resize(costOf(declared))) return read();
  const giveUpAt = performance.now() + ROOM_WAIT_MS;
  void memory
    .resizeWhile(costOf(declared), () => performance.now() < giveUpAt)
    .then((hasRoom) => (hasRoom ? read() : refuse(OVERLOADED)));
}

function tooLarge(maxBytes: number): JsonBody {
  return { fault: "too_large", status: 413, message: `The request body is over the limit of ${maxBytes} bytes.` };
}

function parse(bytes: Buffer): JsonBody {
  if (nestsTooDeep(bytes)) {
    return { fault: "too_deep", status: 400, message: `The request body nests over ${MAX_NESTING} levels deep.` };
  }
  const text = bytes.toString();
  try {
    return { value: parseJson(text.startsWith("\uFEFF") ? text.slice(1) : text) };
  } catch {
    return { fault: "malformed", status: 400, message: "The request body is not valid JSON." };
  }
}

const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const OPEN_BRACKET = 0x5b;
const CLOSE_BRACKET = 0x5d;
const OPEN_BRACE = 0x7b;
const CLOSE_BRACE = 0x7d;

/** Checked before parsing, which would build millions of arrays from a body of brackets. */
function nestsTooDeep(bytes: Buffer): boolean {
  let depth = 0;
  let quoted = false;
  for (let at = 0; at < bytes.length; at++) {
    const byte = bytes[at];
    if (byte === QUOTE) quoted = !quoted;
    else if (quoted) at += byte === BACKSLASH ? 1 : 0;
    else if (byte === CLOSE_BRACKET || byte === CLOSE_BRACE) depth--;
    else if ((byte === OPEN_BRACKET || byte === OPEN_BRACE) && ++depth > MAX_NESTING) return true;
  }
  return false;
}
