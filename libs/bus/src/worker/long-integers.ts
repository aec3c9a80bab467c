import { LongInteger } from "@toolbus/runtime";

// Validators know only numbers, and JSON knows no BigInt.

/** As deep as a request may nest. */
const MAX_DEPTH = 64;

const isContainer = (value: unknown): value is Record<string, unknown> =>
  Array.isArray(value) ||
  (typeof value === "object" && value !== null && Object.getPrototypeOf(value) === Object.prototype);

/** Copies only what `change` changes, so the usual value comes back as it is. */
function mapLeaves(value: unknown, change: (leaf: unknown) => unknown, above: unknown[] = []): unknown {
  if (!isContainer(value)) return change(value);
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

/** With the nearest number in place of each long integer. */
export function rounded(value: unknown): unknown {
  return mapLeaves(value, (leaf) => (leaf instanceof LongInteger ? leaf.valueOf() : leaf));
}

/** Puts the long integers of `exact` back wherever a check has left their numbers alone, and no `number` is asked for. */
export function unrounded(checked: unknown, exact: unknown, schema: unknown): unknown {
  const { type, items, properties }: Record<string, unknown> = Object(schema);
  if (exact instanceof LongInteger) return checked === exact.valueOf() && type !== "number" ? exact : checked;
  if (!isContainer(checked) || !isContainer(exact)) return checked;
  const entries = Object.entries(checked).map(([key, value]): [string, unknown] => [
    key,
    unrounded(value, exact[key], items ?? Object(properties)[key]),
  ]);
  return Array.isArray(checked) ? entries.map(([, item]) => item) : Object.fromEntries(entries);
}

export function withoutBigInts(value: unknown): unknown {
  return mapLeaves(value, (leaf) => (typeof leaf === "bigint" ? new LongInteger(String(leaf)) : leaf));
}
