import { isContainer, LongInteger, mapLeaves } from "@toolbus/runtime/json";

// Validators know only numbers, and JSON knows no BigInt.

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
