export { TransientError, type Shortfall, shortfallOf } from "./failures.ts";
export type { SampleFetch } from "./http.ts";
export { createUpstream, type Fetched, type UpstreamRequest } from "./upstream.ts";
export type { Wait } from "./wait.ts";
