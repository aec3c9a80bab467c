// A page imports this file too, so it imports nothing of Node.

/** A match inside a string only costs the slower parse. */
const MAY_HOLD_LONG_INTEGER = /[:,[]\s*-?\d{16}/;
const STARTS_LONG = /^\s*-?\d{16}/;
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.e+-]*/gi;
const DECIMAL = /^[+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?$/i;

/** As deep as a request may nest. */
const MAX_DEPTH = 64;

type RawJson = (text: string) => unknown;

let loaded: { rawJson?: RawJson } | undefined;

/** Node 20 has `JSON.rawJSON`, and a reviver's `source`, behind a flag. A browser from before 2025 may have neither. */
function loadRawJson(): RawJson | undefined {
  const own: RawJson | undefined = Reflect.get(JSON, "rawJSON");
  if (own) return own;
  const node = Reflect.get(globalThis, "process");
  node?.getBuiltinModule("node:v8").setFlagsFromString("--harmony-json-parse-with-source");
  return node?.getBuiltinModule("node:vm").runInNewContext("JSON.rawJSON");
}

const rawJson = (): RawJson | undefined => (loaded ??= { rawJson: loadRawJson() }).rawJson;

/** False only in an old browser, which writes a `LongInteger` as a string. */
export const writesLongIntegers = (): boolean => rawJson() !== undefined;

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
    return rawJson()?.(this.#digits) ?? this.#digits;
  }
}

const wouldRound = (source: string): boolean => /^-?[1-9]\d{15,}$/.test(source) && String(Number(source)) !== source;

/** Where a reviver is not told the source, the digits pass through the parser as marked strings. */
function parseMarked(text: string): unknown {
  const mark = String(Math.random());
  const marked = text.replace(STRING_OR_NUMBER, (token) => (wouldRound(token) ? `"${mark}${token}"` : token));
  return JSON.parse(marked, (_key, value: unknown) =>
    typeof value === "string" && value.startsWith(mark) ? new LongInteger(value.slice(mark.length)) : value,
  );
}

/** `JSON.parse`, except that an integer which it would round becomes a `LongInteger`. */
export function parseJson(text: string): unknown {
  if (!MAY_HOLD_LONG_INTEGER.test(text) && !STARTS_LONG.test(text)) return JSON.parse(text);
  if (!rawJson()) return parseMarked(text);
  return JSON.parse(text, (_key, value: unknown, { source = "" }: { source?: string } = {}) =>
    typeof value === "number" && wouldRound(source) ? new LongInteger(source) : value,
  );
}

/** A number as a person types it, or nothing if it is none. An integer keeps every digit. */
export function parseNumber(text: string, kind: "number" | "integer"): number | LongInteger | undefined {
  const value = Number(text);
  if (!DECIMAL.test(text) || !Number.isFinite(value)) return undefined;
  const whole = /^([+-]?\d+)(?:\.0*)?$/.exec(text)?.[1];
  if (whole === undefined) return kind === "number" || Number.isSafeInteger(value) ? value : undefined;
  const digits = String(BigInt(whole));
  return wouldRound(digits) ? new LongInteger(digits) : value;
}

/** A list or a plain object. */
export const isContainer = (value: unknown): value is Record<string, unknown> =>
  Array.isArray(value) ||
  (typeof value === "object" && value !== null && Object.getPrototypeOf(value) === Object.prototype);

/** Applies `change` to each value that is no container. It copies only what changes, so the usual value comes back as it is. */
export function mapLeaves(value: Record<string, unknown>, change: (leaf: unknown) => unknown): Record<string, unknown>;
export function mapLeaves(value: unknown, change: (leaf: unknown) => unknown, above?: unknown[]): unknown;
export function mapLeaves(value: unknown, change: (leaf: unknown) => unknown, above: unknown[] = []): unknown {
  if (!isContainer(value)) return change(value);
  // A user's value may hold itself.
  if (above.length > MAX_DEPTH || above.includes(value)) return value;
  let copy: object | undefined;
  above.push(value);
  for (const key in value) {
    const mapped = mapLeaves(value[key], change, above);
    if (!Object.is(mapped, value[key]))
      Reflect.set((copy ??= Array.isArray(value) ? [...value] : { ...value }), key, mapped);
  }
  above.pop();
  return copy ?? value;
}

/** With the nearest number in place of each long integer, for a validator. */
export function rounded(value: unknown): unknown {
  return mapLeaves(value, (leaf) => (leaf instanceof LongInteger ? leaf.valueOf() : leaf));
}
