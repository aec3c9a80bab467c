import { codeOf, messageOf } from "@toolbus/runtime";
import { UNHURRIED } from "@toolbus/runtime/unhurried";
import { createParser, type EventSourceMessage } from "eventsource-parser";
import { LostError } from "./peer.ts";
import { MAX_MESSAGE_LENGTH } from "./stdio-transport.ts";

const MAX_REDIRECTS = 5;
/** These come before a connection exists, so nothing has been sent. */
const NEVER_CONNECTED =
  /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|E(HOST|NET)UNREACH|UND_ERR_CONNECT_TIMEOUT)$|CERT|SELF_SIGNED/;

/** An answer that is neither a success nor a JSON-RPC error. */
export class StatusError extends Error {
  override name = "StatusError";
  readonly status: number;

  constructor(status: number) {
    const hint = status === 401 || status === 403 ? ", so check its --header 'Authorization: …'" : "";
    super(`it answered HTTP ${status}${hint}`);
    this.status = status;
  }
}

function lostBy(error: unknown): LostError {
  const code = codeOf(error) ?? messageOf(error);
  return new LostError(`it cannot be reached (${code})`, !NEVER_CONNECTED.test(code));
}

/** `fetch`, except that the headers, which hold the server's key, follow no redirect to another origin. */
export async function send(url: URL, init: RequestInit, redirects: number = 0): Promise<Response> {
  const response = await fetch(url, { ...init, redirect: "manual", dispatcher: UNHURRIED }).catch((error: unknown) =>
    Promise.reject(lostBy(error)),
  );
  const location = response.status >= 300 && response.status < 400 && response.headers.get("location");
  if (!location) return response;
  await response.body?.cancel();
  const next = new URL(location, url);
  if (next.origin === url.origin && redirects < MAX_REDIRECTS) return send(next, init, redirects + 1);
  throw new Error(`it redirects to ${next.origin}${next.pathname}, so give that URL if you trust it`);
}

export const isEventStream = ({ headers }: Response): boolean =>
  headers.get("content-type")?.toLowerCase().startsWith("text/event-stream") ?? false;

/** `feed` says whether a chunk ended a message. Throws a `LostError` when the body is cut. */
async function readBody({ body }: Response, feed: (chunk: string) => boolean): Promise<void> {
  let length = 0;
  try {
    for await (const chunk of body?.pipeThrough(new TextDecoderStream()) ?? []) {
      length = feed(chunk) ? 0 : length + chunk.length;
      if (length > MAX_MESSAGE_LENGTH) break;
    }
  } catch (error) {
    throw lostBy(error);
  }
  if (length > MAX_MESSAGE_LENGTH) throw new Error(`it sent a message of over ${MAX_MESSAGE_LENGTH / 2 ** 20} MiB`);
}

export async function readText(response: Response): Promise<string> {
  let text = "";
  await readBody(response, (chunk) => (text += chunk) === "");
  return text;
}

export function readEvents(
  response: Response,
  onEvent: (event: EventSourceMessage) => void,
  onRetry?: (ms: number) => void,
): Promise<void> {
  let isWhole = false;
  const heard = (): void => void (isWhole = true);
  const parser = createParser({
    onEvent(event) {
      heard();
      onEvent(event);
    },
    onComment: heard,
    onRetry,
  });
  return readBody(response, (chunk) => {
    isWhole = false;
    parser.feed(chunk);
    return isWhole;
  });
}
