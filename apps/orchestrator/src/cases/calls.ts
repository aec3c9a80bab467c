/* Compares the calls that a model made with those that a case expects. */
import { matchesGlob } from "@toolbus/runtime/glob";
import { isContainer } from "@toolbus/runtime/json";
import type { CaseCall } from "./case.ts";

export type Made = Pick<CaseCall, "name" | "arguments">;

interface Mismatch {
  path: string;
  expected: unknown;
  got: unknown;
}

const SHOWN_CHARS = 200;
/** Of two long values, this much is shown before their first difference. */
const LEAD_CHARS = 40;

/** By their JSON, since a deep comparison would miss a long integer's last digits. */
function mismatches(expected: unknown, got: unknown, ignore: string[], path = ""): Mismatch[] {
  if (path && ignore.some((pattern) => matchesGlob(pattern, path))) return [];
  if (!isContainer(expected) || !isContainer(got) || Array.isArray(expected) !== Array.isArray(got))
    return JSON.stringify(expected) === JSON.stringify(got) ? [] : [{ path, expected, got }];
  const [left, right] = [new Map(Object.entries(expected)), new Map(Object.entries(got))];
  return [...new Set([...left.keys(), ...right.keys()])].flatMap((key) =>
    mismatches(left.get(key), right.get(key), ignore, path ? `${path}.${key}` : key),
  );
}

const between = (expected: CaseCall, made: Made): Mismatch[] =>
  mismatches(expected.arguments, made.arguments, expected.ignore ?? []);

const fits = (expected: CaseCall, made: Made): boolean =>
  expected.name === made.name && between(expected, made).length === 0;

/** The call of the same tool that differs least, and of those the one that is most like it in what it ignores too. */
function nearest(among: CaseCall[], made: Made): CaseCall | undefined {
  const scored = among
    .filter(({ name }) => name === made.name)
    .map((call) => ({
      call,
      wrong: between(call, made).length,
      unlike: mismatches(call.arguments, made.arguments, []).length,
    }));
  return scored.toSorted((a, b) => a.wrong - b.wrong || a.unlike - b.unlike)[0]?.call;
}

/**
 * Gives the case's call that answers each call in turn, so identical ones get their results in order. One that differs
 * gets the nearest, which keeps a model on its course, so that one wrong argument is one difference and not a cascade.
 */
export function createAnswerer(calls: CaseCall[]): (made: Made) => CaseCall | undefined {
  const unused = new Set(calls);
  return (made) => {
    const next = nearest([...unused], made);
    if (next && fits(next, made)) return unused.delete(next) ? next : undefined;
    return calls.findLast((call) => fits(call, made)) ?? next;
  };
}

/** The most pairs that can be made. With `ignore`, a call may fit several, so the first that fits will not always do. */
function pair(expected: CaseCall[], made: Made[]): Map<CaseCall, Made> {
  const pairs = new Map<CaseCall, Made>();
  const fitting = new Map(made.map((call) => [call, expected.filter((each) => fits(each, call))]));
  function place(call: Made, tried: Set<CaseCall>): boolean {
    const candidates = fitting.get(call) ?? [];
    const found =
      candidates.find((each) => !pairs.has(each)) ??
      candidates.find((each) => {
        const rival = pairs.get(each);
        return rival && !tried.has(each) && place(rival, tried.add(each));
      });
    if (found) pairs.set(found, call);
    return found !== undefined;
  }
  for (const call of made) place(call, new Set());
  return pairs;
}

function excerpt(json: string, from = 0): string {
  if (json.length <= SHOWN_CHARS) return json;
  return `${from > 0 ? "…" : ""}${json.slice(from, from + SHOWN_CHARS)}${from + SHOWN_CHARS < json.length ? "…" : ""}`;
}

function lineOf({ path, expected, got }: Mismatch): string {
  const [left = "nothing", right = "nothing"] = [expected, got].map((value) => JSON.stringify(value));
  let same = 0;
  while (same < left.length && left[same] === right[same]) same++;
  const from = Math.max(0, same - LEAD_CHARS);
  return `  ${path}: expected ${excerpt(left, from)}, got ${excerpt(right, from)}`;
}

const shown = (call: Made): string => `${call.name} ${excerpt(JSON.stringify(call.arguments))}`;

/** One text for each call that differs, is missing or is extra. The order of calls and of keys does not matter. */
export function callDifferences(expected: CaseCall[], made: Made[]): string[] {
  const pairs = pair(expected, made);
  const matched = new Set(pairs.values());
  const missing = new Set(expected.filter((call) => !pairs.has(call)));
  const wrong = made
    .filter((call) => !matched.has(call))
    .map((call) => {
      const meant = nearest([...missing], call);
      if (!meant) return `Extra call: ${shown(call)}`;
      missing.delete(meant);
      const heading = `Different call: ${call.name} (calls[${expected.indexOf(meant)}])`;
      return [heading, ...between(meant, call).map(lineOf)].join("\n");
    });
  return [...wrong, ...[...missing].map((call) => `Missing call: ${shown(call)} (calls[${expected.indexOf(call)}])`)];
}
