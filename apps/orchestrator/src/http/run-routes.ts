import { answerSchema, runSummarySchema } from "@toolbus/agent-client";
import { readTrace } from "@toolbus/runtime";
import { type Context, Hono } from "hono";
import { streamSSE } from "hono/streaming";
import { z } from "zod";
import { exportCase, type ExportOptions } from "../cases/export.ts";
import { ApiError, invalidRequest, refuseAsUnavailable } from "../errors.ts";
import { asksInstead } from "../runs/decisions.ts";
import type { Run } from "../runs/run.ts";
import type { Runs } from "../runs/service.ts";
import type { SummaryRequest } from "../runs/summaries.ts";
import type { PageRequest, Threads } from "../runs/threads.ts";
import { countInto, type Env, readBody, spend } from "./middleware.ts";
import { decisionOf, type RunInput, runInputSchema } from "./run-input.ts";

/** Keeps proxies and clients from giving up on a stream while a slow tool runs. */
const HEARTBEAT_MS = 15_000;
const PAGE = { usual: 100, most: 5000 };
const MAX_THRESHOLD_MS = 999_999_999;

export const decisionSchema = z.object({
  calls: z
    .array(z.string())
    .min(1)
    .optional()
    .describe("The ids in `pending` to decide. The default is all that await approval. A question must be named."),
});

interface RouteOptions extends ExportOptions {
  runs: Runs;
  threads: Threads;
}

const ownerOf = (c: Context<Env>): string | undefined => c.get("identity")?.id;

function wholeNumber(name: string, text: string, least: number, most: number): number {
  if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
  throw invalidRequest(`${name} must be a whole number from ${least} to ${most}.`);
}

function pageOf(c: Context<Env>): PageRequest {
  const { limit = String(PAGE.usual), cursor, unlisted } = c.req.query();
  if (cursor !== undefined && !/^\d{1,15}$/.test(cursor)) throw invalidRequest("cursor must be a page's nextCursor.");
  return {
    limit: wholeNumber("limit", limit, 1, PAGE.most),
    cursor: cursor === undefined ? undefined : Number(cursor),
    unlisted: unlisted === "1" || unlisted === "true",
    onRead: countInto(c),
  };
}

function filtersOf(c: Context<Env>): Pick<SummaryRequest, "status" | "slowerThanMs"> {
  const { status: given, slowerThanMs: slow } = c.req.query();
  const statuses = runSummarySchema.shape.status.options;
  const status = statuses.find((each) => each === given);
  if (given !== undefined && !status) throw invalidRequest(`status must be one of ${statuses.join(", ")}.`);
  return {
    status,
    slowerThanMs: slow === undefined ? undefined : wholeNumber("slowerThanMs", slow, 0, MAX_THRESHOLD_MS),
  };
}

/** AG-UI, and the runs and threads behind it. */
export function runRoutes(options: RouteOptions): Hono<Env> {
  const { auth, assistants, runs, threads } = options;
  const app = new Hono<Env>();

  function stream(c: Context<Env>, run: Run, after: number): Response {
    return streamSSE(c, async (sse) => {
      const signal = c.get("closed");
      const heartbeat = setInterval(() => void sse.write(":\n\n"), HEARTBEAT_MS);
      try {
        for await (const events of runs.events(run, after, signal)) {
          await sse.write(events.map(({ id, event }) => `data: ${JSON.stringify(event)}\nid: ${id}\n\n`).join(""));
        }
      } finally {
        clearInterval(heartbeat);
      }
    });
  }

  async function resume(
    owner: string | undefined,
    { threadId, runId, resume: entries }: Extract<RunInput, { resume: unknown }>,
  ): Promise<Run> {
    const [last] = (await threads.read(owner, threadId, { limit: 1 })).runs;
    const run = await runs.get(owner, last?.id ?? "");
    const decisions = Object.fromEntries(entries.map((entry) => [entry.interruptId, decisionOf(entry, run.pending)]));
    const open = run.pending.find(({ id }) => !Object.hasOwn(decisions, id));
    // One that names something else is late or wrong, and `decide` says which.
    const isCurrent = entries.every(({ interruptId }) => run.pending.some(({ id }) => id === interruptId));
    if (open && isCurrent) throw invalidRequest(`resume must answer every interrupt, and ${open.id} is missing.`);
    return (await runs.decide(run, decisions, runId ?? run.invocationId)).run;
  }

  app.post("/agents/:assistant", async (c) => {
    const assistant = c.req.param("assistant");
    if (!assistants.find(assistant)) {
      const names = assistants.list().map(({ name }) => name);
      const message = `There is no such assistant. Choose one of: ${names.join(", ")}.`;
      throw new ApiError({ status: 404, code: "unknown_assistant", message });
    }
    const input = await readBody(c, runInputSchema, "AG-UI run");
    if ("resume" in input) {
      const run = await resume(ownerOf(c), input);
      return stream(c, run, run.resumeAfter);
    }
    await spend(auth, c);
    const trace = readTrace((name) => c.req.header(name));
    return stream(
      c,
      await runs.start({ ...input, principal: c.get("identity"), assistant, trace }, c.get("closed")),
      0,
    );
  });

  app.get("/run-summaries", async (c) => c.json(await runs.list(ownerOf(c), { ...pageOf(c), ...filtersOf(c) })));
  app.get("/runs", async (c) => {
    const threadId = c.req.query("threadId");
    if (threadId === undefined) return c.json(await threads.latestRuns(ownerOf(c), pageOf(c)));
    const thread = await threads.read(ownerOf(c), threadId, pageOf(c));
    return c.json({ runs: thread.runs, nextCursor: thread.nextCursor });
  });
  app.get("/runs/:id", async (c) => c.json(await runs.view(ownerOf(c), c.req.param("id"))));
  app.get("/runs/:id/events", async (c) => {
    const given = c.req.header("last-event-id") ?? c.req.query("after") ?? "0";
    const after = wholeNumber("after", given, 0, Number.MAX_SAFE_INTEGER);
    return stream(c, await runs.get(ownerOf(c), c.req.param("id")), after);
  });
  app.get("/runs/:id/export", async (c) => {
    const { customer, tools } = c.get("identity")?.caller ?? {};
    const reader = { seesAssistant: !customer && !tools, onRead: countInto(c), signal: c.get("closed") };
    const loaded = await runs.load(ownerOf(c), c.req.param("id"));
    const text = await exportCase(options, loaded, reader).catch(refuseAsUnavailable);
    return c.body(text, 200, { "content-type": "application/json" });
  });
  app.post("/runs/:id/cancel", async (c) => c.json(await runs.cancel(await runs.get(ownerOf(c), c.req.param("id")))));
  for (const verb of ["approve", "reject"] as const) {
    app.post(`/runs/:id/${verb}`, async (c) => {
      const { calls } = await readBody(c, decisionSchema, "decision");
      const run = await runs.get(ownerOf(c), c.req.param("id"));
      if (!calls && run.pending.some(({ question }) => question)) throw asksInstead(run.pending);
      const decisions = (calls ?? run.pending.map(({ id }) => id)).map((id) => [id, verb === "approve"]);
      return c.json((await runs.decide(run, Object.fromEntries(decisions))).view);
    });
  }
  app.post("/runs/:id/answer", async (c) => {
    const { call, content } = await readBody(c, answerSchema, "answer");
    const run = await runs.get(ownerOf(c), c.req.param("id"));
    return c.json((await runs.decide(run, { [call]: { content } })).view);
  });

  app.get("/threads", async (c) => c.json(await threads.list(ownerOf(c), pageOf(c))));
  app.get("/threads/:id", async (c) => c.json(await threads.read(ownerOf(c), c.req.param("id"), pageOf(c))));
  app.delete("/threads/:id", async (c) => {
    await threads.remove(ownerOf(c), c.req.param("id"));
    return c.body(null, 204);
  });

  return app;
}
