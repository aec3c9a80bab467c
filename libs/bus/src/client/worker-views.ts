import { isOffered, mayGetPrompt, mayRead, mayReadAny } from "../reach.ts";
import type { Caller } from "../tool.ts";
import type { Catalogue, FeatureListing } from "./catalogue.ts";

/** A worker as one caller knows it. */
export interface WorkerView {
  name: string;
  instructions?: string;
  tools: string[];
  resources: boolean;
}

function readsFrom(caller: Caller | undefined, { features: { resources } }: FeatureListing): boolean {
  if (!resources || !caller?.resources) return resources !== undefined && mayReadAny(caller);
  const starts = resources.templates.map(({ uriTemplate }) => uriTemplate.split("{", 1).join(""));
  return (
    [...resources.uris, ...starts].some((uri) => mayRead(caller, uri)) ||
    caller.resources.some((entry) => starts.some((start) => entry.startsWith(start)))
  );
}

/** The workers that have instructions or resources, and of which the caller may use something. */
export function workerViews(catalogue: Catalogue, caller: Caller | undefined): WorkerView[] {
  return catalogue.features().flatMap((listing) => {
    const { instructions, prompts = [] } = listing.features;
    const tools = catalogue
      .list()
      .flatMap(({ service, definition }) =>
        service === listing.service && isOffered(caller, definition) ? definition.name : [],
      );
    const resources = readsFrom(caller, listing);
    const uses = !caller?.tools || tools.length > 0 || prompts.some(({ name }) => mayGetPrompt(caller, name));
    return resources || (instructions && uses) ? { name: listing.service, instructions, tools, resources } : [];
  });
}
