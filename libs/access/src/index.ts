export { type Auth, type AuthContext, isFromOrchestrator, openAuth } from "./auth.ts";
export { discover } from "./discovery.ts";
export { type Authentication, type Identity, ownerId, ownersOf, type Principal } from "./identity.ts";
export { type Grant, grantSchema, type Keys, newSecret, openKeys, type StoredKey } from "./keys.ts";
export type { Oidc } from "./oidc.ts";
export { forbidden, type Refusal, refusalOfScope } from "./refusals.ts";
export { openUsage, type Usage } from "./usage.ts";
export { COUNTS, eraseUsage, readUsage, sumUsage, USAGE_DAYS } from "./usage-store.ts";
export {
  isUnderStaff,
  refusalOfDirectCall,
  type StaffRule,
  storeStaffRules,
  watchStaffRules,
} from "./staff-tools.ts";
