import type { Readable } from "node:stream";
import type { Settings, SettingsSchema } from "@toolbus/runtime";
import type { Bus, ServiceContext } from "../bus.ts";
import type { Tool } from "../tool.ts";

/** All that the binary needs to know of a worker. Every command loads it, so it loads its own code only when asked. */
export interface Manifest<Own = unknown> {
  /** What its replicas are called. */
  name: string;
  /** They are read at start-up with all the others, and together make up `Own`. */
  settings?: SettingsSchema[];
  concurrency?: number;
  tools(context: ServiceContext<Own>): Promise<Tool[]>;
  /** For `toolbus doctor`, by subject. */
  checks?(settings: Settings & Own): Promise<Record<string, Check>>;
  /** Adds `toolbus NAME COMMAND`. */
  commands?: { name: string; description: string; list: Command<Own>[] };
  /** For `toolbus users export` and `erase`. */
  customerData?(context: ServiceContext<Own>): Promise<CustomerData>;
}

/** What a worker stores of one customer, by kind, in the plural. */
export interface CustomerData {
  export(customer: string): Promise<Record<string, unknown[]>>;
  /** Gives how many of each there were. An erasure that was interrupted can be done again. */
  erase(customer: string): Promise<Record<string, number>>;
}

/** Returns what it saw, or a note about what is off. Whatever it throws is the failure, and names the fix. */
export type Check = (context: CheckContext) => Promise<string | { note: string }>;

/** Its bus is the checks' own, so that no cached copy can answer for a service. */
export interface CheckContext extends ServiceContext {
  signal: AbortSignal;
  deadline: number;
  /** Gives a tool's structured result, and throws its failure. */
  call(this: void, tool: string, args: Record<string, unknown>): Promise<unknown>;
}

export interface Command<Own = unknown> {
  name: string;
  description: string;
  arguments?: { usage: string; description: string }[];
  options?: {
    flags: string;
    description: string;
    choices?: string[];
    /** Is given the value so far, for a flag that is repeated. Its error's message is shown. */
    parse?(this: void, text: string, earlier: unknown): unknown;
  }[];
  run(context: CommandContext<Own>, args: string[], options: object): Promise<void>;
}

export interface CommandContext<Own = unknown> {
  settings: Settings & Own;
  /** Aborts on Ctrl-C. */
  signal: AbortSignal;
  /** Progress for a person, on stderr. */
  report(this: void, line: string): void;
  /** The answer, on stdout. */
  print(this: void, line: string): void;
  stdin(this: void): Readable;
  /** The bus of the stored data, and words for where that is. `inCompose` follows `docker compose exec` in a refusal. */
  openStorage(this: void, inCompose: string): Promise<{ bus: Bus; where: string }>;
}
