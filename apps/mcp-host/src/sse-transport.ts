import { messageOf } from "@toolbus/runtime";
import { isEventStream, readEvents, send, StatusError } from "./http.ts";
import { readMessage, type Receive, type Transport } from "./peer.ts";
import type { Address } from "./server-spec.ts";

/** The HTTP transport of revision 2024-11-05: one stream brings everything, and names the address for the rest. */
export function sseTransport({ url, headers }: Address, receive: Receive): Transport {
  const closing = new AbortController();
  const { signal } = closing;
  const including = (name: string, value: string): Headers => {
    const all = new Headers(headers);
    all.set(name, value);
    return all;
  };
  let found: (endpoint: URL) => void;
  const endpoint = new Promise<URL>((resolve) => (found = resolve));

  async function listen(): Promise<void> {
    const response = await send(new URL(url), { signal, headers: including("accept", "text/event-stream") });
    if (!response.ok || !isEventStream(response)) throw new StatusError(response.status);
    await readEvents(response, ({ event, data }) => {
      const message = readMessage(data);
      if (message) receive(message);
      if (event !== "endpoint") return;
      const named = new URL(data, url);
      if (named.origin === new URL(url).origin) found(named);
      else closing.abort(new Error("it named an address on another origin for its messages"));
    });
  }

  const ended = listen()
    .then(
      () => "closed its stream",
      (error: unknown) => messageOf(signal.reason ?? error).replace(/^it /, ""),
    )
    .finally(() => closing.abort());

  return {
    async send(message) {
      const init = {
        method: "POST",
        body: JSON.stringify(message),
        signal: AbortSignal.any([signal]),
        headers: including("content-type", "application/json"),
      };
      const response = await send(await endpoint, init);
      await response.body?.cancel();
      if (!response.ok) throw new StatusError(response.status);
    },
    ended,
    async close() {
      closing.abort(new Error("was disconnected"));
      await ended;
    },
  };
}
