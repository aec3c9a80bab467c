import { decide as decideRun, succeeded } from "../agent/ask.ts";
import { reachRun } from "../agent/reach.ts";
import type { Session } from "../session.ts";

interface DecideOptions {
  call?: string[];
  reason?: string;
  json?: boolean;
}

/** `approve` and `reject`. */
export async function decide(
  session: Session,
  runId: string,
  approved: boolean,
  { call: calls, reason, json = false }: DecideOptions,
): Promise<boolean> {
  const { orchestrator, run } = await reachRun(session, runId);
  const screen = { json, stdout: process.stdout, stderr: process.stderr };
  return succeeded(await decideRun(run, { approved, calls, reason }, { orchestrator, screen, signal: session.signal }));
}
