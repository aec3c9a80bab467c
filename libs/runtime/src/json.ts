import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";

/** A match inside a string only costs the slower parse. */
const MAY_HOLD_LONG_INTEGER = /[:,[]\s*-?\d{16}/;

let rawJson: ((text: string) => unknown) | undefined;

/** Node 20 has `JSON.rawJSON`, and a reviver's `source`, behind a flag. Later versions need none. */
function loadRawJson(): (text: string) => unknown {
  if (!("rawJSON" in JSON)) setFlagsFromString("--harmony-json-parse-with-source");
  return runInNewContext("JSON.rawJSON");
}

/** An integer with more digits than a number holds. It computes as the nearest number, and is written with all of them. */
export class LongInteger extends Number {
  readonly #digits: string;

  constructor(digits: string) {
    super(digits);
    this.#digits = digits;
  }

  override toString(): string {
    return this.#digits;
  }

  toJSON(): unknown {
    return (rawJson ??= loadRawJson())(this.#digits);
  }
}

/** `JSON.parse`, except that an integer which it would round becomes a `LongInteger`. */
export function parseJson(text: string): unknown {
  if (!MAY_HOLD_LONG_INTEGER.test(text)) return JSON.parse(text);
  rawJson ??= loadRawJson();
  return JSON.parse(text, (_key, value: unknown, { source = "" }: { source?: string } = {}) =>
    typeof value === "number" && /^-?\d{16,}$/.test(source) && String(value) !== source
      ? new LongInteger(source)
      : value,
  );
}
