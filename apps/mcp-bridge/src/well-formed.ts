import { parseJson } from "@toolbus/runtime";

const LONE_SURROGATE = /\p{Surrogate}/u;
/** `JSON.stringify` escapes a surrogate only when it is alone. An escaped backslash is matched so as to be skipped. */
const ESCAPES = /\\\\|\\ud[89a-f][\da-f]{2}/g;

/**
 * A JSON value with U+FFFD in place of each half of a character, such as `slice` leaves of an emoji. UTF-8 has no
 * such thing, and Python's SDK drops a message that has one, which can leave its call waiting for ever.
 */
export function wellFormed<T>(value: T): T {
  if (!hasLoneSurrogate(value)) return value;
  // The cast: only the insides of strings change.
  return parseJson(JSON.stringify(value).replace(ESCAPES, (found) => (found.length === 2 ? found : "\ufffd"))) as T;
}

function hasLoneSurrogate(value: unknown): boolean {
  if (typeof value === "string") return LONE_SURROGATE.test(value);
  if (Array.isArray(value)) return value.some(hasLoneSurrogate);
  if (typeof value !== "object" || value === null) return false;
  for (const key in value) if (LONE_SURROGATE.test(key) || hasLoneSurrogate(Reflect.get(value, key))) return true;
  return false;
}
