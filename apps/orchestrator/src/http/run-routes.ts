import { answerSchema, decisionSchema, runSummarySchema } from "@toolbus/agent-client";
import { type Bus, mayAsk } from "@toolbus/bus";
import { readTrace, type Telemetry } from "@toolbus/runtime";
import { type Context, Hono } from "hono";
import { streamSSE } from "hono/streaming";
import { exportCase, type ExportOptions } from "../cases/export.ts";
import { ApiError, asApiError, invalidRequest, refuseAsUnavailable } from "../errors.ts";
import { isForStaff } from "../runs/approvals.ts";
import { asksInstead, type Decision } from "../runs/decisions.ts";
import { decideAll, isStaff, requireAssistant, requireOwner, requireStaff } from "../runs/rights.ts";
import { type Run, stillPaused } from "../runs/run.ts";
import type { Runs } from "../runs/service.ts";
import type { SummaryRequest } from "../runs/summaries.ts";
import type { PageRequest, Threads } from "../runs/threads.ts";
import { countInto, type Env, HEARTBEAT_MS, readBody, spend } from "./middleware.ts";
import { decisionOf, type RunInput, runInputSchema } from "./run-input.ts";

/** @limit Runs, threads or approvals in a page, by default and with `?limit=`. The rest follow at `nextCursor`. */
const PAGE_SIZE = { usual: 100, most: 5000 };
const MAX_THRESHOLD_MS = 999_999_999;

interface RouteOptions extends ExportOptions {
  runs: Runs;
  threads: Threads;
  bus: Bus;
  telemetry: Telemetry;
}

const ownerOf = (c: Context<Env>): string | undefined => c.get("identity")?.id;

const isSet = (c: Context<Env>, flag: string): boolean => ["1", "true"].includes(c.req.query(flag) ?? "");

function wholeNumber(name: string, text: string, least: number, most: number): number {
  if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
  throw invalidRequest(`${name} must be a whole number from ${least} to ${most}.`);
}

function pageOf(c: Context<Env>): PageRequest {
  const { limit = String(PAGE_SIZE.usual), cursor } = c.req.query();
  if (cursor !== undefined && !/^\d{1,15}$/.test(cursor)) throw invalidRequest("cursor must be a page's nextCursor.");
  return {
    limit: wholeNumber("limit", limit, 1, PAGE_SIZE.most),
    cursor: cursor === undefined ? undefined : Number(cursor),
    unlisted: isSet(c, "unlisted"),
    onRead: countInto(c),
  };
}

function filtersOf(c: Context<Env>): Pick<SummaryRequest, "status" | "slowerThanMs" | "subject" | "mine"> {
  const { status: given, slowerThanMs: slow, subject } = c.req.query();
  const statuses = runSummarySchema.shape.status.options;
  const status = statuses.find((each) => each === given);
  if (given !== undefined && !status) throw invalidRequest(`status must be one of ${statuses.join(", ")}.`);
  return {
    status,
    subject,
    mine: isSet(c, "mine"),
    slowerThanMs: slow === undefined ? undefined : wholeNumber("slowerThanMs", slow, 0, MAX_THRESHOLD_MS),
  };
}

/** AG-UI, and the runs and threads behind it. */
export function runRoutes(options: RouteOptions): Hono<Env> {
  const { auth, assistants, store, runs, threads } = options;
  const app = new Hono<Env>();

  const runOf = (c: Context<Env>): Promise<Run> => runs.get(c.get("identity"), c.req.param("id") ?? "");

  function stream(c: Context<Env>, run: Run, after: number): Response {
    return streamSSE(c, async (sse) => {
      const signal = c.get("closed");
      const heartbeat = setInterval(() => void sse.write(":\n\n"), HEARTBEAT_MS);
      try {
        for await (const events of runs.events(c.get("identity"), run, after, signal)) {
          await sse.write(events.map(({ id, event }) => `data: ${JSON.stringify(event)}\nid: ${id}\n\n`).join(""));
        }
      } catch (error) {
        // Hono would print it as plain text. The stream just ends, and its client reattaches.
        asApiError(error, options);
      } finally {
        clearInterval(heartbeat);
      }
    });
  }

  async function resume(c: Context<Env>, input: Extract<RunInput, { resume: unknown }>): Promise<Response> {
    const { threadId, runId, resume: entries } = input;
    const by = c.get("identity");
    const [last] = (await threads.read(by?.id, threadId, { limit: 1 })).runs;
    let run = await runs.get(by, last?.id ?? "");
    const decisions: Record<string, Decision> = Object.fromEntries(
      entries.flatMap((entry) => {
        const decision = decisionOf(entry, run.pending);
        return decision === undefined ? [] : [[entry.interruptId, decision]];
      }),
    );
    const open = run.pending.find((call) => !isForStaff(call) && !Object.hasOwn(decisions, call.id));
    // One that names something else is late or wrong, and `decide` says which.
    const isCurrent = entries.every(({ interruptId }) => run.pending.some(({ id }) => id === interruptId));
    if (open && isCurrent) throw invalidRequest(`resume must answer every interrupt, and ${open.id} is missing.`);
    if (Object.keys(decisions).length > 0) ({ run } = await runs.decide(run, decisions, { by, followedAs: runId }));
    if (run.status !== "awaiting_approval") return stream(c, run, run.resumeAfter);
    return streamSSE(c, async (sse) => {
      for (const event of stillPaused(run, runId)) await sse.writeSSE({ data: JSON.stringify(event) });
    });
  }

  app.post("/agents/:assistant", async (c) => {
    const assistant = c.req.param("assistant");
    if (!assistants.find(assistant)) {
      const names = assistants.list().flatMap(({ name }) => (mayAsk(c.get("identity")?.caller, name) ? name : []));
      const message = `There is no such assistant. Choose one of: ${names.join(", ")}.`;
      throw new ApiError({ status: 404, code: "unknown_assistant", message });
    }
    requireAssistant(c.get("identity"), assistant);
    const input = await readBody(c, runInputSchema, "AG-UI run");
    if ("resume" in input) return resume(c, input);
    await spend(auth, c);
    const trace = readTrace((name) => c.req.header(name));
    return stream(
      c,
      await runs.start({ ...input, principal: c.get("identity"), assistant, trace }, c.get("closed")),
      0,
    );
  });

  app.get("/approvals", async (c) => {
    requireStaff(c.get("identity"));
    return c.json(await store.approvals.list(pageOf(c)));
  });
  app.get("/run-summaries", async (c) => c.json(await runs.list(c.get("identity"), { ...pageOf(c), ...filtersOf(c) })));
  app.get("/runs", async (c) => {
    const [reader, threadId] = [c.get("identity"), c.req.query("threadId")];
    const everyone = threadId === undefined && isStaff(reader) && !isSet(c, "mine");
    const { runs: found, nextCursor } = await (threadId === undefined
      ? threads.latestRuns(reader?.id, { ...pageOf(c), everyone })
      : threads.read(reader?.id, threadId, pageOf(c)));
    return c.json({ runs: found, nextCursor });
  });
  app.get("/runs/:id", async (c) => c.json(await runs.view(c.get("identity"), c.req.param("id"))));
  app.get("/runs/:id/events", async (c) => {
    const given = c.req.header("last-event-id") ?? c.req.query("after") ?? "0";
    const after = wholeNumber("after", given, 0, Number.MAX_SAFE_INTEGER);
    return stream(c, await runOf(c), after);
  });
  app.get("/runs/:id/export", async (c) => {
    const { user, customer, staff, tools } = c.get("identity")?.caller ?? {};
    const seesAssistant = !tools && (staff === true || (user ?? customer) === undefined);
    const reader = { seesAssistant, onRead: countInto(c), signal: c.get("closed") };
    const loaded = await runs.load(c.get("identity"), c.req.param("id"));
    const text = await exportCase(options, loaded, reader).catch(refuseAsUnavailable);
    return c.body(text, 200, { "content-type": "application/json" });
  });
  app.post("/runs/:id/cancel", async (c) => {
    const run = await runOf(c);
    requireOwner(c.get("identity"), run);
    return c.json(await runs.cancel(run));
  });
  for (const verb of ["approve", "reject"] as const) {
    app.post(`/runs/:id/${verb}`, async (c) => {
      const [by, approved] = [c.get("identity"), verb === "approve"];
      const { calls, reason } = await readBody(c, decisionSchema, "decision");
      if (approved && reason) throw invalidRequest("Only a rejection takes a reason.");
      const run = await runOf(c);
      if (!calls && run.pending.some(({ question }) => question)) throw asksInstead(run.pending);
      const decisions = calls ? Object.fromEntries(calls.map((id) => [id, approved])) : decideAll(by, run, approved);
      return c.json((await runs.decide(run, decisions, { by, reason: reason || undefined })).view);
    });
  }
  app.post("/runs/:id/answer", async (c) => {
    const { call, content } = await readBody(c, answerSchema, "answer");
    const run = await runOf(c);
    requireOwner(c.get("identity"), run);
    return c.json((await runs.decide(run, { [call]: { content } }, { by: c.get("identity") })).view);
  });

  app.get("/threads", async (c) => c.json(await threads.list(ownerOf(c), pageOf(c))));
  app.get("/threads/:id", async (c) => c.json(await threads.read(ownerOf(c), c.req.param("id"), pageOf(c))));
  app.delete("/threads/:id", async (c) => {
    await threads.remove(ownerOf(c), c.req.param("id"));
    return c.body(null, 204);
  });

  return app;
}
