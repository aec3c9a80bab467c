export { readConfig } from "./config.ts";
export { type Host, startHost } from "./host.ts";
export { workerName } from "./names.ts";
export { checkAddress, type ServerSpec } from "./server-spec.ts";
