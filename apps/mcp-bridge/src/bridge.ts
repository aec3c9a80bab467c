import type { Usage } from "@toolbus/access";
import type { Catalogue, ServiceContext } from "@toolbus/bus";
import type { LogLevels } from "./log-levels.ts";
import type { Questions } from "./questions.ts";
import type { RequestStates } from "./request-state.ts";
import type { Sessions } from "./sessions.ts";
import type { Subscriptions } from "./subscriptions.ts";

export interface Bridge extends ServiceContext {
  catalogue: Catalogue;
  states: RequestStates;
  usage: Usage;
}

/** A pipe has one client, but over HTTP each of a client's requests may reach another bridge. These tell the others. */
export interface HttpBridge extends Bridge {
  sessions: Sessions;
  logLevels: LogLevels;
  questions: Questions;
  subscriptions: Subscriptions;
}
