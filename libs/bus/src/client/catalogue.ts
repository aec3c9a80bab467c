import type { Connection } from "../connection.ts";
import { type Definition, type FeatureList, isRepeatable, MAIN_LANE, SAMPLE_LANE } from "../protocol.ts";
import { followReplicas, type Offer, type Replica } from "./replicas.ts";

/** How many tools are remembered after their last worker has gone. */
const MAX_REMEMBERED = 10_000;

export interface Listing extends Offer {
  service: string;
  lane: string;
  /** The ids of the replicas that serve it now. */
  replicas: string[];
  /** Set when different workers claim the name. Calls are then refused with this sentence. */
  conflict?: string;
}

/** A worker's endpoint for prompts and resources. */
export type FeatureListing = Listing & { features: FeatureList };

export interface WorkerIdentity {
  /** Replicas and versions of one worker share a name. It is what tells an upgrade from a rival tool. */
  name: string;
  /** Replicas of other workers, by id, that are about to leave. Their tools of the same names pass to this one. */
  succeeds?: string[];
}

/** Whether serving a tool of this listing's name would make a conflict. */
export function isRival(listing: Listing, { name, succeeds = [] }: WorkerIdentity, lane: string): boolean {
  return listing.service !== name && listing.lane === lane && listing.replicas.some((id) => !succeeds.includes(id));
}

export type ListName = "tools" | "prompts" | "resources";

export interface Catalogue {
  /** The tools that have a live replica, by name. */
  list(): Listing[];
  /** The live workers that have instructions, prompts or resources, by name. */
  features(): FeatureListing[];
  /** Also finds a tool whose workers have gone, so that it reads as unavailable rather than unknown. */
  find(name: string): Listing | Promise<Listing | undefined>;
  /** Asks the workers now, instead of waiting for their announcements. */
  refresh(): Promise<void>;
  /** Returns a function that stops the notices. */
  onChange(listener: (list: ListName) => void): () => void;
}

/** The catalogue as calls need it. */
export interface RoutingTable extends Catalogue {
  /** Every replica of a tool's worker, those that are draining or have another version included. */
  membersOf(listing: Listing): Replica[];
  /** A listing as it is now. */
  latest(listing: Listing): Listing;
  /** Is called whenever a replica comes, goes or changes. */
  onReplicas(listener: () => void): void;
}

export async function openCatalogue(connection: Connection, lane: string): Promise<RoutingTable> {
  const lanes = [lane, MAIN_LANE, SAMPLE_LANE];
  const listings = new Map<string, Listing>();
  const listeners = new Set<(list: ListName) => void>();
  const replicaListeners: (() => void)[] = [];
  let live: Listing[] = [];
  let features: FeatureListing[] = [];

  const contents = (): [ListName, string][] => [
    ["tools", JSON.stringify(live.map(({ definition }) => definition))],
    ["prompts", JSON.stringify(features.flatMap((one) => one.features.prompts ?? []))],
    ["resources", JSON.stringify(features.flatMap((one) => one.features.resources ?? []))],
  ];
  let known = contents();

  function rebuild(): void {
    const claims = new Map<string, { replica: Replica; offer: Offer }[]>();
    const reachable = replicas.all().filter((one) => lanes.includes(one.lane));
    for (const replica of reachable) {
      for (const offer of replica.offers.filter((one) => !one.features)) {
        const { name } = offer.definition;
        claims.set(name, [...(claims.get(name) ?? []), { replica, offer }]);
      }
    }
    for (const [name, listing] of listings) {
      if (listings.size > MAX_REMEMBERED && !claims.has(name)) listings.delete(name);
      else listings.set(name, { ...listing, replicas: [] });
    }
    for (const [name, all] of claims) {
      const before = listings.get(name);
      // The lane that a tool was last found in keeps its place, so a live tool that fails never turns into a sample.
      const best = lanes.find((one) => one === before?.lane || all.some(({ replica }) => replica.lane === one));
      const inLane = all.filter(({ replica }) => replica.lane === best);
      const succeeded = new Set(inLane.flatMap(({ replica }) => replica.succeeds));
      const chosen = inLane.filter(({ replica }) => !succeeded.has(replica.id));
      const newest = chosen.at(-1);
      if (!newest) continue;
      const definition = mostCautious(newest.offer.definition, chosen);
      const conflict = describeConflict(name, chosen);
      if (conflict && conflict !== before?.conflict) connection.telemetry.log.error(conflict);
      const { service, lane: found } = newest.replica;
      const ids = chosen.map(({ replica }) => replica.id);
      listings.set(name, { ...newest.offer, definition, service, lane: found, replicas: ids, conflict });
    }

    live = [...listings.values()]
      .filter((listing) => listing.replicas.length > 0)
      .sort((a, b) => a.definition.name.localeCompare(b.definition.name, "en"));
    features = listFeatures(reachable, lanes);
    const before = known;
    known = contents();
    for (const [at, [list, content]] of known.entries()) {
      if (content !== before[at]?.[1]) for (const listener of listeners) listener(list);
    }
    for (const listener of replicaListeners) listener();
  }

  const replicas = followReplicas(connection, rebuild);
  await replicas.discover();

  return {
    list: () => live,
    features: () => features,
    onReplicas: (listener) => void replicaListeners.push(listener),
    find: (name) => listings.get(name) ?? replicas.discover().then(() => listings.get(name)),
    membersOf: (listing) =>
      replicas.all().filter((one) => one.service === listing.service && one.lane === listing.lane),
    latest: (listing) => listings.get(listing.definition.name) ?? listing,
    refresh: () => replicas.discover(),
    onChange(listener) {
      listeners.add(listener);
      return () => listeners.delete(listener);
    },
  };
}

/** For each worker, what its newest replica in its first lane announces. */
function listFeatures(replicas: Replica[], lanes: string[]): FeatureListing[] {
  const listings = new Map<string, FeatureListing>();
  for (const { id, service, lane, offers } of replicas.toSorted(
    (a, b) => lanes.indexOf(b.lane) - lanes.indexOf(a.lane),
  )) {
    for (const { features, ...offer } of offers) {
      const fellows = listings.get(service)?.lane === lane ? (listings.get(service)?.replicas ?? []) : [];
      if (features) listings.set(service, { ...offer, features, service, lane, replicas: [...fellows, id] });
    }
  }
  return [...listings.values()].sort((a, b) => a.service.localeCompare(b.service, "en"));
}

/** While versions differ, any of them may take a call, so it is read-only or idempotent only if all of them say so. */
function mostCautious(newest: Definition, claims: { offer: Offer }[]): Definition {
  const rank = (one: Definition): number => Number(isRepeatable(one)) + Number(one.annotations?.readOnlyHint === true);
  const weakest = claims.reduce(
    (least, { offer }) => (rank(offer.definition) < rank(least) ? offer.definition : least),
    newest,
  );
  return weakest === newest ? newest : { ...newest, annotations: weakest.annotations };
}

function describeConflict(tool: string, claims: { replica: Replica }[]): string | undefined {
  const owners = [...new Set(claims.map(({ replica }) => replica.service))].sort();
  if (owners.length < 2) return undefined;
  return `The name ${tool} is claimed by different workers: ${owners.join(" and ")}. Rename one tool, or stop one worker.`;
}
