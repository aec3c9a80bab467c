// What the code must give the manual. Each failure names the place to mend.
import { UserError } from "@toolbus/runtime";

export function fail(place: string, problem: string): never {
  throw new UserError(`${place}: ${problem}.`);
}

export function described(place: string, description: string | undefined): string {
  return description?.trim() || fail(place, "it has no description");
}

export function unique<T extends { name: string; place: string }>(entries: T[]): T[] {
  for (const entry of entries) {
    const first = entries.find(({ name }) => name === entry.name);
    if (first && first !== entry) fail(entry.place, `${entry.name} is already described at ${first.place}`);
  }
  return entries;
}
