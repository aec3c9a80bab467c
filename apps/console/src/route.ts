import { signal } from "@preact/signals";
import type { RunSummary } from "@toolbus/agent-client";
import { visit } from "./session.ts";

export const RUN_STATUSES = ["failed", "done", "cancelled", "awaiting_approval", "running", "queued"] as const;

export interface RunFilters {
  status?: RunSummary["status"];
  slowerThanMs?: number;
}

export type Route =
  | { page: "chat"; threadId?: string }
  | { page: "runs"; filters: RunFilters; runId?: string }
  | { page: "tools" | "inbox" };

/** A value that is no filter counts as none. */
export function filtersOf(status: string | null, slowerThanMs: string | null): RunFilters {
  return {
    status: RUN_STATUSES.find((each) => each === status),
    slowerThanMs: /^[1-9]\d{0,8}$/.test(slowerThanMs ?? "") ? Number(slowerThanMs) : undefined,
  };
}

/** Leaves out what is not set. */
export function queryOf(values: Record<string, string | number | undefined>): string {
  const set = Object.entries(values).filter(([, value]) => value !== undefined);
  return new URLSearchParams(set.map(([name, value]) => [name, String(value)])).toString();
}

/** Each entry of the history is marked with its visit, and Back blanks one that an earlier person left. */
function readRoute(): Route {
  const isOurs = (history.state ?? visit.peek()) === visit.peek();
  history.replaceState(visit.peek(), "", isOurs ? undefined : location.pathname);
  const parameters = new URLSearchParams(location.hash.slice(1));
  if (parameters.has("runs")) {
    const filters = filtersOf(parameters.get("status"), parameters.get("slowerThanMs"));
    return { page: "runs", filters, runId: parameters.get("run") || undefined };
  }
  const page = (["tools", "inbox"] as const).find((each) => parameters.has(each));
  return page ? { page } : { page: "chat", threadId: parameters.get("thread") || undefined };
}

export const route = signal(readRoute());

export function hrefOf(to: Route): string {
  if (to.page === "chat") return `#${queryOf({ thread: to.threadId })}`;
  if (to.page !== "runs") return `#${to.page}`;
  const query = queryOf({ ...to.filters, run: to.runId });
  return query ? `#runs&${query}` : "#runs";
}

export function go(to: Route): void {
  history.pushState(visit.peek(), "", hrefOf(to));
  route.value = to;
}

export function followAddress(): void {
  addEventListener("hashchange", () => (route.value = readRoute()));
}
