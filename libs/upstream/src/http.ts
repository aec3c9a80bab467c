import { type ServiceContext, ToolError } from "@toolbus/bus";
import { ATTR, type Span, VERSION } from "@toolbus/runtime";
import { refusal, type Service, tooSlow, unreachable, unreadable } from "./failures.ts";

/** @limit One try of a request to an outside service, and its reply, unless the worker sets others. */
const DEFAULTS = { timeoutMs: 10_000, maxBytes: 8 * 2 ** 20 };

/** Answers in place of the network. */
export type SampleFetch = (url: URL) => Response;

export interface HttpOptions extends Service {
  headers?: Record<string, string>;
  /** Joins the query only as the request leaves, so that no cache key, span or message can hold it. */
  secretQuery?: Record<string, string>;
  sample?: SampleFetch;
  /** For one try, body included. */
  timeoutMs?: number;
  /** For a body after decompression. */
  maxBytes?: number;
}

/** One try. `history` goes on its span. Throws a `ToolError`, or the signal's reason. */
export type GetJson = (
  url: URL,
  signal: AbortSignal,
  history?: { resends: number; waitedMs: number },
) => Promise<unknown>;

export function createGetJson({ settings, telemetry }: ServiceContext, options: HttpOptions): GetJson {
  const { sample, timeoutMs = DEFAULTS.timeoutMs, maxBytes = DEFAULTS.maxBytes } = options;
  const contact = settings.TOOLBUS_CONTACT ? ` (${settings.TOOLBUS_CONTACT})` : "";
  const headers = { accept: "application/json", "user-agent": `Toolbus/${VERSION}${contact}`, ...options.headers };

  async function readBody(response: Response): Promise<string> {
    const chunks: Uint8Array[] = [];
    const body: AsyncIterable<Uint8Array> | Uint8Array[] = response.body ?? [];
    let bytes = 0;
    for await (const chunk of body) {
      bytes += chunk.length;
      if (bytes > maxBytes) throw unreadable(options, `is over the limit of ${maxBytes} bytes`);
      chunks.push(chunk);
    }
    return new TextDecoder().decode(Buffer.concat(chunks));
  }

  async function get(url: URL, signal: AbortSignal, span: Span): Promise<unknown> {
    const timeout = AbortSignal.timeout(timeoutMs);
    const address = new URL(url);
    for (const [name, value] of Object.entries(options.secretQuery ?? {})) address.searchParams.set(name, value);
    try {
      const response = sample
        ? sample(url)
        : await fetch(address, { headers, signal: AbortSignal.any([signal, timeout]) });
      span.setAttribute(ATTR.httpStatus, response.status);
      const body = await readBody(response);
      if (!response.ok) throw refusal(options, response, body);
      return JSON.parse(body);
    } catch (error) {
      signal.throwIfAborted();
      if (error instanceof ToolError) throw error;
      if (error instanceof SyntaxError) throw unreadable(options, "is not JSON");
      throw timeout.aborted ? tooSlow(options, timeoutMs) : unreachable(options, url, error);
    }
  }

  return (url, signal, history) => {
    const attributes = {
      [ATTR.httpMethod]: "GET",
      [ATTR.serverAddress]: sample ? "sample" : url.hostname,
      [ATTR.urlPath]: url.pathname,
      [ATTR.httpResendCount]: history?.resends || undefined,
      [ATTR.waitedMs]: history?.waitedMs,
    };
    return telemetry.withSpan("GET", { kind: "client", attributes }, (span) => get(url, signal, span));
  };
}
