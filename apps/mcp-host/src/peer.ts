import { parseJson } from "@toolbus/runtime";
import { z } from "zod";

// The SDK's client rounds long integers, drops fields that it does not know, and hides which request a question came with.

export const METHOD_NOT_FOUND = -32_601;

const idSchema = z.union([z.string(), z.number()]);
const fields = z.record(z.string(), z.unknown());

const messageSchema = z.object({
  jsonrpc: z.literal("2.0"),
  id: idSchema.nullish(),
  method: z.string().optional(),
  params: fields.nullish(),
  result: fields.nullish(),
  error: z.object({ code: z.int(), message: z.string(), data: z.unknown().optional() }).nullish(),
});

export type Message = z.infer<typeof messageSchema>;
export type Fields = z.infer<typeof fields>;
export type Id = z.infer<typeof idSchema>;

/** Nothing for text that is no JSON-RPC message. */
export function readMessage(text: string): Message | undefined {
  try {
    return messageSchema.parse(parseJson(text));
  } catch {
    return undefined;
  }
}

/** The server's own refusal. */
export class RpcError extends Error {
  override name = "RpcError";
  readonly error: NonNullable<Message["error"]>;

  constructor(error: NonNullable<Message["error"]>) {
    super(error.message);
    this.error = error;
  }
}

/** Contact was lost before the answer came. */
export class LostError extends Error {
  override name = "LostError";
  /** False when it is certain that the server did not take the request. */
  readonly mayHaveRun: boolean;

  constructor(message: string, mayHaveRun: boolean) {
    super(message);
    this.mayHaveRun = mayHaveRun;
  }
}

/** `within` is the request on whose stream the message came, which only Streamable HTTP tells. */
export type Receive = (message: Message, within?: Id) => void;

export interface Transport {
  /** A rejection is the failure of that one request. */
  send(message: Message, headers?: Record<string, string>): Promise<void> | undefined;
  /** Whether it says with which request a message came. */
  relates?: boolean;
  /** Stops reading the answer to a request. */
  hangUp?(id: Id): void;
  /** Told the revision once the handshake is over. */
  agreed?(version: string): void;
  /** Whether the server keeps nothing of this client between requests. */
  isSessionless?(): boolean;
  /** Says how the server ended, or was lost. */
  ended: Promise<string>;
  close(): Promise<void>;
}

export interface Sent {
  id: number;
  /** Rejects with an `RpcError`, a `LostError`, the transport's failure, or the reason for `cancel`. */
  result: Promise<Fields>;
  cancel(reason: unknown): void;
}

/** One JSON-RPC connection. */
export interface Peer {
  readonly transport: Transport;
  isOpen(): boolean;
  request(method: string, params: Fields, headers?: Record<string, string>): Sent;
  /** A notification, or the answer to the server's request. Never rejects. */
  tell(message: Omit<Message, "jsonrpc">): Promise<void>;
}

/** `receive` gets the server's requests and notifications. */
export async function openPeer(
  open: (receive: Receive) => Transport | Promise<Transport>,
  receive: Receive,
): Promise<Peer> {
  const waiting = new Map<unknown, { resolve(result: Fields): void; reject(error: unknown): void }>();
  let count = 0;
  let lost: string | undefined;

  function take(id: unknown): ReturnType<typeof waiting.get> {
    const request = waiting.get(id);
    waiting.delete(id);
    return request;
  }

  const transport = await open((message, within) => {
    const { id, method, result, error } = message;
    if (method !== undefined) receive(message, within);
    else if (error) take(Number(id ?? within))?.reject(new RpcError(error));
    else if (result) take(Number(id))?.resolve(result);
    else take(Number(id))?.reject(new Error("its server answered with neither a result nor an error"));
  });
  void transport.ended.then((how) => {
    lost = `it ${how}`;
    for (const id of waiting.keys()) take(id)?.reject(new LostError(lost, true));
  });

  const tell: Peer["tell"] = async (message) => transport.send({ jsonrpc: "2.0", ...message })?.catch(() => undefined);

  return {
    transport,
    isOpen: () => lost === undefined,
    tell,
    request(method, params, headers) {
      const id = ++count;
      const result = new Promise<Fields>((resolve, reject) => {
        if (lost) return reject(new LostError(lost, false));
        waiting.set(id, { resolve, reject });
        transport
          .send({ jsonrpc: "2.0", id, method, params }, headers)
          ?.catch((error: unknown) => take(id)?.reject(error));
      });
      function cancel(reason: unknown): void {
        if (!waiting.has(id)) return;
        take(id)?.reject(reason);
        if (method !== "initialize") void tell({ method: "notifications/cancelled", params: { requestId: id } });
        transport.hangUp?.(id);
      }
      return { id, result, cancel };
    },
  };
}

/** A request's result, unless it takes longer than this. */
export function inTime(sent: Sent, timeoutMs: number): Promise<Fields> {
  const timer = setTimeout(() => sent.cancel(new Error(`it did not answer within ${timeoutMs / 1000} s`)), timeoutMs);
  return sent.result.finally(() => clearTimeout(timer));
}
