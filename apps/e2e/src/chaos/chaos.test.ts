import { randomInt } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { startFakeGemini } from "@toolbus/testkit/fakes/gemini";
import { expect, it } from "vitest";
import { using } from "../fixtures.ts";
import { planFaults, strike } from "./faults.ts";
import { ROLES, startFleet } from "./fleet.ts";
import { hear, isLast, makeCall, makeRun, plan, send, traceIdOf } from "./load.ts";
import { readStored } from "./stored.ts";

const SEED = Number(process.env.TEST_CHAOS_SEED ?? randomInt(2 ** 31));
const FAULTS = Number(process.env.TEST_CHAOS_FAULTS ?? 16);

/** Each says that the tool did not run. */
const REFUSALS = ["overloaded", "keys_unavailable", "rate_limited"];
const ANSWERS = ["ok", "cut", "timeout", "outcome_unknown", "unavailable", ...REFUSALS];

const tally = (outcomes) =>
  JSON.stringify(outcomes.reduce((counts, each) => ({ ...counts, [each]: (counts[each] ?? 0) + 1 }), {}));

function checkCalls(calls, writes) {
  const timesOf = new Map();
  for (const { id } of writes) timesOf.set(id, (timesOf.get(id) ?? 0) + 1);
  const firsts = new Map(writes.toReversed().map(({ id, repeatable }) => [id, repeatable]));
  const ran = ({ id }) => timesOf.get(id) ?? 0;
  expect
    .soft(
      calls.filter(({ outcome }) => !ANSWERS.includes(outcome)),
      "calls without one answer",
    )
    .toEqual([]);
  expect
    .soft(
      calls.filter(({ outcome, text, caller, id }) => outcome === "ok" && text !== `${caller} ${id}`),
      "others' answers",
    )
    .toEqual([]);
  expect
    .soft(
      [...timesOf].filter(([id, times]) => times > 1 && !firsts.get(id)),
      "writes that ran twice",
    )
    .toEqual([]);
  expect
    .soft(
      calls.filter((call) => call.tool === "write" && call.outcome === "ok" && !ran(call)),
      "writes that never ran",
    )
    .toEqual([]);
  expect
    .soft(
      calls.filter((call) => REFUSALS.includes(call.outcome) && ran(call)),
      "refused writes that ran",
    )
    .toEqual([]);
}

async function checkEvents(fleet) {
  const { events } = await readStored(fleet.cluster.url);
  const subjects = new Set(events.map(({ subject }) => subject));
  const audited = new Set(events.flatMap(({ type, traceid }) => (type === "toolbus.write.started" ? traceid : [])));
  expect
    .soft(
      fleet.emits().filter((subject) => !subjects.has(subject)),
      "emitted events that were lost",
    )
    .toEqual([]);
  expect
    .soft(
      fleet.writes().filter(({ id }) => !audited.has(traceIdOf(id))),
      "writes without an event",
    )
    .toEqual([]);
  expect.soft(fleet.emits().length).toBeGreaterThan(0.8 * fleet.writes().length);

  async function runsOfEvents() {
    const stored = await readStored(fleet.cluster.url);
    const flagged = new Set(stored.events.flatMap(({ type, subject }) => (type === "chaos.flagged" ? subject : [])));
    return [...flagged].map((subject) => ({
      subject,
      runs: stored.triggered.filter((run) => run.subject === subject),
    }));
  }
  await expect
    .poll(async () => (await runsOfEvents()).filter(({ runs }) => !runs.some(({ hasEnded }) => hasEnded)), {
      message: "events whose run never started or ended",
      interval: 1000,
      timeout: 60_000,
    })
    .toEqual([]);
  const flagged = await runsOfEvents();
  process.stdout.write(`Events: ${events.length}, of which ${flagged.length} set off the trigger.\n`);
  expect
    .soft(
      flagged.filter(({ runs }) => runs.length > 1),
      "events that started two runs",
    )
    .toEqual([]);
  expect.soft(flagged.length).toBeGreaterThan(0);
}

async function checkRun(fleet, { caller, id, events }, other) {
  const stored = [];
  await hear(await send(fleet, "orchestrator", caller, `/v1/runs/${id}/events`), stored);
  expect
    .soft(
      events.map((each) => each.id),
      `the numbers of ${id}'s events`,
    )
    .toEqual(events.map((_, at) => at + 1));
  expect.soft(stored, `the events of ${id}, read again`).toEqual(events);
  expect
    .soft(
      events.filter(({ event }) => isLast(event)),
      `the endings of ${id}`,
    )
    .toHaveLength(1);
  expect.soft(JSON.stringify(events), `what ${id} saw`).not.toContain(other.name);
  const { result, code } = events.at(-1).event;
  expect
    .soft(result?.answer ?? code, `the end of ${id}`)
    .toBeOneOf([`${id} for ${caller.name}`, "bridge_unavailable", "crashed"]);
  expect.soft((await send(fleet, "orchestrator", other, `/v1/runs/${id}`)).status).toBe(404);
}

// `npm run test:chaos` runs it.
it.runIf(import.meta.env.MODE === "chaos")(
  `loses, doubles and leaks nothing through ${FAULTS} faults, with TEST_CHAOS_SEED=${SEED}`,
  { timeout: 600_000 + FAULTS * 20_000 },
  async () => {
    const gemini = using(
      await startFakeGemini(
        (request) => ((gemini.requests.length = 0), sleep(randomInt(300)).then(() => plan(request))),
      ),
    );
    const fleet = using(await startFleet(gemini.variables));
    const callers = [];
    for (const name of ["caller-ann", "caller-bob"]) {
      callers.push({
        name,
        key: (await fleet.machine.run(["keys", "create", name, "--rate", "100000/min"])).stdout.trim(),
      });
    }
    for (const role of ROLES.toReversed()) await Promise.all([1, 1].map((version) => fleet.add(role, version)));

    const [calls, runs] = [[], []];
    const over = new AbortController();
    async function repeat(results, pauseMs, make) {
      for (let n = 0; !over.signal.aborted; await sleep(pauseMs)) results.push(await make(n++));
    }
    // Both callers use the same threads' ids.
    const load = callers.flatMap((caller) => [
      ...["read", "read", "write", "write"].map((tool) => repeat(calls, 100, () => makeCall(fleet, caller, tool))),
      ...[1, 2].map((line) => repeat(runs, 300, (n) => makeRun(fleet, caller, `${line}-${Math.floor(n / 3)}`))),
    ]);
    // A node's fault and a service's overlap.
    const faults = planFaults(SEED, FAULTS);
    const lines = [
      faults.filter(({ target }) => ["nats", "worker"].includes(target)),
      faults.filter(({ target }) => !["nats", "worker"].includes(target)),
    ];
    await Promise.all(
      lines.map(async (line) => {
        for (const fault of line) await strike(fleet, fault).then(() => sleep(500));
      }),
    ).finally(() => over.abort());
    await Promise.all(load);

    const ended = runs.filter(({ outcome }) => outcome === "ended");
    const endings = runs.map(({ outcome, events }) =>
      outcome === "ended" ? (events.at(-1).event.code ?? "answered") : outcome,
    );
    process.stdout.write(
      `${FAULTS} faults. Calls: ${tally(calls.map(({ outcome }) => outcome))}. Runs: ${tally(endings)}.\n`,
    );
    expect.soft(fleet.deaths, "processes that ended by themselves").toEqual([]);
    checkCalls(calls, fleet.writes());
    expect
      .soft(
        runs.filter(({ outcome }) => !["ended", "refused"].includes(outcome)),
        "runs that never ended",
      )
      .toEqual([]);
    for (const run of ended)
      await checkRun(
        fleet,
        run,
        callers.find((each) => each !== run.caller),
      );
    // Failing everything would lose nothing too.
    expect.soft(calls.filter(({ outcome }) => outcome === "ok").length).toBeGreaterThan(0.8 * calls.length);
    expect.soft(endings.filter((ending) => ending === "answered").length).toBeGreaterThan(0.6 * runs.length);
    await checkEvents(fleet);
  },
);
