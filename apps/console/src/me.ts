import { signal } from "@preact/signals";
import type { Me, Whose } from "@toolbus/agent-client";

/** Who is signed in. On an open stack it is the operator. */
export const me = signal<Me | undefined>(undefined);

/** Staff also read the runs of others, in which they decide only the calls that wait for staff. */
export function isSomeoneElses({ caller, user }: Whose): boolean {
  return me.value?.staff === true && (caller !== me.value.name || user !== me.value.user);
}
