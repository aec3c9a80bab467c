import { setTimeout as sleep } from "node:timers/promises";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import type { RequestOptions } from "@modelcontextprotocol/sdk/shared/protocol.js";
import {
  ErrorCode,
  ListToolsResultSchema,
  McpError,
  type Request,
  type Result,
  ResultSchema,
  type Tool,
} from "@modelcontextprotocol/sdk/types.js";
import { AjvJsonSchemaValidator } from "@modelcontextprotocol/sdk/validation/ajv";
import { activeTrace, codeOf, messageOf, VERSION } from "@toolbus/runtime";
import { z } from "zod";
import { KEY_REVOKED, RunError } from "../errors.ts";
import { envelope, headersOf } from "./mcp-revision.ts";
import { type HttpTransport, httpTransport, StatusError } from "./mcp-transport.ts";
import { isRound, outcomeOfError, readResult, REPLICA_KEY, type Round, type ToolOutcome } from "./outcomes.ts";

const LIST_TIMEOUT_MS = 10_000;
const MAX_LIST_PAGES = 100;
const RETRY_MS = 500;
/** How long a bridge that has no room, or cannot check a key, is asked again. */
const PATIENCE_MS = 20_000;
const RENEW_TOKEN_MS = 600_000;
/**
 * @limit How often a run sends a call again at its server's request, about five minutes in all. It then fails as
 * `timeout`.
 */
const POLLS = { most: 300, firstMs: 50, slowestMs: 1000 };

/** What a call is sent again with, once the user has answered a round of its questions. */
export interface Continuation {
  requestState?: string;
  inputResponses?: Record<string, { action: "accept"; content: Record<string, unknown> } | { action: "decline" }>;
}

const SERVERS_KEY = "toolbus/servers";

export const serverSchema = z.object({
  name: z.string(),
  instructions: z.string().optional(),
  tools: z.array(z.string()),
  resources: z.boolean(),
});

/** A worker that has instructions or resources. Only Toolbus's bridge tells of them. */
export type ServerInfo = z.infer<typeof serverSchema>;

type Sent<T> = { result: T; failure?: undefined } | { result?: undefined; failure: ToolOutcome };

/** The tools of one run. */
export interface McpClient {
  tools: Tool[];
  servers: ServerInfo[];
  /** Whether any tool has this name, even one that is not `allowed`. */
  isTaken(name: string): boolean;
  /** What calling a tool changes. A tool that is not here has no effect, since it is never called. */
  effectOf(name: string): "none" | "once" | "each_time";
  /** Throws only when the run is aborted. Any other failure is an outcome that the model can read. */
  call(name: string, args: Record<string, unknown>, continuation?: Continuation): Promise<ToolOutcome | Round>;
  /** One of the `resources/` requests, to one server. It fails as `call` does. */
  ask<T>(server: string, request: { method: string; uri?: string }, schema: z.ZodType<T>): Promise<Sent<T>>;
  /** Hangs up on calls in flight, which is how a stateless bridge learns that they are cancelled. */
  close(): Promise<void>;
}

interface McpOptions {
  mcpUrl: string;
  /** Asked again from time to time, since a slow run outlasts a token. */
  token: () => Promise<string | undefined>;
  /** The token stands for a key, so a refusal means that the key has been revoked. */
  hasKey?: boolean;
  allowed?: (tool: string) => boolean;
  /** The run's. A stateful server keeps a child for each. */
  threadId?: string;
  /** The run's, under which the bridge counts its calls. */
  assistant?: string;
  /** Someone is there to answer a tool's questions. */
  takesQuestions?: boolean;
  /** When given, it is worth waiting for these tools, and for there to be any. */
  expected?: string[];
  /** How long to wait for the bridge, and for what is expected. */
  waitMs: number;
  /** Until when a bridge that says "later" is asked again. */
  patienceEndsAt?: number;
  /** A backstop: each tool's own deadline is kept by the bridge. */
  callTimeoutMs: number;
  /** Outcomes also have the result's blocks, whole. They are too large for a run to store. */
  keepsContent?: boolean;
  signal: AbortSignal;
}

/** One for all clients, since each would build its own. None uses it: the workers check results. */
const jsonSchemaValidator = new AjvJsonSchemaValidator();

/** Toolbus's bridge, which needs no session. */
interface Bridge {
  /** Of the 2025 revisions, the one agreed on. */
  version: string;
  /** Revision 2026-07-28 gets through to it, which it does not behind a proxy that drops unknown headers. */
  isModern: boolean;
}

/** By each address at which it has answered. */
const bridges = new Map<string, Bridge>();

/** Gives nothing for any other server. */
async function connect(
  client: Client,
  mcpUrl: string,
  transport: HttpTransport,
  options: RequestOptions,
): Promise<Bridge | undefined> {
  const { setProtocolVersion } = transport;
  const known = bridges.get(mcpUrl);
  let version: string | undefined;
  transport.setProtocolVersion = (agreed) => {
    setProtocolVersion?.(agreed);
    if (!known && client.getServerVersion()?.name !== "toolbus") return;
    // The bridge would give a stateful server's child to the session, which ends with this client, and not to the thread.
    transport.leaveSession();
    version = agreed;
  };
  if (known) transport.setProtocolVersion(known.version);
  // The SDK skips the handshake on a transport that names a session.
  await client.connect(Object.assign(transport, { sessionId: known && "none" }), options);
  if (known || !version) return known;
  const isModern = await client
    .request({ method: "server/discover", params: { _meta: envelope(false) } }, ResultSchema, options)
    .then(
      () => true,
      (error: unknown) => (isRefusedRevision(error) ? false : Promise.reject(error)),
    );
  bridges.set(mcpUrl, { version, isModern });
  return { version, isModern };
}

const isRefusedRevision = (error: unknown): boolean =>
  error instanceof McpError
    ? error.code !== Number(ErrorCode.RequestTimeout) && error.code !== Number(ErrorCode.ConnectionClosed)
    : statusOf(error) === 400;

const statusOf = (error: unknown): number | undefined => (error instanceof StatusError ? error.status : undefined);

/** The bridge says so before it has done anything, so even a write may be sent again. A proxy's 503 says nothing. */
const wasRefusedForNow = (error: unknown): boolean =>
  statusOf(error) === 503 && /"code":"(overloaded|keys_unavailable)"/.test(messageOf(error));

const REFUSALS: Record<number, string> = { 403: "forbidden", 429: "rate_limited" };

/** A request that was refused before anything was done, and would be again. */
function refusalOf(error: unknown): ToolOutcome | undefined {
  if (!(error instanceof StatusError)) return undefined;
  const { status, said = `The MCP server refused the request with HTTP ${status}.` } = error;
  const errorCode = REFUSALS[status];
  return errorCode ? { errorCode, text: `Not run: ${said}` } : undefined;
}

/**
 * Connects and lists afresh, since workers and bridges come and go. Throws a `RunError` when the bridge is away.
 * @error bridge_unavailable The orchestrator cannot reach the bridge. If a call failed so, its tool may have run.
 */
export async function connectMcp(options: McpOptions): Promise<McpClient> {
  const { mcpUrl, token, hasKey, allowed, expected, waitMs, callTimeoutMs, keepsContent, signal } = options;
  const { threadId, assistant, takesQuestions = false } = options;
  const began = Date.now();
  const { patienceEndsAt = began + PATIENCE_MS } = options;
  async function tryAgain(): Promise<McpClient> {
    await sleep(RETRY_MS, undefined, { signal });
    return connectMcp({ ...options, patienceEndsAt, waitMs: waitMs - (Date.now() - began) });
  }
  let held = { token: await token(), since: began };
  async function bearer(): Promise<string | undefined> {
    if (Date.now() - held.since > RENEW_TOKEN_MS) held = { token: await token(), since: Date.now() };
    return held.token;
  }
  const client = new Client({ name: "toolbus-orchestrator", version: VERSION }, { jsonSchemaValidator });
  // The SDK never removes its abort listener, so each request gets a signal of its own.
  const within = (timeout: number): { timeout: number; signal: AbortSignal } => ({
    timeout,
    signal: AbortSignal.any([signal]),
  });
  const tools: Tool[] = [];
  const servers: ServerInfo[] = [];
  const taken = new Set<string>();
  let bridge: Bridge | undefined;
  try {
    const transport = httpTransport(new URL(mcpUrl), bearer, (message) => headersOf(message, tools));
    bridge = await connect(client, mcpUrl, transport, within(LIST_TIMEOUT_MS));
    let cursor: string | undefined;
    for (let page = 0; page === 0 || cursor; page++) {
      if (page === MAX_LIST_PAGES) throw new Error(`more than ${MAX_LIST_PAGES} pages of tools`);
      // `listTools` would compile every output schema on every run, to repeat a check that the workers make.
      const list = await client.request(
        { method: "tools/list", params: { cursor, ...(bridge && { _meta: { [SERVERS_KEY]: true } }) } },
        ListToolsResultSchema,
        within(LIST_TIMEOUT_MS),
      );
      tools.push(...list.tools.filter(({ name }) => allowed?.(name) ?? true));
      for (const { name } of list.tools) taken.add(name);
      servers.push(...z.array(serverSchema).parse(list._meta?.[SERVERS_KEY] ?? []));
      cursor = list.nextCursor;
    }
  } catch (cause) {
    await client.close();
    bridges.delete(mcpUrl);
    if (hasKey && statusOf(cause) === 401) throw new RunError(KEY_REVOKED.code, KEY_REVOKED.message);
    if (waitMs > 0 || (wasRefusedForNow(cause) && Date.now() < patienceEndsAt)) return tryAgain();
    const { origin, pathname } = new URL(mcpUrl);
    const reason = codeOf(cause) ?? messageOf(cause).slice(0, 200);
    throw new RunError(
      "bridge_unavailable",
      `Cannot list tools at ${origin}${pathname} (${reason}). Start \`toolbus bridge\`, or correct TOOLBUS_MCP_URL.`,
      { cause },
    );
  }

  const isListed = (name: string): boolean => tools.some((tool) => tool.name === name);
  if (expected && waitMs > 0 && !(tools.length > 0 && expected.every(isListed))) return client.close().then(tryAgain);

  const effectOf: McpClient["effectOf"] = (name) => {
    const tool = tools.find((one) => one.name === name);
    if (!tool || tool.annotations?.readOnlyHint) return "none";
    return tool.annotations?.idempotentHint ? "once" : "each_time";
  };

  const commonMeta = (): object => ({ ...activeTrace(), "toolbus/thread": threadId, "toolbus/assistant": assistant });

  /** `name` is what a failure calls the request. One that `mayRepeat` is sent once more if its reply is lost. */
  async function send(name: string, request: Request, mayRepeat: boolean): Promise<Sent<Result>> {
    const failed = (errorCode: string, text: string): Sent<Result> => ({ failure: { errorCode, text } });
    const giveUpAt = Date.now() + PATIENCE_MS;
    for (let mayHaveRun = false; ; await sleep(RETRY_MS, undefined, { signal })) {
      try {
        return { result: await client.request(request, ResultSchema, within(callTimeoutMs)) };
      } catch (error) {
        signal.throwIfAborted();
        if (error instanceof McpError) return { failure: outcomeOfError(name, error, takesQuestions) };
        if (wasRefusedForNow(error) && Date.now() < giveUpAt) continue;
        if (mayHaveRun) break;
        if (wasRefusedForNow(error))
          return failed("overloaded", "Not run: the MCP bridge is overloaded. Try again shortly.");
        if (hasKey && statusOf(error) === 401) return failed(KEY_REVOKED.code, "Not run: the key has been revoked.");
        const refusal = refusalOf(error);
        if (refusal) return { failure: refusal };
        if (!mayRepeat) break;
        mayHaveRun = true;
      }
    }
    return failed(
      "bridge_unavailable",
      `The MCP bridge did not complete the call to ${name}, so it is unknown whether the tool ran.`,
    );
  }

  return {
    tools,
    servers,
    isTaken: (name) => taken.has(name),
    effectOf,
    async call(name, args, continuation) {
      const _meta = { ...(bridge?.isModern && envelope(takesQuestions)), ...commonMeta(), [REPLICA_KEY]: true };
      let restarted: boolean | undefined;
      for (let polls = 0; polls < POLLS.most; polls++) {
        const request = { method: "tools/call", params: { name, arguments: args, ...continuation, _meta } };
        const { result, failure } = await send(name, request, effectOf(name) !== "each_time");
        const reply = result ? readResult(name, result, keepsContent) : failure;
        restarted ||= reply.restarted;
        if (!isRound(reply) || reply.questions.length > 0) return { ...reply, restarted };
        continuation = { requestState: reply.requestState };
        await sleep(Math.min(POLLS.slowestMs, POLLS.firstMs * 2 ** polls), undefined, { signal });
      }
      const text = `${name} had not finished after being asked ${POLLS.most} times. It may still take effect.`;
      return { errorCode: "timeout", text };
    },
    async ask(server, { method, uri }, schema) {
      const _meta = { ...commonMeta(), "toolbus/worker": server };
      const { result, failure } = await send(method, { method, params: { uri, _meta } }, true);
      if (!result) return { failure };
      const { data } = schema.safeParse(result);
      const text = `${method} failed: the reply of ${server} is not valid MCP.`;
      return data ? { result: data } : { failure: { errorCode: "invalid_result", text } };
    },
    close: () => client.close(),
  };
}
