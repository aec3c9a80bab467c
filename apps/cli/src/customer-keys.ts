import type { Grant } from "@toolbus/access";
import { type Catalogue, isOffered } from "@toolbus/bus";

/**
 * A hosted server is not told who calls. This says so for a customer's key that reaches such a server only because it
 * names no tools, and gives nothing for any other key.
 */
export function overreachOf(
  { name, customer, forUsers, staff, tools }: Grant,
  catalogue: Catalogue,
): string | undefined {
  if (!(customer ?? forUsers) || tools) return undefined;
  const namesOf = (isHosted: boolean): string[] =>
    catalogue
      .list()
      .flatMap(({ hosted = false, definition }) =>
        hosted === isHosted && isOffered({ name, staff }, definition) ? definition.name : [],
      );
  const resources = catalogue
    .features()
    .flatMap(({ hosted, features, service }) => (hosted && features.resources ? `the resources of ${service}` : []));
  const reached = [...namesOf(true), ...resources];
  if (reached.length === 0) return undefined;
  const kept = namesOf(false);
  const fix = kept.length > 0 ? `--tools ${kept.join(",")}` : "--tools and the tools that it needs";
  return `The key ${name} is for ${customer ? `the customer ${customer}` : "a backend's users"}, and also reaches what does not keep to a customer: ${reached.join(", ")}. To leave those out, revoke it and create it with ${fix}`;
}
