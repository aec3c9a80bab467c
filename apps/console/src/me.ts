import { signal } from "@preact/signals";
import type { Me, Whose } from "@toolbus/agent-client";

/** Who is signed in. On an open stack it is the operator. */
export const me = signal<Me | undefined>(undefined);

/** Staff also read the runs of others, in which they decide only the calls that wait for staff. */
export function isSomeoneElses({ caller, user }: Whose): boolean {
  return me.value?.staff === true && (caller !== me.value.name || user !== me.value.user);
}

/** The person, then the key or trigger that stands for them. A token's caller would only repeat its user. */
export function nameOf({ caller = "operator", user, customer }: Whose): string {
  const names = [user, customer, caller === `oidc:${user}` ? undefined : caller];
  return [...new Set(names.filter(Boolean))].join(" · ");
}
