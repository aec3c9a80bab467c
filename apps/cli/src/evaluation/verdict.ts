import type { Trial } from "@toolbus/orchestrator";

/** What came of one file. */
export interface Verdict {
  file: string;
  status: "passed" | "failed" | "error";
  notes: string[];
  /** Those that the model completed. */
  trials: Trial[];
  /** Why the others, or the whole case, could not be judged. */
  errors: string[];
  /** How many trials were begun. */
  tried: number;
  elapsedMs: number;
}

const ANSWER_CHARS = 600;

const passesIn = (trials: Trial[]): number => trials.filter(({ differences }) => differences.length === 0).length;

/** An error is never made up for by passes, since it says nothing of the prompt. */
export function statusOf(
  { trials, errors }: Pick<Verdict, "trials" | "errors">,
  minPercent: number,
): Verdict["status"] {
  if (errors.length > 0) return "error";
  return 100 * passesIn(trials) >= minPercent * trials.length ? "passed" : "failed";
}

/** Rounded down, so that 100% is every trial. Nothing for a single one. */
export function rateOf({ trials, tried }: Verdict): string | undefined {
  const passes = passesIn(trials);
  return tried > 1 ? `${passes}/${tried} passed (${Math.floor((100 * passes) / tried)}%)` : undefined;
}

/** Each error and difference once, with how often it came, and the first answer that failed. */
export function findingsOf({ trials, errors, tried }: Verdict): string[] {
  const counts = new Map<string, number>();
  for (const text of [...errors, ...trials.flatMap(({ differences }) => [...new Set(differences)])])
    counts.set(text, (counts.get(text) ?? 0) + 1);
  const findings = [...counts].map(([text, count]) => (tried > 1 ? `${count}× ${text}` : text));
  const answer = Array.from(trials.find(({ differences }) => differences.length > 0)?.answer.trim() ?? "");
  if (answer.length === 0) return findings;
  const more = answer.length > ANSWER_CHARS ? `… (${answer.length - ANSWER_CHARS} more characters)` : "";
  return [
    ...findings,
    `The model answered:\n${answer.slice(0, ANSWER_CHARS).join("")}${more}`.replaceAll("\n", "\n  | "),
  ];
}
