import {
  type Bus,
  type Catalogue,
  type Features,
  isRival,
  type Listing,
  type RelayedTool,
  type Worker,
  type WorkerIdentity,
  type WorkerOptions,
} from "@toolbus/bus";
import { type Logger, UserError } from "@toolbus/runtime";
import { LRUCache } from "lru-cache";
import type { Connection } from "./connection.ts";
import { NOTHING, type Offered, readOffered } from "./definitions.ts";
import { safeNames, withPrefix } from "./names.ts";
import { relayFeatures, relayTool, type Source } from "./relay.ts";
import { type ServerSpec, titleOf } from "./server-spec.ts";

const MAX_REMARKS = 1000;
const MAX_NAMED_CLASHES = 3;

/** Keeps the bus told of what a server offers, under names that no other worker has. */
export interface Announcer {
  /** With nothing, it withdraws everything. The first time, it throws a `UserError` when a tool's name is in use. */
  announce(this: void, connection: Connection | undefined): Promise<void>;
  /** Nothing before the first announcement. */
  worker(): Worker | undefined;
}

interface AnnouncerOptions extends Omit<WorkerOptions, "tools" | "features"> {
  source: Source;
  timeoutMs?: number;
}

/** The servers of one process look for their names one at a time, so that each sees those before it. */
let joining: Promise<unknown> = Promise.resolve();

export function createAnnouncer(
  bus: Bus,
  log: Logger,
  spec: ServerSpec,
  { source, timeoutMs, ...options }: AnnouncerOptions,
): Announcer {
  /** The lists are read again and again, with the same faults. */
  const said = new LRUCache<string, true>({ max: MAX_REMARKS });
  /** What this replica serves now, as `takenNames` writes them. */
  let served = new Set<string>();
  let worker: Worker | undefined;

  function remark(level: "info" | "warn", sentence: string): void {
    if (!said.has(sentence)) log[level](sentence);
    said.set(sentence, true);
  }
  const skip = (sentence: string): void => remark("warn", `${sentence} It is skipped.`);

  function toolsOf({ tools, isBridge }: Offered, claim: (what: string) => boolean): RelayedTool[] {
    const listed = tools.filter(({ name }) => !(isBridge && served.has(`tool ${name}`)));
    const names = safeNames(
      listed.map(({ name }) => name),
      spec.prefix,
    );
    return listed.flatMap((tool) => {
      const safe = names.get(tool.name) ?? tool.name;
      if (!safe.endsWith(tool.name)) remark("info", `Tool ${tool.name} is served as ${safe}.`);
      return claim(`tool ${safe}`) ? relayTool(source, tool, safe, timeoutMs) : [];
    });
  }

  function featuresOf(
    { instructions, prompts: listed, resources }: Offered,
    claim: (what: string) => boolean,
  ): Features | undefined {
    const originals = new Map(listed.map(({ name }) => [withPrefix(name, spec.prefix), name]));
    const prompts = listed
      .map((prompt) => ({ ...prompt, name: withPrefix(prompt.name, spec.prefix) }))
      .filter(({ name }) => claim(`prompt ${name}`));
    if (!instructions && !resources && prompts.length === 0) return undefined;
    const renamed = spec.prefix
      ? `\n\nHere, the names of its tools and prompts begin with ${withPrefix("", spec.prefix)}.`
      : "";
    const answer = relayFeatures(source, originals, skip);
    return {
      instructions: instructions && instructions + renamed,
      prompts,
      resources,
      hosted: true,
      timeoutMs,
      answer,
    };
  }

  async function publish(tools: RelayedTool[], features?: Features): Promise<void> {
    if (worker) worker.update(tools, features);
    else worker = await bus.serve({ ...options, tools, features });
  }

  async function serve(offered: Offered): Promise<void> {
    const catalogue = await bus.catalogue();
    if (!worker) await catalogue.refresh();
    const taken = takenNames(catalogue, options, bus.lane);
    const clashes: string[] = [];
    const serving = new Set<string>();
    function claim(what: string): boolean {
      const owner = served.has(what) ? undefined : taken.get(what);
      if (owner) clashes.push(`the ${what} belongs to ${owner}`);
      else serving.add(what);
      return !owner;
    }

    const fix = spec.key ? 'Give its entry a "prefix"' : "Give it a prefix with --prefix";
    const tools = toolsOf(offered, claim);
    if (!worker && clashes.length > 0) {
      throw new UserError(
        `The server ${titleOf(spec)} is not served: ${summaryOf(clashes)}. ${fix}, or that worker's --name if it is a replica.`,
      );
    }
    const features = featuresOf(offered, claim);
    if (clashes.length > 0) remark("warn", `Some names are skipped: ${summaryOf(clashes)}. ${fix}.`);
    await publish(tools, features).catch(async (error: unknown) => {
      if (!features || !(error instanceof UserError)) throw error;
      await publish(tools);
      remark(
        "warn",
        "Only the tools are served: with the prompts, templates and instructions, they would not fit in a message.",
      );
    });
    served = serving;
  }

  return {
    worker: () => worker,
    async announce(connection) {
      const offered = connection ? await readOffered(connection, skip) : NOTHING;
      if (worker) return serve(offered);
      const joined = joining.then(() => serve(offered));
      joining = joined.catch(() => undefined);
      return joined;
    },
  };
}

function summaryOf(clashes: string[]): string {
  const more = clashes.length - MAX_NAMED_CLASHES;
  return clashes.slice(0, MAX_NAMED_CLASHES).join(", ") + (more > 0 ? `, and ${more} more` : "");
}

/** The other workers' names, such as `tool read_file`, with the worker that has each. */
function takenNames(catalogue: Catalogue, own: WorkerIdentity, lane: string): Map<string, string> {
  const isOthers = (listing: Listing): boolean => isRival(listing, own, lane);
  const taken = new Map(
    catalogue
      .list()
      .filter(isOthers)
      .map(({ definition, service }) => [`tool ${definition.name}`, service]),
  );
  for (const { features, service } of catalogue.features().filter(isOthers)) {
    for (const prompt of features.prompts ?? []) taken.set(`prompt ${prompt.name}`, service);
  }
  return taken;
}
