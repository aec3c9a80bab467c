import type { Fault, Path } from "./document.ts";

export type Variables = Record<string, string | undefined>;

const PLACEHOLDER = /\$\$\{|\$\{(?:(?:env:)?([A-Za-z_]\w*)(?::-([^}]*)|:\?[^}]*)?\})?/g;
const UNKNOWN_FORM = "has a ${ that is neither ${NAME} nor ${NAME:-default}. Write $${ for a plain one";

/** `value`, with each placeholder in its texts filled in. `$${` stands for `${`, and an empty variable is unset. */
export function filled<T>(value: T, path: Path, variables: Variables, faults: Fault[]): T;
export function filled(value: unknown, path: Path, variables: Variables, faults: Fault[]): unknown {
  if (Array.isArray(value)) return value.map((item, at) => filled(item, [...path, at], variables, faults));
  if (typeof value === "object" && value !== null) {
    const entries = Object.entries(value);
    return Object.fromEntries(entries.map(([key, item]) => [key, filled(item, [...path, key], variables, faults)]));
  }
  if (typeof value !== "string") return value;
  return value.replace(PLACEHOLDER, (whole, name: string | undefined, fallback: string | undefined) => {
    if (whole === "${") faults.push({ path, message: UNKNOWN_FORM });
    if (name === undefined) return "${";
    const found = (Object.hasOwn(variables, name) && variables[name]) || fallback;
    if (found === undefined) faults.push({ path, message: `needs ${name}. Set it in the environment or in .env` });
    return found ?? "";
  });
}
