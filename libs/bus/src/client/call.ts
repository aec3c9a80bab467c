import { activeSpan, activeTrace } from "@toolbus/runtime";
import { headers, type MsgHdrs } from "nats";
import type { Connection } from "../connection.ts";
import { CANCELLED, forbidden } from "../failures.ts";
import { meterOf } from "../metrics.ts";
import { MAX_DEPTH } from "../protocol.ts";
import { failure, type ToolResult } from "../result.ts";
import { isOffered } from "../reach.ts";
import type { EventStream } from "../store/events.ts";
import type { Payloads } from "../store/payloads.ts";
import { audited } from "./audit.ts";
import { type Backlog, createBacklog } from "./backlog.ts";
import type { Listing, RoutingTable } from "./catalogue.ts";
import { type CallOptions, dispatch, type StartedCall } from "./dispatch.ts";
import { openInbox } from "./inbox.ts";
import { startRounds } from "./rounds.ts";

export type { CallOptions, StartedCall };

/** No worker has ever offered a tool of this name. In MCP that is a protocol error, not a failed call. */
export class UnknownToolError extends Error {
  override name = "UnknownToolError";
  constructor(tool: string) {
    super(`Unknown tool: ${tool.slice(0, 100)}. No running worker offers it.`);
  }
}

type Arguments = Record<string, unknown>;
export type Call = (tool: string, args?: Arguments, options?: CallOptions) => Promise<ToolResult>;
export type CallListed = (
  routing: RoutingTable,
  listing: Listing,
  args: Arguments,
  options: CallOptions,
) => Promise<ToolResult>;
type Start = (tool: string, args?: Arguments, options?: CallOptions) => StartedCall;

/**
 * @error conflict Different workers claim one tool's or prompt's name, or answer differently for one URI.
 * `_meta["toolbus/worker"]` keeps a request for a prompt or resource to one worker.
 * @error too_deep Tools call tools too deep, or a request's JSON nests too deep.
 */
function refusalOf(
  { definition, conflict, features }: Listing,
  { caller, depth = 0 }: CallOptions,
): ToolResult | undefined {
  if (!features && !isOffered(caller, definition)) return forbidden(caller, definition);
  if (conflict) return failure("conflict", conflict);
  return depth > MAX_DEPTH ? failure("too_deep", `Tools may call tools ${MAX_DEPTH} deep at most.`) : undefined;
}

export function createCaller(
  connection: Connection,
  payloads: Payloads,
  events: EventStream,
  openRouting: () => Promise<RoutingTable>,
): { start: Start; call: Call; callListed: CallListed } {
  const inbox = openInbox(connection);
  const meter = meterOf(connection.telemetry, "client");
  const backlogs = new Map<string, Backlog>();
  function backlogOf(name: string): Backlog {
    const backlog = backlogs.get(name) ?? createBacklog();
    backlogs.set(name, backlog);
    return backlog;
  }
  let opened: RoutingTable | undefined;

  function startListed(routing: RoutingTable, listing: Listing, args: Arguments, options: CallOptions): StartedCall {
    if (!options.capabilities && options.requestState === undefined) return startRound(routing, listing, args, options);
    return startRounds(connection, listing, options, (round) => startRound(routing, listing, args, round));
  }

  function startRound(routing: RoutingTable, listing: Listing, args: Arguments, options: CallOptions): StartedCall {
    const refusal = refusalOf(listing, options);
    if (refusal) return { result: Promise.resolve(refusal), cancel: () => undefined };
    const { name: tool, annotations } = listing.definition;
    if (annotations?.readOnlyHint) return send(routing, listing, args, options);
    return audited(events, { tool, caller: options.caller }, () => send(routing, listing, args, options));
  }

  function send(routing: RoutingTable, listing: Listing, args: Arguments, options: CallOptions): StartedCall {
    const counters = meter(listing.definition.name);
    const context = {
      connection,
      inbox,
      payloads,
      routing,
      listing,
      backlogOf,
      counters,
      span: activeSpan(),
      headers: traceHeaders(),
    };
    let cancel = (): void => undefined;
    const result = new Promise<ToolResult>((resolve) => (cancel = dispatch(context, args, options, resolve)));
    return { result, cancel };
  }

  /** For the first call, and for a name that is not known yet, the workers are asked first. */
  function startUnlisted(tool: string, args: Arguments, options: CallOptions): StartedCall {
    let cancelled = false;
    let started: StartedCall | undefined;
    async function find(): Promise<ToolResult> {
      opened ??= await openRouting();
      const listing = await opened.find(tool);
      if (!listing) throw new UnknownToolError(tool);
      return cancelled ? CANCELLED : (started = startListed(opened, listing, args, options)).result;
    }
    return {
      result: find(),
      cancel() {
        cancelled = true;
        started?.cancel();
      },
    };
  }

  const start: Start = (tool, args = {}, options = {}) => {
    const listing = opened?.find(tool);
    if (!opened || !listing || listing instanceof Promise) return startUnlisted(tool, args, options);
    return startListed(opened, listing, args, options);
  };

  return {
    start,
    call: (tool, args, options) => until(options?.signal, () => start(tool, args, options)),
    callListed: (routing, listing, args, options) =>
      until(options.signal, () => startListed(routing, listing, args, options)),
  };
}

async function until(signal: AbortSignal | undefined, start: () => StartedCall): Promise<ToolResult> {
  if (signal?.aborted) return CANCELLED;
  const started = start();
  const cancel = (): void => started.cancel();
  signal?.addEventListener("abort", cancel);
  return started.result.finally(() => signal?.removeEventListener("abort", cancel));
}

function traceHeaders(): MsgHdrs | undefined {
  const carrier = activeTrace();
  if (!carrier) return undefined;
  const all = headers();
  for (const [name, value] of Object.entries(carrier)) all.set(name, value);
  return all;
}
