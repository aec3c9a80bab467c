import type { Whose } from "./protocol.ts";

/** The person, then the key or trigger that stands for them. A token's caller would only repeat its user. */
export function askerOf({ caller = "operator", user, customer }: Whose): string {
  const names = [user, customer, caller === `oidc:${user}` ? undefined : caller];
  return [...new Set(names.filter(Boolean))].join(" · ");
}
