import { mkdir, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { type AgentDefaults, loadAssistants, prepareEvaluation, readCase, type Trial } from "@toolbus/orchestrator";
import { messageOf, UserError } from "@toolbus/runtime";
import { agentDefaultsOf } from "../agent-defaults.ts";
import { spelledOut } from "../agent/terminal.ts";
import { junitReport } from "../evaluation/junit.ts";
import { findingsOf, rateOf, statusOf, type Verdict } from "../evaluation/verdict.ts";
import type { Session } from "../session.ts";

interface EvalOptions {
  repeat: number;
  minPass: number;
  junit?: string;
}

type Stage = Parameters<typeof prepareEvaluation>[1];

const LABELS = { passed: "PASS", failed: "FAIL", error: "ERROR" };
const STOPPED = "The evaluation was stopped before this case was done.";

/** A project's stand-in only says that there is no model, and that must not be compared as if it were an answer. */
const noModel: AgentDefaults["rules"] = () =>
  Promise.reject(
    new UserError(
      "No language model is set, so there is nothing to evaluate. Put GOOGLE_API_KEY, or TOOLBUS_MODEL and its server, in .env.",
    ),
  );

async function stageOf(session: Session): Promise<Stage> {
  const { settings, inProject } = session;
  const own = await agentDefaultsOf(session);
  const defaults = inProject ? { ...own, rules: noModel } : own;
  return { settings, defaults, assistants: loadAssistants(settings, own), telemetry: await session.telemetry("eval") };
}

async function judge(file: string, stage: Promise<Stage>, options: EvalOptions, signal: AbortSignal): Promise<Verdict> {
  const began = performance.now();
  const [notes, trials, errors]: [string[], Trial[], string[]] = [[], [], []];
  const fail = (error: unknown): void => void errors.push(signal.aborted ? STOPPED : messageOf(error));
  let tried = 0;
  try {
    const given = readCase(file);
    const evaluation = await prepareEvaluation(given, await stage);
    for (; tried < options.repeat; tried++) {
      signal.throwIfAborted();
      await evaluation.trial(signal).then(
        (trial) => trials.push(trial),
        // A fault of the settings would come every time.
        (error: unknown) => (error instanceof UserError || signal.aborted ? Promise.reject(error) : fail(error)),
      );
    }
    notes.push(...evaluation.notes, ...(given.notes ?? []));
  } catch (error) {
    fail(error);
  }
  const status = statusOf({ trials, errors }, options.minPass);
  return { file, status, notes, trials, errors, tried, elapsedMs: performance.now() - began };
}

function print(verdict: Verdict): void {
  const { status, file, notes } = verdict;
  const details = [...findingsOf(verdict), ...notes.map((note) => `Note: ${note}`)];
  const heading = [LABELS[status].padEnd(5), file, rateOf(verdict)].filter(Boolean).join("  ");
  process.stdout.write(`${spelledOut([heading, ...details].join("\n")).replaceAll("\n", "\n       ")}\n`);
}

async function writeReport(path: string, verdicts: Verdict[]): Promise<void> {
  try {
    await mkdir(dirname(path), { recursive: true });
    await writeFile(path, junitReport(verdicts));
  } catch (cause) {
    throw new UserError(`Cannot write the JUnit report: ${messageOf(cause)}`, { cause });
  }
}

/** It joins no bus and starts no worker. Cases go one at a time, which a local model and a free quota both want. */
export async function evaluate(session: Session, files: string[], options: EvalOptions): Promise<boolean> {
  // A wrong project is each case's error, so that CI's report has it.
  const stage = stageOf(session);
  await stage.catch(() => undefined);
  const verdicts: Verdict[] = [];
  for (const file of files) {
    const verdict = await judge(file, stage, options, session.signal);
    verdicts.push(verdict);
    print(verdict);
  }
  const count = (status: Verdict["status"]): number => verdicts.filter((each) => each.status === status).length;
  const errors = `${count("error")} ${count("error") === 1 ? "error" : "errors"}`;
  process.stdout.write(`\n${count("passed")} passed, ${count("failed")} failed, ${errors}\n`);
  if (options.junit) await writeReport(options.junit, verdicts);
  return count("passed") === verdicts.length;
}
