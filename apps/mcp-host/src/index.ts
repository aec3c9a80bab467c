export { readConfig } from "./config.ts";
export { type Host, type HostOptions, startHost } from "./host.ts";
export { workerName } from "./names.ts";
export { checkAddress, type ServerSpec } from "./server-spec.ts";
export { restartDelayMs } from "./supervisor.ts";
