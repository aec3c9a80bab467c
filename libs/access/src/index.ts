export { type Authentication, type Auth, type AuthContext, openAuth } from "./auth.ts";
export { type Identity, ownerId, ownersOf, type Principal } from "./identity.ts";
export { type Grant, grantSchema, type Keys, newSecret, openKeys, type StoredKey } from "./keys.ts";
export { forbidden, type Refusal } from "./refusals.ts";
export { openUsage, type Usage } from "./usage.ts";
export { COUNTS, eraseUsage, readUsage, sumUsage, USAGE_DAYS } from "./usage-store.ts";
