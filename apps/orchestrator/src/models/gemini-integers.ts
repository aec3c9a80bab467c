import { LongInteger, mapLeaves } from "@toolbus/runtime/json";
import { RunError } from "../errors.ts";
import type { Turn } from "./turns.ts";

// Gemini's API holds arguments and results as protobuf Structs, whose numbers are doubles. So Google rounds a long
// integer in either direction, however the JSON is read here.

type Fields = Record<string, unknown>;

/** A copy in which each long integer is a string, which reaches the model whole. */
export const withDigitsAsText = (fields: object = {}): Fields =>
  mapLeaves(fields, (leaf) => (leaf instanceof LongInteger ? leaf.toString() : leaf));

/**
 * A copy of a call's arguments, in which a rounded integer has the digits of the one in the conversation that rounds
 * to it. Throws a `RunError` when several do, since the call might then act on the wrong thing.
 */
export function restoreDigits(args: Fields, system: string, turns: Turn[]): Fields {
  let known: string[] | undefined;
  return mapLeaves(args, (leaf) => {
    if (typeof leaf !== "number" || Math.abs(leaf) <= Number.MAX_SAFE_INTEGER) return leaf;
    known ??= longIntegersIn(system, turns);
    const [digits, other] = known.filter((one) => Number(one) === Math.abs(leaf));
    if (other) {
      throw new RunError(
        "model_no_answer",
        `Gemini rounds long numbers, so its tool call could mean ${digits} or ${other}, and was not made. Ask in a new thread that names only one, or use another model.`,
      );
    }
    if (!digits || digits === String(Math.abs(leaf))) return leaf;
    return new LongInteger(leaf < 0 ? `-${digits}` : digits);
  });
}

function longIntegersIn(system: string, turns: Turn[]): string[] {
  const calls = turns.flatMap((turn) => (turn.role === "model" ? turn.calls : []));
  const said = [
    system,
    ...turns.map(({ text }) => text),
    ...calls.map(({ args, result }) => JSON.stringify([args, result])),
  ];
  return [...new Set(said.join(" ").match(/[1-9]\d{15,}/g))];
}
