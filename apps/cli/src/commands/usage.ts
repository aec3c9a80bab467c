import { COUNTS, readUsage, sumUsage, USAGE_DAYS } from "@toolbus/access";
import { readableJson } from "@toolbus/agent-client";
import type { Day } from "@toolbus/runtime";
import { day, type UsageLabel } from "../arguments.ts";
import { joinStorage } from "../operator.ts";
import { report, type Session } from "../session.ts";
import { table } from "../table.ts";

interface UsageOptions {
  by?: UsageLabel[];
  since?: Day;
  json?: boolean;
}

const HEADINGS = {
  calls: "CALLS",
  runs: "RUNS",
  inputTokens: "INPUT TOKENS",
  outputTokens: "OUTPUT TOKENS",
  estimatedTokens: "ESTIMATED",
};

export async function usage(session: Session, options: UsageOptions): Promise<void> {
  const { by = ["key", "user", "assistant"], since: asked = day("30d"), json } = options;
  const { bus, where } = await joinStorage(session, "mcp-bridge toolbus usage");
  const oldest = day(`${USAGE_DAYS}d`);
  const since = asked < oldest ? oldest : asked;
  if (since !== asked) report(`Usage is kept for ${USAGE_DAYS} days, so this begins on ${since}.`);
  const sums = await sumUsage(readUsage(bus, { since }), by);
  if (json) return void process.stdout.write(readableJson(sums));
  if (sums.length === 0) return report(`Nothing was used since ${since} (UTC) in ${where}.`);

  const hasEstimates = sums.some(({ estimatedTokens }) => estimatedTokens > 0);
  const counts = COUNTS.filter((count) => count !== "estimatedTokens" || hasEstimates);
  const heading = [...by.map((label) => label.toUpperCase()), ...counts.map((count) => HEADINGS[count])];
  const rows = sums.map((sum) => [...by.map((label) => sum[label] ?? ""), ...counts.map((count) => sum[count])]);
  const total = [
    ...by.map((_, at) => (at === 0 ? "(total)" : "")),
    ...counts.map((count) => sums.reduce((all, sum) => all + sum[count], 0)),
  ];
  process.stdout.write(table([heading, ...rows, total]));
  report(`Since ${since} (UTC), in ${where}.`);
  if (hasEstimates) report("ESTIMATED is the further tokens of replies that were cut short or came without a count.");
}
